"""What the peers that use the `Trainer` of transformers share: its arguments, and a schedule that follows the clock."""

from collections.abc import Callable
from typing import Any

import torch
from clock import JOB, Budget
from transformers import TrainerCallback, TrainingArguments


def arguments(**own: Any) -> TrainingArguments:
    return TrainingArguments(
        output_dir=JOB["folder"],
        per_device_train_batch_size=JOB["batch"],
        learning_rate=JOB["rate"],
        weight_decay=0.01,
        num_train_epochs=1000,
        seed=JOB["seed"],
        use_cpu=True,
        bf16=JOB["precision"] == "bf16",
        save_strategy="no",
        logging_strategy="no",
        report_to=[],
        disable_tqdm=True,
        **own,
    )


def train(trainer: Any, step_tokens: Callable[[], float]) -> dict[str, float]:
    class Timer(TrainerCallback):
        def on_train_begin(self, *_: Any, **__: Any) -> None:
            self.budget = Budget()

        def on_step_end(self, _: Any, __: Any, control: Any, **___: Any) -> None:
            self.budget.count_step(step_tokens())
            control.should_training_stop = self.budget.spent

    timer = Timer()

    def schedule(*_: Any, **__: Any) -> None:
        trainer.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(
            trainer.optimizer, lambda step: timer.budget.rate_share() if step else 0.0
        )

    trainer.create_scheduler = schedule
    trainer.add_callback(timer)
    trainer.train()
    return timer.budget.result()

"""After the last step: score the saved model once, and write the run's summary."""

from typing import Any

from globalpointer_ner import atomic
from globalpointer_ner.config import Config
from globalpointer_ner.data.splits import Splits
from globalpointer_ner.errors import logger
from globalpointer_ner.evaluation.agreement import measure_agreement
from globalpointer_ner.evaluation.model_card import write_card
from globalpointer_ner.evaluation.scores import score
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.training.loop import Progress
from globalpointer_ner.training.plots import plot_adversary, plot_curves
from globalpointer_ner.training.run_folder import FORMAT_VERSION, RunFolder


def finish(config: Config, splits: Splits, folder: RunFolder, progress: Progress, device: str) -> dict[str, Any]:
    recognizer = Recognizer.load(folder.model, device=device)
    best = recognizer.settings.training
    summary = {
        "format_version": FORMAT_VERSION,
        "steps": progress.step,
        "best_step": best["step"],
        "train_seconds": round(progress.seconds, 2),
        "threshold": recognizer.settings.threshold,
        "dev": best["dev"],
    }
    if not best["dev"]["gold"]:
        logger.warning("The dev data has no entities, so its scores are 0 and the last model was kept.")
    elif not best["dev"]["predicted"]:
        logger.warning(
            "The model predicts no entities on dev. It may need more steps (this run took %d), another "
            "`training.learning_rate`, or more examples of each label. It is saved all the same.",
            progress.step,
        )
    if splits.test:
        summary["test"] = score(splits.test, recognizer.predict([document.text for document in splits.test]))
        facts = best | {"test": summary["test"]}
        write_card(folder.model, recognizer.settings.model_copy(update={"training": facts}))
    if splits.agreement:
        summary["agreement"] = measure_agreement(splits.agreement, recognizer.predict, recognizer.token_states)
    events = folder.events()
    plot_curves(events, folder.curves)
    if config.adversary:
        plot_adversary(events, folder.adversary_plot)
    atomic.write_json(folder.summary, summary)
    atomic.remove(folder.checkpoints)
    return summary

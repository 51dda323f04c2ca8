"""The part of a run that needs torch: set up devices, train, and score the best model once."""

import atexit
import json
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import broadcast_object_list, is_tensorboard_available
from safetensors import SafetensorError

from globalpointer_ner import atomic
from globalpointer_ner.config import Config
from globalpointer_ner.data.formats.span_records import to_record
from globalpointer_ner.data.splits import Splits
from globalpointer_ner.errors import RunError, first_line, logger, missing_extra
from globalpointer_ner.evaluation.breakdown import mentions
from globalpointer_ner.nn.devices import choose_device, keep_freed_memory
from globalpointer_ner.training.finishing import finish
from globalpointer_ner.training.learner import Learner
from globalpointer_ner.training.loop import OnStep, fit
from globalpointer_ner.training.preparation import Prepared
from globalpointer_ner.training.run_folder import FORMAT_VERSION, RunFolder


def conduct(
    config: Config,
    splits: Splits,
    prepared: Prepared,
    folder: RunFolder,
    afresh: bool,
    finished: bool,
    on_step: OnStep | None,
) -> dict[str, Any] | None:
    """`afresh` and `finished` are the first process's view of the folder; the others may not see it."""
    keep_freed_memory()
    accelerator, device = start_accelerator(config, folder)
    main = accelerator.is_main_process
    if broadcast_object_list([finished])[0]:
        return folder.read(folder.summary) if main else None
    learner = Learner(config, prepared, accelerator, device)
    logger.info(
        "Training %s on %s: %d steps, learning rate %g, windows of %d tokens, %s decoding.",
        *(prepared.pretrained.name, device, learner.total_steps, learner.rates.learning_rate),
        *(prepared.settings.max_length, prepared.settings.decoding),
    )
    try:
        if main and afresh:
            _record(learner, splits, folder)
        accelerator.init_trackers(folder.tensorboard.name)
        progress = fit(learner, splits.dev, folder, on_step if main else None)
        # Not `end_training`, which would also disband the processes: a sweep has more runs for them.
        for tracker in accelerator.trackers:
            tracker.finish()
        del learner
        return finish(config, splits, folder, progress, str(device)) if main else None
    except (OSError, SafetensorError, RuntimeError) as error:
        raise _explained(error, folder, accelerator.num_processes) from None


def start_accelerator(config: Config, folder: RunFolder) -> tuple[Accelerator, torch.device]:
    if config.training.tensorboard and not is_tensorboard_available():
        raise missing_extra("tensorboard")  # accelerate would skip the tracker without a word.
    device = choose_device(config.training.device, config.training.threads)
    accelerator = Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="no",  # Learner casts, so that VAT can opt out and a sweep can vary the precision.
        log_with="tensorboard" if config.training.tensorboard else None,
        project_dir=str(folder.path),
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
    )
    if accelerator.num_processes == 1:
        return accelerator, device
    atexit.register(_disband)
    return accelerator, accelerator.device


def _disband() -> None:
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def _record(learner: Learner, splits: Splits, folder: RunFolder) -> None:
    config, prepared = learner.config, learner.objective.prepared
    model = {
        key: getattr(prepared.settings, key)
        for key in ("max_length", "max_span", "decoding", "whole_words", "capitals")
    }
    training = {"epochs": len(learner.epoch_ends), **learner.rates._asdict(), "precision": learner.precision}
    resolved = config.model_copy(
        update={"model": config.model.model_copy(update=model), "training": config.training.model_copy(update=training)}
    )
    folder.start(config, resolved, splits.hashes(), getattr(prepared.pretrained.config, "_commit_hash", None))
    with atomic.write_file(folder.mentions) as stream:
        json.dump({"format_version": FORMAT_VERSION, "mentions": sorted(mentions(splits.train))}, stream)
    if splits.dev_held_out:
        with atomic.write_file(folder.held_out) as stream:
            stream.writelines(json.dumps(to_record(document), default=str) + "\n" for document in splits.dev)


def _explained(error: Exception, folder: RunFolder, processes: int) -> Exception:
    """Failures of the machine, which torch and safetensors wrap in errors of their own."""
    kept = "The last checkpoint and the best model are whole; run the same command with --resume."
    cause = error if isinstance(error, OSError | SafetensorError) else error.__context__
    if isinstance(cause, OSError | SafetensorError):
        return RunError(f"could not save: {first_line(cause)}", str(folder.path), f"Free some space. {kept}")
    if processes > 1 and (isinstance(error, torch.distributed.DistError) or "gloo" in str(error).lower()):
        return RunError("lost contact with another process", hint=kept)
    return error

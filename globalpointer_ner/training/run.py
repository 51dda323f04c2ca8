"""Train from a config. Everything that can be checked without torch is checked first."""

import os
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from globalpointer_ner.config import Config
from globalpointer_ner.data.splits import read_splits
from globalpointer_ner.errors import Findings, logger
from globalpointer_ner.evaluation.audit import audit_splits
from globalpointer_ner.training.preparation import check_methods, prepare, resolve_encoder
from globalpointer_ner.training.run_folder import RunFolder

if TYPE_CHECKING:
    from globalpointer_ner.training.loop import OnStep


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def train(
    config: Config, resume: bool = False, overwrite: bool = False, on_step: "OnStep | None" = None
) -> dict[str, Any] | None:
    """Returns the content of `summary.json`; among several processes, on the first only."""
    findings = Findings()
    splits = read_splits(config.data, findings)
    check_methods(config, splits, findings)
    config, folder = resolve_encoder(config, splits), RunFolder(config.output_dir)
    main = is_main_process()
    with folder.locked() if main else nullcontext():
        if main:
            folder.check_claim(config, splits.hashes(), resume, overwrite)
        finished = main and resume and folder.summary.exists()
        if finished:
            logger.info("This run has finished; there is nothing to resume.")
            if os.environ.get("WORLD_SIZE", "1") == "1":
                return folder.read(folder.summary)
        entity_count = sum(len(document.spans) for document in splits.train)
        sizes = len(splits.train), entity_count, len(splits.dev), len(splits.test)
        logger.info("%s training documents with %s entities; %s dev; %s test.", *(f"{size:,}" for size in sizes))
        audit_splits({"train": splits.train, "dev": splits.dev, "test": splits.test}, findings)
        findings.log()
        prepared = prepare(config, splits, findings)
        findings.log()

        from globalpointer_ner.training.conduct import conduct

        return conduct(config, splits, prepared, folder, not (resume and folder.record.exists()), finished, on_step)

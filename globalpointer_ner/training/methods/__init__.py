"""The table of methods. A new one is a file here, a section in `config/schema.py`, and a line in this table."""

from pathlib import Path
from typing import Any

from globalpointer_ner.config import Config
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import Findings
from globalpointer_ner.training.dataset import Dataset
from globalpointer_ner.training.methods.adversary import Adversary
from globalpointer_ner.training.methods.base import Method
from globalpointer_ner.training.methods.distillation import Distillation
from globalpointer_ner.training.methods.gaps import Gaps
from globalpointer_ner.training.methods.rdrop import RDrop
from globalpointer_ner.training.methods.retention import Retention
from globalpointer_ner.training.methods.self_training import SelfTraining
from globalpointer_ner.training.methods.translation import TranslationConsistency
from globalpointer_ner.training.methods.vat import Vat

# By config section, in the order in which their terms are taken. One that disturbs the shared pass comes before
# those that read it.
METHODS: dict[str, type[Method]] = {
    "rdrop": RDrop,
    "self_training": SelfTraining,
    "translation_consistency": TranslationConsistency,
    "distillation": Distillation,
    "vat": Vat,
    "retention": Retention,
    "gaps": Gaps,
    "adversary": Adversary,
}


def sections_in_use(config: Config, dataset: Dataset | None = None) -> dict[str, Any]:
    """With a dataset, only those of the methods that apply to it."""
    sections = {name: getattr(config, name) for name in METHODS}
    on = {name: section for name, section in sections.items() if section and METHODS[name].is_on(section)}
    return {name: section for name, section in on.items() if dataset is None or METHODS[name].applies(dataset)}


def with_methods_text(config: Config, splits: Splits, folder: Path) -> Splits:
    for name in sections_in_use(config):
        splits = METHODS[name].more_text(config, splits, folder)
    return splits


def check_methods(config: Config, splits: Splits, findings: Findings) -> None:
    """Refuse a method without its data, and point out data without a method."""
    for name in sections_in_use(config):
        METHODS[name].check(splits, findings)
    for key, stream in (("unlabeled", "unlabelled"), ("parallel", "parallel")):
        readers = [name for name, method in METHODS.items() if stream in method.reads]
        if getattr(splits, key) and not any(getattr(config, name) for name in readers):
            findings.warn(f"unused {key}", f"data.{key}", f"is not used without `{'` or `'.join(readers)}`")

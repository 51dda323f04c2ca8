"""The table of methods. docs/development.md says how to add one."""

from globalpointer_ner.config import Config
from globalpointer_ner.config.schema import MethodSection
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import Findings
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


def sections_in_use(config: Config) -> dict[str, MethodSection]:
    """The sections of the methods that a config turns on, by name."""
    sections = config.method_sections()
    return {name: sections[name] for name in METHODS if name in sections and METHODS[name].is_on(sections[name])}


def check_methods(config: Config, splits: Splits) -> None:
    """Refuse a method without its data, before an encoder is loaded."""
    findings = Findings()
    for name in sections_in_use(config):
        METHODS[name].check(splits, findings)
    findings.log()

"""Which methods a run uses, with their `auto` settings resolved, and the dropout that they need."""

from collections.abc import Collection

from globalpointer_ner.config import Config, schema
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.encoding.pretrained import Pretrained
from globalpointer_ner.errors import ConfigError, Findings, logger
from globalpointer_ner.nn.encoder import dropout_rates
from globalpointer_ner.training.distillation.mention_swapping import enough_tokens
from globalpointer_ner.training.distillation.teacher import TeacherSpeed, raw_text
from globalpointer_ner.training.methods import METHODS, sections_in_use
from globalpointer_ner.training.planning.presets import count_tokens

FALLBACK_DROPOUT = 0.1


def plan_methods(config: Config, splits: Splits, findings: Findings) -> dict[str, schema.MethodSection]:
    """The sections of the methods that are on, by name."""
    methods = sections_in_use(config)
    if (distillation := config.distillation) and distillation.weight and distillation.swaps == "auto":
        methods["distillation"] = distillation.model_copy(update={"swaps": _swaps(config, splits)})
    _warn_of_unused_text(config, splits, findings)
    return methods


def plan_dropout(wanted: float | None, pretrained: Pretrained, methods: Collection[str]) -> float | None:
    """The config's dropout, or some where a method would otherwise compare a pass with its exact copy."""
    name = next((name for name in methods if METHODS[name].dropout_passes > 1), None)
    if name is None:
        return wanted
    rates = dropout_rates(pretrained.config)
    if wanted == 0 or not rates:
        raise ConfigError("needs dropout, and this run has none", name, f"Raise `model.dropout`, or remove `{name}`.")
    if wanted is None and not any(rates.values()):
        logger.info("This encoder has no dropout, which `%s` needs; using `model.dropout: %s`.", name, FALLBACK_DROPOUT)
        return FALLBACK_DROPOUT
    return wanted


def _swaps(config: Config, splits: Splits) -> int:
    """How many texts to make for a teacher, by swapping mentions, where there is too little raw text."""
    assert config.distillation
    raw = count_tokens(raw_text(splits))
    labelled = count_tokens(splits.train)
    missing = max(0, enough_tokens(labelled) - raw)
    if missing and config.training.minutes:
        speed = TeacherSpeed.measure(config.distillation.teacher, splits.train, config.training)
        missing = max(0, min(missing, speed.tokens_within(60 * config.training.minutes) - raw))
    swaps = max(missing * len(splits.train) // labelled, 0 if raw else 1)
    if swaps:
        words = "There is little raw text, so %s more texts are made by swapping mentions. Real text teaches more."
        logger.warning(words, f"{swaps:,}")
    return swaps


def _warn_of_unused_text(config: Config, splits: Splits, findings: Findings) -> None:
    for key, stream in (("unlabeled", "unlabelled"), ("parallel", "parallel")):
        readers = [name for name, method in METHODS.items() if stream in method.reads]
        if getattr(splits, key) and not any(getattr(config, name) for name in readers):
            findings.warn(f"unused {key}", f"data.{key}", f"is not used without `{'` or `'.join(readers)}`")

"""Make a run's plan, or take it up again on a resume."""

from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import with_changes
from globalpointer_ner.config.schema import MACHINE_SETTINGS
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.encoding.pretrained import load_pretrained
from globalpointer_ner.errors import Findings, logger
from globalpointer_ner.nn.encoder import load_encoder
from globalpointer_ner.storage.model_folder import find_model
from globalpointer_ner.training.clock import Stopwatch
from globalpointer_ner.training.plan import Plan, TrainingPlan
from globalpointer_ner.training.planning.encoder_choice import choose_preset, picks_encoder, transfers
from globalpointer_ner.training.planning.few_labels import LITTLE_TEXT_RECASE, needs_more_recasing
from globalpointer_ner.training.planning.length import plan_batch_tokens, plan_length
from globalpointer_ner.training.planning.methods import plan_dropout, plan_methods
from globalpointer_ner.training.planning.model import plan_model
from globalpointer_ner.training.planning.precision import plan_precision
from globalpointer_ner.training.planning.rates import plan_rates
from globalpointer_ner.training.planning.selection import plan_selection
from globalpointer_ner.training.run_migrations import PartialPlan
from globalpointer_ner.training.run_record import RunRecord
from globalpointer_ner.training.trained_on import texts_of_run


def make_plan(config: Config, splits: Splits, stopwatch: Stopwatch, revision: str | None = None) -> Plan:
    """The plan of a new run. Whatever the config names is kept, and the rest is chosen.

    Args:
        stopwatch: The run's. It is paused while the encoder is downloaded.
        revision: The encoder's commit on the hub; None for the newest.
    """
    start_from = config.model.start_from
    preset = choose_preset(config, splits) if picks_encoder(config) else None
    name = start_from or (preset.name if preset else config.model.encoder)
    layers = preset.layers if preset else config.model.layers
    pretrained = load_pretrained(str(find_model(name).resolve()) if start_from else name, revision)
    findings = Findings()
    methods = plan_methods(config, splits, findings)
    model = plan_model(config, splits, pretrained, methods, findings)
    findings.log()
    with stopwatch.paused():
        encoder = load_encoder(pretrained.name, pretrained.config, layers, revision=pretrained.revision)

    batch_tokens = plan_batch_tokens(config, splits, preset)
    top_up = _is_top_up(splits)
    length = plan_length(config, splits, batch_tokens, top_up)
    dev = [] if splits.dev_is_train else splits.dev
    chosen = {
        "batch_tokens": batch_tokens,
        **vars(length),
        **vars(plan_selection(config.training, dev, timed=length.minutes is not None)),
        **vars(plan_rates(encoder, pretrained, config.training, batch_tokens, top_up=top_up)),
        "precision": plan_precision(config.training, pretrained.width),
    }
    # Words that are trained drift away from their translations, which are not.
    if preset and transfers(splits) and "freeze_embeddings" not in config.training.model_fields_set:
        chosen["freeze_embeddings"] = True
    if "recase" not in config.training.model_fields_set and needs_more_recasing(splits):
        chosen["recase"] = LITTLE_TEXT_RECASE
    return Plan(
        seed=config.seed,
        encoder=name,
        from_model=start_from is not None,
        revision=pretrained.revision,
        layers=layers,
        dropout=plan_dropout(config.model.dropout, pretrained, methods),
        model=model.model_copy(update={"trained_on": texts_of_run(config, splits).blurred().dump()}),
        tune_threshold=config.model.threshold == "auto",
        training=TrainingPlan.model_validate(dict(config.training) | chosen),
        methods=methods,
    )


def resumed_plan(record: RunRecord, config: Config, splits: Splits, stopwatch: Stopwatch) -> Plan:
    """The recorded run's plan, with the settings that `config` gives for this machine."""
    plan = record.plan
    if isinstance(plan, PartialPlan):
        for change in plan.lost:
            logger.warning("This run cannot go on exactly as it began. %s", change)
        plan = plan.applied_to(
            make_plan(with_changes(config, plan.choices), splits, stopwatch, record.encoder_revision)
        )
    machine = config.training.model_dump(include=MACHINE_SETTINGS)
    precision = plan_precision(config.training, plan.load_pretrained().width)
    return plan.with_training(**machine, precision=precision)


def _is_top_up(splits: Splits) -> bool:
    """Whether a `start_from` model must keep what it learned from text that the new data does not have."""
    return bool(splits.replay) or splits.replay_missing

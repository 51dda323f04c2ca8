"""A run's results: the saved model's scores, the plots, and `summary.json`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from globalpointer_ner.corpus.coverage import annotated_only_for, within_coverage
from globalpointer_ner.corpus.label_model import WeakSource
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import Document, Entity
from globalpointer_ner.errors import logger
from globalpointer_ner.evaluation.agreement import model_agreement
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.checkpoints import remove_checkpoints
from globalpointer_ner.storage.model_card import write_card
from globalpointer_ner.training.loop_state import LoopState
from globalpointer_ner.training.methods import METHODS
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.plots import plot_curves
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.run_record import FORMAT_VERSION
from globalpointer_ner.training.trained_on import trained_on

# Dev is tagged once more, for its score on unseen texts, if this much of it was trained on.
_NOTABLE_OVERLAP = 0.1


def write_summary(plan: Plan, splits: Splits, loop: LoopState, folder: RunFolder) -> None:
    """Score the saved model and finish the run's folder."""
    recognizer = Recognizer.load(folder.model, device=plan.training.device)
    facts = recognizer.settings.training
    summary = {
        "format_version": FORMAT_VERSION,
        "steps": loop.step,
        "best_step": facts["step"],
        "train_seconds": round(loop.seconds, 2),
        "threshold": recognizer.settings.threshold,
    }
    if splits.has_dev:
        summary["dev"] = facts["dev"] | ({"is_training_text": True} if splits.dev_is_train else {})
        if not splits.dev_is_train and sum(_trained_on(recognizer, splits.dev)) >= _NOTABLE_OVERLAP * len(splits.dev):
            rescored = _scores(recognizer, splits.dev)
            summary["dev"] |= {key: rescored[key] for key in ("trained_on", "unseen")}
        _warn_about_dev(facts["dev"], splits.dev, loop.step)
    if splits.test:
        summary["test"] = _scores(recognizer, splits.test)
        write_card(folder.model, recognizer.settings.model_copy(update={"training": facts | {"test": summary["test"]}}))
    if splits.weak.sources:
        summary["weak"] = {source.name: _weak_scores(source, splits, recognizer) for source in splits.weak.sources}
    if plan.from_model:
        summary["start_from"] = _before_and_after(
            Recognizer.load(plan.encoder, device=plan.training.device), recognizer, splits
        )
    if splits.agreement:
        summary["agreement"] = model_agreement(splits.agreement, recognizer)
    events = folder.events()
    terms = (METHODS[name].term_name for name in plan.methods)
    plot_curves(events, folder.curves, [term for term in terms if any(term in event for event in events)])
    for name in plan.methods:
        METHODS[name].plot(events, folder.plot(name))
    atomic.write_json(folder.summary, summary)
    remove_checkpoints(folder.checkpoints)


def documents_to_score(plan: Plan, splits: Splits) -> list[Document]:
    """What `write_summary` will tag, each document as often as it is tagged, so that the clock can leave time."""
    documents = [*splits.test, *chain(*splits.agreement.values())]
    for source in splits.weak.sources:
        documents += _dev_of(source, splits)
    if plan.from_model:
        documents += 2 * [*splits.earlier_dev, *splits.dev]
    return documents


def _dev_of(source: WeakSource, splits: Splits) -> list[Document]:
    """The dev documents whose texts a weak source has too."""
    return [document for document in splits.dev if splits.has_dev and document.text in source.spans]


def _scores(recognizer: Recognizer, documents: Sequence[Document]) -> dict[str, Any]:
    return Evaluation(documents, list(recognizer.tag(documents)), trained_on=_trained_on(recognizer, documents)).scores


def _trained_on(recognizer: Recognizer, documents: Sequence[Document]) -> list[bool]:
    return trained_on(recognizer.settings, recognizer.folder).among([document.text for document in documents])


def _weak_scores(source: WeakSource, splits: Splits, recognizer: Recognizer) -> dict[str, Any] | None:
    """F1 of a weak source and of the model, on the dev texts and labels that the source has; None without any."""
    dev = _dev_of(source, splits)
    dev = [within_coverage(replace(each, labels=frozenset(filter(each.covers, source.labels)))) for each in dev]
    given = [
        [Entity(*span.key, each.text[span.start : span.end], 1.0) for span in source.spans[each.text]] for each in dev
    ]
    scores = Evaluation(dev, given).scores
    if not scores["gold"]:
        return None
    return {"f1": scores["f1"], "model_f1": _scores(recognizer, dev)["f1"], "gold": scores["gold"]}


def _before_and_after(earlier: Recognizer, recognizer: Recognizer, splits: Splits) -> dict[str, Any]:
    """F1 before and after training on, for the earlier run's dev data and the new data, as far as there is any."""
    old = annotated_only_for(frozenset(earlier.labels), splits.earlier_dev)
    parts = {"old dev": old, "new training text" if splits.dev_is_train else "new dev": splits.dev}
    compared = {}
    for name, documents in parts.items():
        if documents:
            before = _scores(earlier, documents)
            compared[name] = {
                "before": before["f1"],
                "after": _scores(recognizer, documents)["f1"],
                "gold": before["gold"],
            }
    return compared


def _warn_about_dev(scores: dict[str, Any], dev: Sequence[Document], steps: int) -> None:
    if not scores["gold"]:
        logger.warning("The dev data has no entities, so its scores are 0 and the last model was kept.")
    elif not scores["predicted"]:
        logger.warning(
            "The model predicts no entities on dev. It may need more steps (this run took %d), another "
            "`training.learning_rate`, or more examples of each label. It is saved all the same.",
            steps,
        )
    if not any(document.complete for document in dev):
        logger.warning(
            "Dev has unmarked entities, so its precision is truly higher than is shown, scores are not calibrated, "
            "and the last model was kept. A few hundred fully labelled texts as `data.dev` would fix that."
        )

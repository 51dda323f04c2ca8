"""A run's results: the saved model's scores, the plots, and `summary.json`."""

from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.errors import logger
from globalpointer_ner.evaluation.agreement import model_agreement
from globalpointer_ner.evaluation.evaluate import Evaluation
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.storage import atomic
from globalpointer_ner.storage.checkpoints import remove_checkpoints
from globalpointer_ner.storage.model_card import write_card
from globalpointer_ner.training.methods import METHODS
from globalpointer_ner.training.plan import Plan
from globalpointer_ner.training.plots import plot_curves
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.run_record import FORMAT_VERSION
from globalpointer_ner.training.trainer import Progress


def write_summary(plan: Plan, splits: Splits, progress: Progress, folder: RunFolder) -> None:
    """Score the saved model and finish the run's folder."""
    recognizer = Recognizer.load(folder.model, device=plan.training.device)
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
    if not any(document.complete for document in splits.dev):
        logger.warning(
            "Dev has unmarked entities, so its precision is truly higher than is shown, scores are not calibrated, "
            "and the last model was kept. A few hundred fully labelled texts as `data.dev` would mend that."
        )
    if splits.test:
        summary["test"] = Evaluation(splits.test, [*recognizer.tag(splits.test)]).scores
        write_card(folder.model, recognizer.settings.model_copy(update={"training": best | {"test": summary["test"]}}))
    if splits.agreement:
        summary["agreement"] = model_agreement(splits.agreement, recognizer)
    events = folder.events()
    terms = (METHODS[name].term_name for name in plan.methods)
    plot_curves(events, folder.curves, [term for term in terms if any(term in event for event in events)])
    for name in plan.methods:
        METHODS[name].plot(events, folder.plot(name))
    atomic.write_json(folder.summary, summary)
    remove_checkpoints(folder.checkpoints)

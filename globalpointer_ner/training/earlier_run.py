"""What `model.start_from` adds to a run's data, so that the model keeps what it knew. See `methods/retention.py`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import config_from
from globalpointer_ner.corpus.coverage import annotated_only_for
from globalpointer_ner.corpus.duplicates import ScoredTexts, text_key
from globalpointer_ner.corpus.splits import Splits, content_digest, read_splits
from globalpointer_ner.documents import Document, labels_of
from globalpointer_ner.errors import Findings, GpnerError
from globalpointer_ner.inference.calibration import MIN_ENTITIES
from globalpointer_ner.storage.model_folder import find_model, read_settings
from globalpointer_ner.training.run_folder import RunFolder
from globalpointer_ner.training.run_record import RunRecord
from globalpointer_ner.training.trained_on import trained_on

MOST_REPLAYED_CHARACTERS = 1_000_000
# A run's data counts as at hand while its files still hold this fraction of the texts that it was trained on.
LEAST_FOUND = 0.9


def with_earlier_run(config: Config, splits: Splits, findings: Findings) -> Splits:
    """The data of a run that trains on from a model, with the text to replay and the earlier dev data."""
    assert config.model.start_from
    model = find_model(config.model.start_from)
    splits = _for_training_on(splits, read_settings(model).labels, findings)
    earlier, missing = _earlier_data(model)
    if missing:
        message = "its training data is not all at hand, so it is held to its own predictions on made-up text"
        findings.notice("no replay", "model.start_from", message)
    earlier_dev = _unseen_dev(earlier, splits)
    taught = ScoredTexts(splits.taught)
    scored = ScoredTexts([*splits.dev, *splits.test, *earlier_dev])
    texts = {document.text for own in earlier for document in own.taught}
    replay = []
    room = MOST_REPLAYED_CHARACTERS
    for text in sorted(texts, key=lambda text: (text_key(text), text)):
        if room > 0 and text not in taught and text not in scored:
            replay.append(Document(text))
            room -= len(text)
    return replace(splits, replay=replay, replay_missing=missing, earlier_dev=earlier_dev)


def _for_training_on(splits: Splits, earlier_labels: list[str], findings: Findings) -> Splits:
    """A run's own data, as it is divided and annotated when the run trains on from a model with these labels."""
    return _with_unused_labels_open(_with_every_correction(splits, findings), earlier_labels, findings)


def _with_every_correction(splits: Splits, findings: Findings) -> Splits:
    """Give held-out texts back to train where they are too few to choose anything: each may be a correction."""
    entities = sum(len(document.spans) for document in splits.dev)
    if not splits.dev_held_out or (splits.has_dev and entities >= MIN_ENTITIES):
        return splits
    findings[:] = [finding for finding in findings if finding.location != "data.dev"]
    train = [*splits.train, *splits.dev] if splits.has_dev else splits.train
    return replace(splits, train=train, dev=train, held_out=[])


def _with_unused_labels_open(splits: Splits, earlier_labels: list[str], findings: Findings) -> Splits:
    """Count the earlier model's labels that the new data never uses as not annotated there."""
    used = labels_of([*splits.train, *splits.dev])
    unused = [label for label in earlier_labels if label not in used]
    if not unused:
        return splits
    if any(document.labels is None for document in splits.train):
        message = (
            f"the new data has no {', '.join(unused)}, so it counts as not annotated for that, and the model keeps it. "
            "If it truly has none, list every label in its `labels` option"
        )
        findings.notice("unused labels", "model.start_from", message)
    train = annotated_only_for(used, splits.train)
    used |= {label for document in train for label in document.labels or ()}
    return replace(
        splits,
        train=train,
        dev=annotated_only_for(used, splits.dev) if splits.has_dev else train,
        test=annotated_only_for(used | labels_of(splits.test), splits.test),
        held_out=annotated_only_for(used | labels_of(splits.held_out), splits.held_out),
    )


def _unseen_dev(earlier: list[Splits], splits: Splits) -> list[Document]:
    """The dev data of the latest earlier run that has any, less the texts that were trained on since."""
    since = list(splits.taught)
    for own in earlier:
        if own.has_dev:
            taught = ScoredTexts(since)
            return [document for document in own.dev if document.text not in taught]
        since += own.taught
    return []


def _earlier_data(model: Path) -> tuple[list[Splits], bool]:
    """The data of the run that made this model and of the runs before it, latest first, and whether any is missing."""
    found: list[Splits] = []
    missing = False
    seen = set()
    with suppress(GpnerError):
        while (run := RunFolder.of_model(model)) and run.path not in seen and (record := run.record()):
            seen.add(run.path)
            if own := _data_of(run, record):
                found.append(own)
            else:
                missing = True
            if not record.config.model.start_from:
                return found, missing
            model = find_model(record.working_directory / Path(record.config.model.start_from).expanduser())
    return found, True


def _data_of(run: RunFolder, record: RunRecord) -> Splits | None:
    """A run's data, split as it was then. None if its files are gone, or now hold other texts."""
    try:
        settings = read_settings(run.model)
        splits = read_splits(config_from({"data": run.labelled_data()}).data, Findings())
    except GpnerError:
        return None
    if record.config.keeps_earlier_model:
        splits = _for_training_on(splits, settings.labels, Findings())
    if content_digest(splits.train) == record.data.get("train"):
        return splits
    documents = [*splits.train, *splits.dev] if splits.has_dev else splits.train
    found = sum(trained_on(settings, run.model).among([document.text for document in documents]))
    return splits if found and found >= LEAST_FOUND * settings.training["data"]["documents"] else None

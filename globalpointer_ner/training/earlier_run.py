"""What `model.start_from` adds to a run's data, so that the model keeps what it knew. See `methods/retention.py`."""

import random
from dataclasses import replace
from functools import partial

import regex
import tokenizers

from globalpointer_ner.config import Config
from globalpointer_ner.config.loading import config_from
from globalpointer_ner.corpus.coverage import annotated_only_for, labels_of
from globalpointer_ner.corpus.duplicates import ScoredTexts, text_key
from globalpointer_ner.corpus.splits import Splits, read_splits
from globalpointer_ner.documents import Document
from globalpointer_ner.encoding.characters import UNSPACED
from globalpointer_ner.errors import Findings, GpnerError
from globalpointer_ner.inference.calibration import MIN_ENTITIES
from globalpointer_ner.storage.model_folder import find_model, read_settings
from globalpointer_ner.training.augmentation import excerpt
from globalpointer_ner.training.run_folder import RunFolder

MOST_REPLAYED_CHARACTERS = 1_000_000
# Where the earlier text is not at hand, so many texts are made, with this fraction of their words drawn at random.
MADE_TEXTS = 2000
RANDOM_WORDS = 0.5
MADE_CHARACTERS = 400
CAPITALISED = 0.15
_WORD = regex.compile(rf"[{UNSPACED}]|[\p{{L}}\p{{M}}]+")


def with_earlier_run(config: Config, splits: Splits, findings: Findings) -> Splits:
    """The data of a run that trains on from a model, with the text to replay and the earlier dev data."""
    assert config.model.start_from
    model = find_model(config.model.start_from)
    splits = _with_every_correction(splits, findings)
    splits = _with_unused_labels_open(splits, read_settings(model).labels, findings)
    earlier = _earlier_data(config.model.start_from)
    if not earlier:
        message = "its run's data is not at hand, so it is held to its own predictions on made-up text"
        findings.notice("no replay", "model.start_from", message)
        return splits
    earlier_dev = next((own.dev for own in earlier if own.has_dev), [])
    taught = ScoredTexts(splits.taught)
    scored = ScoredTexts([*splits.dev, *splits.test, *earlier_dev])
    texts = {document.text for own in earlier for document in own.taught}
    replay = []
    room = MOST_REPLAYED_CHARACTERS
    for text in sorted(texts, key=lambda text: (text_key(text), text)):
        if room > 0 and text not in taught and text not in scored:
            replay.append(Document(text))
            room -= len(text)
    return replace(splits, replay=replay, earlier_dev=[each for each in earlier_dev if each.text not in taught])


def made_up_text(documents: list[Document], backend: tokenizers.Tokenizer) -> list[Document]:
    """The documents again and again, with words of the encoder's vocabulary in place of many of their own.

    It is nonsense, yet it makes a model show its whole range of answers (Krishna et al., 2020).
    """
    pieces = backend.decode_batch([[number] for number in range(backend.get_vocab_size())])
    words = [piece.strip() for piece in pieces if _WORD.fullmatch(piece.strip())]
    generator = random.Random(0)

    def replaced(document: Document, match: regex.Match[str]) -> str:
        # A mention is always replaced, or the earlier model would go on teaching what its label corrects.
        mentioned = any(span.start < match.end() and match.start() < span.end for span in document.spans)
        if not mentioned and generator.random() > RANDOM_WORDS:
            return match[0]
        # Vocabularies list common pieces first.
        word = words[int(len(words) * generator.random() ** 2)]
        return word.capitalize() if match[0][0].isupper() or generator.random() < CAPITALISED else word

    made = []
    for document in generator.choices(documents, k=MADE_TEXTS):
        start = generator.randrange(max(1, len(document.text) - MADE_CHARACTERS))
        part = excerpt(document, start, start + MADE_CHARACTERS)
        made.append(Document(_WORD.sub(partial(replaced, part), part.text)))
    return made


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
    if not unused or all(document.labels is not None for document in splits.train):
        return splits
    message = (
        f"the new data has no {', '.join(unused)}, so it counts as not annotated for that, and the model keeps it. "
        "If it truly has none, list every label in its `labels` option"
    )
    findings.notice("unused labels", "model.start_from", message)
    train = annotated_only_for(used, splits.train)
    return replace(
        splits,
        train=train,
        dev=annotated_only_for(used, splits.dev) if splits.has_dev else train,
        test=annotated_only_for(used | labels_of(splits.test), splits.test),
        held_out=annotated_only_for(used | labels_of(splits.held_out), splits.held_out),
    )


def _earlier_data(name: str) -> list[Splits]:
    """The data of the run that made this model, and of the runs that it started from, as far as they are at hand."""
    found: list[Splits] = []
    seen = set()
    try:
        while (run := RunFolder.of_model(find_model(name))) and run.path not in seen and (record := run.record()):
            seen.add(run.path)
            found.append(read_splits(config_from({"data": run.labelled_data()}).data, Findings()))
            if not record.config.model.start_from:
                break
            name = str(record.working_directory / record.config.model.start_from)
    except GpnerError:
        pass
    return found

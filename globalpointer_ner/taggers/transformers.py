"""`transformers`: a Hugging Face token-classification model, on texts of any length."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import regex
from numpy.typing import NDArray

from globalpointer_ner.chunking import chunked
from globalpointer_ner.documents import Document, Entity, encodable
from globalpointer_ner.encoding.pretrained import load_pretrained
from globalpointer_ner.errors import ModelError
from globalpointer_ner.inference.thresholds import Threshold, threshold_by_label
from globalpointer_ner.io.mentions import is_whole_words
from globalpointer_ner.io.tags import NO_TAG, OUTSIDE, parse_tag
from globalpointer_ner.storage.model_folder import SETTINGS_FILE
from globalpointer_ner.taggers.entry import LoadOptions, ModelName, ScoringEntry
from globalpointer_ner.taggers.protocol import Tagger

if TYPE_CHECKING:
    from globalpointer_ner.taggers.token_classifier import TokenClassifier

_CHUNK_CHARACTERS = 20_000
_PUNCTUATION = regex.compile(r"[\p{P}\s]+")
_JOINT = regex.compile(r"\S\p{P}|\p{P}\S")


class TransformersEntry(ScoringEntry):
    transformers: ModelName

    def load(self, options: LoadOptions) -> "TransformersTagger":
        try:
            pretrained = load_pretrained(self.transformers)
        except ModelError as error:
            # Its hints name the setting of a training config.
            error.hint = error.hint and error.hint.replace("`model.encoder`", "the model's name")
            raise
        if not any(name.endswith("ForTokenClassification") for name in pretrained.config.architectures or ()):
            raise ModelError(
                f"is not a token-classification model, and is not a gpner model: it has no {SETTINGS_FILE}",
                self.transformers,
                "Choose a model that was trained to find entities, or train one with `gpner train`.",
            )

        from globalpointer_ner.taggers.token_classifier import TokenClassifier

        return TransformersTagger(TokenClassifier(pretrained, options.device, options.threads))

    def paths(self) -> list[Path]:
        return [Path(self.transformers)]


@dataclass
class _Word:
    """A word's offsets, and the number of its first token, whose tag is the word's."""

    start: int
    end: int
    token: int


class TransformersTagger(Tagger):
    """Each word gets its likeliest tag. An entity's score is its words' mean probability of its label.

    A threshold drops the entities that score less, and adds the words whose label passes it though `O` is likelier.
    """

    def __init__(self, classifier: "TokenClassifier") -> None:
        self._classifier = classifier
        # A tag without a prefix, such as `PER`, continues an entity.
        self._tags = [OUTSIDE if name in NO_TAG else parse_tag(name) or ("I", name) for name in classifier.tags]
        self._labels = list(dict.fromkeys(label for _, label in self._tags if label))
        self._is_outside = np.array([tag == OUTSIDE for tag in self._tags])
        self._same_label = np.array([[one == other for _, one in self._tags] for _, other in self._tags], np.float32)

    @property
    def labels(self) -> list[str]:
        return self._labels

    @property
    def thresholds(self) -> dict[str, float]:
        """Nominal, since by default the likeliest tag wins whatever its probability."""
        return dict.fromkeys(self._labels, 0.5)

    @property
    def fingerprint(self) -> str:
        return self._classifier.fingerprint()

    def tag(self, documents: Sequence[Document], *, threshold: Threshold | None = None) -> Iterator[list[Entity]]:
        thresholds = threshold_by_label(threshold, self._labels)
        for texts in chunked((document.text for document in documents), len, _CHUNK_CHARACTERS):
            classified = self._classifier.classify([encodable(text) for text in texts])
            for text, (offsets, probabilities) in zip(texts, classified, strict=True):
                words = _words(text, offsets)
                entities = self._decode(text, words, probabilities[[word.token for word in words]], thresholds)
                yield [entity for entity in entities if entity.score > thresholds.get(entity.label, 0)]

    def _decode(
        self, text: str, words: Sequence[_Word], probabilities: NDArray[np.float32], thresholds: dict[str, float]
    ) -> Iterator[Entity]:
        """The entities that the words' tags spell. `probabilities` is `[word, tag]`."""
        of_label = probabilities @ self._same_label
        passing = of_label > np.array([thresholds.get(label, np.inf) for _, label in self._tags])
        overruled = passing.any(axis=1) & self._is_outside[probabilities.argmax(axis=1)]
        chosen = np.where(overruled[:, None] & ~passing, -1, probabilities).argmax(axis=1)
        tags = [
            ("I", label) if role == "B" and _joined_by_punctuation(text, word.start) else (role, label)
            for word, (role, label) in zip(words, (self._tags[number] for number in chosen), strict=True)
        ]
        for run in _runs(tags):
            start = words[run.start].start
            end = words[run.stop - 1].end
            score = min(1.0, float(of_label[run, chosen[run]].mean()))
            if not _PUNCTUATION.fullmatch(text, start, end):
                yield Entity(start, end, tags[run.start][1], text[start:end], score)


def _joined_by_punctuation(text: str, position: int) -> bool:
    """As in `S.` or `Nagorno-Karabakh`. Training data has each as one word, so a `B` inside it starts nothing."""
    return position > 0 and _JOINT.match(text, position - 1) is not None


def _runs(tags: Sequence[tuple[str, str]]) -> list[range]:
    """The words of each entity, from tags in any scheme. An inside tag with no entity before it starts one."""
    runs: list[range] = []
    open_label = None
    for number, (role, label) in enumerate(tags):
        if role in "IE" and label == open_label:
            runs[-1] = range(runs[-1].start, number + 1)
        elif role != "O":
            runs.append(range(number, number + 1))
        open_label = label if role in "BI" else None
    return runs


def _words(text: str, offsets: Sequence[tuple[int, int]]) -> list[_Word]:
    """Tokens joined into words by the text itself, since many tokenizers know no word boundary but the space."""
    words: list[_Word] = []
    for token, (start, end) in enumerate(offsets):
        piece = text[start:end]
        if not piece.strip():
            continue
        start += len(piece) - len(piece.lstrip())
        end -= len(piece) - len(piece.rstrip())
        # An uncased tokenizer drops combining accents.
        while unicodedata.category(text[end : end + 1] or " ").startswith("M"):
            end += 1
        if words and (start < words[-1].end or not is_whole_words(text, start, start)):
            words[-1].end = max(end, words[-1].end)
        else:
            words.append(_Word(start, end, token))
    return words

"""The encoder presets for each kind of language, from the fastest to the most accurate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from globalpointer_ner.documents import Document

_ENGLISH = regex.compile("the|of|and|to|that|with|for|was|is|it|at|by|from|this|are|you|have|what|my|near")
# Multilingual BERT's vocabulary has next to no letters of these scripts, and XLM-R's has thousands of pieces in each.
_RARE_SCRIPT = regex.compile(r"[\p{L}&&[\p{Ethiopic}\p{Khmer}\p{Lao}\p{Oriya}\p{Sinhala}]]", regex.V1)
_TOKEN = regex.compile(r"[[\p{L}\p{N}]--\p{Han}]{1,6}|\S", regex.V1)


class Preset(NamedTuple):
    """A pretrained encoder, whole or cut to its first layers.

    Attributes:
        layers: How many layers are kept; None for all.
        width, depth: The hidden size, and the number of layers that are used.
        megabytes: The size of the download.
        slowness: How many times the usual training it needs to beat the next smaller preset.
    """

    name: str
    layers: int | None
    width: int
    depth: int
    megabytes: int
    slowness: int = 1

    @property
    def weights(self) -> int:
        """The number of weights that multiply every token, from which its time follows."""
        return 12 * self.width**2 * self.depth

    def __str__(self) -> str:
        return f"{self.layers} layers of {self.name}" if self.layers else self.name


_E5 = "intfloat/e5-small-v2"
_CHINESE = "google-bert/bert-base-chinese"
_DISTILLED = "distilbert/distilbert-base-multilingual-cased"
_XLMR = "FacebookAI/xlm-roberta-base"
# For each kind of language, from the cheapest to the best. The order rests on few runs, most of them in English.
PRESETS = {
    "English": [
        Preset("google/bert_uncased_L-2_H-128_A-2", None, 128, 2, 18),
        Preset(_E5, 3, 384, 3, 134),
        Preset(_E5, 6, 384, 6, 134),
        Preset(_E5, None, 384, 12, 134),
        Preset("distilbert/distilroberta-base", None, 768, 6, 331),
        Preset("FacebookAI/roberta-base", None, 768, 12, 499),
    ],
    "Chinese": [Preset(_CHINESE, depth if depth < 12 else None, 768, depth, 412) for depth in (2, 3, 6, 12)],
    "other": [
        Preset(_DISTILLED, 2, 768, 2, 542),
        Preset(_DISTILLED, 3, 768, 3, 542),
        Preset(_DISTILLED, None, 768, 6, 542),
        Preset("google-bert/bert-base-multilingual-cased", None, 768, 12, 714),
        Preset(_XLMR, None, 768, 12, 1116, slowness=3),
    ],
    "rare script": [Preset(_XLMR, depth if depth < 12 else None, 768, depth, 1116) for depth in (2, 3, 6, 12)],
}


def choose_encoder(
    documents: Sequence[Document], gpu: bool, fits: Callable[[Preset], bool], layers: int | None = None
) -> Preset:
    """The largest preset that `fits`, or else the smallest. A GPU has time for any. Given `layers` are kept."""
    presets = PRESETS[language_kind(documents)]
    if layers:
        deep_enough = [choice for choice in presets if not choice.layers and choice.depth >= layers] or presets[-1:]
        presets = [choice._replace(layers=layers, depth=layers) for choice in deep_enough]
    return next((choice for choice in reversed(presets) if gpu or fits(choice)), presets[0])


def count_tokens(documents: Sequence[Document]) -> int:
    """Roughly the documents' tokens, under any encoder's tokenizer."""
    return sum(len(_TOKEN.findall(document.text)) + 2 for document in documents)


def language_kind(documents: Sequence[Document]) -> str:
    """The key of `PRESETS` for these documents, from their declared languages and their text."""
    declared = {document.language.split("-")[0].lower() for document in documents if document.language} - {"und"}
    text = " ".join(document.text[:2000] for document in documents[:: 1 + len(documents) // 2000]).lower()
    letters = max(1, len(regex.findall(r"\p{L}", text)))
    if len(_RARE_SCRIPT.findall(text)) > letters / 50:
        return "rare script"
    if declared - {"en"} and declared != {"zh"}:
        return "other"
    if len(regex.findall(r"\p{Han}", text)) > letters / 2:
        return "other" if len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", text)) > letters / 50 else "Chinese"
    words = regex.findall(r"\p{L}+", text)
    plain = len(regex.findall("[a-z]", text)) > 0.98 * letters
    common = sum(bool(_ENGLISH.fullmatch(word)) for word in words) > 0.07 * len(words)
    return "English" if plain and (common or declared == {"en"}) else "other"

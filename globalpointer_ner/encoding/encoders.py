"""Choose an encoder for the data's script and this machine."""

import shutil
from collections.abc import Sequence
from importlib import metadata
from typing import NamedTuple

import regex

from globalpointer_ner.documents import Document

_ENGLISH = regex.compile("the|of|and|to|that|with|for|was|is|it|at|by|from|this|are|you|have|what|my|near")


class Choice(NamedTuple):
    """`width` and `depth` are the hidden size and the layers used, from which training time follows."""

    name: str
    layers: int | None
    width: int
    depth: int
    why: str


_CPU = {
    "English": Choice("sentence-transformers/all-MiniLM-L6-v2", None, 384, 6, "English text, no GPU"),
    "Chinese": Choice("google-bert/bert-base-chinese", 4, 768, 4, "Chinese text, no GPU"),
    "other": Choice(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", None, 384, 12, "multilingual, no GPU"
    ),
}
_GPU = {
    "English": Choice("google-bert/bert-base-cased", None, 768, 12, "English text, with a GPU"),
    "Chinese": Choice("google-bert/bert-base-chinese", None, 768, 12, "Chinese text, with a GPU"),
    "other": Choice("FacebookAI/xlm-roberta-base", None, 768, 12, "multilingual, with a GPU"),
}


def has_gpu() -> bool:
    """Asked without importing torch, which takes seconds."""
    return shutil.which("nvidia-smi") is not None and not any(
        found.version.endswith("+cpu") for found in metadata.distributions(name="torch")
    )


def choose_encoder(documents: Sequence[Document], gpu: bool) -> Choice:
    return (_GPU if gpu else _CPU)[_language(documents)]


def _language(documents: Sequence[Document]) -> str:
    declared = {document.language.split("-")[0].lower() for document in documents if document.language} - {"und"}
    if declared - {"en"} and declared != {"zh"}:
        return "other"
    text = " ".join(document.text[:2000] for document in documents[:: 1 + len(documents) // 2000]).lower()
    letters = max(1, len(regex.findall(r"\p{L}", text)))
    if len(regex.findall(r"\p{Han}", text)) > letters / 2:
        return "other" if len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", text)) > letters / 50 else "Chinese"
    words = regex.findall(r"\p{L}+", text)
    plain = len(regex.findall("[a-z]", text)) > 0.98 * letters
    common = sum(bool(_ENGLISH.fullmatch(word)) for word in words) > 0.07 * len(words)
    return "English" if plain and (common or declared == {"en"}) else "other"

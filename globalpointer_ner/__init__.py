"""Named-entity recognition with a GlobalPointer span head."""

from typing import TYPE_CHECKING, Any

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.errors import GpnerError

if TYPE_CHECKING:
    from globalpointer_ner.inference.recognizer import Recognizer

__version__ = "0.1.0"
__all__ = ["Document", "Entity", "GpnerError", "Recognizer", "Span"]


def __getattr__(name: str) -> Any:
    # Lazy, so that `gpner --help` does not wait for numpy and tokenizers.
    if name == "Recognizer":
        from globalpointer_ner.inference.recognizer import Recognizer

        return Recognizer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""Named-entity recognition with a GlobalPointer span head."""

import importlib
from typing import TYPE_CHECKING, Any

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.errors import GpnerError

if TYPE_CHECKING:
    from globalpointer_ner.api.crossval import crossval
    from globalpointer_ner.api.distillation import distill
    from globalpointer_ner.api.documents import read_documents, write_documents
    from globalpointer_ner.api.evaluation import evaluate
    from globalpointer_ner.api.export import export_onnx
    from globalpointer_ner.api.prediction import tag_documents
    from globalpointer_ner.api.training import Run, train
    from globalpointer_ner.config import Config
    from globalpointer_ner.evaluation.evaluate import Evaluation
    from globalpointer_ner.inference.recognizer import Recognizer
    from globalpointer_ner.redaction.redacting import redact
    from globalpointer_ner.taggers.loading import load_tagger
    from globalpointer_ner.taggers.protocol import Tagger

__version__ = "0.1.0"
__all__ = [
    "Config",
    "Document",
    "Entity",
    "Evaluation",
    "GpnerError",
    "Recognizer",
    "Run",
    "Span",
    "Tagger",
    "crossval",
    "distill",
    "evaluate",
    "export_onnx",
    "load_tagger",
    "read_documents",
    "redact",
    "tag_documents",
    "train",
    "write_documents",
]
# Imported on first use, so that `gpner --help` does not wait for numpy and tokenizers.
_HOMES = {
    "Config": "config",
    "Evaluation": "evaluation.evaluate",
    "Recognizer": "inference.recognizer",
    "Run": "api.training",
    "Tagger": "taggers.protocol",
    "crossval": "api.crossval",
    "distill": "api.distillation",
    "evaluate": "api.evaluation",
    "export_onnx": "api.export",
    "load_tagger": "taggers.loading",
    "read_documents": "api.documents",
    "redact": "redaction.redacting",
    "tag_documents": "api.prediction",
    "train": "api.training",
    "write_documents": "api.documents",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})

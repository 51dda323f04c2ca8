"""Export a model to ONNX, and publish it only once it is shown to match."""

from globalpointer_ner.export.publishing import export_model

__all__ = ["export_model"]

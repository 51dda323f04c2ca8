"""A model behind HTTP. Short requests share a batch, and long ones take turns."""

from globalpointer_ner.server.app import create_app
from globalpointer_ner.server.batcher import BATCH_CHARACTERS, LULL_SECONDS, MOST_LULLS, SLICE_SECONDS, Batcher, Found
from globalpointer_ner.server.predicting import Prediction, Predictions, Texts
from globalpointer_ner.server.request_limits import Limits

__all__ = [
    "BATCH_CHARACTERS",
    "LULL_SECONDS",
    "MOST_LULLS",
    "SLICE_SECONDS",
    "Batcher",
    "Found",
    "Limits",
    "Prediction",
    "Predictions",
    "Texts",
    "create_app",
]

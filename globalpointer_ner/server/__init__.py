"""The HTTP server. Short requests share a batch, and long ones take turns."""

from globalpointer_ner.server.app import create_app
from globalpointer_ner.server.request_limits import Limits

__all__ = ["Limits", "create_app"]

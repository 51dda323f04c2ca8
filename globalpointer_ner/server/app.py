"""The application: its routes, and the worker behind them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline

from globalpointer_ner import __version__
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.server.batcher import Batcher, Steps
from globalpointer_ner.server.label_studio import label_studio_routes
from globalpointer_ner.server.predicting import predict_routes
from globalpointer_ner.server.request_limits import Limits, RequestLimits
from globalpointer_ner.web.pages import render


def create_app(recognizer: Recognizer, limits: Limits | None = None) -> FastAPI:
    """An ASGI application. Under `server.running.Server`, a stop does not wait for its queue."""
    limits = limits or Limits()
    batcher = Batcher(recognizer.predict, limits.max_queue, _steps(recognizer))
    reception = RequestLimits(batcher, limits)
    # A caller's own kind of recogniser need have only `labels` and `predict`.
    thresholds: dict[str, float] = getattr(recognizer, "thresholds", {})
    threshold = min(thresholds.values(), default=None)
    page = render("try.html", labels=recognizer.labels, threshold=threshold)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        worker = asyncio.create_task(batcher.run())
        yield
        worker.cancel()

    app = FastAPIOffline(title="gpner", version=__version__, lifespan=lifespan, redoc_url=None)
    app.state.reception = reception
    app.include_router(predict_routes(recognizer, reception))
    app.include_router(label_studio_routes(recognizer, reception))

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """The model's labels and their default thresholds, the limits, and how many requests wait for a turn."""
        return {
            "status": "ok",
            "labels": recognizer.labels,
            "thresholds": thresholds,
            "waiting": batcher.queue.qsize(),
            "limits": asdict(limits),
        }

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page)

    return app


def _steps(recognizer: Recognizer) -> Callable[..., Steps] | None:
    """A caller's own `predict`, which may filter or add entities, must not be bypassed."""
    unchanged = getattr(recognizer.predict, "__func__", None) is Recognizer.predict
    return recognizer.steps if unchanged else None

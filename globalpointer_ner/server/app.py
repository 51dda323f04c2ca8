"""The ASGI application: its routes, and the batcher behind them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline

from globalpointer_ner import __version__
from globalpointer_ner.chunking import chunked
from globalpointer_ner.inference.recognizer import Recognizer
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.server import api_docs
from globalpointer_ner.server.batcher import Batcher, Steps
from globalpointer_ner.server.label_studio import label_studio_routes
from globalpointer_ner.server.predicting import add_predict_route
from globalpointer_ner.server.request_limits import Limits, RequestLimits
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.web.pages import render

# A tagger that cannot pause inside a text gets about this much at a time.
STEP_CHARACTERS = 4_000


def create_app(tagger: Tagger, limits: Limits | None = None) -> FastAPI:
    """An ASGI application. Under `server.running.Server`, a stop does not wait for its queue."""
    limits = limits or Limits()
    batcher = Batcher(partial(tag_in_steps, tagger), limits.max_queue)
    request_limits = RequestLimits(batcher, limits)
    thresholds = tagger.thresholds
    page = render("try.html", labels=tagger.labels, thresholds=thresholds)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        worker = asyncio.create_task(batcher.run())
        yield
        worker.cancel()

    app = FastAPIOffline(
        title="gpner",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        static_url=f"/{api_docs.STATIC_FOLDER}",
        # Relative to openapi.json, wherever a proxy has put that.
        servers=[{"url": "."}],
    )
    app.state.request_limits = request_limits
    add_predict_route(app, tagger, request_limits)
    app.include_router(label_studio_routes(tagger, request_limits))
    app.include_router(api_docs.router)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """The model's labels and their default thresholds, the limits, and how many requests wait for a turn."""
        return {
            "status": "ok",
            "labels": tagger.labels,
            "thresholds": thresholds,
            "waiting": batcher.waiting,
            "limits": asdict(limits),
        }

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page)

    return app


def tag_in_steps(tagger: Tagger, texts: list[str], threshold: Threshold | None) -> Steps:
    """Tag the texts in short steps, between which the batcher may pause."""
    # Not `isinstance`: a subclass may filter or add entities in its own `predict`.
    if type(tagger) is Recognizer:
        for entities in tagger.steps(texts, threshold=threshold):
            yield [] if entities is None else [entities]
    else:
        for chunk in chunked(texts, len, STEP_CHARACTERS):
            yield tagger.predict(chunk, threshold=threshold)

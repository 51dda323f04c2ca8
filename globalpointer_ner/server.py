"""A model behind HTTP. Requests that arrive while the model is busy share its next batch."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import ClientDisconnect

from globalpointer_ner import __version__
from globalpointer_ner.data.formats.span_records import span_to_record
from globalpointer_ner.documents import Entity
from globalpointer_ner.errors import logger
from globalpointer_ner.evaluation.pages import render
from globalpointer_ner.inference.recognizer import Recognizer

# A batch stops growing here, so that short requests are not kept waiting by many long ones.
BATCH_CHARACTERS = 100_000
LULL_SECONDS, MOST_LULLS = 0.008, 10
_EXAMPLE = 'Send JSON such as {"texts": ["Some text"]}.'

Found = list[list[Entity]]


@dataclass(frozen=True)
class Limits:
    """Bytes and texts in one request, and requests that may wait for the model."""

    max_bytes: int = 1_000_000
    max_texts: int = 1000
    max_queue: int = 256


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str]


class Prediction(BaseModel):
    text: str
    entities: list[Entity]


class Predictions(BaseModel):
    predictions: list[Prediction]


class Batcher:
    """Runs the model on one batch at a time, off the event loop."""

    def __init__(self, predict: Callable[[list[str]], Found], max_queue: int) -> None:
        self.predict = predict
        self.queue: asyncio.Queue[tuple[list[str], asyncio.Future[Found]]] = asyncio.Queue(max_queue)

    async def submit(self, texts: list[str]) -> Found:
        """Raises `asyncio.QueueFull` at once when too many are waiting."""
        reply: asyncio.Future[Found] = asyncio.get_running_loop().create_future()
        self.queue.put_nowait((texts, reply))
        return await reply

    async def run(self) -> None:
        while True:
            batch = [await self.queue.get()]
            await self._gather()
            size = sum(map(len, batch[0][0]))
            while size < BATCH_CHARACTERS and not self.queue.empty():
                batch.append(self.queue.get_nowait())
                size += sum(map(len, batch[-1][0]))
            await self._answer(batch)

    async def _gather(self) -> None:
        """Clients that were answered together ask again together. Waiting for a lull keeps them in one batch."""
        for _ in range(MOST_LULLS):
            waiting = self.queue.qsize()
            await asyncio.sleep(LULL_SECONDS)
            if self.queue.qsize() == waiting:
                return

    async def _answer(self, batch: list[tuple[list[str], asyncio.Future[Found]]]) -> None:
        try:
            found = iter(await asyncio.to_thread(self.predict, [text for texts, _ in batch for text in texts]))
        except Exception:  # Whatever one request does to the model, the others still get their answers.
            if len(batch) > 1:
                for request in batch:
                    await self._answer([request])
            elif not batch[0][1].done():
                logger.exception("The model failed on a request.")
                batch[0][1].set_exception(HTTPException(500, "The model failed on this request; see the server's log."))
            return
        for texts, reply in batch:
            own = list(islice(found, len(texts)))
            if not reply.done():
                reply.set_result(own)


def create_app(recognizer: Recognizer, limits: Limits | None = None) -> FastAPI:
    limits = limits or Limits()
    batcher, page = Batcher(recognizer.predict, limits.max_queue), render("try.html", labels=recognizer.labels)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        worker = asyncio.create_task(batcher.run())
        yield
        worker.cancel()

    app = FastAPI(title="gpner", version=__version__, lifespan=lifespan, redoc_url=None)
    refusals: dict[int | str, dict[str, Any]] = {
        400: {"description": "The body is not JSON."},
        413: {"description": f"Over {limits.max_bytes:,} bytes or {limits.max_texts:,} texts."},
        422: {"description": "The JSON is not a list of texts."},
        503: {"description": f"{limits.max_queue:,} requests are waiting already."},
    }
    body = {"required": True, "content": {"application/json": {"schema": Texts.model_json_schema()}}}

    @app.post("/predict", response_model=Predictions, responses=refusals, openapi_extra={"requestBody": body})
    async def predict(request: Request) -> Response:
        """One prediction for each text, in order. Offsets are half-open and count Unicode code points."""
        texts = await _read_texts(request, limits)
        try:
            found = await batcher.submit(texts)
        except asyncio.QueueFull:
            message = f"{limits.max_queue} requests are waiting already. Try again shortly."
            raise HTTPException(503, message, {"Retry-After": "1"}) from None
        records = [{"text": t, "entities": [*map(span_to_record, own)]} for t, own in zip(texts, found, strict=True)]
        return Response(json.dumps({"predictions": records}), media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "labels": recognizer.labels, "waiting": batcher.queue.qsize(), "limits": asdict(limits)}

    @app.get("/", include_in_schema=False)
    async def try_it() -> HTMLResponse:
        return HTMLResponse(page)

    return app


async def _read_texts(request: Request, limits: Limits) -> list[str]:
    """The body is read here, not by FastAPI, so that an oversized one is refused before it is held."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.max_bytes:
                raise HTTPException(413, f"The request is over {limits.max_bytes:,} bytes. Send less at a time.")
        texts = Texts.model_validate(json.loads(body)).texts
    except ValidationError as error:
        fault = error.errors()[0]
        place = ascii(".".join(map(str, fault["loc"])) or "body")
        raise HTTPException(422, f"{place}: {fault['msg']}. {_EXAMPLE}") from None
    except (ValueError, RecursionError, ClientDisconnect):
        raise HTTPException(400, f"The body is not valid JSON. {_EXAMPLE}") from None
    if len(texts) > limits.max_texts:
        raise HTTPException(413, f"The request has over {limits.max_texts:,} texts. Send fewer at a time.")
    return texts

"""What every route does with a request: read it within the limits, and wait for the model while the client does."""

import asyncio
import json
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.server.batcher import Batcher, Predictions

Body = TypeVar("Body", bound=BaseModel)
T = TypeVar("T")
_RETRY = {"Retry-After": "1"}


@dataclass(frozen=True)
class Limits:
    """The most bytes and texts in one request, and the most requests that may wait for the model."""

    max_bytes: int = 1_000_000
    max_texts: int = 1000
    max_queue: int = 256


class RequestLimits:
    """Applies the limits between the routes and the model. Every refusal is an `HTTPException`."""

    def __init__(self, batcher: Batcher, limits: Limits) -> None:
        self._batcher = batcher
        self._limits = limits
        self._closed = False
        self._deadlines: set[asyncio.Timeout] = set()

    def close(self) -> None:
        """Answer 503 to every request that waits, and to any that still comes."""
        self._closed = True
        for deadline in self._deadlines:
            deadline.reschedule(0)

    def openapi(self, schema: type[BaseModel]) -> dict[str, Any]:
        """A route's arguments that tell OpenAPI of its body, which FastAPI does not see, and of its refusals."""
        limits = self._limits
        body = {"required": True, "content": {"application/json": {"schema": schema.model_json_schema()}}}
        refusals = {
            400: {"description": "The body is not JSON."},
            413: {"description": f"Over {limits.max_bytes:,} bytes or {limits.max_texts:,} texts."},
            422: {"description": "The JSON is not as described, or does not fit the model."},
            503: {"description": f"{limits.max_queue:,} requests are waiting already, or the server is stopping."},
        }
        return {"responses": refusals, "openapi_extra": {"requestBody": body}}

    async def read(self, request: Request, schema: type[Body], hint: str) -> Body:
        """The parsed body. It is read here, not by FastAPI, so that an oversized one is refused before it is held."""
        try:
            return schema.model_validate(json.loads(await self._until_closed(self._read_bytes(request))))
        except ValidationError as error:
            # The fault's input stays out of the reply, since a body may hold a secret.
            fault = error.errors()[0]
            place = ascii(".".join(map(str, fault["loc"])) or "body")
            raise HTTPException(422, f"{place}: {fault['msg']}. {hint}") from None
        except (ValueError, RecursionError, ClientDisconnect):
            raise HTTPException(400, f"The body is not valid JSON. {hint}") from None

    def check_count(self, texts: int) -> None:
        if texts > self._limits.max_texts:
            raise HTTPException(413, f"The request has over {self._limits.max_texts:,} texts. Send fewer at a time.")

    async def predict(self, request: Request, texts: list[str], threshold: Threshold | None = None) -> Predictions:
        """The entities of each text. The work is dropped if the client leaves."""
        self.check_count(len(texts))
        try:
            reply = self._batcher.submit(texts, threshold)
        except asyncio.QueueFull:
            message = f"{self._limits.max_queue} requests are waiting already. Try again shortly."
            raise HTTPException(503, message, _RETRY) from None
        watcher = asyncio.create_task(_fail_on_disconnect(request, reply))
        try:
            return await self._until_closed(reply)
        finally:
            watcher.cancel()

    async def _read_bytes(self, request: Request) -> bytearray:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self._limits.max_bytes:
                raise HTTPException(413, f"The request is over {self._limits.max_bytes:,} bytes. Send less at a time.")
        return body

    async def _until_closed(self, work: Awaitable[T]) -> T:
        """The work's result, unless `close` cancels it first."""
        deadline = asyncio.timeout(0 if self._closed else None)
        self._deadlines.add(deadline)
        try:
            async with deadline:
                return await work
        except TimeoutError:
            raise HTTPException(503, "The server is stopping. Send the request again.", _RETRY) from None
        finally:
            self._deadlines.remove(deadline)


async def _fail_on_disconnect(request: Request, reply: asyncio.Future[Predictions]) -> None:
    """End the wait when the client leaves. uvicorn does not cancel a route then; it only tells one that asks."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    if not reply.done():
        reply.set_exception(HTTPException(499, "The client left."))

"""What every route does with a request: read it within the limits, and wait for the model while there is a point."""

import asyncio
import json
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakSet

from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.server.batcher import Batcher, Found

Body = TypeVar("Body", bound=BaseModel)
T = TypeVar("T")
_RETRY = {"Retry-After": "1"}


@dataclass(frozen=True)
class Limits:
    """Bytes and texts in one request, and requests that may wait for the model."""

    max_bytes: int = 1_000_000
    max_texts: int = 1000
    max_queue: int = 256


class RequestLimits:
    """Stands between the routes and the model. Every refusal is an `HTTPException`."""

    def __init__(self, batcher: Batcher, limits: Limits) -> None:
        self.batcher, self.limits = batcher, limits
        self.closed = False
        # An event for each wait, since one event would tie the application to the first loop that ran it.
        self._waits: WeakSet[asyncio.Event] = WeakSet()

    def close(self) -> None:
        """Answer 503 to every request that waits, and to any that still comes."""
        self.closed = True
        for wait in self._waits:
            wait.set()

    def describe(self, shape: type[BaseModel]) -> dict[str, Any]:
        """A route's arguments that tell OpenAPI of its body, which FastAPI does not see, and of its refusals."""
        body = {"required": True, "content": {"application/json": {"schema": shape.model_json_schema()}}}
        refusals = {
            400: {"description": "The body is not JSON."},
            413: {"description": f"Over {self.limits.max_bytes:,} bytes or {self.limits.max_texts:,} texts."},
            422: {"description": "The JSON is not as described, or does not fit the model."},
            503: {"description": f"{self.limits.max_queue:,} requests are waiting already, or the server is stopping."},
        }
        return {"responses": refusals, "openapi_extra": {"requestBody": body}}

    async def read(self, request: Request, shape: type[Body], hint: str) -> Body:
        """The body is read here, not by FastAPI, so that an oversized one is refused before it is held."""
        try:
            return shape.model_validate(json.loads(await self._while_open(self._body(request))))
        except ValidationError as error:
            # The fault's input stays out of the reply, since a body may hold a secret.
            fault = error.errors()[0]
            place = ascii(".".join(map(str, fault["loc"])) or "body")
            raise HTTPException(422, f"{place}: {fault['msg']}. {hint}") from None
        except (ValueError, RecursionError, ClientDisconnect):
            raise HTTPException(400, f"The body is not valid JSON. {hint}") from None

    def check_count(self, texts: int) -> None:
        if texts > self.limits.max_texts:
            raise HTTPException(413, f"The request has over {self.limits.max_texts:,} texts. Send fewer at a time.")

    async def find(self, request: Request, texts: list[str], threshold: Threshold | None = None) -> Found:
        """The entities of each text. The work is dropped if the client leaves."""
        self.check_count(len(texts))
        try:
            return await self._while_open(_first(self.batcher.submit(texts, threshold), _departure(request)))
        except asyncio.QueueFull:
            message = f"{self.limits.max_queue} requests are waiting already. Try again shortly."
            raise HTTPException(503, message, _RETRY) from None

    async def _body(self, request: Request) -> bytearray:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self.limits.max_bytes:
                raise HTTPException(413, f"The request is over {self.limits.max_bytes:,} bytes. Send less at a time.")
        return body

    async def _while_open(self, work: Coroutine[Any, Any, T]) -> T:
        return await _first(work, self._closing())

    async def _closing(self) -> Any:
        if not self.closed:
            self._waits.add(wait := asyncio.Event())
            await wait.wait()
        raise HTTPException(503, "The server is stopping. Send the request again.", _RETRY)


async def _departure(request: Request) -> Any:
    """The server does not cancel a route whose client has left; it only says so to one that asks."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    raise HTTPException(499, "The client left.")


async def _first(*rivals: Coroutine[Any, Any, T]) -> T:
    """The outcome of whichever ends first, or of the earliest named if several do. The rest are cancelled."""
    tasks = [asyncio.create_task(rival) for rival in rivals]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

"""Run the application under uvicorn, and stop it promptly."""

import asyncio
import socket

import uvicorn
from fastapi import FastAPI

# At a stop, requests have this long to finish, so that a restart fails none of the short ones.
GRACE_SECONDS = 1.0
# After this long, a client that does not read its reply is cut off.
STOP_SECONDS = 3


class Server(uvicorn.Server):
    """A server for `create_app`'s application. uvicorn alone would work through the whole queue before it stopped."""

    def __init__(self, app: FastAPI, log_level: str = "warning") -> None:
        super().__init__(uvicorn.Config(app, log_level=log_level, timeout_graceful_shutdown=STOP_SECONDS))
        self.request_limits = app.state.request_limits

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(GRACE_SECONDS, self.request_limits.close)
        await super().shutdown(sockets)

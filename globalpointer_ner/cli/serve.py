"""`gpner serve`"""

import importlib.util
import socket
from typing import Annotated

from typer import Option

from globalpointer_ner.cli import options
from globalpointer_ner.errors import UsageError, logger, missing_extra


def serve(
    model: options.Tagger,
    host: Annotated[str, Option(help="The address to listen on. The server has no authentication.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    max_bytes: Annotated[int, Option(min=1, help="The largest request; a larger one gets 413.")] = 1_000_000,
    max_texts: Annotated[int, Option(min=1, help="The most texts in a request; more get 413.")] = 1000,
    max_queue: Annotated[int, Option(min=1, help="Requests that may wait; the next gets 503.")] = 256,
    language: options.Language = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Serve a model or a tagger file over HTTP, with a page to try it on."""
    if not all(map(importlib.util.find_spec, ("defusedxml", "fastapi", "fastapi_offline", "uvicorn"))):
        raise missing_extra("serve")

    from globalpointer_ner.server import Limits, create_app
    from globalpointer_ner.server.running import Server
    from globalpointer_ner.taggers.loading import load_tagger

    tagger = load_tagger(model, device=device, threads=threads, language=language)
    app = create_app(tagger, Limits(max_bytes, max_texts, max_queue))
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(
            f"cannot listen: {error.strerror}", f"{host}:{port}", "Choose another --port or --host."
        ) from None
    # Accepted sockets inherit this. Without it, a reply's body waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener:
        logger.info(
            "Serving at http://%s:%d/ (Ctrl-C stops it)",
            f"[{host}]" if ":" in host else host,
            listener.getsockname()[1],
        )
        Server(app).run([listener])

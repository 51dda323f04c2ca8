"""Servers on loopback, for the length of a test, and a model to put behind them."""

import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from globalpointer_ner.documents import Entity


class Echo:
    """A tagger that marks each whole text. It waits while `going` is clear, and fails on the text "fail"."""

    def __init__(self, labels=("THING",)):
        self.labels = list(labels)
        self.thresholds = {}
        self.fingerprint = "echo"
        self.batches = []
        self.going = threading.Event()
        self.going.set()

    def predict(self, texts, *, threshold=None):
        if texts:
            self.batches.append(texts)
            assert self.going.wait(60) and "fail" not in texts
        return [self.entities(text) for text in texts]

    def entities(self, text):
        return [Entity(0, len(text), self.labels[0], text, 0.5)]


def client(address):
    import httpx

    return httpx.Client(base_url=address, timeout=60, trust_env=False)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def file_server(reply):
    """Yields its address. `reply` maps a request's path to its body and headers, or to None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            found = reply(self.path)
            body, headers = found or (b"", {"X-Error-Code": "EntryNotFound"})
            self.send_response(200 if found else 404)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def app_server(app):
    """Yields the address of an application from `create_app`, and stops it as a signal would."""
    from globalpointer_ner.server.running import Server

    server = Server(app, log_level="critical")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()

"""Tagger files, and a stand-in for an LLM's server."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


def tagger_file(folder, entries, name="taggers.yaml"):
    path = folder / name
    path.write_text(f"taggers:\n{entries}\n", encoding="utf-8")
    return path


class FakeLlm(ThreadingHTTPServer):
    """A chat endpoint on this machine. `answer` takes a text, and gives the content or a whole `Reply`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda text: mentions_json(*((city, "LOC") for city in ("Oslo", "New Town") if city in text))
        self.requests = []
        self.headers = []

    @property
    def texts(self):
        return [request["messages"][-1]["content"] for request in self.requests]


class Reply(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def mentions_json(*mentions):
    return json.dumps({"entities": [{"text": text, "label": label} for text, label in mentions]})


def completion(content, finish_reason="stop"):
    return Reply(200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


@contextmanager
def fake_llm():
    with FakeLlm() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = self.server.answer(request["messages"][-1]["content"])
        status, body, headers = reply if isinstance(reply, Reply) else completion(reply)
        content = json.dumps(body).encode()
        self.send_response(status if self.path.endswith("/v1/chat/completions") else 404)
        usual = [("content-type", "application/json"), ("content-length", len(content)), ("retry-after-ms", 1)]
        for name, value in (*usual, *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass

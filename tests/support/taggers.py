"""Tagger files, a toy token classifier, and a stand-in for an LLM's server."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support.encoders import SPECIAL, make_tokenizer


def tagger_file(folder, entries, name="taggers.yaml"):
    path = folder / name
    path.write_text(f"taggers:\n{entries}\n", encoding="utf-8")
    return path


def save_classifier(folder, tags, family="wordpiece", word_tags=None):
    """A random model, or with `word_tags` one that gives those words' tokens their tags and all others `O`."""
    import torch
    from transformers import AutoConfig, AutoModelForTokenClassification, PreTrainedTokenizerFast

    backend = make_tokenizer(family)
    names = dict(zip(["pad_token", "unk_token", "cls_token", "sep_token"], SPECIAL, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=backend, **names).save_pretrained(folder)
    config = AutoConfig.for_model(
        "bert",
        vocab_size=backend.get_vocab_size(),
        hidden_size=16,
        num_hidden_layers=0 if word_tags else 1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=34,
        initializer_range=0.5,
        id2label=dict(enumerate(tags)),
    )
    torch.manual_seed(0)
    model = AutoModelForTokenClassification.from_config(config).requires_grad_(False)
    if word_tags:
        embeddings = model.bert.embeddings
        embeddings.position_embeddings.weight.zero_()
        embeddings.token_type_embeddings.weight.zero_()
        embeddings.word_embeddings.weight[:] = torch.eye(16)[tags.index("O")]
        for word, tag in word_tags.items():
            embeddings.word_embeddings.weight[backend.token_to_id(word)] = torch.eye(16)[tags.index(tag)]
        model.classifier.weight[:] = torch.eye(16)[: len(tags)]
    model.save_pretrained(folder)
    return folder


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

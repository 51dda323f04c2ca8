"""`llm`: a language model behind any OpenAI-compatible endpoint."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.errors import ConfigError, Findings, RunError, logger
from globalpointer_ner.inference.thresholds import Threshold
from globalpointer_ner.io.mentions import Mention, align_mentions
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.taggers import llm_prompt
from globalpointer_ner.taggers.combining import longest_first
from globalpointer_ner.taggers.entry import Entry, LoadOptions, Settings, Text, beside_file
from globalpointer_ner.taggers.llm_cache import Answer, AnswerCache
from globalpointer_ner.taggers.llm_endpoint import ChatEndpoint, NoAnswer, Refused
from globalpointer_ner.taggers.protocol import UNSCORED, Tagger
from globalpointer_ner.taggers.windows import Window, join_entities, split_text

# After so many failed requests in a row, the fault is not in the texts.
MAX_REFUSALS = 20
_PARAMETERS = {"temperature": 0, "max_tokens": 2048}
# `OPENAI_API_KEY` is read by default for these hosts alone, so that no other service is sent OpenAI's key.
_DEFAULT_KEY_HOSTS = ("api.openai.com", "localhost", "127.0.0.1", "::1")


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address such as http://127.0.0.1:8080/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError("should hold no password or query; `api_key_env` names the variable that holds a key")
    return url.rstrip("/").removesuffix("/chat/completions")


def _names_as_mapping(labels: Any) -> Any:
    is_list_of_names = isinstance(labels, list) and all(isinstance(label, str) for label in labels)
    return dict.fromkeys(labels) if is_list_of_names else labels


Url = Annotated[Text, AfterValidator(_check_url)]


class Server(Settings):
    """Where the LLM is and how it is called. `parameters` go into each request, where null removes one of ours."""

    url: Url
    model: Text
    api_key_env: Text | None = None
    proxy: Url | None = None
    concurrency: int = Field(default=4, ge=1, le=256)
    timeout: float = Field(default=300, gt=0)
    parameters: dict[str, Any] = Field(default_factory=dict)

    def api_key(self) -> str | None:
        if self.api_key_env is None and urlsplit(self.url).hostname not in _DEFAULT_KEY_HOSTS:
            return None
        key = os.environ.get(self.api_key_env or "OPENAI_API_KEY", "").strip()
        # Neither message quotes the setting, in case it is the key itself.
        if self.api_key_env and not key:
            raise ConfigError("`api_key_env` names no environment variable that is set", hint="Export the key in it.")
        if not key.isascii() or not key.isprintable():
            raise ConfigError("the API key has a character that no key has", hint="Copy it again.")
        return key or None


class LlmEntry(Entry):
    llm: Server
    labels: Annotated[dict[Text, Text | None], BeforeValidator(_names_as_mapping)] = Field(min_length=1)
    examples: list[llm_prompt.Example] = Field(default_factory=list)
    nested: bool = False
    max_characters: int = Field(default=2000, ge=100)
    cache: Annotated[Text, AfterValidator(beside_file)] | None = Field("llm-cache.sqlite", validate_default=True)

    @model_validator(mode="after")
    def _examples_fit(self) -> Self:
        for example in self.examples:
            for entity in example.entities:
                if entity.label not in self.labels:
                    raise ValueError(f"an example has the label `{entity.label}`, which is not among the `labels`")
                if entity.text not in example.text:
                    raise ValueError(f"an example has the entity {entity.text!r}, which is not in its text")
        return self

    def load(self, options: LoadOptions) -> "LlmTagger":
        return LlmTagger(self)

    def paths(self) -> list[Path]:
        return [Path(self.cache)] if self.cache else []


class LlmTagger(Tagger):
    """Asks for each window's mentions, and finds them in the text. A text with a failed window stays unlabelled."""

    def __init__(self, entry: LlmEntry) -> None:
        self._entry = entry
        self._server = entry.llm
        self._endpoint = ChatEndpoint(entry.llm.url, entry.llm.api_key(), entry.llm.timeout, entry.llm.proxy)
        self._cache = AnswerCache(Path(entry.cache)) if entry.cache else None

    @property
    def labels(self) -> list[str]:
        return list(self._entry.labels)

    @property
    def fingerprint(self) -> str:
        return digest(repr((self._server.url, self._request(""), self._entry.nested, self._entry.max_characters)))

    def tag(
        self, documents: Sequence[Document], *, threshold: Threshold | None = None
    ) -> Iterator[list[Entity] | None]:
        windows = [split_text(document.text, self._entry.max_characters) for document in documents]
        pool = ThreadPoolExecutor(self._server.concurrency)
        try:
            texts = dict.fromkeys(window.text for own in windows for window in own)
            answers = {text: pool.submit(self._answer, text) for text in texts}
            yield from self._collect(documents, windows, answers)
        finally:
            # Requests that are under way still finish, and are cached.
            pool.shutdown(wait=False, cancel_futures=True)

    def _collect(
        self, documents: Sequence[Document], windows: Sequence[list[Window]], answers: dict[str, Future[Answer]]
    ) -> Iterator[list[Entity] | None]:
        findings = Findings()
        invented = 0
        refusals: set[Refused] = set()
        for number, (document, own) in enumerate(zip(documents, windows, strict=True)):
            try:
                own_answers = [answers[window.text].result() for window in own]
            except NoAnswer as error:
                if isinstance(error, Refused):
                    refusals.add(error)
                if len(refusals) >= MAX_REFUSALS:
                    hint = "Check `model` and `parameters` against what the service takes, and see its log."
                    raise RunError(
                        f"{len(refusals)} requests failed in a row: {error}", self._server.url, hint
                    ) from None
                findings.warn(str(error), document.location or f"texts[{number}]", f"left unlabelled, as {error}")
                yield None
                continue
            if own_answers:
                refusals.clear()
            invented += sum(answer.invented for answer in own_answers)
            found = (self._entities(window.text, answer.spans) for window, answer in zip(own, own_answers, strict=True))
            yield join_entities(document.text, own, found)
        findings.log()
        if invented:
            logger.warning("Mentions that the LLM invented, and that were dropped: %d", invented)

    def _answer(self, text: str) -> Answer:
        """From the cache, or else from the endpoint. A failure is not cached, so the next run asks again."""
        request = self._request(text)
        name = digest(json.dumps([self._server.url, request, text]))
        if self._cache and (cached := self._cache.get(name)):
            return cached
        mentions = llm_prompt.read_mentions(self._endpoint.ask(request))
        if mentions is None:
            raise NoAnswer("the answer is not the JSON that was asked for")
        answer = self._align(text, mentions)
        if self._cache:
            self._cache.put(name, answer)
        return answer

    def _request(self, text: str) -> dict[str, Any]:
        request = {
            "model": self._server.model,
            "response_format": llm_prompt.response_format(self.labels),
            **_PARAMETERS,
            **self._server.parameters,
            "messages": llm_prompt.messages(text, self._entry.labels, self._entry.examples),
        }
        return {name: value for name, value in request.items() if value is not None}

    def _align(self, text: str, mentions: Sequence[Mention]) -> Answer:
        """A server that ignores the schema may change a label's case, or make up a label."""
        spellings = {label.casefold(): label for label in self.labels}
        known = [
            mention if mention.label in self.labels else Mention(mention.text, spellings[mention.label.casefold()])
            for mention in mentions
            if mention.label.casefold() in spellings
        ]
        alignment = align_mentions(text, known)
        return Answer(alignment.spans, len(mentions) - len(known) + len(alignment.not_found))

    def _entities(self, text: str, spans: Sequence[Span]) -> list[Entity]:
        entities = [Entity(*span.key, text[span.start : span.end], UNSCORED) for span in spans]
        return entities if self._entry.nested else longest_first(text, entities)

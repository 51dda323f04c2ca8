"""One OpenAI-compatible chat endpoint. Text and the key go to its URL and nowhere else."""

import re
from typing import Any

from globalpointer_ner.errors import RunError, missing_extra

RETRIES = 4
# The client also sends what `OPENAI_ORG_ID`, `OPENAI_CUSTOM_HEADERS` and the like hold, which is meant for others.
_KEPT_HEADERS = {"accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_KEY_HINT = "Name the environment variable that holds this service's key, as in `api_key_env: MY_KEY`."
_URL_HINT = "Check `model`, and that `url` is the service's final address. It usually ends in /v1."


class NoAnswer(Exception):
    """The endpoint gave no usable answer for one text. The message quotes neither the text nor the reply."""


class Refused(NoAnswer):
    """The request itself failed, as it may do for every text."""


class ChatEndpoint:
    """Threads may share it."""

    def __init__(self, url: str, key: str | None, timeout: float, proxy: str | None) -> None:
        try:
            import openai
        except ImportError:
            raise missing_extra("llm") from None
        self._url = url
        self._key = key
        http_client = openai.DefaultHttpxClient(
            trust_env=False,  # `HTTP_PROXY` would send everything through another host.
            follow_redirects=False,
            proxy=proxy,
            event_hooks={"request": [self._set_headers]},
        )
        # With a placeholder, the client looks for no key of its own.
        self._client = openai.OpenAI(
            base_url=url, api_key="none", timeout=timeout, max_retries=RETRIES, http_client=http_client
        )

    def ask(self, request: dict[str, Any]) -> str:
        """The answer's text. A fault that no other text would escape is a `RunError`, and any other a `NoAnswer`."""
        import openai

        try:
            reply = self._client.post("/chat/completions", body=request, cast_to=object)
        except openai.APITimeoutError:
            raise Refused("the request timed out; `timeout` allows longer") from None
        except openai.APIConnectionError:
            hint = "Check that the server runs. If it is behind a proxy, name that with `proxy`."
            raise RunError("cannot reach the LLM", self._url, hint) from None
        except openai.APIStatusError as error:
            raise self._explain(error) from None
        except ValueError:
            raise Refused("the reply is not JSON") from None
        try:
            choice = reply["choices"][0]
            content = choice["message"]["content"]
        except (LookupError, TypeError):
            raise Refused("the reply is not a chat completion") from None
        if choice.get("finish_reason") == "length":
            raise NoAnswer("the answer was cut off; lower `max_characters`, or raise `max_tokens` in `parameters`")
        if choice.get("finish_reason") == "content_filter" or not isinstance(content, str):
            raise NoAnswer("the LLM declined to answer")
        return content

    def _set_headers(self, request: Any) -> None:
        for name in set(request.headers) - _KEPT_HEADERS:
            del request.headers[name]
        request.headers["host"] = request.url.netloc.decode()
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _explain(self, error: Any) -> Exception:
        """Only the error's codes are quoted. Its message may repeat the key or the text."""
        codes = [code for code in (error.code or error.type, error.param) if self._is_code(code)]
        problem = f"the server answered {error.status_code}" + (f" ({', '.join(codes)})" if codes else "")
        if error.status_code in (401, 403):
            return RunError(problem, self._url, _KEY_HINT)
        if error.status_code in (402, 429):
            return RunError(problem, self._url, "Check your quota or lower `concurrency`, and run the command again.")
        if error.status_code in (404, 405) or error.status_code < 400:
            return RunError(problem, self._url, _URL_HINT)
        return Refused(problem)

    def _is_code(self, value: Any) -> bool:
        is_word = isinstance(value, str) and re.fullmatch(r"[a-z_.]{1,50}", value) is not None
        return is_word and not (self._key and self._key in value)

"""`POST /predict`: texts in, entities out."""

import json
from typing import Annotated

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from globalpointer_ner.documents import Entity
from globalpointer_ner.errors import UsageError
from globalpointer_ner.io.formats.jsonl_writer import span_to_record
from globalpointer_ner.server.request_limits import RequestLimits
from globalpointer_ner.taggers.entry import Probability
from globalpointer_ner.taggers.protocol import Tagger

# Near 0 every span of a text passes, for every label: more than the server could hold for a long request.
LOW_THRESHOLD = 0.001
LOW_THRESHOLD_CHARACTERS = 10_000
_HINT = 'Send JSON such as {"texts": ["Some text"]}, with a "threshold" between 0 and 1 if you like.'

# Without the discriminator, a fault in one label's threshold would be reported as "not a number".
Probabilities = Annotated[
    Annotated[Probability, Tag("number")] | Annotated[dict[str, Probability], Tag("labels")],
    Discriminator(lambda value: "labels" if isinstance(value, dict) else "number"),
]


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"texts": ["Some text"]}]})

    texts: list[str]
    threshold: Probabilities | None = Field(
        default=None,
        description='Keep entities whose score is above this: `0.3`, or by label, `{"PER": 0.3, "*": 0.6}`. '
        "`/health` gives the defaults.",
    )


class Prediction(BaseModel):
    text: str
    entities: list[Entity] | None = Field(description="Null if the tagger failed on this text, as an LLM may.")


class PredictReply(BaseModel):
    predictions: list[Prediction]


def add_predict_route(app: FastAPI, tagger: Tagger, request_limits: RequestLimits) -> None:
    async def predict(request: Request) -> Response:
        """One prediction for each text, in order. Offsets are half-open and count Unicode code points."""
        body = await request_limits.read(request, PredictRequest, _HINT)
        if body.threshold is not None:
            _check_threshold(body.threshold, body.texts, tagger)
        predictions = await request_limits.predict(request, body.texts, body.threshold)
        records = [
            {"text": text, "entities": None if entities is None else [*map(span_to_record, entities)]}
            for text, entities in zip(body.texts, predictions, strict=True)
        ]
        return Response(json.dumps({"predictions": records}), media_type="application/json")

    # The plain route answers, since FastAPI's handling of arguments costs as much as a small model does for a line.
    # The second is never reached, and describes the first in OpenAPI.
    app.add_route("/predict", predict, methods=["POST"])
    app.post("/predict", response_model=PredictReply, **request_limits.openapi(PredictRequest))(predict)


def _check_threshold(threshold: float | dict[str, float], texts: list[str], tagger: Tagger) -> None:
    """Refuse a threshold that the tagger would refuse, or that is too low for this much text."""
    try:
        tagger.predict([], threshold=threshold)
    except UsageError as error:
        # JSON can carry half a surrogate pair in a label's name, and a reply in UTF-8 cannot.
        raise HTTPException(422, f"{error.message}. {error.hint}".encode(errors="replace").decode()) from None
    lowest = min(threshold.values(), default=1) if isinstance(threshold, dict) else threshold
    if lowest < LOW_THRESHOLD and sum(map(len, texts)) > LOW_THRESHOLD_CHARACTERS:
        message = f"A threshold below {LOW_THRESHOLD} takes at most {LOW_THRESHOLD_CHARACTERS:,} characters."
        raise HTTPException(413, f"{message} Raise it, or send less at a time.")

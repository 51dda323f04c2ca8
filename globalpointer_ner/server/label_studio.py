"""Label Studio's ML backend (https://labelstud.io/guide/ml), under `/label-studio`.

Its requests also carry an access token, a password and addresses. The bodies below have no field for these, so they
are dropped as a request is read.
"""

import asyncio
import json
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response
from pydantic import BaseModel, ConfigDict, Field

from globalpointer_ner.documents import Entity, Span
from globalpointer_ner.errors import ConfigError, logger
from globalpointer_ner.io.formats.label_studio import to_region
from globalpointer_ner.server.labelling_config import Control, read_controls, text_at
from globalpointer_ner.server.request_limits import RequestLimits
from globalpointer_ner.storage.digests import digest
from globalpointer_ner.taggers.protocol import Tagger

MAX_PROJECTS = 64
_SETUP_HINT = 'Send JSON such as {"project": "1", "schema": "<View>...</View>"}.'
_PREDICT_HINT = 'Send JSON such as {"tasks": [{"data": {"text": "Some text"}}], "label_config": "<View>...</View>"}.'
_MAPPING_HINT = 'Name them in the config, as in <Label value="Person" predicted_values="PER"/>.'


# The examples at `/docs` have no labelling config, so they work with any model's labels.
class Setup(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"project": "example"}]})

    project: str | int | None = None
    label_config: str | None = Field(default=None, alias="schema")


class Tasks(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"tasks": [{"data": {"text": "Some text"}}]}]})

    tasks: list[dict[str, Any]]
    project: str | int | None = None
    label_config: str | None = None


class Projects:
    """The labelling configs of the latest projects, for a request that does not bring its own."""

    def __init__(self, labels: list[str]) -> None:
        self.labels = labels
        self.known: dict[str, list[Control]] = {}

    async def controls(self, project: str | int | None, config: str | None) -> list[Control]:
        """The tags that the config asks for. With no config at all, those of Label Studio's own template."""
        if not config:
            template = Control("label", "text", "text", {label: label for label in self.labels})
            return self.known.get(str(project), [template])
        try:
            controls = await asyncio.to_thread(read_controls, config, self.labels)
        except ConfigError as error:
            raise _refusal(f"{error.location} {error.message}. {error.hint}") from None
        self._remember(str(project), controls)
        return controls

    def _remember(self, project: str, controls: list[Control]) -> None:
        missing = [label for label in self.labels if all(label not in control.labels for control in controls)]
        # Label Studio sends the config with every request, and once is enough to say this.
        if self.known.pop(project, None) != controls and missing:
            message = "Label Studio: the labelling config lacks %s, so those entities are left out. %s"
            logger.warning(message, ", ".join(missing), _MAPPING_HINT)
        self.known[project] = controls
        if len(self.known) > MAX_PROJECTS:
            del self.known[next(iter(self.known))]


def label_studio_routes(tagger: Tagger, request_limits: RequestLimits) -> APIRouter:
    router = APIRouter(prefix="/label-studio", tags=["Label Studio"])
    projects = Projects(tagger.labels)
    version = _model_version(tagger)

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP", "model_version": version}

    @router.get("/versions")
    async def versions() -> dict[str, list[str]]:
        """Without this route, Label Studio tells its user to upgrade the backend."""
        return {"versions": [version]}

    @router.post("/setup", **request_limits.openapi(Setup))
    async def setup(request: Request) -> dict[str, str]:
        """Check a project's labelling config against the model."""
        body = await request_limits.read(request, Setup, _SETUP_HINT)
        if not any(control.labels for control in await projects.controls(body.project, body.label_config)):
            labels = ", ".join(tagger.labels)
            raise _refusal(f"The labelling config has none of the labels {labels}. {_MAPPING_HINT}")
        return {"model_version": version}

    @router.post("/predict", **request_limits.openapi(Tasks))
    async def predict(request: Request) -> Response:
        """One prediction for each task, in order. Offsets count Unicode code points."""
        body = await request_limits.read(request, Tasks, _PREDICT_HINT)
        request_limits.check_count(len(body.tasks))
        controls = await projects.controls(body.project, body.label_config)
        fields = list(dict.fromkeys(control.field for control in controls))
        texts = _texts(body.tasks, fields)
        answers = await request_limits.predict(request, [text for task in texts for text in task.values()])
        if None in answers:
            # Label Studio would keep an empty prediction, as if the text had no entities.
            raise HTTPException(500, "The tagger failed on a task's text; see the server's log.")
        entities = (answer for answer in answers if answer is not None)
        tagged = [{field: (text, next(entities)) for field, text in task.items()} for task in texts]
        results = [{**_prediction(task, controls), "model_version": version} for task in tagged]
        return Response(json.dumps({"results": results, "model_version": version}), media_type="application/json")

    return router


def _texts(tasks: list[dict[str, Any]], fields: list[str]) -> list[dict[str, str]]:
    """For each task, its text in each field where it has one."""
    texts: list[dict[str, str]] = []
    for task in tasks:
        data = task["data"] if isinstance(task.get("data"), dict) else {}
        texts.append({field: text for field in fields if (text := text_at(data, field)) is not None})
    for field in fields:
        if count := sum(field not in task for task in texts):
            logger.warning("Label Studio: %d of %d tasks have no text in %.60r to tag.", count, len(tasks), field)
    return texts


def _prediction(tagged: dict[str, tuple[str, list[Entity]]], controls: list[Control]) -> dict[str, Any]:
    """A task's prediction. It has the score of its least likely entity, so that doubtful tasks sort first."""
    regions: list[dict[str, Any]] = []
    for control in controls:
        text, entities = tagged.get(control.field, ("", []))
        # Two labels of the model on one span may have one name in the config; the likelier is kept.
        scores = {
            Span(each.start, each.end, control.labels[each.label]): each.score
            for each in sorted(entities, key=lambda each: each.score)
            if each.label in control.labels
        }
        for span, score in sorted(scores.items()):
            region = to_region(span, text, len(regions), control.from_name, control.to_name)
            regions.append(region | {"score": score})
    return {"result": regions, "score": min((region["score"] for region in regions), default=1.0)}


def _model_version(tagger: Tagger) -> str:
    """The model's name in Label Studio, which asks again for a task only when this changes."""
    return f"gpner-{digest(json.dumps([tagger.labels, tagger.fingerprint]))[:12]}"


def _refusal(message: str) -> HTTPException:
    """A 422 that is also logged: Label Studio shows only the status, and sends its user to our log."""
    logger.warning("Label Studio: %s", message)
    return HTTPException(422, message)

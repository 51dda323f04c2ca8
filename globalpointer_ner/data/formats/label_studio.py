"""Label Studio tasks: exports, old and new, and pre-annotations."""

from typing import Any

from globalpointer_ner.data.formats.span_records import Record, make_document, span_to_record, to_record
from globalpointer_ner.data.reading import Mark, Reading
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def read_task(task: Record, location: str, reading: Reading) -> Document | None:
    data = task.get("data")
    if not isinstance(data, dict):
        raise DataError("the task has no `data`", location, "Export from Label Studio as JSON.")
    field = _text_field(data, location, reading)
    fields = {"id": task["id"], **data} if "id" in task else data
    attempts = _objects(task.get("annotations") or task.get("completions"), location)
    if "annotations" not in task and "completions" not in task and task.get("predictions") and reading.labels:
        reading.findings.notice("pre-annotations", location, "has only predictions, which are read as its labels")
        attempts = _objects(task["predictions"], location)
    if not attempts or not reading.labels:
        return make_document(data[field], None, fields, [field], location)
    finished = [attempt for attempt in attempts if not (attempt.get("was_cancelled") or attempt.get("skipped"))]
    if not finished:
        reading.findings.notice("cancelled", location, "left out, as its annotation was cancelled")
        return None
    if len(finished) > 1:
        message = f"has {len(finished)} annotations; the ground truth, or else the latest, is used"
        reading.findings.notice("several annotations", location, message)
    chosen = max(reversed(finished), key=_precedence)
    marks = []
    for result in _objects(chosen.get("result"), location):
        value = result.get("value")
        if isinstance(value, dict) and isinstance(value.get("labels"), list) and value["labels"]:
            start, end, mention = value.get("start"), value.get("end"), value.get("text")
            marks += [Mark(start, end, label, mention, result.get("score")) for label in value["labels"]]
        else:
            message = f"a result of type {result.get('type')!r:.40} is not a labelled span; left out"
            reading.findings.notice("not a span", location, message)
    return make_document(data[field], reading.spans(data[field], marks, location), fields, [field], location)


def to_task(document: Document) -> dict[str, Any]:
    """A pre-annotation, for the tag names of Label Studio's own template: `label` and `text`."""
    data = to_record(document)
    if data.pop("entities", None) is None:
        return {"data": data}
    results = []
    for number, span in enumerate(document.spans):
        value = {"start": span.start, "end": span.end, "text": document.text[span.start : span.end]}
        result = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        score = {name: value for name, value in span_to_record(span).items() if name == "score"}
        results.append({**result, "value": {**value, "labels": [span.label]}, **score})
    return {"data": data, "predictions": [{"model_version": "gpner", "result": results}]}


def _precedence(attempt: Record) -> tuple[bool, str]:
    return bool(attempt.get("ground_truth")), str(attempt.get("updated_at") or attempt.get("created_at") or "")


def _objects(value: Any, location: str) -> list[Record]:
    if value and not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise DataError(f"{value!r:.80} should be a list of objects", location, "Export from Label Studio as JSON.")
    return value or []


def _text_field(data: Record, location: str, reading: Reading) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str)]
    wanted = reading.source.text_field or ("text" if len(strings) != 1 else strings[0])
    if wanted not in strings:
        hint = "Name it with the `text_field` option."
        raise DataError(f"cannot tell which of the fields {list(data)!r:.200} is the text", location, hint)
    return wanted

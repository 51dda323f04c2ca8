"""Argilla's records: nested, as `to_json` gives them, or flattened, as on the hub."""

from typing import Any

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import UNLABELLED, entities_from_annotations
from globalpointer_ner.io.formats.records import Record, find_text, make_document, objects
from globalpointer_ner.io.formats.span_lists import read_annotations
from globalpointer_ner.io.offsets import Annotation
from globalpointer_ner.io.reading import Reading

_FLAT = ".responses"

# Each question's answers, as a value and a status.
Answers = dict[str, list[tuple[Any, Any]]]


def fits(record: Record, reading: Reading) -> bool:
    if isinstance(record.get("entities"), list):
        return False
    nested = isinstance(record.get("fields"), dict) and ("responses" in record or "suggestions" in record)
    return nested or (len(record) > 2 and any(str(name).endswith(_FLAT) for name in record))


def read(record: Record, location: str, reading: Reading) -> Document | None:
    fields = record["fields"] if isinstance(record.get("fields"), dict) else None
    strings = [name for name, value in (fields or {}).items() if isinstance(value, str)]
    if fields and len(strings) == 1 and not reading.source.text_field:
        field = strings[0]
        text = fields[field]
    else:
        field, text = find_text(fields or record, location, reading)
    reading.say("Argilla", f"text in `{field}`")
    kept = {**(fields or {}), **record}
    if not reading.labels:
        return make_document(text, UNLABELLED, kept, [field, "fields", "entities"], location, reading)
    answers = _answers(record, location)
    # `to_json` leaves out each response's status, so that only the record's tells a draft from a submitted one.
    submitted = ("submitted",) if record.get("status") == "pending" else ("submitted", None)
    annotations: list[Annotation] = []
    answered = False
    for question, given in answers.items():
        lists = [value for value, status in given if status in submitted and _is_spans(value)]
        if reading.wants(question) and lists:
            if len(strings) > 1 and not reading.source.text_field:
                hint = "Name it with the `text_field` option."
                raise DataError(f"cannot tell which of the fields {strings!r:.200} was labelled", location, hint)
            if any(each != lists[-1] for each in lists):
                reading.findings.notice("several responses", location, "has responses that differ; the last is used")
            reading.say(f"spans in the responses to `{question}`")
            annotations += read_annotations(lists[-1], text, location)
            answered = True
    if not answered and any(status == "discarded" for given in answers.values() for _, status in given):
        reading.findings.notice("discarded", location, "left out, as it was discarded")
        return None
    if not answered and any(_is_spans(value) for given in answers.values() for value, _ in given):
        reading.findings.notice("draft", location, "has no submitted response, so it is read as unlabelled")
    used = [field, "fields", "entities", "responses", *(name for name in record if _FLAT in str(name))]
    entities = entities_from_annotations(reading, text, annotations, location) if answered else UNLABELLED
    return make_document(text, entities, kept, used, location, reading)


def _is_spans(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and "start" in item for item in value)


def _answers(record: Record, location: str) -> Answers:
    answers: Answers = {}
    responses = record.get("responses")
    if isinstance(responses, dict):
        for question, given in responses.items():
            answers[question] = [(each.get("value"), each.get("status")) for each in objects(given, location)]
    else:  # A response for each user, as the server stores them.
        for response in objects(responses, location):
            for question, answer in (response["values"] if isinstance(response.get("values"), dict) else {}).items():
                value = answer.get("value") if isinstance(answer, dict) else None
                answers.setdefault(question, []).append((value, response.get("status")))
    for name, values in record.items():
        if str(name).endswith(_FLAT) and isinstance(values, list):
            statuses = record.get(f"{name}.status")
            statuses = statuses if isinstance(statuses, list) and len(statuses) == len(values) else [None] * len(values)
            answers[name.removesuffix(_FLAT)] = list(zip(values, statuses, strict=True))
    return answers

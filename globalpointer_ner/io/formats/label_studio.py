"""Label Studio: whole tasks, old and new; the flat rows of JSON-MIN and CSV; and pre-annotations."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TextIO

from globalpointer_ner.documents import Document, Entity, Span
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.entities import UNLABELLED, entities_from_annotations
from globalpointer_ner.io.formats.json_values import json_line
from globalpointer_ner.io.formats.jsonl_writer import SCORE_DIGITS, to_record
from globalpointer_ner.io.formats.records import Record, lookup, make_document, objects
from globalpointer_ner.io.offsets import Annotation, is_whole
from globalpointer_ner.io.reading import Reading

_ABOUT_THE_WORK = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time")
_PREDICTIONS = "predictions"
_UPLOADED_FILE = re.compile(r"/data/(upload/|local-files/)\S+")
_FILE_ADDRESS = re.compile(r"(s3|gs|azure-blob)://\S+|https?://\S+\.txt(\?\S*)?")
_ADDRESS = re.compile(r"(/data/|(https?|s3|gs|azure-blob)://)\S+")


def fits(record: Record, reading: Reading) -> bool:
    if isinstance(record.get("data"), dict) and "text" not in record:
        return True
    if "annotator" not in record:
        return False
    # Predictions keep a row's other fields, and are ours.
    ours = isinstance(record.get("entities"), list) and not _is_control(record["entities"])
    return not ours and ("annotation_id" in record or any(map(_is_control, record.values())))


def read(record: Record, location: str, reading: Reading) -> Document | None:
    if isinstance(record.get("data"), dict):
        return _read_task(record, location, reading)
    return _read_row(record, location, reading)


def to_region(span: Span, text: str, number: int, from_name: str = "label", to_name: str = "text") -> dict[str, Any]:
    """A span as a region, without a score. The default tag names are those of Label Studio's own template.

    Args:
        number: Unique within the task, since Label Studio takes regions with the same id for one region.
    """
    value = {"start": span.start, "end": span.end, "text": text[span.start : span.end], "labels": [span.label]}
    return {"id": f"e{number}", "from_name": from_name, "to_name": to_name, "type": "labels", "value": value}


def _to_task(document: Document) -> dict[str, Any]:
    """A document as a task, with its entities as pre-annotations."""
    data = to_record(document)
    if data.pop("entities", None) is None:
        return {"data": data}
    regions = []
    for number, span in enumerate(document.spans):
        score = {"score": round(span.score, SCORE_DIGITS)} if isinstance(span, Entity) else {}
        regions.append(to_region(span, document.text, number) | score)
    return {"data": data, _PREDICTIONS: [{"model_version": "gpner", "result": regions}]}


def write(documents: Iterable[Document], stream: TextIO) -> None:
    stream.write("[")
    for number, document in enumerate(documents):
        stream.write((",\n" if number else "\n") + json_line(_to_task(document)))
    stream.write("\n]\n")


def _read_task(task: Record, location: str, reading: Reading) -> Document | None:
    data = task["data"]
    field = _text_field(data, (), location, reading)
    reading.say("Label Studio", f"text in `data.{field}`")
    fields = {"id": task["id"], **data} if "id" in task else data
    if "id" in task and _UPLOADED_FILE.fullmatch(lookup(data, field)):
        raise _address_error(field, lookup(data, field), location)
    if "id" in task and _FILE_ADDRESS.fullmatch(lookup(data, field)):
        reading.findings.warn("address", location, f"`{field}` seems to be a file's address, and is read as the text")
    attempts = _attempts(task, location, reading) if reading.labels else []
    if not attempts:
        return _document(fields, field, None, [], location, reading)
    finished = [attempt for attempt in attempts if not (attempt.get("was_cancelled") or attempt.get("skipped"))]
    if not finished:
        reading.findings.notice("cancelled", location, "left out, as its annotation was cancelled")
        return None
    if len(finished) > 1:
        message = f"has {len(finished)} annotations; the ground truth, or else the latest, is used"
        reading.findings.notice("several annotations", location, message)
    results = objects(max(reversed(finished), key=_precedence).get("result"), location)
    regions = []
    for result in results:
        value = result.get("value")
        target = result.get("to_name")
        if not isinstance(value, dict) or not ("start" in value or value.get("labels")):
            message = f"a result of type {result.get('type')!r:.40} is not a labelled span; left out"
            reading.findings.notice("not a span", location, message)
        elif reading.source.tags_field != _PREDICTIONS and not reading.wants(str(result.get("from_name"))):
            reading.findings.notice("other control", location, "a span of another control is left out")
        elif isinstance(target, str) and target != field and isinstance(data.get(target), str):
            if not reading.source.text_field:
                hint = "Name the field to read with the `text_field` option."
                raise DataError(f"a span is on the field `{target}`, not on `{field}`", location, hint)
            reading.findings.notice("other field", location, f"a span on the field `{target}` is left out")
        else:
            regions.append({**value, "score": result.get("score")})
    return _document(fields, field, regions, [], location, reading)


def _attempts(task: Record, location: str, reading: Reading) -> list[Record]:
    """A task's annotations. Its predictions count only where they are asked for: nobody has accepted them."""
    annotations = objects(task.get("annotations") or task.get("completions"), location)
    predictions: list[Record] = [each for each in _as_list(task.get(_PREDICTIONS)) if isinstance(each, dict)]
    if reading.source.tags_field == _PREDICTIONS or (reading.predictions and predictions):
        reading.say("entities in `predictions`")
        return predictions
    if predictions and not annotations:
        message = (
            "has only predictions, which nobody has accepted, so it is read as unlabelled; the option "
            "`tags_field: predictions` reads them"
        )
        reading.findings.warn("pre-annotations", location, message)
    return annotations


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _read_row(row: Record, location: str, reading: Reading) -> Document | None:
    field = _text_field(row, _ABOUT_THE_WORK, location, reading)
    if _UPLOADED_FILE.fullmatch(lookup(row, field)):
        raise _address_error(field, lookup(row, field), location)
    reading.say("Label Studio's flat rows", f"text in `{field}`")
    if not reading.labels:
        return _document(row, field, None, ["entities"], location, reading)
    controls = [name for name, value in row.items() if _is_control(value)]
    chosen = [name for name in controls if reading.wants(name)]
    reading.say(*(f"spans in `{name}`" for name in chosen))
    # A control in which nothing was marked is left out of its row.
    annotated = bool(controls) or row.get("annotation_id") not in (None, "")
    regions = [region for name in chosen for region in row[name]] if annotated else None
    document = _document(row, field, regions, ["entities", *controls], location, reading)
    key = (document.id, document.text) if document.id is not None else len(reading.held)
    earlier = reading.held.setdefault(key, document)
    if earlier is not document:
        reading.findings.notice("several annotations", location, "is a task's second annotation; the latest is used")
        reading.held[key] = max(document, earlier, key=lambda each: _precedence(each.extra))
    return None


def _is_control(value: Any) -> bool:
    if not isinstance(value, list) or not value or not all(isinstance(item, dict) for item in value):
        return False
    return all("start" in item and any(isinstance(part, list) for part in item.values()) for item in value)


def _document(
    fields: Record, field: str, regions: Sequence[Record] | None, used: list[str], location: str, reading: Reading
) -> Document:
    text = lookup(fields, field)
    annotations = [_widened(each, text) for each in _annotations(regions or (), location, reading)]
    # A text may itself be an address. Then its spans quote it.
    if _ADDRESS.fullmatch(text) and any(not each.mention or str(each.mention) not in text for each in annotations):
        raise _address_error(field, text, location)
    entities = UNLABELLED if regions is None else entities_from_annotations(reading, text, annotations, location)
    return make_document(text, entities, fields, [field, *used], location, reading)


def _address_error(field: str, text: str, location: str) -> DataError:
    hint = "Put the text itself into the task, or name another field with the `text_field` option."
    return DataError(f"`{field}` holds the address of a file, not a text: {text!r:.80}", location, hint)


def _widened(annotation: Annotation, text: str) -> Annotation:
    """The annotation with its whole mention. Under `granularity="word"`, `text` is only what the mouse selected."""
    start, end, mention = annotation.start, annotation.end, annotation.mention
    if type(start) is type(end) is int and isinstance(mention, str) and mention.strip() and is_whole(text, start, end):
        before, found, after = text[start:end].partition(mention)
        if found and not re.search(r"\s", before + after):
            return replace(annotation, mention=text[start:end])
    return annotation


def _annotations(regions: Sequence[Record], location: str, reading: Reading) -> list[Annotation]:
    labelled = {repr((region.get("start"), region.get("end"))) for region in regions if region.get("labels")}
    annotations = []
    for region in regions:
        start, end, labels = region.get("start"), region.get("end"), region.get("labels")
        if "startOffset" in region:
            hint = "Only spans in a <Text> tag are read. Export the paragraphs or the page as plain texts."
            raise DataError("a span counts its place within a paragraph or an HTML element", location, hint)
        if not labels and repr((start, end)) not in labelled:
            paths = region.get("taxonomy")
            labels = region.get("choices")
            if isinstance(paths, list) and all(isinstance(path, list) for path in paths):
                labels = ["/".join(map(str, path)) for path in paths]
        if not labels or not isinstance(labels, list):
            reading.findings.notice("not a span", location, "a region's note or attribute is not a label; left out")
            continue
        annotations += [Annotation(start, end, label, region.get("text"), region.get("score")) for label in labels]
    return annotations


def _precedence(attempt: Record) -> tuple[bool, str]:
    return attempt.get("ground_truth") is True, str(attempt.get("updated_at") or attempt.get("created_at") or "")


def _text_field(data: Record, not_text: Sequence[str], location: str, reading: Reading) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str)]
    likely = [name for name in strings if name not in not_text]
    wanted = (reading.source.text_field or "").removeprefix("data.") or ("text" if len(likely) != 1 else likely[0])
    if not isinstance(lookup(data, wanted), str):
        hint = "Name it with the `text_field` option."
        raise DataError(f"cannot tell which of the fields {list(data)!r:.200} is the text", location, hint)
    return wanted

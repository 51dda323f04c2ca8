"""Prodigy's tasks. Only what was accepted is read."""

from dataclasses import replace

from globalpointer_ner.documents import Document, Span, outer_first
from globalpointer_ner.io.formats.records import Record
from globalpointer_ner.io.formats.span_records import Tool, read_spans
from globalpointer_ner.io.reading import Reading

_TOOL = Tool("Prodigy", ("spans",), certain=True)
# These ask yes or no about one span, and say nothing of the rest of the text.
_BINARY_VIEWS = ("ner", "spans")
_VIEWS_WITHOUT_SPANS = ("classification", "choice", "text", "text_input")


def fits(record: Record, reading: Reading) -> bool:
    return "answer" in record and ("spans" in record or "_task_hash" in record)


def read(record: Record, location: str, reading: Reading) -> Document | None:
    if not reading.labels or not fits(record, reading):
        return read_spans(record, location, reading, replace(_TOOL, certain=False))
    if record["answer"] != "accept":
        reading.findings.notice("not accepted", location, f"left out, as its answer is {record['answer']!r:.40}")
        return None
    fields = {name: value for name, value in record.items() if name != "tokens"}
    spans = record.get("spans")
    view = record.get("_view_id")
    if isinstance(spans, list):
        fields["spans"] = [x for x in spans if not isinstance(x, dict) or x.get("answer", "accept") == "accept"]
        if len(fields["spans"]) < len(spans):
            reading.findings.notice("span not accepted", location, "a span is left out, as it was not accepted")
    document = read_spans(fields, location, reading, _TOOL)
    if document.entities is None and view not in _VIEWS_WITHOUT_SPANS:
        return replace(document, entities=())
    # An accepted task with no span at all says that the text has no entities.
    if view not in _BINARY_VIEWS or not spans or len(spans) > 1:
        return document
    reading.say("yes-or-no answers are joined by text, which counts as incompletely labelled")
    earlier = reading.held.get(document.text, document)
    accepted = {Span(*span.key) for span in (*earlier.spans, *document.spans)}
    reading.held[document.text] = replace(earlier, entities=tuple(outer_first(accepted)), complete=False)
    return None

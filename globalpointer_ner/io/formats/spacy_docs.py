"""spaCy's `.spacy` files, read by spaCy."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import DataError, first_line, missing_extra
from globalpointer_ner.io.entities import UNLABELLED, Entities, entities_from_checked, typed_annotation
from globalpointer_ner.io.files import MAX_UNPACKED_BYTES, File, unpacks_too_large
from globalpointer_ner.io.formats.conflicts import conflict
from globalpointer_ner.io.formats.span_records import INCORRECT_SPANS
from globalpointer_ner.io.offsets import Annotation
from globalpointer_ner.io.reading import Reading
from globalpointer_ner.io.words import CompactOffsets

_ENTS = "ents"
_DEFAULT_GROUP = "sc"


def fits(file: File, reading: Reading) -> bool:
    return file.suffixes[-1:] == [".spacy"]


def read(file: File, reading: Reading) -> Iterator[Document]:
    try:
        packed = file.path.read_bytes()
        _refuse_if_too_large(packed, reading.name)
        try:
            from spacy.tokens import DocBin
            from spacy.vocab import Vocab
        except ImportError:
            error = missing_extra("spacy")
            raise DataError(error.message, reading.name, error.hint) from None
        docs = DocBin().from_bytes(packed)
        reading.say("spaCy")
        field = _choose_field(docs.get_docs(Vocab()), reading) if reading.labels else None
        for number, doc in enumerate(docs.get_docs(Vocab()), 1):
            location = reading.at(number)
            entities = _entities(doc, field, location, reading) if field else UNLABELLED
            yield Document(
                doc.text,
                entities.spans,
                location=location,
                complete=entities.complete,
                words=CompactOffsets([(token.idx, token.idx + len(token)) for token in doc]),
                entity_fields=entities.fields,
            )
    except (OSError, ValueError, KeyError, TypeError, zlib.error) as error:
        hint = "A `.spacy` file is what `DocBin.to_disk` writes."
        raise DataError(f"cannot be loaded: {first_line(error)}", reading.name, hint) from None


def _choose_field(docs: Iterable[Any], reading: Reading) -> str | None:
    """`ents` or the name of a span group, once for the whole file."""
    found: dict[str, set[tuple[int, Span]]] = {_ENTS: set()}
    for number, doc in enumerate(docs):
        for name, spans in {**doc.spans, _ENTS: doc.ents}.items():
            found.setdefault(name, set()).update((number, Span(s.start_char, s.end_char, s.label_)) for s in spans)
    if reading.source.tags_field:
        names = [name for name in found if reading.wants(name) or reading.wants(f"spans.{name}")]
    else:
        used = [name for name, spans in found.items() if spans and name != INCORRECT_SPANS]
        names = [name for name in used if name in (_ENTS, _DEFAULT_GROUP)] or used or [_ENTS]
        if any(found[name] != found[names[0]] for name in names):
            raise conflict(names, reading.name)
    reading.say(*(f"entities in `{name}`" for name in names[:1]))
    return next(iter(names), None)


def _entities(doc: Any, field: str, location: str, reading: Reading) -> Entities:
    if not (doc.has_annotation("ENT_IOB") if field == _ENTS else field in doc.spans):
        return UNLABELLED
    annotations = []
    for span in doc.ents if field == _ENTS else doc.spans[field]:
        fields = {name: value for name, value in (("id", span.id_), ("kb_id", span.kb_id_)) if value}
        annotations.append(Annotation(span.start_char, span.end_char, span.label_, fields=fields))
    entities = entities_from_checked(
        reading, doc.text, [typed_annotation(reading, each, location) for each in annotations], location
    )
    complete = field != _ENTS or doc.has_annotation("ENT_IOB", require_complete=True)
    return Entities(entities.spans, entities.fields, complete=complete)


def _refuse_if_too_large(packed: bytes, name: str) -> None:
    """Measure the file in steps, since spaCy unpacks it in one piece."""
    unpacker = zlib.decompressobj()
    size = 0
    for start in range(0, len(packed), 1 << 14):
        size += len(unpacker.decompress(packed[start : start + (1 << 14)]))
        if size > MAX_UNPACKED_BYTES:
            raise unpacks_too_large(name)

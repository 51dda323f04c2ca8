"""spaCy's `.spacy` files, read by spaCy."""

import zlib
from collections.abc import Iterator
from typing import Any

from globalpointer_ner.errors import DataError, first_line, missing_extra
from globalpointer_ner.io.files import MAX_UNPACKED_BYTES, File, unpacks_too_large
from globalpointer_ner.io.formats.records import COMPLETE_FIELD
from globalpointer_ner.io.reading import Raw, Reading


def fits(file: File, reading: Reading) -> bool:
    return file.suffixes[-1:] == [".spacy"]


def read(file: File, reading: Reading) -> Iterator[Raw]:
    try:
        packed = file.path.read_bytes()
        _refuse_if_too_large(packed, reading.name)
        try:
            from spacy.tokens import DocBin
            from spacy.vocab import Vocab
        except ImportError:
            error = missing_extra("spacy")
            raise DataError(error.message, reading.name, error.hint) from None
        reading.say("spaCy")
        for number, doc in enumerate(DocBin().from_bytes(packed).get_docs(Vocab()), 1):
            yield Raw(_to_record(doc) if reading.labels else {"text": doc.text}, reading.at(number))
    except (OSError, ValueError, KeyError, TypeError, zlib.error) as error:
        hint = "A `.spacy` file is what `DocBin.to_disk` writes."
        raise DataError(f"cannot be loaded: {first_line(error)}", reading.name, hint) from None


def _to_record(doc: Any) -> dict[str, Any]:
    def listed(spans: Any) -> list[dict[str, Any]]:
        return [{"start": s.start_char, "end": s.end_char, "label": s.label_, "text": s.text} for s in spans]

    record = {"text": doc.text, "spans": {name: listed(group) for name, group in doc.spans.items()}}
    if doc.has_annotation("ENT_IOB"):
        record["ents"] = listed(doc.ents)
        record[COMPLETE_FIELD] = doc.has_annotation("ENT_IOB", require_complete=True)
    return record


def _refuse_if_too_large(packed: bytes, name: str) -> None:
    """spaCy unpacks a file in one piece."""
    unpacker, size = zlib.decompressobj(), 0
    for start in range(0, len(packed), 1 << 14):
        size += len(unpacker.decompress(packed[start : start + (1 << 14)]))
        if size > MAX_UNPACKED_BYTES:
            raise unpacks_too_large(name)

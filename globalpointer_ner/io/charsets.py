"""Which encoding a file's bytes are in."""

import codecs
from collections.abc import Iterable

from charset_normalizer import from_bytes
from charset_normalizer.utils import identify_sig_or_bom

from globalpointer_ner.errors import DataError, Findings

ENCODING_HINT = "Save it as UTF-8, or name its encoding with the `encoding` option: cp1252, gb18030, utf-16-le, ..."


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark stands for."""
    return {"utf_8": "utf-8-sig", "utf_16": "utf-16", "utf_32": "utf-32"}.get(identify_sig_or_bom(head)[0] or "")


def unmarked_encoding(blocks: Iterable[bytes], name: str, findings: Findings) -> str:
    """UTF-8 or Windows-1252. Other encodings are too alike to be told apart, and must be named."""
    decoder, line, plain = codecs.getincrementaldecoder("utf-8")(), 1, True
    for block in blocks:
        try:
            plain &= decoder.decode(block).isascii()
        except UnicodeDecodeError as error:
            start = error.start
            break
        line += block.count(b"\n")
    else:
        return "utf-8"
    line += block.count(b"\n", 0, start)
    location, near = f"{name}:{line}", block[max(0, start - 12) : start + 12]
    # A stray byte in UTF-8 is damage: as Windows-1252, every other accent would be garbled.
    decoded = block.decode("utf-8", "replace")
    strays = decoded.count("\ufffd")
    damaged = not plain or len(decoded) - len(decoded.encode("ascii", "ignore")) - strays > strays / 20
    if damaged or not from_bytes(block[max(0, start - 500) : start + 2000], cp_isolation=["cp1252"]):
        raise DataError(f"is not UTF-8, near {near!r}", location, ENCODING_HINT)
    sample = " ".join(near.decode("cp1252").split())
    message = f"is not UTF-8, so it is read as Latin-1 (cp1252): {sample!r}. If that looks wrong, set `encoding`"
    findings.warn("encoding", location, message)
    return "cp1252"

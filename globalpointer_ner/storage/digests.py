"""SHA-256 digests, in hexadecimal. They are stored, so what goes into one must never change."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def digest(parts: str | bytes | Iterable[str | bytes]) -> str:
    """The digest of a text or of bytes, or of several one after another."""
    hashed = hashlib.sha256()
    for part in [parts] if isinstance(parts, str | bytes) else parts:
        hashed.update(part.encode(errors="surrogatepass") if isinstance(part, str) else part)
    return hashed.hexdigest()


def file_digest(path: Path) -> str:
    """The digest of a file's content."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

"""Take texts from the caller a bounded amount at a time, and refuse what only looks like a list of texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap

from globalpointer_ner.chunking import chunked
from globalpointer_ner.errors import UsageError


def check_texts(texts: Iterable[str]) -> None:
    """Iterating over a string, a table or a mapping gives strings too: its letters, its columns' names, its keys."""
    if isinstance(texts, str | bytes):
        raise UsageError("expected a list of texts, and got one string", hint="Wrap it in a list: predict([text]).")
    got = f"expected a list of texts, and got a {type(texts).__name__}"
    if isinstance(texts, Mapping):
        hint = 'Pass the texts themselves: predict(batch["text"]), or predict(mapping.values()).'
        raise UsageError(f"{got}, whose keys would be tagged", hint=hint)
    # Asked of the type, because a Series answers to the labels in its index.
    if hasattr(type(texts), "columns") or hasattr(type(texts), "column_names"):
        raise UsageError(f"{got}, which is a table", hint='Pass the column that holds them: predict(table["text"]).')
    if not hasattr(texts, "__iter__") and not hasattr(texts, "__getitem__"):
        raise UsageError(got, hint="Pass a list of strings, or any iterable of them.")


def chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    """The texts in chunks. Anything but a string is refused."""
    return chunked(starmap(_checked, enumerate(texts)), len)


def pools(texts: Sequence[str], characters: int) -> Iterator[list[int]]:
    """The texts' numbers, in groups of like length. The longest go first, so that all threads finish together."""
    lengths = list(map(len, texts))
    longest_first = sorted(range(len(texts)), key=lengths.__getitem__, reverse=True)
    return map(sorted, chunked(longest_first, lengths.__getitem__, characters))


def _checked(number: int, text: object) -> str:
    if not isinstance(text, str):
        hint = "Give \"\" for a missing text, a Document's `text`, and an Arrow column's `to_pylist()`."
        raise UsageError(f"is {type(text).__name__}, not a string", f"texts[{number}]", hint)
    return text

"""Cut a stream of texts into chunks of bounded size, so that memory stays flat however much there is."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
# What a recogniser takes at a time: enough to fill its batches with windows of like length.
CHUNK_CHARACTERS = 200_000
CHUNK_TEXTS = 4_000


class Chunk(Generic[T]):
    """Items that are being gathered. It is full once it reaches either limit."""

    def __init__(
        self, length: Callable[[T], int], characters: int = CHUNK_CHARACTERS, count: int = CHUNK_TEXTS
    ) -> None:
        self.items: list[T] = []
        self._length = length
        self._max_characters = characters
        self._max_count = count
        self._characters = 0

    @property
    def full(self) -> bool:
        return len(self.items) >= self._max_count or self._characters >= self._max_characters

    def add(self, item: T) -> None:
        self.items.append(item)
        self._characters += self._length(item)

    def take(self) -> list[T]:
        """The items so far. The chunk is then empty."""
        items = self.items
        self.items = []
        self._characters = 0
        return items


def chunked(
    items: Iterable[T], length: Callable[[T], int], characters: int = CHUNK_CHARACTERS, count: int = CHUNK_TEXTS
) -> Iterator[list[T]]:
    """The items in order, in lists that end once they reach so many characters or items."""
    chunk = Chunk(length, characters, count)
    for item in items:
        chunk.add(item)
        if chunk.full:
            yield chunk.take()
    if chunk.items:
        yield chunk.take()

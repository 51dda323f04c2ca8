"""Text to token ids with exact offsets, the same way for every family of tokenizer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import regex
import tokenizers
from numpy.typing import NDArray

from globalpointer_ner.encoding.splitting import cut_points, inside_word, lower
from globalpointer_ner.errors import first_line
from globalpointer_ner.model_folder import TOKENIZER_FILE, Splitting, damaged

_BLANK = regex.compile(r"[\s\p{Cc}\u200b\ufeff]")
_SURROGATE = regex.compile(r"[\ud800-\udfff]")
_CAPITALS = regex.compile(r"[\p{Lu}\p{Lt}]+")
_MARKS = regex.compile(r"\p{M}+")
# The tokenizers library needs some hundred bytes a character, so a long text goes to it in parts.
_PART_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class Tokens:
    """One text's tokens, without special tokens. Every array is `[token]`.

    Attributes:
        starts, ends: Character offsets into the untouched text.
        can_start, can_end: Where a span may begin and finish. Of several tokens that share one character, only the
            first can begin and only the last can finish, so a character span has one token span at most.
        capitals: 0 for a token without capital letters, 1 for one with some, and 2 for several letters, all capitals.
    """

    ids: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    can_start: NDArray[np.bool_]
    can_end: NDArray[np.bool_]
    capitals: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.ids)


class Tokenizer:
    """An encoder's own tokenizer, behind the cuts that `Splitting` asks for.

    A cut is a space that only the tokenizer sees. That works alike for WordPiece, BPE and Unigram, and leaves
    `tokenizer.json` as its publisher wrote it.
    """

    def __init__(self, backend: tokenizers.Tokenizer, splitting: Splitting, whole_words: bool) -> None:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True
        self.backend, self.splitting, self.whole_words = backend, splitting, whole_words
        probe = backend.encode("a")
        content = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix: list[int] = probe.ids[: content[0]]
        self.suffix: list[int] = probe.ids[content[-1] + 1 :]

    @classmethod
    def load(cls, folder: Path, splitting: Splitting, whole_words: bool) -> Self:
        try:
            return cls(tokenizers.Tokenizer.from_file(str(folder / TOKENIZER_FILE)), splitting, whole_words)
        except Exception as error:  # tokenizers raises bare Exception.
            raise damaged(folder / TOKENIZER_FILE, first_line(error)) from None

    @property
    def special_count(self) -> int:
        return len(self.prefix) + len(self.suffix)

    def unknown_id(self) -> int | None:
        """Slow for a large vocabulary; ask once."""
        model = json.loads(self.backend.to_str())["model"]
        token = model.get("unk_token")
        return self.backend.token_to_id(token) if token else model.get("unk_id")

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        return [self._encode(text) for text in texts]

    def _encode(self, text: str) -> Tokens:
        plain = _SURROGATE.sub("\ufffd", _BLANK.sub(" ", text))
        parts: list[NDArray[np.int32]] = []
        start = 0
        while start < len(plain) or not parts:
            stop = start + _PART_CHARACTERS
            if stop < len(plain) and (space := plain.rfind(" ", start + 1, stop)) > 0:
                stop = space
            parts.append(self._encode_part(plain[start:stop]) + np.array([0, start, start], dtype=np.int32))
            start = stop
        ids, starts, ends = np.concatenate(parts).T
        if not text.isascii():
            # A normaliser that strips accents leaves them outside the token that they belong to.
            for match in _MARKS.finditer(text):
                ends[np.searchsorted(ends, match.start()) : np.searchsorted(ends, match.end())] = match.end()
        apart = starts[1:] >= ends[:-1]
        can_start, can_end = np.ones((2, len(ids)), dtype=bool)
        can_start[1:] = can_end[:-1] = apart
        if self.whole_words:
            inside = inside_word(text)
            can_start &= ~inside[starts]
            can_end &= ~inside[ends]
        return Tokens(ids, starts, ends, can_start, can_end, _capitals(text, starts, ends))

    def _encode_part(self, text: str) -> NDArray[np.int32]:
        """Rows of id, start and end."""
        cuts = cut_points(text, self.splitting)
        if self.splitting.lowercase:
            text = lower(text)
        # The leading space makes byte-level BPE read a text's first word like any other.
        spaced = "".join(" " + text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
        encoding = self.backend.encode(spaced, add_special_tokens=False)
        rows = []
        for token_id, token, (start, end) in zip(encoding.ids, encoding.tokens, encoding.offsets, strict=True):
            piece = spaced[start:end]
            start, end = end - len(piece.lstrip(" ")), start + len(piece.rstrip(" "))
            if token == "▁" and piece != "▁":
                # Sentencepiece's lone word marker stays only before a word, and belongs to its first letter.
                start = end - 1 if start < end else end + len(piece)
                end = start + 1
                if not (spaced[start:end].isalnum() and ord(spaced[start]) < 0x0E00):
                    continue
            if start < end:
                rows.append((token_id, start, end))
        table = np.array(rows, dtype=np.int32).reshape(-1, 3)
        inserted = np.array([0, *cuts]) + np.arange(len(cuts) + 1)
        table[:, 1:] -= np.searchsorted(inserted, table[:, 1:]).astype(np.int32)
        return table


def _capitals(text: str, starts: NDArray[np.int32], ends: NDArray[np.int32]) -> NDArray[np.int8]:
    before = np.zeros(len(text) + 1, dtype=np.int32)
    for match in _CAPITALS.finditer(text):
        before[match.start() + 1 : match.end() + 1] = 1
    before = before.cumsum(dtype=np.int32)
    counts = before[ends] - before[starts]
    return (counts > 0).astype(np.int8) + ((counts > 1) & (counts == ends - starts))

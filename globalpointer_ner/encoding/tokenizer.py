"""Text to token ids with exact offsets, the same way for every family of tokenizer."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, pairwise, tee
from pathlib import Path
from typing import Any, Self

import numpy as np
import tokenizers
from numpy.typing import NDArray

from globalpointer_ner.documents import Document
from globalpointer_ner.encoding.breaks import AFTER, BEFORE, bare_blocks, find_breaks, token_breaks
from globalpointer_ner.encoding.characters import (
    BLANK,
    CAPITAL,
    SPACE,
    SURROGATE,
    among,
    as_text,
    classify,
    code_points,
    to_grapheme_ends,
)
from globalpointer_ner.encoding.markup import Reading, read_markup
from globalpointer_ner.encoding.piece_cuts import PieceCutter
from globalpointer_ner.encoding.pieces import groups, piece_encoder, piece_tables
from globalpointer_ner.encoding.splitting import inside_word
from globalpointer_ner.encoding.truecasing import Truecaser
from globalpointer_ner.errors import first_line
from globalpointer_ner.storage.model_folder import TOKENIZER_FILE, Splitting, damaged


@dataclass(frozen=True, slots=True)
class Tokens:
    """One text's tokens, without special tokens. Every array has a row for each token.

    Attributes:
        starts, ends: Character offsets into the untouched text.
        can_start, can_end: Where a span may begin and finish. Of several tokens that share one character, only the
            first can begin and only the last can finish, so a character span has one token span at most. The comma
            that stands for a break can do neither.
        in_word: Whether the token starts inside a word, and whether it ends inside one, `[token, 2]`.
        capitals: 0 for a token without capital letters, 1 for one with some, and 2 for several letters, all capitals.
        breaks: The kinds of break before and after the token, `[token, 2]`; 0 for none, or if the model sees none.
    """

    ids: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    can_start: NDArray[np.bool_]
    can_end: NDArray[np.bool_]
    in_word: NDArray[np.bool_]
    capitals: NDArray[np.int8]
    breaks: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, part: slice) -> "Tokens":
        """A view of some of the tokens."""
        return Tokens(
            self.ids[part],
            self.starts[part],
            self.ends[part],
            self.can_start[part],
            self.can_end[part],
            self.in_word[part],
            self.capitals[part],
            self.breaks[part],
        )


@dataclass(frozen=True, slots=True)
class JoinedTokens:
    """Several texts' tokens, end to end, so that numpy can work on all at once.

    Attributes:
        tokens: Each one's offsets count from the start of its own text.
        bounds: The position of each text's first token, and then the number of tokens.
    """

    tokens: Tokens
    bounds: list[int]

    def of_text(self, number: int) -> Tokens:
        """A view of one text's tokens."""
        return self.tokens[self.bounds[number] : self.bounds[number + 1]]


class Tokenizer:
    """An encoder's own tokenizer, behind the cuts that `Splitting` asks for.

    A cut is a space that only the tokenizer sees. That works alike for WordPiece, BPE and Unigram, and leaves
    `tokenizer.json` as its publisher wrote it. It pickles, and several threads may use it at once.

    Args:
        whole_words: Whether no span of any label may start or end inside a word.
    """

    def __init__(self, backend: tokenizers.Tokenizer, splitting: Splitting, whole_words: bool) -> None:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True
        self.backend = backend
        self.splitting = splitting
        self.whole_words = whole_words
        probe = backend.encode("a")
        content = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix: list[int] = probe.ids[: content[0]]
        self.suffix: list[int] = probe.ids[content[-1] + 1 :]
        self._truecaser = Truecaser(backend) if splitting.recase else None
        uncut = partial(piece_tables, piece_encoder(backend, splitting))
        self._tables = PieceCutter(backend, splitting).tables if splitting.pieces else uncut

    def __reduce__(self) -> tuple[Any, ...]:
        # The backend's own pickle forgets `encode_special_tokens`.
        return type(self), (self.backend, self.splitting, self.whole_words)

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
        """The id of the unknown token, if there is one. Slow for a large vocabulary."""
        model = json.loads(self.backend.to_str())["model"]
        token = model.get("unk_token")
        return self.backend.token_to_id(token) if token else model.get("unk_id")

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        """Each text's tokens. Many texts in one call are several times as fast as one call each."""
        encoded: list[Tokens] = []
        for group in groups(texts):
            *_, joined = self.encode_in_steps(group)
            assert joined is not None
            encoded += map(joined.of_text, range(len(group)))
        return encoded

    def encode_in_steps(self, texts: Sequence[str]) -> Iterator[JoinedTokens | None]:
        """A None wherever the caller may pause, and at last the tokens. The texts are worked on as one."""
        readings = [read_markup(text) if self.splitting.markup else None for text in texts]
        texts = [reading.text if reading else text for text, reading in zip(texts, readings, strict=True)]
        joined = " ".join([*texts, ""])
        bounds = [0, *accumulate(len(text) + 1 for text in texts)]
        broken = zip(texts, bounds, strict=False) if self.splitting.breaks else ()
        breaks = [(at + shift, kind) for text, shift in broken for at, kind in find_breaks(text)]
        codes = code_points(joined)
        classes = classify(codes)
        tables = [np.zeros((3, 0), dtype=np.int32)]
        for table in self._tables(self._plain_text(codes, classes, breaks, bounds), bounds):
            tables.append(table)
            yield None
        tokens = _by_text(self._tokens(np.concatenate(tables, axis=1), joined, classes, breaks), bounds)
        for number, reading in enumerate(readings):
            if reading:
                _move_to_source(tokens.of_text(number), reading)
        yield tokens

    def _plain_text(
        self, codes: NDArray[np.uint32], classes: NDArray[np.uint8], breaks: list[tuple[int, int]], bounds: list[int]
    ) -> str:
        """The joined texts as the encoder's tokenizer is to read them, with every character still at its offset."""
        codes = codes.copy()
        codes[among(classes, BLANK)] = SPACE
        codes[among(classes, SURROGATE)] = 0xFFFD
        if breaks:
            codes[bare_blocks(breaks, classes, bounds)] = ord(",")
        plain = as_text(codes)
        if self._truecaser:
            return "".join(self._truecaser.truecase(plain[start:end]) for start, end in pairwise(bounds))
        return plain

    def _tokens(
        self, table: NDArray[np.int32], text: str, classes: NDArray[np.uint8], breaks: list[tuple[int, int]]
    ) -> Tokens:
        """The ids, starts and ends in `table`, `[3, token]`, with all that the text as written says of each."""
        ids, starts, ends = table
        # A normaliser leaves stripped accents outside their token, and an emoji may be several tokens.
        ends = to_grapheme_ends(text, classes, ends)
        can_start, can_end = _edges(starts, ends)
        inside = inside_word(text)
        in_word = np.stack([inside[starts], inside[ends]], axis=1)
        if self.whole_words:
            can_start &= ~in_word[:, BEFORE]
            can_end &= ~in_word[:, AFTER]
        if breaks:
            written = ~among(classes[starts], BLANK)
            can_start &= written
            can_end &= written
        capitals = _capitals(classes, starts, ends)
        return Tokens(ids, starts, ends, can_start, can_end, in_word, capitals, token_breaks(breaks, starts))


def _by_text(tokens: Tokens, bounds: list[int]) -> JoinedTokens:
    """The tokens of texts that were joined at `bounds`. Their offsets are made to count from each text's start."""
    firsts = tokens.starts.searchsorted(bounds)
    shifts = np.repeat(np.array(bounds[:-1], dtype=np.int32), np.diff(firsts))
    tokens.starts[:] -= shifts
    tokens.ends[:] -= shifts
    return JoinedTokens(tokens, firsts.tolist())


def _move_to_source(tokens: Tokens, reading: Reading) -> None:
    """Make the offsets count in the untouched text. One reference may stand for two characters, and two tokens."""
    tokens.starts[:] = reading.starts[tokens.starts]
    tokens.ends[:] = reading.ends[tokens.ends - 1]
    can_start, can_end = _edges(tokens.starts, tokens.ends)
    tokens.can_start[~can_start] = False
    tokens.can_end[~can_end] = False


def _edges(starts: NDArray[np.int32], ends: NDArray[np.int32]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    can_start, can_end = np.ones((2, len(starts)), dtype=bool)
    can_start[1:] = can_end[:-1] = starts[1:] >= ends[:-1]
    return can_start, can_end


def _capitals(classes: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32]) -> NDArray[np.int8]:
    before = np.zeros(len(classes) + 1, dtype=np.int32)
    among(classes, CAPITAL).cumsum(out=before[1:])
    counts = before[ends] - before[starts]
    return np.where((counts > 1) & (counts == ends - starts), 2, np.minimum(counts, 1)).astype(np.int8)


def each_encoded(documents: Iterable[Document], tokenizer: Tokenizer) -> Iterator[tuple[Document, Tokens]]:
    """Documents with their tokens, encoded many at a time but never all at once."""
    ahead, behind = tee(documents)
    encoded = chain.from_iterable(map(tokenizer.encode, groups(document.text for document in ahead)))
    return zip(behind, encoded, strict=True)

"""Run an encoder's own tokenizer on cut text, and bring its offsets back, alike for WordPiece, BPE and Unigram."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise

import numpy as np
import tokenizers
from numpy.typing import NDArray

from globalpointer_ner.chunking import chunked
from globalpointer_ner.encoding.characters import SPACE, as_text, code_points
from globalpointer_ner.encoding.splitting import cut_points, lower
from globalpointer_ner.encoding.word_cache import Encode, WordCache, reads_words_alone
from globalpointer_ner.storage.model_folder import Splitting

# The tokenizers library needs some hundred bytes a character, so it gets about this many at a time.
_PART_CHARACTERS = 20_000
_WORD_MARKER = "▁"


def piece_encoder(backend: tokenizers.Tokenizer, splitting: Splitting) -> Encode:
    """The function with which `piece_tables` runs this tokenizer."""
    encode = partial(_encode, backend, splitting)
    return WordCache(encode) if reads_words_alone(backend) else encode


def piece_tables(encode: Encode, plain: str, bounds: Sequence[int]) -> Iterator[NDArray[np.int32]]:
    """Ids, starts and ends, `[3, token]`, for one stretch of `plain` after another.

    Args:
        plain: Texts with a space after each, and no other kind of blank.
        bounds: Where each text starts, and where the last one's space ends.
    """
    places = [place for start, stop in pairwise(bounds) for place in _parts(plain, start, stop - 1)]
    done = 0
    for parts in groups(plain[start:stop] for start, stop in places):
        yield encode(parts, [start for start, _ in places[done : done + len(parts)]])
        done += len(parts)


def groups(texts: Iterable[str]) -> Iterator[list[str]]:
    """Neighbouring texts, about as many at a time as the backend can afford."""
    return chunked(texts, lambda text: len(text) + 1, _PART_CHARACTERS)


def _parts(plain: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """`plain[start:end]` in parts that the backend can afford, cut at spaces where there are any."""
    while (stop := start + _PART_CHARACTERS) < end:
        space = plain.rfind(" ", start + 1, stop)
        stop = space if space > 0 else stop
        yield start, stop
        start = stop
    if start < end:
        yield start, end


def _encode(
    backend: tokenizers.Tokenizer, splitting: Splitting, parts: Sequence[str], offsets: Sequence[int]
) -> NDArray[np.int32]:
    # The leading space makes byte-level BPE read a text's first word like any other.
    text = " ".join(["", *parts, ""])
    bounds = np.array([0, *accumulate(len(part) + 1 for part in parts)])
    cuts = cut_points(text, splitting)
    if splitting.lowercase:
        text = " ".join(["", *map(lower, parts), ""])
    # `origins` says where in `text` each character that the backend sees comes from.
    copies = np.ones(len(text), dtype=np.intp)
    copies[cuts] = 2
    if splitting.breaks:
        # Some vocabularies have tokens for runs of spaces, after which a word would read as the middle of one.
        blank = code_points(text) == SPACE
        copies[:-1][blank[:-1] & blank[1:]] = 0
    origins = np.repeat(np.arange(len(text)), copies)
    codes = code_points(text)[origins]
    codes[:-1][origins[:-1] == origins[1:]] = SPACE
    spaced, seams = as_text(codes), origins.searchsorted(bounds)
    # One sequence of parts, in a batch of one: that releases the GIL, and keeps the work on this thread.
    sequence = [spaced[start:stop] for start, stop in pairwise(seams.tolist())]
    (encoding,) = backend.encode_batch([sequence], is_pretokenized=True, add_special_tokens=False)
    ids, owners = np.array(encoding.ids, dtype=np.intp), np.array(encoding.word_ids, dtype=np.intp)
    edges = np.fromiter(chain.from_iterable(encoding.offsets), dtype=np.intp, count=2 * len(ids))
    marker = backend.token_to_id(_WORD_MARKER)
    marked = ids == (-1 if marker is None else marker)
    starts, ends = _trim(codes, marked, edges[::2] + seams[owners], edges[1::2] + seams[owners])
    kept = starts < ends
    shifts = (np.array(offsets) - bounds[:-1] - 1)[owners[kept]]
    starts, ends = origins[starts[kept]] + shifts, origins[ends[kept] - 1] + 1 + shifts
    return np.array([ids[kept], starts, ends], dtype=np.int32)


def _trim(
    codes: NDArray[np.uint32], marked: NDArray[np.bool_], starts: NDArray[np.intp], ends: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Offsets without the spaces at a token's edges. A token that is to be left out covers nothing."""
    solid = codes != SPACE
    places, before = np.append(np.flatnonzero(solid), len(codes)), np.append(0, solid.cumsum())
    filled = before[starts] < before[ends]
    left, right = np.where(filled, places[before[starts]], ends), np.where(filled, places[before[ends] - 1] + 1, 0)
    if marked.any():
        # Sentencepiece's lone word marker stays only before a word, and belongs to its first letter.
        literal = (ends - starts == 1) & (codes[starts] == ord(_WORD_MARKER))
        markers = np.flatnonzero(marked & ~literal)
        letters = np.where(filled, right - 1, ends)[markers]
        stays = [code < 0x0E00 and chr(code).isalnum() for code in codes[letters].tolist()]
        left[markers], right[markers] = letters, np.where(stays, letters + 1, 0)
    return left, right

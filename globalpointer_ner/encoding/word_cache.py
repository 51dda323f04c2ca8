"""Tokenise each distinct word once. A few thousand words make up most of any text."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
import tokenizers
from numpy.typing import NDArray

# Gives the ids, starts and ends, `[3, token]`, of texts that stand at these offsets.
Encode = Callable[[Sequence[str], Sequence[int]], NDArray[np.int32]]
# The cache starts afresh once its words have this many characters. It then takes about 8 MB.
MAX_CHARACTERS = 400_000
_TOKEN_BYTES = 3 * np.dtype(np.int32).itemsize


def reads_words_alone(backend: tokenizers.Tokenizer) -> bool:
    """Whether a word's tokens are sure not to depend on its neighbours, as with every BERT's WordPiece."""
    return (
        isinstance(backend.pre_tokenizer, tokenizers.pre_tokenizers.BertPreTokenizer)
        and isinstance(backend.normalizer, tokenizers.normalizers.BertNormalizer)
        and not any(" " in token.content for token in backend.get_added_tokens_decoder().values())
    )


class WordCache:
    """An `Encode` that gives what another would, and asks it only about new words. Threads may share it."""

    def __init__(self, encode: Encode) -> None:
        self._encode = encode
        # For each word, a row of id, start and end for each token. As bytes, a text's rows join in one call.
        self._rows: dict[str, bytes] = {}
        self._characters = 0

    def __call__(self, texts: Sequence[str], offsets: Sequence[int]) -> NDArray[np.int32]:
        words = " ".join(texts).split(" ")
        rows = self._look_up(words)
        lengths = np.fromiter(map(len, words), np.int32, len(words)) + 1
        word_starts = lengths.cumsum() - lengths
        text_starts = np.fromiter(accumulate((len(text) + 1 for text in texts), initial=0), np.int32)
        word_starts += np.repeat(offsets - text_starts[:-1], np.diff(word_starts.searchsorted(text_starts)))
        table = np.frombuffer(b"".join(rows), np.int32).reshape(-1, 3).T.copy()
        table[1:] += np.repeat(word_starts, np.fromiter(map(len, rows), np.intp, len(rows)) // _TOKEN_BYTES)
        return table

    def _look_up(self, words: list[str]) -> list[bytes]:
        if self._characters > MAX_CHARACTERS:
            self._rows = {}  # Not cleared: another thread may be reading the old one.
            self._characters = 0
        known = self._rows
        if new := list(set(words).difference(known)):
            known.update(zip(new, self._tokenise(new), strict=True))
            self._characters += sum(map(len, new))
        return list(map(known.__getitem__, words))

    def _tokenise(self, words: list[str]) -> list[bytes]:
        bounds = [0, *accumulate(len(word) + 1 for word in words)]
        table = self._encode(words, bounds[:-1])
        first_tokens = table[1].searchsorted(bounds)
        table[1:] -= np.repeat(bounds[:-1], np.diff(first_tokens))
        packed = table.T.tobytes()
        return [packed[start:stop] for start, stop in pairwise((first_tokens * _TOKEN_BYTES).tolist())]

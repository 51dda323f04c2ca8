"""Cut the pieces of a vocabulary that entities end inside, such as `peters` where `Peter` is the name."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import tokenizers
from numpy.typing import NDArray

from globalpointer_ner.encoding.characters import SPACE, as_text, code_points
from globalpointer_ner.encoding.pieces import piece_encoder, piece_tables
from globalpointer_ner.storage.model_folder import Splitting


def piece_key(piece: str) -> str:
    """A piece's key in `Splitting.pieces`. Unlike its id, it stays the same when a vocabulary is trimmed."""
    return f"{zlib.crc32(piece.encode()):08x}"


class PieceCutter:
    """Applies `Splitting.pieces`, by tokenising again with a space at each cut."""

    def __init__(self, backend: tokenizers.Tokenizer, splitting: Splitting) -> None:
        self._encode = piece_encoder(backend, splitting)
        keys = {number: piece_key(piece) for piece, number in backend.get_vocab().items()}
        self._cuts = {number: splitting.pieces[key] for number, key in keys.items() if key in splitting.pieces}

    def tables(self, plain: str, bounds: Sequence[int]) -> Iterator[NDArray[np.int32]]:
        """What `piece_tables` gives, with the cuts made. The first pass yields empty tables, as places to pause."""
        first_pass = []
        cuts: set[int] = set()
        for table in piece_tables(self._encode, plain, bounds):
            first_pass.append(table)
            for number, start, end in table[:, np.isin(table[0], list(self._cuts))].T.tolist():
                cuts.update(start + place for place in self._cuts[number] if start + place < end)
            yield table[:, :0]
        yield from self._with_spaces(plain, bounds, np.array(sorted(cuts))) if cuts else first_pass

    def _with_spaces(self, plain: str, bounds: Sequence[int], cuts: NDArray[np.intp]) -> Iterator[NDArray[np.int32]]:
        spaced = as_text(np.insert(code_points(plain), cuts, SPACE))
        origins = np.insert(np.arange(len(plain)), cuts, cuts)
        moved = (cuts.searchsorted(bounds) + bounds).tolist()
        for ids, starts, ends in piece_tables(self._encode, spaced, moved):
            yield np.array([ids, origins[starts], origins[ends - 1] + 1], dtype=np.int32)

"""Which texts a model was trained on, as digests, so that no score on them passes for a score on new text.

Whoever has a full digest can confirm a guess at its text, and can find a name or a number in a known template by trying
them all. So full digests stay in the run's folder. A model, which people publish, gets `blurred` ones: so short that
about 1 in 100 of all other texts matches too. Trying many texts then yields mostly false matches, while a file that
was trained on still stands out.
"""

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from globalpointer_ner.corpus.duplicates import KEY_BITS, text_key
from globalpointer_ner.errors import ModelError, first_line

_FALSE_MATCHES = 0.01
_INCOMPLETE = "unknown"


@dataclass(frozen=True)
class TrainedTexts:
    """A set of texts.

    Attributes:
        prefixes: The leading bits of each text's `text_key`, by how many bits were kept.
        complete: False if there were other texts too, of which an older model kept no record.
    """

    prefixes: Mapping[int, Set[int]] = field(default_factory=dict)
    complete: bool = True

    @classmethod
    def of(cls, texts: Iterable[str]) -> "TrainedTexts":
        return cls({KEY_BITS: {text_key(text) for text in texts if text.strip()}})

    def __or__(self, other: "TrainedTexts") -> "TrainedTexts":
        widths = {*self.prefixes, *other.prefixes}
        prefixes = {bits: {*self.prefixes.get(bits, ()), *other.prefixes.get(bits, ())} for bits in widths}
        return TrainedTexts(prefixes, self.complete and other.complete)

    def __contains__(self, text: str) -> bool:
        key = text_key(text)
        return any(key >> (KEY_BITS - bits) in prefixes for bits, prefixes in self.prefixes.items())

    def blurred(self) -> "TrainedTexts":
        """The same texts with digests that are fit to publish."""
        full = self.prefixes.get(KEY_BITS, set())
        bits = round(math.log2(max(1, len(full)) / _FALSE_MATCHES))
        already = TrainedTexts({width: own for width, own in self.prefixes.items() if width < KEY_BITS}, self.complete)
        return already | TrainedTexts({bits: {key >> (KEY_BITS - bits) for key in full}})

    def among(self, texts: Sequence[str]) -> list[bool]:
        """For each text, whether it was trained on. All are False if chance alone explains the matches."""
        matches = [text in self for text in texts]
        matched = {text_key(text) for text, match in zip(texts, matches, strict=True) if match}
        if not self.prefixes.get(KEY_BITS, set()).isdisjoint(matched):
            return matches
        chance = sum(len(prefixes) / 2**bits for bits, prefixes in self.prefixes.items())
        expected = chance * len(set(map(text_key, texts)))
        return matches if len(matched) > expected + 4 * math.sqrt(expected) + 1 else [False] * len(texts)

    def dump(self) -> list[str]:
        """As `bits:hexadecimal` strings: the gaps between the sorted prefixes, compressed."""
        stored = []
        for bits, prefixes in sorted(self.prefixes.items()):
            gaps = np.diff(np.array([0, *sorted(prefixes)], dtype="<u8")).astype("<u8")
            by_byte = gaps.view(np.uint8).reshape(-1, 8).T  # The high bytes, mostly zero, then lie together.
            stored.append(f"{bits}:{zlib.compress(by_byte.tobytes()).hex()}")
        return stored if self.complete else [*stored, _INCOMPLETE]

    @classmethod
    def load(cls, stored: Sequence[str], path: str | Path) -> "TrainedTexts":
        """From what `dump` gave. `path` names the file in an error."""
        prefixes = {}
        try:
            for entry in set(stored) - {_INCOMPLETE}:
                bits, data = entry.split(":")
                by_byte = np.frombuffer(zlib.decompress(bytes.fromhex(data)), np.uint8).reshape(8, -1)
                prefixes[int(bits)] = set(by_byte.T.copy().view("<u8").cumsum().tolist())
        except (ValueError, zlib.error) as error:
            hint = "Copy the file again, or remove `trained_on` from it."
            raise ModelError(f"`trained_on` is damaged ({first_line(error)})", str(path), hint) from None
        return cls(prefixes, _INCOMPLETE not in stored)

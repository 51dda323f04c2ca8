"""Spell words in lower case or capitals the way that a cased vocabulary knows them.

To such a vocabulary `GERMANY` and `germany` are a few meaningless pieces, and `Germany` is a word that the encoder has
seen a million times. The model still learns how the word was written, from the token's `capitals`.

Only a text that is all in one case is truecased. In any other, a word's case is the encoder's best sign of a name or an
acronym, and taking it away costs several points of F1.
"""

import regex
import tokenizers

from globalpointer_ner.encoding.splitting import lower

# A capital letter before a full stop is an initial, and stays.
_WORD = regex.compile(r"(?<![\p{L}\p{M}])([\p{Ll}\p{Lu}]{2,40}+|\p{Lu}(?!\.))(?![\p{L}\p{M}])")
_CASELESS = regex.compile(r"\p{Lo}")
_MOST_REMEMBERED = 100_000


class Truecaser:
    """Gives each word the same spelling whichever case it came in, and keeps its length."""

    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        self.backend = backend
        # Of these, only the unknown token can stand for letters.
        self._special = {number for number, token in backend.get_added_tokens_decoder().items() if token.special}
        self._known: dict[str, str] = {}

    def truecase(self, text: str) -> str:
        if not text.islower() and not text.replace("ß", "").isupper():
            return text
        parts = _WORD.split(text)
        words = parts[1::2]
        if sum(map(len, words)) <= len(_CASELESS.findall(text)):  # Such as an acronym in Korean or Arabic.
            return text
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}  # Not cleared: another thread may be reading the old one.
        known = self._known
        if new := [word for word in dict.fromkeys(words) if word not in known]:
            known.update(self._choose(new))
        parts[1::2] = [known[word] for word in words]
        return "".join(parts)

    def _choose(self, words: list[str]) -> dict[str, str]:
        spellings = {word: _spellings(word) for word in words}
        pieces: dict[str, list[int]] = {form: [] for forms in spellings.values() for form in forms}
        forms = list(pieces)
        sequence = [" " + form for form in forms]
        (encoding,) = self.backend.encode_batch([sequence], is_pretokenized=True, add_special_tokens=False)
        for index, number in zip(encoding.word_ids, encoding.ids, strict=True):
            if index is not None:
                pieces[forms[index]].append(number)
        return {word: min(spellings[word], key=lambda form: self._rarity(pieces[form])) for word in words}

    def _rarity(self, pieces: list[int]) -> tuple[int, int, int]:
        """A spelling's rank: its unknown tokens, its tokens, and its id, as vocabularies list common words first."""
        return sum(piece in self._special for piece in pieces), len(pieces), pieces[0] if len(pieces) == 1 else 0


def _spellings(word: str) -> list[str]:
    """The word's spellings. The capitalised one is first and wins a tie, as a rare word is often a name."""
    small = lower(word)
    if len(word) == 1:
        return [small]
    return [form for form in (small[0].upper() + small[1:], small, small.upper()) if len(form) == len(word)]

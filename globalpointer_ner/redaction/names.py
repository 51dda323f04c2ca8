"""Find a document's names again wherever they stand: in part, in any letter case, or inflected."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import regex

from globalpointer_ner.redaction.lexicon import Lexicon
from globalpointer_ner.redaction.passages import Passage
from globalpointer_ner.redaction.words import SPACED_LETTER, WORD, fold, is_unspaced, key_of

# Below this score, what was found is more likely an ordinary word than a name.
LIKELY_SCORE = 0.5
# Shorter numbers turn up by chance. Longer identifiers are recognised however they are grouped.
MIN_DIGITS = 4
MIN_IDENTIFIER = 6
_LONGEST_MAILBOX = 64

_PERSON_LABEL = regex.compile(
    r"(?i)(?<![a-z])(pe?rs?|nr|nom|namn)(?![a-z])"
    r"|^((first|last|given|family|full|middle|sur|user|contact)[ _-]?)?name"
    r"|person|people|osoba|人名|姓名|patient|doctor|client|customer|employee|staff|member|student|author|writer"
    r"|artist|actor|politician|scientist|witness|judge|lawyer|applicant|defendant|plaintiff|sender|recipient"
    r"|human|individual|victim|suspect"
)
_POSSESSIVE = regex.compile(r"(?<=\p{L})['’][sS]\b|(?<=\p{L}{3})['’]\p{Ll}{1,4}\b")
_PART = regex.compile(r"[\p{L}\p{M}]++(?:['’][\p{L}\p{M}]++)*+")
_IDENTIFIER = regex.compile(r"[\d@]|://|www\.")
# As in `Mira Voss1`. One word with digits is a user name.
_FOOTNOTE = regex.compile(r"(?<=\s\S*\p{Lu}\p{Ll}+)\d{1,3}$")
_REST_OF_MAILBOX = regex.compile(rf"[A-Za-z\d._+-]{{0,{_LONGEST_MAILBOX}}}+@")
_GAP = regex.compile(r"\s*+(?:\S\s*+){0,3}")
# Punctuation that parts two words, unlike a hyphen, the dot of an address or the `>` before a quoted line.
_BREAK = regex.compile(r"(?![.'’+]\w|(?<=[\r\n][ >]*)>)[^\w\s‐‑-]")
# A long line that ends in lower case was wrapped, so the next starts no sentence.
_SENTENCE_START = regex.compile(
    r"""(?<=(?:\A|[!?:]|(?<!.{30}\p{Ll} ?\r?)\n|(?<!\b(?:Mr|Mrs|Ms|Dr|Prof))\.)[\s"“‘'(]{0,8})"""
)
_NEXT_WORD = regex.compile(r" (\p{L}++)")
_INITIALS = regex.compile(r"(?r)(?<![\p{L}\p{N}.]|\p{L}['’])(?:\p{Lu}\.[ \xa0]?[-‑]?){1,3}")
_SPELLED_OUT = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "Å": "Aa", "Ø": "Oe"}
)


@dataclass(frozen=True, slots=True)
class Name:
    """The text of an entity of any label, or a part of it."""

    text: str
    label: str
    score: float

    @property
    def is_person(self) -> bool:
        return bool(_PERSON_LABEL.search(self.label))

    @property
    def is_identifier(self) -> bool:
        """Whether it is an address, a number or a code, whose parts mean nothing alone."""
        return bool(_IDENTIFIER.search(self._without_footnote))

    @property
    def _without_footnote(self) -> str:
        return _FOOTNOTE.sub("", self.text) if self.is_person else self.text

    def parts(self, lexicon: Lexicon) -> list[str]:
        """Its words and initials, without titles, possessives, footnote marks and identifiers."""
        words = " ".join(word for word in self._without_footnote.split() if not _IDENTIFIER.search(word))
        parts: list[str] = _PART.findall(_POSSESSIVE.sub("", words))
        if self.is_person and len(parts) == 1 and regex.fullmatch(r"[\p{Han}\p{Hangul}]{3,4}", parts[0]):
            return [parts[0][:-2], parts[0][-2:]]  # The family name, and the given name.
        if self.is_person and len(parts) > 1 and key_of(parts[-1]) in lexicon.surnames:
            return [*_without_titles(parts[:-1], lexicon), parts[-1]]
        return _without_titles(parts, lexicon)


class Mention(NamedTuple):
    """A place in a passage where a name stands."""

    start: int
    end: int
    name: Name


class _Word(NamedTuple):
    start: int
    end: int
    key: str


@dataclass(frozen=True, slots=True)
class _Pattern:
    """One spelling to look for.

    Attributes:
        gaps: The offsets in `key` at which its words may stand apart.
        needs_capital: Whether it is taken for an ordinary word where it is in lower case, outside an address.
    """

    name: Name
    key: str
    gaps: frozenset[int]
    needs_capital: bool


class NameFinder:
    """Looks for the names of one document. They are compared by letters and digits alone."""

    def __init__(self, names: Iterable[Name], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        best = {(name.text, name.label): name for name in sorted(names, key=lambda name: name.score)}
        patterns = dict.fromkeys(pattern for name in best.values() for pattern in self._patterns(name))
        self._keys = sorted({pattern.key for pattern in patterns})
        self._by_stem: dict[str, list[_Pattern]] = defaultdict(list)
        for pattern in patterns:
            for stem in lexicon.stems(pattern.key):
                self._by_stem[stem].append(pattern)

    def mentions(self, passage: Passage) -> Iterator[Mention]:
        """Every place where one of the names stands. They may overlap."""
        if not self._keys:
            return
        # The runs of words that are still the beginning of some name: where each starts, its key and its gaps.
        runs: list[tuple[int, str, frozenset[int]]] = []
        previous_end = 0
        for word in _words(passage):
            if runs:
                gap = passage.text[previous_end : word.start]
                is_apart = bool(gap) and not (gap.isspace() and is_unspaced(word.key))
                runs = runs if _GAP.fullmatch(gap) else []
                runs = [(start, key + word.key, gaps | {len(key)} if is_apart else gaps) for start, key, gaps in runs]
            runs.append((word.start, word.key, frozenset()))
            for start, key, gaps in runs:
                if name := self._name_at(passage.text, _Word(start, word.end, key), gaps):
                    yield Mention(start, word.end, name)
            runs = [run for run in runs if self._begins_a_name(run[1])]
            previous_end = word.end

    def _patterns(self, name: Name) -> Iterator[_Pattern]:
        lexicon = self._lexicon
        parts = name.parts(lexicon)
        keys = [key_of(part) for part in parts]
        content = [key for key in keys if len(key) > 1 and key not in lexicon.function_words]
        if name.is_identifier:
            if len(key_of(name.text)) >= MIN_DIGITS:
                yield from _spellings(name, needs_capital=False)
        elif len(content) > 1:
            yield from _spellings(
                name, needs_capital=name.score < LIKELY_SCORE and all(map(lexicon.is_ordinary, content))
            )
        elif content and name.text.islower():
            if name.score >= LIKELY_SCORE or not lexicon.is_ordinary(content[0]):
                yield from _spellings(name, needs_capital=False)
        elif content:
            yield from _spellings(name, needs_capital=self._may_be_a_word(content[0], name))
        elif len(keys) > 1 or (keys and not lexicon.is_listed(keys[0]) and name.text.isupper()):
            yield from _spellings(name, needs_capital=True)
        for part, key in zip(parts, keys, strict=True):
            # `Apple` is all there is to `Apple Inc`.
            if self._is_distinctive(part, key, name) or (
                content == [key] and part.istitle() and not name.is_identifier
            ):
                # Only the English list is long enough to know the ordinary words in the name of a firm or a place.
                needs_capital = self._may_be_a_word(key, name) or not (name.is_person or lexicon.only_english)
                yield from _spellings(Name(part, name.label, name.score), needs_capital)

    def _may_be_a_word(self, key: str, name: Name) -> bool:
        return len(key) <= 2 or name.score < LIKELY_SCORE or self._lexicon.is_ordinary(key)

    def _is_distinctive(self, part: str, key: str, name: Name) -> bool:
        """Whether a part alone still points to the name: `Voss` and `Brown` do, the `Bank` of `Bank of Oslo` not."""
        if len(key) < 2:
            return False
        if name.is_person:
            return not (part.islower() and self._lexicon.is_ordinary(key))
        return not part.islower() and not name.is_identifier and not self._lexicon.is_ordinary(key)

    def _begins_a_name(self, key: str) -> bool:
        index = bisect_left(self._keys, key)
        return index < len(self._keys) and self._keys[index].startswith(key)

    def _name_at(self, text: str, word: _Word, gaps: frozenset[int]) -> Name | None:
        stems = self._lexicon.stems(word.key)
        in_address = _is_in_address(text, word)
        if in_address:
            stems |= self._halves(word.key)
        if self._by_stem.keys().isdisjoint(stems):
            return None
        matching = [
            pattern
            for stem in sorted(stems)
            for pattern in self._by_stem.get(stem, ())
            if (gaps <= pattern.gaps or (pattern.name.is_identifier and len(pattern.key) >= MIN_IDENTIFIER))
            and ((in_address and pattern.name.is_person) or self._reads_as(pattern, text, word, bool(gaps)))
        ]
        best = max(matching, key=lambda pattern: (pattern.key == word.key, pattern.name.score), default=None)
        return best.name if best else None

    def _halves(self, key: str) -> set[str]:
        """What is left of an address's word without initials or another name: `voss` of `mvoss` or `vossmira`."""
        pairs = [(key[:cut], key[cut:]) for cut in range(1, min(len(key), _LONGEST_MAILBOX))]
        pairs += [(last, first) for first, last in pairs]
        return {half for half, rest in pairs if len(rest) <= min(2, len(half) // 2) or rest in self._by_stem}

    def _reads_as(self, pattern: _Pattern, text: str, word: _Word, has_gaps: bool) -> bool:
        """Whether words with the pattern's stem are that name here, and not ordinary words."""
        lexicon = self._lexicon
        written = text[word.start : word.end]
        is_lower = written.islower()
        if not pattern.name.is_identifier and any(mark not in pattern.name.text for mark in _BREAK.findall(written)):
            return False  # As in `I saw Mira. Voss left.`
        if word.key != pattern.key:
            if word.key in (pattern.key + "s", pattern.key + "es"):
                return not lexicon.is_listed(word.key) and not (is_lower and pattern.needs_capital)
            return not is_lower and word.key not in lexicon.function_words and not lexicon.is_uninflected(word.key)
        if is_lower:
            # `along` is not `A. Long`.
            return not pattern.needs_capital and (has_gaps or not pattern.gaps or not lexicon.is_listed(word.key))
        if pattern.needs_capital and lexicon.is_listed(word.key) and _SENTENCE_START.match(text, word.start):
            following = _NEXT_WORD.match(text, word.end)
            is_verb = following is not None and fold(following[1]) in lexicon.determiners
            return not is_verb and (word.key in lexicon.particles or word.key not in lexicon.function_words)
        return True


def widen(mention: Mention, passage: Passage) -> Mention:
    """The mention with the rest of any word that it cuts, and with the initials that stand before a person's name."""
    text = passage.text
    start, end, name = mention

    def cuts_word(offset: int) -> bool:
        if (
            not 0 < offset < len(text)
            or offset in passage.joints
            or (text[offset - 1].islower() and text[offset].isupper())
        ):
            return False
        return bool(SPACED_LETTER.match(text[offset - 1]) and SPACED_LETTER.match(text[offset]))

    while cuts_word(start):
        start -= 1
    while cuts_word(end):
        end += 1
    if name.is_person and (initials := _INITIALS.match(text, max(0, start - 16), start)):
        start = initials.start()
    return Mention(start, end, name)


def _is_in_address(text: str, word: _Word) -> bool:
    """Whether the word is in an e-mail address's mailbox, or follows an @."""
    if "@" in (text[word.start - 1 : word.start], text[word.end : word.end + 1]):
        return True
    return word.key.isascii() and bool(_REST_OF_MAILBOX.match(text, word.end))


def _without_titles(words: Iterable[str], lexicon: Lexicon) -> list[str]:
    return [word for word in words if key_of(word) not in lexicon.titles]


def _spellings(name: Name, needs_capital: bool) -> Iterator[_Pattern]:
    """The name as it is written, and as it is where only ASCII will do: `Müller` and `Mueller`."""
    for spelling in dict.fromkeys([name.text, name.text.translate(_SPELLED_OUT)]):
        words = list(WORD.finditer(spelling))
        key = "".join(fold(word[0]) for word in words)
        gaps = set()
        offset = 0
        for word, following in pairwise(words):
            offset += len(fold(word[0]))
            if word.end() < following.start() or not is_unspaced(word[0]):
                gaps.add(offset)
        yield _Pattern(name, key, frozenset(gaps), needs_capital)


def _words(passage: Passage) -> Iterator[_Word]:
    """The passage's words, cut at its joints."""
    for match in WORD.finditer(passage.text):
        start, end = match.span()
        if passage.joints:
            for joint in sorted(passage.joints.intersection(range(start + 1, end))):
                yield _Word(start, joint, fold(passage.text[start:joint]))
                start = joint
        yield _Word(start, end, fold(passage.text[start:end]))

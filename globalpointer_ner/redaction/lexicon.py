"""What is known of a document's language: which words are ordinary, and how names are inflected."""

from collections.abc import Iterable
from configparser import ConfigParser
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain, islice

import regex

from globalpointer_ner.redaction.words import WORD, fold

_SAMPLED_WORDS = 1_000
_MIN_STEM = 3
# A language is in use if it explains this fraction of the words that the likeliest one does.
_LANGUAGE_FRACTION = 0.6
# Where none explains this fraction of the text, the language is unknown, and the endings of all are tried.
_KNOWN_FRACTION = 0.15
_ENGLISH_SUFFIX = regex.compile(r".{4,}(tions?|sions?|ments?|it(y|ies)|ives?|ical|olog(y|ies)|ness|onal|ntal|ous)")
_ENGLISH_INFLECTIONS = (("s", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The lists of `lexicon.txt` for one or more languages, as the keys that `fold` gives."""

    titles: frozenset[str]
    surnames: frozenset[str]
    particles: frozenset[str]
    function_words: frozenset[str]
    determiners: frozenset[str]
    common_words: frozenset[str]
    endings: frozenset[tuple[str, str]]
    prefixes: frozenset[str]
    letters: frozenset[str]
    only_english: bool

    def is_listed(self, key: str) -> bool:
        return key in self.common_words or key in self.function_words or key in self.titles

    def is_ordinary(self, key: str) -> bool:
        """Whether it is a word of the language, apart from any use as a name."""
        if self.is_listed(key) or _ENGLISH_SUFFIX.fullmatch(key):
            return True
        bases = (key.removesuffix(ending) + base for ending, base in _ENGLISH_INFLECTIONS if key.endswith(ending))
        return any(len(base) > _MIN_STEM and base in self.common_words for base in bases)

    def is_uninflected(self, key: str) -> bool:
        """Whether the word is in Latin letters in an English text, where `Wood` is no form of `Woods`."""
        return self.only_english and key.isascii()

    def stems(self, key: str) -> frozenset[str]:
        """The key, and what it may be an inflection of. Two forms of one name have a stem in common."""
        return _stems(key, self)


def lexicon_for(texts: Iterable[str]) -> Lexicon:
    """The lexicon of the languages that the texts seem to be in. English is always one, as markup and keys are."""
    matches = islice(chain.from_iterable(map(WORD.finditer, texts)), _SAMPLED_WORDS)
    words = [match[0].lower() for match in matches if match[0].isalpha()]
    english = _lexicon(("en",))
    foreign = {word for word in words if not (word.isascii() and english.is_listed(word))}
    counts = {"en": sum(word not in foreign for word in words)}
    for language in _sections().sections():
        own = _lexicon((language,))
        known = {word for word in set(words) if fold(word) in own.function_words or own.letters.intersection(word)}
        if known & foreign:
            counts.setdefault(language, sum(word in known for word in words))
    best = max(counts.values())
    languages = ("en", *(name for name, count in counts.items() if name != "en" and count > _LANGUAGE_FRACTION * best))
    is_unknown = best < _KNOWN_FRACTION * len(words) and not all(map(str.isascii, words))
    return _lexicon(languages, all_endings=is_unknown)


@lru_cache(maxsize=50_000)
def _stems(key: str, lexicon: Lexicon) -> frozenset[str]:
    stems = [key.removesuffix(ending) + base for ending, base in lexicon.endings if key.endswith(ending)]
    stems += [key.removeprefix(prefix) for prefix in lexicon.prefixes if key.startswith(prefix)]
    return frozenset([key, *(stem for stem in stems if len(stem) >= _MIN_STEM)])


@cache
def _sections() -> ConfigParser:
    sections = ConfigParser()
    sections.read_string(files(__package__).joinpath("lexicon.txt").read_text(encoding="utf-8"))
    return sections


@cache
def _lexicon(languages: tuple[str, ...], all_endings: bool = False) -> Lexicon:
    sections = _sections()

    def listed(name: str, among: Iterable[str] = languages) -> list[str]:
        return [word for language in among for word in sections[language].get(name, "").split()]

    def keys(name: str, among: Iterable[str] = languages) -> frozenset[str]:
        return frozenset(map(fold, listed(name, among)))

    inflecting = sections.sections() if all_endings else languages
    endings = (rule.partition(">") for rule in keys("endings", inflecting))
    return Lexicon(
        titles=keys("titles"),
        surnames=keys("surnames"),
        particles=keys("particles") - keys("function") - keys("determiners"),
        function_words=keys("function") | keys("determiners") | keys("particles"),
        determiners=keys("determiners"),
        common_words=keys("common"),
        endings=frozenset((ending, base) for ending, _, base in endings),
        prefixes=keys("prefixes", sections.sections()),
        letters=frozenset(listed("letters")),
        only_english=languages == ("en",) and not all_endings,
    )

"""What stands in a name's place. All the forms of one name in a document get the same replacement."""

import hmac
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import regex

from globalpointer_ner.redaction.lexicon import Lexicon
from globalpointer_ner.redaction.names import Name
from globalpointer_ner.redaction.words import key_of

Style = Literal["number", "mask", "pseudonym"]
MASK = "*"
# 48 bits: among a million names, the chance that any two collide is 0.2%.
_PSEUDONYM_DIGITS = 12
_PLACEHOLDER = regex.compile(r"\[[\w-]+ \d+\]")


class Identity(NamedTuple):
    """A name without what varies in writing it: the sorted keys of its parts."""

    label: str
    keys: tuple[str, ...]


def numbered(names: Sequence[Name], lexicon: Lexicon, texts: Iterable[str]) -> list[str]:
    """For each name a replacement such as `[PER 1]`. Those that `texts` have from an earlier redaction are left out."""
    taken = {placeholder for text in texts if "[" in text for placeholder in _PLACEHOLDER.findall(text)}
    counts: Counter[str] = Counter()
    replacements: dict[Identity, str] = {}
    resolved = identities(names, lexicon)
    for identity in resolved:
        while identity not in replacements:
            counts[identity.label] += 1
            if (replacement := _bracketed(identity.label, counts[identity.label])) not in taken:
                replacements[identity] = replacement
    return [replacements[identity] for identity in resolved]


def pseudonyms(names: Sequence[Name], lexicon: Lexicon, key: bytes) -> list[str]:
    """For each name a replacement such as `[PER 5d41402abc4b]`, which depends on its fullest form and on the key."""

    def pseudonym(identity: Identity) -> str:
        message = "\0".join([identity.label, *identity.keys]).encode(errors="surrogatepass")
        return _bracketed(identity.label, hmac.new(key, message, "sha256").hexdigest()[:_PSEUDONYM_DIGITS])

    return [pseudonym(identity) for identity in identities(names, lexicon)]


def identities(names: Sequence[Name], lexicon: Lexicon) -> list[Identity]:
    """For each name, the fullest one among them that it is short for. A `Voss` that fits two people stays apart."""
    own = {name: _identity(name, lexicon) for name in dict.fromkeys(names)}
    fullest: dict[Identity, Identity] = {}
    by_stem: dict[str, set[Identity]] = defaultdict(set)
    for identity in sorted(set(own.values()), key=_fullest_first):
        candidates = {other for stem in lexicon.stems(max(identity.keys, key=len)) for other in by_stem[stem]}
        fitting = [other for other in candidates if _is_short_for(identity, other, lexicon)]
        if len(fitting) > 1:
            fitting = [other for other in fitting if len(other.keys) == len(identity.keys)]
        fullest[identity] = fitting[0] if len(fitting) == 1 else identity
        if fullest[identity] == identity:
            for stem in {stem for key in identity.keys for stem in lexicon.stems(key)}:
                by_stem[stem].add(identity)
    return [fullest[own[name]] for name in names]


def _identity(name: Name, lexicon: Lexicon) -> Identity:
    keys = [] if name.is_identifier else sorted(map(key_of, name.parts(lexicon)))
    return Identity(name.label, tuple(keys) or (key_of(name.text) or name.text,))


def _fullest_first(identity: Identity) -> tuple[int, int, int, Identity]:
    """Of two inflections, the shorter is likelier the plain form."""
    words = sum(len(key) > 1 for key in identity.keys)
    return -words, -len(identity.keys), sum(map(len, identity.keys)), identity


def _is_short_for(short: Identity, full: Identity, lexicon: Lexicon) -> bool:
    """Whether each of its words is a different word of the full name, or the initial of one."""
    unused = list(full.keys)
    for key in sorted(short.keys, key=len, reverse=True):
        same = [word for word in unused if lexicon.stems(key) & lexicon.stems(word) or word[:1] == key]
        if not same:
            return False
        unused.remove(same[0])
    return short.label == full.label


def _bracketed(label: str, mark: int | str) -> str:
    """It needs no escape in JSON, CSV or HTML, and starts no formula in a spreadsheet."""
    plain = regex.sub(r"[^\w-]", "_", label)
    return f"[{plain} {mark}]"

"""Find the names of a record's text in a list of its tokens, which may cut them into pieces."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import regex
from tokenizers.pre_tokenizers import ByteLevel

from globalpointer_ner.documents import encodable
from globalpointer_ner.redaction.names import Mention
from globalpointer_ner.redaction.words import key_of

# Byte-level tokenizers write a space and a line break as these letters.
_MARKS = "ĠĊ"
_ALPHANUMERIC = regex.compile(rf"(?![{_MARKS}])[\p{{L}}\p{{N}}]")
_TOKEN = regex.compile(rf"[^\s{_MARKS}]++")
_SUBWORD = regex.compile(rf"(?:##|[▁{_MARKS}])\w")
_BYTE_LEVEL = ByteLevel(add_prefix_space=False, use_regex=False)


def spell_start_of(strings: Sequence[str], text: str) -> bool:
    """Whether the strings have the text's letters and digits, or its first ones."""
    letters = _letters("".join(strings))
    return bool(letters) and _letters(text).startswith(letters)


def are_subwords(strings: Sequence[str]) -> bool:
    return any(map(_SUBWORD.match, strings)) and not any(" " in string for string in strings)


def repeated_mentions(mentions: Iterable[Mention], text: str, tokens: str) -> Iterator[Mention]:
    """The mentions of a text at the same letters of its tokens, if those have just the text's letters."""
    places = [match.start() for match in _ALPHANUMERIC.finditer(text)]
    repeated = [match.start() for match in _ALPHANUMERIC.finditer(tokens)]
    if len(places) != len(repeated) or _letters(text) != _letters(tokens):
        return
    for start, end, name in mentions:
        first = bisect_left(places, start)
        last = bisect_left(places, end) - 1
        if first <= last:
            yield Mention(repeated[first], repeated[last] + 1, name)


def split_mentions(mentions: Iterable[Mention], text: str, tokens: str) -> Iterator[Mention]:
    """The runs of whole tokens that spell one of a text's mentions, as `Vo ##ss` does."""
    matches = [match for match in _TOKEN.finditer(tokens) if key_of(match[0])]
    keys = [key_of(match[0]) for match in matches]
    token_at = {offset: number for number, offset in enumerate(accumulate(map(len, keys), initial=0))}
    letters = "".join(keys)
    names = {key: name for start, end, name in mentions for key in _keys(text[start:end]) if key}
    for key, name in names.items():
        for found in regex.finditer(regex.escape(key), letters, overlapped=True):
            if found.start() in token_at and found.end() in token_at:
                yield Mention(matches[token_at[found.start()]].start(), matches[token_at[found.end()] - 1].end(), name)


def _keys(mention: str) -> tuple[str, str]:
    """Its key, and that of the way in which a byte-level tokenizer writes it: `Jörg` as `JÃ¶rg`."""
    [(in_bytes, _)] = _BYTE_LEVEL.pre_tokenize_str(encodable(mention))
    return key_of(mention), key_of(" ".join(_TOKEN.findall(in_bytes)))


def _letters(text: str) -> str:
    return "".join(_ALPHANUMERIC.findall(text)).lower()

"""Choose where to cut an encoder's tokens, so that entities can end where the training data's do."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import tokenizers

from globalpointer_ner.documents import Document
from globalpointer_ner.encoding.alignment import align
from globalpointer_ner.encoding.piece_cuts import piece_key
from globalpointer_ner.encoding.splitting import RULES, inside_word
from globalpointer_ner.encoding.tokenizer import Tokenizer, each_encoded
from globalpointer_ner.storage.model_folder import Splitting
from globalpointer_ner.training.planning.conventions import Conventions, in_word_spans

# A piece is cut wherever it stands, so at least this fraction of its occurrences must need the cut.
_LEAST_NEEDED = 0.1


class _Miss(NamedTuple):
    """An entity's boundary that falls inside a token.

    Attributes:
        neighbours: The character on each side of it.
        token_id, place: The token, and how many of its characters come before the boundary.
        affix: The part of the token that lies outside the entity.
    """

    label: str
    neighbours: str
    token_id: int
    place: int
    affix: str


def fit_cuts(
    documents: Sequence[Document], backend: tokenizers.Tokenizer, splitting: Splitting, in_word: Collection[str]
) -> Splitting:
    """Adopt each general rule that some label needs, and then cut single pieces of the vocabulary.

    Args:
        in_word: The labels that may start or end inside a word.
    """
    conventions = Conventions.of(documents)
    tokenizer = Tokenizer(backend, splitting, whole_words=False)
    misses = _misses(documents, tokenizer, in_word)
    for rule, pattern in RULES.items():
        fixed = (miss for miss in misses if any(1 in match.span() for match in pattern.finditer(miss.neighbours)))
        if conventions.usual(miss.label for miss in fixed):
            splitting = splitting.model_copy(update={"rules": [*splitting.rules, rule]})
            tokenizer = Tokenizer(backend, splitting, whole_words=False)
            misses = _misses(documents, tokenizer, in_word)
    if not misses:
        return splitting
    # One typo must teach no cut. The evidence is a repeated affix, or a label that is mostly part of a word.
    affixes = Counter((miss.label, miss.affix) for miss in misses)
    word_parts = conventions.majority(span.label for _, span in in_word_spans(documents))
    supported = [miss for miss in misses if affixes[miss.label, miss.affix] > 1 or miss.label in word_parts]
    return splitting.model_copy(update={"pieces": _piece_cuts(supported, documents, tokenizer)})


def _piece_cuts(misses: Sequence[_Miss], documents: Sequence[Document], tokenizer: Tokenizer) -> dict[str, list[int]]:
    occurrences = Counter(number for _, tokens in each_encoded(documents, tokenizer) for number in tokens.ids.tolist())
    unknown = tokenizer.unknown_id()
    cuts: dict[str, list[int]] = {}
    for (number, place), count in sorted(Counter((miss.token_id, miss.place) for miss in misses).items()):
        if number != unknown and count >= _LEAST_NEEDED * occurrences[number]:
            cuts.setdefault(piece_key(str(tokenizer.backend.id_to_token(number))), []).append(place)
    return dict(sorted(cuts.items()))


def _misses(documents: Sequence[Document], tokenizer: Tokenizer, in_word: Collection[str]) -> list[_Miss]:
    """The boundaries that a cut would bring within reach."""
    misses = []
    for document, tokens in each_encoded((document for document in documents if document.spans), tokenizer):
        text = document.text
        unaligned = [span for span in document.spans if not align(tokens, span)]
        if not unaligned:
            continue
        inside = inside_word(text)
        for span in unaligned:
            for edge in (span.start, span.end):
                index = int(tokens.starts.searchsorted(edge)) - 1
                if index < 0 or tokens.ends[index] <= edge or (inside[edge] and span.label not in in_word):
                    continue
                start, end = int(tokens.starts[index]), int(tokens.ends[index])
                affix = text[start:edge] if edge == span.start else text[edge:end]
                neighbours = text[edge - 1 : edge + 1]
                misses.append(_Miss(span.label, neighbours, int(tokens.ids[index]), edge - start, affix.lower()))
    return misses

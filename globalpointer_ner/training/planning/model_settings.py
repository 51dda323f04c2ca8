"""Choose token cuts, window size, span width and decoding to suit the training data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import tokenizers

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Decoding, Document, Span, overlaps
from globalpointer_ner.encoding.alignment import align, crosses_block
from globalpointer_ner.encoding.markup import read_markup
from globalpointer_ner.encoding.splitting import PIECE, RULES, inside_word, lower
from globalpointer_ner.encoding.tokenizer import Tokenizer, each_encoded
from globalpointer_ner.errors import ConfigError, Findings
from globalpointer_ner.storage.model_folder import ModelSettings, Splitting
from globalpointer_ner.training.planning.nesting import fit_nesting

# A share of entities so small that they are more likely slips than a convention to learn.
RARE = 0.001
MIN_WINDOW, MAX_WINDOW, MIN_SPAN = 96, 256, 16
# Annotations are strays when they are this few, and this many times as long as any other with their label.
STRAY_COUNT, STRAY_SHARE, STRAY_FACTOR = 2, 0.01, 3


class _Measured(NamedTuple):
    """A span's length in tokens, the number of its document, and whether it lies in one block."""

    length: int
    document: int
    span: Span
    in_block: bool


def fit_settings(
    documents: Sequence[Document],
    backend: tokenizers.Tokenizer,
    wanted: Model,
    position_limit: int,
    findings: Findings | None = None,
) -> ModelSettings:
    """Resolve each `auto` of the `model` section from labelled documents."""
    if wanted.max_length != "auto" and wanted.max_length > position_limit:
        raise ConfigError(
            f"is {wanted.max_length}, but this encoder reads at most {position_limit} tokens",
            "model.max_length",
            "Lower it. Longer texts are cut into windows, so nothing is lost.",
        )
    entity_count = sum(len(document.spans) for document in documents)
    whole_words = wanted.whole_words
    if whole_words == "auto":
        whole_words = sum(map(_count_inside_words, documents)) <= RARE * entity_count
    uncased = not sees_case(backend)
    splitting = Splitting(
        lowercase=_needs_lowercase(backend),
        breaks=wanted.breaks,
        markup=_count_in_markup(documents) <= RARE * entity_count if wanted.markup == "auto" else wanted.markup,
        recase=wanted.respell and not uncased and wanted.capitals is not False,
    )
    if wanted.split_tokens:
        splitting = _fit_splitting(documents, backend, splitting, whole_words, entity_count)
    tokenizer = Tokenizer(backend, splitting, whole_words)
    text_lengths, measured = [], []
    for number, (document, tokens) in enumerate(each_encoded(documents, tokenizer)):
        text_lengths.append(len(tokens) + tokenizer.special_count)
        measured += [
            _Measured(at[1] - at[0] + 1, number, span, not crosses_block(tokens, *at))
            for span in document.spans
            if (at := align(tokens, span))
        ]
    strays = _strays(measured) if wanted.max_span == "auto" else set()
    if findings is not None:
        _report(strays, documents, findings)
    span_lengths = [1, *(each.length for each in measured if each not in strays)]
    max_span, max_length = wanted.max_span, wanted.max_length
    longest = int(np.quantile(span_lengths, 1 - RARE, method="higher"))
    if max_span == "auto":
        max_span = max(MIN_SPAN, math.ceil(1.25 * longest))
    if max_length == "auto":
        usual = min(MAX_WINDOW, max(MIN_WINDOW, float(np.quantile(text_lengths, 0.99))))
        room = 2 * (max_span or longest) + tokenizer.special_count
        max_length = min(position_limit, 32 * math.ceil(max(usual, room) / 32))
    max_span = max_span and min(max_span, max_length - tokenizer.special_count)
    # Only entities that can be found have a say, so a config with the resolved `max_span` gets the same choices.
    too_long = {each for each in measured if max_span and each.length > max_span}
    sound = _without(documents, too_long)
    decoding = _fit_decoding(sound, entity_count) if wanted.decoding == "auto" else wanted.decoding
    # Whoever asks for overlaps that the data never shows gets any.
    learned = wanted.nesting == "learned" and decoding != "flat" and any(any(overlaps(each.spans)) for each in sound)
    nesting, sharing = fit_nesting(sound) if learned else (None, None)
    across = sum(not each.in_block and each not in too_long for each in measured)
    splitting = splitting.model_copy(update={"blocks": wanted.breaks and across <= 5 * RARE * entity_count})
    return ModelSettings(
        labels=sorted({span.label for document in documents for span in document.spans}),
        head=wanted.head,
        head_size=wanted.head_size,
        rope=wanted.rope,
        projection=None if wanted.projection == "auto" else wanted.projection,
        capitals=uncased or splitting.recase if wanted.capitals == "auto" else wanted.capitals,
        max_length=max_length,
        max_span=max_span,
        whole_words=whole_words,
        decoding=decoding,
        nesting=nesting,
        sharing=sharing,
        threshold=0.0 if wanted.threshold == "auto" else wanted.threshold,
        splitting=splitting,
    )


def _strays(measured: Sequence[_Measured]) -> set[_Measured]:
    """The few annotations that stand far apart from the rest by their length, as when a paragraph was marked by a slip.

    Entities that are truly long come in every length up to the longest, or have a label of their own.
    """
    by_label: dict[str, list[_Measured]] = {}
    for each in sorted(measured, reverse=True):
        by_label.setdefault(each.span.label, []).append(each)
    suspects: set[_Measured] = set()
    for own in by_label.values():
        few = min(len(own) // 2, max(STRAY_COUNT, int(STRAY_SHARE * len(own))))
        gaps = [count for count in range(1, few + 1) if own[count - 1].length > STRAY_FACTOR * own[count].length]
        suspects.update(own if len(own) == 1 else own[: max(gaps, default=0)])
    usual = [each.length for each in measured if each not in suspects]
    if len(usual) <= len(suspects):
        return set()
    return {each for each in suspects if each.length > 1.5 * max(MIN_SPAN, *usual)}


def _without(documents: Sequence[Document], unwanted: set[_Measured]) -> list[Document]:
    kept = list(documents)
    for each in unwanted:
        own = kept[each.document]
        kept[each.document] = replace(own, entities=tuple(span for span in own.spans if span != each.span))
    return kept


def _report(strays: set[_Measured], documents: Sequence[Document], findings: Findings) -> None:
    for length, number, span, _ in sorted(strays, reverse=True):
        mention = documents[number].text[span.start : span.end]
        message = (
            f"{span.label} {mention!r:.60} has {length} tokens, far more than other entities, and looks like a slip; "
            "it is left out of the choice of `model.max_span`. Mend it, or set `model.max_span` to keep it"
        )
        findings.warn("stray", documents[number].location_of(span), message)


def _count_in_markup(documents: Sequence[Document]) -> int:
    """Entities that start or end in a tag or reference, and that reading it as markup would hide."""
    count = 0
    for document in documents:
        if document.spans and (reading := read_markup(document.text)):
            shown = [index for index, character in enumerate(reading.text) if not character.isspace()]
            starts, ends = set(reading.starts[shown].tolist()), set(reading.ends[shown].tolist())
            count += sum(span.start not in starts or span.end not in ends for span in document.spans)
    return count


def sees_case(backend: tokenizers.Tokenizer) -> bool:
    return backend.encode("A B K Q").ids != backend.encode("a b k q").ids and not _needs_lowercase(backend)


def _needs_lowercase(backend: tokenizers.Tokenizer) -> bool:
    """True for a vocabulary without capitals whose tokenizer does not fold them, as with bert-base-chinese."""
    upper, folded = (backend.encode(text, add_special_tokens=False).ids for text in ("A B K Q", "a b k q"))
    return len(set(upper)) == 1 < len(set(folded))


def _count_inside_words(document: Document) -> int:
    if not document.spans:
        return 0
    inside = inside_word(document.text)
    return sum(bool(inside[span.start] or inside[span.end]) for span in document.spans)


def _misses(documents: Sequence[Document], tokenizer: Tokenizer) -> list[tuple[Document, int]]:
    """Each entity boundary that falls inside a token, and that a cut would mend."""
    misses = []
    for document, tokens in each_encoded((document for document in documents if document.spans), tokenizer):
        edges = {edge for span in document.spans if not align(tokens, span) for edge in (span.start, span.end)}
        if edges:
            barred = inside_word(document.text) & tokenizer.whole_words
            edges -= {*tokens.starts[tokens.can_start].tolist(), *tokens.ends[tokens.can_end].tolist()}
            misses += [(document, edge) for edge in sorted(edges) if not barred[edge]]
    return misses


def _fit_splitting(
    documents: Sequence[Document], backend: tokenizers.Tokenizer, splitting: Splitting, whole_words: bool, count: int
) -> Splitting:
    """Adopt each general rule that mends enough entities, then cut the words that are left one by one."""
    misses = _misses(documents, Tokenizer(backend, splitting, whole_words))
    for rule, pattern in RULES.items():
        near = [(document.text[max(0, edge - 1) : edge + 1]) for document, edge in misses]
        if sum(any(1 in match.span() for match in pattern.finditer(pair)) for pair in near) > RARE * count:
            splitting = splitting.model_copy(update={"rules": [*splitting.rules, rule]})
            misses = _misses(documents, Tokenizer(backend, splitting, whole_words))
    words: dict[str, set[int]] = {}
    for document, edge in misses:
        for match in PIECE.finditer(document.text, max(0, edge - 200), edge + 200):
            if match.start() < edge < match.end():
                words.setdefault(lower(match[0]), set()).add(edge - match.start())
    return splitting.model_copy(update={"words": {word: sorted(cuts) for word, cuts in sorted(words.items())}})


def _fit_decoding(documents: Sequence[Document], entity_count: int) -> Decoding:
    found = [overlaps(document.spans) for document in documents]
    if sum(len(crossing) for _, crossing in found) > 5 * RARE * entity_count:
        return "all"
    return "nested" if sum(len(contained) for contained, _ in found) > RARE * entity_count else "flat"

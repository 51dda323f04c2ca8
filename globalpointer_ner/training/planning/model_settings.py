"""Choose how a model reads text and which spans it may give, to suit the training data.

Each limit is decided for each label, from that label's own entities, so a small label is never taken for noise.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import regex
import tokenizers

from globalpointer_ner.config.schema import Model
from globalpointer_ner.documents import Document, TextUnit
from globalpointer_ner.encoding.alignment import align, strongest_break
from globalpointer_ner.encoding.breaks import BLOCK
from globalpointer_ner.encoding.markup import TEXT_ATTRIBUTES, attribute_values, hidden_spans
from globalpointer_ner.encoding.passages import passages
from globalpointer_ner.encoding.splitting import snap_to_words
from globalpointer_ner.encoding.tokenizer import Tokenizer, each_encoded
from globalpointer_ner.errors import ConfigError, Findings
from globalpointer_ner.storage.model_folder import Limits, ModelSettings, Splitting
from globalpointer_ner.training.planning.conventions import Conventions, distinct, in_word_spans
from globalpointer_ner.training.planning.few_labels import choose_head
from globalpointer_ner.training.planning.nesting import fit_overlaps
from globalpointer_ner.training.planning.span_lengths import Mention, fit_max_spans
from globalpointer_ner.training.planning.token_cuts import fit_cuts

MIN_WINDOW = 96
MAX_WINDOW = 256
_BLANK_LINE = regex.compile(r"\n\s*\n")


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
    documents = distinct(documents)
    conventions = Conventions.of(documents)
    labels = sorted(conventions.totals)
    splitting = _fit_reading(documents, backend, wanted, conventions)
    documents = annotated_passages(documents, splitting.attributes)
    in_word = _in_word_labels(documents, wanted, conventions)
    splitting = fit_cuts(documents, backend, splitting, in_word)
    documents = _snapped(documents, in_word)
    tokenizer = Tokenizer(backend, splitting, whole_words=not in_word)
    text_lengths, mentions = _measure(documents, tokenizer)

    max_spans: dict[str, int | None]
    if wanted.max_span == "auto":
        max_spans = dict(fit_max_spans(mentions, conventions, Findings() if findings is None else findings))
    else:
        max_spans = dict.fromkeys(labels, wanted.max_span)
    max_length = wanted.max_length
    if max_length == "auto":
        longest = max(filter(None, max_spans.values()), default=0) or max((each.length for each in mentions), default=1)
        max_length = min(position_limit, _fit_window(text_lengths, 2 * longest + tokenizer.special_count))
    max_spans = {label: own and min(own, max_length - tokenizer.special_count) for label, own in max_spans.items()}

    # Only entities that can be found have a further say, so the resolved `max_span` gives the same choices again.
    too_long = [each for each in mentions if each.length > (max_spans[each.span.label] or math.inf)]
    mentions = [each for each in mentions if each.length <= (max_spans[each.span.label] or math.inf)]
    across_blocks = _labels_across_blocks(mentions, conventions) if wanted.breaks else labels
    settings = ModelSettings(
        labels=labels,
        head=choose_head(documents) if wanted.head == "auto" else wanted.head,
        head_size=wanted.head_size,
        projection=None if wanted.projection == "auto" else wanted.projection,
        capitals=(splitting.recase or not sees_case(backend)) if wanted.capitals == "auto" else wanted.capitals,
        max_length=max_length,
        smallest_unit=_smallest_unit(mentions, conventions),
        threshold=0.0 if wanted.threshold == "auto" else wanted.threshold,
        splitting=splitting,
        **fit_overlaps(_without(documents, too_long), wanted)._asdict(),
    )
    return settings.with_limits(
        {
            label: Limits(
                max_span=max_spans[label], whole_words=label not in in_word, blocks=label not in across_blocks
            )
            for label in labels
        }
    )


def resolved_limits(settings: ModelSettings) -> dict[str, Any]:
    """The keys of the `model` section that choose these limits again. One that differs by label is `auto`."""
    limits = [settings.limits_of(label) for label in settings.labels]
    return {
        "max_span": settings.max_span if len({own.max_span for own in limits}) == 1 else "auto",
        "whole_words": settings.whole_words if len({own.whole_words for own in limits}) == 1 else "auto",
        "decoding": settings.decoding,
    }


def annotated_passages(documents: Iterable[Document], attributes: Collection[str]) -> list[Document]:
    """The documents, and as documents of their own, the values of HTML attributes that hold entities."""
    found = (passage for document in documents for passage in passages(document, attributes))
    return [passage.document for passage in found if not passage.offset or passage.document.spans]


def sees_case(backend: tokenizers.Tokenizer) -> bool:
    """Whether the encoder reads capital letters as other tokens than small ones."""
    return backend.encode("A B K Q").ids != backend.encode("a b k q").ids and not _needs_lowercase(backend)


def _needs_lowercase(backend: tokenizers.Tokenizer) -> bool:
    """True for a vocabulary without capitals whose tokenizer does not fold them, as with bert-base-chinese."""
    upper, folded = (backend.encode(text, add_special_tokens=False).ids for text in ("A B K Q", "a b k q"))
    return len(set(upper)) == 1 < len(set(folded))


def _fit_reading(
    documents: Sequence[Document], backend: tokenizers.Tokenizer, wanted: Model, conventions: Conventions
) -> Splitting:
    """How text is read, before any cuts. HTML is plain text only if some label's entities begin or end in tags."""
    attributes = _fit_attributes(documents, conventions) if wanted.markup else []
    markup = wanted.markup
    if markup == "auto":
        read = annotated_passages(documents, attributes)
        markup = not conventions.usual(span.label for each in read for span in hidden_spans(each.text, each.spans))
    return Splitting(
        lowercase=_needs_lowercase(backend),
        breaks=wanted.breaks,
        markup=markup,
        attributes=attributes if markup else [],
        recase=wanted.respell and sees_case(backend) and wanted.capitals is not False,
    )


def _fit_attributes(documents: Sequence[Document], conventions: Conventions) -> list[str]:
    """The HTML attributes that hold text, and any other in which some label's entities lie."""
    labels_in: dict[str, list[str]] = {}
    for document in documents:
        unread = passages(document, TEXT_ATTRIBUTES)[0].document
        if hidden := hidden_spans(unread.text, unread.spans):
            for name, start, end in attribute_values(unread.text):
                labels_in.setdefault(name, []).extend(
                    span.label for span in hidden if start <= span.start < span.end <= end
                )
    others = {name for name, labels in labels_in.items() if conventions.usual(labels)}
    return sorted({*TEXT_ATTRIBUTES, *others})


def _in_word_labels(documents: Sequence[Document], wanted: Model, conventions: Conventions) -> set[str]:
    """The labels that may start or end inside a word."""
    if wanted.whole_words == "auto":
        return conventions.usual(span.label for _, span in in_word_spans(documents))
    return set() if wanted.whole_words else set(conventions.totals)


def _snapped(documents: Sequence[Document], in_word: Collection[str]) -> list[Document]:
    """The documents with their clipped entities as training will take them."""
    clipped = {document.text for document, span in in_word_spans(documents) if span.label not in in_word}

    def snap(document: Document) -> Document:
        spans = (span if span.label in in_word else snap_to_words(document.text, span) for span in document.spans)
        return replace(document, entities=tuple(dict.fromkeys(spans)))

    return [snap(document) if document.text in clipped else document for document in documents]


def _measure(documents: Sequence[Document], tokenizer: Tokenizer) -> tuple[list[int], list[Mention]]:
    """Each document's length in tokens, and the entities that lie on the token grid."""
    text_lengths = []
    mentions = []
    for document, tokens in each_encoded(documents, tokenizer):
        text_lengths.append(len(tokens) + tokenizer.special_count)
        for span in document.spans:
            if place := align(tokens, span):
                mentions.append(Mention(document, span, place[1] - place[0] + 1, strongest_break(tokens, *place)))
    return text_lengths, mentions


def _fit_window(text_lengths: Sequence[int], least: int) -> int:
    """A window that holds 99% of the texts, within bounds, and has at least `least` tokens."""
    usual = min(MAX_WINDOW, max(MIN_WINDOW, float(np.quantile(text_lengths, 0.99))))
    return 32 * math.ceil(max(usual, least) / 32)


def _labels_across_blocks(mentions: Sequence[Mention], conventions: Conventions) -> set[str]:
    """The labels that cross blocks, or mostly span lines: it depends on the lines around whether those are blocks."""
    across = conventions.usual(each.span.label for each in mentions if each.strongest_break == BLOCK)
    return across | conventions.majority(
        each.span.label for each in mentions if each.strongest_break or "\n" in each.text
    )


def _smallest_unit(mentions: Sequence[Mention], conventions: Conventions) -> TextUnit:
    broken = [each for each in mentions if "\n" in each.text]
    if conventions.usual(each.span.label for each in broken if _BLANK_LINE.search(each.text)):
        return "file"
    return "paragraph" if conventions.usual(each.span.label for each in broken) else "line"


def _without(documents: Sequence[Document], mentions: Sequence[Mention]) -> list[Document]:
    unwanted = {(mention.document.text, mention.span) for mention in mentions}
    if not unwanted:
        return list(documents)
    return [
        replace(document, entities=tuple(span for span in document.spans if (document.text, span) not in unwanted))
        for document in documents
    ]

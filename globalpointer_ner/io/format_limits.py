"""What a document may have that some formats cannot hold, and how to tell that it has it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from globalpointer_ner.documents import LONE_SURROGATE, Document, Entity, overlaps
from globalpointer_ner.io.formats import conll_writer, doccano, jsonl_writer


@dataclass(frozen=True)
class Limit:
    """Something that a format cannot hold.

    Attributes:
        description: Completes the sentence `FORMAT cannot hold ...`.
        applies: Whether a document has it.
        if_mixed: It is lost only where `applies` differs between documents.
    """

    description: str
    applies: Callable[[Document], object]
    if_mixed: bool = False


def has_scores(document: Document) -> bool:
    return any(isinstance(span, Entity) for span in document.spans)


def _label_matches(pattern: re.Pattern[str]) -> Callable[[Document], bool]:
    return lambda document: any(pattern.search(span.label) for span in document.spans)


def _is_plain(name: str | int | None) -> bool:
    return name is None or (isinstance(name, str) and name.isprintable() and name == " ".join(name.split()))


SCORES = Limit("scores", has_scores)
IDS = Limit("ids", lambda document: document.id is not None)
NUMERIC_IDS = Limit("numbers as ids, which become text", lambda document: isinstance(document.id, int))
ODD_NAMES = Limit(
    "line breaks or runs of spaces in an id or a group, which become one space",
    lambda document: not all(_is_plain(name) for name in (document.id, document.group) if isinstance(name, str)),
)
LANGUAGES = Limit("languages", lambda document: document.language)
GROUPS = Limit("which texts belong to one article", lambda document: document.group is not None)
OTHER_FIELDS = Limit("a record's other fields", lambda document: document.extra)
ENTITY_FIELDS = Limit(
    "an entity's other fields, such as `id`", lambda each: any(span.key in each.entity_fields for span in each.spans)
)
COVERAGE = Limit(
    "that a text is only partly labelled", lambda document: document.labels is not None or not document.complete
)
UNLABELLED = Limit("unlabelled text, which will read as having no entities", lambda document: document.entities is None)
SURROGATES = Limit(
    "half of a surrogate pair, which becomes U+FFFD", lambda document: LONE_SURROGATE.search(document.text)
)
SPACES_IN_LABELS = Limit("spaces in a label, which become _", _label_matches(re.compile(r"\s")))
SEPARATORS_IN_LABELS = Limit(
    "a tab, line break or | in a label, which becomes _", _label_matches(conll_writer.NOT_IN_TAGS)
)
PARTS_OF_WORDS = Limit("a prediction that is part of a given word, so it takes the whole word", conll_writer.cuts_words)
CLASHING_FIELDS = Limit(
    "a field that clashes with the text or the entities, so its name gains `original_`", jsonl_writer.clashing_fields
)
PRE_ANNOTATIONS = Limit(
    "labels, except as pre-annotations, which are read as labels once someone has accepted them",
    lambda document: document.entities is not None,
)
DOCCANO_FIELDS = Limit("a field that clashes with `label`, so its name gains `original_`", doccano.clashing_fields)
SOME_UNLABELLED = Limit(f"among labelled texts {UNLABELLED.description}", UNLABELLED.applies, if_mixed=True)
SOME_FIELDS = Limit(
    'a field that only some records have, so the others get ""',
    lambda document: frozenset((name, value is None) for name, value in document.extra.items()),
    if_mixed=True,
)
OVERLAPS = Limit(
    "overlapping entities, unless the project allows overlapping spans", lambda document: any(overlaps(document.spans))
)

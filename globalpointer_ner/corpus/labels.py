"""Rename and filter labels: one way for training, validation and every later evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from globalpointer_ner.config.schema import Data
from globalpointer_ner.corpus.coverage import within_coverage
from globalpointer_ner.documents import Document, Span, labels_of, outer_first
from globalpointer_ner.errors import ConfigError, Findings, suggest
from globalpointer_ner.storage.model_folder import ModelSettings


def label_mapping(data: Data, present: frozenset[str]) -> dict[str, str | None]:
    """The labels that change, each with its new name, or None if it is left out. Filters see the new names."""
    renamed = {label: data.rename_labels.get(label, label) for label in sorted(present)}
    for setting, known in (("rename_labels", present), ("keep_labels", None), ("drop_labels", None)):
        choices = sorted(known or set(renamed.values()))
        for label in getattr(data, setting) or ():
            if label not in choices:
                raise ConfigError(f"the data has no label `{label}`", f"data.{setting}", suggest(label, choices))
    kept = set(renamed.values() if data.keep_labels is None else data.keep_labels) - set(data.drop_labels)
    mapping = {label: new if new in kept else None for label, new in renamed.items()}
    return {label: new for label, new in mapping.items() if new != label}


def relabel(document: Document, mapping: Mapping[str, str | None], language: str | None = None) -> Document:
    """The document with `mapping` applied to its labels, and with `language` if it names none."""
    if any(span.label in mapping for span in document.spans):
        labels = ((span, mapping.get(span.label, span.label)) for span in document.spans)
        spans = {Span(span.start, span.end, label) for span, label in labels if label}
        document = replace(document, entities=tuple(outer_first(spans)))
    if document.labels and mapping:
        renamed = (mapping.get(label, label) for label in document.labels)
        document = replace(document, labels=frozenset(filter(None, renamed)))
    return replace(document, language=language) if language and not document.language else document


def relabel_for_model(
    documents: Sequence[Document], settings: ModelSettings | None, findings: Findings
) -> list[Document]:
    """Gold with the renaming and filtering of the config that trained the model."""
    present = labels_of(documents)
    mapping = _mapping_for(settings, present) if settings else {}
    if changed := sorted(present & set(mapping)):
        message = f"{', '.join(changed)}: renamed or left out, as in the config that trained the model"
        findings.notice("relabelled", "labels", message)
    return [within_coverage(relabel(document, mapping)) for document in documents]


def _mapping_for(settings: ModelSettings, present: frozenset[str]) -> dict[str, str | None]:
    # Format 1 wrote its held-out documents with their new labels, which must not be renamed once more.
    if settings.legacy.held_out_relabelled and not (present - set(settings.labels)) & set(settings.relabel):
        return {}
    unwanted = present - set(settings.keep_labels) if settings.keep_labels is not None else ()
    return dict.fromkeys(unwanted) | settings.relabel

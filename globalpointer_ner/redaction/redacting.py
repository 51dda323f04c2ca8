"""`redact`: copies of files with their entities replaced."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, get_args

from globalpointer_ner.api.documents import Given, sources
from globalpointer_ner.errors import UsageError, suggest
from globalpointer_ner.inference.thresholds import OTHER_LABELS, Threshold, threshold_by_label
from globalpointer_ner.io.sources import source_files
from globalpointer_ner.redaction.copies import Copy, plan_copies, refuse_overwriting
from globalpointer_ner.redaction.leaks import LeakReport
from globalpointer_ner.redaction.measuring import fit_recall, measure, read_dev, read_gold
from globalpointer_ner.redaction.redactor import Redactor
from globalpointer_ner.redaction.replacements import Style
from globalpointer_ner.redaction.thresholds import default_threshold
from globalpointer_ner.redaction.writing import write_copies
from globalpointer_ner.taggers.loading import load_tagger
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.taggers.tagger_file import TaggerFile, is_tagger_file

MIN_KEY_BYTES = 16
_READING_OPTIONS = ("format", "encoding", "unit", "text_field")

PathLike = str | os.PathLike[str]


@dataclass
class Redaction:
    """What `redact` did. It holds no name.

    Attributes:
        thresholds: For each label that was hidden, the score that its entities had to pass.
        files: The copies.
        replacements: How many were made, by label.
        report: What leaks from the labelled data, if there was any.
    """

    thresholds: dict[str, float]
    files: list[Path] = field(default_factory=list)
    replacements: Counter[str] = field(default_factory=Counter)
    report: LeakReport | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "thresholds": self.thresholds,
            "files": list(map(str, self.files)),
            "replacements": dict(self.replacements),
            "report": self.report and self.report.to_json(),
        }


def redact(
    model: Tagger | PathLike,
    paths: PathLike | Sequence[PathLike] = (),
    output: PathLike | None = None,
    *,
    labels: Collection[str] | None = None,
    style: Style = "number",
    key: str | bytes | None = None,
    table: PathLike | None = None,
    threshold: Threshold | None = None,
    recall: float | None = None,
    data: Given | None = None,
    text_only: bool = False,
    device: str = "auto",
    threads: int | None = None,
    **options: Any,
) -> Redaction:
    """Write a copy of each file with its entities replaced. If any file fails, no copy is written.

    Args:
        model: A tagger, or what `load_tagger` takes.
        paths: Files, folders or patterns. Without any, only `data` is measured.
        output: The folder of the copies.
        labels: Those to hide; all by default.
        style: `number` gives `[PER 1]`, `mask` a `*` for each character, and `pseudonym` a hash with `key`.
        table: Also write each replacement and its original here, as JSON Lines that only the owner can read.
        threshold: As for `Recognizer.predict`, but low by default.
        recall: Choose the threshold that hides this fraction of the mentions in `data`, or else in the run's dev data.
        data: Labelled documents, on which to report what leaks.
        text_only: In a record, tag only the text field. The names that are found there are still hidden in all fields.
        options: How to read `paths`: `format`, `encoding`, `unit` and `text_field`. Without any, how to read `data`.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    key = key.encode() if isinstance(key, str) else key
    _check_arguments(bool(paths), output is not None, data is not None, threshold, recall)
    _check_style(style, key)
    if paths and (unknown := [name for name in options if name not in _READING_OPTIONS]):
        raise UsageError(f"`{unknown[0]}` is no option of redaction", hint=suggest(unknown[0], _READING_OPTIONS))
    copies = plan_copies(sources([os.fspath(path) for path in paths], **options)) if paths else []
    gold = [] if data is None else sources(data, **({} if paths else options))
    folder = Path(output or "").expanduser()
    table_path = None if table is None else Path(table).expanduser()
    _check_targets(copies, folder, table_path, [*_model_files(model), *chain(*map(source_files, gold))])
    # Reading costs little beside tagging, and a bad last file is better found now than in an hour.
    total = sum(bool(record.fields) for copy in copies for record in copy.format.read(copy.path, copy.source))

    tagger = load_tagger(model, device=device, threads=threads) if isinstance(model, str | os.PathLike) else model
    thresholds = _thresholds(tagger, labels, threshold)
    redactor = Redactor(tagger, thresholds, style, key or b"", options.get("text_field"), text_only)
    report = None
    if recall is not None:
        redactor, report = fit_recall(redactor, read_gold(gold, tagger) if gold else read_dev(model, tagger), recall)
    elif gold:
        report = measure(redactor, read_gold(gold, tagger))
    replacements = write_copies(copies, folder, table_path, redactor, total) if copies else Counter()
    return Redaction(dict(redactor.thresholds), [folder / copy.name for copy in copies], replacements, report)


def _check_arguments(
    has_paths: bool, has_output: bool, has_data: bool, threshold: Threshold | None, recall: float | None
) -> None:
    if has_paths != has_output or not (has_paths or has_data or recall is not None):
        raise UsageError(
            "give the files to redact, and --output", hint="To only measure what leaks, give --data alone."
        )
    if recall is not None and threshold is not None:
        raise UsageError("--recall chooses the threshold", hint="Give either --recall or --threshold.")
    if recall is not None and not 0 < recall < 1:
        raise UsageError(f"the recall is {recall}", hint="It is a fraction above 0 and below 1, such as 0.99.")


def _check_style(style: Style, key: bytes | None) -> None:
    if style not in get_args(Style):
        raise UsageError(f"there is no style `{style}`", hint=suggest(str(style), get_args(Style)))
    if style == "pseudonym" and len(key or b"") < MIN_KEY_BYTES:
        hint = "With a short one, anyone could hash likely names. Make one: openssl rand -hex 32 > secret.key"
        raise UsageError(f"pseudonyms need a --key-file of at least {MIN_KEY_BYTES} bytes", hint=hint)
    if style != "pseudonym" and key is not None:
        raise UsageError("a key is only for pseudonyms", hint="Add --style pseudonym.")


def _model_files(model: Tagger | PathLike) -> list[Path]:
    if not isinstance(model, str | os.PathLike):
        return []
    path = Path(model).expanduser()
    named = [path, *TaggerFile.read(path).paths()] if is_tagger_file(path) else [path]
    return [*named, *(file for each in named for pattern in ("*", "model/*") for file in each.glob(pattern))]


def _check_targets(copies: Sequence[Copy], folder: Path, table: Path | None, others: Sequence[Path]) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError("is not a folder", str(folder), "Give --output a folder, for a copy of each file.")
    targets = [folder / copy.name for copy in copies]
    if table:
        if not copies or table.resolve().is_relative_to(folder.resolve()):
            hint = "It holds the names, so keep it apart from what you share."
            raise UsageError("the table needs copies, and a place outside their folder", str(table), hint)
        if table.suffix.lower() in (".csv", ".tsv", ".xlsx"):
            raise UsageError("the table is written as JSON Lines", str(table), "End its name in .jsonl.")
        targets.append(table)
    refuse_overwriting(targets, [*(copy.path for copy in copies), *others])


def _thresholds(tagger: Tagger, labels: Collection[str] | None, threshold: Threshold | None) -> dict[str, float]:
    labels = [labels] if isinstance(labels, str) else labels or tagger.labels
    for label in labels:
        if label not in tagger.labels:
            raise UsageError(f"the model has no label `{label}`", hint=suggest(label.upper(), tagger.labels))
    given = threshold_by_label(threshold, tagger.labels)
    if isinstance(threshold, dict) and (unused := threshold.keys() - {*labels, OTHER_LABELS}):
        raise UsageError(f"there is a threshold for `{min(unused)}`, which is not hidden", hint="Add it with --label.")
    return {label: given.get(label, default_threshold(tagger, label)) for label in labels}

"""`gpner check`"""

from collections import Counter
from dataclasses import asdict
from typing import Annotated, Any

import typer
from typer import Argument, Option

from globalpointer_ner.cli import console, options
from globalpointer_ner.documents import Document, inner_spans
from globalpointer_ner.errors import DataError, Findings

SHOWN_OF_A_KIND = 10


def check(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Each is one split: a file, folder or glob.")],
    encoder: Annotated[str | None, Option(help="Also check how this encoder reads the data.")] = None,
    max_length: Annotated[int | None, Option(min=8, help="Tokens a window; by default, as train would choose.")] = None,
    everything: Annotated[bool, Option("--all", help="List every finding, not ten of each kind.")] = False,
    as_json: options.AsJson = False,
    input_format: options.Format = None,
    encoding: options.Encoding = None,
    read_options: options.ReadOptions = None,
) -> None:
    """Audit data before training. Exits with 2 if something would stop a run."""
    from globalpointer_ner.corpus.checks import audit_splits
    from globalpointer_ner.corpus.coverage import audit_coverage
    from globalpointer_ner.io.sources import read_some
    from globalpointer_ner.training.planning.encoder_check import audit_clipped, audit_encoder

    findings = Findings(keep_going=True)
    splits: dict[str, list[Document]] = {}
    for source in options.sources(paths, read_options, format=input_format, encoding=encoding):
        own = splits[source.path] = []
        try:
            for document in read_some(source, findings):
                own.append(document)
        except DataError as error:
            findings.fail(error)
        if unlabelled := [document for document in own if document.entities is None]:
            message = f"{len(unlabelled):,} of {len(own):,} documents are unlabelled, and training leaves those out"
            findings.warn("unlabelled", unlabelled[0].location, message)
    audit_splits(splits, findings)
    audit_coverage(splits, findings)
    documents = [document for own in splits.values() for document in own]
    labels = Counter(span.label for document in documents for span in document.spans)
    result: dict[str, Any] = {
        "documents": len(documents),
        "entities": labels.total(),
        "labels": dict(labels.most_common()),
        "nested": sum(len(inner_spans(document.spans)) for document in documents),
        "longest_document": max((len(document.text) for document in documents), default=0),
    }
    audit_clipped(documents, findings)
    if encoder and documents:
        result["encoder"] = asdict(audit_encoder(documents, encoder, max_length, findings))
    findings.sort(key=lambda finding: ("error", "warning", "notice").index(finding.severity))
    if as_json:
        console.print_json(result | {"findings": [asdict(finding) for finding in findings]})
    else:
        _print(result, findings, everything)
    if errors := [finding for finding in findings if finding.severity == "error"]:
        console.complain("error", f"{len(errors):,} found that would stop a run, the first at {errors[0].location}")
        raise typer.Exit(2)


def _print(result: dict[str, Any], findings: Findings, everything: bool) -> None:
    console.say(
        f"{result['documents']:,} documents, the longest of {result['longest_document']:,} characters; "
        f"{result['entities']:,} entities, {result['nested']:,} of them nested."
    )
    fit = result.get("encoder")
    if result["labels"]:
        _print_labels(result["labels"], fit)
    if fit:
        unknown = ", ".join(f"{rate:.2%} ({language})" for language, rate in fit["unknown_rate"].items())
        console.say(f"Unknown tokens: {unknown}.")
        limits = f"windows of {fit['max_length']} tokens and {fit['decoding']} decoding"
        console.say(f"Best possible recall, with {limits}: {fit['best_recall']:.2%}.")
    counts: Counter[str] = Counter()
    for finding in findings:
        counts[finding.kind] += 1
        if everything or counts[finding.kind] <= SHOWN_OF_A_KIND:
            console.say(f"{finding.severity}: {finding.location}: {finding.message}")
    if hidden := sum(max(0, count - SHOWN_OF_A_KIND) for count in counts.values()) * (not everything):
        console.say(f"... and {hidden:,} more of the same kinds; --all lists them.")
    if not findings:
        console.say("No problems found.")


def _print_labels(counts: dict[str, int], fit: dict[str, Any] | None) -> None:
    header = ["label", "entities"]
    rows = {label: [label, f"{count:,}"] for label, count in counts.items()}
    if fit:
        header += ["max tokens", "inside words", "across blocks", "best recall"]
        for label, own in fit["labels"].items():
            in_word = "no" if own["whole_words"] else "yes"
            across = "yes" if own["crosses_blocks"] else "no"
            rows[label] += [str(own["max_span"]), in_word, across, f"{own['best_recall']:.2%}"]
    console.print_table(header, rows.values())

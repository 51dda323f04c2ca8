"""How fast the report is in a browser, and how `evaluate` and the report grow with their input.

python scripts/benchmarks/reporting.py page
python scripts/benchmarks/reporting.py scaling [--model DIR]

The sentences are CoNLL-2003's, repeated. The predictions are gold with seeded mistakes in about a fifth of them.
"""

import argparse
import io
import json
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Page, sync_playwright

from globalpointer_ner.cli.app import main as run_command
from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document, Span
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.sources import read_labelled

SENTENCES, TURNS = 50_000, 3
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# The second frame begins only once the first has been painted.
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
ACTIONS: dict[str, Callable[[Page], Any]] = {
    "choose a kind": lambda page: page.dispatch_event("#kinds [value=missed]", "click"),
    "choose a label": lambda page: page.select_option("#label", "ORG"),
    "search": lambda page: page.fill("#search", "bank"),
    "follow a cell": lambda page: page.dispatch_event("#confusion a", "click"),
    "move the threshold": lambda page: page.fill("#slider", "0.8"),
}


def joined(documents: Sequence[Document]) -> Document:
    spans, offset = [], 0
    for document in documents:
        spans += [Span(span.start + offset, span.end + offset, span.label) for span in document.spans]
        offset += len(document.text) + 1
    return Document(" ".join(document.text for document in documents), tuple(spans))


def spoiled(document: Document, generator: random.Random) -> Iterator[dict[str, Any]]:
    for span in document.spans:
        entity = {"start": span.start, "end": span.end, "label": span.label}
        mistake = generator.choices([None, "missed", "label", "boundary"], [80, 6, 7, 7])[0]
        if mistake == "label":
            entity["label"] = "ORG" if span.label == "LOC" else "LOC"
        elif mistake == "boundary" and (space := document.text.find(" ", span.end + 1)) > 0:
            entity["end"] = space
        if mistake != "missed":
            yield entity | {"score": generator.betavariate(*((2, 2) if mistake else (6, 1)))}


def write_inputs(folder: Path, documents: Sequence[Document]) -> None:
    def gold(document: Document) -> Iterator[dict[str, Any]]:
        return ({"start": span.start, "end": span.end, "label": span.label} for span in document.spans)

    folder.mkdir()
    guess = partial(spoiled, generator=random.Random(0))
    for name, entities in {"gold": gold, "found": guess, "baseline": guess}.items():
        records = ({"text": document.text, "entities": list(entities(document))} for document in documents)
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def evaluate(folder: Path, report: bool, model: str | None = None) -> float:
    """CPU seconds, in this process, so that starting Python does not flatter a ratio."""
    system = f"--model={model}" if model else f"--predictions={folder}/found.jsonl"
    command = ["evaluate", f"--data={folder}/gold.jsonl", system, f"--baseline={folder}/baseline.jsonl"]
    started = time.process_time()
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as messages:
            run_command([*command, f"--report={folder}/report.html"] if report else command)
    except SystemExit as stop:
        if stop.code:
            raise SystemExit(messages.getvalue()) from None
    return time.process_time() - started


@contextmanager
def fresh_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()


class Wait(NamedTuple):
    """Until a change is painted. A busy machine stretches the time by the clock, but not the page's own work."""

    seconds: float
    cpu_seconds: float


def visit(folder: Path, actions: dict[str, Callable[[Page], Any]]) -> dict[str, Wait]:
    """Open the report in a new browser, and then take each action."""
    steps = {"open": lambda page: page.goto((folder / "report.html").as_uri()), **actions}
    waits, worked = {}, 0.0
    with fresh_page() as page:
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        page.evaluate(PAINTED)
        for name, action in steps.items():
            started = time.perf_counter()
            action(page)
            page.evaluate(PAINTED)
            seconds = time.perf_counter() - started
            metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
            waits[name], worked = Wait(seconds, metrics["ProcessTime"] - worked), metrics["ProcessTime"]
            assert page.evaluate("document.querySelector('article') !== null"), "no examples were drawn"
    return waits


def time_page(folder: Path, sentences: Sequence[Document]) -> None:
    write_inputs(folder, sentences)
    seconds, entities = evaluate(folder, report=True), sum(len(document.spans) for document in sentences)
    megabytes = (folder / "report.html").stat().st_size / 1e6
    print(f"{len(sentences):,} sentences, {entities:,} entities: {megabytes:.1f} MB, in {seconds:.1f} CPU s")
    visits = [visit(folder, ACTIONS) for _ in range(5)]
    for name in visits[0]:
        seconds, cpu_seconds = map(spread, zip(*(each[name] for each in visits), strict=True))
        print(f"{name}: {seconds} s by the clock; {cpu_seconds} CPU s in the page's process")


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def time_growth(scratch: Path, sentences: Sequence[Document], model: str | None) -> None:
    steps: dict[str, Callable[[Path], float]] = {
        "evaluate": partial(evaluate, report=False, model=model),
        "evaluate --report": partial(evaluate, report=True, model=model),
        "open the report": lambda folder: visit(folder, {})["open"].cpu_seconds,
    }
    for shape, arrange in {"sentences": list, "one document": lambda some: [joined(some)]}.items():
        folders = {scratch / f"{shape} {count}": sentences[:count] for count in (len(sentences) // 10, len(sentences))}
        for folder, some in folders.items():
            write_inputs(folder, arrange(some))
        evaluate(next(iter(folders)), report=True, model=model)  # Pays for the imports.
        for name, step in steps.items():
            small, large = map(min, zip(*([step(folder) for folder in folders] for _ in range(TURNS)), strict=True))
            print(
                f"{shape}, {name}: {small:.2f} CPU s, and {large:.2f} for ten times as much ({large / small:.1f}x)",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["page", "scaling"])
    parser.add_argument("--model", help="for scaling: score this model, and not a file of predictions")
    arguments = parser.parse_args()
    corpus = read_labelled([Source(path="dataset:conll2003:train")], Findings())
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "page":
            time_page(Path(scratch, "page"), list(islice(cycle(corpus), SENTENCES)))
        else:
            time_growth(Path(scratch), corpus[:2000] * 10, arguments.model)


if __name__ == "__main__":
    main()

"""The README.md of a model folder: labels, data, scores and how to load it."""

import re
from pathlib import Path
from typing import Any

import yaml

from globalpointer_ner.storage.model_files import replace_card
from globalpointer_ner.storage.model_folder import ModelSettings

# Parts of ordinary words in Persian and in the scripts of India.
_JOINERS = "\u200c\u200d"
_USE = """## Use

`MODEL` is this folder, or its name on the Hugging Face hub. It needs gpner: `transformers.pipeline` cannot load the
span head, and would tag with random weights in its place.

```sh
gpner predict --model MODEL texts.txt
```

```python
from globalpointer_ner import Recognizer

Recognizer.load("MODEL").predict(["Some text"])
```
"""


def write_card(folder: Path, settings: ModelSettings) -> None:
    """Write the card from the facts that the run recorded in `settings.training`."""
    facts = settings.training
    span = f"up to {settings.max_span} tokens" if settings.max_span else "of any length that fits a window"
    lines = [
        _front_matter(facts),
        "# Named-entity recogniser\n",
        f"Trained with gpner: a GlobalPointer head on {_plain(facts.get('encoder', 'a BERT-style encoder'))}.",
        f"It reads text of any length in windows of {settings.max_length} tokens, and finds entities {span}",
        f"with {settings.decoding} decoding. Expect lower scores on text unlike its training data.\n",
        f"Labels: {', '.join(map(_plain, settings.labels))}.\n",
    ]
    if licence := facts.get("licence"):
        lines.append(f"The encoder's licence is {_plain(licence)}. The training data may have terms of its own.\n")
    if exported := facts.get("export"):
        lines.append(f"This is an ONNX export in {exported}. The scores below are those of the model before export.\n")
    if data := facts.get("data"):
        lines += ["## Data\n", f"{data['documents']:,} training documents with {data['entities']:,} entities, from:\n"]
        lines += [*(f"- {_plain(source)}" for source in data["sources"]), ""]
    for split, note in (("dev", "Dev also chose the step and threshold."), ("test", "Test was scored once.")):
        if split in facts:
            lines += [f"## Scores on {split}\n", f"{note}\n", *_table(facts[split]), ""]
    replace_card(folder, "\n".join([*lines, _USE]))


def _front_matter(facts: dict[str, Any]) -> str:
    """The metadata that the hub reads. A model inherits its encoder's licence."""
    metadata = {
        "library_name": "gpner",
        "base_model": facts.get("base_model"),
        "license": facts.get("licence"),
        "inference": False,
        "tags": ["gpner", "globalpointer", "named-entity-recognition"],
    }
    known = {key: value for key, value in metadata.items() if value is not None}
    return f"---\n{yaml.safe_dump(known, sort_keys=False)}---\n"


def _table(scores: dict[str, Any]) -> list[str]:
    rows = [*((_plain(label), row) for label, row in scores["labels"].items()), ("**all**", scores)]
    return ["| Label | Precision | Recall | F1 | Gold |", "|---|--:|--:|--:|--:|"] + [
        f"| {name} | {100 * row['precision']:.1f} | {100 * row['recall']:.1f} | {100 * row['f1']:.1f} | {row['gold']} |"
        for name, row in rows
    ]


def _plain(text: str) -> str:
    """Users' text, with nothing in it that Markdown or a terminal would act on."""
    line = " ".join(text.split())
    visible = "".join(each if each.isprintable() or each in _JOINERS else ascii(each)[1:-1] for each in line)
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", visible)

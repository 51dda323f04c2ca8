"""The data that a run writes in its folder: what it held out, and what it was given in memory."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from globalpointer_ner.config import Config, Source
from globalpointer_ner.corpus.splits import Splits
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import Findings
from globalpointer_ner.io.formats.jsonl_writer import to_record
from globalpointer_ner.io.sources import read_documents
from globalpointer_ner.training.run_record import HELD_OUT_FILE

# The options of a source that its copy still needs.
_NOT_IN_RECORDS = {"labels", "complete", "weak"}


def data_files(config: Config, splits: Splits) -> dict[str, Iterable[Document]]:
    """The documents that a run writes out, by file name."""
    given = {name: read_documents(source, Findings()) for name, source in _in_memory(config).items()}
    return {**given, HELD_OUT_FILE: splits.held_out} if splits.dev_held_out and splits.has_dev else {**given}


def as_jsonl(documents: Iterable[Document]) -> str:
    """The documents as the text of a JSONL file."""
    return "".join(json.dumps(to_record(document), default=str) + "\n" for document in documents)


def repeatable_data(config: Config, folder: Path) -> dict[str, Any]:
    """The `data` section, with the run's own copy in place of each source that was in memory."""
    copies = {id(source): str(folder.resolve() / name) for name, source in _in_memory(config).items()}

    def written(value: Any) -> Any:
        if isinstance(value, Source):
            if id(value) not in copies:
                return value.model_dump(exclude_defaults=True)
            return {"path": copies[id(value)], **value.model_dump(exclude_defaults=True, include=_NOT_IN_RECORDS)}
        if isinstance(value, dict):
            return {key: written(each) for key, each in value.items()}
        return list(map(written, value)) if isinstance(value, list) else value

    return {key: written(getattr(config.data, key)) for key in config.data.model_dump(exclude_defaults=True)}


def _in_memory(config: Config) -> dict[str, Source]:
    """The sources that were given in memory, by the file name of their copy."""
    given = (source for source in config.data.sources() if source.documents is not None)
    return {f"given-{number}.jsonl": source for number, source in enumerate(given, 1)}

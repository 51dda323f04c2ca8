"""A project of Azure AI Language: utterances with their text, or documents whose text lies in files beside it."""

import re
from collections.abc import Iterator
from pathlib import Path

from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.json_values import top_values
from globalpointer_ner.io.formats.records import Record, lookup, objects
from globalpointer_ner.io.reading import RawRecord, Reading

_START = re.compile(r'\{\s*(?:"[\w-]+"\s*:\s*"[^"]*"\s*,\s*)*"(projectFileVersion|stringIndexType)"\s*:')


def fits(file: File, reading: Reading) -> bool:
    return bool(_START.match(file.start)) and not reading.source.records_field


def read(file: File, reading: Reading) -> Iterator[RawRecord]:
    reading.say("Azure AI Language")
    for project in top_values(file, reading):
        if lookup(project.value, "stringIndexType") == "Utf16CodeUnit" and not reading.source.offsets:
            reading.set_options(offsets="utf16")
        records = lookup(project.value, "assets.utterances") or lookup(project.value, "assets.documents")
        for number, record in enumerate(objects(records, project.location), 1):
            location = f"{project.location} (record {number})"
            try:
                yield RawRecord(record if "text" in record else _with_text(record, file, location, reading), location)
            except DataError as error:
                reading.findings.fail(error)


def _with_text(document: Record, project: File, location: str, reading: Reading) -> Record:
    """A document's record, with the text of the file that it names, and the labels of all its regions."""
    name = str(document.get("location"))
    folder = project.path.parent.resolve()
    path = folder / name
    if "\0" in name or not path.is_file() or not path.resolve().is_relative_to(folder):
        hint = "Download the project's text files into the folder that holds this file."
        raise DataError(f"the text of {name!r:.80} is not beside this file", location, hint)
    with File(path, str(Path(project.name).parent / name), reading.source.encoding) as file:
        record = {"id": name, **document, "text": file.whole()}
    if "entities" in document:
        regions = objects(document["entities"], location)
        record["entities"] = [label for region in regions for label in objects(region.get("labels"), location)]
    return record

"""The tagger file: a YAML list of taggers, all checked before any is loaded."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from globalpointer_ner.config.yaml_text import line_of, read_mapping
from globalpointer_ner.errors import ConfigError, GpnerError, suggest
from globalpointer_ner.taggers.combining import AdjustedTagger, TaggerList, members
from globalpointer_ner.taggers.entry import Entry, LoadOptions, ScoringEntry
from globalpointer_ner.taggers.gliner import GlinerEntry
from globalpointer_ner.taggers.gpner import GpnerEntry
from globalpointer_ner.taggers.llm import LlmEntry
from globalpointer_ner.taggers.patterns import PatternsEntry
from globalpointer_ner.taggers.protocol import Tagger
from globalpointer_ner.taggers.spacy import SpacyEntry
from globalpointer_ner.taggers.transformers import TransformersEntry
from globalpointer_ner.taggers.words import WordsEntry

KINDS: dict[str, type[Entry]] = {
    "patterns": PatternsEntry,
    "words": WordsEntry,
    "gpner": GpnerEntry,
    "transformers": TransformersEntry,
    "spacy": SpacyEntry,
    "gliner": GlinerEntry,
    "llm": LlmEntry,
}
_EXAMPLE = "A tagger file looks like this:\ntaggers:\n  - words: {City: [Oslo, Lima]}\n  - gpner: runs/news"


def is_tagger_file(name: str | Path) -> bool:
    path = Path(name).expanduser()
    return path.suffix.lower() in (".yaml", ".yml") and not path.is_dir()


@dataclass(frozen=True)
class TaggerFile:
    """A file's entries, each with its `file:line`."""

    entries: list[tuple[str, Entry]]

    @classmethod
    def read(cls, path: Path) -> "TaggerFile":
        if not path.exists():
            raise ConfigError("no such tagger file", str(path))
        settings, root = read_mapping(path)

        def location(*keys: Any) -> str:
            return f"{path}:{line_of(root, list(keys))}"

        listed = settings.get("taggers")
        if not isinstance(listed, list) or not listed:
            raise ConfigError("has no list of `taggers`", location("taggers"), _EXAMPLE)
        if unknown := [key for key in settings if key != "taggers"]:
            raise ConfigError(f"unknown key `{unknown[0]}`", location(unknown[0]), "Indent it under its tagger.")
        entries = []
        for number, written in enumerate(listed):
            kind = _kind_of(written, location("taggers", number))
            try:
                entries.append((location("taggers", number), kind.model_validate(written, context=path.parent)))
            except ValidationError as error:
                keys, message, hint = _explain(error, kind)
                raise ConfigError(message, location("taggers", number, *keys), hint) from None
        return cls(entries)

    def paths(self) -> list[Path]:
        return [path for _, entry in self.entries for path in entry.paths()]

    def load(self, options: LoadOptions) -> TaggerList:
        taggers: list[Tagger] = []
        for location, entry in self.entries:
            try:
                taggers += _adjusted(entry.load(options), entry)
            except GpnerError as error:
                error.location = f"{location}: {error.location}" if error.location else location
                raise
        return TaggerList(taggers)


def _kind_of(written: Any, location: str) -> type[Entry]:
    if not isinstance(written, dict) or not written:
        raise ConfigError("a tagger should be a kind with its settings", location, _EXAMPLE)
    named = [key for key in written if key in KINDS]
    if not named:
        first = str(next(iter(written)))
        raise ConfigError(f"there is no kind of tagger `{first}`", location, suggest(first, KINDS))
    if len(named) > 1:
        raise ConfigError(f"one tagger is both `{named[0]}` and `{named[1]}`", location, "Start each with its own `-`.")
    return KINDS[named[0]]


def _explain(error: ValidationError, kind: type[Entry]) -> tuple[list[Any], str, str | None]:
    """The first fault: its keys, what is wrong, and a hint."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    keys = list(fault["loc"])
    name = ".".join(key for key in keys if isinstance(key, str))
    if fault["type"] == "extra_forbidden":
        section: Any = kind.model_fields[str(keys[0])].annotation if len(keys) > 1 else kind
        known = getattr(section, "model_fields", None)
        return keys, f"unknown key `{name}`", known and suggest(str(keys[-1]), known)
    if fault["type"] == "missing":
        return keys, f"`{name}` is missing", None
    problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return keys, f"`{name}` {problem}" if name else problem, None


def _adjusted(tagger: Tagger, entry: Entry) -> Iterator[Tagger]:
    """The tagger's members, with the entry's labels and thresholds."""
    threshold = entry.threshold if isinstance(entry, ScoringEntry) else None
    names = {label: entry.rename_labels.get(label, label) for label in tagger.labels}
    for setting, known in (("rename_labels", list(names)), ("keep_labels", list(names.values()))):
        for label in getattr(entry, setting) or ():
            if label not in known:
                raise ConfigError(f"`{setting}`: the tagger has no label `{label}`", hint=suggest(label, known))
    kept = entry.keep_labels or names.values()
    for member in members(tagger):
        own = {label: names[label] for label in member.labels if names[label] in kept}
        if threshold is None and own == {label: label for label in member.labels}:
            yield member
        elif own:
            yield AdjustedTagger(member, own, threshold)

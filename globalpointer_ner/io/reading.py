"""The state that every reader shares: a file's name and options, what was inferred, and the checks at its end."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from globalpointer_ner.config import Source
from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, Findings, logger, suggest
from globalpointer_ner.io.offset_checks import OffsetStatistics
from globalpointer_ner.io.offset_conventions import OffsetConverter
from globalpointer_ner.io.tag_checks import TagStatistics

# A placeholder in `Reading.say` for the tag scheme, such as IOB2, which is known only at the end of the file.
SCHEME = "<tag scheme>"
# As the `tags_field` option, it says that no field holds entities.
NO_FIELD = "none"
_MAX_INFERENCES = 6
_MAX_FIELD_NAMES = 100


@dataclass(frozen=True)
class RawRecord:
    """A record of a JSON file, a table or a dataset, before its fields are understood."""

    value: Any
    location: str


@dataclass
class _SourceState:
    """What the files of one source share: what was said of them, and the fields that `tags_field` could name."""

    said: set[str] = field(default_factory=set)
    field_names: dict[str, None] = field(default_factory=dict)
    has_tags_field: bool = False


@dataclass
class Reading:
    """The state of reading one file.

    Attributes:
        labels: False when only the text is wanted, so that every record is kept and its annotations are not judged.
        predictions: The entities that are wanted are a model's, to be scored.
        format: The name of the record format that read the latest record.
        held: Documents that later records may add to. They are given out when the file ends.
        span_field: The field in which the file's records have had their spans so far.
        dash_is_outside: The file has no O, so that the tag `-` stands for it.
        has_scores: Some entity had a score, so that the file holds predictions.
        conflict: The error to raise at the end unless the file holds predictions, which keep their input's gold.
    """

    name: str
    source: Source
    findings: Findings
    labels: bool = True
    predictions: bool = False
    format: str | None = None
    held: dict[Hashable, Document] = field(default_factory=dict)
    span_field: str | None = None
    dash_is_outside: bool = False
    has_scores: bool = False
    conflict: DataError | None = None
    tag_statistics: TagStatistics = field(default_factory=TagStatistics)
    offset_statistics: OffsetStatistics = field(default_factory=OffsetStatistics)
    _inferences: dict[str, None] = field(default_factory=dict)
    _shared: _SourceState = field(default_factory=_SourceState)

    def __post_init__(self) -> None:
        self.converter = OffsetConverter(self.source.offsets, self.findings, self.say)

    def of_file(self, name: str, source: Source | None = None) -> "Reading":
        """The reading of one of this source's files."""
        return Reading(name, source or self.source, self.findings, self.labels, self.predictions, _shared=self._shared)

    def at(self, line: int) -> str:
        return f"{self.name}:{line}"

    def set_options(self, **options: Any) -> None:
        """Take reading options from the file itself."""
        self.source = self.source.model_copy(update=options)
        self.converter.option = self.source.offsets

    def say(self, *inferences: str) -> None:
        """Add to the one line that tells how the file was read."""
        for inference in inferences:
            if len(self._inferences) < _MAX_INFERENCES:
                self._inferences[inference] = None

    def wants(self, name: str) -> bool:
        """Whether `tags_field` allows this field to be read. The name is noted, so that a misspelling shows."""
        wanted = self.source.tags_field
        if wanted is None:
            return True
        if len(self._shared.field_names) < _MAX_FIELD_NAMES:
            self._shared.field_names[name] = None
        self._shared.has_tags_field |= name == wanted
        return name == wanted

    def finish(self) -> None:
        """Report what only the whole file shows, and say how it was read."""
        self.offset_statistics.report(self.findings)
        if error := self.tag_statistics.error(self.source):
            self.findings.fail(error)
        if self.conflict and not (self.has_scores or self.predictions):
            self.findings.fail(self.conflict)
        line = "; ".join(self._inferences).replace(SCHEME, self.tag_statistics.scheme())
        if line and line not in self._shared.said:
            self._shared.said.add(line)
            logger.info("%s: %s", self.name, line)

    def finish_source(self) -> None:
        """Refuse a `tags_field` that none of the source's files has."""
        wanted = self.source.tags_field
        if not self.labels or not wanted or wanted == NO_FIELD or self._shared.has_tags_field:
            return
        message = f"nothing here is named `{wanted}`, as `tags_field` says"
        if self._shared.field_names:
            self.findings.fail(DataError(message, self.name, suggest(wanted, self._shared.field_names)))
        else:  # The option may be meant for another of the command's files.
            self.findings.warn("no fields", self.name, f"{message}; `tag_columns` chooses columns that have no names")

    def tag_name(self, value: Any, location: str) -> str:
        """A tag as `tag_names` and `rename_tags` make it."""
        names = self.source.tag_names
        renamed = self.source.rename_tags
        if names and isinstance(value, str) and value.isdecimal() and value not in renamed and value not in names:
            value = int(value[:9])
        if isinstance(value, str) or str(value) in renamed:
            return renamed.get(str(value), value)
        if type(value) is int and value < 0:
            hint = f"`datasets` marks unlabelled words so. Use a labelled split, or set `rename_tags: {{{value}: O}}`."
            raise DataError(f"a tag is {value}", location, hint)
        if type(value) is not int or not names or value >= len(names):
            hint = "List the tags' names in order with the `tag_names` option: [O, B-PER, I-PER, ...]."
            raise DataError(f"the tag {value!r:.40} has no name", location, hint)
        return renamed.get(names[value], names[value])

"""Checks on a whole file's tags: their scheme, and signs that they are not being read as they were meant."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from globalpointer_ner.config import Source
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.tags import NO_TAG, parse_tag

LIKE_OUTSIDE = re.compile(
    r"0|o|others?|out(side)?|none|null|nil|n/?a|nan|no|no[nt]?[-_ ]?(ne|entity|tag)", re.IGNORECASE
)


@dataclass
class TagStatistics:
    """Counts of a file's tags. They are `trusted` in a file that declares its tag columns, as ours do."""

    bare: Counter[str] = field(default_factory=Counter)
    prefixed: Counter[str] = field(default_factory=Counter)
    first_seen: dict[str, str] = field(default_factory=dict)
    spans: int = 0
    trusted: bool = False

    def add(self, tags: Sequence[str], locations: Sequence[str], bare: bool, spans: int) -> None:
        (self.bare if bare else self.prefixed).update(tags)
        self.spans += spans
        for tag in set(tags).difference(self.first_seen):
            self.first_seen[tag] = locations[tags.index(tag)]

    def scheme(self) -> str:
        prefixes: Counter[str] = Counter()
        for tag, count in self.prefixed.items():
            if (parsed := parse_tag(tag)) and parsed[0] != "O":
                prefixes[tag[0].upper() if tag[1:2] in "-_" else parsed[0]] += count
        if not prefixes:
            return "bare" if set(self.bare) - NO_TAG else "O"
        for name, letters in (("BMES", "M"), ("BILOU", "LU"), ("BIOES", "ES")):
            if any(letter in prefixes for letter in letters):
                return name
        return "IO" if "B" not in prefixes else "IOB2" if 2 * prefixes["B"] > self.spans else "IOB1"

    def error(self, source: Source) -> DataError | None:
        """The error to raise if the tags seem to be misread."""
        if self.trusted:
            return None
        bare = [tag for tag, _ in self.bare.most_common() if tag not in NO_TAG]
        prefixed = [tag for tag in self.prefixed if tag not in NO_TAG and tag != "o"]
        has_outside = bool(NO_TAG & self.first_seen.keys())
        outside = [tag for tag in bare if LIKE_OUTSIDE.fullmatch(tag) and (not has_outside or tag in ("0", "o"))]
        # Beside a plain O, `B-O` is a label, such as PICO's outcome.
        alike = [tag for tag in prefixed if LIKE_OUTSIDE.fullmatch(tag[2:])]
        outside += [tag for tag in alike if not (has_outside and (tag[2:] != "O" or {"B-O", "S-O", "U-O"} & {*alike}))]
        for tag in outside:
            if tag not in source.rename_tags and not (tag == "0" and all(map(str.isdigit, bare))):
                hint = f"Set the option `rename_tags: {{{tag}: O}}`, or `{{{tag}: {tag}}}` if it is a label."
                return DataError(f"the tag {tag!r} looks like the mark of no entity", self.first_seen[tag], hint)
        if source.bare_tags is not None:
            return None
        if bare and all(map(str.isdigit, bare)):
            hint = "List their names in order with the `tag_names` option: [O, B-PER, I-PER, ...]."
            return DataError("the tags are numbers", self.first_seen[bare[0]], hint)
        hint = (
            "If every tag is a whole label, set the option `bare_tags: true`. Else correct them, or see `rename_tags`."
        )
        if bare and prefixed:
            message = f"the tag {bare[0]!r:.40} has no prefix, but {prefixed[0]!r:.40} seems to have one"
            return DataError(message, self.first_seen[bare[0]], hint)
        if prefixed and all(re.match(r"[EML][-_]", tag) for tag in prefixed):
            message = f"{prefixed[0]!r:.40} would continue an entity, but no tag begins one"
            return DataError(message, self.first_seen[prefixed[0]], hint)
        if bare and not has_outside and self.bare.total() > 2:
            message = f"no word is tagged O, so {', '.join(bare[:5]):.80} may be parts of speech, not entities"
            hint = "Name the right ones with `tags_field` or `tag_columns`, or set the option `bare_tags: true`."
            return DataError(message, self.first_seen[bare[0]], hint)
        return None

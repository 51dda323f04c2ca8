"""Choose the layer and feature that hold the entities, in what WebAnno and INCEpTION export."""

from collections.abc import Sequence
from dataclasses import dataclass

from globalpointer_ner.errors import DataError, suggest
from globalpointer_ner.io.reading import Reading

# Stands for the feature of a layer that has none. Its name is then the label.
NO_FEATURE = ""
_NAMED_ENTITY = "NamedEntity.value"


@dataclass(frozen=True)
class Feature:
    """A feature of a span layer. It is `used` if some annotation has a value for it."""

    layer: str
    feature: str
    custom: bool
    used: bool

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.feature}" if self.feature else self.layer


def choose_feature(features: Sequence[Feature], reading: Reading) -> Feature | None:
    """The one that `tags_field` names, or else the built-in named entities, or else the only custom one in use."""
    if reading.source.tags_field:
        found = [each for each in features if any(map(reading.wants, (each.name, each.layer, each.feature)))]
        found = [each for each in found if each.name == _NAMED_ENTITY] or found
    else:
        candidates = [each for each in features if each.name == _NAMED_ENTITY]
        candidates += [each for each in features if each.custom]
        found = [each for each in candidates if each.used] or candidates[:1]
        if not found:
            reading.findings.warn("no layer", reading.name, "has no layer of entities, so it is read as unlabelled")
        elif len(found) > 1 and found[0].name == _NAMED_ENTITY:
            others = ", ".join(f"`{each.name}`" for each in found[1:])
            reading.say(f"the built-in layer is read, and not {others} (see the `tags_field` option)")
            found = found[:1]
    if len(found) > 1:
        hint = f"Name it with the `tags_field` option. {suggest('', (each.name for each in found))}"
        raise DataError("cannot tell which layer and feature hold the entities", reading.name, hint)
    reading.say(*(f"labels in `{each.name}`" for each in found))
    return next(iter(found), None)

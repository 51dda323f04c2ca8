"""Sources that the `datasets` library knows: the hub, Parquet and Arrow files, and saved folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from globalpointer_ner.errors import DataError, first_line, suggest
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.conflicts import TAG_FIELDS
from globalpointer_ner.io.reading import RawRecord, Reading

HUB_PREFIX = "hf:"
SUFFIXES = (".parquet", ".arrow", ".arrows", ".feather", ".ipc")
_DEV_NAMES = ("dev", "validation", "valid", "val")


def split_names(name: str) -> dict[str, str]:
    """Of train, dev and test, those that a dataset has, each with the dataset's own name for it."""
    opened = _open(name)
    splits = list(opened) if isinstance(opened, dict) else []
    return {
        "dev" if split in _DEV_NAMES else split: split for split in splits if split in ("train", "test", *_DEV_NAMES)
    }


def fits(file: File, reading: Reading) -> bool:
    return file.path.is_dir() or file.path.suffix.lower() in SUFFIXES


def read(file: File, reading: Reading) -> Iterator[RawRecord]:
    if file.path.is_dir():
        return read_dataset(str(file.path), None, reading)
    from globalpointer_ner.io.arrow_files import read_arrow

    table = read_arrow(file.path, reading.name)
    features = None
    if reading.labels and b"ClassLabel" in (table.schema.metadata or {}).get(b"huggingface", b""):
        import datasets

        features = datasets.Features.from_arrow_schema(table.schema)
    return read_rows((row for batch in table.batches for row in batch.to_pylist()), reading, features)


def read_dataset(name: str, split: str | None, reading: Reading) -> Iterator[RawRecord]:
    dataset = _open(name)
    if isinstance(dataset, dict):
        split = split_names(name).get(split or "", split) or (next(iter(dataset)) if len(dataset) == 1 else None)
        if split not in dataset:
            raise DataError(f"needs one of its splits, as in {name}:train", name, suggest(split or "", dataset))
        dataset = dataset[split]
    return read_rows(dataset, reading)


def read_rows(rows: Iterable[Any], reading: Reading, features: Any = None) -> Iterator[RawRecord]:
    """A dataset's rows, or any records in memory. A dataset keeps the names of numbered labels in its `features`."""
    features = (features or getattr(rows, "features", None) or {}) if reading.labels else {}
    tags = {name: names for name, feature in features.items() if (names := _names(getattr(feature, "feature", None)))}
    field = reading.source.tags_field or _tag_field(tags, features)
    if field in tags and not reading.source.tag_names:
        reading.set_options(tags_field=field, tag_names=tags[field])
    spans = {
        name: feature for name, feature in features.items() if isinstance(getattr(feature, "feature", feature), dict)
    }
    for number, row in enumerate(rows, 1):
        named = {name: _named(row[name], feature) for name, feature in spans.items()}
        yield RawRecord({**row, **named} if named else row, reading.at(number))


def _tag_field(numbered: dict[str, list[str]], columns: Iterable[str]) -> str | None:
    """The column of entity tags. Parts of speech are numbered too, but have no tag for a word outside an entity."""
    usual = [name for name in TAG_FIELDS if name in columns]
    named = [name for name in numbered if "ner" in name]
    with_outside = [name for name in reversed(numbered) if "O" in numbered[name] and "chunk" not in name]
    return next(iter([name for name in usual if "ner" in name] + named + usual + with_outside), None)


def _names(feature: Any) -> list[str] | None:
    return getattr(feature, "names", None)


def _named(value: Any, feature: Any) -> Any:
    """The value with each of its class numbers replaced by the class's name."""
    if isinstance(value, list):
        return [_named(item, getattr(feature, "feature", None)) for item in value]
    if isinstance(value, dict) and isinstance(feature, dict):
        return {name: _named(item, feature.get(name)) for name, item in value.items()}
    names = _names(feature)
    return names[value] if names and type(value) is int and 0 <= value < len(names) else value


def _open(name: str) -> Any:
    import datasets

    had_bars = not datasets.are_progress_bars_disabled()
    datasets.disable_progress_bars()
    try:
        if name.startswith(HUB_PREFIX):
            parts = name.removeprefix(HUB_PREFIX).split("/")
            return datasets.load_dataset("/".join(parts[:2]), "/".join(parts[2:]) or None)
        return datasets.load_from_disk(str(Path(name).expanduser()))
    except Exception as error:  # Network, hub and Arrow errors share no base class.
        hint = "Check the name and the connection. A dataset that is only a script needs Parquet or local files."
        raise DataError(f"cannot be loaded: {first_line(error)}", name, hint) from None
    finally:
        if had_bars:
            datasets.enable_progress_bars()

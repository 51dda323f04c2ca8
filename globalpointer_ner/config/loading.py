"""From a file and overrides to validated settings, with an explanation of what is wrong."""

import re
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from globalpointer_ner.config.migrations import migrated
from globalpointer_ner.config.schema import Config
from globalpointer_ner.config.source import Source
from globalpointer_ner.config.yaml_text import bare_keys, line_of, parse_yaml, read_mapping
from globalpointer_ner.errors import ConfigError, logger, suggest

Change = tuple[str, Any]  # A dotted key, and its new value.


def load_config(path: str | Path, overrides: Iterable[str | Change] | Mapping[str, Any] = ()) -> Config:
    """Read a config file. `overrides` are `KEY=VALUE` strings, or dotted keys with values, and apply in order."""
    path = Path(path).expanduser()
    given = overrides.items() if isinstance(overrides, Mapping) else overrides
    changes = [parse_override(change) if isinstance(change, str) else change for change in given]
    written, root = read_mapping(path)
    settings = apply_overrides({"output_dir": f"runs/{path.stem}", **written}, changes)
    try:
        config = Config.model_validate(migrated(settings))
    except ValidationError as error:
        keys, message, hint = _explain(error, Config, settings)
        dotted = ".".join(map(str, keys))
        named = (key for key, _ in reversed(changes) if f"{dotted}.".startswith(f"{key}.") or key.startswith(dotted))
        override = next(named, None)
        location = f"--set {override}" if override and keys else f"{path}:{line_of(root, keys)}"
        raise ConfigError(message, location, hint) from None
    for name, line in bare_keys(root).items():
        if name not in {key.partition(".")[0] for key, _ in changes}:
            words = f"`{name}:` has no value, so it is off. Write `{name}: {{}}` to use it, or `{name}: null` not to."
            logger.warning("%s:%d: %s", path, line, words)
    return config


def config_from(settings: Mapping[str, Any]) -> Config:
    """A config from what a file would hold."""
    try:
        return Config.model_validate(migrated(settings))
    except ValidationError as error:
        _, message, hint = _explain(error, Config, dict(settings))
        raise ConfigError(message, "config", hint) from None


def with_changes(config: Config, changes: Mapping[str, Any]) -> Config:
    """A copy with these `section.key`s set. What was left to its default still is."""

    def written(section: Any) -> dict[str, Any]:
        return {key: getattr(section, key) for key in section.model_fields_set}

    settings = written(config)
    for name in {dotted.partition(".")[0] for dotted in changes if "." in dotted}:
        settings[name] = written(section) if (section := getattr(config, name)) else {}
    return Config.model_validate(apply_overrides(settings, changes))


def parse_source(path: str | None, options: Mapping[str, Any]) -> Source:
    """A source from a path and reading options."""
    settings = dict(options) if path is None else {**options, "path": path}
    try:
        return Source.model_validate(settings)
    except ValidationError as error:
        _, message, hint = _explain(error, Source, settings)
        raise ConfigError(message, "reading options", hint) from None


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file."""
    return read_mapping(path)[0]


def parse_override(override: str) -> tuple[str, Any]:
    """The dotted key and the value of a `KEY=VALUE` string. The value is YAML."""
    key, equals, value = override.partition("=")
    if not equals or not key.strip():
        raise ConfigError("expected KEY=VALUE", override, "For example: training.epochs=3")
    return key.strip(), parse_yaml(value, override)[0]


def apply_overrides(settings: Mapping[str, Any], changes: Mapping[str, Any] | Iterable[Change]) -> dict[str, Any]:
    """A copy of the settings, with each dotted key set in order."""
    changed = dict(settings)
    for dotted, value in changes.items() if isinstance(changes, Mapping) else changes:
        *parents, last = dotted.split(".")
        section = changed
        for key in parents:
            inner = section.get(key)
            if isinstance(inner, list):
                raise ConfigError(f"`{key}` is a list", f"--set {dotted}", "Set the whole list instead.")
            # `--set data.train.sample=300` should work on a source written as a bare path.
            inner = {"path": inner} if isinstance(inner, str) else inner
            section[key] = dict(inner) if isinstance(inner, dict) else {}  # A copy: YAML's aliases share sections.
            section = section[key]
        section[last] = value
    return changed


def _explain(error: ValidationError, schema: type[BaseModel], settings: Any) -> tuple[list[Any], str, str | None]:
    """The first fault: its keys as the user wrote them, what is wrong, and a hint."""
    faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    fault = faults[0]
    keys = _written_keys(fault["loc"], settings)
    name = ".".join(map(str, keys))
    if fault["type"] == "extra_forbidden":
        return keys, f"unknown key `{name}`", _nearest_key(schema, fault["loc"])
    if fault["type"] == "missing":
        return keys, f"`{'.'.join(map(str, [*keys, fault['loc'][-1]]))}` is missing", "`gpner init` writes a config."
    # A value that may take several forms fails once for each.
    forms = [other["msg"] for other in faults if _written_keys(other["loc"], settings) == keys]
    wanted = ", or ".join(re.sub(r"^(Input|Value error,) ", "", form) for form in forms)
    wanted = re.sub(r"a valid dictionary or instance of \w+", "a mapping of settings", wanted)
    if isinstance(fault["input"], dict):
        return keys, f"`{name}`: {wanted}" if name else wanted, None
    return keys, f"`{name}` {wanted}; it is {fault['input']!r:.80}", None


def _written_keys(path: Iterable[Any], settings: Any) -> list[Any]:
    keys = []
    for key in path:
        if (isinstance(settings, dict) and key in settings) or (isinstance(settings, list) and isinstance(key, int)):
            keys.append(key)
            settings = settings[key]
    return keys


def _nearest_key(schema: type[BaseModel], path: tuple[Any, ...]) -> str:
    sections = {name: _section(field.annotation) for name, field in schema.model_fields.items()}
    for key in path[:-1]:
        if key in schema.model_fields:
            schema = _section(schema.model_fields[key].annotation) or schema
    wrong = str(path[-1])
    homes = [f"`{name}.{wrong}`" for name, section in sections.items() if section and wrong in section.model_fields]
    return f"Did you mean {homes[0]}?" if homes else suggest(wrong, schema.model_fields)


def _section(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section, typing.get_args(annotation))), None)

"""Read YAML the way people mean it, and explain what is wrong with it."""

import codecs
import copy
import re
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from globalpointer_ner.config.schema import Config, Source
from globalpointer_ner.errors import ConfigError, first_line, suggest

MAX_CONFIG_BYTES = 1_000_000
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """YAML 1.2 scalars, so `no` is Norwegian and `2e-5` a number; a repeated key is an error."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_YAML_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nested over {MAX_YAML_DEPTH} deep", problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, _ in node.value:
                if str(key.value) in seen:
                    problem = f"`{key.value}` appears twice; merge the two"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(str(key.value))
        return node


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"^(?:{_pattern})$"), None)


def load_config(path: str | Path, overrides: Iterable[str] | Mapping[str, Any] = ()) -> Config:
    """Read a config file. `overrides` are `KEY=VALUE` strings, or a mapping of dotted keys to values."""
    path = Path(path).expanduser()
    changes = dict(overrides) if isinstance(overrides, Mapping) else dict(map(parse_override, overrides))
    written, root = _read(path)
    settings = apply_overrides({"output_dir": f"runs/{path.stem}", **written}, changes)
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        keys, message, hint = _explain(error, Config, settings)
        dotted = ".".join(map(str, keys))
        override = next((key for key in changes if f"{dotted}.".startswith(f"{key}.") or key.startswith(dotted)), None)
        location = f"--set {override}" if override and keys else f"{path}:{_line_of(root, keys)}"
        raise ConfigError(message, location, hint) from None


def parse_source(path: str, options: Mapping[str, Any]) -> Source:
    """A source from a command line's path and reading options."""
    settings = {**options, "path": path}
    try:
        return Source.model_validate(settings)
    except ValidationError as error:
        _, message, hint = _explain(error, Source, settings)
        raise ConfigError(message, "reading options", hint) from None


def read_yaml(path: Path) -> dict[str, Any]:
    return _read(path)[0]


def parse_override(override: str) -> tuple[str, Any]:
    key, equals, value = override.partition("=")
    if not equals or not key.strip():
        raise ConfigError("expected KEY=VALUE", override, "For example: training.epochs=3")
    return key.strip(), _parse(value, override)[0]


def apply_overrides(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    changed = copy.deepcopy(dict(settings))
    for dotted, value in changes.items():
        *parents, last = dotted.split(".")
        section = changed
        for key in parents:
            inner = section.get(key)
            if isinstance(inner, list):
                raise ConfigError(f"`{key}` is a list", f"--set {dotted}", "Set the whole list instead.")
            if not isinstance(inner, dict):
                # `--set data.train.sample=300` should work on a source written as a bare path.
                section[key] = {"path": inner} if isinstance(inner, str) else {}
            section = section[key]
        section[last] = copy.deepcopy(value)
    return changed


def _read(path: Path) -> tuple[dict[str, Any], yaml.Node | None]:
    try:
        with path.open("rb") as stream:
            raw = stream.read(MAX_CONFIG_BYTES + 1)
        if len(raw) > MAX_CONFIG_BYTES:
            raise ConfigError(f"over {MAX_CONFIG_BYTES:,} bytes, too large for a config", str(path), "Is it data?")
        text = raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror}", str(path), "`gpner init` writes a config.") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ConfigError("is not UTF-8", f"{path}:{line}", "Save the config as UTF-8.") from None
    settings, root = _parse(text, str(path))
    if not isinstance(settings, dict):
        raise ConfigError("should be a YAML mapping of settings", str(path), "`gpner init` writes a config.")
    return settings, root


def _parse(text: str, name: str) -> tuple[Any, yaml.Node | None]:
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        _limit_size(root, name)
        return (loader.construct_document(root) if root else None), root
    except yaml.MarkedYAMLError as error:
        place = f"{name}:{error.problem_mark.line + 1}" if error.problem_mark and "\n" in text else name
        hint = "Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else None
        raise ConfigError(f"invalid YAML: {error.problem}", place, hint) from None
    except (yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"invalid YAML: {first_line(error)}", name) from None


def _limit_size(root: yaml.Node | None, name: str) -> None:
    """Aliases let a short file stand for a huge or endless value."""
    pending = [root]
    for _ in range(MAX_YAML_VALUES):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.MappingNode):
            pending.extend(part for pair in node.value for part in pair)
        elif isinstance(node, yaml.SequenceNode):
            pending.extend(node.value)
        if len(pending) > MAX_YAML_VALUES:
            break
    raise ConfigError(f"expands to over {MAX_YAML_VALUES:,} values", name, "Remove the aliases that repeat others.")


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


def _line_of(node: yaml.Node | None, keys: list[Any]) -> int:
    line = 0
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            name, node = next((pair for pair in node.value if pair[0].value == str(key)), (None, None))
            line = name.start_mark.line if name else line
        elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            line = node.start_mark.line if node else line
    return line + 1

"""Read and write YAML with PyYAML, within limits, and remember the line of each key.

PyYAML types plain values as YAML 1.1 does, in which `no` is false and `2e-5` is text. The loader here types them much
as YAML 1.2 does. The dumper quotes whatever either would take for something other than text.
"""

import re
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, MarkedYAMLError, Node, SequenceNode
from yaml.reader import ReaderError

from globalpointer_ner.errors import ConfigError, first_line

MAX_CONFIG_BYTES = 1_000_000
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 100_000
_TAG = "tag:yaml.org,2002:"
# Any other plain value is text. No setting is a date or has a leading zero, so `2031-05-01` and `007` are names.
_PLAIN_TYPES = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(0|[1-9][0-9_]*)",
    "float": (
        r"[-+]?[0-9][0-9_]*(\.[0-9_]*([eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)"
        r"|[-+]?\.[0-9][0-9_]*([eE][-+][0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
    ),
    "merge": "<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {}
    _depth = 0

    def compose_node(self, parent: Node | None, index: Any) -> Node:
        self._depth += 1
        if self._depth > MAX_YAML_DEPTH:
            raise MarkedYAMLError(problem=f"nested over {MAX_YAML_DEPTH} deep", problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def scan_to_next_token(self) -> None:
        """Between brackets a tab is a space, as in JSON."""
        super().scan_to_next_token()
        while self.flow_level and self.peek() == "\t":
            self.forward()
            super().scan_to_next_token()

    def scan_plain(self) -> Any:
        """PyYAML would end a value between brackets at a `?`, as in `[part?.csv]`, so its scanner is shown a letter."""
        peek = self.peek
        vars(self)["peek"] = lambda index=0: peek(index).replace("?", "q")
        try:
            return super().scan_plain()
        finally:
            del vars(self)["peek"]


class _Dumper(yaml.SafeDumper):
    event: Any

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        """Only double quotes keep every character: between single ones, U+0085 reads back as a space."""
        return super().choose_scalar_style() if self.event.value.isprintable() else '"'


for _name, _pattern in _PLAIN_TYPES.items():
    for _resolver in (_Loader, _Dumper):
        _resolver.add_implicit_resolver(_TAG + _name, re.compile(rf"({_pattern})\Z"), None)


def dump_yaml(value: Any, *, inline: bool = False) -> str:
    """YAML that reads back equal, with `parse_yaml` and with plain PyYAML.

    Args:
        inline: Write one line without its end, to stand after a key.
    """
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": MAX_CONFIG_BYTES}
    if inline:  # Alone, a plain value would get a line that ends the document.
        return yaml.dump([value], Dumper=_Dumper, default_flow_style=True, **options).rstrip()[1:-1]
    return yaml.dump(value, Dumper=_Dumper, **options)


def read_mapping(path: Path) -> tuple[dict[str, Any], Node | None]:
    """The mapping in a YAML file, and its tree of nodes."""
    try:
        with path.open("rb") as stream:
            raw = stream.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot be read: {error.strerror}", str(path), "`gpner init` writes a config.") from None
    if len(raw) > MAX_CONFIG_BYTES:
        raise ConfigError(f"over {MAX_CONFIG_BYTES:,} bytes, too large for a config", str(path), "Is it data?")
    settings, root = parse_yaml(raw, str(path))
    if not isinstance(settings, dict):
        raise ConfigError("should be a YAML mapping of settings", str(path), "`gpner init` writes a config.")
    return settings, root


def parse_yaml(text: str | bytes, name: str) -> tuple[Any, Node | None]:
    """The value, and its tree of nodes. Bytes are UTF-8, or UTF-16 with a byte-order mark."""
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        _check_keys_and_size(root, name)
        return (loader.construct_document(root) if root else None), root
    except MarkedYAMLError as error:
        has_lines = isinstance(text, bytes) or "\n" in text
        location = f"{name}:{error.problem_mark.line + 1}" if error.problem_mark and has_lines else name
        hint = "Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else None
        raise ConfigError(f"invalid YAML: {error.problem}", location, hint) from None
    # PyYAML lets Python's own errors through from a value with an explicit tag, such as `!!int x`.
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        if isinstance(error, ReaderError) and isinstance(text, bytes) and error.encoding != "unicode":
            line = text.count(b"\n", 0, error.position) + 1
            raise ConfigError("is not UTF-8", f"{name}:{line}", "Save the config as UTF-8.") from None
        raise ConfigError(f"invalid YAML: {first_line(error)}", name) from None


def line_of(node: Node | None, keys: list[Any]) -> int:
    """The line, from 1, of the deepest of these nested keys that is written."""
    line = 0
    for key in keys:
        if isinstance(node, MappingNode):
            name, node = next((pair for pair in node.value if pair[0].value == str(key)), (None, None))
            line = name.start_mark.line if name else line
        elif isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            line = node.start_mark.line if node else line
    return line + 1


def bare_keys(root: Node | None) -> dict[str, int]:
    """The top-level keys that have nothing after their colon, not even `null`, each with its line."""
    pairs = root.value if isinstance(root, MappingNode) else []
    bare = (key for key, value in pairs if value.tag == f"{_TAG}null" and not value.value)
    return {key.value: key.start_mark.line + 1 for key in bare}


def _check_keys_and_size(root: Node | None, name: str) -> None:
    """Refuse a repeated key, and aliases that let a short file stand for a huge or endless value."""
    pending = [root]
    for _ in range(MAX_YAML_VALUES):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, MappingNode):
            _refuse_repeated_key(node)
            pending.extend(part for pair in node.value for part in pair)
        elif isinstance(node, SequenceNode):
            pending.extend(node.value)
        if len(pending) > MAX_YAML_VALUES:
            break
    raise ConfigError(f"expands to over {MAX_YAML_VALUES:,} values", name, "Remove the aliases that repeat others.")


def _refuse_repeated_key(mapping: MappingNode) -> None:
    seen = set()
    for key in (key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)):
        if key.value in seen:
            raise MarkedYAMLError(problem=f"`{key.value}` appears twice; merge the two", problem_mark=key.start_mark)
        seen.add(key.value)

"""Rasa's training data in YAML or Markdown: the examples of each intent, with their entities marked within them."""

import re
from collections.abc import Iterator
from dataclasses import replace

import yaml

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.inline import read_marked
from globalpointer_ner.io.reading import Reading

_HEADING = re.compile(r"## *(intent|synonym|regex|lookup): *(.*)")
_YAML_SECTION = re.compile(r"(?:^|[\r\n])(nlu|stories|rules): *(#.*)?[\r\n]")
_YAML_BLOCK = re.compile(r"\s(intent|synonym|regex|lookup):")
# Rasa's own rule, which is laxer than what tells marked text from Markdown: a label may be anything.
_MARK = re.compile(
    r"\[(?P<mention>[^\[\]]+)\](?:\((?P<label>[^:)]+)(?::[^)]*)?\)|(?P<objects>\{[^}]+\}+|\[\s*\{[^\[\]]*\]))"
)
_NOT_AN_INTENT = "a synonym, regex or lookup table is not a text; left out"


def fits(file: File, reading: Reading) -> bool:
    """Stories and rules count, since they lie in the same folder as the examples."""
    return _is_markdown(file) or bool(_YAML_SECTION.search(file.start) and _YAML_BLOCK.search(file.start))


def read(file: File, reading: Reading) -> Iterator[Document]:
    reading.say("Rasa", "a document for each example of an intent")
    examples = _markdown_examples if _is_markdown(file) else _yaml_examples
    for intent, number, example in examples(file, reading):
        try:
            yield replace(read_marked(example, _MARK, reading.at(number), reading), extra={"intent": intent})
        except DataError as error:
            reading.findings.fail(error)


def _is_markdown(file: File) -> bool:
    return bool(_HEADING.match(re.sub(r"(?s)\A(<!--.*?-->\s*)+", "", file.start)))


def _markdown_examples(file: File, reading: Reading) -> Iterator[tuple[str, int, str]]:
    """Each example, after its intent and its line."""
    intent = None
    for number, line in file.lines():
        if heading := _HEADING.match(line):
            intent = heading[2].strip() if heading[1] == "intent" else None
            if intent is None:
                reading.findings.notice("not an intent", reading.at(number), _NOT_AN_INTENT)
        elif intent is not None and (example := re.sub(r"^\s*[-*+]|<!--.*?-->", "", line).strip()):
            yield intent, number, example


def _yaml_examples(file: File, reading: Reading) -> Iterator[tuple[str, int, str]]:
    """Each example, after its intent and its line."""
    try:
        root = yaml.compose(file.whole(), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise DataError(f"invalid YAML: {getattr(error, 'problem', error)}", reading.at(line), "Correct it.") from None
    blocks = _items(_fields(root).get("nlu"))
    if not blocks:
        reading.findings.notice("no examples", reading.name, "passed over, as it has no `nlu` examples")
    for block in blocks:
        fields = _fields(block)
        if not isinstance(fields.get("intent"), yaml.ScalarNode):
            reading.findings.notice("not an intent", reading.at(block.start_mark.line + 1), _NOT_AN_INTENT)
            continue
        for number, example in _examples(fields.get("examples")):
            yield fields["intent"].value, number, example


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    """A list's items. One that aliases repeat is given once."""
    return list(dict.fromkeys(node.value)) if isinstance(node, yaml.SequenceNode) else []


def _examples(node: yaml.Node | None) -> Iterator[tuple[int, str]]:
    """Each example with its line. They are the lines of one block of text, or a list."""
    if isinstance(node, yaml.ScalarNode):
        for number, line in enumerate(node.value.split("\n"), node.start_mark.line + 2):
            if example := line.strip().removeprefix("-").strip():
                yield number, example
    for item in _items(node):
        text = _fields(item).get("text", item)
        if isinstance(text, yaml.ScalarNode):
            yield text.start_mark.line + 1, text.value.strip()

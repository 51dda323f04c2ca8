"""What a Label Studio labelling config asks for: which field to tag, and under which names to answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from globalpointer_ner.errors import ConfigError

# Each can repeat a task's entities in the reply, so their number is bounded.
MAX_CONTROLS = 20
_PLACE = "The labelling config"
_EXAMPLE = (
    'It should be like <View><Labels name="label" toName="text"><Label value="PER"/></Labels>'
    '<Text name="text" value="$text"/></View>.'
)


@dataclass(frozen=True)
class Control:
    """A `<Labels>` tag, and the `<Text>` tag that it marks.

    Attributes:
        field: Where a task's `data` has the text, such as `text` or `mail.parts[0]`.
        labels: From the model's name for a label to the config's, for those that this tag offers.
    """

    from_name: str
    to_name: str
    field: str
    labels: Mapping[str, str]


def read_controls(config: str, labels: Sequence[str]) -> list[Control]:
    """The tags that mark spans of plain text, in order. `labels` are the model's."""
    root = _parse(config)
    texts = {tag.get("name"): tag for tag in root.iter("Text")}
    pairs = [
        (tag, target)
        for tag in root.iter("Labels")
        for name in tag.get("toName", "").split(",")
        if tag.get("name") and name.strip() and (target := texts.get(name.strip())) is not None
    ]
    if not pairs:
        raise ConfigError("has no <Labels> tag whose toName is a <Text> tag", _PLACE, _EXAMPLE)
    if len(pairs) > MAX_CONTROLS:
        raise ConfigError(f"has over {MAX_CONTROLS} <Labels> tags on text", _PLACE, "Put the labels in fewer tags.")
    controls: list[Control] = []
    for tag, text in pairs:
        # Of two tags on one text that offer a label, the first gets its entities.
        taken = {label for control in controls if control.to_name == text.attrib["name"] for label in control.labels}
        offered = _offered(tag, [label for label in labels if label not in taken])
        if offered or len(pairs) == 1:
            controls.append(Control(tag.attrib["name"], text.attrib["name"], _field(text), offered))
    return controls


def text_at(data: Mapping[str, Any], field: str) -> str | None:
    """A task's text, or None if it has none there."""
    value: Any = data
    for key in [field] if field in data else re.findall(r"[^.\[\]]+", field):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict) or key not in value:
            return None
        value = value[key]
    return value if isinstance(value, str) else None


def _parse(config: str) -> Element:
    try:
        root: Element = fromstring(config.strip(), forbid_dtd=True)
    except DefusedXmlException:
        raise ConfigError("has a DOCTYPE, and entities are not read", _PLACE, "Remove it.") from None
    except (ParseError, ValueError) as error:
        raise ConfigError(f"is not XML ({error})", _PLACE, _EXAMPLE) from None
    return root


def _field(text: Element) -> str:
    """The field of a task's data that a `<Text>` tag shows."""
    name = text.attrib["name"]
    value = text.get("value", "").strip()
    if text.get("valueType", "").lower() == "url":
        hint = "Import the texts themselves, and remove valueType."
        raise ConfigError(f"takes the text {name!r:.60} from an address, and gpner fetches none", _PLACE, hint)
    if not re.fullmatch(r"\$[^\s$]+", value):
        hint = 'Offsets need the text to be one field and nothing more, as in value="$text".'
        raise ConfigError(f"gives the text {name!r:.60} the value {value!r:.60}", _PLACE, hint)
    return value[1:]


def _offered(tag: Element, labels: Sequence[str]) -> dict[str, str]:
    """The tag's name for each of the model's labels that it offers.

    A label is found in a `predicted_values` list, or else by its alias or value, or else by these in any case.
    """
    listed: dict[str, str] = {}
    named: dict[str, str] = {}
    for choice in tag.iter("Label"):
        # Label Studio stores the alias where there is one.
        if stored := choice.get("alias") or choice.get("value"):
            listed |= {name.strip(): stored for name in choice.get("predicted_values", "").split(",")}
            named |= {choice.get("value", stored): stored, stored: stored}
    names = {name.casefold(): stored for name, stored in named.items()} | named | listed
    # With value="$field", each task brings labels of its own, and Label Studio accepts any.
    open_ended = tag.get("value", "").startswith("$")
    found = {label: names.get(label) or names.get(label.casefold()) for label in labels}
    return {label: stored or label for label, stored in found.items() if stored or open_ended}

"""XML with offsets into a text: UIMA's XMI, which INCEpTION writes, and the stand-off tags of i2b2 and MAE."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from globalpointer_ner.documents import Document
from globalpointer_ner.errors import DataError, first_line
from globalpointer_ner.io.entities import UNLABELLED, Entities, entities_from_annotations
from globalpointer_ner.io.files import File
from globalpointer_ner.io.formats.layers import NO_FEATURE, Feature, choose_feature
from globalpointer_ner.io.formats.span_lists import read_annotations, span_keys
from globalpointer_ner.io.offsets import Annotation, misfits, typed
from globalpointer_ner.io.reading import Reading

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_XMI = "{http://www.omg.org/XMI}"
_MAIN_VIEW = "_InitialView"
_NOT_FEATURES = ("sofa", "begin", "end", f"{_XMI}id")
# DKPro's named entities have subtypes, such as `Person`, in their namespace.
_NAMED_ENTITIES = "/dkpro/core/api/ner/type.ecore}"
# XML 1.1 allows control characters, such as a PDF's form feeds, and Python's parser knows only 1.0. So they pass
# through it as the 32 code points that Unicode keeps for such use.
_CONTROL_REFERENCE = re.compile(r"&#(?:0*([1-8]|1[124-9]|2\d|3[01])|x0*([1-8bcef]|1[\da-f]));", re.IGNORECASE)
_STAND_INS = 0xFDD0
_CONTROL_CHARACTERS = {_STAND_INS + code: code for code in range(32)}


def fits_xmi(file: File, reading: Reading) -> bool:
    return file.start.startswith("<") and "http:///uima/cas.ecore" in file.start


def read_xmi(file: File, reading: Reading) -> Iterator[Document]:
    """The one document of a file. Its text is that of the main view, and its offsets count UTF-16 units."""
    root = _parse(_CONTROL_REFERENCE.sub(_stand_in, file.whole()), file.name)
    views = [element for element in root if _name(element) == "Sofa" and "sofaString" in element.attrib]
    view = next((each for each in views if each.get("sofaID") == _MAIN_VIEW), next(iter(views), None))
    if view is None:
        raise DataError("has no `Sofa` element with a text", reading.name, "Export the document as UIMA CAS XMI.")
    reading.say("UIMA XMI")
    reading.set_options(offsets=reading.source.offsets or "utf16")
    text = view.attrib["sofaString"].translate(_CONTROL_CHARACTERS)
    elements = [each for each in root if "end" in each.attrib and each.get("sofa") in (None, view.get(f"{_XMI}id"))]
    entities = _xmi_entities(text, elements, reading) if reading.labels else UNLABELLED
    yield Document(text, entities.spans, Path(reading.name).stem, location=reading.name, entity_fields=entities.fields)


def fits_standoff(file: File, reading: Reading) -> bool:
    has_text = file.start.startswith("<") and re.search("<text>", file.start, re.IGNORECASE)
    return bool(
        has_text and re.search(r"<tags[\s/>]|\s(start|begin|spans)=[\"']\d|<phi type=", file.start, re.IGNORECASE)
    )


def read_standoff(file: File, reading: Reading) -> Iterator[Document]:
    """A document for each element that has a `TEXT`. An entity has offsets, or is a `PHI` within the text."""
    content = file.whole()
    root = _parse(content, file.name)
    reading.say("XML, with text in `TEXT` and offsets in attributes")
    count = 0
    for parent in root.iter():
        for element in (child for child in parent if _name(child).lower() == "text"):
            count += 1
            text = "".join(element.itertext())
            entities = UNLABELLED
            if reading.labels:
                items = filter(None, (_standoff_item(each, reading) for each in parent.iter()))
                annotations = read_annotations(items, text, reading.name, reading.source.span_fields)
                annotations += _inline_annotations(element)
                if "\r\n" in content:
                    text = _with_line_ends_that_fit(text, [typed(each, reading.name) for each in annotations])
                entities = entities_from_annotations(reading, text, annotations, reading.name)
            name = parent.get("id") or parent.get("ID") or (Path(reading.name).stem if parent is root else None)
            yield Document(text, entities.spans, name, location=reading.name, entity_fields=entities.fields)
    if not count:
        raise DataError("has no `TEXT` element", reading.name, "docs/data.md lists the kinds of XML that are read.")


def _with_line_ends_that_fit(text: str, annotations: list[Annotation]) -> str:
    """The text, with the CRLFs that parsing made LFs put back if its mentions show that the offsets count them."""
    quoted = [each for each in annotations if each.mention and each.has_offsets]
    return min(text, text.replace("\n", "\r\n"), key=lambda candidate: misfits(candidate, quoted))


def _stand_in(reference: re.Match[str]) -> str:
    return chr(_STAND_INS + (int(reference[1]) if reference[1] else int(reference[2], 16)))


def _parse(content: str, name: str) -> "Element":
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(content.lstrip())
    except ElementTree.ParseError as error:
        raise DataError(f"invalid XML: {error}", f"{name}:{error.position[0]}", "Export it again.") from None
    except DefusedXmlException as error:
        raise DataError(f"defines XML entities: {first_line(error)}", name, "Remove its DOCTYPE.") from None
    return root


def _name(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


def _layer(element: "Element") -> str:
    return "NamedEntity" if _NAMED_ENTITIES in element.tag else _name(element)


def _feature_values(element: "Element") -> dict[str, str]:
    return {name: value for name, value in element.attrib.items() if value and name not in _NOT_FEATURES}


def _xmi_entities(text: str, elements: list["Element"], reading: Reading) -> Entities:
    spans = [element for element in elements if "Governor" not in element.attrib]  # A relation has offsets too.
    features = {
        Feature(_layer(element), name, "/custom" in element.tag, used=True): None
        for element in spans
        for name in _feature_values(element) or [NO_FEATURE]
    }
    with_features = {each.layer for each in features if each.feature}
    # XMI leaves out a layer that has no annotations, so that a text with none has no sign of being labelled.
    chosen = choose_feature([each for each in features if each.feature or each.layer not in with_features], reading)
    if chosen is None:
        return UNLABELLED
    annotations = []
    for element in (each for each in spans if _layer(each) == chosen.layer):
        fields = _feature_values(element)
        if label := fields.pop(chosen.feature, None) if chosen.feature else chosen.layer:
            annotations.append(Annotation(element.get("begin", 0), element.get("end"), label, fields=fields))
        else:
            reading.findings.warn("no label", reading.name, "a span has no label; left out")
    return entities_from_annotations(reading, text, annotations, reading.name)


def _inline_annotations(text: "Element") -> Iterator[Annotation]:
    """The elements within a text that have a `TYPE`, as in i2b2's data of 2006."""
    start = len(text.text or "")
    for child in text:
        end = start + sum(map(len, child.itertext()))
        if "TYPE" in child.attrib:
            yield Annotation(start, end, child.attrib["TYPE"])
        start = end + len(child.tail or "")


def _standoff_item(element: "Element", reading: Reading) -> dict[str, Any] | None:
    """An element as a span's record. Its own name is the label, unless an attribute has one."""
    item: dict[str, Any] = {name: value for name, value in element.attrib.items() if value}
    if spans := item.pop("spans", None):
        if not (match := re.fullmatch(r"(\d+)~(\d+)", spans)):
            message = f"{_name(element)} at {spans!r:.40} is not one stretch of text, which a span must be; left out"
            reading.findings.warn("discontinuous", reading.name, message)
            return None
        item |= {"start": match[1], "end": match[2]}
    keys = span_keys(tuple(item), reading.source.span_fields)
    if keys.start not in item:
        return None
    return item if keys.label in item else item | {keys.label or "label": _name(element)}

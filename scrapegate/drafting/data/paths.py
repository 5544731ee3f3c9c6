"""Paths into JSON, and XML in the shape of JSON, so that one search serves APIs and feeds."""

import re
from typing import Any

from lxml import etree

from scrapegate.page.markup import Element
from scrapegate.repair.suggest.naming import words_of

# Keys, and indexes into arrays.
Path = tuple[str | int, ...]

MAX_DEPTH = 12
# Begins a step that is no key, and is written into a JSON path as it stands.
VERBATIM = "\0"
# The steps to each member of an object that is keyed by id, and from there to its key.
ANY_KEY, OWN_KEY = f"{VERBATIM}.*", f"{VERBATIM}.~"
# The key of an XML element's own text.
TEXT = "."

# Attributes that say what an element holds, as in `<link rel="enclosure">` and `<param name="Colour">`.
_QUALIFIERS = {"link": "rel", "param": "name", "field": "name", "attribute": "name", "property": "name"}


def xml_as_data(element: Element, depth: int = 0) -> Any:
    """An element's text, or an object whose keys are steps of XPath. Children with one tag are an array."""
    if depth > MAX_DEPTH or element.get("type") == "xhtml" or not (len(element) or element.attrib):
        return "".join(element.itertext()) if len(element) else element.text
    data: dict[str, Any] = {f"@{name}": text for name, text in element.items() if "{" not in name}
    if (element.text or "").strip():
        return data | {TEXT: "".join(element.itertext())}
    for child in element.iterchildren(etree.Element):
        data.setdefault(_step(child), []).append(xml_as_data(child, depth + 1))
    return data


def _step(element: Element) -> str:
    # The parser has put each prefix in the place of its namespace.
    tag = str(element.tag).removeprefix("{").replace("}", ":")
    attribute = _QUALIFIERS.get(tag, "")
    if attribute and (text := element.get(attribute)) and '"' not in text:
        return f'{tag}[@{attribute}="{text}"]'
    return f"{tag}[not(@rel)]" if tag == "link" and element.get("href") else tag


def json_path(path: Path) -> str:
    def spelt(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        if step.startswith(VERBATIM):
            return step.removeprefix(VERBATIM)
        quote = '"' if "'" in step else "'"
        return f".{step}" if re.fullmatch(r"@?[^\W\d][\w:-]*", step) else f"[{quote}{step}{quote}]"

    return "".join(map(spelt, path)).removeprefix(".") or "$"


def xpath(path: Path) -> str:
    return "/".join(str(step) for step in path if step != TEXT) or "."


def words_in(path: Path) -> str:
    """The words of all the keys, in lower case and between spaces."""
    return " ".join(word for step in path if isinstance(step, str) for word in words_of(step))

"""From an anchor to its candidates: each match goes through `path`, `match`, `map` and `parser`."""

from decimal import Decimal

from lxml import etree
from msgspec.structs import replace

from scrapegate.anchors import Anchor, Match
from scrapegate.anchors.base import captures
from scrapegate.anchors.python import from_python
from scrapegate.hooks import HookError
from scrapegate.jsonpath import Node, follow
from scrapegate.markup.jsontext import parse_block
from scrapegate.markup.schema import Written
from scrapegate.scope import Scope
from scrapegate.surroundings import find_in_scope, keep_nearest, set_aside
from scrapegate.values import clean, is_blank

# Where a path ends at an object, such as a Brand or a QuantitativeValue, these hold its value.
_VALUE_KEYS = ("@value", "value", "name", "url", "contentUrl")


def find_matches(anchor: Anchor, scope: Scope) -> list[Match]:
    """Everything that the anchor matched. Those not `skipped` are candidates, with a scalar or a `problem`."""
    return find_in_scope(anchor, scope, _find) if anchor.scope else _find(anchor, scope)


def find_raw(anchor: Anchor, scope: Scope) -> list[Match]:
    """The matches before they are made scalars. A JSON object here may be an item."""
    try:
        matches = list(anchor.find(scope))
    except etree.XPathError as error:
        return [Match("", problem=f"the XPath fails: {error}")]
    except RecursionError:
        return [Match("", problem="the data is nested too deeply")]
    if matches and anchor.outside:
        set_aside(matches, anchor.outside, scope)
    if anchor.path:
        matches = [inner for match in matches for inner in _inside(match, anchor.path)]
    return matches


def _find(anchor: Anchor, scope: Scope) -> list[Match]:
    matches = find_raw(anchor, scope)
    if not matches:
        return matches
    for match in matches:
        _make_scalar(match)
    for option, apply in _STEPS:
        if getattr(anchor, option):
            matches = [
                result
                for match in matches
                for result in ([match] if match.skipped or match.problem else apply(match, anchor))
            ]
    for match in matches:
        if isinstance(match.raw, str) and not match.problem and is_blank(match.raw):
            match.skipped = "blank"
    if anchor.near:
        keep_nearest(matches, anchor.near, scope)
    return matches


def _inside(match: Match, path: str) -> list[Match]:
    if match.skipped or match.problem:
        return [match]
    try:
        values = parse_block(match.raw) if isinstance(match.raw, str) else [match.raw]
    except ValueError as error:
        return [replace(match, problem=f"it is not valid JSON: {error}")]
    return [Match.of(node, match.element) for value in values for node in follow(Node(value), path)]


def _make_scalar(match: Match) -> Match:
    raw = match.raw
    if isinstance(raw, dict):
        node = Node(raw, match.holder)
        inner = next((value for key in _VALUE_KEYS if (value := node.get(key)) is not None), raw)
        if "@type" in raw or "@value" in raw:
            match.holder, raw = node, inner
        if isinstance(raw, Written):
            match.element, match.typed, raw = raw.element, raw.typed or None, raw.text
    if isinstance(raw, str):
        # A URL is the one text that cleaning would change the meaning of.
        match.raw = (
            raw.strip()
            if raw.startswith(("http", "/")) and raw.isprintable() and " " not in raw
            else clean(raw)
        )
    elif raw is None or raw in ({}, []):
        match.raw, match.skipped = "", "blank"
    elif isinstance(raw, int | Decimal):
        match.raw = raw
    else:
        match.raw = (
            f"{{{clean(', '.join(map(str, raw)))[:200]}}}" if isinstance(raw, dict) else type(raw).__name__
        )
        match.problem = (
            f"it is no single value but {'an object' if isinstance(raw, dict) else 'a'} {match.raw}"
        )
    return match


def text_of(raw: object) -> str:
    return raw if isinstance(raw, str) else str(raw).lower() if isinstance(raw, bool) else str(raw)


def _matched(match: Match, anchor: Anchor) -> list[Match]:
    found = captures(anchor.match or "", text_of(match.raw), match)
    return list(map(_make_scalar, found)) or [replace(match, skipped=f"no match for {anchor.match}")]


def _mapped(match: Match, anchor: Anchor) -> list[Match]:
    key = text_of(match.raw).casefold()
    if key not in anchor.mapping:
        return [match]
    if (value := anchor.mapping[key]) is None:
        return [replace(match, skipped="blank")]
    return [replace(match, raw=value, typed=True)]


def _parsed(match: Match, anchor: Anchor) -> list[Match]:
    assert anchor.parser is not None
    if is_blank(text := text_of(match.raw)):
        return [match]
    try:
        return [_make_scalar(from_python(value, match)) for value in anchor.parser(text)]
    except HookError as error:
        return [replace(match, problem=str(error))]


_STEPS = (("match", _matched), ("map", _mapped), ("parser", _parsed))

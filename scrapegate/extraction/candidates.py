"""From an anchor to its candidates: each match goes through `path`, `strip_html`, `match`, `map` and `parser`."""

from decimal import Decimal

from lxml import etree
from msgspec.structs import replace

from scrapegate.anchors import Anchor, Match
from scrapegate.anchors.base import BLANK, HIDDEN, UNMATCHED, captures
from scrapegate.anchors.elements import NamedAnchor
from scrapegate.anchors.python import from_python
from scrapegate.config.hooks import HookError, HookFunction
from scrapegate.config.patterns import SlowPattern
from scrapegate.extraction.surroundings import by_distance, find_in_scope, is_shown, narrow, skip_by_context
from scrapegate.page.document import Scope
from scrapegate.page.jsonpath import JsonNode, follow
from scrapegate.page.markup.jsontext import parse_block
from scrapegate.page.markup.visible import stripped_html
from scrapegate.values.text import clean, is_blank


def find_matches(anchor: Anchor, scope: Scope) -> list[Match]:
    """Everything that the anchor matched. A match that is not `skipped` has a scalar value or a `problem`."""
    stalled = scope.document.stalled
    if stalled and anchor.name in stalled:
        return [Match("", problem=stalled[anchor.name])]
    try:
        return find_in_scope(anchor, scope, _find) if anchor.scope else _find(anchor, scope)
    except SlowPattern as error:
        stalled[anchor.name] = str(error)
        return [Match("", problem=str(error))]


def find_raw(anchor: Anchor, scope: Scope) -> list[Match]:
    """The matches before `match`, `map` and `parser`. They may be JSON objects, which can serve as items."""
    try:
        matches = list(anchor.find(scope))
    except etree.XPathError as error:
        return [Match("", problem=f"the XPath fails: {error}")]
    except RecursionError:
        return [Match("", problem="the data is nested too deeply")]
    if anchor.path:
        matches = [inner for match in matches for inner in _inside(match, anchor.path)]
    return matches


def _find(anchor: Anchor, scope: Scope) -> list[Match]:
    if anchor.near and isinstance(anchor, NamedAnchor) and not anchor.path:
        # A page may have hundreds of prices, and those beyond the nearest need not be read.
        matches: list[Match] = []
        for elements in by_distance(anchor.elements(scope), anchor, scope):
            matches += (nearest := _refined(anchor.read(elements, scope), anchor))
            if any(map(is_shown, nearest)):
                break
    elif matches := find_raw(anchor, scope):
        matches = _refined(matches, anchor)
    if matches and (anchor.near or anchor.not_named):
        narrow(matches, anchor, scope)
    if anchor.in_context:
        skip_by_context(matches, anchor, scope)
    return matches


def _refined(matches: list[Match], anchor: Anchor) -> list[Match]:
    matches = [
        _make_scalar(anchor.value_in(match) if isinstance(match.raw, dict) else match) for match in matches
    ]
    if anchor.match or anchor.map or anchor.parser or anchor.strip_html:
        for match in matches:
            match.original = text_of(match.raw)
            if anchor.strip_html and isinstance(match.raw, str):
                match.raw = clean(stripped_html(match.raw))
    if anchor.match:
        matches = [part for match in matches for part in _matched(match, anchor.match)]
    if anchor.map:
        matches = [_mapped(match, anchor.mapping) for match in matches]
    if anchor.parser:
        matches = [value for match in matches for value in _parsed(match, anchor.parser)]
    for match in matches:
        if isinstance(match.raw, str) and not match.problem and is_blank(match.raw):
            match.skipped = BLANK
    return matches


def _inside(match: Match, path: str) -> list[Match]:
    if match.skipped or match.problem:
        return [match]
    try:
        values = parse_block(match.raw) if isinstance(match.raw, str) else [match.raw]
    except ValueError as error:
        return [replace(match, problem=f"it is not valid JSON: {error}")]
    return [Match.of(node, match.element) for value in values for node in follow(JsonNode(value), path)]


def _make_scalar(match: Match) -> Match:
    raw = match.raw
    if isinstance(raw, str):
        match.raw = tidied(raw)
    elif raw is None or raw in ({}, []):
        match.raw, match.skipped = "", BLANK
    elif isinstance(raw, dict):
        match.raw = f"{{{clean(', '.join(map(str, raw)))[:200]}}}"
        match.problem = f"it is an object and no single value; end the path with one of its keys: {match.raw}"
    elif not isinstance(raw, int | Decimal):
        match.raw = type(raw).__name__
        match.problem = f"it is a {match.raw} and no single value"
    return match


def tidied(text: str) -> str:
    """The text cleaned, unless it is a URL, which that could turn into another one."""
    return text if text.startswith(("http", "/")) and text.isprintable() and " " not in text else clean(text)


def text_of(raw: object) -> str:
    """A scalar as text, with booleans spelt as in JSON."""
    if isinstance(raw, str):
        return raw
    return str(raw).lower() if isinstance(raw, bool) else str(raw)


def _matched(match: Match, pattern: str) -> list[Match]:
    if match.problem or match.skipped in (BLANK, HIDDEN):
        return [match]
    found = captures(pattern, text := text_of(match.raw), match)
    if len(found) == 1 and found[0].raw == text and not isinstance(match.raw, bool):
        return [replace(found[0], raw=match.raw)]  # a JSON number stays one
    return list(map(_make_scalar, found)) or [replace(match, skipped=UNMATCHED)]


def _mapped(match: Match, mapping: dict[str, str | None]) -> Match:
    key = text_of(match.raw).casefold()
    if match.skipped or match.problem or key not in mapping:
        return match
    return (
        replace(match, skipped=BLANK)
        if mapping[key] is None
        else replace(match, raw=mapping[key], typed=True)
    )


def _parsed(match: Match, parser: HookFunction) -> list[Match]:
    if match.skipped or match.problem or is_blank(text := text_of(match.raw)):
        return [match]
    try:
        return [_make_scalar(from_python(value, match)) for value in parser(text)]
    except HookError as error:
        return [replace(match, problem=str(error))]

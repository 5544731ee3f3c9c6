"""JSON as pages really embed it. Numbers with a fraction are decimals, never floats."""

import html
import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar
from urllib.parse import unquote

import chompjs
import msgspec

T = TypeVar("T")

_OPTIONS: dict[str, Any] = {"strict": False, "parse_float": Decimal, "parse_constant": lambda _: None}
_decoder = json.JSONDecoder(**_OPTIONS)
_decode_strictly = msgspec.json.Decoder(float_hook=Decimal).decode

# A string or comment that never closes runs to the end, so that no text is searched twice.
_STRING = r""""(?:[^"\\]++|\\.?)*+(?:"|\Z)|'(?:[^'\\]++|\\.?)*+(?:'|\Z)"""
_LEADER = re.compile(
    r"(?:\s|[;,\ufeff]|<!--|-->|<!\[CDATA\[|\]\]>|[}\]]|/\*.*?\*/|//\s*<!\[CDATA\[|//[^\n]*+)*+", re.S
)
_EXPRESSION = r"![01]|void 0|(?:new )?[A-Za-z_$][\w$.]*+(?:\([^()]{0,200}\))?"
_STRING_OR_NAME = re.compile(rf"{_STRING}|(?<=[:,\[])\s*+({_EXPRESSION})(?=\s*[,}}\]])", re.S)
_CONSTANTS = {"!0": "true", "true": "true", "!1": "false", "false": "false"}
_STRING_OR_BRACKET = re.compile(rf"{_STRING}|//[^\n]*+|/\*.*?(?:\*/|\Z)|([{{\[])|([}}\]])", re.S)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|([\"\\/bfnrtu])|(.))", re.S)
_PARSE_CALL = re.compile(
    rf"JSON\.parse\(\s*(?P<encoded>decodeURI(?:Component)?\(\s*)?(?P<text>{_STRING})\s*\)", re.S
)
# Outside strings: a comma too many, and the no-break spaces that editors indent with.
_STRING_OR_STRAY = re.compile(rf"({_STRING})|\xa0|,(?=\s*+,\s*+[\"'])", re.S)


def parse_json(text: str | bytes) -> object:
    """One JSON value and nothing else. Raises ValueError. Bytes that are no UTF-8 become replacement characters."""
    try:
        return _decode_strictly(text)
    except (ValueError, RecursionError, ArithmeticError):
        # Python's own is slower, but takes NaN, line breaks in a string and half of a surrogate pair.
        return _within_limits(
            _decoder.decode, text if isinstance(text, str) else text.decode(errors="replace")
        )


def parse_json_at(text: str, start: int) -> tuple[object, int]:
    """The JSON value at `start`, and its end. Raises ValueError."""
    return _within_limits(_decoder.raw_decode, text, start)


def _within_limits(decode: Callable[..., T], *arguments: object) -> T:
    try:
        return decode(*arguments)
    except RecursionError:
        raise ValueError("it is nested too deeply, past a depth of several hundred levels") from None
    except ArithmeticError:
        raise ValueError("it holds a number out of all range") from None


def parse_block(text: str) -> list[object]:
    """The values of a script or attribute, whatever comments, CDATA marks and semicolons surround them."""
    for _ in range(2):  # templates escape it as HTML, and some do so twice
        if "&" in text[:200] and '"' not in text:
            text = html.unescape(text)
    if text.lstrip().startswith(('"{', '"[')):  # encoded twice
        text = str(parse_json(text))
    values, position = [], 0
    while leader := _LEADER.match(text, position):
        if leader.end() == len(text):
            break
        value, position = parse_literal(text, leader.end())
        values.append(value)
    return values


def parse_literal(text: str, start: int) -> tuple[object, int]:
    """The JavaScript object, array or `JSON.parse("...")` at `start`, and its end. Raises ValueError."""
    if call := _PARSE_CALL.match(text, start):
        inner = _ESCAPE.sub(_json_escape, call["text"][1:-1])
        if call["text"][0] == "'":
            inner = re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', inner)
        written = str(parse_json(f'"{inner}"'))
        return parse_json(unquote(written) if call["encoded"] else written), call.end()
    if not text.startswith(("{", "["), start):
        raise ValueError(f"expected an object or an array at {text[start : start + 20]!r}")
    try:
        return _decoder.raw_decode(text, start)
    except (ValueError, RecursionError, ArithmeticError):
        end = _closing_bracket(text, start)
    literal = _STRING_OR_STRAY.sub(lambda found: found[1] or " ", text[start:end])
    # chompjs would read a variable or a call as a string, which is a value that the page never had.
    literal = _STRING_OR_NAME.sub(
        lambda found: _CONSTANTS.get(found[1], "null") if found[1] else found[0], literal
    )
    return chompjs.parse_js_object(_ESCAPE.sub(_json_escape, literal), loader=_load), end


def _load(text: str, **_: object) -> object:
    return parse_json(text)


def _json_escape(escape: re.Match[str]) -> str:
    if escape[1]:
        return f"\\u00{escape[1]}"
    return escape[0] if escape[2] else f"\\u{ord(escape[3]):04x}" if escape[3].isascii() else escape[3]


def _closing_bracket(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += bool(token[1]) - bool(token[2])
        if not depth:
            return token.end()
    raise ValueError("it is cut off before its closing bracket")

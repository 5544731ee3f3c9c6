"""Fills `{name}` in a listing's URL or body, escaping each value for the place where it goes.

`${NAME}` is a secret, which only the fetcher fills. Values from a site are escaped so that they cannot form
one.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from urllib.parse import quote, quote_plus, unquote_plus

from scrapegate.source.since import Since

Scalar = str | int | float | bool
# None is a parameter with no value yet, such as the cursor of a first page.
Values = Mapping[str, Scalar | Decimal | date | Since | None]

_SECRET = re.compile(r"(\$\{\w+\})")
_PLACEHOLDER = re.compile(
    r"(?<!\$)\{(?P<name>[^\W\d](?:[\w.]|-(?!\d))*)(?P<days>[+-]\d{1,4})?(?::(?P<form>%[^{}]*))?\}"
)
_QUOTE = re.compile(r'(?<!\\)"')
# Stands for a value's `$` until its text has been escaped as a whole. It is a Unicode noncharacter.
_DOLLAR = "\ufdd0"


class _Variable(str):
    """A `${NAME}` that the source file gives as a tile's value. It is passed on as it stands."""


def with_secrets(values: Mapping[str, Scalar]) -> Values:
    return {
        name: _Variable(v) if isinstance(v, str) and _SECRET.fullmatch(v) else v for name, v in values.items()
    }


def names_in(template: object) -> set[str]:
    """The placeholders of a text, or of all the texts in a JSON or form body."""
    if isinstance(template, str):
        return {match["name"] for match in _placeholders(template)}
    parts = (
        template.values() if isinstance(template, dict) else template if isinstance(template, list) else ()
    )
    return {name for part in parts for name in names_in(part)}


def names_in_url(template: str) -> set[str]:
    path, _, query = template.partition("?")
    return names_in([path, *query.split("&")]) if "{" in template else set()


def fill_url(template: str, values: Values, extra: Values | None = None) -> str:
    """Fills the URL, and sets `extra` as query parameters. One whose value is None is left out.

    A placeholder that `values` lacks stays as it is.
    """
    if not extra and "{" not in template:
        return template
    path, mark, query = template.partition("?")
    extra = extra or {}
    pairs = [
        _fill(pair, values, lambda text, _: quote(text, safe=""))
        for pair in (query.split("&") if mark else ())
        if unquote_plus(pair.partition("=")[0]) not in extra and not _is_unset(pair.partition("=")[2], values)
    ]
    pairs += [
        f"{quote(name, safe='[]')}={quote(_text(v), safe='')}" for name, v in extra.items() if v is not None
    ]
    # A value that is a whole URL may bring a query of its own.
    return with_query(_fill(path, values, _escape_path), pairs)


def with_query(url: str, pairs: list[str]) -> str:
    """Adds each `name=value` of `pairs` to the URL's own query, in place of any of that name."""
    if not pairs:
        return url
    path, _, own = url.partition("?")
    given = {unquote_plus(pair.partition("=")[0]) for pair in pairs}
    kept = [pair for pair in own.split("&") if pair and unquote_plus(pair.partition("=")[0]) not in given]
    return f"{path}?{'&'.join(kept + pairs)}"


def fill_form(template: Mapping[str, object], values: Values) -> str:
    """A form body. A list is sent as the same name several times."""
    return "&".join(
        f"{quote_plus(name)}={_escape_form(_fill(_text(value), values, _escape_text))}"
        for name, given in template.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None and not _is_unset(value, values)
    )


def fill_json(template: object, values: Values) -> str:
    """A JSON body. A string that is one placeholder takes the value's own type, or null."""
    if isinstance(template, dict):
        # A cursor of several parts, such as `search_after`, is no list of nulls on a first page.
        kept = {k: v for k, v in template.items() if not (isinstance(v, list) and _is_unset(v, values))}
        return "{" + ",".join(f"{json.dumps(k)}:{fill_json(v, values)}" for k, v in kept.items()) + "}"
    if _is_unset(template, values):
        return "null"
    if isinstance(template, list):
        return "[" + ",".join(fill_json(part, values) for part in template) + "]"
    if not isinstance(template, str):
        return json.dumps(template)
    whole = _PLACEHOLDER.fullmatch(template)
    if whole and whole["name"] in values:
        return _literal(_value(whole, values))
    return json.dumps(_fill(template, values, _escape_text)).replace(json.dumps(_DOLLAR)[1:-1], "\\u0024")


def disarm(url: str) -> str:
    """Escapes `${` in a URL that a site wrote, so that the fetcher cannot take it for a secret."""
    return url.replace("${", "$%7B")


def _is_code(text: str) -> bool:
    """Whether the text has braces of its own, as GraphQL and JSON do."""
    return "{" in _PLACEHOLDER.sub("", _SECRET.sub("", text))


def _is_quoted(match: re.Match[str]) -> bool:
    return len(_QUOTE.findall(match.string, 0, match.start())) % 2 == 1


def _placeholders(text: str) -> Iterator[re.Match[str]]:
    """In code, `{id}` is a placeholder only where a value can stand. Elsewhere it selects a field."""
    code = _is_code(text)
    for match in _PLACEHOLDER.finditer(text):
        if not code or _is_quoted(match) or text[: match.start()].rstrip().endswith((":", "[", ",")):
            yield match


def _fill(text: str, values: Values, escape: Callable[[str, re.Match[str]], str]) -> str:
    if "{" not in text:
        return text
    code, pieces, done = _is_code(text), [], 0
    for match in _placeholders(text):
        if match["name"] not in values:
            continue
        value, (start, end) = _value(match, values), match.span()
        if not code:
            filled = _text(value)
        elif not _is_quoted(match):
            filled = _literal(value)
        elif value is None and text[start - 1] == text[end : end + 1] == '"':
            filled, start, end = "null", start - 1, end + 1
        else:
            filled = _literal(value if isinstance(value, str) else _text(value))[1:-1]
        pieces += [text[done:start], filled if isinstance(value, _Variable) else escape(filled, match)]
        done = end
    return "".join(pieces) + text[done:]


def _value(match: re.Match[str], values: Values) -> Scalar | Decimal | None:
    value = values[match["name"]]
    if isinstance(value, Since):
        value = value.for_format(match["form"] or "")
    if not isinstance(value, date):
        return value
    value += timedelta(days=int(match["days"] or 0))
    if not match["form"]:
        return _text(value)
    # The C library's own `%s` would count from this machine's time zone.
    moment = (
        value if isinstance(value, datetime) else datetime(value.year, value.month, value.day, tzinfo=UTC)
    )
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return value.strftime(match["form"].replace("%s", str(int(seconds))))


def _is_unset(template: object, values: Values) -> bool:
    """Whether the template holds only parameters with no value, as `{time},{id}` does on a first page."""
    if isinstance(template, list):
        return bool(template) and all(_is_unset(part, values) for part in template)
    if not isinstance(template, str) or re.search(r"[^\W_]", _PLACEHOLDER.sub("", template)):
        return False
    return {values.get(name, "") for name in names_in(template)} == {None}


def _text(value: object) -> str:
    if isinstance(value, Since):
        value = value.for_format("")
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    return "" if value is None else str(value)


def _literal(value: Scalar | Decimal | None) -> str:
    if isinstance(value, _Variable):
        return json.dumps(value)
    if isinstance(value, str):
        return json.dumps(value).replace("${", "\\u0024{")
    return "null" if value is None else _text(value)


def _escape_text(text: str, _: re.Match[str]) -> str:
    return text.replace("$", _DOLLAR)


def _escape_form(text: str) -> str:
    pieces = _SECRET.split(text)
    return "".join(p if n % 2 else quote_plus(p.replace(_DOLLAR, "$")) for n, p in enumerate(pieces))


def _escape_path(text: str, match: re.Match[str]) -> str:
    """Escapes a value in a URL's path. Slashes stay, except in an item's value. A whole URL or host stays as it is."""
    if "/" not in match.string[: match.start()].replace("://", "", 1):
        return disarm(text)
    return quote(text, safe="" if match["name"].partition(".")[0] == "item" else "/")

"""The paginators that an API may have, going by its URL and by what it says around its items."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from scrapegate.drafting.paging.page_numbers import OFFSET, PAGE, UrlNumber, named_number
from scrapegate.page.document import Document
from scrapegate.page.envelope import more_follows
from scrapegate.repair.suggest.naming import words_of

_CURSOR = re.compile(r"\b(?:next|cursor|page token|after|continu\w+|marker|bookmark|offset)\b")
_NO_CURSOR = re.compile(
    r"\b(?:prev\w*|start|before|current|self|csrf|access|auth|api|session|refresh|update|utc|tz|timezone)\b"
)
_POSITION = re.compile(rf"(?!last|total|first|prev|max)(?:{OFFSET}|{PAGE})", re.IGNORECASE)
_NEXT_URL = re.compile(r"\bnext(?:(?: page)? (?:url|uri|link))?$")
_MAX_DEPTH = 4


def values_around(answer: object, path: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """Each value that is in no array, with its path."""
    if not isinstance(answer, dict):
        if not isinstance(answer, list):
            yield path.removeprefix("."), answer
    elif depth < _MAX_DEPTH:
        for key, value in answer.items():
            step = f".{key}" if re.fullmatch(r"[A-Za-z_][\w-]*", key) else f"['{key}']"
            yield from values_around(value, path + step, depth + 1) if "'" not in key else ()


def says_more_follows(page: Document) -> bool | None:
    return more_follows({path: str(value).lower() for path, value in values_around(page.json)})


def following_paginators(page: Document) -> Iterator[dict[str, Any]]:
    """Those that go by a URL or a cursor in the answer, the likeliest first."""
    if says_more_follows(page) is False:
        return
    values = dict(values_around(page.json))
    flags = [
        path for path, value in values.items() if more_follows({path: str(value).lower()}) and value is True
    ]
    has_more = {"has_more": flags[0]} if flags else {}
    cursors = []
    for path, value in values.items():
        words = " ".join(words_of(path))
        if not (value and isinstance(value, str) and _CURSOR.search(words)) or _NO_CURSOR.search(words):
            continue
        if value.startswith(("http://", "https://", "/", "?")) or re.search(r"\?\w+=", value):
            yield {"next_link": path}
        elif not (value.isdecimal() and re.search(r"(?:page|offset)$", words)):
            cursors.append(path)
    yield from ({"next_link": f"{links}[rel=next].href"} for links in ("links", "_links", "link"))
    for path in cursors:
        for param in _cursor_params(path.rpartition(".")[2], page.page.url):
            yield {"cursor": {"path": path, "param": param, **has_more}}
    if has_more and not cursors and page.json_values("data[-1].id") and not _stated_positions(page):
        yield {"cursor": {"path": "data[-1].id", "param": "starting_after", **has_more}}


def _cursor_params(key: str, url: str) -> list[str]:
    """`nextPageToken` is usually sent back as `pageToken`."""
    own = [
        name
        for name, _ in parse_qsl(urlsplit(url).query, True)
        if re.search("cursor|after|page.?token", name, re.I)
    ]
    bare = re.sub(r"^(?:next|end)[_-]?(.?)", lambda found: found[1].lower(), key)
    likely = ["after"] if key.startswith("end") else []
    return list(dict.fromkeys(filter(None, [*own, *likely, bare, "cursor", key])))[:3]


def empty_next_link(page: Document) -> str | None:
    """The path of a null that would be the next page's URL, if the list were longer."""
    nulls = (path for path, value in values_around(page.json) if value is None)
    return next((path for path in nulls if _NEXT_URL.search(" ".join(words_of(path)))), None)


def counted_params(page: Document, given: UrlNumber | None, has_more: bool) -> list[tuple[str, bool]]:
    """The parameters that may count pages, each with whether it is an offset. `given` was in the user's URL."""
    own = given or named_number(page.page.url)
    found = [(unquote(own.param), own.is_offset)] if own and own.param else []
    found += [*_stated_positions(page), ("page", False)]
    if has_more or says_more_follows(page) or re.search(r"[?&]limit=", page.page.url):
        found.append(("offset", True))
    return list(dict.fromkeys(found))


def _stated_positions(page: Document) -> list[tuple[str, bool]]:
    found = []
    for path, value in values_around(page.json):
        key = re.sub(r"^(?:next|current)_?", "", path.rpartition(".")[2])
        if key == "exceededTransferLimit":  # ArcGIS
            found.append(("resultOffset", True))
        elif str(value).isdecimal() and _POSITION.fullmatch(key):
            found.append((key[0].lower() + key[1:], bool(re.fullmatch(OFFSET, key, re.IGNORECASE))))
    return found

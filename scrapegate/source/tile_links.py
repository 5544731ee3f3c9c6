"""What a link says about its tile: the URL to keep, whether it is one that we know, and a name."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import count
from urllib.parse import parse_qsl, quote, unquote, unquote_to_bytes, urlencode, urlsplit

from scrapegate.config.credentials import LOGIN, MASK_START, is_certain_name, is_written_out
from scrapegate.source.tiles import MAX_NAME_LENGTH, UNSAFE_IN_NAME

_TRACKING = re.compile(r"utm_\w+|gclid|fbclid|msclkid|srsltid|_ga|_gl", re.IGNORECASE)
_SESSION = re.compile(r".*sess(?:ion)?[_-]?id|(?:osc)?sid|session|token|auth|.*[cx]srf.*", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/?#;]*", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|cfm|json|xml)$", re.IGNORECASE)
_INDEX = re.compile(rf"/(?:index|default){_EXTENSION.pattern}", re.IGNORECASE)
_DIGEST_LENGTH = 8


def without_visit(url: str) -> str:
    """`url` without what belongs to one visit: a session's id, a login or token that the site wrote, or tracking."""

    def is_kept(pair: str) -> bool:
        name, _, value = pair.partition("=")
        is_private = (_SESSION.fullmatch(name) or is_certain_name(name)) and is_written_out(name, value)
        return not is_private and not _TRACKING.fullmatch(name)

    page, mark, route = _SESSION_IN_PATH.sub("", LOGIN.sub("", url)).partition("#")
    path, _, query = page.partition("?")
    kept = "&".join(filter(is_kept, query.split("&")))
    return path + (kept and f"?{kept}") + mark + route


def address_of(url: str, start: str) -> str:
    """The same for all spellings of one link. The host is left out if it is that of `start`, so a site can move."""
    parts = urlsplit(url)
    host = "" if parts.netloc.lower() == urlsplit(start).netloc.lower() else f"//{parts.netloc.lower()}"
    path = _INDEX.sub("", parts.path).rstrip("/") + parts.fragment.lstrip("!").rstrip("/")
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    query = urlencode(sorted(pair for pair in pairs if MASK_START not in pair[1]))
    return (
        host
        + "/".join(quote(unquote_to_bytes(each), "") for each in path.split("/"))
        + (query and f"?{query}")
    )


def plain_name(address: str) -> str:
    """The name that the link gets if it has no namesake."""
    return _candidates(address)[0]


def name_tiles(addresses: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """By address, the shortest name that is neither `taken` nor wanted by another. Their order does not matter."""
    waiting = {address: _candidates(address) for address in addresses}
    used, names = {name.casefold() for name in taken}, {}
    for step in count():
        if not waiting:
            break
        wishes = {
            address: each[step] if step < len(each) else _with_digest(each[0], address, step - len(each))
            for address, each in waiting.items()
        }
        wanted = Counter(name.casefold() for name in wishes.values())
        for address, name in wishes.items():
            if name and wanted[name.casefold()] == 1 and name.casefold() not in used:
                used.add(name.casefold())
                names[address] = name
                del waiting[address]
    return names


def _candidates(address: str) -> list[str]:
    """The last segment, then that with the query, and then with one more segment at a time."""
    path, _, query = address.partition("?")
    segments = [unquote(each) for each in _EXTENSION.sub("", path).split("/") if each]
    words = [word for pair in parse_qsl(query, keep_blank_values=True) for word in pair]
    longer = (segments[-length:] + words for length in range(1, max(1, len(segments)) + 1))
    return [_as_name("-".join(each)) for each in (segments[-1:], *longer)]


def _as_name(text: str) -> str:
    """Empty if the text has no letter or digit."""
    text = "".join(each if each.isprintable() else " " for each in unicodedata.normalize("NFC", text))
    name = re.sub(rf"(?:{UNSAFE_IN_NAME.pattern}|[\s/\\\ufffd])+", "-", text).lstrip("-.")
    name = name[:MAX_NAME_LENGTH].rstrip("-")
    return name if any(map(str.isalnum, name)) else ""


def _with_digest(name: str, address: str, tries: int) -> str:
    digest = hashlib.sha256(f"{tries}{address}".encode()).hexdigest()[:_DIGEST_LENGTH]
    return f"{name[: MAX_NAME_LENGTH - _DIGEST_LENGTH - 1] or 'tile'}-{digest}"

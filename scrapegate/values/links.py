"""Makes links absolute as a browser does, by the WHATWG URL standard."""

import re
from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

from ada_url import join_url

# A start that the links of a page share, such as `../../`, then a path and query that need no parser. Parsing
# every link makes a listing of 200 items a third slower to read.
PLAIN_LINK = re.compile(
    r"(https?://[\w.:-]++/|/|(?:\.\./)++|)"
    r"((?:(?!%2[eE])[\w%~-][\w%~.,+=-]*+(?:/|(?=\?|\Z)))++(?:\?[\w%~.,=&+-]++)?)",
    re.ASCII,
)
# What a browser repairs, rather than escapes: a garbled start, a backslash, a control character, a dot segment.
_NEEDS_REPAIR = re.compile(
    r"\A(?!(?-i:https?)://[^/])|[\x00-\x1f]|\A[^?#]*?(?:\\|/(?:\.|%2e){1,2}(?![^/?#]))", re.IGNORECASE
)
_QUERY = re.compile(r"([^?#]*\?)([^#]*)(.*)", re.DOTALL)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SAFE_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"
# Chromium escapes one character of a path that the standard leaves alone.
_PATH = re.compile(r"[^?]*")


def resolve(base: str, link: str, encoding: str = "utf-8") -> str:
    """The URL that a browser would open. `encoding` is that of the HTML page, in which a query is written.

    The site's own spelling, such as `/café`, is kept wherever `as_sent` turns it into the same request. Text that
    is no URL either raises ValueError, or comes back for `as_sent` to refuse.
    """
    if plain := PLAIN_LINK.fullmatch(link):
        return _folder(base, plain[1]) + plain[2]
    if not encoding.startswith("utf") and (parts := _QUERY.match(link)):
        link = parts[1] + _NOT_ASCII.sub(lambda run: _escaped(run[0], encoding), parts[2]) + parts[3]
    return _joined(base, link)


def _joined(base: str, link: str) -> str:
    try:
        url = join_url(base or "about:blank", link)
    except ValueError:
        return urljoin(base, link)
    try:
        spelt = urljoin(base, link)
        if spelt != url and url.startswith("http"):
            return url if _NEEDS_REPAIR.search(spelt) or as_sent(spelt) != _sent(url) else spelt
    except ValueError:
        return url
    return spelt


def as_sent(url: str) -> str:
    """An absolute URL in the ASCII that a browser sends, with no fragment. Raises ValueError if it is none."""
    return _sent(join_url("about:blank", url))


def host_name(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:  # The library's caller can give any text as the URL.
        return None


def _sent(serialized: str) -> str:
    sent = serialized.partition("#")[0]
    return _PATH.sub(lambda path: path[0].replace("|", "%7C"), sent, 1) if "|" in sent else sent


@lru_cache(maxsize=256)
def _folder(base: str, start: str) -> str:
    return _joined(base, f"{start}x")[:-1]


def _escaped(text: str, encoding: str) -> str:
    """A letter that the encoding lacks is sent as its escaped character reference."""
    escaped = quote(text, _SAFE_IN_QUERY, encoding, "xmlcharrefreplace")
    return re.sub(r"&%23(\d+);", r"%26%23\1%3B", escaped)

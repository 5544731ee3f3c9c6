"""What a site's robots.txt allows, by RFC 9309.

Protego takes a group for `scrape` as ours and misses one for `scrapegate/1.0`, lets other records split a group,
and ranks rules by their escaped length. So the file is read here.
"""

import re
import time
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from scrapegate.crawl.captures import BodyRef, Capture, FetchOutcome
from scrapegate.resources.http.responses import FetchError

AGENT = "scrapegate"
# The RFC asks that at least 500 KiB be read, and that no copy be used for more than a day.
MAX_BYTES = 1024 * 1024
_FRESH_SECONDS = 24 * 3600
_RETRY_SECONDS = 60
# Common misspellings and a missing colon are taken too, since a site that wrote them meant the rule.
_RECORD = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>dis+al+[oa]w|diasllow)|(?P<delay>crawl[- ]delay))"
    r"(?:\s*:|\s)",
    re.IGNORECASE | re.ASCII,
)
_PRODUCT_TOKEN = re.compile(r"\*?([\w-]+)|(\*)(?!\S)", re.ASCII)
_SECONDS = re.compile(r"\d+\.?\d*|\.\d+", re.ASCII)
_ESCAPED_DELIMITER = re.compile(r"%(?:2f|3f|25)", re.IGNORECASE)


class _Rule(NamedTuple):
    """Rules sort by precedence: the longest pattern wins, and of two as long, the one that allows."""

    length: int
    allows: bool
    # The pattern's text between its wildcards.
    parts: list[str]
    has_query: bool

    def matches(self, target: str) -> bool:
        """Takes each part at its first place, so no pattern can make it backtrack."""
        *parts, last = self.parts
        if not parts:
            return target == last
        if not target.startswith(parts[0]):
            return False
        position = 0
        for part in parts:
            if (position := target.find(part, position)) < 0:
                return False
            position += len(part)
        return target.endswith(last, position)


def _octets(text: str) -> str:
    """Decodes escapes to one letter for each byte. An escaped `/`, `?` or `%` stays distinct from the plain one."""
    if "%" not in text:
        return text
    return unquote(_ESCAPED_DELIMITER.sub(lambda found: f"%25{found[0][1:].upper()}", text), "latin-1")


def _with_plain_query(text: str) -> str:
    """In a query, `/` and `?` mean the same whether they are escaped or not."""
    path, mark, query = text.partition("?")
    return path + mark + query.replace("%2F", "/").replace("%3F", "?")


def _rule(pattern: str, allows: bool) -> _Rule:
    anchored = pattern.endswith("$")
    parts = [_octets(part) for part in pattern.removesuffix("$").split("*")]
    # No octet is this letter, so it can stand for a wildcard.
    text = _with_plain_query("\u0100".join(parts))
    return _Rule(len(text) + anchored, allows, text.split("\u0100") + [""] * (not anchored), "?" in text)


def _read_groups(body: bytes) -> tuple[list[_Rule], float]:
    """The rules and Crawl-delay of all the groups for `AGENT`, or if there is none, of those for `*`."""
    lines = body[:MAX_BYTES].removeprefix(b"\xef\xbb\xbf").splitlines()
    if len(body) > MAX_BYTES:
        lines.pop()  # Half a rule is another rule.
    rules: dict[str, list[_Rule]] = {}
    delays: dict[str, float] = {}
    # The agents of the current group, and those of them that were named since the last record of another kind.
    group: set[str] = set()
    named: set[str] = set()
    has_rules, last_kind = False, None
    for line in lines:
        text = line.partition(b"#")[0].decode("latin-1")
        if not (record := _RECORD.match(text)):
            continue
        kind, value = record.lastgroup, text[record.end() :].strip(" \t")
        if kind == "agent":
            group, named = set() if has_rules else group, named if last_kind == "agent" else set()
            token, has_rules = _PRODUCT_TOKEN.match(value.lower()), False
            if token and (agent := token[1] or token[2]) in (AGENT, "*"):
                group.add(agent)
                named.add(agent)
                rules.setdefault(agent, [])
        elif kind == "delay":
            if seconds := _SECONDS.fullmatch(value):
                delays |= dict.fromkeys(named, float(seconds[0]))
        else:
            has_rules = True
            for agent in group if value else ():
                rules[agent].append(_rule(value, kind == "allow"))
        last_kind = kind
    agent = AGENT if AGENT in rules else "*"
    return sorted(rules.get(agent, []), reverse=True), delays.get(agent, 0.0)


class Robots:
    def __init__(self, body: bytes = b"", error: FetchError | None = None) -> None:
        """`error` says why the file could not be fetched. Nothing may be requested until a later try succeeds."""
        self.error = error
        self._expires = time.monotonic() + (_RETRY_SECONDS if error else _FRESH_SECONDS)
        self._rules, self.crawl_delay = _read_groups(body)
        # A rule cannot match a URL that lacks its longest part, and that is quick to see.
        self._clues = [max(rule.parts, key=len) for rule in self._rules]

    @classmethod
    def from_capture(cls, capture: Capture, read: Callable[[BodyRef], bytes]) -> "Robots":
        """A 4xx means that there are no rules. A 5xx, or no response, means that nothing is allowed."""
        status = capture.status or 0
        if capture.body and status // 100 == 2 and capture.outcome is not FetchOutcome.FAILED:
            return cls(read(capture.body))
        if (status // 100 in (3, 4) and status != 429) or capture.reason == "redirect_loop":
            return cls()
        if capture.reason in (
            "host_stopped",
            "unreachable",
            "timeout",
            "certificate",
            "proxy",
            "proxy_refused",
        ):
            return cls(error=FetchError(capture.outcome, capture.reason, capture.detail))
        detail = f"Nothing may be fetched until {capture.request.url} can be read. {capture.detail}"
        return cls(error=FetchError(FetchOutcome.BLOCKED, "robots", detail))

    @property
    def is_expired(self) -> bool:
        return time.monotonic() > self._expires

    def allows(self, path_and_query: str) -> bool:
        """`path_and_query` is as it will be sent."""
        target = _octets(path_and_query)
        if target == "/robots.txt":
            return True
        plain = _with_plain_query(target)
        for clue, rule in zip(self._clues, self._rules, strict=True):
            if (clue in target or clue in plain) and rule.matches(plain if rule.has_query else target):
                return rule.allows
        return True

"""Where a source's alerts go. A URL is a secret, so a target is named by where it was configured."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from scrapegate.config.credentials import SECRET
from scrapegate.config.environment import filled_url
from scrapegate.resources.store.objects import digest

PROJECT_VARIABLE = "SCRAPEGATE_ALERTS"

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+-]{0,20})://")
# A comma also separates the recipients within one URL.
_BETWEEN_URLS = re.compile(rf"[\s,;]+(?={_SCHEME.pattern.replace('(', '(?:')})")
_PART = re.compile(r"[^/:@?&=#,\s]{4,}")


@dataclass(frozen=True)
class Target:
    name: str
    url: str = field(repr=False)
    # Why nothing can be sent to it, where that is known without trying.
    problem: str = ""

    @property
    def id(self) -> str:
        return digest(self.url)

    def masked(self, text: str) -> str:
        """`text` without any part of the URL. Some services have a token where the host would be."""
        parts = _PART.findall(self.url.partition("://")[2])
        for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
            text = re.sub(re.escape(part), "***", text, flags=re.IGNORECASE)
        return text


def targets_for(written: Sequence[str] = (), place: str = "") -> list[Target]:
    """The environment's targets, then those `written` in the source file named `place`. Each URL comes once."""
    found = list(_listed(os.environ.get(PROJECT_VARIABLE, ""), PROJECT_VARIABLE))
    for number, url in enumerate(written, 1):
        name = f"target {number} of {place}"
        if unset := [each for each in SECRET.findall(url) if not os.environ.get(each, "").strip()]:
            problem = f"the environment variable {unset[0]} is not set. Set it where scrapegate runs."
            found.append(Target(name, url, problem))
        elif whole := SECRET.fullmatch(url):
            found += _listed(os.environ[whole[1]], whole[1])
        else:
            found.append(_named(name, filled_url(url)))
    return list({target.id: target for target in reversed(found)}.values())[::-1]


def _listed(urls: str, variable: str) -> Iterator[Target]:
    for number, url in enumerate(filter(None, _BETWEEN_URLS.split(urls.strip(", \t\r\n"))), 1):
        yield _named(f"target {number} of {variable}", url)


def _named(name: str, url: str) -> Target:
    if scheme := _SCHEME.match(url):
        return Target(f"{name} ({scheme[1]})", url)
    return Target(
        name, url, "it is no URL. Write an Apprise URL, like slack://... or https://hooks.example/path."
    )

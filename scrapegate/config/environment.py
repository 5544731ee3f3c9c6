"""Fills the `${NAME}` references of a URL from the environment."""

import os
import re
from urllib.parse import quote

from scrapegate.config.credentials import SECRET


def filled_url(url: str) -> str:
    """A user or password is escaped, so that it may hold `@` or `/`. Elsewhere a value may be several parts."""

    def value_of(reference: re.Match[str]) -> str:
        value = os.environ[reference[1]].strip()
        before, after = url[: reference.start()], url[reference.end() :]
        is_login = re.fullmatch(r"[^/]+://[^/?]*", before) and re.match(r"[^/?]*@", after)
        return quote(value, safe="") if is_login or "?" in before else value

    return SECRET.sub(value_of, url)

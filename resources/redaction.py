"""Takes credentials out of a page that is about to be committed to a repository."""

import codecs
import os
import re

from msgspec.structs import replace

from resources.http.secrets import Secrets
from scrapegate.credentials import REDACTED, credentials_in, without_credentials
from scrapegate.page import Page
from scrapegate.source.model import Source

_NAME = (
    r"[\w-]{0,40}(?:token|secret|passw(?:or)?d|api[_-]?key|access[_-]?key|session[_-]?id|[cx]srf[\w-]{0,20})"
)
_VALUE = r"([^\s\"'<>\\]{8,4000})"
# In JSON and scripts, in a header that the page repeats, and in hidden inputs and <meta> in either order.
_IN_A_PAGE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\w-]){_NAME}\\?[\"']? ?[:=] ?\\?[\"']{_VALUE}",
        r"\bBearer ([\w.~+/=-]{16,4000})",
        rf"name=[\"']{_NAME}[\"'][^<>]{{0,200}}?(?:value|content)=[\"']{_VALUE}",
        rf"(?:value|content)=[\"']{_VALUE}[\"'][^<>]{{0,200}}?name=[\"']{_NAME}[\"']",
    )
]
_VARIABLE = re.compile(r"token|secret|passw|credential|key$", re.IGNORECASE)
# A shorter value also occurs by chance.
_MIN_LENGTH = 8


def redacted(page: Page, source: Source) -> Page:
    """Without the source's secrets, those of the environment, and the tokens of the page and its URLs."""
    body = page.body
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", "replace").encode("utf-8-sig")
    named = Secrets(source, required=False)
    # Latin-1 gives every byte back as it was, whatever the page's encoding.
    text = named.mask_bytes(body).decode("latin-1")
    values = {value.strip() for name, value in os.environ.items() if _VARIABLE.search(name)}
    values.update(credentials_in(page.url))
    secret = sorted((each for each in values if len(each) >= _MIN_LENGTH), key=len, reverse=True)
    url = named.mask(page.url)
    for value in secret:
        text = text.replace(os.fsencode(value).decode("latin-1"), REDACTED)
        url = url.replace(value, REDACTED)
    for pattern in _IN_A_PAGE:
        text = pattern.sub(lambda found: found[0].replace(found[1], REDACTED), text)
    return replace(page, body=without_credentials(text).encode("latin-1"), url=without_credentials(url))

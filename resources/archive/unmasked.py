"""Masks, as they are read, the credentials that an earlier version archived in plain text.

Such an attempt is known by its plan, which has the credentials as the source file wrote them on that day.
"""

import gzip
import zlib
from contextlib import suppress
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from scrapegate.config.secrets import Secret, SecretSet
from scrapegate.crawl.captures import BodyRef
from scrapegate.crawl.stored_plan import read_plan
from scrapegate.page.files.document import MAX_FILE_BYTES
from scrapegate.page.response import Request
from scrapegate.resources.archive.schema import Attempt, IndexEntry

# Each body's reference carries the secrets, and a list of signed URLs may have thousands.
_MAX_SECRETS_OF_A_BODY = 100

_secrets_of = lru_cache(8)(SecretSet)


class Unmasked:
    """The credentials that one attempt holds in plain text. It is false for an attempt with none."""

    def __init__(self, attempt: Attempt) -> None:
        found: tuple[Secret, ...] = ()
        with suppress(ValueError, msgspec.DecodeError):
            found = read_plan(attempt.plan)[1]
        self._secrets, self._of_bodies = _secrets_of(found), found[:_MAX_SECRETS_OF_A_BODY]

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def entry(self, entry: IndexEntry) -> IndexEntry:
        mask = self._secrets.mask
        if response := entry.response:
            headers = [(name, mask(value)) for name, value in response.headers]
            request, body = self.request(response.request), self._body(response.body)
            entry = replace(entry, response=replace(response, request=request, headers=headers, body=body))
        if capture := entry.capture:
            texts = {
                name: mask(text)
                for name, text in msgspec.structs.asdict(capture).items()
                if type(text) is str
            }
            request, ref = self.request(capture.request), capture.body and self._body(capture.body)
            entry = replace(entry, capture=replace(capture, request=request, body=ref, **texts))
        return entry

    def request(self, request: Request) -> Request:
        """One spelling for a request, whether it has the credentials or their masks."""
        secrets, kind = self._secrets, request.content_type or ""
        body = request.body and secrets.mask(secrets.fill_body(request.body, kind))
        return replace(request, url=secrets.mask(secrets.fill_url(request.url)), body=body)

    def _body(self, ref: BodyRef) -> BodyRef:
        return replace(ref, unmasked=self._of_bodies)


def masked_body(body: bytes, unmasked: tuple[Secret, ...]) -> bytes:
    """Also masks inside a gzip file, such as a sitemap."""
    secrets = _secrets_of(unmasked)
    with suppress(zlib.error):
        plain = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(body, MAX_FILE_BYTES + 1)
        if (masked := secrets.mask_bytes(plain)) != plain:
            return gzip.compress(masked, mtime=0)
    return secrets.mask_bytes(body)

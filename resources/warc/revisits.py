"""Finds the response whose body a revisit record or a 304 stands for."""

import base64
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from msgspec.structs import replace

from scrapegate.page.response import Request
from scrapegate.resources.archive.replay import canonical_request
from scrapegate.resources.http.responses import FRAMING_HEADERS, RawResponse
from scrapegate.resources.warc.records import WarcRecord

# A way to refer to a record: by its id, by its URI and date, or by its payload's digest.
Reference = tuple[object, ...]

_OF_THE_BODY = (*FRAMING_HEADERS, "content-type")
_EMPTY_DIGESTS = {
    f"{name}:{hashlib.new(name, usedforsecurity=False).hexdigest()}"
    for name in ("md5", "sha1", "sha256", "sha512")
}


class RecordNames(NamedTuple):
    """What a record is called, or what a revisit calls its original. Any of these may be empty."""

    id: str
    uri: str
    date: str
    digest: str

    @classmethod
    def of(cls, record: WarcRecord) -> Self:
        fields = ("record-id", "target-uri", "date", "payload-digest")
        return cls(*(record.fields.get(f"warc-{field}", "") for field in fields))

    @classmethod
    def of_original(cls, revisit: WarcRecord) -> Self:
        fields, own = revisit.fields, cls.of(revisit)
        uri = fields.get("warc-refers-to-target-uri") or own.uri
        return cls(fields.get("warc-refers-to", ""), uri, fields.get("warc-refers-to-date", ""), own.digest)

    def references(self) -> list[Reference]:
        """The most exact comes first."""
        found: list[Reference] = [("id", self.id)] if self.id else []
        dates: list[Reference] = []
        if when := parse_date(self.date):
            # A reference often comes from an index, which has whole seconds and its own spelling of URLs.
            url = canonical_request(Request(self.uri)).url
            dates = [("date", url, when), ("date", url, when.replace(microsecond=0), "second")]
        # An empty payload's digest names nothing: every redirect and 304 has it.
        if (digest := _in_hex(self.digest)) and digest not in _EMPTY_DIGESTS:
            found += [*(("digest", digest, date) for date in dates[1:]), ("digest", digest)]
        return found + dates


@dataclass(slots=True)
class Exchange:
    request: Request
    when: datetime
    status: int
    # The offset and length of the response in the spool file, and the hash of its body.
    spool_range: tuple[int, int]
    sha256: bytes
    is_whole: bool
    is_resource: bool
    etag: str
    ids: tuple[str, ...]
    names: RecordNames
    # None unless it is a revisit or a 304.
    refers_to: list[Reference] | None
    # As in `Capture`.
    whatwg_links: bool

    @property
    def is_page(self) -> bool:
        return self.status == 200 and self.is_whole


class Originals:
    """The responses that have a body, by every way of referring to them."""

    def __init__(self) -> None:
        self._named: dict[Reference, Exchange] = {}
        self._ambiguous: set[Reference] = set()
        # The last page for each request, under its ETag and under None.
        self._latest: dict[tuple[Request, str | None], Exchange] = {}

    def add(self, exchange: Exchange) -> None:
        for reference in exchange.names.references():
            known = self._named.setdefault(reference, exchange)
            if exchange.is_page and not known.is_page:
                self._named[reference] = exchange
            elif exchange.is_page and exchange.sha256 != known.sha256 and reference[0] == "date":
                self._ambiguous.add(reference)

    def passed(self, exchange: Exchange) -> None:
        """Call this in order of time, so that a 304 confirms what was last sent before it."""
        if exchange.status == 200 and not exchange.is_resource:
            request = canonical_request(exchange.request)
            self._latest[request, None] = self._latest[request, exchange.etag] = exchange

    def find(self, revisit: Exchange) -> Exchange | None:
        """It does not guess: an earlier version of the page never stands in for an original that is absent."""
        for reference in revisit.refers_to or ():
            if reference in self._named and reference not in self._ambiguous:
                return self._named[reference]
        request = canonical_request(revisit.request)
        if revisit.etag and (same := self._latest.get((request, revisit.etag))):
            return same if revisit.status == 304 or not revisit.refers_to else None
        last = self._latest.get((request, None))
        return None if revisit.refers_to or (last and last.etag and revisit.etag) else last


def parse_date(text: str) -> datetime | None:
    with suppress(ValueError):
        when = datetime.fromisoformat(text)
        return when.replace(tzinfo=when.tzinfo or UTC)
    return None


def _in_hex(digest: str) -> str:
    """A digest may be written in base 32 or in base 16, and its algorithm as `sha1` or `SHA-1`."""
    algorithm, colon, value = digest.lower().partition(":")
    with suppress(ValueError):
        value = base64.b32decode(value + "=" * (-len(value) % 8), casefold=True).hex()
    return algorithm.replace("-", "") + colon + value


def with_body_of(original: RawResponse, revisit: RawResponse) -> RawResponse:
    """The whole response that `revisit` stands for. A 304 updates its original's headers, as in a cache."""
    if revisit.status != 304:
        return replace(revisit, body=original.body, body_error=original.body_error)
    new = {name: value for name, value in revisit.header_map.items() if name not in _OF_THE_BODY}
    headers = [each for each in original.headers if each[0].lower() not in new]
    headers += [each for each in revisit.headers if each[0].lower() in new]
    return replace(original, headers=headers, header_map=original.header_map | new)

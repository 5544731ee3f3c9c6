"""Pairs WARC records into exchanges, each a request with its response, and removes their credentials."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from scrapegate.config.credentials import is_certain_name, is_written_out, mask_name
from scrapegate.config.secrets import Secret
from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.errors import UsageError
from scrapegate.page.response import ROWS_SCHEME, Request
from scrapegate.resources.http.allowed_hosts import AllowedHosts, host_of, origin_of, parse_url
from scrapegate.resources.http.responses import RawResponse
from scrapegate.resources.http.secrets import Secrets
from scrapegate.resources.store.objects import compress, decompress
from scrapegate.resources.warc.exporting import (
    CAPTURE_TYPE,
    ROUND_HEADER,
    SOFTWARE,
    START_TYPE,
    WHATWG_HEADER,
    CrawlStart,
)
from scrapegate.resources.warc.messages import request_body, response_of
from scrapegate.resources.warc.records import WarcRecord, read_records
from scrapegate.resources.warc.revisits import Exchange, Originals, RecordNames, parse_date, with_body_of
from scrapegate.source.definition import Source
from scrapegate.source.incremental import parse_watermark

_USER_INFO = re.compile(r"(?<=://)[^/?#]*@")
_PAIR = re.compile(r'(?<![\w-])([\w-]{1,60})(=|"\s*:\s*")([^&"#?]+)')


class Exchanges:
    """The exchanges with a source's hosts, from any number of WARC files.

    The responses may not fit in memory, so they are kept in `spool`, a temporary file.
    """

    def __init__(self, source: Source, allowed_hosts: AllowedHosts, spool: IO[bytes]) -> None:
        self._http, self._allowed_hosts, self._spool = source.http, allowed_hosts, spool
        self._secrets = Secrets(source, required=False)
        self._responses: list[Exchange] = []
        # The responses of other hosts that the source's revisits refer to.
        self._borrowed: list[Exchange] = []
        # Requests other than GETs, by each id with which their response may refer to them.
        self._requests: dict[str, Request] = {}
        # The files that scrapegate exported.
        self._exports: set[Path] = set()
        # Requests that scrapegate's own export lists as not sent or not answered.
        self.unanswered: list[Capture] = []
        self.starts: dict[date, list[CrawlStart]] = defaultdict(list)
        # When each file that scrapegate's own export holds was given to a run.
        self.given: list[datetime] = []

    def read(self, paths: Sequence[Path]) -> None:
        self._read_own(paths)
        if not (named := [each.refers_to for each in self._responses if each.refers_to]):
            return
        known = {
            reference
            for each in self._responses
            if each.refers_to is None
            for reference in each.names.references()
        }
        orphans = filter(known.isdisjoint, named)
        # A crawler that stores each body once may have met it first on another host.
        if wanted := {reference for references in orphans for reference in references}:
            for record in read_records(paths, self._http.max_body_bytes):
                is_foreign = record.kind in ("response", "resource") and not self._is_own(record)
                if is_foreign and wanted.intersection(RecordNames.of(record).references()):
                    self._note_response(record, self._borrowed)

    def _is_own(self, record: WarcRecord) -> bool:
        url = parse_url(record.fields.get("warc-target-uri", ""))
        return bool(url and self._allowed_hosts.allows(host_of(origin_of(url))))

    def _read_own(self, paths: Sequence[Path]) -> None:
        for record in read_records(paths, self._http.max_body_bytes):
            if record.kind == "warcinfo" and f"software: {SOFTWARE}".encode() in record.payload:
                self._exports.add(record.path)
            if record.fields.get("content-type") == START_TYPE:
                self._note_start(record)
            if record.fields.get("warc-target-uri", "").startswith(ROWS_SCHEME):
                self.given += filter(None, [parse_date(record.fields.get("warc-date", ""))])
            if not self._is_own(record):
                continue
            if record.kind == "request" and record.head:
                self._note_request(record)
            elif record.kind in ("response", "revisit", "resource"):
                self._note_response(record, self._responses)
            elif record.fields.get("content-type") == CAPTURE_TYPE:
                with suppress(msgspec.DecodeError):
                    capture = msgspec.json.decode(record.payload, type=Capture)
                    if capture.outcome is not FetchOutcome.OK and not capture.body:
                        self.unanswered.append(capture)

    def _note_start(self, record: WarcRecord) -> None:
        with suppress(msgspec.DecodeError, ValueError):
            start = msgspec.json.decode(record.payload, type=CrawlStart)
            for text in start.watermarks.values():
                parse_watermark(text)
            if start not in self.starts[start.day]:
                self.starts[start.day].append(start)

    def _masked(self, text: str) -> str:
        """Masks the source's secrets, and other credentials such as a login form's password or an earlier key.

        Those are masked in responses too from here on, so that the links that repeat them still match.
        """
        text = self._secrets.mask(text)
        for carrier, sign, value in _PAIR.findall(text):
            name = self._secrets.name_in(carrier)
            if (name or is_certain_name(carrier)) and is_written_out(carrier, value):
                name = name or mask_name(carrier)
                self._secrets.add(Secret(name, value, (carrier,), is_escaped=sign == "="))
                text = self._secrets.mask(text)
        return text

    def _request(self, record: WarcRecord) -> Request:
        round_ = record.fields.get(ROUND_HEADER.lower(), "")
        url = self._masked(_USER_INFO.sub("", record.fields.get("warc-target-uri", ""), count=1))
        return Request(url, pass_number=int(round_) if round_.isdecimal() else 0)

    def _note_request(self, record: WarcRecord) -> None:
        method = record.head.protocol.upper()
        if method != "GET":
            body = self._masked(request_body(record).decode(errors="replace")) or None
            kind = record.head.get_header("Content-Type")
            request = replace(self._request(record), method=method, body=body, content_type=kind)
            self._requests.update(dict.fromkeys(record.ids, request))

    def _note_response(self, record: WarcRecord, exchanges: list[Exchange]) -> None:
        request = self._request(record)
        if not (when := parse_date(record.fields.get("warc-date", ""))):
            raise UsageError(
                f"{record.path}: the record of {request.url} has no valid WARC-Date, so its day is unknown. "
                "Nothing was imported."
            )
        if raw := response_of(record, self._http, self._secrets):
            exchange = Exchange(
                request,
                when,
                raw.status,
                self._write_to_spool(raw),
                hashlib.sha256(raw.body).digest(),
                is_whole=not raw.body_error,
                is_resource=record.kind == "resource",
                etag=raw.header_map.get("etag", "").removeprefix("W/"),
                ids=record.ids,
                names=RecordNames.of(record),
                refers_to=RecordNames.of_original(record).references()
                if record.kind == "revisit" or raw.status == 304
                else None,
                whatwg_links=record.path not in self._exports or WHATWG_HEADER.lower() in record.fields,
            )
            exchanges.append(exchange)

    def _write_to_spool(self, raw: RawResponse) -> tuple[int, int]:
        start = self._spool.seek(0, 2)
        return start, self._spool.write(compress(msgspec.msgpack.encode(raw)))

    def load_response(self, exchange: Exchange) -> RawResponse:
        self._spool.seek(exchange.spool_range[0])
        return msgspec.msgpack.decode(decompress(self._spool.read(exchange.spool_range[1])), type=RawResponse)

    def in_order(self) -> Iterator[Exchange]:
        """The exchanges in order of time, each revisit record or 304 with the body of its original.

        With no original it is left out, unless its status says all that matters, as a redirect's does.
        """
        for exchange in self._responses:
            exchange.request = next(filter(None, map(self._requests.get, exchange.ids)), exchange.request)
        exchanges = [each for each in self._responses if each.request.method not in ("HEAD", "OPTIONS")]
        exchanges.sort(key=lambda each: (each.when, each.refers_to is not None))
        has_revisits = any(each.refers_to is not None for each in exchanges)
        return self._with_revisits_filled(exchanges) if has_revisits else iter(exchanges)

    def _with_revisits_filled(self, exchanges: list[Exchange]) -> Iterator[Exchange]:
        originals = Originals()
        for exchange in (*exchanges, *self._borrowed):
            if exchange.refers_to is None:
                originals.add(exchange)
        for exchange in exchanges:
            if exchange.refers_to is not None:
                if original := originals.find(exchange):
                    self._fill_from_original(exchange, original)
                    originals.add(exchange)
                elif exchange.status < 300 or exchange.status == 304:
                    continue
            originals.passed(exchange)
            yield exchange

    def _fill_from_original(self, revisit: Exchange, original: Exchange) -> None:
        raw = with_body_of(self.load_response(original), self.load_response(revisit))
        revisit.status, revisit.spool_range = raw.status, self._write_to_spool(raw)
        revisit.sha256, revisit.is_whole = original.sha256, original.is_whole
        revisit.etag = revisit.etag or original.etag

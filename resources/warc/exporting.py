"""Writes attempts as a WARC file. Every response has its whole body, so none depends on another."""

import io
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from importlib.metadata import version
from typing import Any, BinaryIO
from urllib.parse import quote, urlsplit

import msgspec
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from scrapegate.crawl.captures import Capture
from scrapegate.crawl.plan import Plan
from scrapegate.page.response import ROWS_SCHEME, Request
from scrapegate.resources.archive import Archive, Attempt, Response
from scrapegate.resources.http.responses import FRAMING_HEADERS, describe_status

ROUND_HEADER = "Scrapegate-Round"
BODY_ERROR_HEADER = "Scrapegate-Flaw"
# Marks a response whose links were followed as a browser does. In our own exports, the others had `urljoin`.
WHATWG_HEADER = "Scrapegate-WHATWG-Links"
SOFTWARE = "scrapegate/"
CAPTURE_TYPE = "application/x-scrapegate-capture+json"
START_TYPE = "application/x-scrapegate-watermarks+json"
_TRUNCATED = {"cut_off": "disconnect", "timeout": "time", "too_large": "length", "undecodable": "unspecified"}


class CrawlStart(msgspec.Struct):
    """What an importer needs to replay a crawl: the watermarks from which it started, or the pages that it probed."""

    tile: str
    day: date
    watermarks: dict[str, str]
    probes: tuple[str, ...] = ()


def export_warc(archive: Archive, attempts: Sequence[Attempt], out: BinaryIO, *, gzip: bool = True) -> int:
    """Returns the number of responses. Raises `DamagedPage` rather than leave one out."""
    writer = WARCWriter(out, gzip=gzip, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record("", {"software": SOFTWARE + version("scrapegate")}))
    for start in _starts(attempts):
        payload = msgspec.json.encode(start)
        writer.write_record(
            writer.create_warc_record(
                "urn:scrapegate:watermarks", "metadata", io.BytesIO(payload), len(payload), START_TYPE
            )
        )
    count = 0
    # Tiles that were imported together have one id.
    for attempt in {attempt.id: attempt for attempt in attempts}.values():
        captures = (entry.capture for entry in archive.entries(attempt) if entry.capture)
        whatwg_links = any(capture.whatwg_links for capture in captures)
        # A 304 is written when its capture comes, which knows the headers that the 304 left out.
        not_modified: dict[str, Response] = {}
        for entry in archive.entries(attempt):
            response, capture = entry.response, entry.capture
            if response and response.status == 304 and response.body.size:
                not_modified[response.request.url] = response
                continue
            if capture and (capture.status is None or capture.reason == "login"):
                _write_unanswered(writer, msgspec.structs.replace(capture, body=None))
            elif capture and capture.url in not_modified:
                response = _as_200(not_modified.pop(capture.url), capture)
            if response:
                _write_response(writer, response, archive.body(response.body), whatwg_links)
                count += 1
    return count


def _starts(attempts: Sequence[Attempt]) -> Iterator[CrawlStart]:
    for attempt in attempts:
        plan = msgspec.json.decode(attempt.plan, type=Plan)
        for watermarks in (*plan.earlier_watermarks, plan.watermarks) if plan.incremental else ():
            yield CrawlStart(attempt.tile, attempt.day, watermarks)
        if plan.probes:
            yield CrawlStart(attempt.tile, attempt.day, {}, plan.probes)


def _as_200(response: Response, capture: Capture) -> Response:
    """A 304 as the 200 that it confirmed."""
    restored = {"Content-Type": capture.content_type, "Link": capture.link_header}
    headers = [(name, value) for name, value in response.headers if name.title() not in restored]
    headers += [(name, value) for name, value in restored.items() if value]
    return msgspec.structs.replace(response, status=200, headers=[*headers, ("X-Archive-Orig-Status", "304")])


def _uri(request: Request) -> str:
    return quote(request.url, safe="%/:=&?~#+!$,;'@()*[]{}\\")


def _record(
    writer: WARCWriter, kind: str, request: Request, when: datetime, payload: bytes, **options: Any
) -> Any:
    headers = {"WARC-Date": when.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
    if request.pass_number:
        headers[ROUND_HEADER] = str(request.pass_number)
    return writer.create_warc_record(
        _uri(request), kind, io.BytesIO(payload), len(payload), warc_headers_dict=headers, **options
    )


def _write_unanswered(writer: WARCWriter, capture: Capture) -> None:
    """A request with no response, or a guest's page, gets a metadata record, so that an import keeps its outcome."""
    payload = msgspec.json.encode(capture)
    record = _record(
        writer, "metadata", capture.request, capture.fetched_at, payload, warc_content_type=CAPTURE_TYPE
    )
    writer.write_record(record)


def _write_response(writer: WARCWriter, response: Response, body: bytes, whatwg_links: bool) -> None:
    request, when = response.request, response.fetched_at
    if request.url.startswith(ROWS_SCHEME):  # a file that a run was given, which no server sent
        kind = "application/octet-stream"
        writer.write_record(_record(writer, "resource", request, when, body, warc_content_type=kind))
        return
    # The body is no longer encoded or chunked, so the headers that said so are renamed.
    headers = [
        (f"X-Archive-Orig-{name}" if name.lower() in FRAMING_HEADERS else name, value)
        for name, value in response.headers
    ]
    headers.append(("Content-Length", str(len(body))))
    if response.rendered:
        headers.append(("X-Archive-Rendered", "browser"))
    head = StatusAndHeaders(describe_status(response.status), headers, protocol="HTTP/1.1")
    record = _record(writer, "response", request, when, body, http_headers=head)
    if whatwg_links:
        record.rec_headers.add_header(WHATWG_HEADER, "true")
    if response.body_error:
        record.rec_headers.add_header("WARC-Truncated", _TRUNCATED[response.body_error])
        record.rec_headers.add_header(BODY_ERROR_HEADER, response.body_error)

    parts, sent = urlsplit(_uri(request)), (request.body or "").encode()
    headers = [("Host", parts.netloc.rpartition("@")[2])]
    if request.content_type:
        headers.append(("Content-Type", request.content_type))
    if sent:
        headers.append(("Content-Length", str(len(sent))))
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    head = StatusAndHeaders(f"{request.method} {target} HTTP/1.1", headers, is_http_request=True)
    writer.write_request_response_pair(
        _record(writer, "request", request, when, sent, http_headers=head), record
    )

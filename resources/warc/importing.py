"""Archives other crawlers' pages, under the days on which they were fetched."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from scrapegate.crawl.captures import BodyRef, Capture, FetchOutcome
from scrapegate.crawl.plan import own_hosts
from scrapegate.page.response import Request
from scrapegate.resources import clock
from scrapegate.resources.archive import Archive, Attempt, AttemptWriter
from scrapegate.resources.archive.replay import canonical_request
from scrapegate.resources.archive.schema import new_id
from scrapegate.resources.http.allowed_hosts import AllowedHosts
from scrapegate.resources.http.responses import (
    MAX_REDIRECTS,
    archived_response_of,
    capture_of,
    fetch_error_of,
    redirect_target,
)
from scrapegate.resources.warc.exchanges import Exchanges
from scrapegate.resources.warc.exporting import CrawlStart
from scrapegate.resources.warc.revisits import Exchange
from scrapegate.source.definition import Source

# Returns the encoded plan of each tile to import on a day. It is given the day, a test of whether the files
# have a response to a request on that day, and the watermarks that the files state for that day.
ChooseTiles = Callable[[date, Callable[[Request], bool], list[CrawlStart]], Mapping[str, bytes]]


class ImportedDay(Struct, frozen=True):
    """What became of one day's responses. If `added` and `known` are both empty, they were left out."""

    day: date
    responses: int
    added: tuple[Attempt, ...]
    # Tiles that had exactly these responses already.
    known: tuple[str, ...]
    # How many files of given rows were left out.
    given: int = 0


def import_warc(
    archive: Archive, source: Source, paths: Iterable[Path], choose_tiles: ChooseTiles
) -> list[ImportedDay]:
    """Imports each day that has a response from the source's hosts. Every file is read before any write."""
    with TemporaryFile() as spool:
        exchanges = Exchanges(source, AllowedHosts(own_hosts(source), source.http.hosts), spool)
        exchanges.read(list(paths))
        by_day: dict[date, list[Exchange]] = defaultdict(list)
        for exchange in exchanges.in_order():
            by_day[clock.day_of(exchange.when, source.timezone)].append(exchange)
        given = Counter(clock.day_of(each, source.timezone) for each in exchanges.given)
        days = {day: ImportedDay(day, 0, (), ()) for day in given}
        for day, found in by_day.items():
            days[day] = _import_day(archive, source, exchanges, day, found, choose_tiles)
        return [replace(days[day], given=given[day]) for day in sorted(days)]


def _import_day(
    archive: Archive,
    source: Source,
    exchanges: Exchanges,
    day: date,
    found: list[Exchange],
    choose_tiles: ChooseTiles,
) -> ImportedDay:
    last = _last_responses(found)
    plans = choose_tiles(day, lambda request: canonical_request(request) in last, exchanges.starts[day])
    hashes = {msgspec.json.encode((each.request, each.when, each.status, each.sha256)) for each in found}
    digest = hashlib.sha256(b"".join(sorted(hashes))).hexdigest()
    known = {
        tile: each for tile in plans for each in archive.attempts(tile, day) if each.import_digest == digest
    }
    stored, added = next(iter(known.values()), None), []
    for tile, plan in plans.items():
        if tile in known:
            continue
        if stored:
            added.append(archive.share(stored, tile, plan))
            continue
        writer = archive.begin_import(Attempt(new_id(found[-1].when), tile, day, plan, import_digest=digest))
        _write(writer, exchanges, found, last, source)
        for capture in exchanges.unanswered:
            is_of_day = clock.day_of(capture.fetched_at, source.timezone) == day
            if is_of_day and _overrules(capture, writer.captured(capture.request)):
                writer.add_capture(capture)
        stored = writer.finish()
        added.append(stored)
    return ImportedDay(day, len(found), tuple(added), tuple(known))


def _overrules(stated: Capture, read: Capture | None) -> bool:
    """Whether the outcome that an export states for a request replaces the one that is read from its responses."""
    if read and read.outcome is FetchOutcome.OK:
        # A guest's page comes with status 200. Only the run that fetched it knew that its session had ended.
        return stated.reason.startswith("login") and stated.fetched_at >= read.fetched_at
    return not read or stated.status is None


def _last_responses(found: list[Exchange]) -> dict[Request, Exchange]:
    """The day's last response to each request. A refusal, an error or a part does not replace a page."""
    last: dict[Request, Exchange] = {}
    for exchange in found:
        request = canonical_request(exchange.request)
        if request not in last or _replaces(exchange, last[request]):
            last[request] = exchange
    return last


def _replaces(later: Exchange, earlier: Exchange) -> bool:
    if later.is_resource != earlier.is_resource:
        # Beside a response, a resource is something made from it, such as a screenshot.
        return earlier.is_resource
    return later.is_page or later.status in (404, 410) or not earlier.is_page


def _write(
    writer: AttemptWriter,
    exchanges: Exchanges,
    found: list[Exchange],
    last: dict[Request, Exchange],
    source: Source,
) -> None:
    bodies: dict[bytes, BodyRef] = {}
    for exchange in found:
        raw = exchanges.load_response(exchange)
        body = bodies[exchange.sha256] = writer.store(raw.body)
        writer.add_response(archived_response_of(exchange.request, raw, exchange.when, body))

    def follow_redirects(first: Exchange) -> Capture:
        end, raw = first, exchanges.load_response(first)
        for _ in range(MAX_REDIRECTS):
            target = redirect_target(end.request, raw)
            if not target or canonical_request(target) not in last:
                break
            end = last[canonical_request(target)]
            raw = exchanges.load_response(end)
        response = archived_response_of(end.request, raw, end.when, bodies[end.sha256])
        error = fetch_error_of(raw, first.request.url, end.request.url, source.http, source.encoding)
        return replace(
            capture_of(first.request, response, raw.header_map, error), whatwg_links=end.whatwg_links
        )

    for exchange in last.values():
        writer.add_capture(follow_redirects(exchange))

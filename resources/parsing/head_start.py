"""Puts the workers to work on a re-parse while this process is still importing Dagster."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from itertools import islice

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.errors import ScrapegateError
from scrapegate.resources.archive import Archive
from scrapegate.resources.parsing.cache import cache_is_current
from scrapegate.resources.parsing.pool import worker_count
from scrapegate.resources.parsing.workers import Workers
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source
from scrapegate.source.items import TableRows

_PAGES_A_WORKER = 500


@contextmanager
def head_start(store: Store, source: Source, tile: str, day: date) -> Iterator[Workers]:
    """Starts on pages from the second half of the day's crawl, which are nearly always detail pages.

    A wrong guess costs only time. Any error is left for the run to meet and report.
    """
    archive = Archive(store, source.name)
    with Workers(source, store, archive) as workers:
        with suppress(ScrapegateError):
            has_details = (
                source.listing
                and source.listing.has_detail_pages
                and not isinstance(source.detail_items, TableRows)
            )
            if has_details and not cache_is_current(store, source, tile):
                for attempt in archive.attempts(tile, day)[-1:]:
                    captures = (each.capture for each in archive.entries(attempt) if each.capture)
                    middle = attempt.requests // 2
                    guess = islice(captures, middle, middle + _PAGES_A_WORKER * worker_count())
                    workers.start_early([each for each in guess if each.outcome is FetchOutcome.OK])
        yield workers

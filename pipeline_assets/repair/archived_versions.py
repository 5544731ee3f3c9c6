"""Chooses and finds two archived versions of one page, for `diff`."""

from datetime import date

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.lookup.finder import FoundPage, RecordFinder, open_finder
from scrapegate.pipeline_assets.lookup.keys import describe_place, is_url
from scrapegate.pipeline_assets.repair.page_diff import PagePair, PageVersion
from scrapegate.resources.store.ledger import Ledger
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source


def archived_versions(
    store: Store, source: Source, typed: str, tile: str | None, first: date | None, last: date | None
) -> PagePair:
    """The page that a key or URL names, on two days. If several tiles have it, a held tile comes first."""
    with open_finder(store, source) as finder:
        return _versions(finder, typed, tile, first, last)


def _versions(
    finder: RecordFinder, typed: str, tile: str | None, first: date | None, last: date | None
) -> PagePair:
    place = describe_place(finder.source, tile)
    ledgers = [
        each.ledger for name, each in finder.tiles.items() if tile in (None, name) and each.ledger.days
    ]
    ledgers.sort(key=lambda each: each.days[max(each.days)].publication is not None)
    candidates = [(each.tile, days) for each in ledgers if (days := _days_to_compare(each, first, last))]
    if not candidates:
        raise UsageError(f"{place} has no two archived days to compare. `scrapegate status` shows its days.")
    old_day, new_day = candidates[0][1]
    problem = f"{place} has no key or URL {typed!r} on {old_day} or {new_day}."
    for name, (old_day, new_day) in candidates:
        old, new = _find(finder, typed, name, old_day), _find(finder, typed, name, new_day)
        if not (known := old or new):
            continue
        # If the key could not be read on one of the days, the page is still at its URL.
        old = old or finder.page_at_url(known.page.url, name, old_day)
        new = new or finder.page_at_url(known.page.url, name, new_day)
        if old and new:
            versions = PageVersion(str(old_day), old.page), PageVersion(str(new_day), new.page)
            return PagePair(*versions, name, known.key or typed)
        present, absent = (old_day, new_day) if old else (new_day, old_day)
        problem = f"Tile {name} has {typed!r} on {present}, but not on {absent}."
    raise UsageError(f"{problem} Choose other days with --from and --to.")


def _find(finder: RecordFinder, typed: str, tile: str, day: date) -> FoundPage | None:
    at_url = finder.page_at_url(typed, tile, day) if is_url(typed) else None
    return at_url or finder.page_of_record(typed, tile, day)


def _days_to_compare(ledger: Ledger, first: date | None, last: date | None) -> tuple[date, date] | None:
    """Fills in the days that were not given.

    `last` defaults to the newest day. `first` defaults to the last published day if `last` is not
    published, and otherwise to the day before `last` on which the tile ran.
    """
    last = last or max(ledger.days)
    is_unpublished = last in ledger.days and not ledger.days[last].publication
    if not first and is_unpublished and (published := ledger.published_before(last)):
        first = published[0]
    first = first or max((day for day in ledger.days if day < last), default=None)
    return (first, last) if first else None

"""Watermarks: the newest values that an incremental tile has published, from which its next crawl starts."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

from scrapegate.crawl.summary import RowStatus
from scrapegate.extraction.results import Item, ItemColumns, texts_of
from scrapegate.source.definition import Source
from scrapegate.source.incremental import Watermark, parse_watermark

if TYPE_CHECKING:
    import pyarrow as pa

# A crawl with one of these endings can be published although it missed some items.
_ENDINGS_WITH_GAPS = ("open_gap", "short_page", "short_of_total", "error_page", "unusable_cursor")


def watermarks_of(
    source: Source, published_rows: "pa.Table", previous: Mapping[str, str], ending: str
) -> dict[str, str]:
    """The watermarks after a published day, by field. `published_rows` includes the rejected rows.

    A watermark never moves back. It stays where it is if the crawl missed any item, so that the next crawl
    asks for that item again. Dates later than the day's first fetch are ignored, because one item dated in
    the future would hide every item until then.
    """
    marks = dict(previous)
    statuses = set(published_rows["_fate"].unique().to_pylist())
    missed = ending in _ENDINGS_WITH_GAPS or statuses & {RowStatus.BLOCKED, RowStatus.FAILED}
    if source.incremental is None or not statuses or missed:
        return marks
    newest_day = max(published_rows["_day"].unique().to_pylist())
    fetches = zip(published_rows["_day"].to_pylist(), published_rows["_fetched_at"].to_pylist(), strict=True)
    first_fetch = _rank(min(at for day, at in fetches if day == newest_day))
    for field in {mark.field for mark in source.incremental.watermarks.values()}:
        if (column := f"{field}.text") not in published_rows.column_names:
            continue
        ranks = _ranks(published_rows[column].unique().to_pylist())
        reached = {text: rank for text, rank in ranks.items() if isinstance(rank, int) or rank <= first_fetch}
        if reached := _ranks([marks.get(field)]) | reached:
            marks[field] = max(reached, key=reached.__getitem__)
    return marks


def since_value(mark: Watermark, reached: str | None) -> int | date | None:
    """The value from which to ask for items, given the watermark `reached`.

    It is a little before the watermark, so that ties are seen whether the site compares by `>` or by `>=`.
    """
    if reached is None:
        return None if mark.start is None else parse_watermark(mark.start)
    value = parse_watermark(reached)
    if isinstance(value, int):
        return value - mark.lookback
    if isinstance(value, datetime):
        return value - timedelta(seconds=mark.lookback)
    return value - timedelta(days=mark.lookback)


def is_past_watermark(items: list[Item] | ItemColumns, field: str, watermark: int | date) -> bool:
    """Whether the lower half of a page is sorted newest first, and is all older than `watermark`.

    The upper half is ignored, because it may hold pinned items.
    """
    texts = texts_of(items, field)
    ranks = list(_ranks(texts[max(0, len(texts) // 2 - 1) :]).values())
    return len(ranks) > 1 and ranks == sorted(ranks, reverse=True) and ranks[0] < _rank(watermark)


def _ranks(texts: Iterable[str | None]) -> dict[str, float]:
    """The rank of each text. A text that does not parse, as after a change of the field's type, is left out."""
    ranks = {}
    for text in filter(None, texts):
        with suppress(ValueError):
            ranks[text] = _rank(parse_watermark(text))
    return ranks


def _rank(value: int | date) -> float:
    """A number by which watermarks can be compared. A time with no zone is taken to be in UTC."""
    if isinstance(value, int):
        return value
    moment = (
        value if isinstance(value, datetime) else datetime(value.year, value.month, value.day, tzinfo=UTC)
    )
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

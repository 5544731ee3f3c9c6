"""Finds what an edit of the source file does to published values, and adapts the tile's past to the edit."""

import dataclasses
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from scrapegate.checks.structs.arrays import Indices, Mask, among, mask_of, positions, taken
from scrapegate.checks.structs.baseline import VolumeHistory
from scrapegate.checks.structs.check_input import EXAMPLES, CheckInput, Past
from scrapegate.checks.structs.verdict import (
    EDIT_CHANGES,
    EDIT_LOSES,
    CheckState,
    Finding,
    KeyExample,
    NextStep,
    Signature,
)
from scrapegate.crawl.summary import RowStatus
from scrapegate.source.url_key import URL_KEY
from scrapegate.table.columnar import differs
from scrapegate.table.rows import (
    VALUE_PARTS,
    field_names,
    key_of,
    pages_of,
    stack,
    with_parts,
    with_status,
    with_unit,
)


def under_key(rows: pa.Table, key: tuple[str, ...], reread: pa.Table | None = None) -> pa.Table:
    """`rows` with their keys made from the fields in `key`, so that an edit of `key` makes no item a new one.

    A row that lacks the new key, or would share it, keeps its old one. If the key is a field that `rows` lack, it
    is taken from `reread`, which is the same pages as today's source file reads them.
    """
    columns = [name if name == URL_KEY else f"{name}.text" for name in key]
    if not set(columns) <= set(rows.column_names):
        same = reread is not None and rows["_url"].equals(reread["_url"])
        return (
            rows.set_column(rows.schema.get_field_index("_key"), "_key", reread["_key"])
            if reread and same
            else rows
        )
    keys, *others = (pages_of(rows) if name == URL_KEY else rows[name] for name in columns)
    if others:
        texts = zip(*(each.to_pylist() for each in (keys, *others)), strict=True)
        keys = pa.chunked_array([list(map(key_of, texts))], pa.string())
    if keys.equals(rows["_key"]):
        return rows
    values, counts = pc.value_counts(keys).flatten()
    unique = pc.if_else(pc.is_in(keys, values.filter(pc.equal(counts, 1))), keys, None)
    return rows.set_column(rows.schema.get_field_index("_key"), "_key", pc.coalesce(unique, rows["_key"]))


def _same(one: pa.ChunkedArray, other: pa.ChunkedArray) -> Mask:
    return ~mask_of(differs(one, other))


def _reads_old_pages(reread: pa.Table, published: pa.Table, today: pa.Table) -> bool:
    """Whether today's source file can still read the earlier pages. If not, they show nothing about the edit."""
    return 2 * len(reread) >= min(len(published), len(today))


def _not_published(old: pa.Table, new: pa.Table) -> Mask:
    """Whether `new` lacks each of the `old` records, or filters it."""
    records = with_status(new.select(["_key", "_fate"]), RowStatus.RECORD)
    return positions(old["_key"], records["_key"]) < 0


def _has_no_values(day: CheckInput, field: str) -> bool:
    return field not in day.extraction.fields or 0 < day.records[f"{field}.hash"].null_count == len(
        day.records
    )


@dataclass(frozen=True)
class Edit:
    """An edit of the source file, seen as one published day's records before and after it."""

    day: date
    # The day's published records, under today's key.
    published: pa.Table
    # What the same pages give now, before the filter. None if these are the pages of the day that is being judged.
    reread: pa.Table | None
    accepted: Signature | None

    def findings(self, day: CheckInput) -> Iterator[Finding]:
        """A finding for each field whose published values the edit changes or loses, and one for lost records.

        A difference on earlier pages counts only if it shows on today's too. So a new anchor that repairs today's
        pages need not fit the pages from before the site changed.
        """
        old, new = self.published, day.records if self.reread is None else self.reread
        at, today = positions(old["_key"], new["_key"]), positions(old["_key"], day.records["_key"])
        gone, gone_today = (_not_published(old, each) for each in (new, day.records))
        fits = self.reread is None or _reads_old_pages(new, old, day.records)
        if fits and (gone & gone_today).sum() > (gone & ~gone_today).sum():
            yield self._finding(EDIT_LOSES, None, gone, new, at)
        for name in field_names(old.column_names):
            before, after = old[f"{name}.hash"], taken(new, f"{name}.hash", at)
            if not (edited := ~gone & mask_of(before.is_valid()) & ~_same(before, after)).any():
                continue
            now, has = taken(day.records, f"{name}.hash", today), mask_of(after.is_valid())
            changed, lost, listed = edited & has, edited & ~has, today >= 0
            if changed.any() and (changed & _same(now, after)).sum() >= (changed & _same(now, before)).sum():
                yield self._finding(EDIT_CHANGES, name, changed, new, at)
            found_today = mask_of(now.is_valid())
            still_lost = (lost & listed & ~found_today).sum() > (lost & found_today).sum()
            # A feed has other keys today, so there the loss shows as a field with no values at all.
            if still_lost or (lost.any() and _has_no_values(day, name)):
                yield self._finding(EDIT_LOSES, name, lost, new, at)

    def _finding(
        self, measure: str, field: str | None, affected: Mask, new: pa.Table, at: Indices
    ) -> Finding:
        old, first = self.published, np.flatnonzero(affected)[:EXAMPLES]

        def values(rows: pa.Table, where: Indices) -> list[str | None]:
            texts, units = (taken(rows, f"{field}.{part}", where).to_pylist() for part in ("text", "unit"))
            return list(map(with_unit, texts, units))

        keys, pages = (old[name].take(first).to_pylist() for name in ("_key", "_url"))
        return Finding(
            measure,
            CheckState.ACCEPTED if self.accepted else CheckState.FAILED,
            float(affected.mean()),
            field,
            {"count": int(affected.sum()), "among": len(old), "day": str(self.day)},
            tuple(map(KeyExample, keys, values(old, first), values(new, at[first]))),
            tuple(dict.fromkeys(filter(None, pages))),
            NextStep.ACCEPT_EDIT,
            self.accepted,
        )


def rekeyed(past: Past, key: tuple[str, ...], reread: pa.Table | None = None) -> Past:
    """`past` under today's `key`. See `under_key`."""
    if past.records is None or past.baseline.key == key:
        return past
    trusted, count = past.trusted, len(past.records)
    known = stack([under_key(past.known[:count], key, reread), under_key(past.known[count:], key)])
    if trusted is not None:
        keys = taken(known, "_key", positions(trusted["_key"], past.known["_key"]))
        trusted = trusted.set_column(0, "_key", pc.coalesce(keys, trusted["_key"]))
    return dataclasses.replace(past, records=known[:count], carried=known[count:], trusted=trusted)


def rebased(past: Past, reread: pa.Table, today: pa.Table, accepted: bool) -> Past:
    """`past` with what today's source file reads from the last published pages, so that values stay comparable.

    Published values stay trusted unless the edit was `accepted`. Gaps and new fields are filled in either way.
    """
    old = past.records
    assert old is not None
    if not _reads_old_pages(reread, old, today):
        return past
    left = old.filter(positions(old["_key"], reread["_key"]) < 0)
    # A record that merely has another key now is not missing.
    left = left[: 0 if accepted else max(0, len(old) - len(reread))]
    rows = pa.concat_tables([each.select(["_key", "_url"]) for each in (reread, left)])
    then, now, present = (positions(rows["_key"], each["_key"]) for each in (old, reread, today))
    both = stack([with_parts(each, VALUE_PARTS) for each in (reread, old)])
    changed, columns = [], {name: rows[name] for name in rows.schema.names}
    for name in field_names(reread.column_names):
        before, after = taken(old, f"{name}.hash", then), taken(reread, f"{name}.hash", now)
        had, has = mask_of(before.is_valid()), mask_of(after.is_valid())
        comparable = _same(taken(old, f"{name}.type", then), taken(reread, f"{name}.type", now))
        dropped = ~has & mask_of(taken(today, f"{name}.hash", present).is_null())
        fresh = (now >= 0) & (~had | ((accepted | ~comparable) & has) | (accepted & dropped))
        if (fresh & had & ~_same(before, after)).any():
            changed.append(name)
        chosen = np.where(fresh, now, np.where(then < 0, -1, len(reread) + then))
        own = both.select([f"{name}.{part}" for part in VALUE_PARTS])
        columns |= zip(own.schema.names, own.take(pa.array(chosen, mask=chosen < 0)).columns, strict=True)

    past = without_fields(past, changed if accepted else ())
    volume, factor = past.baseline.volume, len(rows) / len(old) if len(old) else 1.0
    counts = tuple(replace(count, scale=round(count.scale * factor, 6)) for count in volume.counts)
    baseline = replace(past.baseline, volume=VolumeHistory(counts, volume.reference * factor))
    return dataclasses.replace(past, baseline=baseline, records=pa.table(columns))


def without_fields(past: Past, fields: Collection[str]) -> Past:
    """`past` without the values and the history of these fields."""

    def others(rows: pa.Table | None) -> pa.Table | None:
        if rows is None:
            return None
        return rows.select([name for name in rows.column_names if name.partition(".")[0] not in fields])

    histories = {name: each for name, each in past.baseline.histories.items() if name not in fields}
    trusted = past.trusted
    if trusted is not None:
        trusted = trusted.filter(pc.invert(among(trusted["field"], *fields)))
    baseline = replace(past.baseline, histories=histories)
    return Past(baseline, others(past.records), others(past.carried), trusted, past.holding)

"""What changed between two sets of published records, and which absent records are not known to be removed.

This runs for every tile of every run. It uses Arrow, since for a small tile that takes a fraction of the
time that DuckDB needs to connect and plan a join.
"""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.crawl.summary import FOOTER, NO_ITEMS, REJECTED, UNREADABLE_PAGE, RowStatus
from scrapegate.table.causes import Cause
from scrapegate.table.columnar import differs, for_each_field, is_in
from scrapegate.table.rows import field_names, pages_of, where, with_parts, with_status

# By column of a `changed` event, the part of the field that it shows.
_SIDES = {
    f"{side}_{column}": part
    for column, part in {"value": "text", "unit": "unit", "status": "status"}.items()
    for side in ("old", "new")
}
CHANGES = pa.schema(
    {"tile": pa.string(), "day": pa.date32()}
    | dict.fromkeys(["key", "event", "cause", "field", *_SIDES, "url"], pa.string())
    | {"run_at": pa.timestamp("us")}  # UTC
)
_NO_CHANGES = CHANGES.empty_table()


def absent(known: pa.Table, records: pa.Table) -> pa.Table:
    """The rows of `known` whose key is not among `records`."""
    return where(known, pc.invert(is_in(known["_key"], records["_key"])))


def unread(missing: pa.Table, rows: pa.Table) -> pa.Table:
    """Those `missing` records that today's crawl still found, as a row that was quarantined or never arrived.

    A record is recognised by its key, by its detail page, or by its other values.
    """
    if not len(missing):
        return missing
    rejected = with_status(with_parts(rows, ("status", "hash")), *REJECTED)
    # A footer may be an item that was taken for one, but then it has that item's key.
    is_footer = pc.is_in(rejected["_reason"], pa.array([FOOTER]))
    rejected = where(rejected, pc.or_(pc.invert(is_footer), pc.is_valid(rejected["_key"])))
    if not len(rejected):
        return missing.slice(0, 0)
    own_page = _has_own_page(rejected)
    by_key = pc.is_in(missing["_key"], rejected["_key"].combine_chunks())
    # A variant that was read with its key speaks only for itself, if its page has others that are records.
    pages = with_status(rows.select(["_fate", "_url"]), RowStatus.RECORD)["_url"]
    beside_records = pc.is_in(rejected["_url"], pages.combine_chunks())
    for_its_page = pc.and_not(own_page, pc.and_(beside_records, pc.is_valid(rejected["_key"])))
    # These rows stand for a whole page, even in a list of URLs, where each page is its own listing.
    unfetched = pc.not_equal(rejected["_fate"], RowStatus.QUARANTINED.value)
    itemless = pc.is_in(rejected["_reason"], pa.array([NO_ITEMS, UNREADABLE_PAGE]))
    for_its_page = pc.or_(for_its_page, pc.or_(unfetched, itemless))
    by_page = pc.is_in(pages_of(missing), pages_of(rejected.filter(for_its_page)).combine_chunks())
    by_values = _resembling(missing, rejected.filter(pc.and_not(pc.is_null(rejected["_key"]), own_page)))
    return where(missing, pc.or_(pc.or_(by_key, by_page), by_values))


def filtered_keys(rows: pa.Table) -> pa.Table:
    """The keys that `where` keeps out of the records, as the one column `_key`."""
    rows = rows.select(["_key", "_fate"])
    return absent(with_status(rows, RowStatus.FILTERED), with_status(rows, RowStatus.RECORD)).select(["_key"])


def blame_filter(events: pa.Table, filtered: pa.Table) -> pa.Table:
    """`events`, in which `where` is the cause that one of the `filtered` keys was added or removed."""
    if not len(filtered):
        return events
    crossed = pc.and_(pc.is_in(events["key"], filtered["_key"].combine_chunks()), pc.is_null(events["field"]))
    cause = pc.if_else(crossed, Cause.FILTER.value, events["cause"])
    return events.set_column(events.schema.get_field_index("cause"), "cause", cause)


def _has_own_page(rows: pa.Table) -> pa.ChunkedArray:
    """Whether a row has a detail page, whose URL tells it from its neighbours on the listing."""
    return pc.not_equal(rows["_url"], rows["_listing_url"])


def _resembling(missing: pa.Table, keyless: pa.Table) -> pa.Array:
    """Whether each `missing` record has at least half of the values of some `keyless` item of a listing."""
    shared = [name for name in field_names(keyless.column_names) if f"{name}.hash" in missing.column_names]
    rows_with: dict[tuple[str, str], list[int]] = defaultdict(list)
    for name in shared if len(keyless) else ():
        for index, value in enumerate(missing[f"{name}.hash"].to_pylist()):
            rows_with[name, value].append(index)
    alike = [False] * len(missing)
    for row in keyless.select([f"{name}.hash" for name in shared]).to_pylist():
        values = [(name, row[f"{name}.hash"]) for name in shared if row[f"{name}.hash"]]
        for index, count in Counter(index for value in values for index in rows_with[value]).items():
            alike[index] |= 2 * count >= len(values)
    return pa.array(alike, pa.bool_())


def compare(old: pa.Table, new: pa.Table, removed: pa.Table, shared_columns: dict[str, Any]) -> pa.Table:
    """Events from `old` to `new` records. `shared_columns` gives their `tile`, `day`, `cause` and `run_at`."""
    position = pc.index_in(new["_key"], old["_key"].combine_chunks())
    added = where(with_parts(new, ("status", "definition")), pc.is_null(position))
    events = [
        _events(
            added, shared_columns | {"event": "added"} | _cause_if_rekeyed(added, removed, shared_columns)
        ),
        _events(
            removed, shared_columns | {"event": "removed"} | _cause_if_rekeyed(removed, added, shared_columns)
        ),
    ]
    earlier = field_names(old.schema.names)
    fields = (name for name in field_names(new.schema.names) if name in earlier)
    events += for_each_field(partial(_field_events, old, new, position, shared_columns), fields, len(new))
    return pa.concat_tables([_NO_CHANGES, *(each for each in events if each)])


def _cause_if_rekeyed(rows: pa.Table, others: pa.Table, shared_columns: dict[str, Any]) -> dict[str, Any]:
    """Blames the source file for `rows` whose page is among `others` under another key, if the file changed."""
    if shared_columns["cause"] != Cause.SITE or not len(rows) or not len(others):
        return {}
    if _definitions(rows) == _definitions(others):
        return {}
    same_page = pc.and_(_has_own_page(rows), pc.is_in(rows["_url"], others["_url"].combine_chunks()))
    return {"cause": pc.if_else(same_page, Cause.SOURCE_FILE.value, Cause.SITE.value)}


def _definitions(rows: pa.Table) -> set[str]:
    columns = (rows[f"{name}.definition"] for name in field_names(rows.column_names))
    return {each for column in columns for each in pc.unique(column).drop_null().to_pylist()}


def _field_events(
    old: pa.Table, new: pa.Table, position: pa.ChunkedArray, shared_columns: dict[str, Any], name: str
) -> pa.Table | None:
    """The `changed` events of one field. `position` says where each row of `new` is in `old`."""
    # A new key is not compared, nor is a row that was carried from a day without this field.
    compared = old[f"{name}.status"].is_valid().take(position)
    changed = pc.and_(differs(old[f"{name}.hash"].take(position), new[f"{name}.hash"]), compared)
    if not pc.any(changed).as_py():
        return None
    own = [f"{name}.{part}" for part in ("text", "unit", "status", "definition")]
    before, after = (
        old.select(own).take(position.filter(changed)),
        where(new.select(["_key", "_url", *own]), changed),
    )
    columns = {
        column: (before if column.startswith("old") else after)[f"{name}.{part}"]
        for column, part in _SIDES.items()
    }
    if shared_columns["cause"] == Cause.SITE:
        redefined = differs(before[f"{name}.definition"], after[f"{name}.definition"])
        blocked = pc.or_(*(pc.equal(side[f"{name}.status"], "blocked") for side in (before, after)))
        cause = pc.if_else(redefined, Cause.SOURCE_FILE.value, Cause.SITE.value)
        columns["cause"] = pc.if_else(blocked, Cause.BLOCKED.value, cause)
    return _events(after, shared_columns | {"event": "changed", "field": name} | columns)


def _events(rows: pa.Table, values: dict[str, Any]) -> pa.Table | None:
    """An event for each of `rows`. Each of `values` is a whole column, or one value for all."""
    if not len(rows):
        return None
    values = values | {"key": rows["_key"], "url": rows["_url"]}
    columns = [
        value
        if isinstance(value := values.get(field.name), pa.ChunkedArray)
        else pa.repeat(pa.scalar(value, field.type), len(rows))
        for field in CHANGES
    ]
    return pa.table(columns, CHANGES)

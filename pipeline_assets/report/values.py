"""The values behind a hold by `values`: a field as it was last published, beside the held day's."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import cache, partial
from math import log10
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scrapegate.checks.structs.verdict import Finding
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.table.rows import VALUE_PARTS, field_names, with_unit
from scrapegate.values.types import FieldType, field_type

# The most of each that a tile's plots have.
_FIELDS, _BINS, _LINES, _BARS, _EXAMPLES, _TICKS = 4, 48, 80, 5, 5, 5


class PlottedValue(NamedTuple):
    text: str | None
    unit: str | None
    url: str

    @property
    def shown(self) -> str | None:
        return with_unit(self.text, self.unit)


# By key.
Values = dict[str, PlottedValue]


class Example(NamedTuple):
    key: str
    # None if the key is new, or has gone.
    before: PlottedValue | None
    after: PlottedValue | None


class Distributions(NamedTuple):
    """Two histograms on one axis, and a line from the old to the new value of some of the keys that changed.

    Places on the axis, and heights, are from 0 to 1.
    """

    axis: str
    ticks: list[tuple[float, str]]
    before: list[float]
    after: list[float]
    lines: list[tuple[float, float]]


class CommonValue(NamedTuple):
    """How many records had a value, and have it. The text is None for all the other values together."""

    text: str | None
    before: int
    after: int


class ValuePlot(NamedTuple):
    field: str
    # None if nothing has been published.
    before_day: date | None
    day: date
    # How many records have a value on each day, how many keys both days have, and how many of those changed.
    before: int
    after: int
    paired: int
    changed: int
    examples: list[Example]
    picture: Distributions | list[CommonValue]


class _PublishedRows(NamedTuple):
    day: date
    # The day's own records, after any that have accumulated.
    tables: list[pa.Table]

    def values(self, field: str) -> Values:
        return {key: value for table in self.tables for key, value in _values(table, field).items()}


def value_plots(tile: TileStore, day: date, findings: Sequence[Finding]) -> list[ValuePlot]:
    """A plot for each of the first few fields that `findings` of the held `day` name.

    If they name none, as with a frozen site or replaced keys, the field that has changed most stands for the rest.
    """
    held = tile.ledger.days[day].verdict_ref
    assert held
    rows, plots = tile.before_filter(day, held, VALUE_PARTS), dict[str, ValuePlot]()
    published = cache(partial(_published, tile))
    stand_in = None if any(each.field for each in findings) else _most_changed(rows, published(day))
    for finding in findings:
        field = finding.field or stand_in
        if not field or field in plots or len(plots) == _FIELDS or not (after := _values(rows, field)):
            continue
        # A slow change shows only beside the day before it began.
        start = day - timedelta(finding.figures.get("stretch", 0))
        earlier = published(start) or published(day)
        before = earlier.values(field) if earlier else {}
        paired = [key for key in after if key in before]
        changed = [key for key in paired if before[key].shown != after[key].shown]
        named = [
            each.key for each in finding.examples if each.key and (each.key in after or each.key in before)
        ]
        keys = list(dict.fromkeys([*named, *(changed or after)]))[:_EXAMPLES]
        plots[field] = ValuePlot(
            field,
            earlier.day if earlier else None,
            day,
            sum(each.text is not None for each in before.values()),
            sum(each.text is not None for each in after.values()),
            len(paired),
            len(changed),
            [Example(key, before.get(key), after.get(key)) for key in keys],
            picture(_type_of(rows, field), before, after),
        )
    return list(plots.values())


def _most_changed(rows: pa.Table, earlier: _PublishedRows | None) -> str | None:
    """Among equals a price comes first, and then another number, since their pictures say most."""

    def interest(field: str) -> tuple[int, bool, bool]:
        after, kind = _values(rows, field), _type_of(rows, field)
        before = earlier.values(field) if earlier else {}
        changed = sum(value.shown != before.get(key, value).shown for key, value in after.items())
        return changed, kind.is_price, kind.is_number

    return max(field_names(rows.column_names), key=interest) if len(rows) else None


def _type_of(rows: pa.Table, field: str) -> FieldType:
    return field_type(rows[f"{field}.type"][0].as_py())


def _published(tile: TileStore, until: date) -> _PublishedRows | None:
    if (found := tile.ledger.published_until(until)) is None or tile.ledger.is_pruned(found[0]):
        return None
    day, publication = found
    tables = [tile.before_filter(day, publication.verdict_ref, VALUE_PARTS)]
    if publication.accumulates and publication.carried:
        tables.insert(0, tile.tables.read(day, publication.carried, VALUE_PARTS))
    return _PublishedRows(day, tables)


def _values(rows: pa.Table, field: str) -> Values:
    if f"{field}.text" not in rows.column_names:
        return {}
    keys, *parts = (rows[name].to_pylist() for name in ("_key", f"{field}.text", f"{field}.unit", "_url"))
    return dict(zip(keys, map(PlottedValue, *parts), strict=True))


def picture(kind: FieldType, before: Values, after: Values) -> Distributions | list[CommonValue]:
    """Numbers and dates lie on an axis, and so do the lengths of texts that do not recur. The rest are counted."""
    old, new = ([each for each in values.values() if each.text is not None] for values in (before, after))
    units = Counter(each.unit or "" for each in old), Counter(each.unit or "" for each in new)
    if old and units[0].keys() != units[1].keys() and "" not in units[0] + units[1]:
        return _commonest(*units)
    texts = Counter(each.shown or "" for each in old), Counter(each.shown or "" for each in new)
    recurs = any(max(each.values(), default=0) >= max(3, 0.05 * each.total()) for each in texts)
    drawn = None
    if kind.is_number:
        drawn = _distributions(", ".join(filter(None, units[1])), float, before, after)
    elif kind.is_temporal:
        drawn = _distributions("", _day_number, before, after)
    elif kind.is_textual and not recurs:
        drawn = _distributions("length in characters", len, before, after)
    return drawn or _commonest(*texts)


def _commonest(before: Counter[str], after: Counter[str]) -> list[CommonValue]:
    """The values whose counts moved most, and then the rest together."""
    moved = sorted(before | after, key=lambda text: (-abs(after[text] - before[text]), -after[text]))
    recurring = [text for text in moved if max(before[text], after[text]) > 1] or moved
    shown = [CommonValue(text, before[text], after[text]) for text in recurring[:_BARS]]
    rest = CommonValue(
        None,
        before.total() - sum(each.before for each in shown),
        after.total() - sum(each.after for each in shown),
    )
    return [*shown, rest] if rest.before or rest.after else shown


def _day_number(text: str) -> float:
    return date.fromisoformat(text[:10]).toordinal()


def _distributions(
    axis: str, number: Callable[[str], float], before: Values, after: Values
) -> Distributions | None:
    """None if the values cannot share an axis, as after an edit of the field's type."""
    try:
        old, new = (
            {key: number(each.text) for key, each in values.items() if each.text is not None}
            for values in (before, after)
        )
    except ValueError:
        return None
    numbers = np.array([*old.values(), *new.values()], float)
    if not numbers.size or not np.isfinite(numbers).all() or numbers.min() == numbers.max():
        return None
    low, high = numbers.min(), numbers.max()
    is_log = low > 0 and high > 50 * low
    scale = np.log10 if is_log else np.asarray

    def places(values: Sequence[float]) -> list[float]:
        found: list[float] = ((scale(values) - scale(low)) / (scale(high) - scale(low))).tolist()
        return found

    ticks = _log_ticks(low, high) if is_log else _linear_ticks(low, high, whole=number is not float)
    labels = [
        str(date.fromordinal(int(each))) if number is _day_number else f"{each:,.12g}" for each in ticks
    ]
    heights = [
        np.histogram(places(list(values.values())), _BINS, (0, 1))[0] / max(1, len(values))
        for values in (old, new)
    ]
    keys = [key for key in new if old.get(key, new[key]) != new[key]]
    keys = keys[:: 1 + len(keys) // _LINES]
    # Long labels would touch on a phone.
    every = 1 + len(labels) * (2 + max(map(len, labels), default=0)) // 44
    tallest = max(each.max() for each in heights)
    return Distributions(
        ", ".join(filter(None, [axis, "logarithmic scale" * bool(is_log)])),
        list(zip(places(ticks), labels, strict=True))[::every],
        (heights[0] / tallest).tolist(),
        (heights[1] / tallest).tolist(),
        list(zip(*(places([values[key] for key in keys]) for values in (old, new)), strict=True)),
    )


def _log_ticks(low: float, high: float) -> list[float]:
    powers = np.arange(np.floor(log10(low)), np.ceil(log10(high)) + 1)
    steps = (1,) if high > 1000 * low else (1, 3)
    return [tick for power in powers for step in steps if low <= (tick := step * 10**power) <= high]


def _linear_ticks(low: float, high: float, whole: bool) -> list[float]:
    least = max((high - low) / _TICKS, whole)
    step = next(each for factor in (1, 2, 5, 10) if (each := factor * 10 ** np.floor(log10(least))) >= least)
    return [step * each for each in range(int(np.ceil(low / step)), int(high // step) + 1)]

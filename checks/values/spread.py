"""Judges what one field's values are like as a whole. It needs no key to have been seen before."""

from collections.abc import Iterator
from math import log, sqrt
from statistics import median, pstdev

import pyarrow as pa
import pyarrow.compute as pc

from checks.baseline import Baseline, Tally, extended
from checks.day import Day, among, counts_of, pages_of
from checks.surprise import Rise, rise_of
from checks.values.garbling import GARBLED, MARKUP
from checks.values.symptoms import NUMBERS, TEXTS
from checks.verdict import Finding, State
from checks.wording import quoted

# Fewer values than this have no spread to speak of.
A_FEW = 5
MAX_UNITS = 50

PHRASES = {
    "new_unit": "has a currency or unit that it never had",
    "zero": "is zero",
    "negative": "is negative",
    "unreadable": "is garbled or a placeholder",
    "markup": "has markup in its text",
    "outlier": "is over ten times beyond its usual range",
    "top": "has one and the same value",
}


class FieldSpread:
    def __init__(self, day: Day, field: str) -> None:
        self._day, self._field = day, field
        self._type = day.extraction.fields[field].type
        self._history, self._limits = day.history(field), day.limits_for(field)
        self._texts = day.records[f"{field}.text"]
        self._units: list[str] = []
        self._deciles: list[float] = []
        # By measure, the records that show it.
        self._masks: dict[str, pa.ChunkedArray] = {}
        self._tally: Tally = {"values": len(self._texts) - self._texts.null_count}
        if self._tally["values"]:
            self._measure()

    def _measure(self) -> None:
        texts, masks = self._texts, self._masks
        if self._type in ("money", "quantity"):
            units = self._day.records[f"{self._field}.unit"]
            self._units = sorted(counts_of(units))
            if self._history.units and not set(self._units) <= set(self._history.units):
                masks["new_unit"] = pc.and_(units.is_valid(), pc.invert(among(units, *self._history.units)))
        if self._type in NUMBERS:
            numbers = texts.cast(pa.float64())
            masks["zero"], masks["negative"] = pc.equal(numbers, 0.0), pc.less(numbers, 0.0)
            positive = pc.and_(pc.greater(numbers, 0.0), pc.is_finite(numbers))
            if len(sizes := numbers.filter(positive)) >= A_FEW:
                self._deciles = pc.quantile(sizes, [0.1, 0.5, 0.9]).to_pylist()
            if self._history.usual_range:
                low, high = self._history.usual_range
                masks["outlier"] = pc.and_(
                    positive, pc.or_(pc.less(numbers, low / 10), pc.greater(numbers, high * 10))
                )
        if self._type in TEXTS:
            suspect = pc.match_substring_regex(texts, f"{GARBLED}|{MARKUP}")
            if pc.any(suspect).as_py():
                masks["unreadable"] = pc.match_substring_regex(texts, GARBLED)
                masks["markup"] = pc.match_substring_regex(texts, MARKUP)
        values, counts = pc.value_counts(texts.drop_null()).flatten()
        masks["top"] = pc.equal(texts, values[pc.index(counts, pc.max(counts)).as_py()])
        self._tally["distinct"] = len(values)
        self._tally |= {measure: count for measure, mask in masks.items() if (count := pc.sum(mask).as_py())}

    def findings(self, paired: int) -> list[Finding]:
        """`paired` is how many of the values could be compared key by key."""
        if not self._history.spreads:
            return list(self._ruined())
        rises = {measure: self._rise(measure) for measure in PHRASES}
        found = [self._finding(measure, rise) for measure, rise in rises.items() if rise]
        return found + (list(self._moved_median()) if 2 * paired < self._tally["values"] else [])

    def _rise(self, measure: str) -> Rise | None:
        # Counts run out and quantities come in many units, as prices do not.
        lenient = measure in ("zero", "negative", "new_unit") and self._type in ("integer", "quantity")
        allowed = self._limits.max_changed if lenient else max(0.05, self._limits.max_suspect)
        rise = rise_of(measure, "values", self._tally, self._history.spreads, allowed)
        if rise is None or measure != "top":
            return rise
        # An increment's rows share their day, and are few beside the backlog that came first.
        if self._day.extraction.incremental and (
            self._type.startswith("date") or len(self._history.spreads) < 4
        ):
            return None
        was_varied = rise.usual < 0.2 and rise.share - rise.usual > max(0.3, self._limits.max_changed)
        return rise if was_varied or rise.share >= 0.98 else None

    def _ruined(self) -> Iterator[Finding]:
        """What is wrong under any definition, unless the one before gave the same."""
        former, size = self._day.former_history(self._field), self._tally["values"]
        before = former.spreads[-1] if former and former.spreads else {}
        limits = {"unreadable": 0.5} | ({"zero": 0.9} if self._type == "money" else {})
        if before.get("values", 0) >= 2 * A_FEW and before["distinct"] > before["values"] / 2:
            limits["top"] = 0.9
        for measure, limit in limits.items() if size >= A_FEW else ():
            usual = before.get(measure, 0) / before["values"] if before else 0.0
            count = self._tally.get(measure, 0)
            if count / size > max(limit, self._limits.max_suspect) and usual <= limit:
                yield self._finding(measure, Rise(count, size, usual))

    def _moved_median(self) -> Iterator[Finding]:
        medians, size = self._history.medians, self._tally["values"]
        if not (self._deciles and medians) or self._limits.max_changed == 1:
            return
        (low, middle, high), usual = self._deciles, median(medians)
        # About four standard errors of a median, from the width of the values themselves.
        chance = 2 * log(high / low) / sqrt(size)
        room = max(log(2 if len(medians) >= 5 else 5), chance, 5 * pstdev(map(log, medians)))
        room += abs(log(medians[-1] / medians[0])) / len(medians) * (self._day.elapsed_days - 1)
        if abs(move := log(middle / usual)) > room:
            summary = f"The median of {size:,} values of {self._field} is {middle:,g}; {usual:,g} expected."
            pages = pages_of(self._day.records, self._texts.is_valid())
            yield Finding(
                "median",
                State.FAILED,
                summary,
                abs(move),
                self._field,
                pages,
                self._day.remedies.mend(self._field),
            )

    def _finding(self, measure: str, rise: Rise) -> Finding:
        mask, records = self._masks[measure], self._day.records
        example = records[f"{self._field}.unit"] if measure == "new_unit" else self._texts
        shown = quoted(example.filter(mask)[0].as_py())
        summary = f"{self._field} {PHRASES[measure]} in {rise.worded('record')}. One has {shown}."
        remedy = self._day.remedies.mend(self._field)
        return Finding(
            measure, State.FAILED, summary, rise.share, self._field, pages_of(records, mask), remedy
        )

    def remember(self, baseline: Baseline, rebase: bool) -> Baseline:
        if not self._tally["values"]:
            return baseline
        known = self._history
        units, medians, usual_range = (
            ((), (), None) if rebase else (known.units, known.medians, known.usual_range)
        )
        # One stray currency does not make itself usual.
        if not units or self._type == "quantity":
            units = tuple(dict.fromkeys((*self._units, *units)))[:MAX_UNITS]
        if self._deciles:
            low, middle, high = (float(f"{each:.5g}") for each in self._deciles)
            medians, usual_range = extended(medians, middle), (low, high)
        # These two were measured against what an acceptance replaces.
        today = {
            k: count for k, count in self._tally.items() if not (rebase and k in ("new_unit", "outlier"))
        }
        spreads = extended(known.spreads, today, rebase)
        return baseline.with_field(
            self._field, spreads=spreads, units=units, medians=medians, usual_range=usual_range
        )

"""Judges how one field's values changed, key by key."""

from collections.abc import Sequence
from functools import cached_property
from math import exp, log, sqrt
from statistics import fmean, median, pstdev

import pyarrow.compute as pc

from checks.baseline import Baseline, extended
from checks.day import EXAMPLES, Day
from checks.surprise import SURPRISE, is_surprising
from checks.values.pace import is_beyond_chance, pace_of
from checks.values.pairs import Pairs
from checks.values.symptoms import AMOUNTS, NUMBERS, SYMPTOMS, TENTH, Change, Symptom
from checks.verdict import Finding, State
from checks.wording import part_of, percent, quoted

PRICES = ("money", "decimal")
# The daily share of changes past which a sale is lost among them.
BUSY = 0.25


class FieldChanges:
    def __init__(self, day: Day, field: str, pairs: Pairs) -> None:
        self._day, self._field, self._pairs = day, field, pairs
        self._type = day.extraction.fields[field].type
        self._history, self._limits = day.history(field), day.limits_for(field)
        self._pace = pace_of("changed", self._history.changes)
        self._on_sale, self._changes = self._history.on_sale, pairs.changes
        # The share of records that a sale, or the end of one, changed today.
        self.sale = 0.0
        if self._type in PRICES and pairs.changes:
            self._set_sale_aside()

    def _count(self, changes: Sequence[Change]) -> int:
        return round(len(changes) * self._pairs.weight)

    def _set_sale_aside(self) -> None:
        """Leaves out of the changes a sale's cuts, and the rises that end one."""
        size, pace, most = self._pairs.size, self._pace, self._limits.max_price_cuts
        moved = [change for change in self._changes if change.is_cut or change.is_rise]
        if pace.mean > BUSY:
            # Among many small edits, a sale shows only in its larger ones.
            moved, pace = (
                [each for each in moved if each.factor >= TENTH],
                pace_of("raised", self._history.changes),
            )
        cuts = self._count([change for change in moved if change.is_cut]) / size
        rises, routine = self._count(moved) / size - cuts, pace.expected(self._day.elapsed_days)
        slack = routine + sqrt(most * (1 - most) / size)
        ends = self._on_sale > 0 and routine < rises <= self._on_sale + slack
        starts = routine + 0.05 < cuts <= most + slack and (ends or cuts > 2 * rises)
        if starts or ends:
            left = min(1.0, self._on_sale + cuts - rises)
            self._on_sale, self.sale = left if left > 0.03 else 0.0, cuts * starts + rises * ends
            aside = {id(change) for change in moved if (starts if change.is_cut else ends)}
            self._changes = [change for change in self._changes if id(change) not in aside]

    @cached_property
    def _shown(self) -> list[tuple[Symptom, list[Change]]]:
        fitting = [symptom for symptom in SYMPTOMS if symptom.types is None or self._type in symptom.types]
        # A sale excuses a number of changes, and not a change of currency that came with them.
        shown = [
            (each, list(filter(each.test, self._changes if each.share else self._pairs.changes)))
            for each in fitting
        ]
        return [(symptom, changes) for symptom, changes in shown if changes]

    def findings(self, sale: float) -> list[Finding]:
        """`sale` is the share of records on which a sale may have changed other fields too, such as a flag."""
        found = [self._symptom(symptom, changes) for symptom, changes in self._shown]
        # An increment holds what was edited, so nearly all of it has changed.
        if self._changes and self._history.changes and not self._day.extraction.incremental:
            found += [self._shift(), self._upheaval(0 if self._type == "money" else sale), self._levelled()]
        return [finding for finding in found if finding]

    def _symptom(self, symptom: Symptom, changes: list[Change]) -> Finding | None:
        days, size, count = self._day.elapsed_days, self._pairs.size, self._count(changes)
        pace = pace_of(symptom.kind, self._history.changes)
        floor = max(symptom.share, self._limits.max_suspect)
        if symptom.kind == "cut":
            floor += self._limits.max_price_cuts
        # Edits add up over a long hold, to what one day's edits never come to.
        accrued = self._pace.expected(days) * (1 - 1 / days)
        if symptom.share:
            # An increment is made of edits, so they are measured against all that has accumulated.
            if self._day.extraction.incremental and count <= floor * len(self._day.last_records or ()):
                return None
            floor += accrued / 2
            if not self._history.changes or not is_surprising(count, size, pace.expected(days), 1000):
                return None
        elif symptom.kind == "jump":
            floor += accrued / 3
        enough = count >= symptom.least or (count == size and symptom.least == 2)
        holds = enough and count / size > pace.limit(days, size, floor)
        if not holds and (symptom.share or pace.mean or symptom.least > 2):
            return None
        return self._finding(symptom.kind, symptom.phrase, changes, pace.expected(days), holds)

    def _upheaval(self, sale: float) -> Finding | None:
        days, size, count = self._day.elapsed_days, self._pairs.size, self._count(self._changes)
        expected = self._pace.expected(days)
        room = self._limits.max_changed
        if count / size <= max(self._pace.most + room, self._pace.limit(days, size, room)) + sale + 1e-9:
            return None
        if not is_beyond_chance(count, size, expected, self._history.changes, days):
            return None
        return self._finding("changed", "changed", self._changes, expected, holds=True)

    def _levelled(self) -> Finding | None:
        """The few exceptions to a common value all go at once, as when everything is suddenly in stock."""
        count, size = self._count(self._changes), self._pairs.size
        if count <= size * self._limits.max_suspect or self._limits.max_changed == 1:
            return None
        # Half of the usual changes are exceptions that end.
        expected = self._pace.expected(self._day.elapsed_days) / 2
        if count * -log(max(0.2, expected * size / count)) <= SURPRISE:
            return None
        if pc.count_distinct(self._day.records[f"{self._field}.text"]).as_py() > 1:
            return None
        phrase = "now has one value everywhere, having changed to it"
        return self._finding("levelled", phrase, self._changes, expected, holds=True)

    @cached_property
    def _moves(self) -> list[float]:
        return [log(change.ratio) for change in self._changes if change.ratio and change.ratio > 0]

    def _shift(self) -> Finding | None:
        """Nearly all values moving one way, as with a tax. It shows even in a field that changes daily."""
        size, days, history = self._pairs.size, self._day.elapsed_days, self._history.moves
        if size < 8 or not history or self._limits.max_changed == 1:
            return None
        usual = median(history) * days
        room = max(0.04 if self._type in AMOUNTS else 0.4, 4 * pstdev(history) * sqrt(days)) + abs(usual)
        for sign in (1, -1):
            beyond = [move for move in self._moves if sign * (move - usual) > room]
            if len(beyond) * self._pairs.weight > 0.8 * size:
                summary = (
                    f"{self._field} moved by {exp(median(beyond)) - 1:+.0%} across {size:,} records; "
                    f"{exp(usual - room) - 1:+.0%} to {exp(usual + room) - 1:+.0%} expected."
                )
                return self._with_examples(
                    "up" if sign > 0 else "down", summary, abs(median(beyond)), self._changes
                )
        return None

    def _finding(
        self, kind: str, phrase: str, changes: list[Change], expected: float, holds: bool
    ) -> Finding:
        count, size = self._count(changes), self._pairs.size
        summary = (
            f"{self._field} {phrase} in {part_of(count, size, 'record')} since {self._day.baseline.day}; "
            f"{percent(expected)} expected."
        )
        return self._with_examples(
            kind, summary, count / size, changes, State.FAILED if holds else State.WARNED
        )

    def _with_examples(
        self, kind: str, summary: str, size: float, changes: list[Change], state: State = State.FAILED
    ) -> Finding:
        first = changes[0]
        old, new = (
            f"{text} {unit or ''}".rstrip() if self._type in NUMBERS and len(text) < 40 else quoted(text)
            for text, unit in ((first.old, first.old_unit), (first.new, first.new_unit))
        )
        pages = tuple(dict.fromkeys(change.url for change in changes[:EXAMPLES] if change.url))
        remedy = self._day.remedies.mend(self._field)
        return Finding(
            kind, state, f"{summary} One went from {old} to {new}.", size, self._field, pages, remedy
        )

    def remember(self, baseline: Baseline) -> Baseline:
        size, days = self._pairs.size, self._day.elapsed_days
        if not size:
            return baseline
        changed = self._count(self._changes)
        if self.sale:
            # Some of what was set aside would have changed anyway.
            changed = max(
                changed, min(self._count(self._pairs.changes), round(self._pace.expected(days) * size))
            )
        today = {"pairs": size, "changed": changed, "days": days if days > 1 else 0}
        today |= {symptom.kind: self._count(changes) for symptom, changes in self._shown}
        moves = self._history.moves
        if self._type in NUMBERS:
            mean = fmean(self._moves) * self._count(self._changes) / size if self._moves else 0.0
            moves = extended(moves, round(mean / days, 5))
        changes = extended(
            self._history.changes, {measure: count for measure, count in today.items() if count}
        )
        return baseline.with_field(self._field, changes=changes, moves=moves, on_sale=round(self._on_sale, 3))

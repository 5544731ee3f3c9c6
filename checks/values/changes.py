"""Judges how one field's values changed, key by key."""

from collections.abc import Sequence
from functools import cached_property
from math import exp, log, sqrt
from statistics import fmean, median, pstdev

from checks.baseline import Baseline, extended
from checks.day import EXAMPLES, Day
from checks.surprise import is_surprising
from checks.values.pace import pace_of
from checks.values.pairs import Pairs
from checks.values.symptoms import AMOUNTS, NUMBERS, SYMPTOMS, Change, Symptom
from checks.verdict import Finding, State
from checks.wording import counted, part_of, percent, quoted

PRICES = ("money", "decimal")


class FieldChanges:
    def __init__(self, day: Day, field: str, pairs: Pairs) -> None:
        self._day, self._field, self._pairs = day, field, pairs
        self._type = day.extraction.fields[field].type
        self._history, self._limits = day.history(field), day.limits_for(field)
        self._pace = pace_of("changed", self._history.changes)
        self._on_sale, self._changes = self._without_sales()

    def _count(self, changes: Sequence[Change]) -> int:
        return round(len(changes) * self._pairs.weight)

    def _without_sales(self) -> tuple[float, list[Change]]:
        """Sets aside a sale's cuts, and the rises that end one. Also gives the share that is now on sale."""
        changes, size, on_sale = self._pairs.changes, self._pairs.size, self._history.on_sale
        if self._type not in PRICES or not changes:
            return on_sale, changes
        cuts = self._count([change for change in changes if change.is_cut]) / size
        rises = self._count([change for change in changes if change.is_rise]) / size
        routine, most = self._pace.expected(self._day.elapsed_days), self._limits.max_price_cuts
        slack = routine + sqrt(most * (1 - most) / size)
        starts, ends = (
            routine + 0.05 < cuts <= most + slack,
            routine < rises <= on_sale + slack and on_sale > 0,
        )
        if starts or ends:
            on_sale = min(1.0, max(0.0, on_sale + cuts - rises))
        rest = [each for each in changes if not ((starts and each.is_cut) or (ends and each.is_rise))]
        return on_sale if on_sale > 0.03 else 0.0, rest

    @cached_property
    def _shown(self) -> list[tuple[Symptom, list[Change]]]:
        fitting = [symptom for symptom in SYMPTOMS if symptom.types is None or self._type in symptom.types]
        # A sale excuses a number of changes, and not a change of currency that came with them.
        shown = [
            (each, list(filter(each.test, self._changes if each.share else self._pairs.changes)))
            for each in fitting
        ]
        return [(symptom, changes) for symptom, changes in shown if changes]

    def findings(self) -> list[Finding]:
        found = [self._symptom(symptom, changes) for symptom, changes in self._shown]
        # An increment holds what was edited, so nearly all of it has changed.
        if self._changes and self._history.changes and not self._day.extraction.incremental:
            found += [self._shift(), self._upheaval()]
        return [finding for finding in found if finding]

    def _symptom(self, symptom: Symptom, changes: list[Change]) -> Finding | None:
        days, size, count = self._day.elapsed_days, self._pairs.size, self._count(changes)
        pace = pace_of(symptom.kind, self._history.changes)
        floor = max(symptom.share, self._limits.max_suspect)
        if symptom.share:
            # Edits add up over a long hold, to what one day's edits never come to.
            floor += (self._pace.expected(days) - self._pace.mean) / 2
            if not self._history.changes or not is_surprising(count, size, pace.expected(days), 1000):
                return None
        enough = count >= symptom.least or (count == size and symptom.least == 2)
        holds = enough and count / size > pace.limit(days, size, floor)
        if not holds and (symptom.share or pace.mean or symptom.least > 2):
            return None
        return self._finding(symptom.kind, symptom.phrase, changes, pace.expected(days), holds)

    def _upheaval(self) -> Finding | None:
        days, size, count = self._day.elapsed_days, self._pairs.size, self._count(self._changes)
        expected = self._pace.expected(days)
        if count / size <= self._pace.limit(days, size, self._limits.max_changed) + 1e-9:
            return None
        if not is_surprising(count, size, expected, sum(day["pairs"] for day in self._history.changes)):
            return None
        return self._finding("changed", "changed", self._changes, expected, holds=True)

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
                    f"{self._field} moved by {exp(median(beyond)) - 1:+.0%} across {counted(size, 'record')}; "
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
        today = {"pairs": size, "changed": self._count(self._changes), "days": days if days > 1 else 0}
        today |= {symptom.kind: self._count(changes) for symptom, changes in self._shown}
        moves = self._history.moves
        if self._type in NUMBERS:
            mean = fmean(self._moves) * self._count(self._changes) / size if self._moves else 0.0
            moves = extended(moves, round(mean / days, 5))
        changes = extended(
            self._history.changes, {measure: count for measure, count in today.items() if count}
        )
        return baseline.with_field(self._field, changes=changes, moves=moves, on_sale=round(self._on_sale, 3))

"""Counts the value changes and the patterns of one field."""

import dataclasses
from functools import partial

import numpy as np

from scrapegate.checks.measures.classification import Classification, is_one_of
from scrapegate.checks.measures.measure import Measure, for_type
from scrapegate.checks.measures.observation import Observation, Specifics, factor_figure, large_part, of_share
from scrapegate.checks.measures.pairing import Pairing
from scrapegate.checks.measures.pairs import Pairs
from scrapegate.checks.measures.patterns import PATTERNS, Pattern
from scrapegate.checks.measures.previous_row import previous_row_matches
from scrapegate.checks.measures.value_changes import (
    COPIED,
    EXTREME,
    LOST,
    ROUND_CUT,
    SALE,
    TENTH,
    VALUE_CHANGES,
    ValueChange,
)
from scrapegate.checks.structs.arrays import Indices, Mask, among, logs, mask_of
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.check_input import EXAMPLES, CheckInput
from scrapegate.checks.structs.verdict import Finding, FindingFigures, KeyExample, finding_id
from scrapegate.extraction.results import Status
from scrapegate.table.rows import with_unit

# A field that is found on less than this share of the records is sparse. Its swings take a week to learn.
SPARSE_SHARE, SPARSE_HISTORY_DAYS = 0.9, 7
# Small moves add up, so a number may move this much further for each day since it was published.
DAILY_SLACK, MOST_SLACK = 0.01, 0.1
# A measure with a floor above this is of changes that healthy sites make too.
ORDINARY_FLOOR = 0.05
# A hold keeps a sample of its keys, if it has a few.
LEAST_HELD_KEYS, MOST_HELD_KEYS = 5, 100
# The hold lasts while more than this share of the sample is wrong. The others may have changed by themselves.
STILL_WRONG_SHARE = 0.75


def compare(day: CheckInput, field: str) -> "Comparison":
    pairing = Pairing(day, field)
    slack = 1 + min(MOST_SLACK, DAILY_SLACK * max(0, day.elapsed_days - 1))
    comparison = Comparison(pairing, slack)
    if slack > 1 and day.past.holding:
        # A measure that holds the tile gets no slack, or waiting would end the hold.
        lasting = {each.id: each for each in Comparison(pairing, 1.0).observations if each.still_holds(day)}
        comparison.observations = [lasting.get(each.id, each) for each in comparison.observations]
    return comparison


class Comparison:
    def __init__(self, pairing: Pairing, slack: float) -> None:
        self.pairing = pairing
        self._day, self._field = day, field = pairing.day, pairing.field
        self._paired, self._had_value = int(pairing.paired.sum()), int(pairing.had.sum())
        # By measure, which of the tracked records show it.
        self.showing: dict[str, Mask] = {}
        changes = [each for each in for_type(VALUE_CHANGES, pairing.type) if each.floor is not None]
        patterns = for_type(PATTERNS, pairing.type)
        if pairing.tracked.size:
            self.classified = Classification(pairing, slack)
            self._had_value += self.classified.only_trusted
            observed = [*map(self._observe_change, changes), *map(self._observe_pattern, patterns)]
            self.observations = list(map(self._with_recovery, observed)) if day.past.holding else observed
        else:
            # Nothing has changed. That matters only to a measure that holds the tile or is muted.
            self.observations = [
                Observation(each, field, 0, self._size(each))
                for each in (*changes, *patterns)
                if finding_id(each.name, field) in day.past.holding
                or day.baseline.series(field, each.name).excused
            ]

    @property
    def _changed_today(self) -> Mask:
        return self.pairing.differs[self.pairing.tracked]

    def _size(self, measure: Measure) -> int:
        """How many records could show the measure."""
        if measure.name == EXTREME.name:
            return self._day.field_figures[self._field].statuses.get(Status.FOUND, 0)
        # An increment consists of edited records, so ordinary changes are counted among all accumulated records.
        if self._day.extraction.incremental and (measure.floor or 1) > ORDINARY_FLOOR and self._paired:
            return len(self._day.past.known)
        return self._paired if measure.check == "null_rates" else self._had_value

    def _count(self, measure: Measure, showing: Mask) -> int:
        """How many tracked records show a measure. A few pages of many variants make no ordinary change common."""
        count, pages = int(showing.sum()), self._day.item_pages
        if pages is None or measure.suspect or measure.check != "values":
            return count
        return min(count, round(pages.weights[self.pairing.tracked[showing]].sum()))

    def _observe_change(self, measure: ValueChange) -> Observation:
        classified = self.classified
        showing = self.showing[measure.name] = is_one_of(classified.now, measure.name)
        begun, ended = (
            classified.begun & showing,
            classified.ended & is_one_of(classified.before, measure.name),
        )
        count, history = self._count(measure, begun), None
        if measure is LOST and self.pairing.had.sum() < SPARSE_SHARE * self._paired:
            # A sparse field's values come and go, so only the losses beyond the gains count.
            gained = int((classified.begun & ~classified.vs_reference.had).sum())
            count, history = max(0, count - gained), SPARSE_HISTORY_DAYS
        return Observation(
            measure,
            self._field,
            count - self._count(measure, ended),
            self._size(measure),
            partial(_specifics, begun if count else showing, classified.vs_reference),
            suspects=count if measure.suspect else 0,
            total=None if self._day.extraction.incremental else self._count(measure, showing),
            history=history,
        )

    def _observe_pattern(self, measure: Pattern) -> Observation:
        if measure.find is None:
            return self._observe_previous_rows(measure)
        classified, size = self.classified, self._size(measure)
        pairs = classified.vs_reference if measure.slow_floor else classified.vs_published
        showing = measure.find(pairs, self._changes_for(measure), self._day.records[f"{self._field}.text"])
        self.showing[measure.name] = showing
        count, specifics = self._count(measure, showing), partial(_specifics, showing, pairs)
        if measure.slow_floor:
            is_suspect = measure.suspect and count >= size * measure.slow_floor / 5
            suspects = int((showing & classified.begun).sum()) if is_suspect else 0
            return of_share(self._day, measure, self._field, count, size, specifics, suspects)
        # These patterns keep no trusted values. A muted one counts as undone when about as many values change again.
        excused = self._day.baseline.series(self._field, measure.name).excused * size
        if 0 < excused <= 2 * self.pairing.differs.sum():
            return Observation(measure, self._field, -excused, size)
        return Observation(measure, self._field, count, size, specifics)

    def _changes_for(self, measure: Pattern) -> Indices:
        """The tracked records among which a pattern is looked for."""
        now, returned = self.classified.now, self.classified.returned
        changed = ~is_one_of(now, SALE.name)
        if measure.slow_floor:
            changed &= (now != 0) & (~is_one_of(now, COPIED.name) | measure.from_neighbours)
        else:
            changed &= self._changed_today
            # A return is no change. But with few choices most changes are returns, so there they count with others.
            if not self.pairing.type.is_categorical or (changed & ~returned).sum() < 2:
                changed &= ~returned
        return np.flatnonzero(changed)

    def _observe_previous_rows(self, measure: Pattern) -> Observation:
        matches = previous_row_matches(self.pairing)
        # After a new sort order few neighbours can be compared, and those few do not represent the tile.
        size = max(matches.compared, (self._had_value + 1) // 2)
        showing = self.showing[measure.name] = matches.new[self.pairing.tracked]
        specifics = partial(_specifics, showing, self.classified.vs_published)
        return Observation(measure, self._field, matches.growth, size, specifics, chance=matches.chance)

    def _with_recovery(self, observation: Observation) -> Observation:
        """Adds whether the keys that began a hold are still wrong. Going wrong in another way is no recovery."""
        measure, hold, pairing = observation.measure, self._day.past.holding.get(observation.id), self.pairing
        if hold is None or len(hold.keys) < min(LEAST_HELD_KEYS, large_part(self._paired)):
            return observation
        held = mask_of(among(self._day.records["_key"], *hold.keys)) & pairing.paired
        if not (size := int(held.sum())):
            return observation
        changed, pairs = (
            held[pairing.tracked] & (hold.slow | self._changed_today),
            self.classified.vs_reference,
        )
        wrong = changed & is_one_of(self.classified.now, *self._still_wrong_changes(measure))
        unrecovered = wrong.sum() > STILL_WRONG_SHARE * size
        if hold.factor and abs(np.log(hold.factor)) > np.log(TENTH) and pairs.numeric and not unrecovered:
            # Daily changes may bring wrong numbers just under a measure's factor, but hardly most of them halfway back.
            wrong = changed & (logs(pairs.ratio) / np.log(hold.factor) > 0.5)
            unrecovered = wrong.sum() > (STILL_WRONG_SHARE if hold.slow else 0.5) * size
        if not unrecovered:
            return dataclasses.replace(observation, unrecovered=False)
        showing = self.showing[measure.name] = self.showing[measure.name] | wrong
        specifics = partial(_specifics, showing, pairs)
        return dataclasses.replace(observation, specifics=specifics, unrecovered=True)

    def _still_wrong_changes(self, held_by: Measure) -> list[str]:
        """The value changes that keep a hold going. A suspect value has recovered once it is merely different."""
        changes = [
            each
            for each in for_type(VALUE_CHANGES, self.pairing.type)
            if (each.floor and not each.only_if_new) or each is ROUND_CUT
        ]
        only_suspect = held_by.suspect and held_by.is_value_change
        return [each.name for each in changes if each.suspect or not only_suspect]

    def keys_showing(self, finding: Finding) -> tuple[str, ...]:
        """An even sample of the keys that show a finding. Unless it is slow, only of keys that changed today."""
        if (showing := self.showing.get(finding.measure)) is None:
            return ()
        if any(each.from_neighbours for each in PATTERNS if each.name == finding.measure):
            # Only for a value that was far off can later days tell its recovery from a daily change.
            showing = showing & ~is_one_of(self.classified.now, "", COPIED.name)
        at = self.pairing.tracked[showing & (finding.slow | self._changed_today)]
        return tuple(self._day.records["_key"].take(at[:: 1 + len(at) // MOST_HELD_KEYS]).to_pylist())

    def suspects(self, waivers: Waivers) -> Indices:
        """The positions of the records whose value is suspect, or was let through by a mute."""
        flags = np.zeros(len(self.pairing.tracked), bool)
        for each in self.observations if flags.size else ():
            if each.id in waivers.excused or (each.measure.suspect and each.id not in waivers.accepted):
                flags |= self.showing[each.measure.name]
        return self.pairing.tracked[flags]


def _specifics(showing: Mask, pairs: Pairs) -> Specifics:
    """Not a method, since the cycle through `observations` would keep the day's tables in memory."""
    pairing = pairs.pairing
    first = np.flatnonzero(showing)[:EXAMPLES]
    at = pairing.tracked[first]
    keys, urls = (pairing.day.records[name].take(at).to_pylist() for name in ("_key", "_url"))
    before, after = (
        map(with_unit, text.take(first).to_pylist(), unit.take(first).to_pylist())
        if pairs.numeric
        else text.take(first).to_pylist()
        for text, unit in ((pairs.old, pairs.old_unit), (pairs.new, pairs.new_unit))
    )
    figures: FindingFigures = {}
    if first.size and not pairs.has[showing].any():
        figures["status"] = " or ".join(sorted(pairing.today("status").filter(showing).unique().to_pylist()))
    if pairs.numeric:
        ratios = pairs.ratio[showing & (pairs.ratio > 0) & np.isfinite(pairs.ratio)]
        if ratios.size:
            figures["factor"] = float(f"{np.median(ratios):.4g}")
        elif first.size and pairing.extent and not pairs.had[showing].any():
            figures |= factor_figure(pairing.extent, pairs.new_numbers[showing])
    examples = tuple(map(KeyExample, keys, before, after))
    return Specifics(examples, tuple(dict.fromkeys(filter(None, urls))), figures)

"""Takes every measure of one day, and tests the growth of each."""

from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.checks.measures.comparison import Comparison, compare
from scrapegate.checks.measures.departures import Departures
from scrapegate.checks.measures.field_profile import FieldProfile
from scrapegate.checks.measures.measure import Measure
from scrapegate.checks.measures.observation import Observation, with_observations
from scrapegate.checks.measures.shares import first_day_findings, observe_shares
from scrapegate.checks.measures.trusted_update import updated_trusted_rows
from scrapegate.checks.structs.arrays import Mask
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.baseline import Baseline, MeasureHistory
from scrapegate.checks.structs.check_input import CheckInput
from scrapegate.checks.structs.verdict import Finding
from scrapegate.table.columnar import for_each_field


class _MeasuredField(NamedTuple):
    comparison: Comparison
    profile: FieldProfile
    observations: list[Observation]


class Measurements:
    """Nothing is computed until a check asks, so that an error is reported as that check's."""

    def __init__(self, day: CheckInput) -> None:
        self._day = day

    @cached_property
    def _fields(self) -> dict[str, _MeasuredField]:
        names = self._day.extraction.fields
        return dict(zip(names, for_each_field(self._measure, names, len(self._day.records)), strict=True))

    def _measure(self, field: str) -> _MeasuredField:
        comparison = compare(self._day, field)
        profile = FieldProfile(self._day, field, ~comparison.pairing.paired)
        return _MeasuredField(comparison, profile, comparison.observations + observe_shares(profile))

    @cached_property
    def _judged(self) -> dict[str, _MeasuredField]:
        """Without the fields that are judged through their inputs. A saving rightly jumps, vanishes or becomes zero."""
        return {
            name: each for name, each in self._fields.items() if name not in self._day.source.sql.followers
        }

    @cached_property
    def _departures(self) -> Departures:
        return Departures(self._day)

    @cached_property
    def _findings(self) -> list[tuple[Measure, Finding]]:
        observed = [each for field in self._judged.values() for each in field.observations]
        found = [
            (each.measure, finding)
            for each in (*observed, *self._departures.observations)
            if (finding := each.finding(self._day))
        ]
        for name, field in self._fields.items():
            # A first day shows whether the SQL of any field gives values at all.
            first = first_day_findings(field.profile) if field.profile.is_first_day else ()
            found += [each for each in first if name in self._judged or each[0].check == "null_rates"]
        return found

    def findings(self, check: str) -> list[Finding]:
        """The findings of the measures that belong to a check."""
        return [finding for measure, finding in self._findings if measure.check == check]

    @property
    def changed(self) -> dict[str, Mask]:
        """By field, the records whose value is not the one that was last published."""
        return {name: field.comparison.pairing.differs for name, field in self._judged.items()}

    def keys_showing(self, finding: Finding) -> tuple[str, ...]:
        field = self._fields.get(finding.field) if finding.field else None
        return field.comparison.keys_showing(finding) if field else ()

    def remember(self, baseline: Baseline, waivers: Waivers) -> Baseline:
        """Adds the day to the history of every measure. A day with no rows adds nothing."""
        day, known = self._day, self._day.baseline.histories
        if not len(day.read):
            return baseline
        of_keys = known.get("", MeasureHistory())
        histories = {"": with_observations(of_keys, self._departures.observations, day.elapsed_days, waivers)}
        for name, (comparison, profile, observations) in self._fields.items():
            days = 0 if profile.is_first_day else day.elapsed_days
            history = with_observations(profile.history, observations, days, waivers)
            histories[name] = profile.added_to(history, waivers, comparison.suspects(waivers))
        return replace(baseline, histories=histories)

    def trusted(self, waivers: Waivers) -> pa.Table:
        """The trusted table that the day leaves if it is published."""
        tables = [updated_trusted_rows(field.comparison, waivers) for field in self._judged.values()]
        return pa.concat_tables([*tables, self._departures.trusted(waivers)])

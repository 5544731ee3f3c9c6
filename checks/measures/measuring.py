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
from scrapegate.checks.model.arrays import Mask
from scrapegate.checks.model.assessment import Waivers
from scrapegate.checks.model.baseline import Baseline, MeasureHistory
from scrapegate.checks.model.check_input import CheckInput
from scrapegate.checks.model.verdict import CheckState, Finding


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
        fields = {}
        for name in self._day.extraction.fields:
            comparison = compare(self._day, name)
            profile = FieldProfile(self._day, name, ~comparison.pairing.paired)
            fields[name] = _MeasuredField(
                comparison, profile, comparison.observations + observe_shares(profile)
            )
        return fields

    @cached_property
    def _departures(self) -> Departures:
        return Departures(self._day)

    @cached_property
    def _findings(self) -> list[tuple[Measure, Finding]]:
        observed = [each for field in self._fields.values() for each in field.observations]
        found = [
            (each.measure, finding)
            for each in (*observed, *self._departures.observations)
            if (finding := each.finding(self._day))
        ]
        for field in self._fields.values():
            if field.profile.is_first_day:
                found += first_day_findings(field.profile)
        return found

    def findings(self, check: str) -> list[Finding]:
        """The findings of the measures that belong to a check."""
        found = [finding for measure, finding in self._findings if measure.check == check]
        return [
            replace(each, state=CheckState.WARNED)
            if check == "values" and each.state is CheckState.FAILED and self._follows_from_others(each.field)
            else each
            for each in found
        ]

    def _follows_from_others(self, field: str | None) -> bool:
        """Whether the field is derived, from no text, and has no thresholds of its own.

        Its inputs are judged themselves, and when a sale ends their difference rightly becomes zero.
        """
        source = self._day.source
        if not field or field not in source.sql.derived or source.fields[field].checks.model_fields_set:
            return False
        return not any(source.fields[name].field_type.is_textual for name in source.inputs_of([field]))

    @property
    def changed(self) -> dict[str, Mask]:
        """By field, the records whose value is not the one that was last published."""
        return {name: field.comparison.pairing.differs for name, field in self._fields.items()}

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
        tables = [updated_trusted_rows(field.comparison, waivers) for field in self._fields.values()]
        return pa.concat_tables([*tables, self._departures.trusted(waivers)])

"""Applies what people have decided, in acceptances and mutes, to a check's findings."""

from collections.abc import Sequence
from functools import cached_property
from zlib import crc32

import pyarrow.compute as pc
from msgspec.structs import replace

from checks.day import Day
from checks.verdict import Acceptance, Approval, Finding, Muted, State
from scrapegate.summary import DAMAGED

# A re-parse may move a finding's size by this much, and still be what was reviewed.
SLACK = 0.005


def signed(decision: Acceptance | Approval) -> str:
    what = f"Template {decision.template} approved" if isinstance(decision, Approval) else "Accepted"
    why = f": {decision.why.rstrip('.')}" if decision.why else ""
    return f"{what} by {decision.who} at {decision.when.isoformat(timespec='seconds')}{why}."


class Review:
    def __init__(self, day: Day, acceptances: Sequence[Acceptance]) -> None:
        self._day = day
        tile, today = day.extraction.tile, day.extraction.day
        self._acceptances = [each for each in acceptances if (each.tile, each.day) == (tile, today)]
        self.mutes = tuple(
            Muted(mute.check, mute.reason, mute.until, mute.field)
            for mute in day.source.mutes
            if today <= mute.until and mute.tile in (None, tile)
        )

    @cached_property
    def content(self) -> str:
        """A hash of the rows' keys, fates and values, whatever their order."""
        rows = self._day.rows
        columns = ["_key", "_fate", *(f"{name}.hash" for name in sorted(self._day.extraction.fields))]
        lines = pc.binary_join_element_wise(*(rows[name] for name in columns), "|", null_handling="replace")
        return f"{sum(map(crc32, lines.cast('binary').to_pylist())):x}"

    def mute_for(self, check: str, field: str | None = None) -> Muted | None:
        return next(
            (mute for mute in self.mutes if mute.check == check and mute.field in (None, field)), None
        )

    def settle(self, check: str, finding: Finding) -> Finding:
        if acceptance := next(
            (each for each in self._acceptances if self._covers(each, check, finding)), None
        ):
            return replace(finding, state=State.ACCEPTED, remedy=signed(acceptance))
        # A mute speaks of the site, and not of pages that our own archive has lost.
        if finding.kind != DAMAGED and (mute := self.mute_for(check, finding.field)):
            return replace(
                finding, state=State.MUTED, remedy=f"Muted until {mute.until}: {mute.reason.rstrip('.')}."
            )
        return finding

    def _covers(self, acceptance: Acceptance, check: str, finding: Finding) -> bool:
        reviewed = any(
            (each.check, each.kind, each.field) == (check, finding.kind, finding.field)
            and finding.size <= each.size + SLACK
            for each in acceptance.findings
        )
        return reviewed and (
            acceptance.attempt == self._day.extraction.attempt or acceptance.content == self.content
        )

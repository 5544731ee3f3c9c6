"""Decides which of a day's findings are covered by an acceptance or a mute."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from math import log
from zlib import crc32

import pyarrow.compute as pc
from msgspec.structs import replace

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.checks.judging.review import rows_after_fall
from scrapegate.checks.measures.table import ALL
from scrapegate.checks.rules.values.freshness import FROZEN
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.check_input import CheckInput
from scrapegate.checks.structs.verdict import (
    AWAITS_APPROVAL,
    CRASHED,
    EDITS,
    SAME_SIZE,
    Acceptance,
    CheckState,
    Finding,
    Muted,
    ReviewedFinding,
    Signature,
)
from scrapegate.crawl.summary import DAMAGED

_MAY_RECUR = {measure.name for measure in ALL}.union(*(check.may_recur for check in CHECKS.values()))


class DayDecisions:
    """The acceptances and mutes that are in force for one tile's day."""

    def __init__(self, day: CheckInput, acceptances: Sequence[Acceptance]) -> None:
        self._day = day
        tile, today = day.extraction.tile, day.extraction.day
        # Newest first, so that a finding names the day's own acceptance if there is one.
        self._acceptances = sorted(
            (each for each in acceptances if each.day <= today), key=lambda each: each.day, reverse=True
        )
        self.mutes = tuple(
            Muted(mute.check, mute.reason, mute.until, mute.field)
            for mute in day.source.mutes
            if today <= mute.until and mute.tile in (None, tile)
        )
        self._excused: set[str] = set()

    @cached_property
    def content(self) -> str:
        """A hash of the rows' keys, statuses and values, whatever their order."""
        rows = self._day.rows
        columns = ["_key", "_fate", *(f"{name}.hash" for name in sorted(self._day.extraction.fields))]
        lines = pc.binary_join_element_wise(*(rows[name] for name in columns), "|", null_handling="replace")
        return f"{sum(map(crc32, lines.cast('binary').to_pylist())):x}"

    def mute_for(self, check: str, field: str | None = None) -> Muted | None:
        return next(
            (mute for mute in self.mutes if mute.check == check and mute.field in (None, field)), None
        )

    def apply(self, check: str, finding: Finding) -> Finding:
        """`finding`, marked as accepted or muted if a decision covers it."""
        if finding.state is CheckState.ACCEPTED or finding.measure == CRASHED:
            return finding
        for each in self._acceptances:
            if self._covers(each, check, finding):
                if self._day.extraction.day <= (each.superseded_until or date.min):
                    self._excused.add(finding.id)
                return replace(
                    finding, state=CheckState.ACCEPTED, accepted=Signature(each.who, each.when, each.why)
                )
        # A mute covers the site's faults, but not damage to the archive or an edit of the source file.
        if finding.measure not in (DAMAGED, *EDITS) and (mute := self.mute_for(check, finding.field)):
            if finding.state is CheckState.FAILED:
                self._excused.add(finding.id)
            return replace(finding, state=CheckState.MUTED, muted=mute)
        return finding

    def waivers(self, findings: Sequence[Finding]) -> Waivers:
        """Call this with all of the day's findings, after `apply`."""
        accepted = frozenset(each.id for each in findings if each.state is CheckState.ACCEPTED)
        return Waivers(accepted - self._excused, frozenset(self._excused))

    def _covers(self, acceptance: Acceptance, check: str, finding: Finding) -> bool:
        if finding.measure == AWAITS_APPROVAL:
            return False
        extraction = self._day.extraction
        same_day = acceptance.day == extraction.day
        if finding.measure in EDITS:
            # The same rows may have been accepted for another reason, before others were published in their place.
            reviewed = any(each.measure in EDITS for each in acceptance.findings)
            return same_day and reviewed and acceptance.content == self.content
        if same_day and acceptance.content == self.content:
            return True
        if finding.measure == FROZEN and (extraction.day - acceptance.day).days < finding.size:
            # A site that was accepted as unchanging may stay unchanged.
            return any(each.measure == FROZEN for each in acceptance.findings)
        same_attempt = same_day and acceptance.attempt == extraction.attempt
        if not (same_attempt or _may_recur(finding)):
            return False
        return any(_is_similar(each, check, finding) for each in acceptance.findings)


def _may_recur(finding: Finding) -> bool:
    """Whether an acceptance on an earlier day can cover the finding.

    It covers neither the continuation of a slow change, nor a hold that goes on for want of a recovery.
    """
    no_recovery = "unverified" in finding.figures or "unrecovered" in finding.figures
    return finding.measure in _MAY_RECUR and not finding.slow and not no_recovery


def _is_similar(reviewed: ReviewedFinding, check: str, finding: Finding) -> bool:
    """Whether the finding is of the reviewed kind, and no more than a quarter larger in its size and its factor."""
    if (reviewed.check, reviewed.measure, reviewed.field) != (check, finding.measure, finding.field):
        return False
    factor, rows = finding.factor, rows_after_fall(finding)
    if factor and not (reviewed.factor and 0 <= log(factor) / (log(reviewed.factor) or 1e-9) <= SAME_SIZE):
        return False
    # A tile that shrank may shrink to about that size again, and no further.
    if rows is not None and not (reviewed.rows is not None and rows >= 0.9 * reviewed.rows):
        return False
    return finding.size <= reviewed.size * SAME_SIZE + 1e-9

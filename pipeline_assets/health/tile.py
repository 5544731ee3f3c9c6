"""`TileHealth`: where a tile stands. `status`, a run's output and log, the dry run, alerts and the report show it."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any

from scrapegate.checks.judging.reasons import Reason, first_step, reasons
from scrapegate.checks.judging.steps import can_be_accepted
from scrapegate.checks.structs.phrases import Advice, advice_text
from scrapegate.checks.structs.verdict import CheckState, Muted, NextStep, Verdict
from scrapegate.pipeline_assets.health import reasons as why
from scrapegate.pipeline_assets.health.manifest import describe_checks
from scrapegate.pipeline_assets.health.rot import Rot
from scrapegate.pipeline_assets.health.state import TileState

# Where a tile's name would be, for a failed delivery.
DELIVERY = "[delivery]"


@dataclass
class TileHealth:
    """What became of one day of a tile, usually its latest, and which rows consumers see."""

    source: str
    tile: str
    # None if the tile has never run.
    day: date | None
    # The state of `day`. For the tile as a whole, see `state`.
    verdict: TileState
    # What the checks found on `day`, if they have run.
    checks: Verdict | None = None
    # Why the day crashed: the run's error, or stored data that cannot be read.
    error: str = ""
    damage: str = ""
    # The error is that the clock disagrees with the stored days.
    wrong_clock: bool = False
    # Why the tile has vanished, and what to do about it.
    vanished: Reason | None = None
    # For `DISCOVERY`, which stands for the tiles that are not known: why they were not found.
    undiscovered: Reason | None = None
    # For `DELIVERY`, which stands for the warehouse: why it is behind.
    undelivered: Reason | None = None
    # Why a run found nothing to work on, or nothing that could reach `records`.
    gap: str = ""
    # The rows that consumers see.
    published_day: date | None = None
    published_rows: int | None = None
    # The rows of that day that `where` keeps from them.
    filtered_rows: int = 0
    age_days: int | None = None
    # What the site said that it had on that day.
    site_total: int | None = None
    # What else is not plainly fine: the age of those rows, their number, or a run that has not come.
    concerns: dict[TileState, Reason] = field(default_factory=dict)
    # The worst first. Only `source_health` finds them, since that may take all the tiles.
    rots: list[Rot] = field(default_factory=list)
    # If `day` is held: the newest published day if that is later, and the step that then takes the hold's place.
    overtaken_by: date | None = None
    overtaken_step: Advice = ()
    # Earlier days that are still held, or that a re-parse could not replace.
    held_days: list[date] = field(default_factory=list)
    # The tile has left the source file, and its rows have left `records`.
    retired: bool = False

    @property
    def state(self) -> TileState:
        """The state of the tile as a whole: the gravest of its day's and its concerns."""
        return min([self.verdict, *self.concerns], key=lambda state: state.rank)

    @property
    def stale(self) -> bool:
        return TileState.STALE in self.concerns

    @property
    def coverage(self) -> float | None:
        """The published and the filtered rows as a share of the site's total."""
        return (
            ((self.published_rows or 0) + self.filtered_rows) / self.site_total if self.site_total else None
        )

    @property
    def rows(self) -> int | None:
        """How many records were read on `day`."""
        return self.checks.figures.rows if self.checks else None

    @property
    def warming_up(self) -> bool:
        return bool(self.checks and self.checks.warming_up)

    @property
    def mutes(self) -> tuple[Muted, ...]:
        return self.checks.mutes if self.checks else ()

    @cached_property
    def failures(self) -> list[Reason]:
        """Why the day is not published: the crash, if there was one, and each cause that holds it."""
        if self.damage:
            return [why.crashed(self.source, self.tile, self.damage, "storage")]
        if reason := self.vanished or self.undiscovered or self.undelivered:
            return [reason]
        found = reasons(self.checks, CheckState.FAILED) if self.checks else []
        if self.overtaken_step:
            found = [replace(each, step=self.overtaken_step, action=NextStep.NOTHING) for each in found]
        kind = "clock" if self.wrong_clock else "run"
        return [why.crashed(self.source, self.tile, self.error, kind), *found] if self.error else found

    @cached_property
    def cautions(self) -> list[Reason]:
        """Each cause that warned or was muted."""
        return reasons(self.checks, CheckState.WARNED, CheckState.MUTED) if self.checks else []

    @property
    def reasons(self) -> list[Reason]:
        """All that is not plainly fine, the gravest first."""
        concerns = [self.concerns[state] for state in TileState if state in self.concerns]
        return [*self.failures, *concerns, *(each for each in self.cautions if each not in concerns)]

    @property
    def main_reasons(self) -> list[Reason]:
        """Those that put the tile in its `state`."""
        if (state := self.state) in self.concerns:
            return [self.concerns[state]]
        return self.failures[:1] if state is TileState.CRASHED else self.failures or self.cautions

    @property
    def cause(self) -> str:
        """The name that tiles share when they are in their state for the same reasons, symptoms aside."""
        return "+".join(each.cause for each in self.main_reasons if not each.is_symptom)

    @property
    def next_step(self) -> Advice:
        return first_step(self.reasons)

    @property
    def can_be_accepted(self) -> bool:
        """Whether accepting the day is worth offering."""
        is_held = self.verdict is TileState.HELD and not self.overtaken_by
        return is_held and self.checks is not None and can_be_accepted(self.checks)

    @property
    def failed(self) -> list[dict[str, Any]]:
        """The `failures` of each check, as `--json` gives them."""
        return describe_checks(self.checks, self.failures)

    @property
    def warnings(self) -> list[dict[str, Any]]:
        """The `cautions` of each check, as `--json` gives them."""
        return describe_checks(self.checks, self.cautions)

    @property
    def note(self) -> str:
        """What a run adds to its reasons: which rows stay published in a hold, or why the day is a gap."""
        if self.verdict is TileState.SUPERSEDED:
            kept = f"The day passed the checks, but `records` keeps the later rows of {self.published_day}."
            return f"{kept} {self.gap}".rstrip()
        if self.undelivered:
            return "Publishing is not affected. The warehouse keeps the rows that it had."
        if self.undiscovered:
            return "The tiles that are known are kept, and run as usual."
        if self.verdict not in (TileState.HELD, TileState.VANISHED):
            return self.gap
        if self.published_day:
            return f"The rows of {self.published_day} stay published."
        return "Nothing is published for this tile yet."

    def as_json(self) -> dict[str, Any]:
        """The tile as `status --json` and an export's manifest give it."""
        return {
            "source": self.source,
            "tile": self.tile,
            "day": self.day,
            "verdict": self.verdict,
            "published_day": self.published_day,
            "failed": self.failed,
            "warnings": self.warnings,
            "rows": self.rows,
            "published_rows": self.published_rows,
            "filtered_rows": self.filtered_rows,
            "age_days": self.age_days,
            "stale": self.stale,
            "warming_up": self.warming_up,
            "mutes": self.mutes,
            "held_days": self.held_days,
            "retired": self.retired,
            "state": self.state,
            "cause": self.cause or None,
            "next_step": advice_text(self.next_step) or None,
            "site_total": self.site_total,
        }

"""Accepting held days: choosing them by tile or by cause, showing what they would publish, and recording it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import pyarrow.compute as pc
from msgspec import Struct
from msgspec.structs import replace

from scrapegate.checks.analysis.edits import under_key
from scrapegate.checks.judging.reasons import Reason, reasons
from scrapegate.checks.judging.review import accept, acceptable_findings, raised_findings, required_reason
from scrapegate.checks.structs.verdict import NEW_TEMPLATE, Acceptance, CheckState, Verdict
from scrapegate.crawl.summary import RowStatus
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.health.groups import has_cause, is_named
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.renames import follow_renames
from scrapegate.pipeline_assets.stored.decisions import load_decisions, save_decision
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources import clock
from scrapegate.resources.project import Project, chosen_tiles
from scrapegate.resources.store.day_entry import VerdictRef
from scrapegate.source.definition import Source
from scrapegate.table.causes import Cause
from scrapegate.table.changes import absent, compare
from scrapegate.table.rows import VALUE_PARTS, stack, with_status
from scrapegate.table.summary import Extraction
from scrapegate.wording import listed


class DaysToJudge(NamedTuple):
    """The tiles and days that a decision bears on."""

    tiles: list[str]
    days: list[date]


class AcceptancePreview(Struct):
    """What accepting one tile's day would publish, against the last rows that were published up to that day."""

    source: str
    tile: str
    day: date
    rows: int
    published_day: date | None
    published_rows: int
    # Counts of records.
    added: int
    removed: int
    changed: int
    # The causes that would no longer hold or warn.
    waived: list[str]
    # A later day that is published, and whose rows would stay in `records`.
    later_day: date | None


@dataclass
class ReviewedDay:
    """A verdict that can be accepted. Exactly its rows are, even if the tile runs again meanwhile."""

    stored: TileStore
    verdict_ref: VerdictRef
    verdict: Verdict
    extraction: Extraction
    # The acceptances that this attempt has already, so that a command that was killed can be repeated.
    taken: list[Acceptance]

    @property
    def source(self) -> str:
        return self.stored.ledger.source

    @property
    def tile(self) -> str:
        return self.stored.name

    @property
    def day(self) -> date:
        return self.extraction.day

    @property
    def waived(self) -> list[Reason]:
        found = reasons(self.verdict, CheckState.FAILED, CheckState.WARNED, CheckState.ONGOING)
        raised = {each.check for each in raised_findings(self.verdict)}
        return [each for each in found if each.check in raised]

    @property
    def later_day(self) -> date | None:
        newest = self.stored.ledger.published_until()
        return newest[0] if newest and newest[0] > self.day else None

    def preview(self) -> AcceptancePreview:
        stored, day, ref = self.stored, self.day, self.verdict_ref
        # Unseen templates that hold the tile are published whole.
        if any(each.measure == NEW_TEMPLATE for each in self.verdict.findings):
            new = with_status(stored.rows(day, ref.rows_ref, VALUE_PARTS), RowStatus.RECORD)
        else:
            new = stored.records(day, ref, VALUE_PARTS)
        old, published_day = new.slice(0, 0), None
        if published := stored.ledger.published_until(day):
            published_day, publication = published
            old = stored.records(published_day, publication.verdict_ref, VALUE_PARTS)
            if publication.accumulates and publication.carried:
                old = stack([old, stored.tables.read(published_day, publication.carried, VALUE_PARTS)])
            old = under_key(old, self.extraction.key, new)
        added, removed = len(absent(new, old)), 0 if self.extraction.incremental else len(absent(old, new))
        events = compare(
            old, new, old.slice(0, 0), {"tile": self.tile, "day": day, "cause": Cause.REPARSE.value}
        )
        changed = pc.count_distinct(events["key"].filter(pc.equal(events["event"], "changed"))).as_py()
        return AcceptancePreview(
            self.source,
            self.tile,
            day,
            len(old) + added - removed,
            published_day,
            len(old),
            added,
            removed,
            changed,
            [each.cause for each in self.waived],
            self.later_day,
        )


@dataclass
class AcceptancePlan:
    days: list[ReviewedDay] = field(default_factory=list)
    # The tiles that a chosen cause holds together with one that was not chosen. They stay held.
    left: list[TileHealth] = field(default_factory=list)


def plan_acceptance(
    project: Project,
    sources: Sequence[Source],
    tiles: Sequence[str] = (),
    causes: Sequence[str] = (),
    day: date | None = None,
    dry_run: bool = False,
) -> AcceptancePlan:
    """What accepting `tiles`, or those that `causes` hold, would cover: each tile's latest day, or else `day`.

    It records nothing, and raises `UsageError` if any of them cannot be accepted. Unless this is a `dry_run`, a tile
    that was renamed in the source file first gets its data.
    """
    for source in () if dry_run else sources:
        follow_renames(project, source)
    if not causes:
        if not tiles:
            raise UsageError("Name the tiles to accept, or a cause that holds them.")
        chosen = [(each, tile) for each in sources for tile in chosen_tiles(each, list(tiles))]
        return AcceptancePlan([_reviewed(project, source.name, tile, day) for source, tile in chosen])
    found = []
    for source in sources:
        named = set(chosen_tiles(source, list(tiles)))
        found += [each for each in source_health(project.store, source, day) if each.tile in named]
    return _plan_by_cause(project, found, causes, f" on {day}" if day else "")


def _plan_by_cause(
    project: Project, tiles: Sequence[TileHealth], causes: Sequence[str], when: str
) -> AcceptancePlan:
    held, plan = [each for each in tiles if each.verdict is TileState.HELD], AcceptancePlan()
    # Those that an earlier call accepted. It may have been killed before it had published them.
    done = [
        each
        for each in tiles
        if any(has_cause(_accepted(each), name) for name in causes)
        and any(
            one.day == each.day for one in load_decisions(project.store, each.source, each.tile).acceptances
        )
    ]
    for name in causes:
        if not any(
            has_cause(each, name) for each in [*(each.failures for each in held), *map(_accepted, done)]
        ):
            known = sorted({each.cause for each in held})
            others = f"These causes do: {listed(known, 12)}." if known else "No tile is held."
            raise UsageError(f"The cause {name!r} holds no tile{when}. {others}")
    chosen: list[TileHealth] = []
    for each in held:
        if matching := [
            part for name in causes if has_cause(each.failures, name) for part in name.split("+")
        ]:
            is_covered = all(is_named(cause, matching) for cause in each.cause.split("+"))
            (chosen if is_covered else plan.left).append(each)
    chosen += [each for each in done if not chosen or each.verdict is TileState.PENDING]
    if not chosen:
        raise UsageError(
            "Each tile with that cause is held by another too, so none was accepted. To waive them together, "
            f"name the cause in full: {listed(sorted({each.cause for each in plan.left}), 12)}."
        )
    plan.days = [_reviewed(project, each.source, each.tile, each.day) for each in chosen]
    return plan


def _accepted(tile: TileHealth) -> list[Reason]:
    """What an acceptance waives on the tile's day, if nothing else holds it."""
    return reasons(tile.checks, CheckState.ACCEPTED) if tile.checks and not tile.checks.failed else []


def _reviewed(project: Project, source: str, tile: str, day: date | None) -> ReviewedDay:
    stored = TileStore.open(project.store, source, tile)
    days = stored.ledger.days
    day = day or max((each for each in days if days[each].verdict_ref), default=None)
    verdict_ref = days[day].verdict_ref if day in days else None
    if day is None or verdict_ref is None:
        raise UsageError(f"{source}, tile {tile}, has no verdict{f' on {day}' if day else ''} to accept.")
    verdict, extraction = stored.verdict(day, verdict_ref), stored.extraction(day, verdict_ref.rows_ref)
    earlier = load_decisions(project.store, source, tile).acceptances
    taken = [each for each in earlier if (each.day, each.attempt) == (day, extraction.attempt)]
    if raised_findings(verdict) or not taken:
        acceptable_findings(verdict, extraction)
    return ReviewedDay(stored, verdict_ref, verdict, extraction, taken)


def record_acceptance(
    project: Project, plan: AcceptancePlan, who: str, why: str
) -> dict[str, list[DaysToJudge]]:
    """Returns, by source, what the caller must now judge. Each is one day, so that no other day is offered."""
    who, why = required_name(who), required_reason(why)
    to_judge: dict[str, list[tuple[date, str]]] = {}
    for each in plan.days:
        if raised_findings(each.verdict):
            acceptance = accept(each.verdict, each.extraction, who, clock.now(), why, each.later_day)
            if all(replace(acceptance, when=taken.when) != taken for taken in each.taken):
                save_decision(project.store, each.source, acceptance)
        to_judge.setdefault(each.source, []).append((each.day, each.tile))
    return {source: by_day(places) for source, places in to_judge.items()}


def by_day(places: Iterable[tuple[date, str]]) -> list[DaysToJudge]:
    """The tiles of each day, oldest first."""
    tiles: dict[date, list[str]] = {}
    for day, tile in places:
        tiles.setdefault(day, []).append(tile)
    return [DaysToJudge(tiles[day], [day]) for day in sorted(tiles)]


def required_name(who: str) -> str:
    if not who.strip():
        raise UsageError("A decision needs the name of whoever takes it.")
    return who.strip()

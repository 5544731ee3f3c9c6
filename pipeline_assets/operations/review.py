"""Recording an acceptance or an approval. The caller then judges again the days that it bears on."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from scrapegate.checks.judging.review import approve, required_reason
from scrapegate.checks.structs.verdict import EditAcceptance
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.operations.accepting import (
    DaysToJudge,
    plan_acceptance,
    record_acceptance,
    required_name,
)
from scrapegate.pipeline_assets.stages.renames import follow_renames
from scrapegate.pipeline_assets.stored.decisions import (
    edit_version,
    load_approvals,
    load_edit,
    save_decision,
)
from scrapegate.pipeline_assets.stored.tile import all_tiles, readable_tiles
from scrapegate.resources import clock
from scrapegate.resources.archive import Archive
from scrapegate.resources.project import Project, chosen_tiles
from scrapegate.resources.store.day_entry import RowsRef
from scrapegate.resources.store.objects import DamagedObject
from scrapegate.source.definition import Source


def accept_day(
    project: Project, source: Source, tile: str, day: date | None, who: str, why: str
) -> DaysToJudge:
    """Accepts the verdict that `status` shows for one tile's `day`, by default its latest."""
    plan = plan_acceptance(project, [source], [tile], day=day)
    return record_acceptance(project, plan, who, why)[source.name][0]


def accept_edit(project: Project, source: Source, who: str, why: str) -> None:
    """Lets the source file, as it is now, change published values in every tile and day."""
    # The latest acceptance is the one that counts, even if the one before was taken with the clock ahead.
    last = load_edit(project.store, source.name)
    acceptance = EditAcceptance(
        edit_version(source.definition),
        _published_definitions(project, source),
        required_name(who),
        max(clock.now(), last.when + timedelta(microseconds=1)) if last else clock.now(),
        required_reason(why),
    )
    save_decision(project.store, source.name, acceptance)


def _published_definitions(project: Project, source: Source) -> tuple[str, ...]:
    found = set()
    for tile in readable_tiles(project.store, source.name)[0].values():
        for day, entry in tile.ledger.days.items():
            with suppress(DamagedObject):
                if entry.publication:
                    found.add(tile.extraction(day, entry.publication.verdict_ref.rows_ref).definition)
    return tuple(sorted(found))


def archived_days(project: Project, source: Source, tiles: list[str] | None = None) -> dict[str, list[date]]:
    """By tile, the days that a re-parse can read."""
    archive = Archive(project.store, source.name)
    return {tile: archive.days(tile) for tile in chosen_tiles(source, tiles)}


def approve_template(
    project: Project, source: Source, templates: str | Sequence[str], who: str, why: str
) -> DaysToJudge:
    """Approves one or more templates whose records wait in quarantine, on any day of any tile. It can be repeated."""
    follow_renames(project, source)
    tiles = all_tiles(project.store, source.name)
    waiting: dict[str, list[tuple[date, str, RowsRef]]] = {}
    places: set[tuple[date, str]] = set()
    for tile, stored in tiles.items():
        for day, entry in stored.ledger.days.items() if tile in source.tiles else ():
            if stored.ledger.needs_judging_again(day):
                places.add((day, tile))
            # A verdict has a table of its own only where a template waits.
            if (verdict_ref := entry.verdict_ref) and verdict_ref.table != verdict_ref.rows_ref.id:
                for name in stored.verdict(day, verdict_ref).waiting:
                    waiting.setdefault(name, []).append((day, tile, verdict_ref.rows_ref))
                    # One layout can have another id in another tile, so all that waits is judged again.
                    places.add((day, tile))
    approved = {each.template: each.fingerprint for each in load_approvals(project.store, source.name)}
    approvals = []
    for template in dict.fromkeys([templates] if isinstance(templates, str) else templates):
        if template in waiting:
            day, tile, records = max(waiting[template])
            extraction = tiles[tile].extraction(day, records)
            approvals.append(approve(template, extraction, required_name(who), clock.now(), why))
        elif template not in approved:
            others = f"These do: {', '.join(waiting)}." if waiting else "None does."
            raise UsageError(f"No template {template!r} of {source.name} awaits review. {others}")
    for each in approvals:
        if approved.get(each.template) != each.fingerprint:
            save_decision(project.store, source.name, each)
    return DaysToJudge(sorted({tile for _, tile in places}), sorted({day for day, _ in places}))

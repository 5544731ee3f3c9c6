"""Works out each `TileHealth` of a source from what is stored."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from scrapegate.checks.judging.reasons import reasons
from scrapegate.checks.structs.verdict import AWAITS_APPROVAL, CheckState
from scrapegate.crawl.summary import NO_ITEMS
from scrapegate.pipeline_assets.health import reasons as why
from scrapegate.pipeline_assets.health.clock import clock_is_behind
from scrapegate.pipeline_assets.health.rot import find_rots, rot_reason
from scrapegate.pipeline_assets.health.schedule import moment_of
from scrapegate.pipeline_assets.health.state import TileState, day_state, latest_day
from scrapegate.pipeline_assets.health.tile import DELIVERY, TileHealth
from scrapegate.pipeline_assets.stored.manifest import Manifest
from scrapegate.pipeline_assets.stored.tile import TileStore, readable_tiles
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import Ledger, ledger_key, tile_segment
from scrapegate.resources.store.objects import DamagedObject, Store
from scrapegate.resources.warehouse.failure import load_failure
from scrapegate.source.definition import Source
from scrapegate.source.discovery import DISCOVERY


def tile_health(
    source: Source, tile: TileStore, day: date | None = None, as_of: date | None = None, brief: bool = False
) -> TileHealth:
    """The health of `tile` on `day`, by default its latest.

    The published rows and their age are those of now, or else those at the end of the day `as_of`.
    With `brief`, `checks` is read only if the day is held, and the site's total never, which spares a file a tile.
    """
    ledger = tile.ledger
    is_latest = day is None
    day = day or latest_day(ledger)
    entry = ledger.days.get(day) if day else None
    health = TileHealth(source.name, tile.name, day, day_state(entry))
    # Another run may have added a tile since the source was loaded.
    is_new = source.takes_any_tile and tile.name not in source.tile_list.tiles
    has_left = tile.name not in source.tiles and not is_new
    health.retired = has_left and ledger.is_retired(as_of or date.max)
    vanished_on = source.tile_list.vanished_on(tile.name)
    if vanished_on and (as_of >= vanished_on if as_of else is_latest):
        health.verdict, health.vanished = TileState.VANISHED, why.unlinked(source, tile.name)
    elif entry is None:
        health.concerns[TileState.NEVER_RAN] = why.never_ran(source, tile.name, day)
    if day is None:
        return health
    health.held_days = sorted(
        earlier
        for earlier, each in ledger.days.items()
        if each.verdict_ref and each.verdict_ref.is_held and not each.pruned and earlier < day
    )
    now = moment_of(source, as_of)
    _add_published(health, ledger, as_of or date.max, now.date())
    if has_left and not health.retired and (as_of > max(ledger.days) if as_of else is_latest):
        health.verdict, health.vanished = TileState.VANISHED, why.vanished(source, tile.name)
    if health.vanished:
        return health
    if entry:
        health.error = entry.error
    try:
        _add_verdicts(health, tile, day, brief)
    except DamagedObject as error:
        health.verdict, health.damage = TileState.CRASHED, str(error)
    if not has_left:
        # A day that is asked for, and had no run, says so itself.
        last_run = now.date() if health.verdict is TileState.NEVER_RAN else max(ledger.days)
        health.concerns |= why.behind(source, ledger, health.published_day, last_run, now)
    if is_latest and not has_left and (sentence := clock_is_behind(source, ledger)):
        health.verdict, health.error, health.wrong_clock = TileState.CRASHED, sentence, True
    return health


def _add_published(health: TileHealth, ledger: Ledger, until: date, today: date) -> None:
    if published := ledger.published_until(until):
        health.published_day, health.published_rows = published[0], published[1].rows
        health.filtered_rows = published[1].verdict_ref.filtered
        health.age_days = max(0, (today - published[0]).days)


def _add_verdicts(health: TileHealth, tile: TileStore, day: date, brief: bool) -> None:
    """Adds what the checks found on `day`, and how the published rows compare with what the site had."""
    ledger, source = tile.ledger, health.source
    ref = ledger.days[day].verdict_ref if day in ledger.days else None
    manifest: Manifest | None = None
    if health.verdict is TileState.PENDING:
        health.concerns[TileState.PENDING] = why.pending(source, day)
    if ref and (not brief or health.verdict is TileState.HELD):
        manifest = tile.manifest(day, ref)
        health.checks = verdict = manifest.verdict
        if ref.is_held and ledger.days[day].hold and (newest := ledger.published_until()) and newest[0] > day:
            is_edited = newest[1].verdict_ref.rules != ref.rules
            health.overtaken_by = newest[0]
            health.overtaken_step = why.overtaken(source, tile.name, day, newest[0], is_edited)
        for each in reasons(verdict, CheckState.WARNED, CheckState.ONGOING) if verdict.waiting else ():
            if each.findings[0].measure == AWAITS_APPROVAL:
                health.concerns[TileState.AWAITS_REVIEW] = each
    if not brief:
        _add_coverage(health, tile, (ref.id, manifest) if ref and manifest else None)


def _add_coverage(health: TileHealth, tile: TileStore, known: tuple[str, Manifest] | None = None) -> None:
    """Compares the published rows with what the site had. `known` is a manifest that has been read, by its id."""
    day = health.published_day
    publication = tile.ledger.days[day].publication if day else None
    # An increment is no measure of all that an incremental tile has.
    if day is None or publication is None or publication.accumulates:
        return
    # The next run repairs a damaged manifest, and the rows are published all the same.
    with suppress(DamagedObject):
        ref = publication.verdict_ref
        manifest = known[1] if known and known[0] == ref.id else tile.manifest(day, ref)
        counts_pages = manifest.crawl.extra_rows or NO_ITEMS in manifest.verdict.figures.quarantine
        health.site_total = None if counts_pages else manifest.crawl.stated_total
        if short := why.shortfall(health.source, tile.name, manifest):
            health.concerns[TileState.SHORT if health.published_rows else TileState.EMPTY] = short


def discovery_health(source: Source, as_of: date | None = None) -> list[TileHealth]:
    """One entry if the source's last discovery had problems, or if it has no tile for want of one. Otherwise none."""
    found = source.tile_list
    if found.problems and as_of in (None, found.day):
        reason = why.discovery_failed(source)
        return [TileHealth(source.name, DISCOVERY, found.day, TileState.HELD, undiscovered=reason)]
    if source.discover and not found.tiles:
        concerns = {TileState.NEVER_RAN: why.never_discovered(source.name)}
        return [TileHealth(source.name, DISCOVERY, None, TileState.NEVER_RAN, concerns=concerns)]
    return []


def delivery_health(project: Project, source: Source) -> list[TileHealth]:
    """One entry if the source's last delivery failed. Otherwise none."""
    if not (source.deliver and (failure := load_failure(project, source.name))):
        return []
    reason = why.delivery_failed(source.name, failure.error)
    return [TileHealth(source.name, DELIVERY, failure.day, TileState.CRASHED, undelivered=reason)]


def published_health(tile: TileStore) -> TileHealth:
    """Only what is published, which needs no source file."""
    ledger, day = tile.ledger, max(tile.ledger.days)
    health = TileHealth(ledger.source, tile.name, day, day_state(ledger.days[day]))
    _add_published(health, ledger, date.max, clock.today("UTC"))
    _add_coverage(health, tile)
    return health


def source_health(
    store: Store, source: Source, day: date | None = None, tiles: Mapping[str, TileStore] | None = None
) -> list[TileHealth]:
    """The health of each tile that is in the source file or has ever run, now or else as of `day`.

    A caller that has opened the `tiles` already can pass them.
    """
    tiles, unreadable = readable_tiles(store, source.name, source.tiles) if tiles is None else (tiles, {})
    rots = find_rots(source, (tiles[name] for name in source.tiles if name in tiles), day or date.max)
    found = discovery_health(source, day)
    for name in dict.fromkeys([*source.tiles, *tiles]):
        tile = tiles.get(name) or TileStore(store, Ledger(source.name, name))
        if day and day < source.tile_list.first_day(name, tile.ledger.days):
            continue
        health = tile_health(source, tile, day, as_of=day)
        if name in rots:
            health.rots = rots[name]
            health.concerns[TileState.ROTTING] = rot_reason(source.name, name, health.rots)
        if error := unreadable.pop(ledger_key(source.name, name), None):
            health.verdict, health.damage = TileState.CRASHED, str(error)
        found.append(health)
    # The other unreadable ledgers are those of tiles that have left the source file.
    return found + [
        TileHealth(source.name, tile_segment(key), None, TileState.CRASHED, damage=str(error))
        for key, error in unreadable.items()
    ]

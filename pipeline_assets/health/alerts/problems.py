"""What is wrong with a source now, as alerts: the health of its tiles, and the runs that never started."""

from datetime import date, datetime
from itertools import islice, takewhile

from scrapegate.checks.judging.reasons import first_step
from scrapegate.checks.structs.phrases import advice_text
from scrapegate.errors import SourceConfigError
from scrapegate.pipeline_assets.health.alerts.messages import clipped, span
from scrapegate.pipeline_assets.health.alerts.state import Alert, AlertKind, AlertState, SourceRun, tile_key
from scrapegate.pipeline_assets.health.assessing import delivery_health, discovery_health, tile_health
from scrapegate.pipeline_assets.health.groups import without_figures
from scrapegate.pipeline_assets.health.schedule import last_due, scheduled_before
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stored.tile import TileStore, all_tiles
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import Ledger
from scrapegate.resources.store.objects import StorageError, Store, digest
from scrapegate.source.definition import Source
from scrapegate.wording import command, counted

_GAP_DAYS_COUNTED = 366
_REASONS_SHOWN = 4
_MISTAKES_SHOWN = 3
# To find a damaged verdict on a published day takes a file a tile, which is too slow for a very large source.
_MOST_TILES_READ = 1000


def find_problems(
    project: Project, source: Source, state: AlertState, ended: SourceRun | None, now: datetime
) -> list[Alert]:
    """`ended` is the run that has just ended, if any. `now` is in the source's time zone.

    Raises `StorageError` if a ledger cannot be read.
    """
    store = project.store
    tiles, running = all_tiles(store, source.name), state.running_tiles
    found: list[Alert | None] = [
        *(_of_source(AlertKind.UNDISCOVERED, each, now.date()) for each in discovery_health(source)),
        *(_of_source(AlertKind.UNDELIVERED, each, now.date()) for each in delivery_health(project, source)),
    ]
    for name in dict.fromkeys([*source.tiles, *tiles]):
        tile = tiles.get(name) or TileStore(store, Ledger(source.name, name))
        health = tile_health(source, tile, brief=len(tiles) > _MOST_TILES_READ)
        previous = state.open_alerts.get(tile_key(name))
        if health.retired:
            continue
        if health.vanished:
            found.append(failed_tile(health, now.date()))
        elif name in running:
            # Its run will report it. If that run hangs, the tile still goes stale.
            found.append(previous or _stale(health, now.date()))
        else:
            found.append(alert := _tile_alert(store, health, previous, ended, now.date()))
            if previous and not alert:
                found.append(_incomplete(tile_health(source, tile), now.date()))
    run_days = sorted({day for tile in tiles.values() for day in tile.ledger.days})
    found.append(_missed_run(source, state, run_days, ended, now))
    if ended and ended.fetches:
        found.append(_skipped_days(source, run_days, ended, now))
    return [each for each in found if each]


def cause_of(error: str) -> frozenset[str]:
    """The same for two errors that differ only in their numbers, ids and paths."""
    return frozenset({digest(without_figures(error))})


def broken_file(source: str, error: SourceConfigError, today: date) -> Alert:
    mistakes = map(clipped, str(error).splitlines()[:_MISTAKES_SHOWN])
    reasons = *mistakes, f"Fix it, then: {command('run', source)}"
    return Alert(AlertKind.BROKEN, today, frozenset({AlertKind.BROKEN}), reasons)


def unreadable_store(source: str, error: StorageError, today: date) -> Alert:
    reasons = clipped(str(error)), f"Next: {command('verify', source)}"
    return Alert(AlertKind.UNREADABLE, today, cause_of(str(error)), reasons)


def _of_source(kind: AlertKind, health: TileHealth, today: date) -> Alert | None:
    if not (reason := health.undiscovered or health.undelivered):
        return None
    lines = clipped(f"{reason.sentence} {reason.evidence}"), health.note, advice_text(reason.step)
    return Alert(kind, health.day or today, cause_of(reason.sentence), lines)


def _tile_alert(
    store: Store, health: TileHealth, previous: Alert | None, ended: SourceRun | None, today: date
) -> Alert | None:
    """A backfill that is still on its way to the present opens no alert, either for a hold or for its old rows."""
    was_failing = previous is not None and previous.kind is not AlertKind.STALE
    if health.day and health.verdict.is_failure:
        is_recent = (today - health.day).days <= 1
        if was_failing or is_recent or not _has_later_pages(store, health.source, health.tile, health.day):
            return failed_tile(health, health.day)
    elif was_failing and health.verdict is TileState.PENDING:
        # Its rows have been read again, and not judged yet.
        return previous
    return _stale(health, today) if (previous and not was_failing) or not _is_reparse(ended) else None


def _has_later_pages(store: Store, source: str, tile: str, day: date) -> bool:
    from scrapegate.resources.archive import Archive

    return max(Archive(store, source).days(tile), default=day) > day


def _incomplete(health: TileHealth, today: date) -> Alert | None:
    """A hold that ends with too few rows, as an acceptance can make it, is no recovery."""
    reason = health.concerns.get(TileState.EMPTY) or health.concerns.get(TileState.SHORT)
    if reason is None:
        return None
    lines = clipped(f"{reason.sentence} {reason.evidence}"), advice_text(reason.step)
    return Alert(AlertKind.NOTICE, today, frozenset({f"short {health.tile} {today}"}), lines, health.tile)


def _is_reparse(run: SourceRun | None) -> bool:
    return run is not None and not run.fetches


def failed_tile(health: TileHealth, day: date) -> Alert:
    """A hold, a crash or a vanished tile, in the words of `status`."""
    found = health.main_reasons
    lines = [
        f"{each.check}: " * bool(each.findings) + clipped(f"{each.sentence} {each.evidence}")
        for each in found[:_REASONS_SHOWN]
    ]
    if len(found) > _REASONS_SHOWN:
        lines.append(f"And {counted(len(found) - _REASONS_SHOWN, 'more reason')}.")
    lines += [f"See {clipped(url)}" for each in found for url in each.pages][:1]
    lines += filter(None, [_published(health), clipped(advice_text(first_step(found)))])
    if health.verdict is TileState.HELD:
        causes = frozenset(
            f"{each.check} {one.measure} {one.field}" for each in found for one in each.findings
        )
    else:
        causes = frozenset({AlertKind.VANISHED}) if health.vanished else cause_of(found[0].sentence)
    return Alert(AlertKind(health.verdict), day, causes, tuple(lines), health.tile)


def _stale(health: TileHealth, today: date) -> Alert | None:
    if not (reason := health.concerns.get(TileState.STALE)):
        return None
    return Alert(
        AlertKind.STALE,
        today,
        frozenset({AlertKind.STALE}),
        (_published(health), advice_text(reason.step)),
        health.tile,
    )


def _published(health: TileHealth) -> str:
    if health.published_day is None:
        return "Nothing is published for this tile yet."
    age = f", {counted(health.age_days, 'day')} old" if health.age_days else ""
    return (
        f"The published rows are those of {health.published_day}{age}{' and stale' if health.stale else ''}."
    )


def _missed_run(
    source: Source, state: AlertState, run_days: list[date], ended: SourceRun | None, now: datetime
) -> Alert | None:
    """No tile has run on the last scheduled day."""
    due = next(iter(last_due(source, now)), None)
    if due is None or max([*run_days[-1:], source.tile_list.day or date.min]) >= due.date():
        return None
    # A run that failed did start, and has its own alert.
    started = [*state.running.values(), *(each.run for each in state.open_alerts.values() if each.run)]
    if _is_reparse(ended) or any(each.fetches and each.last >= due.date() for each in started):
        return state.open_alerts.get(AlertKind.MISSED)
    if not run_days and state.since and due < state.since:
        return None
    last = f"The last run was on {run_days[-1]}." if run_days else "The source has never run."
    reasons = (
        f"The run that was due on {due:%Y-%m-%d at %H:%M} ({source.timezone}) never started. {last}",
        f"Check the daemon or cron, then: {command('run', source.name)}"
        if source.listing
        else f"Run your scraper, and give its rows: {command('run', source.name, '--rows', 'FILE')}",
    )
    return Alert(AlertKind.MISSED, due.date(), frozenset({AlertKind.MISSED}), reasons)


def _skipped_days(source: Source, run_days: list[date], ended: SourceRun, now: datetime) -> Alert | None:
    """Scheduled days between the run that has `ended` and the one before. With no daemon, nothing else sees them."""
    if len(run_days) < 2 or run_days[-1] != ended.last:
        return None
    before = run_days[-2]
    scheduled = (each.date() for each in islice(scheduled_before(source, now), _GAP_DAYS_COUNTED))
    days = [day for day in takewhile(lambda day: day > before, scheduled) if day < ended.last]
    if not days:
        return None
    reason = (
        f"No run started or finished on {counted(len(days), 'scheduled day')} ({span(days[-1], days[0])}), "
        f"so the data of {before} had gone stale. Past days cannot be fetched, and stay gaps."
    )
    return Alert(AlertKind.NOTICE, ended.last, frozenset({f"gap before {ended.last}"}), (reason,))

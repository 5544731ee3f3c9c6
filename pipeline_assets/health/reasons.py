"""The reasons that no check gives: a crash, a vanished tile, and published rows that are old or too few."""

from datetime import date, datetime

from scrapegate.checks.judging.reasons import Reason
from scrapegate.checks.structs.phrases import Advice, call, how_to_verify, percent
from scrapegate.checks.structs.verdict import CheckState, NextStep
from scrapegate.crawl.summary import FOOTER, NO_ITEMS, Completeness, RowStatus
from scrapegate.pipeline_assets.health.schedule import is_stale, last_due
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.stored.manifest import Manifest
from scrapegate.resources.store.ledger import Ledger
from scrapegate.source.definition import Source
from scrapegate.wording import counted

# Published rows are short when more than this share of the site's items, and more than one, are not among them.
MOST_MISSING = 0.05
VANISHED = "source_file.vanished"
UNLINKED = "discovery.vanished"


def crashed(source: str, tile: str, error: str, kind: str) -> Reason:
    """`kind` is `storage`, `clock` or `run`. The first two errors name their own remedy."""
    if kind == "clock":
        return Reason("clock.wrong", CheckState.FAILED, error)
    if kind == "storage":
        step = how_to_verify(source)
        return Reason("storage.damaged", CheckState.FAILED, error, step=step, action=NextStep.VERIFY)
    return _run_again("run.crashed", error, "", "Once the cause is gone: ", source, tile, CheckState.FAILED)


def vanished(source: Source, tile: str) -> Reason:
    step = "Put it back, or take its rows out of `records` with ", call("retire", source.name, tile), "."
    return Reason(VANISHED, CheckState.FAILED, f"The tile is no longer in {source.path.name}.", step=step)


def unlinked(source: Source, tile: str) -> Reason:
    found = source.tile_list.tiles[tile]
    return Reason(
        UNLINKED,
        CheckState.FAILED,
        f"The tile has not been among the site's links since {found.vanished_on}.",
        f"It is still crawled, at {found.url} , and comes back by itself if its link does.",
        (
            "If it is gone for good, take its rows out of `records` with ",
            call("retire", source.name, tile),
            ".",
        ),
    )


def discovery_failed(source: Source) -> Reason:
    first, *others = source.tile_list.problems
    step = "Once the site or `tiles.discover` is mended: ", call("run", source.name), "."
    sentence = f"Some tiles may not have been found. {first}"
    return Reason("discovery.failed", CheckState.FAILED, sentence, " ".join(others), step)


def delivery_failed(source: str, error: str) -> Reason:
    step = "The next run tries again. Or, once the cause is gone: ", call("deliver", source), "."
    return Reason("delivery.failed", CheckState.FAILED, error, step=step)


def never_discovered(source: str) -> Reason:
    step = "Start it: ", call("run", source), "."
    return Reason("discovery.never_ran", CheckState.WARNED, "No run has looked for tiles yet.", step=step)


def source_is_gone(source: str, unfinished_rename: str) -> Reason:
    if unfinished_rename:
        return Reason("source_file.half_renamed", CheckState.FAILED, unfinished_rename)
    step = (
        "Put it back, carry the data to the file's new name with ",
        call("rename", source, "NEW"),
        ", or end the source with ",
        call("retire", source, "--all"),
        ".",
    )
    return Reason(
        "source_file.gone", CheckState.FAILED, f"There is no longer a file sources/{source}.yaml.", step=step
    )


def never_ran(source: Source, tile: str, day: date | None) -> Reason:
    if day:
        return Reason("run.never_ran", CheckState.WARNED, f"There was no run on {day}.")
    return _due(source, tile, "run.never_ran", "The tile has never run.", "", "Start it: ")


def pending(source: str, day: date) -> Reason:
    step = "If it is no longer running: ", call("reparse", source, "--from", day), "."
    return Reason(
        "run.pending", CheckState.WARNED, f"The run of {day} has not reached `published`.", step=step
    )


def behind(
    source: Source, ledger: Ledger, published: date | None, last_run: date, now: datetime
) -> dict[TileState, Reason]:
    """Whether the tile is stale, late or old, of which only the gravest is given."""
    tile, today = ledger.tile, now.date()
    age_days = (today - published).days if published else 0
    if published and is_stale(source, published, ledger.days, now):
        return {TileState.STALE: _stale(source, tile, published, age_days)}
    if last_run < today and (due := last_due(source, now)) and last_run < due[0].date():
        return {TileState.LATE: _late(source, tile, due[0].date(), last_run)}
    if published and age_days >= 2 and not (source.schedule or source.alerts.stale_after_days):
        return {TileState.OLD: _old(source, tile, published, age_days)}
    return {}


def _stale(source: Source, tile: str, published_day: date, age_days: int) -> Reason:
    if most := source.alerts.stale_after_days:
        due = f"They may be {counted(most, 'day')} old."
    elif source.schedule:
        due = f"The schedule is `{source.schedule}`."
    else:
        due = "The source has no schedule, and used to be run more often."
    sentence = _age(published_day, age_days)
    return _due(source, tile, "schedule.stale", sentence, due, "Check the daemon or cron, then: ")


def _late(source: Source, tile: str, due: date, last_run: date) -> Reason:
    sentence, evidence = (
        f"The tile has not had the run that was due on {due}.",
        f"The last run was on {last_run}.",
    )
    return _due(source, tile, "schedule.late", sentence, evidence, "Check the daemon or cron, then: ")


def _old(source: Source, tile: str, published_day: date, age_days: int) -> Reason:
    evidence = "The source has neither `schedule` nor `alerts.stale_after_days` to say when new ones are due."
    return _due(source, tile, "schedule.none", _age(published_day, age_days), evidence, "For new ones: ")


def shortfall(source: str, tile: str, published: Manifest) -> Reason | None:
    """Whether the published day has none of the site's items, or too few, as after an acceptance or a mute."""
    crawl, figures = published.crawl, published.verdict.figures
    listed = max(crawl.stated_total or 0, crawl.found)
    # Of the pages that did not arrive, as many would have had no `detail_items` as of the others.
    unread = (
        listed
        - crawl.found
        + sum(figures.fates.get(each, 0) for each in (RowStatus.BLOCKED, RowStatus.FAILED))
    )
    items = crawl.as_rows(listed) - round(
        unread * figures.quarantine.get(NO_ITEMS, 0) / max(1, listed - unread)
    )
    items -= sum(figures.quarantine.get(each, 0) for each in (NO_ITEMS, FOOTER))
    # A duplicate is delivered under another item's row, and what is gone is no longer the site's.
    missing = (
        items
        - figures.rows_before_filter
        - figures.usual_breaks
        - sum(figures.fates.get(each, 0) for each in (RowStatus.DUPLICATE, RowStatus.GONE))
    )
    stopped_short = crawl.completeness is Completeness.INCOMPLETE
    rows = counted(figures.rows, "row")
    if not figures.rows_before_filter and (stopped_short or items):
        cause, sentence = (
            "coverage.empty",
            "The published day has no rows, and the site does not say that it is empty.",
        )
    elif missing > max(1, MOST_MISSING * items):
        whose = "the site states" if items == crawl.stated_total else "the listing has"
        cause, sentence = (
            "coverage.short",
            f"Only {rows} of the {items:,} that {whose} are published ({percent(figures.rows / items)}).",
        )
    elif stopped_short and crawl.stated_total is None:
        cause, sentence = (
            "coverage.short",
            f"The {rows} published are from a crawl that did not see the whole listing.",
        )
    else:
        return None
    evidence = " ".join(
        [
            *([] if crawl.completeness is Completeness.COMPLETE else [crawl.reason]),
            *published.verdict.decisions[:1],
        ]
    )
    return _run_again(
        cause, sentence, evidence, "Once the cause is gone: ", source, tile, is_given=crawl.is_given
    )


def overtaken(source: str, tile: str, day: date, by: date, is_edited: bool) -> Advice:
    """The step for a hold that a later day has passed. Only another reading of its pages could still publish it."""
    if not is_edited:
        return (f"There is nothing to do, since the later rows of {by} are published.",)
    reparse = call("reparse", source, "--tile", tile, "--from", day, "--to", day)
    return f"The later rows of {by} are published. To read this day as that one was read: ", reparse, "."


def _age(published_day: date, age_days: int) -> str:
    return f"The published rows are those of {published_day}, {counted(age_days, 'day')} old."


def _due(source: Source, tile: str, cause: str, sentence: str, evidence: str, when: str) -> Reason:
    when = when if source.listing else "Run your scraper, and give its rows: "
    return _run_again(cause, sentence, evidence, when, source.name, tile, is_given=not source.listing)


def _run_again(
    cause: str,
    sentence: str,
    evidence: str,
    when: str,
    source: str,
    tile: str,
    state: CheckState = CheckState.WARNED,
    is_given: bool = False,
) -> Reason:
    step = when, call("run", source, "--tile", tile, *(["--rows", "FILE"] if is_given else [])), "."
    return Reason(cause, state, sentence, evidence, step, NextStep.RUN_AGAIN)

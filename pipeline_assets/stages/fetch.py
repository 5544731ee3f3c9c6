"""`raw_pages`: a tile's walk, live into a new attempt or replayed from an archived one."""

from datetime import date
from functools import partial

import msgspec
from msgspec.structs import replace

from pipeline_assets.stages.work import TileWork
from resources.archive import Attempt
from resources.walking import Plan, Walk, own_hosts, plan_for, replay_tile, walk_tile


def plan_of(attempt_plan: bytes) -> Plan:
    return msgspec.json.decode(attempt_plan, type=Plan)


def was_fetched(tile: TileWork, day: date) -> bool:
    """Whether an earlier try of the same run finished an attempt."""
    shared = tile.shared
    return bool(shared.run) and any(
        plan_of(each.plan).run == shared.run for each in shared.archive.attempts(tile.name, day)
    )


def fetch_day(tile: TileWork, day: date) -> Walk:
    """Makes a new attempt, or resumes the day's unfinished one."""
    shared, source = tile.shared, tile.source
    latest = tile.ledger.published_until(day)
    plan = plan_for(source, tile.name, day, latest[1].watermarks if latest else None)
    session = shared.session
    writer = shared.archive.begin(tile.name, day, msgspec.json.encode(replace(plan, run=shared.run)))

    async def crawl() -> Walk:
        fetcher = session.fetcher(source, writer, own_hosts(source))
        read = partial(tile.readings.listing, fetcher)
        return await walk_tile(source, plan_of(writer.plan), fetcher, read, tile.progress("Fetching"))

    try:
        walk = shared.loop.run(crawl())
    except BaseException:
        writer.commit()
        raise
    writer.finish()
    return walk


def replay_attempt(tile: TileWork, attempt: Attempt) -> Walk:
    """Makes no request."""
    fetcher = tile.shared.archive.replay(attempt)
    read = partial(tile.readings.listing, fetcher)
    return tile.shared.loop.run(replay_tile(tile.source, plan_of(attempt.plan), fetcher, read))

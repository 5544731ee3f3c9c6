"""A re-parse whose days workers read gives what one process gives."""

import pytest

from scrapegate.pipeline_assets.operations.dry_run import dry_run
from scrapegate.pipeline_assets.stages import extract
from scrapegate.pipeline_assets.stages.progress import no_progress
from scrapegate.pipeline_assets.stored.tile import TileStore
from tests.pipeline.harness import day

pytestmark = pytest.mark.slow

DAYS = range(1, 6)
SOURCE = """\
start_date: 2026-11-01
tiles: {boots: {}}
politeness: {requests_per_minute: 6000000}
listing: {url: "URL/cards", items: li}
key: sku
fields:
  sku: {anchors: [{css: b}]}
  price: {type: money, anchors: [{css: i}]}
"""


@pytest.fixture
def read_here(world, monkeypatch):
    """The days that the run's own process reads, once the world has a history."""
    world.write(SOURCE)
    for number in DAYS:
        cards = (f"<li><b>B{n}</b><i>£{20 + n}.{10 * number if n == 3 else 50}</i>" for n in range(20))
        world.shop.pages["/cards"] = f"<ul>{''.join(cards)}</ul>"
        world.run(number)
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "2")
    monkeypatch.setattr("scrapegate.pipeline_assets.stages.days_ahead.FEWEST_DAYS", 2)
    read, days = extract.read_attempt, []
    monkeypatch.setattr(extract, "read_attempt", lambda *given: days.append(given[1].day) or read(*given))
    return days


def test_workers_read_the_days_and_change_no_result(world, read_here, monkeypatch):
    world.edit("  price:", "  number: {type: integer, anchors: [{css: b, match: '\\d+'}]}\n  price:")
    world.write(f"{world.path.read_text()}  twice: {{type: integer, sql: number * 2}}\n")
    before = world.project.store.objects("")
    previews = list(dry_run(world.project, world.source, ["boots"], list(map(day, DAYS)), no_progress))
    assert [each.fields[0].found for each in previews] == [20] * 5
    assert world.project.store.objects("") == before

    ahead = world.reparse(*DAYS)
    assert not read_here and all(each.published and each.pages_parsed == 1 for each in ahead)

    world.project.store.delete_folder("tables")
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "1")
    alone = world.reparse(*DAYS)
    assert read_here == list(map(day, DAYS))
    assert [each.day_rows for each in ahead] == [each.day_rows for each in alone]


def test_a_damaged_table_of_a_later_day_is_still_made_again(world, read_here):
    tile = TileStore.open(world.project.store, "shop", "boots")
    key = tile.tables.table_key(day(3), tile.ledger.days[day(3)].rows_ref.id)
    whole = tile.store.get(key)
    tile.store.put(key, whole[:100] + b"?" + whole[101:])
    assert all(each.published for each in world.reparse(*DAYS))
    assert tile.store.get(key) == whole


def test_a_day_whose_worker_dies_is_read_in_its_turn(world, read_here):
    (world.path.parent / "odd.py").write_text(
        "import os\n\ndef dies(text):\n"
        "    if text == '£23.30' and os.environ['SCRAPEGATE_WORKERS'] == '1':\n        os._exit(1)\n"
        "    return text\n"
    )
    world.edit("  price:", "  odd: {anchors: [{css: i, parser: 'odd.py:dies'}]}\n  price:")
    assert all(each.published for each in world.reparse(*DAYS))
    assert read_here == [day(3)]

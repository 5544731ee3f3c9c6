from datetime import date
from random import Random
from types import SimpleNamespace

import pytest

from scrapegate.checks.structs.verdict import FieldFigures
from scrapegate.pipeline_assets.health.rot import Count, find_rise, find_rots
from tests.pipeline.harness import day, product_page


def counts(nulls, rows):
    return [Count(day(n), each, rows) for n, each in enumerate(nulls, 1)]


@pytest.mark.parametrize(
    ("nulls", "rows", "since"),
    [
        ([0] * 10 + [n * 2 for n in range(1, 51)], 300, 11),
        ([n * 4 // 46 for n in range(50)], 12, 13),
        ([0] * 20 + [80] * 5, 1000, 21),
        ([400] * 20 + list(range(410, 700, 10)), 1000, 21),
        # It was mended once before.
        ([50] * 10 + [0] * 60 + list(range(2, 42, 2)), 100, 71),
    ],
)
def test_a_lasting_rise_is_rot_since_the_day_that_it_began(nulls, rows, since):
    assert find_rise(counts(nulls, rows)).since == day(since)


@pytest.mark.parametrize(
    ("nulls", "rows"),
    [
        ([60] * 50, 100),
        (list(range(50, 0, -1)), 100),
        ([0] * 40 + [30] * 2, 100),
        ([0] * 20 + [30] * 20 + [0], 100),
        ([0] * 40 + [2] * 10, 12),
        ([0] * 40 + [300] * 10, 10_000),
        ([0, 0, 30, 30, 30], 100),
        # Three days of each week are sparse.
        ([100, 100, 100, 100, 400, 400, 400] * 8, 1000),
    ],
)
def test_what_is_steady_brief_slight_or_over_is_no_rot(nulls, rows):
    assert find_rise(counts(nulls, rows)) is None


@pytest.mark.parametrize("share", [0.05, 0.4, 0.9])
def test_a_feed_whose_field_is_null_by_chance_is_not_rotting(share):
    random = Random(1)
    days = counts([sum(random.random() < share for _ in range(40)) for _ in range(90)], 40)
    assert not any(find_rise(days[:end]) for end in range(10, 91))


class Tile:
    """A tile whose days are all published. `read` gives the counts of `name` on a day, by its number."""

    def __init__(self, name, read, days=range(1, 41)):
        self.name, self.read, self.files_read = name, read, 0
        entry = SimpleNamespace(
            publication=SimpleNamespace(verdict_ref=SimpleNamespace(rows_before_filter=1)), pruned=False
        )
        self.ledger = SimpleNamespace(days=dict.fromkeys(map(day, days), entry))

    def field_figures(self, on, ref):
        self.files_read += 1
        return {"name": self.read((on - day(0)).days)}


def read_as(rows, nulls=0, weak=0, disputed=0):
    found = rows - nulls
    return FieldFigures(rows, {"found": found}, {1: found - weak, 2: weak}, {"disagree": disputed})


def rots(world, *tiles):
    found = find_rots(world.source, tiles, date.max)
    return {tile: rot.sentence.removeprefix("name has been rotting since ") for tile, [rot] in found.items()}


def test_a_field_also_rots_by_disagreement_or_a_weaker_anchor(world):
    sliding = Tile("sliding", lambda n: read_as(100, weak=max(0, n - 10)))
    assert rots(
        world,
        sliding,
        Tile("disputed", lambda n: read_as(100, disputed=max(0, n - 20))),
        Tile("mended by a fallback", lambda n: read_as(100, nulls=50 * (n < 20), weak=50 * (n >= 20))),
        Tile("repaired after a redesign", lambda n: read_as(100, weak=100 * (n > 20))),
        Tile("always weak", lambda n: read_as(100, weak=100)),
    ) == {
        "sliding": "2026-11-11: from 0% to 30% not read by its best anchor.",
        "disputed": "2026-11-21: from 0% to 20% in disagreement.",
    }
    world.edit("{jsonld: Product.name}, ", "")
    assert not rots(world, sliding), "the failing anchor has been taken out"


def test_tiles_that_are_too_small_alone_rot_together_but_a_new_tile_is_no_rot(world):
    small = [Tile(t, lambda n, t=t: read_as(5, nulls=int(n > 10 + t))) for t in range(20)]
    assert rots(world, *small) == dict.fromkeys(
        range(20), "2026-11-11: from 0% to 20% null across all tiles."
    )
    old = [Tile(t, lambda n: read_as(5)) for t in range(20)]
    assert not rots(
        world, *old, *(Tile(t, lambda n: read_as(5, nulls=5), range(31, 41)) for t in range(20, 30))
    )


def test_few_files_are_read_unless_a_field_is_rotting_and_a_bounded_number_then(world):
    flawless, steady = Tile("a", lambda n: read_as(100)), Tile("b", lambda n: read_as(100, nulls=40))
    assert not rots(world, flawless) and not rots(world, steady)
    assert (flawless.files_read, steady.files_read) == (1, 4)
    many = [Tile(t, lambda n: read_as(100, nulls=n // 2), range(1, 91)) for t in range(300)]
    assert len(rots(world, *many)) == 300 and sum(each.files_read for each in many) < 6_000


def test_the_report_names_a_rotting_field_with_its_tile_and_day(world, read_report):
    world.shop.keep_only("boots", 2)
    stock = world.shop.stock["hats"]
    for number in range(1, 11):
        if 3 <= number <= 8:
            # A new item, without a name, takes an old one's place.
            stock[f"N{number}"] = stock.pop(f"H{number}")
            world.shop.pages[f"/p/hats/N{number}"] = product_page(f"N{number}", "", stock[f"N{number}"][1])
        assert world.run(number)["hats"].published
    page = read_report("--days", 2)
    assert page("h1") == ["1 field is rotting"] and page("a.tile .badge") == ["rotting", "published"]
    assert [each["state"] for each in world.cli("status", "--json").json] == ["published", "rotting"]
    ended = world.cli("status")
    assert ended.status == 0 and "name has been rotting since 2026-11-03: from 0% to 50% null." in ended.out
    assert not world.status("hats", 5).rots
    assert page(".rot li") == ["hats: from 0% to 50% null, since 2026-11-03"]
    assert page(".rot .url") == ["N3", "N4", "N5"]
    assert page(".rot .dates text") == ["1 Nov", "5 Nov", "10 Nov"]
    assert page(".rot .command") == ["scrapegate suggest shop --field name --tile hats"]

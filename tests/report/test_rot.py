from random import Random

import duckdb
import pytest

from scrapegate.pipeline_assets.report.rot import NullCount, find_rot, rotting_fields
from tests.pipeline.harness import day, product_page


def counts(nulls, rows):
    return [NullCount(day(n), each, rows) for n, each in enumerate(nulls, 1)]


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
    assert find_rot(counts(nulls, rows)).since == day(since)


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
    assert find_rot(counts(nulls, rows)) is None


@pytest.mark.parametrize("share", [0.05, 0.4, 0.9])
def test_a_feed_whose_field_is_null_by_chance_is_not_rotting(share):
    random = Random(1)
    days = counts([sum(random.random() < share for _ in range(40)) for _ in range(90)], 40)
    assert not any(find_rot(days[:end]) for end in range(10, 91))


def test_tiles_that_are_too_small_alone_rot_together_but_a_new_tile_is_no_rot():
    def found(nulls):
        connection = duckdb.connect().execute(
            f"""
            CREATE TABLE evidence (tile TEXT, key TEXT, url TEXT, field TEXT, status TEXT);
            CREATE TABLE manifest AS
            SELECT t::VARCHAR AS tile, DATE '2026-10-31' + d::INT AS day, 'published' AS verdict,
                [{{field: 'brand', rows: 5, found: 1 - ({nulls}) / 5}}] AS fields
            FROM range(30) AS tiles(t), range(1, 41) AS days(d) WHERE t < 20 OR d > 30
            """
        )
        return rotting_fields(connection, list(map(str, range(30))), None, day(40))

    [rotting] = found("(d > 10 + t)::INT")
    assert list(rotting.tiles) == [""] and rotting.since == day(11)
    assert not found("if(t < 20, 0, 5)")


def test_the_report_names_a_rotting_field_with_its_tile_and_day(world, read_report):
    stock = world.shop.stock["hats"]
    for number in range(1, 11):
        if 3 <= number <= 8:
            # A new item, without a name, takes an old one's place.
            stock[f"N{number}"] = stock.pop(f"H{number}")
            world.shop.pages[f"/p/hats/N{number}"] = product_page(f"N{number}", "", stock[f"N{number}"][1])
        assert world.run(number)["hats"].published
    page = read_report("--days", 2)
    assert page("h1") == ["1 field is rotting"] and page("a.tile .badge") == ["rotting", "published"]
    assert page(".rot li") == ["hats: from 0% to 50% null, since 2026-11-03"]
    assert page(".rot .url") == ["N3", "N4", "N5"]
    assert page(".rot .dates text") == ["1 Nov", "5 Nov", "10 Nov"]
    assert page(".rot .command") == ["scrapegate suggest shop --field name --tile hats"]

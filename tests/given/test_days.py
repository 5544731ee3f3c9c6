"""A day whose rows were given lives like any other."""

from collections import Counter

import pytest
from warcio.archiveiterator import ArchiveIterator

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.health.state import TileState
from tests.given.harness import FED, give, lines, products


def reasons(world, tile="all"):
    return " ".join(each.text for each in world.status(tile).failures)


@pytest.mark.parametrize(
    ("rows", "incomplete", "reason"),
    [
        (products(8), "", "8 rows"),
        (products(price="1.00"), "", "price grew or shrank"),
        (b"", "", "The scraper gave no rows"),
        (b"[\n]", "", "The scraper gave no rows"),
        (lines(products())[:-9], "", "cut off in the last of its 20 rows"),
        (products(), "it was stopped", "stopped early: it was stopped"),
        ([{"sku": f"B{n}", "prices": 1} for n in range(20)], "", "the nearest is 'prices'"),
    ],
    ids=["fewer", "cheaper", "empty", "empty array", "cut off", "incomplete", "renamed column"],
)
def test_a_bad_file_is_held_and_a_good_one_that_day_mends_it(fed, capfd, rows, incomplete, reason):
    give(fed, 1, products())
    assert give(fed, 2, rows, incomplete=incomplete).held
    assert reason in reasons(fed) + capfd.readouterr().err
    assert fed.sql("SELECT count(*), max(_day)::TEXT FROM records") == [(20, "2026-11-01")]
    assert give(fed, 2, products()).published


def test_an_unfinished_second_file_replaces_nothing(fed):
    give(fed, 1, products())
    assert give(fed, 1, products(19), incomplete="Ctrl-C").held
    assert fed.status("all").next_step[1] == "scrapegate run shop --tile all --rows FILE"
    assert fed.sql("SELECT count(*) FROM records") == [(20,)]


def test_no_line_vanishes(fed):
    good = lines(products(100))
    body = good + b'{"sku": oops}\n[1]\n{"sku": "\xff"}\n' + lines([products()[0], {"sku": "X"}])
    assert give(fed, 1, body).published
    found = fed.sql("SELECT url, detail FROM quarantine ORDER BY url")
    assert [url for url, _ in found] == [f"rows:items.jsonl#line={n}" for n in (101, 102, 103, 105)]
    assert "line 101 cannot be read, since it is not valid JSON" in found[0][1]
    assert +Counter(fed.status("all").checks.figures.fates) == {
        "record": 100,
        "quarantined": 4,
        "duplicate": 1,
    }


@pytest.mark.slow
def test_a_file_that_is_given_again_and_again_is_a_frozen_copy(fed):
    def prices(day):
        return [row | {"price": 100 + day + n} for n, row in enumerate(products())]

    assert all(give(fed, day, prices(day)).published for day in range(1, 9))
    assert give(fed, 9, prices(8)).held
    assert "frozen copy" in reasons(fed)


@pytest.mark.slow
def test_the_commands_work_once_the_file_is_gone(fed, tmp_path):
    rows = [row | {"colour": "red", "url": f"https://shop.example/{row['sku']}"} for row in products()]
    give(fed, 1, rows, "my items.jsonl")
    assert give(fed, 2, rows[:8]).held
    assert all(each.published for each in fed.accept(tile="all"))
    fed.write(f"{FED}  colour: {{}}\n")
    assert [each.published for each in fed.reparse(1, 2)] == [True, True]
    assert fed.sql("SELECT DISTINCT colour FROM records") == [("red",)]

    explained = fed.cli("explain", "shop", "B2").out
    assert "https://shop.example/B2" in explained and "rows:items.jsonl#line=3" in explained
    for command in (["status"], ["report"], ["backtest"], ["verify"], ["reparse", "shop", "--dry-run"]):
        assert fed.cli(*command).status == 0, command
    for command in (["diff", "shop", "B2"], ["suggest", "shop", "--field", "name"]):
        ended = fed.cli(*command)
        assert ended.status == 2 and "came from --rows" in ended.err, command
    warc = tmp_path / "a.warc"
    assert fed.cli("export", "shop", "--format", "warc", "--output", warc).status == 0
    with warc.open("rb") as file:
        found = {
            each.rec_headers["WARC-Target-URI"]: each.content_stream().read()
            for each in ArchiveIterator(file)
        }
    assert found["rows:my%20items.jsonl"] == lines(rows)


def test_with_nothing_to_crawl_a_run_stores_nothing_and_the_feed_becomes_late(fed):
    give(fed, 1, products())
    assert "No rows were given on 2026-11-02" in fed.run(2)["all"].gap
    named, every = fed.cli("run", "shop"), fed.cli("run")
    assert named.status == 2 and "scrapegate run shop --rows FILE" in named.err
    assert every.status == 0 and "shop is left out" in every.err
    fed.go_to(3)
    assert fed.status("all").state is TileState.LATE
    assert fed.status("all").next_step[1] == "scrapegate run shop --tile all --rows FILE"


@pytest.mark.slow
def test_a_crawled_source_takes_rows_between_its_crawls(world):
    world.run(1)
    rows = [row | {"price": f"£{row['price']}"} for row in products()]
    assert give(world, 2, rows, tile="boots").published
    assert world.run(3)["boots"].published
    assert world.sql("SELECT count(*) FROM changes WHERE tile = 'boots' AND day > '2026-11-01'") == [(0,)]


@pytest.mark.slow
def test_rows_accumulate_in_an_incremental_source(fed):
    fed.write(f"{FED}  n: {{type: integer}}\nincremental: {{new: {{field: n}}}}\n")
    rows = [row | {"n": n} for n, row in enumerate(products(40))]
    assert give(fed, 1, rows[:20]).published and give(fed, 2, rows[20:]).published
    assert fed.sql("SELECT count(*) FROM records") == [(40,)]


@pytest.mark.parametrize(
    ("tiles", "tile", "column", "said"),
    [
        ("tiles: [hats]", "boots", None, "no tile 'boots'. Its tiles are: hats. Add a new one to `tiles`"),
        ("tiles: [boots, hats]", None, None, "with --tile. Its tiles are: boots, hats"),
        (
            "tiles: [boots, hats]",
            "boots",
            "hats",
            "names hats, and a run takes the rows of one tile, here boots",
        ),
    ],
)
def test_the_tile_must_be_certain(fed, tiles, tile, column, said):
    fed.write(FED + tiles)
    with pytest.raises(UsageError, match=said):
        give(fed, 1, products(_tile=column), tile=tile)


def test_the_column_tile_can_name_it(fed):
    fed.write(FED + "tiles: [boots, hats]")
    assert give(fed, 1, products(_tile="hats")).tile == "hats"


@pytest.mark.parametrize(
    "source",
    [
        "extends: product\nkey: sku",
        """
        listing: {url: URL, items: products}
        key: sku
        fields: {sku: {anchors: [{json: ..id}]}, price: {type: money, anchors: [{json: price.amount}]}}
        """,
    ],
    ids=["preset", "api"],
)
def test_anchors_that_are_written_for_the_site_give_way_to_the_field_s_name(world, source):
    world.write(source)
    assert give(world, 1, products(3, currency="EUR", url="https://shop.example/")).published
    assert world.sql("SELECT price, price_unit FROM records WHERE sku = 'B1'") == [(23.5, "EUR")]


@pytest.mark.slow
def test_a_row_s_url_can_be_its_key(fed):
    fed.edit("key: sku", "key: _url")
    rows = [row | {"url": f"https://shop.example/{row['sku']}?utm_source=a"} for row in products(40)]
    assert give(fed, 1, [*rows, products()[0]]).published
    assert fed.sql("SELECT url, reason FROM quarantine") == [("rows:items.jsonl#line=41", "key")]
    assert give(fed, 2, rows[::-1]).published
    assert fed.sql("SELECT count(*) FROM changes WHERE day > '2026-11-01'") == [(0,)]


@pytest.mark.slow
def test_old_files_are_pruned_and_a_damaged_one_is_found(fed):
    for day in (1, 2, 9):
        give(fed, day, products(name=f"day {day // 9}"))
    assert fed.cli("prune", "shop", "--keep-days", 3).status == 0
    assert fed.cli("verify").status == 0
    for pack in fed.project.home.rglob("packs/**/*.*"):
        pack.write_bytes(pack.read_bytes()[::-1])
    assert fed.cli("verify").status == 1
    fed.edit("  name: {type: text}\n", "")
    assert fed.reparse(9)[0].held and "damaged in the archive" in reasons(fed)


@pytest.mark.slow
def test_renaming_the_source_file_ends_no_hold(fed):
    give(fed, 1, products())
    assert give(fed, 2, products(8)).held
    fed.path.rename(fed.path.with_name("store.yaml"))
    (rows := fed.project.home / "items.jsonl").write_bytes(lines(products(8)))
    ended = fed.cli("run", "store", "--rows", rows)
    assert ended.status == 3 and "scrapegate rename shop store" in ended.err
    assert fed.cli("rename", "shop", "store").status == 0
    assert "held, 8 rows" in fed.cli("run", "store", "--rows", rows).out


def test_sql_applies_to_given_rows(fed):
    fed.write(f"{FED}  double: {{type: decimal, sql: 2 * price}}\nwhere: price < 25\n")
    give(fed, 1, products())
    assert fed.sql('SELECT "double" FROM records ORDER BY 1') == [(41,), (47,)]


@pytest.mark.slow
def test_import_says_that_it_leaves_given_days_out(world):
    world.write(
        "listing: {url: URL/c/boots, items: li}\nkey: sku\nfields: {sku: {anchors: [{css: b}]}}".replace(
            "URL", world.server.url
        )
    )
    give(world, 1, products())
    warc = str(world.project.home / "out.warc.gz")
    assert world.cli("export", "shop", "--output", warc).status == 0
    ended = world.cli("import", "shop", warc)
    assert ended.status == 2 and "Left out: the rows that were given on 2026-11-01" in ended.err

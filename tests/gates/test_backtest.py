import json
from datetime import date

import pytest

from scrapegate.checks.backtest.counts import read_counts
from scrapegate.checks.backtest.replay import replay_history
from scrapegate.checks.structs.verdict import Decisions
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.main import main
from tests.gates.shop import Shop, altered, times

EXPECTED = {"boots": {date(2026, 11, 13): 1340, date(2026, 11, 14): 0}}


def run(capfd, *arguments):
    with pytest.raises(SystemExit) as end:
        main(["backtest", *map(str, arguments)])
    return end.value.code, *capfd.readouterr()


@pytest.fixture
def counts(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRAPEGATE_HOME", str(tmp_path))
    lines = [f"boots,2026-11-{day:02},{rows}" for day, rows in enumerate([340] * 8 + [190, 338], 1)]
    path = tmp_path / "counts.csv"
    path.write_text("\r\n".join(["tile,day,rows", *lines]), encoding="utf-16")
    return path


def test_counts_need_no_project(capfd, counts):
    status, out, _ = run(capfd, "--counts", counts, "--json")
    days = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [(day["tile"], day["day"]) for day in days if day["verdict"] == "held"] == [
        ("boots", "2026-11-09")
    ]
    _, out, _ = run(capfd, "--counts", counts)
    assert "190 rows; 294 to 386 expected, a fall of 44%." in out
    assert "10 days: 9 published, 0 warned, 1 held in 1 hold." in out


def test_counts_take_the_named_sources_thresholds(capfd, counts):
    (counts.parent / "sources").mkdir()
    (counts.parent / "sources" / "shop.yaml").write_text(
        "start_date: 2026-11-01\nchecks: {max_fall: 50%}\nkey: sku\nfields: {sku: {anchors: [{label: Item}]}}\n"
        "listing: {url: 'https://shop.example/', detail_links: a}\n"
    )
    assert "0 held" in run(capfd, "shop", "--counts", counts)[1]
    assert "no history to replay yet" in run(capfd, "shop")[1]


def test_a_missing_file_is_a_wrong_call(capfd, tmp_path):
    status, _, error = run(capfd, "--counts", tmp_path / "none.csv")
    assert status == 2
    assert "none.csv cannot be read" in error


@pytest.mark.parametrize(
    "text",
    [
        "tile,day,rows\nboots,2026-11-14,0\nboots,2026-11-15,\nboots,2026-11-13,1340.0",
        "Daily counts\r\n\r\nRows;Note;Tile;Day\r\n1.340;;boots;13.11.2026\r\n;;;\r\n0;down;Boots ;14.11.2026\r\n",
        'tile\tday\trows\nboots\t11/13/2026\t"1,340"\nboots\t11/14/2026\t0\n',
        "tile|day|rows\nboots|13 Nov 2026|1 340\n\nTILE|DAY|ROWS\nboots|Nov 14, 2026|0\n",
        "tile,day,rows\nboots,2026-11-13,1340\nday,tile,rows,note\n2026-11-14,boots,0,joined\n",
        "tile, day, rows\nboots, 2026-11-13 00:00:00, 1340\nboots, 2026/11/14, 0\n",
    ],
)
def test_a_csv_reads_as_people_save_it(text):
    assert read_counts(text, "c.csv") == EXPECTED


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("boots,01/02/2026,5", "line 2: the day '01/02/2026' is no date, or could be two"),
        ("boots,2026-11-01,-5", "line 2: the count '-5' is not plainly a whole number"),
        ("boots,2026-11-01,1,340", "line 2: there are more cells than columns"),
        ("boots,2026-11-01,5\nboots,2026-11-01,6", "line 3: 'boots' already has 5 rows on 2026-11-01"),
        ("boots,2026-11-01,12.000", "line 2: the count '12.000' is not plainly a whole number"),
        ("boots\0,2026-11-01,5", "line 2: the tile .* holds a control character"),
        (",2026-11-01,5", "line 2: the tile is blank"),
        ("", "has no counts under its header"),
    ],
)
def test_a_bad_line_is_named(lines, message):
    with pytest.raises(UsageError, match=message):
        read_counts(f"tile,day,rows\n{lines}", "c.csv")


def test_one_plain_day_shows_the_order_of_day_and_month_in_the_others():
    counts = read_counts("tile,day,rows\nboots,01/02/2026,5\nboots,13/02/2026,6", "c.csv")
    assert counts == {"boots": {date(2026, 2, 1): 5, date(2026, 2, 13): 6}}


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("tile,date,rows", "has no header with the columns"),
        ("tile,day,rows,Day", "line 1: a column is named twice"),
    ],
)
def test_a_bad_header_is_named(header, message):
    with pytest.raises(UsageError, match=message):
        read_counts(f"{header}\nboots,2026-11-01,5", "c.csv")


def test_a_history_is_replayed_through_every_check():
    shop, days = Shop(), []
    for day in range(13):
        items = shop.live()
        shop.see(altered(items, price=lambda item: times(item["price"], 100)) if day >= 8 else items)
        days.append((shop.extraction, shop.rows))
    replayed = list(replay_history(shop.source, days, Decisions()))
    assert [day.verdict for day in replayed[7:]] == [
        "published",
        "held",
        "held",
        "warned",
        "published",
        "published",
    ]
    assert "price grew or shrank twentyfold or more" in replayed[8].reasons["values"]

"""A download through whole runs, and through the commands that explain and repair it."""

import gzip
from decimal import Decimal

import pytest

from scrapegate.resources.parsing import cache, saved_pages
from tests.files.samples import HEADER, workbook
from tests.given.harness import give
from tests.server import Reply

ROWS = [[f"B{n}", f"Boot {n}", 20.5 + n, n] for n in range(30)]
CSV = "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])
DIRECT = '{url: "URL/prices.csv", items: {table: SKU}}'
LINKED = '{url: "URL/downloads", detail_links: a, detail_items: {table: SKU}}'
SOURCE = """\
start_date: 2026-11-01
locale: en_GB
politeness: {requests_per_minute: 6000000}
listing: LISTING
key: sku
fields: {sku: {type: text}, name: {type: text}, unit_price: {type: money, currency: GBP, required: true}}
"""


def serve(world, body, listing=None):
    pages = {"/downloads": '<a href="/prices.csv">Prices</a>'}
    pages["/prices.csv"] = Reply(body, headers={"Content-Type": "application/vnd.ms-excel"})
    world.server.handler = lambda hit: (
        pages.get(hit.path) or (f"<h1>{hit.path}</h1>" if "/p/" in hit.path else None)
    )
    if listing:
        world.write(SOURCE.replace("LISTING", listing))


@pytest.mark.parametrize("listing", [DIRECT, pytest.param(LINKED, marks=pytest.mark.slow)])
def test_saving_the_file_in_another_way_changes_nothing(world, listing, monkeypatch):
    monkeypatch.setattr(cache, "_MAX_CACHED_FILE_BYTES", 2000)
    ways = [
        CSV,
        gzip.compress(CSV.replace(",", ";").encode("utf-16")),
        workbook(Boots=[["Prices"], HEADER, *ROWS]),
    ]
    for number, body in enumerate(ways, 1):
        serve(world, body, listing)
        world.run(number)
        assert world.cli("status").status == 0
    assert world.sql("select count(*), max(unit_price) from records") == [(30, Decimal("49.5"))]
    assert world.sql("select count(*) from changes where day > '2026-11-01'") == [(0,)]
    assert "sheet Boots, row 10, column C" in world.cli("explain", "shop", "B7").out


@pytest.mark.parametrize("listing", [DIRECT, pytest.param(LINKED, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("<html><title>Down for maintenance</title></html>", "in place of the file"),
        (CSV[:-9], "cut off"),
    ],
    ids=["error_page", "cut_off"],
)
def test_a_bad_file_holds_the_tile(world, listing, body, reason):
    serve(world, CSV, listing)
    world.run(1)
    serve(world, body)
    world.run(2)
    status = world.cli("status", "--json")
    assert status.status == 3
    assert reason in status.out + str(world.sql("select * from quarantine"))
    assert world.sql("select count(*) from records") == [(30,)]


@pytest.mark.parametrize(
    "listing", [DIRECT, *(pytest.param(each, marks=pytest.mark.slow) for each in (LINKED, None))]
)
def test_footers_are_counted_and_are_no_loss(world, listing):
    footers = ",Total,1050,435\n* Prices exclude VAT\nSource: Acme,,,\n"
    for number, body in enumerate([CSV, CSV.replace("B7,Boot 7,27.5,7\n", "") + footers], 1):
        serve(world, body, listing or DIRECT)
        world.run(number) if listing else give(world, number, body.encode(), "prices.csv")
    assert world.cli("status").status == 0
    assert world.sql("select found, record, quarantined from manifest where day = '2026-11-02'") == [
        (32, 29, 3)
    ]
    assert world.sql("select key from changes where event = 'removed'") == [("B7",)]
    assert "row 32 is a total or a note: '* Prices exclude VAT'" in str(world.sql("select * from quarantine"))


@pytest.mark.parametrize("listing", [DIRECT, pytest.param(LINKED, marks=pytest.mark.slow)])
def test_a_renamed_column_is_shown_and_repaired_with_no_request(world, listing):
    serve(world, CSV, listing)
    world.run(1)
    serve(world, CSV.replace("Unit price", "Cost"))
    world.run(2)
    assert world.cli("status").status == 3
    (diff,) = world.cli("diff", "shop", "B7", "--json").json
    assert [(each["field"], each["key"], each["new"]["status"]) for each in diff["fields"]] == [
        ("unit_price", "B7", "missing")
    ]
    assert "Cost" in str(diff["changes"])
    assert "column: Cost" in world.cli("suggest", "shop").out

    world.server.handler = lambda hit: pytest.fail("a request was made")
    world.edit("required: true", "required: true, anchors: [{column: [Unit price, Cost]}]")
    world.reparse(1, 2)
    assert world.cli("status", "--json").json[0]["published_day"] == "2026-11-02"


def test_rows_lead_to_detail_pages(world):
    serve(world, CSV, '{url: "URL/prices.csv", items: {table: SKU}, detail_url: "URL/p/{item.sku}"}')
    world.edit("name: {type: text}", "name: {anchors: [{css: h1}]}")
    world.run(1)
    assert world.sql("select name, unit_price from records where sku = 'B7'") == [("/p/B7", Decimal("27.5"))]


@pytest.mark.parametrize(
    ("name", "body"), [("a.csv", CSV.encode()), ("a.xlsx", workbook(A=[HEADER, *ROWS]))], ids=["csv", "xlsx"]
)
def test_a_saved_file_is_read_whole_and_becomes_a_fixture(world, tmp_path, monkeypatch, name, body):
    monkeypatch.setattr(saved_pages, "MAX_PAGE_BYTES", 100)
    serve(world, "", DIRECT)
    (folder := tmp_path / "saved").mkdir()
    (path := folder / name).write_bytes(body)
    lines = world.cli("extract", "shop", folder, "--json", "--why").json
    assert [line["fields"]["sku"]["value"] for line in lines] == [row[0] for row in ROWS]
    assert world.cli("fixture", "add", "shop", path, "--name", "saved").status == 0
    assert (world.project.home / "fixtures" / "saved" / f"page{path.suffix}").read_bytes() == body
    assert world.cli("fixture", "test").status == 0


@pytest.mark.parametrize(
    ("last", "ending"),
    [(Reply(CSV[:-9]), "unreadable"), (Reply(status=403), "blocked"), (Reply(status=404), None)],
)
def test_one_lost_file_of_several_holds_the_tile(world, last, ending):
    pages = {f"/{name}.csv": CSV.replace("\nB", f"\n{name}") for name in "ab"} | {"/c.csv": last}
    pages["/downloads"] = "".join(f'<a href="{path}">Prices</a>' for path in pages)
    serve(world, "", LINKED)
    world.server.handler = lambda hit: pages.get(hit.path)
    world.run(1)
    assert world.cli("status", "--json").json[0]["cause"] == (ending and f"completeness.{ending}")

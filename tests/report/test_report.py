"""What the report says. `test_report_page.py` has what takes a browser."""

import json
import shlex

import pytest

from scrapegate.pipeline_assets.report import quarantine, values
from scrapegate.pipeline_assets.report.page import templates
from scrapegate.resources.store.ledger import Ledger, load_ledger, save_ledger
from scrapegate.values.types import field_type
from tests.pipeline.harness import day, product_page
from tests.server import Reply

ALL_CLEAR = "shop is published and up to date"


@pytest.fixture(autouse=True)
def one_tile(world):
    world.edit("  hats: {category: hats}\n", "")


def agreed_state(world, page):
    """The state that the report gives the first tile, which must be the one of `status`."""
    state = world.cli("status", "--json").json[0]["state"]
    assert page("a.tile .badge")[0] == page(".source > summary .badge")[0] == state.replace("_", " ")
    return state


def list_all(world, count, total):
    links = "".join(f'<a href="/p/boots/B{n}">B{n}</a>' for n in range(count))
    world.shop.pages["/c/boots"] = f"<p>{total} results</p>{links}"


def fall_short_of_the_total(world):
    world.edit("  detail_links:", "  total: [{pattern: '(\\d+) results'}]\n  detail_links:")
    list_all(world, 12, 12)
    world.run(1)
    list_all(world, 7, 12)
    world.run(2)


def test_old_rows_are_no_all_clear_even_without_a_schedule(world, read_report):
    world.edit('schedule: "0 3 * * *"\n', "")
    world.run(1)
    assert read_report()("h1") == [ALL_CLEAR]
    world.go_to(7)
    page = read_report()
    assert agreed_state(world, page) in ("old", "stale") and page("h1") != [ALL_CLEAR]
    assert page(".totals dt + dd")[0] == "6 days old" == page(".source > summary .age.amiss")[0]


def test_accepted_losses_are_no_all_clear(world, read_report):
    fall_short_of_the_total(world)
    world.accept()
    page = read_report()
    assert agreed_state(world, page) == "short" and page("h1") == ["shop needs attention"]
    assert page(".source > summary .rows.amiss") == ["7 of 12 58%"]
    assert page(".totals dd")[3] == "58% of the site's total."
    assert page(".decisions li")[0].startswith("2026-11-02, boots: Accepted by Ann")

    world.shop.pages["/c/boots"] = Reply("Forbidden", 403)
    world.run(3)
    world.accept()
    page = read_report()
    assert agreed_state(world, page) == "empty" and page(".totals dt + dd")[1] == "0"


def test_the_kept_rows_of_a_held_tile_do_not_read_as_all_that_the_site_has(world, read_report):
    fall_short_of_the_total(world)
    page = read_report()
    assert set(page("summary .rows, a.tile .rows")) == {"12 of 12 as of 1 Nov"} and not page(".meter")
    assert page(".totals dd")[2:4] == ["12 of 12", "100% of the site's total when fetched."]


def test_an_incremental_tile_shows_all_its_rows_and_not_its_last_increment(world, read_report):
    world.write(
        "listing: {url: URL/posts, items: posts, paginate: none}\n"
        "politeness: {requests_per_minute: 6000000}\n"
        "incremental: {new: {field: id, param: since}}\n"
        "key: id\nfields: {id: {type: integer, anchors: [{json: id}]}}\n"
    )
    for number, ids in ((1, range(9)), (2, [9])):
        body = json.dumps({"posts": [{"id": each} for each in ids]})
        world.shop.pages["/posts"] = Reply(body, headers={"Content-Type": "application/json"})
        world.run(number)
    assert read_report()(".rows > :first-child") == ["10 rows", "10 rows"]
    assert world.cli("status", "--json").json[0]["published_rows"] == 10


def test_a_broken_source_file_keeps_its_published_rows(world, read_report):
    world.run(1)
    assert read_report("shop")("h1") == [ALL_CLEAR]
    world.edit("money", "mony")
    for arguments in (["shop"], []):
        page = read_report(*arguments, status=2)
        assert page("h1") == ["shop needs attention"] and page(".totals dt + dd")[1] == "12"
        assert page(".evidence")[0].startswith("sources/shop.yaml:") and page("a.tile .name") == ["boots"]
        world.project.published_file("shop").unlink(missing_ok=True)


def test_damage_that_only_the_report_finds_hides_no_hold_and_leaves_no_all_clear(world, read_report):
    world.shop.pages["/p/boots/B1"] = product_page("B1", "boots 1", "")
    world.run(1)
    world.shop.pages.clear()
    world.run(2)
    read_report()
    table = load_ledger(world.project.store, "shop", "boots").days[day(1)].verdict_ref.table
    [rows] = world.project.home.rglob(f"{table}.parquet")
    rows.unlink()
    assert read_report(status=1)(".source > summary .badge") == ["broken"]
    world.go_to(9)
    page = read_report(status=1)
    assert agreed_state(world, page) == "stale" and rows.name in page(".inside > .amiss")[0]


def test_sources_are_ranked_by_need_and_causes_span_them(world, read_report):
    folder, text = world.path.parent, world.path.read_text()
    world.run(1)
    for name in ("a-new", "b-new"):
        (folder / f"{name}.yaml").write_text(text)
    (folder / "z-broken.yaml").write_text(text.replace("money", "mony"))
    ended = world.cli("report", "--json", "--output", folder.parent / "new" / "r.html")
    assert ended.status == 2 and "mony" in ended.err
    assert [each["need"] for each in ended.json] == ["broken", "never_ran", "never_ran", "healthy"]
    world.go_to(200)
    page = read_report(status=2)
    assert page(".source", "id") == ["z-broken", "shop", "a-new", "b-new"]
    assert page(".causes .where b") == ["z-broken", "shop", "a-new, b-new"]
    assert page(".causes .age")[1] == "199 days old"
    assert page("a.tile title") == ["published, 2026-11-01"], "the days end at the last run"


def mixed_prices(world):
    for n, shown in enumerate(["£1.00</span><span data-testid='price'>£2.00"] * 4 + [""] * 2 + ["Call us"]):
        page = product_page(f"B{n}", f"boots {n}", "9.00").replace('"9.00"', "null")
        world.shop.pages[f"/p/boots/B{n}"] = page.replace("£9.00", shown)


def test_every_cause_and_row_of_the_quarantine_is_shown(world, read_report, monkeypatch):
    mixed_prices(world)
    world.shop.pages["/p/boots/B11"] = Reply("Forbidden", 451)
    world.run(1)
    del world.shop.pages["/p/boots/B11"]
    world.run(2)
    page = read_report()
    assert list(zip(page(".loss .count"), page(".loss b"), strict=True)) == [
        ("4 rows", "The required field price is ambiguous"),
        ("2 rows", "The required field price is missing"),
        ("1 row", "The required field price is malformed"),
        ("1 on earlier days", "The site refused the page (HTTP 451)"),
    ]
    assert (
        "'£1.00', '£2.00' (4 rows)" in page(".loss .evidence")[0]
        and "'Call us'" in page(".loss .evidence")[2]
    )
    assert page(".loss li a", "href") == [f"{world.server.url}/p/boots/B{n}" for n in (*range(7), 11)]

    monkeypatch.setattr(quarantine, "MOST_ROWS", 3)
    page = read_report()
    assert page(".loss .count")[0] == "4 rows" and "the first 3" in page(".loss > p")[0]
    commands = [shlex.split(each)[1:] for each in page(".command") if " sql " in each]
    assert [len(world.cli(*each).json) for each in commands] == [7, 15]

    # The tile has never published, and day 1 is not among the days.
    world.edit("money", "mony")
    page = read_report("--days", 1, status=2)
    assert page(".loss .count") == ["4 rows", "2 rows", "1 row"]
    assert "on 2026-11-01 or before may be left out. These commands work once" in page(".losses + .hint")[0]


def test_a_quarantined_row_shows_the_text_that_could_not_be_read(world, read_report):
    world.shop.pages["/p/boots/B1"] = product_page("B1", "boots 1", "POA 12").replace("£", "")
    world.run(1)
    assert "'POA 12'" in read_report()(".loss li")[0]


def test_a_values_hold_that_names_no_field_is_plotted_too(world, read_report):
    world.run(1, 2)
    world.shop.stock["boots"] = {f"X{key}": each for key, each in world.shop.stock["boots"].items()}
    world.run(3)
    page = read_report()
    assert page(".values figcaption") == ["price, before and after. No key is on both days."]
    assert page(".values tbody tr > *")[:3] == ["B0", "20.50 GBP", "no record"]
    assert page(".values tbody tr > *")[-2] == "no record"


def test_the_numbers_behind_a_values_hold_are_plotted(world, read_report):
    world.run(1)
    for n in range(6):
        world.shop.stock["boots"][f"B{n}"] = (f"boots {n}", f"{20 + 3 * n}50.00")
    world.run(2)
    page = read_report()
    assert agreed_state(world, page) == "held"
    assert "differs in 6 of the 12 records" in page(".values figcaption")[0]
    assert page(".values tbody tr > *")[:3] == ["B0", "20.50 GBP", "2050.00 GBP"]
    assert page(".distributions text") == ["30", "100", "300", "1,000", "3,000"]
    lines = [each.split() for each in page(".moves", "d")[0].replace("L", " ").split("M")[1:]]
    assert len(lines) == 6 and all(float(old) < 20 and float(new) > 80 for old, _, new, _ in lines)


@pytest.mark.parametrize(
    ("change", "common"),
    [
        (lambda html: html.replace("GBP", "USD").replace("£", "US$"), ["USD", "GBP"]),
        (
            lambda html: html.replace("boots ", "Sign in<!--").replace("</h1>", "--></h1>"),
            ["Sign in", "All other values"],
        ),
    ],
)
def test_units_and_texts_behind_a_values_hold_are_plotted(world, read_report, change, common):
    world.edit("{jsonld: Product.name}, ", "")
    world.run(1, 2, 3)
    world.shop.rewrite = lambda category, html: change(html)
    world.run(4)
    page = read_report()
    assert page(".common") == common and page(".bars text") == ["0", "12", "12", "0"]


@pytest.mark.parametrize(
    ("kind", "before", "after", "labels"),
    [
        ("money", ["5", "20"], ["0", "0"], ["0", "5", "10", "15", "20"]),
        ("decimal", ["-0.002", "0.001"], ["0.002", None], ["-0.002", "-0.001", "0", "0.001", "0.002"]),
        ("integer", ["1", "2"], ["1", "4000000000000000"], ["1", "10,000,000", "1e+14"]),
        (
            "date",
            ["2026-11-01", "2026-11-03"],
            ["2026-11-02", "2026-11-03"],
            ["2026-11-01", "2026-11-02", "2026-11-03"],
        ),
        ("text", ["Walking boots", "Fleece jacket"], ["Walkin…", "Fleece…"], ["8", "10", "12"]),
        ("money", [], ["7", "9"], ["7", "7.5", "8", "8.5", "9"]),
        ("money", ["7", "7"], ["7", "7"], None),
        ("money", ["was text", "before"], ["1", "2"], None),
    ],
)
def test_any_values_get_an_axis_or_else_bars(kind, before, after, labels):
    old, new = (
        {str(n): values.PlottedValue(text, None, "") for n, text in enumerate(each)}
        for each in (before, after)
    )
    drawn = values.picture(field_type(kind), old, new)
    if labels is None:
        assert sum(each.after for each in drawn) == len(after)
    else:
        assert [label for _, label in drawn.ticks] == labels
        assert all(0 <= place <= 1 for place, _ in drawn.ticks)


def test_an_old_hold_that_the_site_caused_needs_nothing(world, read_report):
    world.run(1)
    world.shop.rewrite = lambda category, html: html.replace("£", "£1")
    world.run(2)
    world.shop.rewrite = lambda category, html: html
    world.run(3)
    page = read_report()
    assert page(".source > summary .why > span") == ["1 tile published; 1 earlier day held"]
    assert (
        page(".earlier li")[0].startswith("2026-11-02, boots: ")
        and "nothing to do" in page(".earlier .step")[0]
    )
    assert not page(".earlier .command")


def test_templates_and_mutes(world, read_report):
    world.edit("key: sku", "key: sku\nmutes: [{check: tier_drift, until: 2026-12-01, reason: A relaunch}]")
    world.run(1, 2)
    page = product_page("B1", "boots 1", "23.50")
    world.shop.pages["/p/boots/B1"] = page.replace("<main>", "<div><section><form><table><tr><td>")
    [template] = world.run(3)["boots"].judged.manifest.verdict.waiting
    page = read_report()
    assert agreed_state(world, page) == "awaits_review"
    assert page(".waiting .command") == [f"scrapegate approve shop {template}"]
    assert page(".decisions li") == [
        "The check tier_drift is muted until 2026-12-01 in every tile: A relaunch"
    ]
    assert "`" not in "".join(page(".panel"))


def test_pruned_days_and_retired_tiles_are_gaps_with_their_status(world, read_report):
    world.edit("tiles:\n", "tiles:\n  hats: {category: hats}\n")
    world.run(1, 2)
    store = world.project.store
    kept = {day(2): load_ledger(store, "shop", "boots").days[day(2)]}
    save_ledger(store, Ledger("shop", "boots", kept, pruned_until=day(1)))
    world.edit("  hats: {category: hats}\n", "")
    assert world.cli("retire", "shop", "hats").status == 0
    page = read_report()
    assert page("h1") == [ALL_CLEAR] and page("a.tile .badge") == ["published", "retired"]
    assert page("a.tile .pruned") == ["pruned, 2026-11-01"]


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", " JavaScript:alert(1)//https://a", "data:text/html,x"]
)
def test_only_web_addresses_become_links(url):
    link = templates(str).get_template("parts.html").module.link
    assert "href" not in link(url)
    assert 'href="https://shop.example/&#34;&gt;"' in link('https://shop.example/">')


def test_backticks_become_code_unless_a_page_wrote_them():
    prose = templates(str).get_template("parts.html").module.prose
    assert prose("The site's `a` is '`b`', it's `c`") == (
        "The site&#39;s <code>a</code> is &#39;`b`&#39;, it&#39;s <code>c</code>"
    )


def test_the_output_cannot_replace_another_kind_of_file(world):
    before = world.path.read_text()
    ended = world.cli("report", "--output", world.path)
    assert ended.status == 2 and "must end in .html" in ended.err and world.path.read_text() == before
    assert "is a folder" in world.cli("report", "--output", world.path.parent).err

"""No edit, rename, re-run or partial re-parse ends a hold, and an edit is judged by what it does."""

import shutil

import pytest

from tests.pipeline.harness import SOURCE, Shop, day

ONE_TILE = SOURCE.replace("  hats: {category: hats}\n", "")
PRICE = "{jsonld: Product.offers.price}, {css: '[data-testid=\"price\"]'}"
TOP = "SELECT max(price)::INT FROM records WHERE _tile != 'hats'"


def in_pence(world):
    for stock in world.shop.stock.values():
        stock |= {sku: (name, price.replace(".", "")) for sku, (name, price) in stock.items()}


def recover(world):
    world.shop.stock = Shop().stock


def with_pence(_, html):
    """Adds a second price to the page, in pence."""
    pence = html.partition("£")[2].partition("<")[0].replace(".", "")
    return html.replace("</dl>", f"<dt>Pence</dt><dd>£{pence}</dd></dl>")


@pytest.fixture
def held(world):
    """Three good days, and two with prices in pence."""
    world.write(ONE_TILE)
    world.run(1, 2, 3)
    in_pence(world)
    assert world.run(4, 5)["boots"].held
    return world


NO_EFFECT = {
    "an anchor that matches nothing": (PRICE, f"{PRICE}, {{css: .nothing}}"),
    "a bound": ("type: money", "type: money\n    min: 0"),
    "another key": ("key: sku", "key: name"),
    "a new field": ("fields:\n", "fields:\n  title: {anchors: [{css: h1}]}\n"),
    "another type": ("type: money", "type: decimal\n    match: '[\\d.]+'"),
    "another name": ("  price:\n", "  cost:\n"),
}


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize("edit", NO_EFFECT)
def test_an_edit_does_not_switch_the_gate_off(held, edit, accepted):
    held.edit(*NO_EFFECT[edit])
    if accepted:
        held.accept_edit()
    assert [each.held for each in held.reparse(4, 5)] == [True, True]
    assert held.run(6)["boots"].held
    assert held.sql(TOP) == [(78,)]
    recover(held)
    assert held.run(7)["boots"].published is (accepted or edit not in ("another type", "another name"))


def test_repairing_the_first_day_of_a_hold_does_not_publish_the_second(world):
    world.write(ONE_TILE.replace(PRICE, "{css: '[data-testid=\"price\"]'}"))
    world.run(1, 2, 3)
    world.shop.rewrite = lambda _, html: html.replace(
        'testid="price">', 'testid="price">£999</span><span id="now">'
    )
    world.run(4, 5)
    world.edit("{css: '[data-testid=\"price\"]'}", "{css: '#now'}")
    assert [(each.day, each.published) for each in world.reparse(4)] == [(day(4), True), (day(5), False)]
    assert world.sql(TOP) == [(78,)]
    assert world.reparse(5)[0].published and world.run(6)["boots"].published


def test_an_edit_that_changes_values_waits_for_one_acceptance_of_all_tiles_and_days(world):
    world.shop.rewrite = with_pence
    world.run(1, 2, 3)
    world.edit(PRICE, "{label: Pence}")
    ended = world.cli("reparse", "shop")
    assert ended.status == 3 and ended.out.count(": held") == 6
    assert "2026-11-01 changes price in 20 of 20 records (100%) that are already published." in ended.out
    assert "went from '20.50 GBP' to '2050 GBP'" in ended.out and '--accept "REASON"' in ended.out
    assert world.run(4)["boots"].held and world.sql(TOP) == [(78,)]

    ended = world.cli("reparse", "shop", "--accept", "We want pence", "--by", "Ann")
    assert ended.status == 0 and ended.out.count(": published") == 8
    assert world.sql(TOP) == [(7750,)]
    (signed,) = world.sql(f"SELECT decisions[1] FROM manifest WHERE tile = 'hats' AND day = '{day(2)}'")
    assert signed[0].startswith("Accepted by Ann") and signed[0].endswith("We want pence.")
    assert world.run(5)["boots"].published

    # The acceptance was of that edit, and not of the next.
    world.edit("{label: Pence}", PRICE)
    assert all(each.held for each in world.reparse(1, 2, 3, 4, 5))


@pytest.mark.parametrize("runs", [(3,), (2,)], ids=["the next day", "the same day"])
def test_one_changed_value_holds_a_run_without_a_reparse(world, runs):
    world.run(1, 2)
    world.edit("name: {type: text,", "name: {type: text, map: {boots 1: first},")
    results = world.run(*runs)
    assert (results["boots"].held, results["hats"].published) == (True, True)
    assert "changes name in 1 of 20 records" in world.status().failed[0]["reason"]
    world.write(SOURCE)
    assert all(each.published for each in world.reparse(*runs))


def test_a_mute_does_not_let_an_edit_through(world):
    world.run(1)
    world.edit("{jsonld: Product.name}, {css: h1}", "{css: dd}")
    world.edit("key: sku", "key: sku\nmutes: [{check: values, reason: Noisy, until: 2027-01-01}]")
    assert all(each.held for each in world.reparse(1))


def test_an_edit_that_fills_gaps_or_adds_a_field_publishes_by_itself(world):
    world.edit("{jsonld: Product.name}, {css: h1}", "{css: h2}")
    world.run(1, 2, 3)
    world.write(SOURCE.replace("fields:\n", "fields:\n  code: {anchors: [{css: dd}]}\n"))
    assert all(each.published for each in [*world.run(4).values(), *world.reparse(1, 2, 3)])
    assert world.sql("SELECT count(name), count(code) FROM records") == [(40, 40)]


def test_a_new_field_is_guarded_from_its_first_day(world):
    world.shop.rewrite = with_pence
    world.run(1, 2)
    world.edit("fields:\n", "fields:\n  pence: {type: money, anchors: [{label: Pence}]}\n")
    world.shop.rewrite = lambda *page: with_pence(*page).replace("</dd></dl>", "00</dd></dl>")
    assert world.run(3)["boots"].held


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--accept", " "], "needs a reason"), (["--accept", "x", "--dry-run"], "cannot accept")],
)
def test_a_wrong_acceptance_is_refused(world, arguments, message):
    world.run(1)
    ended = world.cli("reparse", "shop", *arguments)
    assert ended.status == 2 and message in ended.err


def test_a_second_run_on_a_first_day_is_judged_also_in_a_reparse_from_nothing(world):
    world.write(ONE_TILE)
    world.run(1)
    in_pence(world)
    assert world.run(1)["boots"].held and world.sql(TOP) == [(78,)]
    for derived in ("ledgers", "spare_ledgers", "tables"):
        shutil.rmtree(world.project.store.folder / derived)
    assert world.reparse(1)[0].held and world.sql(TOP) == [(78,)]
    assert world.accept()[0].published and world.sql(TOP) == [(7750,)]


def test_a_renamed_tile_keeps_its_history_its_decisions_and_its_hold(held):
    held.edit("  boots: {category", "  Footwear: {category")
    assert held.run(6)["Footwear"].held
    assert [(each["tile"], each["published_day"]) for each in held.cli("status", "--json").json] == [
        ("Footwear", str(day(3)))
    ]
    assert held.sql("SELECT _tile, count(*), max(price)::INT FROM records GROUP BY ALL") == [
        ("Footwear", 20, 78)
    ]
    assert held.sql("SELECT DISTINCT tile FROM changes") == [("Footwear",)]
    assert "--tile Footwear" in held.status("Footwear", 4).failed[0]["reason"]
    assert held.cli("verify").status == 0

    held.accept(4, "Footwear")
    held.edit("  Footwear: {category", "  boots: {category")
    assert held.cli("reparse", "shop").status == 0
    assert (held.status().published_day, held.sql(TOP)) == (day(6), [(7750,)])
    assert held.cli("prune").status == 0 and held.cli("verify").status == 0


def test_a_second_name_beside_the_first_is_held_as_well(held):
    held.edit("tiles:\n", "tiles:\n  again: {category: boots}\n  hats: {category: hats}\n")
    results = held.run(6)
    assert {tile: each.held for tile, each in results.items()} == {
        "again": True,
        "hats": False,
        "boots": True,
    }


def test_accepting_an_old_day_publishes_it_and_withdraws_no_later_one(held):
    recover(held)
    held.run(6, 7, 8)
    held.accept(4)
    assert [held.status(number=n).verdict for n in range(4, 9)] == ["published"] * 5
    assert (held.status().published_day, held.sql(TOP)) == (day(8), [(78,)])
    assert len(held.cli("export", "shop", "--day", day(4)).json[0]["price"]) == 4
    assert held.run(9)["boots"].published and all(each.published for each in held.reparse(*range(1, 10)))


def test_pruning_does_not_end_a_hold(held):
    held.run(6)
    verdict = held.run(7)["boots"].judged.verdict_ref.id
    assert held.cli("prune", "--keep-days", "0").status == 0
    assert held.reparse(7)[0].judged.verdict_ref.id == verdict
    assert held.cli("verify").status == 0 and held.status().held_days == []


def test_an_accepted_edit_does_not_cover_what_was_published_after_it(world):
    world.edit("{jsonld: Product.name}, {css: h1}", "{css: h2}")
    blank = world.path.read_text()
    world.run(1)
    world.accept_edit()
    world.write(SOURCE)
    world.reparse(1)
    world.write(blank)
    assert all(each.held for each in world.reparse(1))


def test_a_new_name_keeps_the_hold_when_the_old_one_is_given_to_another_tile(held):
    held.edit("  boots: {category: boots}", "  footwear: {category: boots}\n  boots: {category: hats}")
    assert held.run(6)["footwear"].held


def test_a_key_that_is_a_new_field_holds_nothing(world):
    world.run(1, 2)
    world.edit(
        "key: sku\nfields:\n", "key: code\nfields:\n  code: {anchors: [{css: dd}], map: {B1: first}}\n"
    )
    assert all(each.published for each in [*world.run(3).values(), *world.reparse(1, 2)])


def test_a_field_with_a_suspect_value_can_be_retyped(world):
    world.edit("{jsonld: Product.name}, {css: h1}", "{jsonld: Product.name}")
    world.run(1)
    world.shop.stock["boots"]["B1"] = ("", "23.50")
    world.run(2)
    world.edit("name: {type: text,", "name: {type: integer, match: '\\d+',")
    assert [each.measure for each in world.run(3)["boots"].judged.manifest.verdict.findings] == [
        "edit_changes"
    ]


def test_an_accepted_day_does_not_excuse_an_edit_back_to_its_rows(held):
    held.accept(4)
    held.edit("{jsonld: Product.name}, {css: h1}", "{css: dd}")
    held.accept_edit()
    assert all(each.published for each in held.reparse(1, 2, 3, 4, 5))
    held.write(ONE_TILE)
    assert held.reparse(4)[0].held


def test_a_first_day_that_is_judged_again_still_follows_its_first_run(world):
    """The values from before an accepted change stay known, so that a return to them needs no second acceptance."""
    world.run(1)
    before = dict(world.shop.stock["boots"])
    world.shop.stock["boots"] = {
        sku: (name, f"{float(price) / 3:.2f}") for sku, (name, price) in before.items()
    }
    assert not world.run(1)["boots"].published
    world.accept(1)
    world.shop.stock["boots"] = before
    assert world.run(6)["boots"].published

    world.edit("key: sku", "key: sku\nchecks: {max_rise_factor: 3}")
    assert all(each.published for each in world.reparse(1, 6))

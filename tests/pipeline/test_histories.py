"""Edits and decisions that reach only a part of a tile's past."""

import pytest

from tests.pipeline.harness import SOURCE, day

ONE_TILE = SOURCE.replace("  hats: {category: hats}\n", "")
NAME = "  name: {type: text, anchors: [{jsonld: Product.name}, {css: h1}]}\n"
EDITS = {
    "a field less": ONE_TILE.replace(NAME, ""),
    "retyped": ONE_TILE.replace("type: money", "type: text").replace("{jsonld: Product.offers.price}, ", ""),
    "two keys": ONE_TILE.replace("key: sku", "key: [sku, name]"),
}


@pytest.mark.parametrize("edit", ["retyped", "two keys"])
def test_an_accepted_edit_holds_nothing_however_much_of_the_past_is_reparsed(world, edit):
    world.write(ONE_TILE)
    world.run(1, 2, 3, 4)
    world.write(EDITS[edit])
    world.accept_edit()
    results = [*world.run(5).values(), *world.reparse(2), *world.reparse(4), *world.run(6).values()]
    assert [(each.day, each.error) for each in results if not each.published] == []
    assert world.sql("SELECT * FROM changes WHERE day > '2026-11-01' AND cause = 'site'") == []


def test_a_repair_of_part_of_the_past_withdraws_none_of_the_rest(world):
    world.write(
        """
        politeness: {requests_per_minute: 6000000}
        tiles: [boots]
        listing: {url: URL/list, items: li.plain}
        key: sku
        fields: {sku: {anchors: [{css: b}]}}
        """
    )
    items = [f'<li class="{"plain" if n % 4 else "sale"}"><b>B{n}</b></li>' for n in range(60)]
    world.shop.pages["/list"] = f"<ul>{''.join(items)}</ul>"
    world.run(1, 2, 3, 4, 5, 6)
    world.edit("li.plain", "li")
    for number in (4, 3, 2):
        assert world.reparse(number)[0].published
        assert world.status().published_day == day(6)
    world.reparse(1, 5, 6)
    assert (world.status().verdict, world.status().published_rows) == ("published", 60)


def test_accepting_the_first_day_of_a_hold_releases_the_rest(world):
    world.write(ONE_TILE)
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 9)
    world.run(4, 5, 6)
    world.write(EDITS["a field less"])
    world.accept(4)
    assert (world.status().verdict, world.status().published_day, world.status().held_days) == (
        "published",
        day(6),
        [],
    )
    world.accept_edit()
    assert all(result.published for result in world.reparse(*range(1, 7)))

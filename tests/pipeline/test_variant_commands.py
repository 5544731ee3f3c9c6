"""The commands, on a source with `detail_items`."""

import pytest

from tests.pipeline.variant_shop import events, failures, open_variant_shop
from tests.server import Hit


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_variant_shop(tmp_path, monkeypatch, capfd) as world:
        yield world


@pytest.mark.slow
def test_explain_diff_and_fixtures_know_a_pages_variants(world):
    world.edit("key: sku", "key: [_url, size]")
    world.run(1)
    world.shop.stock[2][1]["price"] = "21.00"
    world.run(2)
    url = f"{world.server.url}/p/2"
    assert len(world.cli("explain", "shop", url, "--json").json) == 3
    (found,) = world.cli("explain", "shop", url, "M", "--json").json
    assert found["published"]["fields"]["price"]["value"] == "21.00"
    changed = world.cli("diff", "shop", url, "--json").json[0]["fields"]
    assert [(each["field"], each["key"]) for each in changed] == [("price", "M")]
    page = world.path.with_name("page.html")
    page.write_text(world.shop(Hit("GET", "/p/2", None, b"", 0)))
    assert len(world.cli("extract", "shop", page, "--why", "--json").json) == 3
    assert world.cli("fixture", "add", "shop", page, "--name", "sizes").status == 0
    assert world.cli("fixture", "test").status == 0
    world.edit("Product.offers", "Product.review")
    assert world.cli("fixture", "test").status != 0


@pytest.mark.slow
def test_suggest_finds_a_variants_field_and_a_reparse_mends_the_day(world):
    world.run(1)
    for offer in (offer for offers in world.shop.stock.values() for offer in offers):
        offer["label"] = offer.pop("name")
    world.run(2)
    assert "json: label" in world.cli("suggest", "shop").out
    world.edit("{json: name}", "{json: name}, {json: label}")
    world.server.handler = None
    world.reparse(2)
    assert not failures(world)


@pytest.mark.slow
def test_suggest_finds_the_variants_again(world):
    world.run(1)
    world.shop.property = "model"
    world.run(2)
    assert "detail_items: {jsonld: Product.model}" in world.cli("suggest", "shop").out
    assert world.cli("suggest", "shop", "--write").status == 0
    world.reparse(2)
    assert not failures(world)


@pytest.mark.slow
def test_the_commands_take_variants_through_dagster(world):
    world.edit("key: sku", "key: [_url, size]\nwhere: size <> 'S'")
    world.shop.stock[0] = []
    assert world.cli("run", "shop").status == 0
    world.go_to(2)
    world.shop.stock = {n: offers for n, offers in world.shop.stock.items() if n % 5 != 1}
    assert world.cli("run", "shop").status == 0
    assert len(world.cli("export", "shop").json) == 46
    assert [event for event, _ in events(world)] == ["removed"] * 12
    world.server.handler = None
    for command in ("reparse shop --dry-run", "reparse shop", "verify", "backtest shop", "report"):
        assert world.cli(*command.split()).status == 0, command

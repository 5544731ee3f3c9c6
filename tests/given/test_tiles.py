"""A source with no `listing` and no `tiles` has the tiles that it has been given rows for."""

import pytest

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.health.source import project_health, vanished_tiles
from scrapegate.pipeline_assets.operations.retiring import retire_tiles
from scrapegate.resources.given_tiles import tile_for_rows, with_tile
from scrapegate.resources.store.ledger import delete_ledger, load_ledger
from tests.given.harness import give, products


def verdicts(fed):
    return {tile.tile: tile.verdict.value for tile in project_health(fed.project)[0].live_tiles}


@pytest.mark.slow
def test_a_tile_comes_with_its_rows_and_stays_until_it_is_retired(fed, capfd):
    assert give(fed, 1, products(), tile="boots").published
    loaded_before_hats = fed.source
    assert give(fed, 1, products(_tile="hats")).tile == "hats"
    assert "new tile, hats. Its other tiles are: boots" in capfd.readouterr().err
    assert not vanished_tiles(fed.project.store, loaded_before_hats)
    assert not give(fed, 2, products(5), tile="boots").published
    assert not give(fed, 2, [], tile="scarves").published
    assert verdicts(fed) == {"boots": "held", "hats": "published", "scarves": "held"}
    with pytest.raises(UsageError, match="Its tiles are: boots, hats, scarves"):
        give(fed, 2, products(5))

    assert retire_tiles(fed.project, "shop", [], "me", "") == {}
    retire_tiles(fed.project, "shop", ["hats", "scarves"], "me", "")
    assert verdicts(fed) == {"boots": "held"}
    assert fed.sql("SELECT DISTINCT _tile FROM records") == [("boots",)]
    assert give(fed, 3, products(), tile="hats").published
    assert verdicts(fed) == {"boots": "held", "hats": "published"}

    delete_ledger(fed.project.store, load_ledger(fed.project.store, "shop", "hats"))
    assert list(fed.source.tiles) == ["boots", "hats"]


def test_a_name_that_may_be_a_slip_is_refused(fed):
    source = fed.source
    for name in ["boots", "hats", "shop-uk", "page10", "1_12", "men", "Gift cards"]:
        source = with_tile(source, name, fed.today)
    for slip in ["Boots", "boot", "bootss", "botos", "boits", "boots ", "hat", "shop_UK", "gift-cards"]:
        with pytest.raises(UsageError, match="Did you mean"):
            tile_for_rows(source, slip, "--tile")
    for new in ["cats", "shop-us", "page11", "page1", "11_2", "1_-12", "women", "boots-kids"]:
        assert tile_for_rows(source, new, "--tile") == new
    for bad in ["", "a|b", "[discovery]"]:
        with pytest.raises(UsageError, match="tile name"):
            tile_for_rows(source, bad, "--tile")


def test_an_export_of_several_tiles_can_be_the_one_tile_of_another_source(fed):
    assert give(fed, 1, [row | {"_tile": f"t{n % 2}"} for n, row in enumerate(products())]).tile == "all"

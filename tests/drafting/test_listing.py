"""The listing that `scrapegate new` writes when one page does not tell all."""

import pytest
import yaml

from tests.drafting.test_new import NAMES, PRICES, cards, new, page, published, site

__all__ = ["site"]
pytestmark = pytest.mark.slow


def test_cards_that_only_a_later_page_has_are_read(world, site):
    site["/shop/"] = site["/shop/"].replace('"product"', '"item product-simple"')
    site["/shop/page/2/"] = site["/shop/page/2/"].replace('"product"', '"item product-bundle"')

    new(world, "/shop/")

    assert published(world).keys() == PRICES.keys()


def test_a_page_of_categories_gives_what_is_in_them(world, site):
    paths = {f"/product-category/{name}/": name for name in ("mug", "jug", "pan")}
    tiles = "".join(f'<li><a href="{path}"><img><h2>{name}</h2></a></li>' for path, name in paths.items())
    site["/shop/"] = page(f"<h1>Shop</h1><ul>{tiles}</ul>")
    site |= {path: page(f"<h1>All</h1>{cards(NAMES[at::3])}") for at, path in enumerate(paths)}

    new(world, "/shop/")

    assert yaml.safe_load(world.path.read_text())["listing"]["urls"] == [
        world.server.url + each for each in paths
    ]
    assert published(world).keys() == PRICES.keys()

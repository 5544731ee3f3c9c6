"""Which links are one tile, and what each is called."""

import pytest

from scrapegate.source.placeholders import fill_url
from scrapegate.source.tile_links import address_of, name_tiles, without_visit

SITE = "https://shop.example"


def names(*paths, taken=()):
    addresses = [address_of(without_visit(SITE + path), SITE) for path in paths]
    found = name_tiles(addresses, taken)
    assert found == name_tiles(reversed(addresses), taken)
    return [found[each] for each in addresses]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/c/boots/", "boots"),
        ("/c/Boots.html", "Boots"),
        ("/books/travel_2/index.html", "travel_2"),
        ("/c/boots?sort=new", "boots"),
        ("/c/caf%C3%A9", "café"),
        ("/c/जूते", "जूते"),
        ("/c/a%7Cb,%20%5Bc%5D", "a-b-c"),
        ("/c/..%2F..%2Fetc%00", "etc"),
        ("/c/--all", "all"),
        ("/#/boots", "boots"),
        ("/?cat=5", "cat-5"),
        ("/c/" + "x" * 300, "x" * 100),
    ],
)
def test_a_tile_is_named_by_its_last_segment(path, name):
    assert names(path) == [name]


def test_namesakes_get_as_much_more_as_tells_them_apart():
    assert names("/men/shoes", "/women/shoes", "/men/hats") == ["men-shoes", "women-shoes", "hats"]
    assert names("/list.php?id=5", "/list.php?id=6") == ["list-id-5", "list-id-6"]
    assert names("/c/boots", "/c/boots?sale=1") == ["boots", "boots-sale-1"]
    assert names("/women/shoes", taken=["Shoes"]) == ["women-shoes"]


@pytest.mark.parametrize(
    "paths", [("/Boots", "/boots"), ("/%FF", "/%FE"), ("/a,b", "/a-b"), ("/" + "x" * 200, "/" + "x" * 201)]
)
def test_links_that_nothing_else_tells_apart_get_a_digest(paths):
    first, second = names(*paths)
    assert first.casefold() != second.casefold() and max(len(first), len(second)) <= 100


@pytest.mark.parametrize(
    "spelling",
    [
        "/caf%c3%a9/?b=2&a=1",
        "/café/index.php?a=1&b=2",
        "/café;jsessionid=8F3A9C?a=1&b=2&utm_source=nav",
        "/café?a=1&PHPSESSID=9f8e7d6c5b4a39281706&b=2",
        "/café?a=1&b=2&api_key=__secret_api_key__",
    ],
)
def test_spellings_of_one_link_are_one_tile(spelling):
    assert address_of(without_visit(SITE + spelling), SITE) == address_of(f"{SITE}/café?a=1&b=2", SITE)


def test_only_what_belongs_to_a_visit_is_taken_from_a_link():
    link = "https://ann:pw@shop.example/c?sid=12&key=9f8e7d6c5b&access_token=abc123"
    assert without_visit(link) == f"{SITE}/c?sid=12&key=9f8e7d6c5b"


def test_a_links_query_is_joined_with_the_listings():
    values = {"url": f"{SITE}/c?id=5&size=10"}
    assert fill_url("{url}", values) == values["url"]
    assert fill_url("{url}?size=100", values, {"page": 2}) == f"{SITE}/c?id=5&size=100&page=2"

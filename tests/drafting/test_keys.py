from string import ascii_letters

import pytest

from scrapegate.drafting.field_names import field_name
from scrapegate.drafting.keys import find_key

TYPES = {
    "url": "url",
    "image": "url",
    "price": "money",
    "day": "date",
    "updated": "datetime",
    "age": "integer",
}


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        ({"name": "abc", "url": "def", "sku": "ghi", "id": "123"}, "id"),
        ({"name": "abc", "image": "xyz", "url": "def", "sku": "ggi"}, "url"),
        ({"name": "abc", "sku": ["g", None, "i"]}, "name"),
        ({"no": "123", "price": "456", "updated": "789", "user_id": "xyz", "title": "abc"}, "title"),
        ({"price": "1234", "name": "aabb", "size": "SLSL"}, ["name", "size"]),
        ({"price": "1234", "station": "aabb", "day": "1212"}, ["station", "day"]),
        ({"name": "abc", "code": "123"}, "code"),
        ({"age": "123", "price": "456"}, "age"),
        ({"sku": "aab", "name": "xxy"}, "sku"),
    ],
)
def test_the_key_is_unique_and_likely_to_last(columns, key):
    assert find_key(columns, TYPES).settings == {"key": key}


def test_collisions_are_counted():
    draft = find_key({"name": "aa" + ascii_letters[1:-1], "price": ascii_letters}, TYPES)
    assert draft.settings == {"key": "name"}
    assert "2 of 52 records would collide" in draft.doubts[0]


def test_a_price_joins_a_key_whose_collisions_would_hold_the_tile():
    assert find_key({"name": "aabc", "price": "5789"}, TYPES).settings == {"key": ["name", "price"]}


def test_records_with_pages_are_known_by_those():
    assert find_key({"sku": "abc"}, has_pages=True).settings == {"key": "_url"}


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("StartDateTime", "start_date_time"),
        ("imageURLs", "image_urls"),
        ("Größe (%)", "grosse_percent"),
        ("Цена, руб.", "цена_руб"),
        ("_id", "id"),
        ("2021", "column_2021"),
        ("Price", "price_2"),
        ("Price unit", "price_unit_value"),
        ("stock", "stock_value"),
    ],
)
def test_names_do_not_clash(label, name):
    assert field_name(label, ["price", "stock_status"]) == name

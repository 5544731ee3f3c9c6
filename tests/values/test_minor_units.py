import json

import pytest

from scrapegate import extract
from scrapegate.errors import UsageError
from tests.values.reading import read


@pytest.mark.parametrize(
    ("raw", "currency", "expected"),
    [
        (2450, "GBP", "24.50 GBP"),
        ("2,450", "gbp", "24.50 GBP"),
        ("2450.0", "GBP", "24.50 GBP"),
        (-5, "GBP", "-0.05 GBP"),
        (0, "GBP", "0.00 GBP"),
        (2450, "JPY", "2450 JPY"),
        (2450, "KWD", "2.450 KWD"),
        (2450, "GBp", "24.50 GBP"),
        (2450, "IQD", "malformed"),
        (2450, None, "malformed"),
        ("24.50", "GBP", "malformed"),
        ("24.00", "GBP", "malformed"),
        ("£24", "GBP", "24 GBP"),
        ("£1.99p", None, "1.99 GBP"),
        ("Only 99p", None, "0.99 GBP"),
        ("145.9p", None, "1.459 GBP"),
        ("28.62p/kWh", None, "0.2862 GBP"),
        ("99p", "EUR", "ambiguous"),
        ("50¢", "USD", "0.50 USD"),
        ("50¢", None, "malformed"),
    ],
)
def test_minor_units(raw, currency, expected):
    assert read(raw, "money", "en_GB", beside=currency, minor_units=True) == expected


@pytest.mark.parametrize(
    ("raw", "beside", "expected"),
    [
        ("2450 GBp", None, "24.50 GBP"),
        ("GBX 145.90", None, "1.4590 GBP"),
        (2450, "GBp", "24.50 GBP"),
        ("£24.50", "GBX", "24.50 GBP"),
        (2450, "gbp", "2450 GBP"),
        (99, "p", "0.99"),
        ("145.9p", None, "malformed"),
        ("28.62p/kWh", None, "malformed"),
        ("12.50 ct/kWh", None, "malformed"),
        ("14.50 øre", None, "malformed"),
        ("5.00 p/m", None, "5.00"),
        ("£500 ppl", None, "500 GBP"),
        ("€5 p/l", None, "5 EUR"),
        ("£24.50 GBX", None, "ambiguous"),
    ],
)
def test_hundredths_are_never_taken_for_whole_units(raw, beside, expected):
    assert read(raw, "money", "en_GB", beside=beside) == expected


def price(tmp_path, field, data, shown=""):
    path = tmp_path / "shop.yaml"
    path.write_text(
        f"locale: en_GB\nfields:\n  price: {field.replace('DATA', 'state: {script: d, path: price}')}"
    )
    found = extract(path, f'<script id="d">{json.dumps(data)}</script><b>{shown}</b>')["price"]
    return found.text, found.unit, found.agreement


@pytest.mark.parametrize(
    "field",
    [
        "{type: money, minor_units: true, anchors: [{DATA}, {css: b}]}",
        "{type: money, anchors: [{DATA, minor_units: true}, {css: b}]}",
    ],
)
def test_the_visible_price_gives_the_currency_and_must_agree(tmp_path, field):
    assert price(tmp_path, field, {"price": 2450}, "£24.50") == ("24.50", "GBP", "agree")
    assert price(tmp_path, field, {"price": 2450}, "2,450 JPY") == ("2450", "JPY", "agree")
    assert price(tmp_path, field, {"price": 2450}, "£2,450") == (None, None, "disagree")
    assert price(tmp_path, field, {"price": 2450, "currency": "USD"}, "£24.50")[0] is None
    assert price(tmp_path, field, {"price": 2450})[0] is None


def test_stated_decimal_places_come_before_the_currencys(tmp_path):
    field, data = (
        "{type: money, minor_units: true, anchors: [{DATA}]}",
        {"price": "2450", "currency_code": "SEK"},
    )
    assert price(tmp_path, field, data | {"currency_minor_unit": 0})[0] == "2450"
    assert price(tmp_path, field.replace("true", "2"), {"price": 245000, "currency": "JPY"})[0] == "2450.00"
    assert price(tmp_path, field.replace("DATA", "DATA, minor_units: false"), data)[0] == "2450"


@pytest.mark.parametrize(
    ("field", "advice"),
    [
        ("{type: integer, anchors: [{DATA, minor_units: true}]}", "set type to money"),
        ("{type: money, minor_units: 100, anchors: [{DATA}]}", "number of decimal places"),
        ("{type: money, currency: GBp, anchors: [{DATA}]}", "add `minor_units: true`"),
    ],
)
def test_mistakes(tmp_path, field, advice):
    with pytest.raises(UsageError, match=advice):
        price(tmp_path, field, {})

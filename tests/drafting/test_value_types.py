from decimal import Decimal

import pytest

from scrapegate.drafting.value_types import infer_type

DOT, COMMA = {"number_format": "1,234.56"}, {"number_format": "1.234,56"}


@pytest.mark.parametrize(
    ("name", "texts", "locale", "expected"),
    [
        ("branch", ["123", "045"], None, {}),
        ("item_id", ["123", "45"], None, {}),
        ("zip", ["90210", "10001"], None, {}),
        ("contact", ["+44 207 946 000"], None, {}),
        ("version", ["1.10", "1.2"], None, {}),
        ("release", ["1.2.10", "1.3.11"], "de_DE", {}),
        ("year", ["2019", "2020"], None, {}),
        ("artikel", ["4006381333931", "4006381333948"], None, {}),
        ("note", ["Shipped 5 March 2024 from Leeds"], "en", {}),
        ("size", ["2 kg bag", "3 kg box"], "en", {}),
        ("country", ["NO", "NO"], "en", {}),
        ("stock", ["3", "N/A", "", None, "1,200"], "en", {"type": "integer"}),
        ("rating", ["4", "5"], "en", {"type": "decimal"}),
        ("gain", ["4", "5.5"], "en", {"type": "decimal"}),
        ("price", ["24", "30"], "en", {"type": "money"}),
        ("total", ["£24.50", "£1,030"], "en", {"type": "money"}),
        ("total", ["1.299,00 €", "1.450 €"], None, {"type": "money"} | COMMA),
        ("gain", ["1.299,5", "1.450"], "en", {"type": "decimal"} | COMMA),
        ("gain", ["1,299,500", "1,450"], None, {"type": "integer"} | DOT),
        ("weight", ["2 kg", "500 g"], "en", {"type": "quantity"}),
        ("cook", ["1 hr 5 mins", "PT5M"], "en", {"type": "duration"}),
        ("open", ["Yes", "No"], "en", {"type": "boolean"}),
        ("link", ["/a", "https://a.example/b"], "en", {"type": "url"}),
        ("from", ["Tue, 05 Mar 2024 10:00:00 GMT"], None, {"type": "datetime"}),
        ("from", ["03/07/2024"], "en_GB", {"type": "date"}),
        ("from", ["03/07/2024", "25/07/2024"], "en_GB", {"type": "date"}),
        ("from", ["03/07/2024", "25/07/2024"], "en_US", {"type": "date", "date_format": "%d/%m/%Y"}),
        ("from", ["3/27/24 9:05 PM"], None, {"type": "datetime", "date_format": "%m/%d/%y %I:%M %p"}),
        ("created_at", ["1700000000"], None, {"type": "datetime", "date_format": "unix"}),
        ("time", ["1700000000123"], None, {"type": "datetime", "date_format": "unix_ms"}),
    ],
)
def test_a_type_loses_nothing_of_any_value(name, texts, locale, expected):
    draft = infer_type(name, texts, locale)
    assert (draft.settings, draft.doubts) == (expected, [])


@pytest.mark.parametrize(
    ("name", "texts", "doubt"),
    [
        ("from", ["03/07/2024", "04/07/2024"], "the day or the month first"),
        ("price", ["1.459 €"], "or a fraction"),
    ],
)
def test_values_that_prove_no_format_stay_text(name, texts, doubt):
    draft = infer_type(name, texts)
    assert draft.settings == {}
    assert doubt in draft.doubts[0]


@pytest.mark.parametrize(
    ("name", "texts", "expected"),
    [
        ("price", ["£5", "£6", "Call us"], {"type": "money"}),
        ("cases", ["5", "*", "*"], {"type": "integer"}),
        ("homes", ["15", "20", "less than 10"], {}),
        ("homes", ["5"] * 30 + ["3 per floor"], {}),
    ],
)
def test_a_stray_is_named_and_never_changed(name, texts, expected):
    draft = infer_type(name, texts, "en")
    assert draft.settings == expected
    assert repr(texts[-1]) in draft.doubts[0]


@pytest.mark.parametrize(("odd", "expected"), [(Decimal("2.5"), {"type": "decimal"}), ("007", {})])
def test_one_value_outside_the_sample_decides(odd, expected):
    assert infer_type("gain", [1, odd, *range(3000)], typed=True).settings == expected

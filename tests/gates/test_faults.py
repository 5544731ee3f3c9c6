"""Quiet faults are held and harmless changes pass, by default, at 70 rows after 8 days."""

from decimal import Decimal

import pytest

from scrapegate.checks.structs.verdict import Outcome
from tests.gates.shop import altered, failing, reasons, result, times, warm


def each(count=None, **changes):
    return lambda items: altered(items, count, **changes)


def priced(factor, count=None):
    return each(count, price=lambda item: times(item["price"], factor))


def parts(field, count=None, **given):
    return each(count, **{field: lambda item: {"value": item[field]} | given})


def shifted(field, count=70):
    def shift(items):
        values = [item[field] for item in items[:count]]
        return [
            item | {field: value} for item, value in zip(items, values[1:] + values[:1], strict=False)
        ] + items[count:]

    return shift


def mojibake(item):
    return item["name"].encode().decode("cp1252")


# The fault, the check that holds it, that check's first finding, and how the reason begins.
FAULTS = {
    "prices_in_cents": (
        priced(100),
        "values",
        "scale",
        "price grew or shrank twentyfold or more in 69 of 69 records (100%)",
    ),
    "three_prices_in_cents": (
        priced(100, 3),
        "values",
        "scale",
        "price grew or shrank twentyfold or more in 3 of 69 records (4%); at most 2%",
    ),
    "thousands_dropped": (
        priced(0.1, 10),
        "values",
        "halved",
        "price fell to less than half in 10 of 69 records (14%); at most 8%",
    ),
    "instalment_for_price": (
        priced(1 / 3, 12),
        "values",
        "halved",
        "price fell to less than half in 12 of 69 records (17%); at most 8%",
    ),
    "prices_zero": (priced(0), "values", "zeroed", "price became zero in 69 of 69"),
    "some_prices_zero": (priced(0, 5), "values", "zeroed", "price became zero in 5 of 69"),
    "stock_zero": (each(stock=0), "values", "zeroed", "stock became zero in 67 of 69"),
    "tax_added": (priced(1.2), "values", "raised", "price rose by a tenth or more in 69 of 69"),
    "tax_removed": (priced(1 / 1.2), "values", "cut", "price fell by a tenth or more in 69 of 69"),
    "exchange_rate": (
        priced(0.93),
        "values",
        "all_moved",
        "price moved by one and the same percentage in 66 of 69",
    ),
    "small_surcharge": (
        priced(1.02),
        "values",
        "all_moved",
        "price moved by one and the same percentage in 66 of 69",
    ),
    "list_price_for_sale_price": (
        priced(1.25, 14),
        "values",
        "raised",
        "price rose by a tenth or more in 14 of 69",
    ),
    "members_price_on_half": (
        priced(0.9, 35),
        "values",
        "discounted",
        "price was cut by a tenth or more in 34 of 69",
    ),
    "cuts_of_two_kinds": (
        lambda items: priced(0.8, 17)(items[:17]) + priced(0.87, 8)(items[17:25]) + items[25:],
        "values",
        "discounted",
        "price was cut by a tenth or more in 25 of 69",
    ),
    "currency_flipped": (
        parts("price", unit="USD"),
        "values",
        "unit",
        "price changed its currency or unit in 69 of 69",
    ),
    "currency_flipped_on_a_few": (
        parts("price", 3, unit="EUR"),
        "values",
        "unit",
        "price changed its currency or unit in 3 of 69",
    ),
    "bare_dollar": (
        parts("price", unit=None, raw="$12"),
        "values",
        "unit",
        "price changed its currency or unit in 69 of 69",
    ),
    "one_price": (each(price=Decimal("49.99")), "values", "doubled", "price more than doubled in 7 of 69"),
    "one_price_on_a_fifth": (
        each(14, price=Decimal("79.99")),
        "values",
        "same_value",
        "price changed to one and the same value in 12 of 69",
    ),
    "one_name": (
        each(name="Free delivery over £50"),
        "values",
        "rewritten",
        "name was rewritten in 69 of 69",
    ),
    "placeholder_on_some": (
        each(7, name="Product title"),
        "values",
        "same_value",
        "name changed to one and the same value in 7 of 69",
    ),
    "unfilled_template": (
        each(3, name="{{ product.name }}"),
        "values",
        "garbled",
        "name became garbled in 3 of 69",
    ),
    "mojibake": (each(name=mojibake), "values", "garbled", "name became garbled in 25 of 69"),
    "accents_lost": (
        each(20, name=lambda i: i["name"].encode("ascii", "replace").decode()),
        "values",
        "garbled",
        "name became garbled in 7 of 69",
    ),
    "markup_leaks": (
        each(5, name=lambda i: f"<b>{i['name']}</b>"),
        "values",
        "garbled",
        "name became garbled in 5 of 69",
    ),
    "truncated": (
        each(8, name=lambda i: i["name"][:20] + "…"),
        "values",
        "truncated",
        "name was cut short in 8 of 69",
    ),
    "fields_swapped": (
        each(6, name=lambda i: i["brand"], brand=lambda i: i["name"]),
        "values",
        "swapped",
        "name took another field's value in 6 of 69",
    ),
    "names_shifted": (
        shifted("name", 10),
        "values",
        "shifted",
        "name took the value of the record beside it in 9 of 69",
    ),
    "keys_shifted": (shifted("sku"), "values", "rewritten", "name was rewritten in 64 of 69"),
    "keys_replaced": (
        each(sku=lambda i: f"X{i['sku']}"),
        "values",
        "replaced",
        "70 of 70 items (100%) were replaced",
    ),
    "all_out_of_stock": (each(in_stock=False), "values", "switched", "in_stock changed in 60 of 69"),
    "all_in_stock": (
        each(in_stock=True),
        "values",
        "levelled",
        "in_stock changed to the one value that all records now have in 9 of 69",
    ),
    "optional_field_gone": (
        each(brand=None),
        "null_rates",
        "lost",
        "brand has lost its value and is missing in 69 of 69 records (100%); at most 8% expected.",
    ),
    "optional_field_gone_on_some": (
        each(10, brand=None),
        "null_rates",
        "lost",
        "brand has lost its value and is missing in 10 of 69 records (14%)",
    ),
    "malformed": (
        each(10, stock={"status": "malformed"}),
        "null_rates",
        "lost",
        "stock has lost its value and is malformed in 10 of 69",
    ),
    "quarantined": (
        each(4, _fate="quarantined", price=None),
        "null_rates",
        "thinning",
        "4 of 70 rows (6%) are lost or quarantined; at most 3 expected (4 quarantined).",
    ),
    "gone": (
        each(4, _fate="gone"),
        "null_rates",
        "thinning",
        "4 of 70 rows (6%) are lost or quarantined; at most 3 expected (4 gone).",
    ),
    "sides_disagree": (
        parts("price", 10, agreement="disagree"),
        "disagreement",
        "disagree",
        "price disagrees between the structured data and the visible page in 10 of 70 rows",
    ),
    "second_template": (
        each(20, _template="bbb"),
        "templates",
        "new_template",
        "20 of 70 rows (29%) come from a new page layout, template bbb",
    ),
    "a_fifth_lost": (
        lambda items: items[:56],
        "volume",
        "fall",
        "The tile has 56 rows; 60 to 80 expected, a fall of 20%.",
    ),
    "empty": (lambda items: [], "volume", "fall", "The tile has 0 rows; 60 to 80 expected, a fall of 100%."),
}

HARMLESS = {
    "nothing": each(),
    "a_penny_on_all": each(price=lambda item: item["price"] + Decimal("0.01")),
    "names_in_capitals": each(name=lambda item: item["name"].upper()),
    "a_deep_cut_on_one": priced(0.1, 1),
    "reordered": lambda items: items[::-1],
    "sale_on_a_quarter": priced(0.8, 18),
    "half_price_on_a_quarter": priced(0.5, 18),
    "rises_on_a_few": priced(1.15, 5),
    "one_price_corrected": priced(10, 1),
    "names_edited": each(7, name=lambda item: f"{item['name']} (new season)"),
    "some_sell_out": each(7, stock=0, in_stock=False),
    "a_few_lack_a_brand": each(4, brand=None),
    "a_few_delisted": lambda items: items[5:],
    "three_gone": each(3, _fate="gone"),
    "two_conflicts": each(2, brand={"status": "ambiguous", "agreement": "disagree"}),
    "second_template_on_a_few": each(3, _template="bbb"),
    "structured_data_dropped": parts("price", tier=2, agreement="rendered_only"),
    "currency_only_in_structured_data": parts("price", unit=None, raw="24.50", tier=2),
    "repeats": lambda items: items + [item | {"_fate": "duplicate"} for item in items[:20]],
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_held_and_the_next_healthy_day_publishes(name):
    fault, check, measure, wording = FAULTS[name]
    shop = warm()
    verdict = shop.see(fault(shop.live()))
    assert verdict.outcome is Outcome.HELD
    assert result(verdict, check).findings[0].measure == measure
    assert reasons(verdict)[check].startswith(wording)
    first_line = reasons(verdict)[check].splitlines()[0]
    assert first_line.endswith(".") and ". " not in first_line and "`" not in first_line
    assert "https://shop.example/" in reasons(verdict)[check]
    assert "`scrapegate " in reasons(verdict)[check]
    assert shop.see(shop.live()).outcome is Outcome.PUBLISHED


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_passes_and_so_does_its_end(name):
    shop = warm()
    assert reasons(shop.see(HARMLESS[name](shop.live()))) == {}
    assert reasons(shop.see(shop.live())) == {}


@pytest.mark.parametrize("name", ["prices_in_cents", "tax_added", "mojibake", "keys_shifted", "a_fifth_lost"])
def test_a_fault_stays_held_however_long_it_lasts(name):
    shop, (fault, check, measure, _) = warm(churn=0), FAULTS[name]
    for days in (1, 10, 50):
        assert measure in failing(shop.see(fault(shop.live(days))), check)
    shop.healthy(2)

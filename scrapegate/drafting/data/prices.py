"""What a column of amounts is counted in: its currency, and whether it counts cents."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from scrapegate.drafting.data.columns import DataColumn
from scrapegate.drafting.data.lists import has_value
from scrapegate.drafting.value_types import spread
from scrapegate.extraction.candidates import text_of
from scrapegate.page.jsonpath import JsonNode
from scrapegate.repair.suggest.type_guesses import meaning_of
from scrapegate.values.currencies import iso_codes
from scrapegate.values.minor_units import DIGIT_KEYS

_MAX_COMPARED = 40
_CURRENCY = re.compile(r"currency(?:[ _]?(?:code|id|iso))?$|^ccy$|währung|devise|moneda", re.IGNORECASE)
_IN_CENTS = re.compile(r"(?<![a-z])(?<![Pp]er )(?i:cents?|pence)(?![a-z])|(?<=[a-z])Cents")
# As Stripe and Square name them.
_IN_MINOR_UNITS = re.compile(r"(?:^unit_|_money )amount$")
_CODE_IN_A_NAME = re.compile(r"(?<=[ _(])(?:[A-Z]{3}|usd|eur|gbp)\b|[£€]")


def is_amount(column: DataColumn, columns: list[DataColumn]) -> bool:
    """Whether the column holds money, though it is not called a price."""
    has_currency = any(_CURRENCY.search(each.words) for each in columns)
    return bool(
        _IN_CENTS.search(column.words) or (has_currency and re.search("(?i)(?:amount|total)$", column.words))
    )


def as_amounts(values: Sequence[object]) -> list[Decimal | None]:
    """What whole numbers would come to, if they counted cents."""
    return [Decimal(text).scaleb(-2) if (text := text_of(each)).isdecimal() else None for each in values]


def minor_units(
    column: DataColumn, columns: list[DataColumn], record: JsonNode | None, examples: Sequence[str]
) -> dict[str, Any]:
    """The setting `minor_units`, if the data or an example shows that the column's whole numbers count cents."""
    values = [each for each in column.scalars if each != ""]
    if None in (amounts := as_amounts(values)):
        return {}
    keys = {each.words.rpartition(" ")[2] for each in columns}
    while record := record and record.parent:
        keys |= {key for key in DIGIT_KEYS if record.get(key) is not None}
    if not keys.isdisjoint(DIGIT_KEYS) or _IN_MINOR_UNITS.search(column.words):
        return {"minor_units": True}
    # Shopify's themes count hundredths in every currency.
    is_shopify = "handle" in keys and any(key.startswith("compare_at_price") for key in keys)
    is_shown = any(has_value(amounts, text) and not has_value(values, text) for text in examples)
    is_sure = is_shopify or is_shown or _IN_CENTS.search(column.words) or _is_stated_twice(amounts, columns)
    return {"minor_units": 2} if is_sure else {}


def _is_stated_twice(amounts: list[Decimal | None], columns: list[DataColumn]) -> bool:
    """Whether the records have a price as both 2450 and `£24.50`, and these amounts are of its size."""
    prices = [spread(each.values, _MAX_COMPARED) for each in columns if meaning_of(each.words) == "price"]
    largest = max(filter(None, amounts), default=0)
    for counted in map(as_amounts, prices):
        for shown in prices:
            pairs = [(amount, text_of(each)) for amount, each in zip(counted, shown, strict=True) if amount]
            same = [
                amount for amount, text in pairs if not text.isdecimal() and has_value([text], f"{amount}")
            ]
            if 2 * len(same) > len(pairs) and 10 * largest > max(same):
                return True
    return False


def currency(column: DataColumn, columns: list[DataColumn]) -> dict[str, Any]:
    """The setting `currency`, from the column's own name or from the one column of currency codes."""
    for word in _CODE_IN_A_NAME.findall(column.words):
        if (code := {"£": "GBP", "€": "EUR"}.get(word, word.upper())) in iso_codes():
            return {"currency": code}
    coded = [
        each
        for each in columns
        if _CURRENCY.search(each.words)
        and {text_of(code).upper() for code in each.scalars} <= {*iso_codes(), ""}
    ]
    return {"currency": coded[0].anchor} if len(coded) == 1 else {}

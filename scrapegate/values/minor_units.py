"""Amounts in a currency's minor unit, such as pence or cents."""

import re
from decimal import Decimal

from scrapegate.values.currencies import MINOR_CODES, Currency, decimals_of
from scrapegate.values.numerals import normal
from scrapegate.values.value import Ambiguous, Malformed
from scrapegate.wording import quoted

# The properties of a JSON object that give the decimal places of its amounts: WooCommerce's and commercetools'.
DIGIT_KEYS = ("currency_minor_unit", "fractionDigits")

_CODE = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(MINOR_CODES)})(?![A-Za-z])")
_PENCE = r"p|ppl|pence|penny|pennies"
_CENTS = r"c|cts?|cents?|centimes?|centavos?|c[eé]ntimos?|øre|öre|rappen|groszy|paise"
# After a number. `p/m`, `p.a.` and `c/u` mean "per" and "each", but tariffs are written `p/kWh`.
SUBUNIT = re.compile(
    rf" ?(?:¢|(?:(?P<pence>{_PENCE})|{_CENTS})\b(?:(?![./]\w)|(?=/(?:kwh|l|litre|liter|therm|min)\b)))",
    re.IGNORECASE,
)
# Beside a currency, only these leave a doubt. `£500 ppl` and `€5 p/l` are a price per person and per litre.
SUBUNIT_BESIDE_A_CURRENCY = re.compile(r" ?(?:¢|(?:p|pence|c|cts?|cents?)\b(?![./]\w))", re.IGNORECASE)
_AMOUNT_IN_SUBUNITS = re.compile(rf"[^0-9$£€]*[0-9][0-9.,]*(?P<mark>{SUBUNIT.pattern})", re.IGNORECASE)
# Babel gives no decimals to others too, whose coins are out of use. Sites still count those in hundredths.
_WITHOUT_MINOR_UNIT = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"


def with_major_code(text: str) -> str:
    """The text with GBP in place of GBp, and so on. It is unchanged unless it has such a code."""
    major = _CODE.sub(lambda code: MINOR_CODES[code[0]], text)
    if major != text and re.search("[£$₪]", text):
        raise Ambiguous(f"{quoted(text)} has both a currency's sign and the code of its hundredth")
    return major


def with_major_mark(text: str, currency: Currency) -> str:
    """The text with a currency in place of the `p` of `99p` or the `¢` of `50¢`, if it has such a mark."""
    if not (found := _AMOUNT_IN_SUBUNITS.match(text)):
        return text
    if not (name := "£" if found["pence"] else currency.sign or currency.code):
        raise _unknown_currency(text)
    return f"{text[: found.start('mark')]} {name}{text[found.end('mark') :]}"


def from_hundredths(number: str) -> str:
    return _shifted(number, 2)


def from_minor_units(number: str, currency: Currency, digits: int | None) -> str:
    """A bare number of minor units as an amount. Without `digits`, the currency says how many make one."""
    # `2450.0` has passed through a float, whereas `24.00` is in pounds already.
    if "." in number.removesuffix(".0"):
        raise Malformed(f"{number} has decimals, so it is not in minor units")
    if digits is None:
        if not currency.code:
            raise _unknown_currency(number)
        digits = decimals_of(currency.code)
        if not digits and currency.code not in _WITHOUT_MINOR_UNIT:
            raise Malformed(
                f"sites differ on the minor unit of {currency.code}; set minor_units to its decimal places, like 2"
            )
    return _shifted(normal(number), digits)


def _shifted(number: str, digits: int) -> str:
    return f"{Decimal(f'{number}E-{digits}'):f}"


def _unknown_currency(text: str) -> Malformed:
    return Malformed(f"{quoted(text)} is in minor units of an unknown currency; set currency")

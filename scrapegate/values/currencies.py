"""Which currency a sign, code or name stands for in a locale."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from babel.core import get_global

from scrapegate.values.locales import country_of, languages, locale_of
from scrapegate.values.numerals import NUMBER, plain_digits
from scrapegate.values.text import clean

_DOLLARS = (
    "USD CAD AUD NZD SGD HKD TWD BSD BBD BMD BND BZD FJD GYD JMD KYD LRD NAD SBD SRD TTD XCD "
    "MXN ARS CLP COP CUP DOP UYU BRL MOP NIO CVE TOP WST"
)
# Signs that several currencies share. Where the locale does not use one, it is taken for none of them.
_SHARED = {
    sign: codes.split()
    for signs, codes in {
        "$ dollar dollars": _DOLLARS,
        "peso pesos": "MXN ARS CLP COP CUP DOP UYU PHP",
        "kr kr. kroner kronor": "SEK NOK DKK ISK",
        "¥": "JPY CNY",
        "元": "CNY TWD HKD",
        "rs rs. ₨ rupees": "INR PKR LKR NPR MUR SCR",
        "£ pound pounds": "GBP EGP GIP FKP SHP LBP SYP SSP",
        "lei": "RON MDL",
        "руб руб. р.": "RUB BYN",
        "c$": "CAD NIO",
    }.items()
    for sign in signs.split()
}
# What shops write beyond the locale data.
_SIGNS = {
    "AED": "د.إ", "AUD": "au$", "AZN": "₼", "BDT": "৳", "BGN": "лв лв.", "CAD": "cdn$ can$",
    "CHF": "sfr sfr.", "CNY": "rmb", "CZK": "kč", "DKK": "dkr", "EUR": "euro euros",
    "GEL": "₾", "HUF": "ft", "IDR": "rp rp.", "ILS": "nis", "JPY": "円", "KES": "ksh", "KRW": "원",
    "KZT": "₸", "MYR": "rm", "NGN": "₦", "NOK": "nkr", "PHP": "₱", "PLN": "zł", "RUB": "₽ rur",
    "SEK": "skr", "SGD": "s$ sg$", "THB": "฿ บาท", "TRY": "₺ tl", "UAH": "₴ грн грн.",
    "USD": "us$ u$s",
    "BYN": "б.р.", "HRK": "kn", "SAR": "ر.س", "VND": "đ vnđ",
}  # fmt: skip
# Codes that are no word, and so count in any letter case.
_LOWER_CASE_CODES = "USD EUR GBP CHF CAD AUD NZD JPY CNY INR PLN CZK HUF SEK NOK DKK BRL MXN ZAR UAH"
_OWN_SIGNS = {"CHF": ("fr", "fr."), "PEN": ("s/", "s/."), "ZAR": ("r",)}
# The codes with which exchanges quote in hundredths. Their letter case matters.
MINOR_CODES = {
    "GBp": "GBP",
    "GBX": "GBP",
    "GBx": "GBP",
    "ZAc": "ZAR",
    "ZAC": "ZAR",
    "ILA": "ILS",
    "USc": "USD",
    "USX": "USD",
}
_LONGEST = 60
# `CAD $` and `US $` are one sign.
_CODE_AND_SIGN = re.compile(r"(?<![A-Za-z])([A-Z]{3}|US|CA|AU|NZ|HK|SG|MX|NT) ?([$£€¥])$")


class Currency(NamedTuple):
    code: str | None = None
    # Set where the code is only the locale's reading of a shared sign.
    sign: str | None = None

    def allows(self, code: str) -> bool:
        return code in _SHARED[self.sign] if self.sign else self.code in (None, code)


@cache
def iso_codes() -> frozenset[str]:
    return frozenset(get_global("all_currencies")) - {"XXX"}


def check_currency(code: str) -> str:
    """A source file's currency in upper case. Raises ValueError if it is no ISO code."""
    if major := MINOR_CODES.get(code):
        raise ValueError(f"{code} is a hundredth of {major}. Write {major}, and add `minor_units: true`.")
    if code.upper() not in iso_codes():
        raise ValueError(
            f"{code!r} is no ISO 4217 currency. Write its code, like USD or EUR. "
            "For pence or cents, add `minor_units: true`."
        )
    return code.upper()


@cache
def decimals_of(code: str | None) -> int:
    fractions = get_global("currency_fractions")
    return int(fractions.get(code or "DEFAULT", fractions["DEFAULT"])[0])


def tender_of(country: str | None) -> list[str]:
    """The currencies that are legal tender in a country today."""
    history = get_global("territory_currencies").get(country or "", ())
    return [code for code, _, until, legal in history if legal and until is None]


def merge(one: Currency, other: Currency) -> Currency | None:
    """The currency that fits both statements about one amount. None if they conflict."""
    for exact, loose in ((one, other), (other, one)):
        if exact.code and not exact.sign:
            return exact if loose.allows(exact.code) else None
    if one.sign and other.sign and not set(_SHARED[one.sign]) & set(_SHARED[other.sign]):
        return None
    return one if one.sign else other


def currency_named(text: str, locale_name: str | None) -> Currency | None:
    """The currency that a whole text names, as a code, sign or word."""
    if text in iso_codes() and text != "RUR":  # shops still write the old code for today's rouble
        return Currency(text)
    return _table(locale_name).get(text.casefold())


def shared_sign_in(text: str) -> str | None:
    """The sign of an amount as it was written, such as `$`, if that leaves its currency open."""
    parts = NUMBER.split(plain_digits(clean(text)))
    beside = (ending(parts[0].rstrip(), None)[0], beginning(parts[-1].lstrip(), None)[0])
    signs = {each.sign for each in beside if each}
    return signs.pop() if len(signs) == 1 else None


def ending(text: str, locale_name: str | None) -> tuple[Currency | None, str]:
    """The currency that `text` ends with, and the text before it."""
    if pair := _CODE_AND_SIGN.search(text):
        code, sign = (
            currency_named(pair[1], None) or currency_named(f"{pair[1]}$", None),
            currency_named(pair[2], locale_name),
        )
        if code and sign and (both := merge(code, sign)):
            return both, text[: pair.start()]
    for start in range(max(0, len(text) - _LONGEST), len(text)):
        if not _inside_word(text, start) and (currency := currency_named(text[start:], locale_name)):
            return currency, text[:start]
    return None, text


def beginning(text: str, locale_name: str | None) -> tuple[Currency | None, str]:
    """The currency that `text` begins with, and the text after it."""
    for end in range(min(len(text), _LONGEST), 0, -1):
        if not _inside_word(text, end) and (currency := currency_named(text[:end], locale_name)):
            return currency, text[end:]
    return None, text


def _inside_word(text: str, at: int) -> bool:
    """Whether the position is inside a word, in a script that puts spaces between words."""
    return 0 < at < len(text) and all(each.isalpha() and each < "\u0e00" for each in text[at - 1 : at + 1])


@lru_cache(maxsize=512)
def _table(locale_name: str | None) -> dict[str, Currency]:
    def key(text: str) -> str:
        return plain_digits(clean(text)).casefold()

    locale = locale_of(locale_name)
    country = country_of(locale)
    local = tender_of(country)
    codes = {sign: code for code, signs in _SIGNS.items() for sign in signs.split()}
    codes |= {code.lower(): code for code in _LOWER_CASE_CODES.split()}
    for each in languages(locale_name):
        names = [
            (name, code)
            for code, forms in each._data["currency_names_plural"].items()
            for name in forms.values()
        ]
        names += [(name, code) for code, name in each.currencies.items()]
        if each.language == "ro":  # `20 de euro`
            names += [(f"de {name}", code) for name, code in names]
        # Where a name or sign has two owners, the local currency comes last, and keeps it.
        signs = [(sign, code) for code, sign in each.currency_symbols.items() if sign != code]
        for text, code in sorted(names + signs, key=lambda pair: pair[1] in local):
            # A lone letter, such as the F of the French franc, is too easily something else.
            if code in iso_codes() and (code in local or len(text) > 1 or not text.isalpha()):
                codes[key(text)] = code
    codes |= {sign: code for code in local for sign in _OWN_SIGNS.get(code, ())}
    table = {text: Currency(codes[text]) for text in codes}
    usual = {key(sign): code for code, sign in locale.currency_symbols.items()} if locale and country else {}
    for sign, owners in _SHARED.items():
        own = next((code for code in local if code in owners), None)
        table[sign] = Currency(usual.get(sign) or own or ("GBP" if "GBP" in owners else None), sign)
    return table

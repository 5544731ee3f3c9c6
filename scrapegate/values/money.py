"""An exact amount, with its ISO currency kept apart."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from scrapegate.values.currencies import (
    MINOR_CODES,
    Currency,
    beginning,
    currency_named,
    decimals_of,
    ending,
    merge,
    tender_of,
)
from scrapegate.values.locales import country_of, divided_regions, locale_of
from scrapegate.values.minor_units import (
    SUBUNIT,
    SUBUNIT_BESIDE_A_CURRENCY,
    from_hundredths,
    from_minor_units,
    with_major_code,
    with_major_mark,
)
from scrapegate.values.numerals import (
    NUMBER,
    RANGE_WORD,
    THOUSANDS_LIKE,
    ExactNumber,
    ambiguous_thousands,
    from_json,
    is_negative,
    marks_of,
    negated,
    normal,
    plain_digits,
    read_number,
    refuse_limits,
    refuse_scaling,
)
from scrapegate.values.quantities import unit_at_start
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, ParseOptions, Value, value_of
from scrapegate.wording import quoted

_NO_CENTS = re.compile(r"[.,:][-–—=]{1,2}|/-")
# The mark of `1.299,-` is the decimal one, so the other groups.
_GROUPED_BEFORE_A_DASH = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3},|,[0-9]{3}\.)[-–—=]")
_CENTS_APART = re.compile(r"(?<![0-9.,])([0-9]+) ?€ ?([0-9]{2})$")
_CENTS_RAISED = re.compile(r"(?<=[0-9])( ?[€$£]|) ?[.,]? ?([⁰¹²³⁴-⁹]{2})")
_CENTS_STYLED = re.compile(r"[⁰¹²³⁴-⁹]|€ ?[0-9]{2}$| [.,][0-9]|[.,] [0-9]")
# Cents in a box of their own: `$24 .99`, or `24, 99 €` where that is the whole text.
_CENTS_SPACED = re.compile(r"(?<=[0-9]) (?=[.,][0-9]{2}(?![0-9]))")
_CENTS_AFTER_A_GAP = re.compile(r"^([^0-9]{0,4}[0-9]+(?:[., ][0-9]{3})*[.,]) ([0-9]{2}(?: ?[^0-9 ]{1,3})?)$")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_JOINS = re.compile(rf"[ .,]*(?:{RANGE_WORD}|now|jetzt|nu|ahora|agora|ora|maintenant)? ?", re.IGNORECASE)
# `(36,22 € / kg)`, `($0.42 per oz)` or `(1 l = 2 €)`, beside the price itself.
_UNIT_PRICE = re.compile(
    r" ?\((?=[^()]*[0-9])[^()]*?(?:(?:/|\b(?:per|pro|je|par|al|le) ) ?[0-9]* ?[^\W\d]|[^\W\d] ?=)[^()]*\)"
)
_TWO_DECIMALS = re.compile(r"[.,][0-9]{2}$")
# ISO codes that are also English words. After an amount that already has a currency they are taken as words:
# `$5 ALL SIZES` is not in Albanian lek, nor `£3 CUP` in Cuban pesos. Any other second currency is ambiguous.
_CODES_THAT_ARE_WORDS = ("ALL", "CUP", "GEL", "PEN", "TOP", "TRY")


class _Surroundings(NamedTuple):
    """The text around one number, with any currency taken out of it."""

    currency: Currency | None
    negative: bool
    before: str
    after: str


def parse_money(raw: str | int | Decimal, options: ParseOptions, context: ParseContext) -> Value:
    stated = MINOR_CODES.get(context.unit or "", context.unit)
    if isinstance(raw, str):
        text = with_major_code(raw)
        if options.in_minor_units and text == raw:
            text = with_major_mark(raw, _currency(Currency(), stated, options.unit, context.locale))
        (token, negative, written), is_marked = _amount(text, context.locale), text != raw
    else:
        token, negative, written, is_marked = from_json(raw), False, Currency(), False
    currency = _currency(written, stated, options.unit, context.locale)
    number = _read_amount(token, currency, options, context) if isinstance(raw, str) else token
    is_sure = options.decimal_mark or isinstance(raw, ExactNumber)
    if number[-4:-3] == "." and THOUSANDS_LIKE.fullmatch(token) and not is_sure:
        _refuse_thousands(token, number, currency, context, isinstance(raw, str))
    if context.locale_is_guessed and token[-4:-3] == "." and "." not in number and not options.decimal_mark:
        _refuse_foreign_thousands(token, written, context.locale)
    # An amount that names its own unit, as £24.50 does, is in that unit.
    if is_marked or (stated and not any(written) and (stated != context.unit or SUBUNIT.fullmatch(stated))):
        number = from_hundredths(number)
    elif options.in_minor_units and not any(written):
        number = from_minor_units(number, currency, options.minor_digits or context.minor_digits)
    number = negated(number) if negative else number
    return value_of(number, currency.code, normal=normal(number), sign=currency.sign)


def _read_amount(token: str, currency: Currency, options: ParseOptions, context: ParseContext) -> str:
    """The amount as a plain decimal. Where the locale leaves `5.000` ambiguous, the currency may decide."""
    if context.typed or options.decimal_mark or not THOUSANDS_LIKE.fullmatch(token):
        return read_number(token, options, context)
    marks = marks_of(context.locale)
    if (
        currency.code
        and not currency.sign
        and not decimals_of(currency.code)
        and (context.locale_is_guessed or not (marks and marks.strict))
    ):
        return token[:-4] + token[-3:]
    regions = _regions(context.locale, currency)
    if len({each.decimal for each in map(marks_of, regions) if each}) > 1:
        raise Ambiguous(
            f"{quoted(token)} has decimals in some countries that write {context.locale}, and thousands in "
            f"others; set locale to one, like {regions[0]}"
        )
    return read_number(token, options, replace(context, locale=regions[0]) if regions else context)


@lru_cache(maxsize=512)
def _regions(locale: str | None, currency: Currency) -> list[str]:
    """Of a language's countries that differ on the decimal mark, those that pay in this currency."""
    return [
        region
        for region in divided_regions(locale)
        if any(map(currency.allows, tender_of(region.partition("_")[2])))
    ]


def _refuse_thousands(
    token: str, number: str, currency: Currency, context: ParseContext, is_text: bool
) -> None:
    """Raises `Ambiguous` for a price with three decimals, which are most often another locale's thousands."""
    decimals, marks = decimals_of(currency.code), marks_of(context.locale)
    dot_groups = marks is not None and "." in marks.groups
    if is_text:
        is_sure = context.typed and marks and marks.decimal == "." and not number.endswith(".000")
    else:
        is_sure = not dot_groups
    if decimals < 3 and not (is_sure and decimals):
        raise ambiguous_thousands(token, number)


def _refuse_foreign_thousands(token: str, written: Currency, locale: str | None) -> None:
    """Raises `Ambiguous` for `$79.990` where people pay in other money, since dollars have a decimal dot at home."""
    if any(written) and any(map(written.allows, ("USD", "GBP"))) and THOUSANDS_LIKE.fullmatch(token):
        local = tender_of(country_of(locale_of(locale)))
        if not any(map(written.allows, local)) and not _regions(locale, written):
            raise ambiguous_thousands(token, token)


@lru_cache(maxsize=1024)
def _currency(written: Currency, stated: str | None, constant: str | None, locale: str | None) -> Currency:
    if stated and (other := currency_named(stated.strip().upper(), locale)):
        if (both := merge(written, other)) is None:
            raise Ambiguous(
                f"the amount is in {written.sign or written.code}, but its currency says {stated}"
            )
        written = both
    return (constant and merge(written, Currency(constant))) or written


def _amount(text: str, locale: str | None) -> tuple[str, bool, Currency]:
    """The digits of the one amount in `text`, whether it is negative, and its currency."""
    plain = plain_digits(text)
    if _CENTS_STYLED.search(plain):
        plain = _CENTS_AFTER_A_GAP.sub(r"\1\2", _CENTS_SPACED.sub("", plain))
        # ٫ is a decimal mark in every locale.
        plain = _CENTS_APART.sub(r"\1٫\2 €", plain)
        plain = _CENTS_RAISED.sub(lambda cents: f"٫{cents[2].translate(_LOWERED)}{cents[1]}", plain)
    parts = NUMBER.split(plain)
    if ")" in plain:
        rest = NUMBER.split(_UNIT_PRICE.sub("", plain).strip())
        if any(
            _surroundings_of(rest[at - 1], rest[at + 1], locale).currency for at in range(1, len(rest), 2)
        ):
            parts = rest
    if len(parts) == 1:
        raise Malformed(f"there is no amount in {quoted(text)}")
    at = 1 if len(parts) == 3 else _choose(text, parts, locale)
    around = _surroundings_of(parts[at - 1], parts[at + 1], locale)
    if around.before or around.after:
        _refuse_surroundings(around, bool(_TWO_DECIMALS.search(parts[at])), locale)
    token = parts[at]
    if parts[at + 1][:1] in (",", ".") and _GROUPED_BEFORE_A_DASH.match(token + parts[at + 1]):
        token = token[:-4] + token[-3:]
    return token, around.negative, around.currency or Currency()


def _choose(text: str, parts: list[str], locale: str | None) -> int:
    """The index of the one number with a currency. Raises `Ambiguous` unless the others are counts or measures."""
    surroundings = {
        at: _surroundings_of(parts[at - 1], parts[at + 1], locale) for at in range(1, len(parts), 2)
    }
    amounts = [at for at, around in surroundings.items() if around.currency]
    several = Ambiguous(f"there are several amounts in {quoted(text)}; use match: to pick one")
    if len({(parts[at], surroundings[at].negative) for at in amounts}) != 1:
        raise several
    if len({surroundings[at].currency for at in amounts}) > 1:
        raise several
    for at in surroundings.keys() - amounts:
        if unit_at_start(parts[at + 1], locale):
            continue
        refuse_scaling(parts[at + 1], locale)  # `1万2,000円` is one amount
        between = [surroundings[at + 2].before] if at + 2 in amounts else []
        between += [surroundings[at - 2].after] if at - 2 in amounts else []
        is_count = parts[at].isdigit() and parts[at + 1].strip()[:1].isalpha()
        if not is_count or any(_JOINS.fullmatch(each) and each.strip() != "/" for each in between):
            raise several
    return amounts[0]


@lru_cache(maxsize=4096)
def _surroundings_of(before: str, after: str, locale: str | None) -> _Surroundings:
    if no_cents := _NO_CENTS.match(after):
        after = after[no_cents.end() :]
    # The minus may stand on either side of the currency.
    left, rest = ending(before.removesuffix("-").rstrip(), locale)
    negative = (before.endswith("-") or is_negative(rest)) if left else is_negative(before)
    before = rest if left else before
    right, rest = beginning(after.lstrip(), locale)
    after = rest if right else after
    if left and right and merge(left, right) is None:
        if right.code not in _CODES_THAT_ARE_WORDS:
            raise Ambiguous(
                f"the amount is marked both {left.sign or left.code} and {right.sign or right.code}"
            )
        right = None
    currency = merge(left, right) if left and right else left or right
    if (before, after) in (("(", ")"), ("", "-")):
        return _Surroundings(currency, True, "", "")
    return _Surroundings(currency, negative, before.removesuffix("-") if negative else before, after)


@lru_cache(maxsize=4096)
def _refuse_surroundings(around: _Surroundings, has_cents: bool, locale: str | None) -> None:
    before, after = around.before, around.after
    refuse_limits(before, after)
    refuse_scaling(after, locale)
    subunit = SUBUNIT_BESIDE_A_CURRENCY if around.currency else SUBUNIT
    if subunit.match(after) and not (around.currency and has_cents):
        raise Malformed(
            f"{quoted(after.strip())} after the number may be a hundredth of the currency; see `minor_units`"
        )
    is_labelled = before.rstrip()[-1:] in ("", ":", "+") and after.strip() in ("", "*")
    if not around.currency and not is_labelled and (not has_cents or unit_at_start(after, locale)):
        raise Malformed(f"the number beside {quoted((after or before).strip())} has no currency")

"""Digits, marks and signs: finding numbers in a text, and reading one by the locale's marks."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from scrapegate.values.locales import languages, locale_of
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, ParseOptions
from scrapegate.wording import quoted

MAX_DIGITS = 38

# A space joins digits only before a group of three. A mark does not lead after `Rs` or Peru's `S/`.
NUMBER = re.compile(r"((?:[0-9]{1,3}(?: [0-9]{3}(?![0-9]))+|[0-9]+|(?<![\w.,/])[.,][0-9]+)(?:[.,'٫][0-9]+)*)")
# In threes or the Indian way. An apostrophe is never a decimal mark, so some may be left out, as Babel does.
_GROUPED = (
    r"[1-9][0-9]{0,2}(?:(?:[0-9]{3})+(?='))?(?P<group>[%s '])"
    r"(?:(?:[0-9]{3}(?P=group))*|(?:[0-9]{2}(?P=group))+)[0-9]{3}|[0-9]*"
)
_WITH_DECIMAL_MARK = {
    ".": re.compile(rf"(?P<whole>{_GROUPED % ','})(?:[.٫](?P<fraction>[0-9]+))?"),
    ",": re.compile(rf"(?P<whole>{_GROUPED % '.'})(?:[,٫](?P<fraction>[0-9]+))?"),
}
# Three digits after the only mark: a fraction in one locale, and thousands in another.
THOUSANDS_LIKE = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")

_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_OTHER_MARK = re.compile("[’‘´`ʼ٬−‐‑‒]")
_PLAIN_MARKS = dict(zip("’‘´`ʼ٬−‐‑‒", "''''''----", strict=True))

RANGE_WORD = (
    r"[-–—~〜/&x×]|to|or|and|thr(?:u|ough)|until|bis|und|oder|à|au?|et|ou|al|y|e|o|tot|till?|do|до"
    r"|至|到|から"
)
_LIMIT_BEFORE = re.compile(
    r"(?:[<>≤≥]=?|(?<!\w)(?:from|starting at|starts at|as low as|up to|over|under|above|below|at least"
    r"|at most|(?:more|less|fewer) than|ab|bis zu|über|unter|mehr als|dès|à partir de|jusqu'à|plus de"
    r"|moins de|desde|hasta|más de|a partir de|a partire da|fino a|vanaf|från|fra|de la|od|от|до|від"
    r"|более)):? ?$",
    re.IGNORECASE,
)
_LIMIT_AFTER = re.compile(
    r" ?(?:\+$|[~〜]|以上|以下|から|起|부터|(?:or|and|&) (?:more|less|up|over)\b)|\+", re.I
)
_MAGNITUDES = (
    "k m mm b bn mn mln mio mrd mil tsd thousand thousands million millions billion billions trillion "
    "lakh lakhs lac lacs crore crores cr dozen hundred 千 万 萬 亿 億 천 만 억"
)
_LEADING_WORD = re.compile(r" ?([千万萬亿億천만억]|[^\s\d.,;:/()$€£]+)")


class ExactNumber(Decimal):
    """A number that was never a text, such as a workbook's. A site's JSON may have 1.299 for 1299, but this cannot."""


class NumberMarks(NamedTuple):
    decimal: str
    groups: str
    # A language alone, such as `es`, only settles what could be read both ways.
    strict: bool


def plain_digits(text: str) -> str:
    """`text` with the digits of any script, and the variants of each mark, as ASCII."""
    if text.isascii() and "`" not in text:
        return text
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)
    return _OTHER_MARK.sub(lambda mark: _PLAIN_MARKS[mark[0]], text)


@lru_cache(maxsize=512)
def marks_of(locale_name: str | None) -> NumberMarks | None:
    if not (locale := locale_of(locale_name)):
        return None
    symbols = locale.number_symbols["latn"]
    groups = plain_digits(symbols["group"] + symbols.get("currencyGroup", ""))
    return NumberMarks(symbols["decimal"], re.sub(r"\s", " ", groups), bool(locale.territory))


def read_number(token: str, options: ParseOptions, context: ParseContext) -> str:
    """One match of `NUMBER` as a plain decimal, such as `1299.50`."""
    if len(token) > MAX_DIGITS:
        raise Malformed(f"{quoted(token)} has more than {MAX_DIGITS} digits")
    if token.isdigit():
        return token.lstrip("0") or "0"
    dot, comma = _reading(token, "."), _reading(token, ",")
    decimal_mark, group_mark = options.decimal_mark, options.group_mark
    if decimal_mark and not (context.typed and dot and not comma):
        number = dot if decimal_mark == "." else comma
        if number and (not group_mark or set(token) <= {*"0123456789٫", decimal_mark, group_mark}):
            return number
        raise Malformed(f"{quoted(token)} does not fit number_format")
    marks = marks_of(context.locale)
    if dot and comma and dot != comma:
        mark = token[-4]
        if context.typed and mark == ".":
            return dot
        if marks and mark in marks.groups:
            return comma if mark == "." else dot
        if marks and mark == marks.decimal and not context.typed:
            return dot if mark == "." else comma
        raise Ambiguous(f"{quoted(token)} could be {dot} or {comma}; set locale or number_format")
    if not (number := dot or comma):
        raise Malformed(f"{quoted(token)} is no number")
    if marks and marks.strict and not context.typed:
        own, other = (dot, ",") if marks.decimal == "." else (comma, ".")
        if not own and (other in marks.groups or marks.decimal in token):
            raise Malformed(f"{quoted(token)} is not how {context.locale} writes a number; see number_format")
        if " " in token and marks.groups == ",":
            raise Ambiguous(f"{quoted(token)} could be one number or two in {context.locale}")
    return number


def readings(token: str) -> set[str]:
    """The numbers that one match of `NUMBER` could be in any locale, as `normal` spells them."""
    return {normal(number) for mark in ".," if (number := _reading(token, mark))}


def _reading(token: str, decimal_mark: str) -> str | None:
    whole, _, fraction = token.partition(decimal_mark)
    if whole.isdigit() and fraction.isdigit():
        return f"{whole.lstrip('0') or '0'}.{fraction}"
    if not (parts := _WITH_DECIMAL_MARK[decimal_mark].fullmatch(token)):
        return None
    whole, group, fraction = parts.groups()
    whole = (whole.replace(group, "") if group else whole.lstrip("0")) or "0"
    return f"{whole}.{fraction}" if fraction else whole


def ambiguous_thousands(token: str, number: str) -> Ambiguous:
    return Ambiguous(f"{quoted(token)} could be {number} or {number.replace('.', '')}; set number_format")


def from_json(number: int | Decimal) -> str:
    """A JSON number as a plain decimal, without an exponent."""
    exact = Decimal(number)
    if not exact.is_finite() or abs(exact.adjusted()) >= MAX_DIGITS or len(exact.as_tuple().digits) > 80:
        raise Malformed(f"the number is not finite, or has more than {MAX_DIGITS} digits")
    return f"{exact:f}" if exact else f"{exact.copy_abs():f}"


def normal(number: str) -> str:
    """The one spelling that `24.5` and `24.50` share."""
    return number.rstrip("0").rstrip(".") if "." in number else number


def negated(number: str) -> str:
    return f"-{number}" if number.strip("0.") else number


def is_negative(before: str) -> bool:
    """Whether the text before a number ends in a minus, and not in a hyphen or a dash between words."""
    if before in ("- ", "– "):
        raise Ambiguous("the dash before the number could be a minus or a bullet")
    return before.endswith(("-", "–")) and not before[-2:-1].isalnum() and before[-2:] != "--"


def refuse_limits(before: str, after: str) -> None:
    """Raises `Ambiguous` for one end of a range, such as `from 10`, `<5` or `100+`."""
    if found := _LIMIT_BEFORE.search(before) or _LIMIT_AFTER.match(after):
        raise Ambiguous(f"{found[0].strip()!r} makes the number a limit, not a value; use match: to take it")


def refuse_scaling(after: str, locale_name: str | None) -> None:
    """Raises `Malformed` if the text after a number changes its size, as in `1.2M` or `1½`."""
    word = _LEADING_WORD.match(after)
    if word and (word[1].casefold() in _magnitudes(locale_name) or word[1][0].isnumeric()):
        raise Malformed(f"{word[1]!r} after the number changes its size, so it is not exact")


@lru_cache(maxsize=512)
def _magnitudes(locale_name: str | None) -> frozenset[str]:
    patterns = [
        each.pattern
        for locale in languages(locale_name)[1:]
        for width in locale.compact_decimal_formats.values()
        for plural in width.values()
        for each in plural.values()
    ]
    words = [word[1].casefold() for each in patterns if (word := re.match(r"0+\s?([^\s.'0;]+)", each))]
    return frozenset((*words, *_MAGNITUDES.split()))

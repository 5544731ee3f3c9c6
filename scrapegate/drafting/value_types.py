"""A field's type and formats, from all of its values at once."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import product
from typing import Any

from scrapegate.drafting.draft import Draft
from scrapegate.extraction.candidates import text_of
from scrapegate.repair.suggest.type_guesses import meaning_of, type_by_form
from scrapegate.values.dates import EPOCH_FORMATS
from scrapegate.values.numerals import NUMBER, THOUSANDS_LIKE
from scrapegate.values.parsing import parse_value
from scrapegate.values.spec import ValueSpec
from scrapegate.values.text import clean, is_blank
from scrapegate.values.value import ParseContext
from scrapegate.wording import quoted

_MAX_SAMPLED = 1000
# The share of values that a type may fail to read. Prices such as `Call us` and `From £5` are common.
_STRAYS, _STRAY_PRICES = 0.05, 0.4
_NUMBERS = ("integer", "decimal", "money")
# From 2001 to 2065. A smaller number is more likely a count.
_EPOCH_SECONDS = range(10**9, 3 * 10**9)
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)\b")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")

Scalar = str | int | Decimal


def infer_type(
    name: str, texts: Sequence[object], locale: str | None = None, *, typed: bool = False, meaning: str = ""
) -> Draft:
    """The field's own settings, which are empty for text. `typed` says that the values are machine data.

    A format is set only where the values prove it. If they leave a date or a number open, the field stays text.
    `meaning` takes the place of what the name suggests.
    """
    meaning = meaning or meaning_of(name)
    present = [each for each in texts if isinstance(each, Scalar)]
    sample = (clean(each) if isinstance(each, str) else each for each in spread(present, _MAX_SAMPLED))
    values = [each for each in sample if not is_blank(text_of(each))]
    # Statistics have `*` or `:` in place of a figure that is withheld.
    marks = [
        each
        for each in values
        if not any(map(str.isalnum, text_of(each))) and type_by_form("", text_of(each)) == "text"
    ]
    if not (values := [each for each in values if each not in marks]):
        return Draft()
    if epoch := _epoch_format(meaning, values):
        return Draft({"type": "datetime", "date_format": epoch})
    forms = [type_by_form(meaning, text_of(each), locale) for each in values]
    kind = _commonest(forms)
    fitting = [each for each, form in zip(values, forms, strict=True) if _widens(form, kind)]
    # The sample may lack the one value that has a leading zero or a fraction.
    numerals = [text_of(each) for each in present] if kind in ("integer", "decimal") else []
    if kind == "text" or _are_codes(meaning, numerals):
        return Draft()
    context = ParseContext(locale, base_url="https://example.com/", typed=typed)
    if kind in _NUMBERS:
        draft = _number(name, meaning, kind, fitting, context)
        if draft.settings and kind != "money":
            draft.settings["type"] = _whole_or_not(meaning, draft.settings, [*set(numerals)], context)
    else:
        draft = _date(name, kind, fitting, context) if "date" in kind else Draft({"type": kind})
    readings = _read(draft.settings, values, context)
    triples = zip(values, forms, readings, strict=True)
    strays = [text_of(each) for each, form, reading in triples if reading is None or not _widens(form, kind)]
    if not (strays or marks) or not draft.settings:
        return draft
    doubt = f"In {name}, some values are no {draft.settings['type']}, such as {quoted(text_of([*strays, *marks][0]))}"
    # A stray that parses would be changed without a sign, as `3 per box` would be to 3.
    is_loud = readings.count(None) == len(strays)
    if not is_loud or len(strays) > (_STRAY_PRICES if kind == "money" else _STRAYS) * len(values):
        return Draft(doubts=[f"{doubt}, so it is text."])
    draft.doubts.append(f"{doubt}. They will be gaps, unless `map` or `match` mends them.")
    return draft


def spread(values: Sequence[Any], most: int) -> Sequence[Any]:
    """At most so many of the values, from all parts of the sequence."""
    return values[:: -(-len(values) // most) or 1]


def _commonest(forms: list[str]) -> str:
    counts = Counter(forms)
    return max(
        counts, key=lambda kind: (sum(counts[form] for form in counts if _widens(form, kind)), counts[kind])
    )


def _widens(form: str, kind: str) -> bool:
    """Whether a field of this kind can hold a value of that form, as a decimal can an integer."""
    return form == kind or (form in _NUMBERS and kind in _NUMBERS[_NUMBERS.index(form) :])


def _read(settings: dict[str, Any], values: Sequence[Scalar], context: ParseContext) -> list[str | None]:
    spec = ValueSpec.model_validate(settings)

    def read(value: Scalar) -> str | None:
        try:
            return parse_value(value, spec, context).text
        except ValueError:
            return None

    return list(map(read, values))


def _epoch_format(meaning: str, values: list[Scalar]) -> str | None:
    texts = [text_of(each) for each in values]
    if meaning != "moment" or not all(re.fullmatch(r"[0-9]{10,13}(\.[0-9]+)?", text) for text in texts):
        return None
    counts = [int(Decimal(text)) for text in texts]
    fits = (each for each, size in EPOCH_FORMATS.items() if all(n // size in _EPOCH_SECONDS for n in counts))
    return next(fits, None)


def _are_codes(meaning: str, texts: list[str]) -> bool:
    """Whether numbers name things: one has a leading zero, or all have one length, as barcodes do."""
    if any(text[:1] == "0" and text[1:2].isdigit() for text in texts):
        return True
    lengths = {len(text) if text.isdigit() else 0 for text in texts if text}
    return len(lengths) == 1 and min(lengths) > 7 and not meaning


def _whole_or_not(meaning: str, settings: dict[str, Any], texts: list[str], context: ParseContext) -> str:
    marked = [text for text in texts if "." in text or "," in text]
    readings = _read(settings | {"type": "decimal"}, spread(marked, _MAX_SAMPLED), context)
    return "decimal" if meaning == "measure" or any("." in (each or "") for each in readings) else "integer"


def _number(name: str, meaning: str, kind: str, values: list[Scalar], context: ParseContext) -> Draft:
    plain = {"type": "money" if kind == "money" else "decimal"}
    usual = _read(plain, values, context)
    values = [each for each in values if len(NUMBER.findall(text_of(each))) == 1]
    dot, comma = (plain | {"number_format": example} for example in ("1,234.56", "1.234,56"))
    as_is, by_dot, by_comma = (_read(each, values, context) for each in (plain, dot, comma))
    if (None in by_dot) != (None in by_comma):
        proven, readings = (comma, by_comma) if None in by_dot else (dot, by_dot)
        # Without a locale, tomorrow's `1,299` would be ambiguous even if all of today's values can be read.
        is_enough = as_is == readings and (context.locale or (context.typed and proven is dot))
        has_comma = any("," in text_of(each) for each in values)
        return Draft(
            plain if is_enough or (as_is == readings and not has_comma and kind != "money") else proven
        )
    tokens = [NUMBER.findall(text_of(each))[0] for each in values]
    unsure = [
        token for token, one in zip(tokens, as_is, strict=True) if not one and THOUSANDS_LIKE.fullmatch(token)
    ]
    if not unsure or None not in usual:
        return Draft(plain)
    doubt = f"In {name}, {quoted(unsure[0])} could be thousands or a fraction"
    has_commas, has_wholes = "," in unsure[0], any(map(str.isdigit, tokens))
    is_dollars = has_commas and text_of(values[0])[0] in "$£¥₹"
    if meaning == "count" or is_dollars or (has_wholes and (has_commas or kind == "money")):
        return Draft(dot if has_commas else comma, doubts=[f"{doubt}. Its `number_format` reads thousands."])
    return Draft(doubts=[f"{doubt}, so it is text. Set its `type` and `number_format`, or `locale`."])


def _date(name: str, kind: str, values: list[Scalar], context: ParseContext) -> Draft:
    plain = {"type": kind}
    if not (written := _YEAR_LAST.match(text_of(values[0]))):
        return Draft(plain)
    mark, year = written[1], "%Y" if len(written[2]) == 4 else "%y"
    # Those who put the month first do not write dots.
    orders = (
        [("%d", "%m", year)] + [("%m", "%d", year)] * (mark != ".") + [(year, "%m", "%d")] * (year == "%y")
    )
    formats = [
        mark.join(order) + time for order, time in product(orders, _TIMES) if bool(time) == (kind != "date")
    ]
    fitting = [each for each in formats if None not in _read(plain | {"date_format": each}, values, context)]
    # A date that could be read either way shows what the locale would do tomorrow.
    either = [mark.join(("01", "02", written[2]))]
    (by_locale,) = _read({"type": "date"}, either, context)
    if len(fitting) == 1:
        (proven,) = _read({"type": "date", "date_format": fitting[0].split()[0]}, either, context)
        return Draft(plain if proven == by_locale else plain | {"date_format": fitting[0]})
    if by_locale:
        return Draft(plain)
    return Draft(
        doubts=[
            f"In {name}, {quoted(text_of(values[0]))} could have the day or the month first, so it is text. "
            "Set its `type` and `date_format`, or `locale`."
        ]
    )

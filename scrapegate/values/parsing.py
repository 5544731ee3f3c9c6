"""Parses one value, compares two, and joins several into a list."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

import msgspec

from scrapegate.config.patterns import SlowPattern, fits_whole
from scrapegate.values.currencies import Currency, merge
from scrapegate.values.numerals import normal
from scrapegate.values.spec import ValueSpec, comparable
from scrapegate.values.text import clean, folded
from scrapegate.values.types import FieldType, Storage
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, Value, value_of
from scrapegate.wording import quoted


def parse_value(raw: str | int | float | Decimal | bool, spec: ValueSpec, context: ParseContext) -> Value:
    """Parses a text or a JSON scalar as the field's type. Raises only `Malformed` or `Ambiguous`."""
    kind = spec.element_type
    if isinstance(raw, str):
        # A full-width letter in a URL names another page than its plain twin.
        raw = raw.encode(errors="replace").decode() if kind.is_link else clean(raw)
        if not 0 < len(raw) <= kind.max_length:
            raise Malformed(
                f"a {spec.type} has 1 to {kind.max_length:,} characters, and this has {len(raw):,}"
            )
    elif isinstance(raw, bool):
        if kind.is_link:
            raise Malformed("a boolean is no URL")
        raw = "true" if raw else "false"
    elif isinstance(raw, float):
        raw = Decimal(str(raw))
    value = kind.parse(raw, spec.parse_options, context)
    if why := misfit(value.text, spec):
        raise Malformed(why)
    return value


def misfit(text: str, spec: ValueSpec) -> str:
    """Why a canonical text breaks the field's `shape`, `min` or `max`. Empty if it does not."""
    try:
        if spec.shape and not fits_whole(spec.shape, text):
            return f"{quoted(text)} does not have the shape {spec.shape}"
    except SlowPattern as error:
        return str(error)
    if spec.min or spec.max:
        (low, high), found = spec.bounds, comparable(text, spec.element_type)
        if low is not None and found < low:
            return f"{text} is below min, {spec.min}"
        if high is not None and found > high:
            return f"{text} is above max, {spec.max}"
    return ""


def same(a: Value, b: Value, spec: ValueSpec) -> Value | None:
    """The value that two readings agree on, with the more exact unit or time of the two. None if they differ."""
    if a.hash == b.hash and not (a.sign or b.sign or a.timed):
        return a
    if spec.is_list and _is_list(a) and _is_list(b):
        return _same_list(a, b, spec)
    kind = spec.element_type
    if kind.has_unit and normal(a.text) == normal(b.text):
        return _with_unit(a, b, spec, normal(a.text))
    if kind.is_temporal:
        return _same_moment(a, b, kind)
    key = kind.comparison_key
    return a if key and key(a.text) == key(b.text) else None


def list_of(values: Sequence[Value], spec: ValueSpec) -> Value:
    """The elements as one value. Raises `Ambiguous` where they are in different units."""
    units = {each.unit for each in values if each.unit}
    if spec.element_type.storage is Storage.TIMESTAMP and len(units) > 1:
        units = set()  # each element's text has its own offset
    if len(units) > 1:
        raise Ambiguous(f"the list mixes units: {', '.join(sorted(units))}")
    if not spec.ordered:
        distinct = {each.hash: each for each in values}
        values = sorted(distinct.values(), key=lambda each: comparable(each.text, spec.element_type))
    signs = {each.sign for each in values}
    return value_of(
        msgspec.json.encode([each.text for each in values]).decode(),
        units.pop() if units else None,
        normal=_list_identity([each.text for each in values], spec),
        timed=any(each.timed for each in values),
        sign=signs.pop() if len(signs) == 1 else None,
    )


def _is_list(value: Value) -> bool:
    """Whether this is a whole list. `same` is also called on elements, and a text may begin with a bracket."""
    try:
        return value.text[0] == "[" and msgspec.json.decode(value.text, type=list[str]) is not None
    except msgspec.DecodeError:
        return False


def _list_identity(texts: list[str], spec: ValueSpec) -> str:
    is_decimal = spec.element_type.storage is Storage.DECIMAL
    return msgspec.json.encode([normal(each) for each in texts] if is_decimal else texts).decode()


def _same_list(a: Value, b: Value, spec: ValueSpec) -> Value | None:
    one, other = (_list_identity(msgspec.json.decode(each.text), spec) for each in (a, b))
    if spec.element_type.is_prose:
        return a if folded(one) == folded(other) else None
    return _with_unit(a, b, spec, one) if one == other else None


def _with_unit(a: Value, b: Value, spec: ValueSpec, identity: str) -> Value | None:
    """Merges two equal numbers. None if their units conflict."""
    if not spec.element_type.is_price:
        differ = a.unit and b.unit and a.unit != b.unit
        return None if differ else value_of(a.text, a.unit or b.unit, normal=identity, timed=a.timed)
    if (currency := merge(Currency(a.unit, a.sign), Currency(b.unit, b.sign))) is None:
        return None
    # `49.5` in the data and `$49.50` on the page: keep the cents.
    text = b.text if b.text[-3:-2] == "." else a.text
    return value_of(text, currency.code, normal=identity, sign=currency.sign)


def _same_moment(a: Value, b: Value, kind: FieldType) -> Value | None:
    one, other = kind.to_python(a.text), kind.to_python(b.text)
    if a.timed != b.timed and "unknown" not in (a.unit, b.unit):
        # `3 hours ago` is rounded, so it only confirms a written value.
        slack = timedelta(days=1) if kind.storage is Storage.DATE else timedelta(hours=1)
        return (b if a.timed else a) if abs(one - other) <= slack else None
    if kind.storage is Storage.DATE:
        return a if one == other else None
    if one.tzinfo is None or other.tzinfo is None:
        one, other = one.replace(tzinfo=None), other.replace(tzinfo=None)
    # A page often shows only the minute.
    if not (one.second and other.second):
        one, other = one.replace(second=0), other.replace(second=0)
    if one.replace(microsecond=0) != other.replace(microsecond=0):
        return None
    return max(a, b, key=lambda each: (each.unit != "unknown", each.text[17:19] != "00"))

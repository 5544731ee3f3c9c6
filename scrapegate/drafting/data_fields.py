"""The fields and the key of records that are data already: JSON objects, XML elements and table rows."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from scrapegate.drafting.data_columns import DataColumn, columns_of
from scrapegate.drafting.data_lists import has_value
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.field_names import field_name
from scrapegate.drafting.keys import find_key
from scrapegate.drafting.value_types import infer_type, spread
from scrapegate.errors import UsageError
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.results import FieldResult
from scrapegate.page.document import Scope
from scrapegate.page.files.footers import Footers, is_called_total
from scrapegate.page.markup.visible import plain_text
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.type_guesses import meaning_of
from scrapegate.source.fields import FieldSpec, with_own_column
from scrapegate.values.currencies import currency_named, iso_codes
from scrapegate.values.minor_units import DIGIT_KEYS
from scrapegate.values.numerals import NUMBER, normal, readings
from scrapegate.values.text import clean, is_blank
from scrapegate.wording import listed, quoted

MAX_FIELDS = 30

_MAX_TRIED = 40
# Fewer records than this may well agree on a value by chance.
_FEWEST_TO_BE_CONSTANT = 10
# These are worth watching even on a day when all records agree.
_STATE = re.compile(r"stock|availab|status|sale|price", re.IGNORECASE)
_CURRENCY = re.compile(r"currency(?:[ _]?(?:code|id|iso))?$|^ccy$|währung|devise|moneda", re.IGNORECASE)
_MINOR_UNITS = re.compile(r"(?<![a-z])(?:cents?|pence|minor)(?![a-z])|(?<=[a-z])Cents")


def find_data_fields(items: Sequence[Scope], examples: Sequence[ExampleValue]) -> Draft:
    """`fields` and `key`, and a `where` if a table has a row of totals. Raises `UsageError` for a stray example."""
    columns = columns_of(items) if items else []
    totals = _totals(columns) if columns and items[0].document.kind == "html" and not items[0].data else {}
    items = [item for at, item in enumerate(items) if at not in totals]
    for column in columns if totals else ():
        column.values = [each for at, each in enumerate(column.values) if at not in totals]
    named = _named(columns, examples, len(items))
    types = {example.name: example.type for example in examples if example.type}
    tried = spread(items, _MAX_TRIED)
    drafts = {name: _field(name, column, types.get(name), columns, tried) for name, column in named.items()}
    texts = {
        name: [None if each is None else text_of(each).strip() or None for each in column.values]
        for name, column in named.items()
    }
    draft = find_key(texts, {name: each.settings.get("type", "text") for name, each in drafts.items()})
    key = draft.settings.get("key", [])
    needed = {*([key] if isinstance(key, str) else key), *(example.name for example in examples)}
    ranked = sorted(named, key=lambda name: (name not in needed, *_priority(name, named[name])))
    kept = [name for name in named if name in ranked[: max(MAX_FIELDS, len(needed))]]
    draft.settings["fields"] = {
        name: _shortest(name, drafts[name].settings, named[name], items) for name in kept
    }
    draft.comments |= {("fields", name): drafts[name].comments[()] for name in kept if drafts[name].comments}
    draft.doubts += [doubt for name in kept for doubt in drafts[name].doubts]
    if bare := [name for name in kept if _lacks_currency(drafts[name].settings, tried)]:
        draft.doubts.append(
            f"Nothing names the currency of {listed(bare, 4)}. Set `currency`, and `minor_units` if it counts cents."
        )
    if left_out := [name for name in named if name not in kept]:
        draft.doubts.append(f"The file has {len(kept)} fields, and leaves out: {listed(left_out, 40)}.")
    first = next((name for name in kept if named[name] is columns[0]), None)
    if first and (labels := sorted(set(filter(None, totals.values())))):
        spelt = ", ".join("'" + label.replace("'", "''") + "'" for label in labels)
        draft.settings["where"] = f'"{first}" IS NULL OR "{first}" NOT IN ({spelt})'
        draft.comments["where",] = "a row of totals is no record"
    return draft


def _totals(columns: list[DataColumn]) -> dict[int, str]:
    """The first cell of each of an HTML table's rows of totals, by index. A file's reader drops its own."""
    shown = [column.values for column in columns if not column.is_link]
    rows = [tuple(each or "" for each in row) for row in zip(*shown, strict=True)]
    if not (called := [at for at, row in enumerate(rows) if is_called_total(row)]):
        return {}
    footers = Footers([row for row in rows if any(row)], len(shown))
    return {at: rows[at][0] for at in called if footers.is_below_items(rows[at])}


def _named(columns: list[DataColumn], examples: Sequence[ExampleValue], count: int) -> dict[str, DataColumn]:
    """The columns that become fields. One that has an example takes its name."""
    asked = {example.name: _column_with(example, columns) for example in examples}
    links = [column for column in columns if column.is_link and len(set(column.values)) > 1]
    if own_link := max(links, key=lambda column: len(set(column.values)), default=None):
        own_link.label = "url"
    named = dict(asked)
    # Where two would have one name, the one nearer the top gets it.
    for column in sorted(
        columns, key=lambda column: column.words.count(" ") if "json" in column.anchor else 0
    ):
        if column.is_wanted and not any(column is each for each in asked.values()) and _varies(column, count):
            named[field_name(column.label, named)] = column
    places = {id(column): at for at, column in enumerate(columns)}
    return dict(sorted(named.items(), key=lambda pair: places[id(pair[1])]))


def _column_with(example: ExampleValue, columns: list[DataColumn]) -> DataColumn:
    def fit(column: DataColumn) -> tuple[int, bool, bool, bool]:
        values = [plain_text(each) if isinstance(each, str) else each for each in column.scalars]
        if meaning_of(column.words) == "price" and _minor_units(column, columns):
            values += [Decimal(each).scaleb(-2) for each in map(text_of, values) if each.isdecimal()]
        held = sum(has_value(values, text) for text in example.texts if text)
        is_alike = meaning_of(column.words) == meaning_of(example.name)
        return held, field_name(column.label) == example.name, is_alike, column.is_wanted

    if not columns or not fit(best := max(columns, key=fit))[0]:
        given = quoted(next(filter(None, example.texts)))
        raise UsageError(f"No record has the example {given} for {example.name}. Check it, or leave it out.")
    return best


def _varies(column: DataColumn, count: int) -> bool:
    if all(is_blank(clean(text_of(each))) for each in column.scalars):
        return False
    # WooCommerce says beside each price how to print it.
    if re.search(r"currency.(?:minor|symbol|prefix|suffix|\w+.separator)|price.html", column.words):
        return False
    is_constant = all(each == column.values[0] for each in column.values)
    return not is_constant or count < _FEWEST_TO_BE_CONSTANT or bool(_STATE.search(column.label))


def _priority(name: str, column: DataColumn) -> tuple[bool, bool, int]:
    """Where there are too many fields, the least is kept first."""
    is_sparse = 2 * column.values.count(None) > len(column.values)
    return (
        is_sparse,
        column.depth > 1 or meaning_of(name) not in ("name", "price", "moment", "id"),
        column.depth,
    )


def _field(
    name: str, column: DataColumn, kind: str | None, columns: list[DataColumn], tried: Sequence[Scope]
) -> Draft:
    values, page = column.scalars, tried[0].document
    is_list = any(isinstance(each, list) for each in column.values)
    currencies = [each for each in columns if _CURRENCY.search(each.words)]
    # The field's name may be an example's, or lack a step of its path, such as `prices` or `href`.
    is_amount = (currencies and re.search(r"(?:amount|total)$", column.words)) or _MINOR_UNITS.search(
        column.words
    )
    meaning = "price" if is_amount else meaning_of(name) or meaning_of(column.words)
    hint = f"{name} {meaning}" if meaning in ("price", "link") else name
    draft = infer_type(hint, values, page.locale, typed="json" in column.anchor)
    draft.doubts = [doubt.replace(hint, name, 1) for doubt in draft.doubts]
    if column.is_link or (kind and kind != draft.settings.get("type", "text")):
        draft = Draft({"type": kind or "url"})
    settings = draft.settings
    if settings.get("type") == "money":
        settings |= _minor_units(column, columns) | _currency(column, currencies, tried)
    elif (
        not settings
        and page.kind != "table"
        and any(plain_text(each) != each for each in map(text_of, values))
    ):
        settings["strip_html"] = True
    if is_list and not kind:
        settings["type"] = f"list[{settings.get('type', 'text')}]"
    settings["anchors"] = [column.anchor]
    if re.search(r"(?:variants|offers)[\w.]*\[0\]", column.anchor.get("json", "")):
        draft.comments[()] = "of the first variant"
    return draft


def _minor_units(column: DataColumn, columns: list[DataColumn]) -> dict[str, Any]:
    """`minor_units`, if the data says that these whole numbers count cents."""
    if not all(text_of(each).isdecimal() for each in column.scalars if each != ""):
        return {}
    keys = {each.words.rpartition(" ")[2] for each in columns}
    if not keys.isdisjoint(DIGIT_KEYS):
        return {"minor_units": True}
    # Shopify's themes count hundredths in every currency, and its products.json has decimals.
    is_shopify = "handle" in keys and any(key.startswith("compare_at_price") for key in keys)
    return (
        {"minor_units": 2} if is_shopify or _MINOR_UNITS.search(column.words) or _shows_cents(columns) else {}
    )


def _shows_cents(columns: list[DataColumn]) -> bool:
    """Whether the records state a price twice, as 2450 and as `£24.50`."""
    prices = [spread(each.values, _MAX_TRIED) for each in columns if meaning_of(each.words) == "price"]
    for counts in prices:
        amounts = [
            normal(f"{Decimal(each).scaleb(-2):f}") if each.isdecimal() else ""
            for each in map(text_of, counts)
        ]
        for texts in prices:
            shown = (
                NUMBER.findall(each) if isinstance(each, str) and not each.isdecimal() else []
                for each in texts
            )
            same = sum(
                amount in readings(each[0]) for amount, each in zip(amounts, shown, strict=True) if each
            )
            if 2 * same > len(counts):
                return True
    return False


def _currency(column: DataColumn, currencies: list[DataColumn], tried: Sequence[Scope]) -> dict[str, Any]:
    """`currency`, from the column's own header or from another column, unless the amounts have one already."""
    if not _lacks_currency({"type": "money", "anchors": [column.anchor]}, tried):
        return {}
    for word in re.findall(r"(?<=[ _(])[A-Z]{3}\b|(?<=_)(?:usd|eur|gbp)\b|[£€]", column.words):
        if (currency := currency_named(word.upper(), None)) and (currency.code or word == "£"):
            return {"currency": currency.code or "GBP"}
    coded = [
        each for each in currencies if {text_of(code).upper() for code in each.scalars} <= {*iso_codes(), ""}
    ]
    return {"currency": coded[0].anchor} if len(coded) == 1 else {}


def _lacks_currency(settings: dict[str, Any], tried: Sequence[Scope]) -> bool:
    if settings.get("type") != "money":
        return False
    return not any(
        each.unit or re.search(r"[^\d\s.,'-]", each.raw or "") for each in _read("", settings, tried)
    )


def _read(name: str, settings: dict[str, Any], items: Sequence[Scope]) -> list[FieldResult]:
    spec = FieldSpec.model_validate(with_own_column(name, settings))
    return [read_field(item, spec) for item in items]


def _shortest(
    name: str, settings: dict[str, Any], column: DataColumn, items: Sequence[Scope]
) -> dict[str, Any]:
    """The field without its anchor, if the column of its name gives the same values."""
    short = {key: value for key, value in settings.items() if key != "anchors"}
    filled = [item for item, value in zip(items, column.values, strict=False) if value is not None]
    full, own = (
        [(each.text, each.unit) for each in _read(name, written, spread(filled, _MAX_TRIED))]
        for written in (settings, short)
    )
    # A `column` anchor would take a later `1.250` for ambiguous, where `json` knows that it has a decimal dot.
    is_numeral = "json" in column.anchor and settings.get("type") in ("decimal", "money")
    is_safe = not is_numeral or not any(isinstance(each, str) for each in column.values)
    return short if is_safe and full == own and any(text for text, _ in own) else settings

"""The fields and the key of records that are data already: JSON objects, XML elements and table rows."""

import re
from collections.abc import Sequence
from typing import Any

from scrapegate.drafting.data import prices
from scrapegate.drafting.data.columns import DataColumn
from scrapegate.drafting.data.lists import has_value
from scrapegate.drafting.data.record_columns import begins_with_header, record_columns
from scrapegate.drafting.data.table_columns import file_columns, html_columns, total_rows
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.field_names import field_name
from scrapegate.drafting.keys import find_key, tells_apart
from scrapegate.drafting.value_types import infer_type, spread
from scrapegate.errors import UsageError
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.results import FieldResult
from scrapegate.page.document import Scope
from scrapegate.page.files.document import Row
from scrapegate.page.markup.visible import stripped_html
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.type_guesses import meaning_of
from scrapegate.source.fields import FieldSpec, with_own_column
from scrapegate.values.text import is_blank
from scrapegate.wording import listed, quoted

MAX_FIELDS = 30

_MAX_TRIED = 40
# Some APIs give each record dozens of links to other endpoints.
_MAIN_LINKS = 3
# Fewer records than this may well agree on a value by chance.
_FEWEST_TO_BE_CONSTANT = 10
# These are worth watching even on a day when all records agree.
_STATE = re.compile(r"(?!.*currency).*(?:stock|availab|status|sale|price)", re.IGNORECASE)


def find_data_fields(items: Sequence[Scope], examples: Sequence[ExampleValue]) -> Draft:
    """`fields` and `key`, and a `where` if a table has a row of totals. Raises `UsageError` for a stray example."""
    columns, others = _columns(items) if items else ([], set())
    if not columns:
        return Draft()
    other_cells = {column: [column.values[at] for at in sorted(others)] for column in columns}
    for column in columns if others else ():
        column.values = [each for at, each in enumerate(column.values) if at not in others]
    items = [item for at, item in enumerate(items) if at not in others]

    asked = {example.name: example for example in examples}
    named = _named(columns, examples)
    fields = {name: _Field(name, column, columns, items, asked.get(name)) for name, column in named.items()}
    unread = [name for name, field in fields.items() if not field.is_read]
    fields = {name: field for name, field in fields.items() if field.is_read}
    if columns[-1].is_spare_id and not tells_apart(*_texts_and_types(fields)):
        name = field_name("id", fields)
        fields = {name: _Field(name, columns[-1], columns, items, None), **fields}
    draft = find_key(*_texts_and_types(fields))
    key = draft.settings.get("key", [])
    needed = {*([key] if isinstance(key, str) else key), *asked}
    further_links = [name for name, field in fields.items() if field.type == "url"][_MAIN_LINKS:]
    ranked = sorted(
        fields, key=lambda name: (name not in needed, name in further_links, fields[name].priority)
    )
    left_out = ranked[max(MAX_FIELDS, len(needed)) :]
    kept = [field for name, field in fields.items() if name not in left_out]
    for field in kept:
        draft |= field.draft()
    if telling := [each for each in kept if others and each.type == "text" and all(other_cells[each.column])]:
        draft |= _without(telling[0].name, other_cells[telling[0].column], telling[0].name in needed)

    no_currency = [each.name for each in kept if each.lacks_currency]
    maybe_cents = [each.name for each in kept if each.may_count_cents]
    doubts = (
        (no_currency, f"Nothing names the currency of {listed(no_currency, 4)}. Set `currency`."),
        (
            maybe_cents,
            f"All amounts of {listed(maybe_cents, 4)} are whole. If they count cents, set `minor_units`.",
        ),
        (unread, f"Left out, since no anchor gives a single value: {listed(unread, 10)}."),
        (left_out, f"Left out, to keep the file to {len(kept)} fields: {listed(left_out, 40)}."),
    )
    return draft | Draft(doubts=[doubt for names, doubt in doubts if names])


def _columns(items: Sequence[Scope]) -> tuple[list[DataColumn], set[int]]:
    """Also the indexes of the items that are no records: totals, or the header among rows that are arrays."""
    if rows := [each for each in items if isinstance(each, Row)]:
        return file_columns(rows), set()
    if items[0].data is None and items[0].document.kind == "html":
        return (columns := html_columns(items)), total_rows(columns)
    return record_columns(items), {0} if begins_with_header(items) else set()


def _texts_and_types(fields: "dict[str, _Field]") -> tuple[dict[str, list[str | None]], dict[str, str]]:
    texts = {name: list(map(_key_text, field.column.values)) for name, field in fields.items()}
    return texts, {name: field.type for name, field in fields.items()}


def _without(name: str, texts: list[str], is_always_there: bool) -> Draft:
    spelt = ", ".join("'" + text.replace("'", "''") + "'" for text in dict.fromkeys(texts))
    condition = f'"{name}" NOT IN ({spelt})' + ("" if is_always_there else f' OR "{name}" IS NULL')
    return Draft({"where": condition}, {("where",): "such a row is no record"})


def _key_text(value: object) -> str | None:
    text = "" if value is None else text_of(value).strip()
    return None if len(text) < 20 and is_blank(text) else text


def _named(columns: list[DataColumn], examples: Sequence[ExampleValue]) -> dict[str, DataColumn]:
    """The columns that become fields. One that has an example takes its name."""
    named = {example.name: _column_with(example, columns) for example in examples}
    # Where two would have one name, the one nearer the top gets it.
    for column in sorted(columns, key=lambda column: column.depth):
        if column.is_wanted and column not in named.values() and _says_something(column):
            named[field_name(column.label, named)] = column
    return dict(sorted(named.items(), key=lambda pair: columns.index(pair[1])))


def _column_with(example: ExampleValue, columns: list[DataColumn]) -> DataColumn:
    def fit(column: DataColumn) -> tuple[int, bool, bool, bool]:
        values = [stripped_html(each) if isinstance(each, str) else each for each in column.scalars]
        if meaning_of(column.words) == "price" or prices.is_amount(column, columns):
            values += prices.as_amounts(values)
        held = sum(has_value(values, text) for text in example.texts if text)
        is_alike = meaning_of(column.words) == meaning_of(example.name)
        return held, field_name(column.label) == example.name, is_alike, column.is_wanted

    if not fit(best := max(columns, key=fit))[0]:
        given = quoted(next(filter(None, example.texts)))
        raise UsageError(f"No record has the example {given} for {example.name}. Check it, or leave it out.")
    return best


def _says_something(column: DataColumn) -> bool:
    if not any(map(_key_text, column.scalars)):
        return False
    values = column.values
    is_constant = len(values) >= _FEWEST_TO_BE_CONSTANT and all(each == values[0] for each in values)
    return not is_constant or bool(_STATE.match(column.label))


class _Field:
    """A column as a field, which is tried on some of the items that have a value in it."""

    def __init__(
        self,
        name: str,
        column: DataColumn,
        columns: list[DataColumn],
        items: Sequence[Scope],
        example: ExampleValue | None,
    ) -> None:
        self.name, self.column = name, column
        filled = [
            item for item, value in zip(items, column.values, strict=True) if value not in (None, "", [])
        ]
        self._tried = spread(filled, _MAX_TRIED)
        self._is_json = "json" in column.anchor
        # The name may be an example's, or lack a step of the path, such as `prices` or `href`.
        meaning = (
            "price" if prices.is_amount(column, columns) else meaning_of(name) or meaning_of(column.words)
        )
        inferred = infer_type(
            name, column.scalars, items[0].document.locale, typed=self._is_json, meaning=meaning
        )
        given = "url" if column.is_link else example and example.type
        if given and given != inferred.settings.get("type", "text"):
            inferred = Draft({"type": given})
        self._doubts, self._settings = inferred.doubts, inferred.settings
        if self.type == "money":
            self._settings |= prices.minor_units(
                column, columns, items[0].data, example.texts if example else ()
            )
            self._settings |= prices.currency(column, columns) if self.lacks_currency else {}
        elif self.type == "text" and (self._is_json or items[0].document.kind == "xml"):
            texts = (each for each in column.scalars if isinstance(each, str))
            self._settings |= (
                {"strip_html": True} if any(stripped_html(text) != text for text in texts) else {}
            )
        if not given and any(isinstance(each, list) for each in column.values):
            self._settings["type"] = f"list[{self.type}]"

    @property
    def type(self) -> str:
        return str(self._settings.get("type", "text"))

    @property
    def priority(self) -> tuple[bool, bool, int]:
        """Where there are too many fields, those with the least are kept."""
        values, depth = self.column.values, self.column.depth
        is_central = self.type == "money" or (
            depth == 1 and meaning_of(self.name) in ("name", "moment", "id")
        )
        return 2 * values.count(None) > len(values), not is_central, depth

    @property
    def is_read(self) -> bool:
        """False for a header that two columns have, or a key that often holds an object."""
        results = self._read(self._with_anchor)
        return 2 * sum(each.status in ("found", "missing") for each in results) > len(results)

    @property
    def lacks_currency(self) -> bool:
        results = self._read(self._with_anchor) if self.type == "money" else []
        return bool(results) and not any(
            each.unit or re.search(r"[^\d\s.,'-]", each.raw or "") for each in results
        )

    @property
    def may_count_cents(self) -> bool:
        if not (self._is_json and self.type == "money") or "minor_units" in self._settings:
            return False
        return all(
            amount is not None and not 0 < amount < 1 for amount in prices.as_amounts(self.column.scalars)
        )

    def draft(self) -> Draft:
        """The field has no anchor if the column of its name gives the same values."""
        full, own = (
            [(each.text, each.unit) for each in self._read(written)]
            for written in (self._with_anchor, self._settings)
        )
        # `column` would take a later `"1.250"` for ambiguous, where `json` knows that it has a decimal dot.
        is_numeral = (
            self._is_json and self.type in ("decimal", "money") and str in map(type, self.column.scalars)
        )
        written = self._settings if full == own and not is_numeral else self._with_anchor
        is_of_variant = re.search(r"(?:variants|offers)[\w.]*\[0\]", self.column.anchor.get("json", ""))
        comments: dict[tuple[str, ...], str] = (
            {("fields", self.name): "of the first variant"} if is_of_variant else {}
        )
        return Draft({"fields": {self.name: written}}, comments, self._doubts)

    @property
    def _with_anchor(self) -> dict[str, Any]:
        return self._settings | {"anchors": [self.column.anchor]}

    def _read(self, written: dict[str, Any]) -> list[FieldResult]:
        spec = FieldSpec.model_validate(with_own_column(self.name, written))
        return [read_field(item, spec) for item in self._tried]

"""Fits a source's fields to the columns of another scraper's file."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from scrapegate.anchors import Anchor, Match
from scrapegate.anchors.columns import ColumnAnchor
from scrapegate.anchors.data import JsonAnchor
from scrapegate.config.did_you_mean import nearest
from scrapegate.extraction.cells import with_units
from scrapegate.extraction.given_file import GivenFile
from scrapegate.page.document import Scope
from scrapegate.page.files.table import Table, cell_text
from scrapegate.page.json_rows import as_json
from scrapegate.page.jsonpath import JsonNode, compile_path, elements
from scrapegate.page.markup.jsontext import parse_json
from scrapegate.page.markup.tables import Header
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec
from scrapegate.values.spec import ValueSpec
from scrapegate.values.text import words_of
from scrapegate.values.types import Storage
from scrapegate.wording import listed, quoted

# Up to here a float holds every whole number.
_EXACT_FLOATS = 2**53
_WITHOUT_FRACTIONS = (Storage.TEXT, Storage.INTEGER, Storage.BOOLEAN)
_READ_ROWS = ("column", "json", "url", "python")
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
_FLOATED = re.compile(r"-?(?:0|[1-9]\d*)\.0|\d(?:\.\d+)?e\+\d\d")


class _Cell(ColumnAnchor):
    """A `column` anchor that undoes what saving a program's values has done to them."""

    # Whether the field's values have no fraction, so that the number 12.0 is 12 that has passed through a float.
    whole: bool = False
    # Whether its texts are such numbers, as pandas writes them in CSV.
    floated: bool = False
    # Whether a text may spell a list, as in a CSV file.
    many: bool = False
    # Whether the file is our own export, whose texts are written for machines and guarded against formulas.
    exported: bool = False
    # In an export, the column with a datetime's offset. Parquet has the time itself in UTC.
    zone: str = ""

    def find(self, scope: Scope) -> list[Match]:
        matches = [each for match in super().find(scope) for each in self._restored(match)]
        for match in matches if self.zone else ():
            with suppress(ValueError):  # an unknown zone, or a text that the field's type will refuse
                moment = datetime.fromisoformat(str(match.raw))
                offset = datetime.strptime(str(scope.node.get(self.zone)), "%z").tzinfo
                match.raw = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(offset).isoformat()
        return matches

    def unaltered(self, values: list[object]) -> list[object]:
        return [None if self._may_restore(value) else value for value in values]

    def _may_restore(self, value: object) -> bool:
        if isinstance(value, str):
            return value.startswith(("[", "'")) or (self.floated and bool(_FLOATED.fullmatch(value)))
        return (
            any(map(self._may_restore, value))
            if isinstance(value, list)
            else self.whole and isinstance(value, Decimal)
        )

    def _restored(self, match: Match) -> Iterator[Match]:
        if self.floated and isinstance(match.raw, str) and _FLOATED.fullmatch(match.raw):
            match = replace(match, raw=Decimal(match.raw), typed=True)
        value = match.raw
        if isinstance(value, str) and not (match.problem or match.skipped):
            if self.many and value.startswith("["):
                with suppress(ValueError):
                    yield from (
                        Match(each.value, typed=self.exported or not isinstance(each.value, str) or None)
                        for each in elements([JsonNode(_list_in(value))])
                    )
                    return
            if self.exported:
                is_guarded = (
                    match.typed is False and value[0:1] == "'" and value[1:].startswith(_FORMULA_SIGNS)
                )
                match = replace(match, raw=value[is_guarded:], typed=True)
        elif self.whole and isinstance(value, Decimal) and (exponent := value.as_tuple().exponent):
            if abs(value) > _EXACT_FLOATS:
                match.problem = (
                    f"{value} has been a float, which keeps too few digits; save the column as text"
                )
            elif exponent == -1 and value == int(value):
                match.raw = int(value)
        yield match


class GivenFields:
    """A field reads the columns that its `column` and `json` anchors name. Without any, it reads that of its own name.

    So it does in our own export, and if its anchors are written for the site and find no column in the file.
    """

    def __init__(self, source: Source, file: GivenFile) -> None:
        self._source, self._file = source, file
        self._names = list(file.columns)
        self._headers = Table([self._names], [])
        # The columns that some `column` anchor reads.
        self.used: dict[str, None] = {}
        self.url_columns = self._columns(Header(("_url" if "_url" in file.columns else "url",), loose=True))
        # For each field whose column the file lacks, a phrase that says so.
        self.lacking: dict[str, str] = {}
        self.specs = {name: self._fitted(name, spec) for name, spec in source.fields.items() if spec.anchors}

    def _columns(self, header: Header) -> tuple[str, ...]:
        found = [self._names[at] for at in self._headers.columns(header)]
        self.used |= dict.fromkeys(found)
        return tuple(found)

    def _fitted(self, name: str, spec: FieldSpec) -> FieldSpec:
        settings: dict[str, Any] = {key: getattr(spec, key) for key in ValueSpec.model_fields}
        if self._file.is_export and f"{name}_status" in self._file.columns:
            # Its values are finished, so nothing that made them from the site's text applies again.
            settings |= {"number_format": None, "date_format": None, "minor_units": None}
            zone = f"{name}_zone" if spec.element_type.unit_suffix == "zone" and not spec.is_list else ""
            return FieldSpec.model_construct(
                **settings, anchors=self._by_name(name, spec, exported=True, zone=zone)
            )
        is_for_site = self._source.listing or any(each.kind not in _READ_ROWS for each in spec.anchors)
        own = [anchor for anchor in spec.anchors if _names(anchor) or not is_for_site]
        anchors = tuple(filter(None, (self._anchor(anchor, name, spec) for anchor in own)))
        # The site's `price.amount` may well be the scraper's `price`.
        if is_for_site and all(_leads_into(anchor, name) for anchor in anchors):
            anchors += self._by_name(name, spec, map=spec.map)
        if not anchors:
            self.lacking[name] = self._no_column(next(filter(None, map(self._sought, own)), name))
        return FieldSpec.model_construct(**settings, prefer=spec.prefer, anchors=anchors)

    def _by_name(self, name: str, spec: FieldSpec, **options: Any) -> tuple[Anchor, ...]:
        anchor = self._anchor(ColumnAnchor.model_construct(target=(name,), loose=True), name, spec)
        return (anchor.model_copy(update=options),) if anchor else ()

    def _anchor(self, anchor: Anchor, name: str, spec: FieldSpec | None) -> Anchor | None:
        """The anchor as it reads this file, or None if the file lacks its column. A unit's anchor has no `spec`."""
        options = {key: getattr(anchor, key) for key in Anchor.model_fields} | {"scope": None}
        if units := anchor.currency_from or anchor.unit_from:
            fitted = tuple(filter(None, (self._anchor(each, name, None) for each in units)))
            options |= {"currency_from": None, "unit_from": fitted}
        elif spec and spec.element_type.has_unit:
            beside = (f"{name}_unit", f"{name}_currency", *spec.element_type.unit_keys)
            named = (ColumnAnchor.model_construct(target=(each,), loose=True) for each in beside)
            options["unit_from"] = tuple(filter(None, (self._anchor(each, name, None) for each in named)))
        if isinstance(anchor, ColumnAnchor):
            columns = self._columns(anchor.header)
        elif isinstance(anchor, JsonAnchor) and (self._file.tables or self._is_flattened(anchor)):
            columns = self._columns(Header((anchor.target,)))
        else:
            is_there = not _names(anchor) or any(each in self._file.columns for each in _names(anchor))
            return anchor.model_copy(update=options) if is_there else None
        if not columns:
            return None
        whole = bool(spec and (spec.minor_units or spec.element_type.storage in _WITHOUT_FRACTIONS))
        floated, many = whole and any(map(self._is_floated, columns)), bool(spec and spec.is_list)
        return _Cell.model_construct(
            **options, target=columns, loose=True, whole=whole, floated=floated, many=many
        )

    def _is_flattened(self, anchor: JsonAnchor) -> bool:
        """`json_normalize` of pandas puts each nested value in a column that is named by its path."""
        columns = self._file.columns
        return anchor.target in columns and columns.keys().isdisjoint(_names(anchor))

    def _is_floated(self, column: str) -> bool:
        """Whether a sheet's column has a gap, and otherwise only whole numbers like `12.0`."""
        has_gap = False
        for table in self._file.tables:
            for at in table.columns(Header((column,))):
                for text in (cell_text(row[at]) for row in table.rows):
                    if text and not _FLOATED.fullmatch(text):
                        return False
                    has_gap = has_gap or not text
        return has_gap

    def reads_only_cells(self, name: str) -> bool:
        return all(isinstance(each, _Cell) and not each.zone for each in with_units(self.specs[name].anchors))

    def _sought(self, anchor: Anchor) -> str:
        """The first column that the anchor looks for. A sheet can have a nested value only under its whole path."""
        if isinstance(anchor, JsonAnchor) and self._file.tables:
            return anchor.target
        return next(iter(_names(anchor)), "")

    def _no_column(self, name: str) -> str:
        def spaced(text: str) -> str:
            return f" {words_of(text.replace('_', ' '))} "

        holding = (column for column in self._names if spaced(name) in spaced(column))
        if near := nearest(name, self._names) or next(holding, None):
            return f"the file has no column {quoted(name)}, and the nearest is {quoted(near)}"
        return f"the file has no column {quoted(name)}, only {listed(list(map(quoted, self._names)), 12) or 'none'}"


def _list_in(text: str) -> object:
    """Raises ValueError unless the text is JSON, or a list as Python prints one, which is what pandas saves."""
    with suppress(ValueError):
        return parse_json(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return as_json(ast.literal_eval(text))
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(text) from error


def _names(anchor: Anchor) -> tuple[str, ...]:
    """The columns that an anchor starts from. Empty if it may read any."""
    if isinstance(anchor, JsonAnchor):
        return next((step.keys for step in compile_path(anchor.target)), ())
    return anchor.target if isinstance(anchor, ColumnAnchor) else ()


def _leads_into(anchor: Anchor, column: str) -> bool:
    return isinstance(anchor, JsonAnchor) and _names(anchor) == (column,) and anchor.target != column

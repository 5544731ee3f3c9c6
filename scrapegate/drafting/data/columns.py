"""The columns that a listing's items have: the paths of JSON and XML records, and the headers of tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapegate.anchors.columns import grid_of
from scrapegate.drafting.data.paths import MAX_DEPTH, TEXT, Path, json_path, words_in, xml_as_data, xpath
from scrapegate.drafting.data.tables import as_header, cell_texts, header_of
from scrapegate.page.document import Scope
from scrapegate.page.files.csv_text import shape
from scrapegate.page.files.document import Row
from scrapegate.page.files.footers import Footers, is_called_total
from scrapegate.page.files.table import Cells
from scrapegate.page.jsonpath import JsonNode
from scrapegate.page.markup.tables import table_of
from scrapegate.repair.suggest.type_guesses import meaning_of

# Records that are keyed by date or by id have no end of paths. The commonest are kept.
_MAX_COLUMNS = 300
# Steps that add nothing to a name: those that wrap a record's values, and those that end at a single one.
_WRAPPER = re.compile(
    r"properties|attributes|fields|_source|data|item|edges|nodes?|variants|offers|prices|geometry|geo|coordinates"
)
_PLAIN_VALUE = re.compile(r"\.|value|amount|rendered|text|href|src|centAmount")
# Arrays whose first member stands for the record.
_LED_BY_THE_FIRST = re.compile(r"\b(?:variants|offers|prices|images|photos)(?: edges| nodes)?$")
_USUAL_NAMES = {"pubDate": "published", "encoded": "content", "body_html": "description"}
# The step from a table's header to the link in its cell.
_LINK = 0


@dataclass(eq=False)
class DataColumn:
    # What to name the field after, and all the words that say what it holds.
    label: str
    words: str
    anchor: dict[str, Any]
    # One for each item: None, a scalar, or a list of scalars.
    values: list[Any]
    # How many steps lead to it.
    depth: int = 1
    # False for a detail, such as a variant's weight, which is a field only if an example asks for it.
    is_wanted: bool = True
    is_link: bool = False

    @cached_property
    def scalars(self) -> list[Any]:
        lists = (each if isinstance(each, list) else [each] for each in self.values)
        return [member for each in lists for member in each if member is not None]


def columns_of(items: Sequence[Scope]) -> list[DataColumn]:
    """In the order in which the records have them."""
    first = items[0]
    is_table = first.data is None and first.document.kind != "xml"
    rows = [dict(_cells(item)) if is_table else _flattened(item) for item in items]
    counts = Counter(path for row in rows for path in row)
    kept = {path for path, _ in counts.most_common(_MAX_COLUMNS)}
    columns = {path: [row.get(path) for row in rows] for path in counts if path in kept}
    if is_table:
        return [_of_table(path, columns) for path in columns]
    headers = first.node if _is_header(first, items) else _headers_beside(first.data)
    return [_of_records(path, values, first.data is None, headers) for path, values in columns.items()]


def rows_that_are_no_records(columns: list[DataColumn], items: Sequence[Scope]) -> set[int]:
    """The indexes of an HTML table's totals, or of the header among rows that are arrays. A file gives neither."""
    if "column" not in columns[0].anchor or items[0].element is None:
        return {0} if _is_header(items[0], items) else set()
    shown = [column.values for column in columns if not column.is_link]
    rows: list[Cells] = [tuple(each or "" for each in row) for row in zip(*shown, strict=True)]
    if not (called := {at: row for at, row in enumerate(rows) if is_called_total(row)}):
        return set()
    footers = Footers([row for row in rows if any(row)], len(shown))
    # The label may span several columns.
    bare = {
        at: (first, *("" if each == first else each for each in rest))
        for at, (first, *rest) in called.items()
    }
    return {at for at, row in bare.items() if footers.is_below_items(row)}


def _is_header(first: Scope, items: Sequence[Scope]) -> bool:
    """Whether rows that are arrays begin with a row of words, above one that has figures."""
    if first.data is None or not isinstance(first.node, list) or not isinstance(items[-1].node, list):
        return False
    top, last = ({shape(str(cell)) for cell in each.node} for each in (first, items[-1]))
    return top == {"words"} and not last <= {"words", ""}


def _cells(item: Scope) -> Iterator[tuple[Path, object]]:
    if isinstance(item, Row):
        names = item.document.once(item.table, lambda: list(map(as_header, item.table.names)))
        yield from (((name,), item.table.value(item.index, at)[0]) for at, name in enumerate(names) if name)
    elif item.element is not None and (table := table_of(item.element)) is not None:
        grid, page = grid_of(table, item), item.document
        _, headers = page.once((header_of, table), lambda: header_of(grid, page))
        texts = cell_texts(grid, item.element, page)
        for header, text, cell in zip(headers, texts, grid.grid[item.element], strict=False):
            if header:
                yield (header,), text
            if (
                cell is not None
                and len(links := set(cell.xpath(".//a/@href[not(starts-with(., '#'))]"))) == 1
            ):
                yield (header, _LINK), item.absolute(links.pop())


def _of_table(path: Path, columns: dict[Path, list[Any]]) -> DataColumn:
    header, values = str(path[0]), columns[path]
    if len(path) == 1:
        return DataColumn(header, header, {"column": header}, values)
    if not header or sum(len(each) > 1 for each in columns) == 1:
        return DataColumn("url", "url", {"css": 'a:not([href^="#"])::attr(href)'}, values, is_link=True)
    # In a cell with no link, `column` would take the text for a relative URL.
    is_linked = all(
        link or not text for link, text in zip(values, columns.get(path[:1], values), strict=True)
    )
    return DataColumn(f"{header} url", "url", {"column": header}, values, is_wanted=is_linked, is_link=True)


def _flattened(item: Scope) -> dict[Path, Any]:
    flat: dict[Path, Any] = {}
    if item.element is not None:
        _flatten(xml_as_data(item.element), (), flat, is_xml=True)
    else:
        _flatten(
            dict(enumerate(item.node)) if isinstance(item.node, list) else item.node, (), flat, is_xml=False
        )
    return flat


def _flatten(value: object, path: Path, flat: dict[Path, Any], is_xml: bool, in_array: bool = False) -> None:
    if isinstance(value, dict):
        for key, member in value.items() if len(path) < MAX_DEPTH else ():
            _flatten(member, path if is_xml and key == TEXT else (*path, key), flat, is_xml, in_array)
    elif not isinstance(value, list):
        if in_array:
            flat.setdefault(path, []).append(value)
        elif value is not None and (path or is_xml):
            flat[path] = value
    elif is_xml:
        for member in value:
            _flatten(member, path, flat, is_xml, in_array=True)
    elif path[-1:] == ("coordinates",):
        if len(value) in (2, 3) and not isinstance(value[0], list | dict):
            flat[(*path, 0)], flat[(*path, 1)] = value[:2]
    elif value and isinstance(value[0], dict) and not in_array and _LED_BY_THE_FIRST.search(words_in(path)):
        _flatten(value[0], (*path, 0), flat, is_xml)
    else:
        for member in value:
            if not isinstance(member, list):
                _flatten(member, path, flat, is_xml, in_array=True)


def _headers_beside(record: JsonNode | None) -> list[object]:
    """For rows that are arrays, the column names that the response gives beside them."""
    if record and isinstance(record.value, list) and record.parent and isinstance(record.parent.value, dict):
        for key in ("columns", "fields", "headers"):
            if isinstance(names := record.parent.value.get(key), list):
                return [
                    each.get("name") or each.get("id") if isinstance(each, dict) else each for each in names
                ]
    return []


def _of_records(path: Path, values: list[Any], is_xml: bool, headers: list[object]) -> DataColumn:
    steps = [_plain_step(step) if is_xml else step for step in path if isinstance(step, str)]
    is_of_first = any(isinstance(step, int) for step in path[1:-1])
    lists = [each for each in values if isinstance(each, list)]
    is_wanted = True
    if is_xml:
        if all(len(each) == 1 for each in lists) and steps[-1:] != ["category"]:
            values = [each[0] if isinstance(each, list) else each for each in values]
        is_wanted = (
            len(path) == 1
            or not str(path[-1]).startswith("@")
            or path[-1] in ("@href", "@url", "@term", "@id")
        )
    elif is_of_first:
        is_wanted = not lists and (
            meaning_of(" ".join(steps[-2:])) == "price" or steps[-1] in ("sku", "src", "url")
        )
    if len(path) > 1 and path[-2] == "coordinates" and isinstance(path[-1], int):
        steps.append(("longitude", "latitude")[path[-1]])
    elif path and isinstance(path[0], int):
        steps.insert(0, str(headers[path[0]] if path[0] < len(headers) else path[0] + 1))
    named = [_USUAL_NAMES.get(step, step) for step in steps]
    while len(named) > 1 and _PLAIN_VALUE.fullmatch(named[-1]):
        named.pop()
    named = [step for step in named[:-1] if not _WRAPPER.fullmatch(step)] + named[-1:]
    if is_of_first and named[0] in ("images", "photos"):
        named = ["image"]
    if lists and not is_xml and len(named) > 1:
        is_wanted = is_wanted and named[-1] in ("name", "title", "label")
        named = named[:-1] if is_wanted else named
    anchor = {"xpath": xpath(path)} if is_xml else {"json": json_path(path)}
    is_wanted = is_wanted and not re.match(
        r"_links|_score|__typename|@type|@context|add_to_cart", steps[0] if steps else ""
    )
    return DataColumn(" ".join(named) or "value", " ".join(steps), anchor, values, len(named), is_wanted)


def _plain_step(step: str) -> str:
    """`price` for `g:price`, and `Colour` for `param[@name="Colour"]`."""
    name, _, qualifier = step.partition("[")
    said = qualifier.split('"')[1] if '"' in qualifier else ""
    name = name.rpartition(":")[2].removeprefix("@")
    return TEXT if name == "term" else name if said in ("", "alternate") else said

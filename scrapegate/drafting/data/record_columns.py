"""The columns of JSON and XML records: one for each path that leads to a value."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from scrapegate.drafting.data.columns import DataColumn
from scrapegate.drafting.data.paths import (
    MAX_DEPTH,
    OWN_KEY,
    TEXT,
    VERBATIM,
    Path,
    json_path,
    words_in,
    xml_as_data,
    xpath,
)
from scrapegate.page.document import Scope
from scrapegate.page.files.csv_text import shape
from scrapegate.repair.suggest.type_guesses import meaning_of

# Records that are keyed by date or by id have no end of paths. The commonest are kept.
_MAX_COLUMNS = 300
# Steps that add nothing to a name: those that wrap a record's values, and those that end at a single one.
_WRAPPER = re.compile(
    r"properties|attributes|relationships|fields|_source|data|item|edges|nodes?|variants|offers|prices|geometry|geo"
    r"|coordinates"
)
_PLAIN_VALUE = re.compile(r"\.|value|amount|rendered|text|href|src|centAmount")
# Arrays whose first member stands for the record.
_LED_BY_THE_FIRST = re.compile(r"\b(?:variants|offers|prices|images|photos)(?: edges| nodes)?$")
_USUAL_NAMES = {"pubDate": "published", "encoded": "content", "body_html": "description", OWN_KEY: "key"}
# What an API says of its own workings, and how WooCommerce wants a price printed.
_MACHINERY = re.compile(
    r"^(?:_links|_score|sort$|__typename|@type|@context|add_to_cart|:@)|__deferred|price_html"
    r"|currency_(?:minor|symbol|prefix|suffix|\w+_separator)"
)
_OWN_LINK = re.compile(r"_?links self(?: href)?|__metadata uri")


def record_columns(items: Sequence[Scope]) -> list[DataColumn]:
    """In the order in which the records have them."""
    rows = list(map(_flattened, items))
    counts = Counter(path for row in rows for path in row)
    kept = {path for path, _ in counts.most_common(_MAX_COLUMNS)}
    if all(str(row.get(("id",))) == row.get((OWN_KEY,)) for row in rows):
        kept.discard((OWN_KEY,))
    headers, is_xml = _headers(items), items[0].data is None
    return [
        _column(path, [row.get(path) for row in rows], is_xml, headers) for path in counts if path in kept
    ]


def begins_with_header(items: Sequence[Scope]) -> bool:
    """Whether rows that are arrays begin with a row of words, above one that has figures."""
    if not (isinstance(items[0].node, list) and isinstance(items[-1].node, list)):
        return False
    top, last = ({shape(str(cell)) for cell in each.node} for each in (items[0], items[-1]))
    return top == {"words"} and not last <= {"words", ""}


def _headers(items: Sequence[Scope]) -> list[object]:
    """For rows that are arrays, the first row or the names that the response gives beside them."""
    if begins_with_header(items):
        return list(items[0].node)
    holder = items[0].data and items[0].data.parent
    for key in ("columns", "fields", "headers"):
        if holder and isinstance(names := holder.get(key), list):
            return [each.get("name") or each.get("id") if isinstance(each, dict) else each for each in names]
    return []


def _flattened(item: Scope) -> dict[Path, Any]:
    if item.data is None:
        leaves = _leaves(xml_as_data(item.node), (), is_xml=True)
    else:
        record = dict(enumerate(item.node)) if isinstance(item.node, list) else item.node
        leaves = _leaves(record if isinstance(record, dict) else {}, (), is_xml=False)
    flat: dict[Path, Any] = {(OWN_KEY,): item.data.key} if item.data and item.data.key else {}
    for path, value, in_array in leaves:
        if in_array:
            flat.setdefault(path, []).append(value)
        elif value is not None:
            flat.setdefault(path, value)
    return flat


def _leaves(value: Any, path: Path, is_xml: bool, in_array: bool = False) -> Iterator[tuple[Path, Any, bool]]:
    """Each scalar with its path, and whether that path can lead to several."""
    if isinstance(value, dict):
        for key, member in value.items() if len(path) < MAX_DEPTH else ():
            yield from _leaves(member, path if is_xml and key == TEXT else (*path, key), is_xml, in_array)
    elif not isinstance(value, list):
        yield path, value, in_array
    elif not (is_xml or in_array) and (chosen := _chosen_members(value, path)) is not None:
        for steps, member in chosen:
            yield from _leaves(member, (*path, *steps), is_xml)
    else:
        for member in value:
            yield from () if isinstance(member, list) else _leaves(member, path, is_xml, in_array=True)


def _chosen_members(array: list[Any], path: Path) -> list[tuple[Path, object]] | None:
    """The steps to the members of an array that are facts of their own. None if the array is one list of values."""
    if path[-1:] == ("coordinates",):
        return [((at,), each) for at, each in enumerate(array[:2]) if not isinstance(each, list | dict)]
    if not all(isinstance(each, dict) for each in array):
        return None
    if _LED_BY_THE_FIRST.search(words_in(path)):
        return [((0,), each) for each in array[:1]]
    for key in ("name", "key", "label"):
        if all("value" in each and isinstance(each.get(key), str) for each in array):
            named = (each for each in array if re.fullmatch(r"[^\]=]+", each[key]))
            return [((f"{VERBATIM}[{key}={each[key]}]", "value"), each["value"]) for each in named]
    return None


def _column(path: Path, values: list[Any], is_xml: bool, headers: list[object]) -> DataColumn:
    steps = _step_names(path, is_xml, headers)
    label, words = _label(steps), " ".join(steps)
    lists = [each for each in values if isinstance(each, list)]
    if is_xml:
        if all(len(each) == 1 for each in lists) and steps[-1:] != ["category"]:
            values = [each[0] if isinstance(each, list) else each for each in values]
        is_wanted = len(path) < 2 or not re.match(r"@(?!(?:href|url|term|id)$)", str(path[-1]))
    elif any(isinstance(step, int) for step in path[1:-1]):  # of the first variant or image
        is_price = meaning_of(" ".join(steps[-2:])) == "price"
        is_wanted = not lists and (is_price or steps[-1] in ("sku", "src", "url"))
        label = ["image"] if label[0] in ("images", "photos") else label
    elif lists and len(label) > 1:  # of several objects, such as categories
        is_wanted = label[-1] in ("name", "title", "label")
        label = label[:-1] if is_wanted else label
    elif _OWN_LINK.fullmatch(words):
        return DataColumn("url", "url", {"json": json_path(path)}, values, depth=2, is_link=True)
    else:
        is_wanted = True
    anchor = {"xpath": xpath(path)} if is_xml else {"json": json_path(path)}
    is_wanted = is_wanted and not _MACHINERY.search(words)
    return DataColumn(" ".join(label) or "value", words, anchor, values, len(label), is_wanted)


def _step_names(path: Path, is_xml: bool, headers: list[object]) -> list[str]:
    names: list[str] = []
    for at, step in enumerate(path):
        if isinstance(step, str) and step.startswith(f"{VERBATIM}["):  # `Colour` for `specs[name=Colour]`
            names[-1] = step[:-1].partition("=")[2]
        elif isinstance(step, str):
            names.append(_plain_step(step) if is_xml else step)
        elif at == 0:
            names.append(str(headers[step] if step < len(headers) else step + 1))
        elif path[at - 1] == "coordinates":
            names.append(("longitude", "latitude")[step])
    return names


def _plain_step(step: str) -> str:
    """`price` for `g:price`, and `Colour` for `param[@name="Colour"]`."""
    name, _, qualifier = step.partition("[")
    said = qualifier.split('"')[1] if '"' in qualifier else ""
    name = name.rpartition(":")[2].removeprefix("@")
    return TEXT if name == "term" else name if said in ("", "alternate") else said


def _label(steps: list[str]) -> list[str]:
    """The steps that say something, as `price` does in `prices.price.amount`."""
    named = [_USUAL_NAMES.get(step, step) for step in steps]
    while len(named) > 1 and _PLAIN_VALUE.fullmatch(named[-1]):
        named.pop()
    return [step for step in named[:-1] if not _WRAPPER.fullmatch(step)] + named[-1:]

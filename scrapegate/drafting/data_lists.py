"""Finds the records of a JSON response, an XML feed, a table, a file, or the state that a page embeds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from scrapegate.drafting.data_paths import ANY_KEY, MAX_DEPTH, Path, json_path, words_in, xml_as_data, xpath
from scrapegate.drafting.data_tables import find_tables
from scrapegate.drafting.markup_lists import ListDraft
from scrapegate.drafting.value_types import spread
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document
from scrapegate.page.files.document import may_be_a_file, open_table
from scrapegate.page.files.headers import ANY_TABLE
from scrapegate.repair.suggest.embedded import EmbeddedJson, embedded_json
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.type_guesses import meaning_of
from scrapegate.source.items import may_have_columns
from scrapegate.source.listing import Listing
from scrapegate.values.numerals import NUMBER, readings
from scrapegate.values.text import clean, folded
from scrapegate.wording import counted

_MAX_OFFERED = 3
_MAX_SAMPLED = 50
# Past this many values, a wider record is no likelier to be what the response is about.
_FULL_WIDTH = 12
_NEVER_RECORDS = re.compile(
    r"\b(?:facets?|errors|warnings|included|includes|filters|aggregations|aggs|refinements|breadcrumbs?|pagination"
    r"|paging|sort|sorts|sorting|columns|headers|navigation|nav|footer|i n|translations|locales|experiments)\b"
)
_SELDOM_RECORDS = re.compile(
    r"\b(?:meta|links?|menus?|header|categor\w+|tags|images?|options|fields|related|recommend\w+|suggest\w+|similar"
    r"|featured|sponsored|ads|banners|languages|currencies|countries|config|settings|routes|reviews|variants)\b"
)
_OFTEN_RECORDS = re.compile(
    r"\b(?:data|results?|items?|records|hits|edges|nodes|features|entry|products|rows|docs)$"
)


class _Array(NamedTuple):
    path: Path
    records: list[Any]
    # How many values a record has, on average.
    width: float
    weight: float


class _Found(NamedTuple):
    items: object
    records: Sequence[Any]
    weight: float
    comment: str


def find_data_lists(page: Document, examples: Sequence[ExampleValue]) -> list[ListDraft]:
    """The page's lists, best first. One that has the examples outranks all others, and a table an embedded list."""
    if page.kind == "html" and may_be_a_file(page.page.body):
        page = open_table(page.page, ANY_TABLE, page.locale, page.timezone, None)
    if page.problem:
        return []
    found = _in_json(page) if page.kind == "json" else _in_xml(page) if page.kind == "xml" else _in_page(page)
    wanted = [text for example in examples for text in example.texts if text]
    ranked = sorted(found, key=lambda each: (-_held(wanted, each.records), -each.weight))[:_MAX_OFFERED]
    drafts = [
        ListDraft(
            {"listing": {"items": each.items}},
            {("listing", "items"): each.comment},
            count=len(each.records),
            is_sure=page.kind != "html" or len(each.records) > 2,
        )
        for each in ranked
    ]
    if len(ranked) > 1 and not wanted and 2 * ranked[1].weight > ranked[0].weight:
        drafts[0].doubts.append(
            f"There is another list, of {counted(drafts[1].count, 'record')}. "
            "To read that one, give one of its values with --example."
        )
    return drafts


def has_value(values: Iterable[object], example: str) -> bool:
    """Whether one of the values is the example, in any letter case or number format."""
    wanted, numbers = folded(clean(example)), _numbers(example)
    texts = (text_of(each) for each in values)
    return any(folded(clean(text)) == wanted or (numbers and numbers & _numbers(text)) for text in texts)


def _numbers(text: str) -> set[str]:
    """What a text could mean, if it is a number with no more than a currency or a unit."""
    parts = NUMBER.split(text[:100])
    return readings(parts[1]) if len(parts) == 3 and len(parts[0] + parts[2]) <= 4 else set()


def _held(wanted: list[str], records: Sequence[Any]) -> int:
    return sum(has_value(_scalars(list(records), MAX_DEPTH), text) for text in wanted)


def _scalars(value: object, depth: int) -> Iterator[object]:
    if isinstance(value, dict | list | tuple):
        for member in (value.values() if isinstance(value, dict) else value) if depth else ():
            yield from _scalars(member, depth - 1)
    elif value is not None:
        yield value


def _in_json(page: Document) -> Iterator[_Found]:
    for array in _arrays([page.json]):
        path = json_path(array.path)
        # The loader takes a path such as `section.rows` for a selector.
        yield _Found(
            path if may_have_columns(path) else f"$.{path}", array.records, array.weight, "the records"
        )


def _in_xml(page: Document) -> Iterator[_Found]:
    if page.root is None or page.root.tag in ("urlset", "sitemapindex"):
        return
    for array in _arrays([xml_as_data(page.root)], is_xml=True):
        is_feed = array.path[-1] in ("item", "entry")
        if is_feed or len(array.records) > 1:
            path = f"//{xpath(array.path[-2:])}"
            is_exact = len(page.query(path)) == len(array.records)
            yield _Found(
                path if is_exact else f"/*/{xpath(array.path)}", array.records, array.weight, "the records"
            )


def _in_page(page: Document) -> Iterator[_Found]:
    pieces = [] if page.root is None else list(embedded_json(page.root))
    things = [thing for piece in pieces if piece.kind == "jsonld" for thing in _things(piece.value)]
    # The tables and lists of a product's page are its sizes, variants and neighbours.
    if sum(thing.get("@type") in ("Product", "ProductGroup") for thing in things) == 1:
        return
    if tables := find_tables(page):
        for items, rows in tables:
            yield _Found(
                items, rows, len(rows) * min(len(rows[0]) if rows else 0, _FULL_WIDTH), "one of its headers"
            )
        return
    for items, weight in {repr(each[0]): each for piece in pieces for each in _embedded(piece)}.values():
        listing = Listing.model_validate({"url": "https://example.com/", "items": items})
        try:
            records = [each.node for each in find_items(page, listing.items or "")]
        except UnreadablePage:
            continue
        if len(records) > 1:
            yield _Found(items, records, weight, "data in the page's scripts")


def _things(value: object) -> list[dict[str, Any]]:
    members = value.get("@graph", [value]) if isinstance(value, dict) else value
    return [each for each in members if isinstance(each, dict)] if isinstance(members, list) else []


def _embedded(piece: EmbeddedJson) -> Iterator[tuple[dict[str, Any], float]]:
    """A page embeds much else, such as menus and settings, so only named things with several values count."""
    for array in _arrays([piece.value]):
        path, words = json_path(array.path), words_in((piece.name, *array.path))
        if piece.kind == "jsonld":
            if array.path[-1:] == ("itemListElement",) and array.width > 3:
                yield {"jsonld": "ItemList.itemListElement"}, array.weight
            continue
        keys = {
            key
            for record in spread(array.records, _MAX_SAMPLED)
            if isinstance(record, dict)
            for key in record
        }
        if _SELDOM_RECORDS.search(words) or array.width < 3 or "name" not in map(meaning_of, keys):
            continue
        if piece.kind == "state":
            yield {"state": {"script": piece.name, "path": path}}, array.weight
        elif piece.kind == "script":
            yield {"css": 'script[type="application/json"]', "path": path}, array.weight
        elif re.fullmatch(r"[a-z][\w-]*", piece.name):
            yield {"css": f"[{piece.name}]::attr({piece.name})", "path": path}, array.weight


def _arrays(values: list[Any], path: Path = (), factor: float = 1, is_xml: bool = False) -> Iterator[_Array]:
    """The arrays of records at or below a path, given all the values that it leads to."""
    if len(path) > MAX_DEPTH or _NEVER_RECORDS.search(words_in(path[-1:])):
        return
    if len(values) == 1 and not is_xml and _is_keyed_by_id(values[0]):
        values, path = [list(values[0].values())], (*path, ANY_KEY)
    members = [each for value in values for each in (value if isinstance(value, list) else [value])]
    objects = [each for each in members if isinstance(each, dict)]
    if _SELDOM_RECORDS.search(words_in(path[-1:])):
        factor /= 20
    if any(isinstance(value, list) for value in values):
        records = objects or [each for each in members if isinstance(each, list)]
        if records and all(isinstance(each, dict) and isinstance(each.get("node"), dict) for each in records):
            records = objects = [each["node"] for each in records]
            path, factor = (*path, "node"), factor * 3
        if records:
            sample = spread(records, _MAX_SAMPLED)
            width = sum(1 for _ in _scalars(list(sample), 4)) / len(sample)
            weight = factor * len(records) * min(width, _FULL_WIDTH)
            is_usual = bool(_OFTEN_RECORDS.search(words_in(path)))
            if len(records) > 1 or not any(
                _holds_records(each) for each in records if is_xml or _is_thin(each)
            ):
                yield _Array(path, records, width, weight * (3 if is_usual else 1))
            # What a record holds, such as its variants, is a part of it. A mere group, such as a category, is not.
            if not (len(records) == 1 and is_xml) and not all(map(_is_thin, sample)):
                return
    children = defaultdict(list)
    for each in objects:
        for key, value in each.items():
            if isinstance(value, dict | list):
                children[key].append(value)
    for key, held in children.items():
        yield from _arrays(held, (*path, key), factor, is_xml)


def _is_thin(record: object) -> bool:
    return isinstance(record, dict) and sum(1 for _ in _scalars(record, 2)) <= 4


def _holds_records(record: object) -> bool:
    return isinstance(record, dict) and any(
        isinstance(each, list) and len(each) > 1 for each in record.values()
    )


def _is_keyed_by_id(value: object) -> bool:
    if (
        not isinstance(value, dict)
        or len(value) < 2
        or not all(isinstance(each, dict) for each in value.values())
    ):
        return False
    sample = spread(list(value.values()), _MAX_SAMPLED)
    keys = Counter(key for each in sample for key in each)
    are_alike = sum(count == len(sample) for count in keys.values()) >= max(2, len(keys) / 4)
    return are_alike and (len(value) > 4 or all(re.search(r"\d", key) for key in value))

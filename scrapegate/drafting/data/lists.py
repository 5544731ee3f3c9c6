"""Finds the records of a JSON response, an XML feed, a table, a file, or the state that a page embeds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from scrapegate.drafting.data.paths import ANY_KEY, MAX_DEPTH, Path, json_path, words_in, xml_as_data, xpath
from scrapegate.drafting.data.tables import FULL_WIDTH, FoundList, find_tables
from scrapegate.drafting.lists.main_list import says_it_is_a_product
from scrapegate.drafting.lists.markup_lists import ListDraft
from scrapegate.drafting.value_types import spread
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document
from scrapegate.page.files.document import may_be_a_file, open_table
from scrapegate.page.files.headers import ANY_TABLE
from scrapegate.page.jsonpath import JsonNode, follow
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
_NEVER_RECORDS = re.compile(
    r"\b(?:facets?|errors|warnings|included|includes|filters|aggregations|aggs|refinements|breadcrumbs?|pagination"
    r"|paging|sort|sorts|sorting|columns|headers|navigation|nav|footer|i n|translations|locales|experiments)\b"
)
_SELDOM_RECORDS = re.compile(
    r"\b(?:meta|links?|menus?|header|categor\w+|tags|images?|options|fields|related|recommend\w+|suggest\w+|similar"
    r"|featured|sponsored|ads|banners|languages|currencies|countries|config|settings|routes|reviews?|variants|specs)\b"
)
_OFTEN_RECORDS = re.compile(
    r"\b(?:data|results?|items?|records|hits|edges|nodes?|features|entry|products|rows|docs)$"
)


class _Array(NamedTuple):
    path: Path
    records: list[Any]
    # How many values a record has, on average.
    width: float
    weight: float


def find_data_lists(page: Document, examples: Sequence[ExampleValue]) -> list[ListDraft]:
    """The page's lists, best first. One that has the examples outranks all others, and a table an embedded list."""
    if page.kind == "html" and may_be_a_file(page.page.body):
        page = open_table(page.page, ANY_TABLE, page.locale, page.timezone, None)
    # The tables and lists of a product's page are its sizes, variants and neighbours.
    if page.problem or (page.kind == "html" and not examples and says_it_is_a_product(page)):
        return []
    find = {"json": _in_json, "xml": _in_xml}.get(page.kind, find_tables)
    found = list(find(page)) or list(_in_scripts(page))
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


def _in_json(page: Document) -> Iterator[FoundList]:
    for array in _arrays([page.json]):
        path = json_path(array.path)
        # The loader takes a path such as `section.rows` for a selector.
        items = path if may_have_columns(path) else f"$.{path}"
        yield FoundList(items, "the records", array.records, array.weight)


def _in_xml(page: Document) -> Iterator[FoundList]:
    if page.root is None or page.root.tag in ("urlset", "sitemapindex"):
        return
    for array in _arrays([xml_as_data(page.root)]):
        is_feed = array.path[-1:] in (("item",), ("entry",))
        if is_feed or len(array.records) > 1:
            path = f"//{xpath(array.path[-2:])}"
            items = path if len(page.query(path)) == len(array.records) else f"/*/{xpath(array.path)}"
            yield FoundList(items, "the records", array.records, array.weight)


def _in_scripts(page: Document) -> Iterator[FoundList]:
    pieces = [] if page.root is None or page.kind != "html" else embedded_json(page.root)
    for items, weight in {repr(each[0]): each for piece in pieces for each in _embedded(piece)}.values():
        listing = Listing.model_validate({"url": "https://example.com/", "items": items})
        try:
            records = [each.node for each in find_items(page, listing.items or "")]
        except UnreadablePage:
            continue
        if len(records) > 2:
            yield FoundList(items, "data in the page's scripts", records, weight)


def _embedded(piece: EmbeddedJson) -> Iterator[tuple[dict[str, Any], float]]:
    """A page embeds much else, such as menus and settings, so only named things with several values count."""
    for array in _arrays([piece.value]):
        path, words = json_path(array.path), words_in((piece.name, *array.path))
        if piece.kind == "jsonld":
            kinds = follow(JsonNode(piece.value), json_path((*array.path[:-1], "@type")))
            is_trail = all(each.value == "BreadcrumbList" for each in kinds)
            if array.path[-1:] == ("itemListElement",) and array.width > 3 and not is_trail:
                yield {"jsonld": "ItemList.itemListElement"}, array.weight
            continue
        keys = {
            key
            for record in spread(array.records, _MAX_SAMPLED)
            if isinstance(record, dict)
            for key in record
        }
        meanings = set(map(meaning_of, keys))
        is_thing = (
            array.width >= 3 and "name" in meanings and not meanings.isdisjoint(("id", "link", "price"))
        )
        # A path through an id leads to a part of one thing, and is gone tomorrow.
        if (
            not is_thing
            or _SELDOM_RECORDS.search(words)
            or _NEVER_RECORDS.search(words)
            or re.search(r"\d{5}", path)
        ):
            continue
        if piece.kind == "state":
            yield {"state": {"script": piece.name, "path": path}}, array.weight
        elif piece.kind == "script":
            yield {"css": 'script[type="application/json"]', "path": path}, array.weight
        elif re.fullmatch(r"[a-z][\w-]*", piece.name):
            yield {"css": f"[{piece.name}]::attr({piece.name})", "path": path}, array.weight


def _arrays(
    values: list[Any], path: Path = (), factor: float = 1, holder_width: float = 0
) -> Iterator[_Array]:
    """The arrays of records at or below a path, given all the values that it leads to.

    An array inside records is a part of them, as variants are, unless they are mere groups of wider ones.
    """
    words = words_in(path[-1:])
    if len(path) > MAX_DEPTH or _NEVER_RECORDS.search(words):
        return
    factor /= 20 if _SELDOM_RECORDS.search(words) else 1
    if len(values) == 1 and _is_keyed_by_id(values[0]):
        values, path = [list(values[0].values())], (*path, ANY_KEY)
    if len(values) == 1 and isinstance(parts := values[0], list) and list(map(type, parts)) == [dict, list]:
        values, path = [parts[1]], (*path, 1)  # the paging, and then the records
    members = [each for value in values for each in (value if isinstance(value, list) else [value])]
    objects = [each for each in members if isinstance(each, dict)]
    if objects and all(isinstance(each.get("node"), dict) for each in objects):
        objects, path = [each["node"] for each in objects], (*path, "node")
    sample = spread(objects, _MAX_SAMPLED)
    own = [key for each in sample for key, value in each.items() if _is_one_value(value)]
    meanings = set(map(meaning_of, set(own)))
    is_array = any(isinstance(value, list) for value in values)
    rows = [each for each in members if isinstance(each, list)]
    records: list[Any] = list(objects or rows) if is_array else []
    is_usual = bool(_OFTEN_RECORDS.search(words_in(path)))
    # An array of one, such as a feed's channel, is most often a wrapper.
    are_records = len(records) > 1 or bool(records and is_usual)
    own_width = len(own) / len(sample) if are_records and sample else holder_width
    inner = [
        array
        for key, held in _containers(objects).items()
        # Whatever has a price is no group, and the images and reviews of one product are no listing.
        if not (are_records and "price" in meanings)
        and not ({"id", "name"} <= meanings and _SELDOM_RECORDS.search(words_in((key,))))
        for array in _arrays(held, (*path, key), factor, own_width)
    ]
    tried = spread(records, _MAX_SAMPLED)
    if records and (width := sum(1 for _ in _scalars(list(tried), 5)) / len(tried)) > holder_width:
        is_group = any(
            len(array.records) >= len(records)
            for array in inner
            if array.weight > factor * len(array.records)
        )
        weight = factor * len(records) * min(max(own_width, 1) if is_group else width, FULL_WIDTH)
        yield _Array(path, records, width, weight * (3 if is_usual else 1 if are_records else 0.1))
    yield from inner


def _containers(objects: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """The arrays and objects that these objects have under each key."""
    held = defaultdict(list)
    for each in objects:
        for key, value in each.items():
            if isinstance(value, dict | list):
                held[key].append(value)
    return held


def _is_one_value(value: object) -> bool:
    member = value[0] if isinstance(value, list) and len(value) == 1 else value
    return not isinstance(member, dict | list)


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

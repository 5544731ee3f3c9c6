"""A column that is read at once has exactly the results that the ladder gives for each of its cells."""

import random
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapegate.extraction.cells import FileCells, JsonCells
from scrapegate.extraction.columns import read_column
from scrapegate.extraction.given_fields import _Cell
from scrapegate.extraction.results import FieldColumn, Status
from scrapegate.page.document import Document
from scrapegate.page.files.document import TableDocument
from scrapegate.page.files.table import BadCell, Table
from scrapegate.page.jsonpath import JsonNode, follow
from scrapegate.page.response import Page
from scrapegate.source.fields import FieldSpec

# A cell is written by one of these, with a digit for each #. Cells of one column are alike, which is the risk.
NUMBERS = """
|#|###|-###|+##|#.#|#.##|##.##|-#.##|#.###|##.###|#,###|#,##|###.0|#.######|.##|,#|#,###.##|#.###,##
|#,##,###|# ###|#\xa0###,##|#'###.##|#.###.###|(#.##)|(##)|##-|#e#|#.#E+1#|#e-0#|#################
|###################|9223372036854775###|##.###############|####################################.##|２#.#
|#٣|#\u200b#|#.#\u200b|\0#| #.### |#\n#|9,223,372,036,854,775,###|##.0|#.00|€# 0€"""
AMOUNTS = """
|$#.##|$#.###|-$#.##|£#,###|£#.##|#,## €|#.### €|#.###,-|##p|#.#p|##¢|GBp ###|USD #.##|USD#|¥#,###
|R$ #,##|# €##|$#⁹⁹|from $#|$#.#M|#.# kg|#,### g|m#|lot#|# m2|#½|#%|€# #€|kr.#|Rs.#,###|$.##|– #|x#|A-#"""
MOMENTS = """
|20##-0#-1#|####-##-##|2024-02-2#T0#:##|2024-0#-1#T1#:3#:0#|2024-01-1#T10:00:0#Z|2024-01-1# 10:00:0#.###Z
|2024-01-1#T10:00:00.00#00##+0#:#0|2024-01-1#T0#:00:00-0#:00|2024-01-1# 10:00-1#:00|2024-01-1#T10:00-0#00
|#999-12-31T23:00:00-0#|2024-01-1#T2#:00:00,#|2024010#|2024-W0#-1|2024-01-1#t10:00z|2024-01-1#x10:00
|0#/0#/2024|# days ago|# hours ago|2024-01-1#T100#|17########|1#########.#|17###########|#########
|##########|#############|-#########|17298##000|#######"""
LINKS = """
|https://a.example/p/#|HTTPS://A.example:443/#|http://a.example:8#/x?q=#|https://a.example:9999#/a|/p/#
|p/#/|../../#|//b.example/#|?p=#|/a/../#|/%2e/#|/é#|/ａ#|/a b#|/a#?|/a;b=#|https://a.example|http://#/a
|mailto:#@a.example|javascript:#|/a?key=__secret_#__|#|x#| /p/#|https://a.example/a\u0301#
|https://b#.example/#"""
TEXTS = """
|Kettle #|a  b #| a#|a#\n\nb|é#|e\u0301#|日本語 #|ＡＢ#|a\xadb#|\ud800#|\ufffd#|\u2028#|n/a|N/A|null|Null|-|?|
|  |{{#}}|{{#|#}}|tbd|__secret_#__|yes|No|in stock|https://schema.org/InStock|<b>#</b> &amp;|"#"\\|[#]
|['a', '#']|'=#|'#|\ufeffnull|/ｎull|PT#M"""
TEXTS += "|" + "long # " * 80 + "end|" + " " * 501 + "#|" + "x" * 16_001
WRITTEN = {
    name: re.split(r"\n?\|", patterns)[1:]
    for name, patterns in {
        "number": NUMBERS,
        "amount": AMOUNTS,
        "moment": MOMENTS,
        "link": LINKS,
        "text": TEXTS,
    }.items()
}
SUITS = {
    "text": ["text", "text", "number", "link"],
    "integer": ["number"],
    "decimal": ["number"],
    "money": ["number", "amount"],
    "quantity": ["number", "amount"],
    "date": ["moment"],
    "datetime": ["moment"],
    "url": ["link"],
    "boolean": ["text", "number"],
    "enum": ["text", "number"],
    "duration": ["text", "number"],
}
ODD = [
    None,
    None,
    True,
    False,
    0,
    1,
    Decimal("1.0"),
    Decimal("-0.0"),
    Decimal("1E+3"),
    [],
    {},
    [None],
    {"@value": 1},
]
ODD_IN_FILES = [
    1.0,
    0.1 + 0.2,
    1e22,
    float("nan"),
    float("inf"),
    date(2024, 1, 2),
    timedelta(hours=1),
    "#REF!",
]
ODD_IN_FILES += [datetime(2024, 1, 2, 3, tzinfo=UTC), BadCell("5", "it failed"), " 1.23457E+11 "]
UNITS = ["USD", "EUR", "JPY", "KWD", "GBp", "$", "kg", "p", "", None, 840, ["GBP"], {"@value": "EUR"}]

NUMBER_OPTIONS = [
    {"min": 5},
    {"min": -1, "max": 5},
    {"max": 200},
    {"number_format": "1.234,56"},
    {"number_format": "1,234.56"},
]
MOMENT_OPTIONS = [{"date_format": "unix"}, {"date_format": "unix_ms"}, {"min": "2024-01-15T00:00Z"}]
MOMENT_OPTIONS += [{"date_format": "%Y-%d-%mT%H:%M"}]
OPTIONS = {
    "text": [{"title": True}, {"list": True}, {"list": True, "ordered": False}],
    "integer": NUMBER_OPTIONS,
    "decimal": NUMBER_OPTIONS,
    "money": [
        *NUMBER_OPTIONS,
        {"currency": "GBP"},
        {"currency": "JPY"},
        {"minor_units": True},
        {"minor_units": 3},
    ],
    "quantity": [*NUMBER_OPTIONS, {"unit": "kg"}],
    "date": MOMENT_OPTIONS,
    "datetime": MOMENT_OPTIONS,
    "enum": [{"values": ["in_stock", "1"]}],
}
ANY_OPTIONS = [
    {"shape": r".*[1-5].*"},
    {"list": True},
    {"map": {"1": "2", "yes": None}},
    {"strip_html": True},
]
ANY_OPTIONS += [{"match": r"\d+"}, {"match": r"^(.+?)0*$"}, {"match": r"(?P<value>[\d.]+) ?(?P<unit>\D+)?"}]
ANY_OPTIONS += [{"cross_check": True}, {"prefer": "rendered"}, {"scope": "parent"}, {"not_named": "a"}]
PATHS = ["a", "a", "a", "b", "in.a", "in.a", "in[0].a", "a|b", "..a", "a[0]", "$", "lacking"]
LOCALES = [None, "en_US", "en_GB", "de_DE", "de_CH", "fr_FR", "es", "ja_JP", "en_IN"]
ZONES = ["UTC", "Europe/London", "Asia/Kathmandu", "Africa/Monrovia"]
URLS = [
    "https://shop.example/a/b?c=1",
    "http://Other.example:80//x/y;z",
    "",
    "https://a.example/__secret_1__/",
]


def some(draw, options, most):
    return {key: value for _ in range(draw.randint(0, most)) for key, value in draw.choice(options).items()}


def a_spec(draw, anchors):
    kind = draw.choice([*SUITS, "text", "money", "money", "datetime", "decimal"])
    written = {"type": kind, "anchors": anchors} | some(draw, OPTIONS.get(kind, [{}]), 2)
    if draw.random() < 0.3:
        written |= draw.choice(ANY_OPTIONS)
    if kind in ("money", "quantity") and draw.random() < 0.3:
        written["unit_from"] = [
            {next(iter(anchors[0])): "money", "scope": draw.choice([None, None, "page", "parent"])}
        ]
    own = [
        each for each in OPTIONS.get(kind, []) if not {"min", "max", "list", "title", "values"} & each.keys()
    ]
    if own and draw.random() < 0.2:
        anchors[-1] |= draw.choice(own)
    return FieldSpec.model_validate(written)


def cell_maker(draw, spec, odd):
    families = SUITS[spec.type] if draw.random() < 0.9 else list(WRITTEN)
    patterns = [draw.choice(WRITTEN[draw.choice(families)]) for _ in range(draw.randint(1, 3))]
    digits = draw.choice(["0123456789", "0001", "0012359"])
    odd_share, number_share = draw.choice([0, 0, 0.3]), draw.choice([0, 0, 0.5, 1])
    list_share = draw.choice([0.5, 1] if spec.is_list else [0, 0, 0, 0.1])

    def cell(depth=0):
        if depth < 2 and draw.random() < list_share / (1 + 20 * depth):
            return [cell(depth + 1) for _ in range(draw.randint(0, 3))]
        if draw.random() < odd_share:
            return draw.choice(odd)
        text = re.sub("#", lambda _: draw.choice(digits), draw.choice(patterns))
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) and draw.random() < number_share:
            return Decimal(text) if "." in text else int(text)
        return text

    return cell


def a_page(draw):
    fetched_at = datetime(2026, 3, draw.randint(1, 28), tzinfo=UTC)
    body = draw.choice([b"{}", b'{"a": "\xff"}'])
    return Page(body, draw.choice(URLS), "application/json", fetched_at, legacy_links=draw.random() < 0.2)


def assert_agree(spec, make_cells):
    at_once, one_by_one = make_cells(), make_cells()
    column = read_column(spec, at_once)
    expected = [one_by_one.read(spec, row) for row in range(len(one_by_one))]
    assert column.results() == expected
    assert at_once.document.timed == one_by_one.document.timed
    return column, expected


@settings(max_examples=100)
@given(st.integers(0, 2**64))
def test_the_pages_of_an_api_read_as_the_ladder_reads_them(seed):
    draw = random.Random(seed)
    anchors = [
        {"json": draw.choice(PATHS)} if draw.random() < 0.8 else {"column": draw.choice("aAb"), "loose": True}
        for _ in range(draw.choice([1, 1, 2, 3]))
    ]
    spec = a_spec(draw, anchors)
    cell, units = cell_maker(draw, spec, ODD), draw.sample(UNITS, 2)
    beside = dict.fromkeys(["currency", "priceCurrency", "unit", "money"], units) | {
        "fractionDigits": [0, 3, "x"]
    }
    share_beside, share_absent = draw.choice([0, 0.1, 0.5]), draw.choice([0, 0.3])

    def stating(members):
        return members | {
            key: draw.choice(own) for key, own in beside.items() if draw.random() < share_beside
        }

    def item():
        inner = stating({"a": cell()})
        inner = draw.choice([None, [inner], 5]) if draw.random() < share_absent / 3 else inner
        members = {"a": cell(), "b": cell(), "in": inner}
        return stating({key: each for key, each in members.items() if draw.random() >= share_absent})

    locales, zones = draw.sample(LOCALES, 2), draw.sample(ZONES, 2)
    columns, all_expected = [], []
    for _ in range(3):
        groups = [stating({"items": [item() for _ in range(draw.randint(0, 8))]}) for _ in range(2)]
        nodes = follow(JsonNode(stating({"groups": groups})), "groups.items")
        setting = a_page(draw), draw.choices(locales, [4, 1])[0], draw.choices(zones, [4, 1])[0]
        column, expected = assert_agree(spec, lambda: JsonCells(Document(*setting), nodes))  # noqa: B023
        columns.append(column)
        all_expected += expected
    assert FieldColumn.stack(columns).results() == all_expected


@settings(max_examples=100)
@given(st.integers(0, 2**64))
def test_the_rows_of_a_file_read_as_the_ladder_reads_them(seed):
    draw = random.Random(seed)
    spec = a_spec(
        draw,
        [{"column": draw.choice(["a", "a", "b", "twice", "lacking"])} for _ in range(draw.choice([1, 1, 2]))],
    )
    if draw.random() < 0.3:  # as `--rows` reads another program's file
        traits = {name: draw.random() < 0.5 for name in ("whole", "floated", "many", "exported")}
        anchors = tuple(_Cell.model_construct(**dict(anchor), **traits) for anchor in spec.anchors)
        spec = FieldSpec.model_construct(
            **{name: getattr(spec, name) for name in FieldSpec.model_fields} | {"anchors": anchors}
        )
    cell, units = cell_maker(draw, spec, [*ODD, *ODD_IN_FILES]), draw.sample(UNITS, 2)
    rows = [(cell(), cell(), cell(), cell(), draw.choice(units)) for _ in range(25)]
    table = Table([["a", "b", "twice", "twice", "money"]], rows)
    setting = a_page(draw), [table], draw.choice(LOCALES), draw.choice(ZONES)
    assert_agree(spec, lambda: FileCells(TableDocument(*setting), table, range(2, 25)))


@pytest.mark.parametrize(
    ("options", "body"),
    [
        ({"minor_units": True}, b'[{"v": 1250, "fractionDigits": 0}, {"v": 1251, "fractionDigits": 3}]'),
        ({"match": r"^(.+?)0*$"}, b'[{"v": 1.2990}, {"v": 1.298}]'),
        ({}, b'[{"currency": "EUR", "in": [{"v": 5}]}, {"currency": "GBP", "in": [{"v": 6}]}]'),
    ],
)
def test_amounts_of_one_shape_are_told_apart_by_what_surrounds_them(options, body):
    spec = FieldSpec.model_validate({"type": "money", "anchors": [{"json": "v"}], **options})
    document = Document(Page(body))
    nodes = follow(document.data, "..[v]")

    _, (one, other) = assert_agree(spec, lambda: JsonCells(document, nodes))

    assert (one.unit, len(one.text or "")) != (other.unit, len(other.text or ""))


@pytest.mark.parametrize("limit", [{"max": 5000}, {"min": 5}, {"shape": r"\d\.\d+|1\d+"}])
def test_a_limit_that_settles_one_number_as_thousands_or_a_fraction_settles_no_other(limit):
    spec = FieldSpec.model_validate({"type": "decimal", "anchors": [{"column": "v"}], **limit})
    nodes = [JsonNode({"v": text}) for text in ("1.500", "7.500")]

    _, results = assert_agree(spec, lambda: JsonCells(Document(Page(b"{}"), "de_DE"), nodes))

    assert {each.status for each in results} == {Status.FOUND, Status.AMBIGUOUS}


@pytest.mark.parametrize("date_format", ["%d/%m/%Y", "%m.%d.%Y %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%d-%m"])
def test_a_numeric_date_format_refuses_what_the_ladder_refuses(date_format):
    draw, kind = random.Random(0), "datetime" if "%H" in date_format else "date"
    parts = {"Y": "2024 2023 1999 0000 0999 3000 24", "m": "01 2 02 12 13 0", "d": "01 2 29 31 00"}
    parts |= {"H": "00 7 23 24", "M": "00 5 59 60", "S": "00 59 60 61"}
    texts = [re.sub("%(.)", lambda at: draw.choice(parts[at[1]].split()), date_format) for _ in range(150)]
    spec = FieldSpec.model_validate({"type": kind, "date_format": date_format, "anchors": [{"json": "v"}]})

    _, results = assert_agree(
        spec, lambda: JsonCells(Document(Page(b"{}")), [JsonNode({"v": text}) for text in texts])
    )

    assert {each.status for each in results} == {Status.FOUND, Status.MALFORMED}


FEEDS = {
    "id": ({}, lambda n: n),
    "code": ({}, lambda n: f"SKU-{n}"),
    "name": ({}, lambda n: f"Théière 日本 {n}"),
    "description": ({}, lambda n: f"Line {n}.\n\n" + "More\xa0words. " * 99),
    "shaped": ({"shape": r"A\d+"}, lambda n: f"A{n}"),
    "count": ({"type": "integer", "min": 0}, lambda n: n),
    "sparse": ({"type": "integer"}, lambda n: n if n % 3 else None),
    "latitude": ({"type": "decimal"}, lambda n: Decimal(f"-0.0{n}")),
    "decimal_text": ({"type": "decimal"}, lambda n: f"{n}.50"),
    "price": ({"type": "money", "currency": "GBP"}, lambda n: Decimal(n) / 100),
    "shown_price": ({"type": "money"}, lambda n: f"£{n:,}.99"),
    "cents": ({"type": "money", "currency": "USD", "minor_units": True}, lambda n: n),
    "weight": ({"type": "quantity"}, lambda n: f"{n} kg"),
    "flag": ({"type": "boolean"}, lambda n: n % 2 == 0),
    "status": ({"type": "enum"}, lambda n: f"state {n % 3}"),
    "day": ({"type": "date"}, lambda n: str(date(2000, 1, 1) + timedelta(n))),
    "utc": ({"type": "datetime"}, lambda n: f"2024-01-02T03:04:05.{n}Z"),
    "offset": ({"type": "datetime"}, lambda n: f"{date(2000, 1, 1) + timedelta(n)}T03:04:05+05:30"),
    "formatted": ({"type": "datetime", "date_format": "%d/%m/%Y %H:%M"}, lambda n: f"3/04/{n} 10:00"),
    "epoch": ({"type": "datetime", "date_format": "unix_ms"}, lambda n: 1_700_000_000_000 + n),
    "absolute": ({"type": "url"}, lambda n: f"https://cdn.example/p/{n}.jpg?w=1"),
    "relative": ({"type": "url"}, lambda n: f"/p/{n}"),
    "tags": ({"type": "list[text]"}, lambda n: ["new", f"tag {n}"]),
    "matched": ({"type": "integer", "match": r"^id-(\d+)$"}, lambda n: f"id-{n}"),
}


@pytest.mark.parametrize("name", FEEDS)
@pytest.mark.parametrize("layout", ["nested", "second_anchor", "file"])
def test_the_ladder_reads_only_a_few_cells_of_a_plain_column(name, layout):
    options, make = FEEDS[name]
    values, page = [make(n) for n in range(1101, 1161)], Page(b"{}", "https://shop.example/api")
    if layout == "file":
        table, anchors = Table([["v"]], [(value,) for value in values]), [{"column": "v"}]
        cells = FileCells(TableDocument(page, [table], "en_GB"), table, range(len(values)))
    else:
        anchors = [{"json": "old"}] * (layout == "second_anchor") + [{"json": "in.v"}]
        cells = JsonCells(Document(page, "en_GB"), [JsonNode({"in": {"v": value}}) for value in values])
    spec = FieldSpec.model_validate({"anchors": anchors, **options})
    by_ladder, read = [], cells.read
    cells.read = lambda spec, row: by_ladder.append(row) or read(spec, row)

    results = read_column(spec, cells).results()

    assert results == [read(spec, row) for row in range(len(values))]
    assert [each.status is Status.FOUND for each in results] == [value is not None for value in values]
    assert len(by_ladder) <= 5


def test_a_later_page_needs_no_ladder_for_the_currencies_and_shapes_of_an_earlier_one():
    spec = FieldSpec.model_validate({"type": "money", "anchors": [{"json": "price"}]})

    def page(start):
        items = [{"price": n, "currency": ["EUR", "USD"][n % 2]} for n in range(start, start + 20)]
        document = Document(Page(msgspec.json.encode(items)))
        return JsonCells(document, follow(document.data, "$"))

    read_column(spec, page(100))
    later = page(200)
    later.read = None

    assert [(each.text, each.unit) for each in read_column(spec, later).results()[:2]] == [
        ("200", "EUR"),
        ("201", "USD"),
    ]

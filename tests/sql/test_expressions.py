"""Derived fields, `where` and `rules`, on one page's records."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from scrapegate import extract, extract_items, load_source
from scrapegate.errors import SourceConfigError
from scrapegate.extraction.conditions import run_sql_on_records

TYPES = {
    "name": "text", "price": "money", "list_price": "money", "count": "integer", "weight": "quantity",
    "tare": "quantity", "size": "decimal", "tags": "list[text]", "sizes": "list[decimal]", "day": "date",
    "at": "datetime", "takes": "duration", "order": "integer", 'odd "name"': "text",
}  # fmt: skip
ROW = {
    "name": "Boot", "price": "£24.50", "list_price": "£30.00", "count": 3, "weight": "2 kg", "tare": "500 g",
    "size": "9.5", "tags": ["a", "b"], "sizes": ["1.5", "2"], "day": "2026-11-01", "at": "2026-11-01T10:00+02:00",
    "takes": "PT1H30M", "order": 7, 'odd "name"': "x",
}  # fmt: skip


@pytest.fixture
def load(tmp_path):
    def load(derived=None, **settings):
        fields = {
            name: {"type": kind, "anchors": [{"json": f"c{at}"}]}
            for at, (name, kind) in enumerate(TYPES.items())
        }
        listing = {"url": "https://shop.example/", "items": {"json": "items"}}
        source = {"locale": "en_GB", "listing": listing, "fields": fields | (derived or {})} | settings
        (path := tmp_path / "shop.yaml").write_text(json.dumps(source))
        return load_source(path)

    return load


def read(source, *changes):
    items = [{f"c{at}": value for at, value in enumerate((ROW | each).values())} for each in changes or [{}]]
    return extract_items(source, json.dumps({"items": items}), content_type="application/json")


def shown(result):
    if result.text is None:
        return f"{result.status}: {result.note}"
    return " ".join(filter(None, (result.type, result.text, result.unit)))


VALUES = {
    "list_price - price": "money 5.50 GBP",
    "price * 1.2": "money 29.40 GBP",
    "PRICE / weight": "money 12.25 GBP",
    "price / count * 3": "money 24.50 GBP",
    "price / count": "money 8.1666666667 GBP",
    "(1 - 80 / 100) * 100": "decimal 20",
    "round(100 * (list_price - price) / list_price, 1)": "decimal 18.3",
    "59.97 / count = 19.99": "boolean true",
    "CASE WHEN count > 5 THEN round(price / count) ELSE price END": "money 24.50 GBP",
    "least(round(price * count), price, 30.125)": "money 24.50 GBP",
    "coalesce(count + 1, 0)": "integer 4",
    "coalesce(trim('007'), name)": "text 007",
    "if(contains(name, 'B'), starts_with(name, 'B'), false)": "boolean true",
    "round(price * count) < 74.4 AND round(price * count) BETWEEN 73.6 AND 74.4": "boolean true",
    "round(price * count) IN (74.4, 1) OR round(price * count) = 74.4": "boolean false",
    "round(price * count) BETWEEN 74.2 AND 75": "boolean false",
    "round(price * count) + 0.25": "money 74.25 GBP",
    "nullif(round(price * count), 74.4) % 1.5": "money 0.50 GBP",
    "weight * count": "quantity 6 kg",
    "weight * weight": "quantity 4 kg²",
    "name.lower() || '-' || size || '-' || price": "text boot-9.5-24.50",
    "price_unit": "text GBP",
    "[upper(x) for x in tags]": 'list[text] ["A","B"]',
    "list_sum(sizes)": "decimal 3.5",
    "day > '2026-01-01' AND name IN ('Boot', 'Hat')": "boolean true",
    "day + 30": "date 2026-12-01",
    '"at" + takes': "datetime 2026-11-01T09:30:00+00:00 +00:00",
    "takes / 2": "duration PT45M",
    '"order" + len("odd ""name""") -- a comment': "integer 8",
    "CASE tare_unit WHEN 'kg' THEN tare WHEN 'g' THEN tare / 1000 END": "quantity 0.5",
    "CASE tare_unit WHEN 'g' THEN price / tare * 1000 END": "money 49.00 GBP",
    "CASE price_unit WHEN 'GBP' THEN price END": "money 24.50 GBP",
    "\"at\" AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Paris'": "datetime 2026-11-01T09:00:00 unknown",
    "lpad(count::VARCHAR, count, '0') || repeat('*', count) || len(range(count))": "text 003***3",
    "strptime(concat(day, ' 9'), '%Y-%m-%d %H')::DATE": "date 2026-11-01",
    "weight - tare": "ambiguous: it mixes kg and g",
    "nullif(count, 3)": "missing: the SQL gives no value",
}


def test_expressions_get_their_types_units_and_exact_values(load):
    [record] = read(load({f"d{at}": {"sql": sql} for at, sql in enumerate(VALUES)}))
    assert {sql: shown(record[f"d{at}"]) for at, sql in enumerate(VALUES)} == VALUES


def test_a_result_goes_through_the_fields_own_type(load):
    source = load(
        {
            "twice": {"sql": "saving * 2"},
            "saving": {"type": "money", "sql": "list_price - price", "max": 10},
            "half": {"type": "integer", "sql": "count / 2"},
            "euros": {
                "type": "money",
                "currency": "EUR",
                "sql": "CASE price_unit WHEN 'GBP' THEN price * 2 END",
            },
            "midnight": {"type": "datetime", "sql": "day"},
            "mislabelled": {"type": "money", "currency": "EUR", "sql": "price"},
        }
    )
    first, second = read(source, {}, {"list_price": "£50", "count": 4})
    assert [shown(first[name]) for name in ("twice", "euros")] == ["money 11.00 GBP", "money 49.00 EUR"]
    assert first["midnight"].text == "2026-11-01T00:00:00"
    assert first["saving"].raw == "list_price = 30.00 GBP, price = 24.50 GBP"
    assert (first["half"].status, second["half"].value) == ("malformed", 2)
    assert shown(first["mislabelled"]).startswith("ambiguous: it is in GBP, not EUR")
    assert shown(second["saving"]) == "malformed: 25.50 is above max, 10"
    assert shown(second["twice"]) == "malformed: saving is malformed"


def test_a_gap_gives_a_gap_unless_the_expression_handles_a_missing_input(load):
    expressions = [
        "CASE WHEN list_price > 20 THEN 'dear' ELSE 'cheap' END",
        "greatest(price, list_price)",
        "coalesce(list_price, price)",
        "CASE WHEN list_price IS NULL THEN 0 ELSE list_price END",
        "concat(name, coalesce(list_price, price))",
    ]
    source = load({f"d{at}": {"sql": sql} for at, sql in enumerate(expressions)})
    records = read(source, {"list_price": None}, {"list_price": "soon"}, {"list_price": None, "price": None})
    missing, malformed, both = ([shown(each[f"d{at}"]) for at in range(5)] for each in records)
    gap = "missing: list_price is missing"
    assert missing == [gap, gap, "money 24.50 GBP", "money 0", "text Boot24.50"]
    assert malformed == ["malformed: list_price is malformed"] * 5
    assert both[4] == gap


def test_one_rows_error_or_currency_does_not_touch_its_neighbours(load):
    source = load({"share": {"sql": "(list_price - price) / count"}, "number": {"sql": "name::INTEGER"}})
    records = read(source, {"count": 0}, {"count": 2, "name": "12"}, {"price": "€5"}, {"name": "O'Neil; --"})
    assert [each["share"].status for each in records] == ["malformed", "found", "ambiguous", "found"]
    assert [each["number"].value for each in records] == [None, 12, None, None]
    assert records[2]["share"].note == "it mixes GBP and EUR"


def test_a_page_cannot_ask_for_a_huge_value(load):
    records = read(load({"stars": {"sql": "len(repeat('*', count))"}}), {}, {"count": 400_000_000})
    assert [each["stars"].value for each in records] == [3, None]


def test_the_library_gives_the_url_and_the_day_of_the_fetch(load):
    source = load({"origin": {"sql": "concat_ws(' ', _url, _day, _tile IS NULL)"}}, timezone="Asia/Tokyo")
    record = extract(source, "{}", "https://shop.example/1", fetched_at=datetime(2026, 11, 1, 20, tzinfo=UTC))
    assert record["origin"].value == "https://shop.example/1 2026-11-02 true"
    assert record.keys() == source.fields.keys()


def test_a_page_of_one_record_gets_its_derived_fields(load):
    page = json.dumps({"c1": "£4", "c2": "£5"})
    assert shown(extract(load({"saving": {"sql": "list_price - price"}}), page)["saving"]) == "money 1 GBP"


@pytest.mark.parametrize(
    ("where", "reasons"),
    [
        ("price < 40", [None, "where", "where_undecided", "where_undecided"]),
        ("price < 40 OR price IS NULL", [None, "where", None, "where_undecided"]),
        ("price < 40 AND price IS NOT NULL", [None, "where", "where", "where_undecided"]),
        ("(price >= 40) IS NOT TRUE", [None, "where", None, "where_undecided"]),
        ("price < 40 AND price_status = 'found'", [None, "where", "where", "where"]),
        ("if(price_status = 'missing', true, coalesce(price, 99) < 40)", [None, "where", None, "where"]),
        ("NOT (price >= 40 AND count > 5)", [None] * 4),
        ("price < 40 AND count > 5", ["where"] * 4),
    ],
)
def test_where_has_three_values(load, where, reasons):
    source = load(where=where)
    found = exclusions(source, read(source, {}, {"price": "£50"}, {"price": None}, {"price": "soon"}))
    assert [each and each.reason for each in found] == reasons
    if where == "price < 40":
        assert "Add `OR price IS NULL` to keep such rows" in found[2].detail


def exclusions(source, records):
    return run_sql_on_records(source, records, [""] * len(records), None)


def test_only_a_rule_that_is_false_is_broken(load):
    source = load(rules={"below_list": "price <= list_price"})
    records = read(source, {"price": "£31"}, {}, {"list_price": None}, {"price": "€31"})
    broken, *others = exclusions(source, records)
    assert others == [None] * 3
    assert broken == (
        "below_list",
        "It breaks the rule below_list, `price <= list_price`: price = 31 GBP, list_price = 30.00 GBP.",
    )


MISTAKES = {
    "prise < 40": "'prise' is no field. Did you mean price?",
    "price <": "it is not SQL",
    "": "it is not SQL",
    "order > 1": 'Write the field order in double quotes, as "order"',
    "price": "must be true or false",
    "true, false": "it must be one expression",
    "true; SELECT 1": "it must be one expression",
    "true FROM 'shop.yaml'": "it must be one expression",
    "true UNION SELECT false": "it must be one expression",
    "name IN (SELECT * FROM read_csv('shop.yaml'))": "cannot have a subquery",
    "price < avg(price)": "cannot have an aggregate",
    "row_number() OVER () = 1": "cannot have a window function",
    "unnest(tags) = 'a'": "cannot have unnest",
    "random() < 0.5": "not the same in every run",
    "day < now()": "not the same in every run",
    "day < current_date": "not the same in every run",
    "age(day) > takes": "not the same in every run",
    "name = getenv('HOME')": "not the same in every run",
    "name = current_setting('TimeZone')": "not the same in every run",
    "day > '2026-13-45'": "does not suit its place",
    "day > DATE '1 May' OR true": "does not suit its place",
    "regexp_matches(lower(name), '(')": "does not suit its place: missing )",
    "date_diff('dya', day, day) = 0": '"dya" not recognized',
    "price_status IN ('found', 'mising')": "price_status is never 'mising'. Did you mean missing?",
    "'a' = ANY(tags)": "write `'sale' IN tags`",
    "list_filter(tags, x -> x = 'a') = []": "Write `lambda x: ...`",
    "lowr(name) = 'a'": "DuckDB refuses it",
    "name + 1 > 2": "(name is text)",
}


def test_mistakes_are_found_when_the_file_loads(load):
    for some in (list(MISTAKES)[:15], list(MISTAKES)[15:]):
        with pytest.raises(SourceConfigError) as error:
            load(rules={f"r{at}": sql for at, sql in enumerate(some)})
        for at, sql in enumerate(some):
            [line] = [each for each in str(error.value).splitlines() if f"rules.r{at}:" in each]
            assert MISTAKES[sql] in line


@pytest.mark.parametrize(
    ("derived", "settings", "message"),
    [
        ({"a": {"sql": "b + 1"}, "b": {"sql": "a + 1"}}, {}, "needs its own value (a uses b uses a)"),
        ({"a": {"type": "date", "sql": "price"}}, {}, "it gives money, but the type is date"),
        ({"a": {"sql": "{'x': 1}"}}, {}, "which no field can hold"),
        ({"a": {"sql": "1", "anchors": [{"css": "h1"}]}}, {}, "no use for `anchors`"),
        (
            {"a": {"type": "enum", "values": ["new"], "sql": "name"}},
            {"where": "a = 'New'"},
            "a is never 'New'",
        ),
        ({}, {"rules": {"key": "true"}}, "a word of your own"),
    ],
)
def test_mistakes_in_fields_and_names(load, derived, settings, message):
    with pytest.raises(SourceConfigError) as error:
        load(derived, **settings)
    assert message in str(error.value)


def test_a_comma_that_yaml_takes_for_its_own_is_named(tmp_path):
    (path := tmp_path / "shop.yaml").write_text("fields:\n  price: {}\n  third: {sql: round(price / 3, 2)}")
    with pytest.raises(SourceConfigError, match=r"fields.third: .* Put the value that has one in quotes"):
        load_source(path)


def test_a_derived_fields_definition_follows_its_inputs(load):
    def definition(**price):
        fields = {
            "price": {"type": "money", "anchors": [{"json": "b"}]} | price,
            "twice": {"sql": "price * 2"},
        }
        return load(fields).field_info["twice"].definition

    assert definition() == definition(required=True) != definition(currency="EUR")


@pytest.mark.slow
def test_a_source_without_sql_does_not_import_duckdb():
    program = "import sys, scrapegate; scrapegate.extract('product', '<h1>A</h1>'); assert 'duckdb' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)

"""A file of rows reads the same in each format, and its values stay exact."""

import gzip
import io
import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.publishing import saved_rows
from tests.given.harness import give, lines, products, read

ROWS = [{"id": "a", "name": 'Café; "x"', "price": 24.5}, {"id": "b", "name": None, "price": 1299}]
CSV = 'id,name,price\na,"Café; ""x""",24.5\nb,,1299\n'


def written(write):
    write(pd.DataFrame(ROWS), out := io.BytesIO())
    return out.getvalue()


FILES = {
    "plain.jsonl": lines(ROWS),
    "no_last_newline.jl": lines(ROWS).rstrip(),
    "notepad.jsonl": b"\xef\xbb\xbf" + lines(ROWS).replace(b"\n", b"\r\n\r\n"),
    "powershell.jsonl": lines(ROWS).decode().encode("utf-16"),
    "array.json": json.dumps(ROWS, indent=2).encode(),
    "packed.jsonl.gz": gzip.compress(lines(ROWS), mtime=0),
    "misnamed.csv": lines(ROWS),
    "plain.csv": CSV.encode(),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "excel.csv": 'ID;Name;Price\r\na;"Café; ""x""";24.5\r\nb;;1299\r\n;;\r\n'.encode("cp1252"),
    "frame.parquet": written(pd.DataFrame.to_parquet),
    "frame.xlsx": written(pd.DataFrame.to_excel),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_reads_the_same(world, name):
    found = read(world, "name: {}, price: {type: decimal}", FILES[name], name, "locale: en_GB")
    assert [(row["id"], row["name"], Decimal(row["price"])) for row in found] == [
        ("a", 'Café; "x"', Decimal("24.5")),
        ("b", "missing", 1299),
    ]


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("cut.json", json.dumps(ROWS).encode()[:-1], "cut off, or is no valid JSON array"),
        ("appended.json", json.dumps(ROWS).encode() * 2, "-o in place of -O"),
        ("indented.json", json.dumps(ROWS[0], indent=2).encode(), "on a line of its own: line 1"),
        ("cut.parquet", FILES["frame.parquet"][:-20], "cut off, or is no valid Parquet"),
        ("cut.jsonl.gz", FILES["packed.jsonl.gz"][:-9], "cut off, or is no valid gzip"),
        ("page.csv", b"<!doctype html><p>Sign in", "none of JSON Lines"),
        ("other.csv", b"a,b\n1,2\n", "lacks the header 'sku'"),
        ("typo.jsonl", b'{"sku": "a", "prise": 1}\n', "no column 'price', and the nearest is 'prise'"),
    ],
)
def test_a_wrong_file_is_refused_before_anything_is_stored(fed, name, body, cause):
    with pytest.raises(UsageError, match="Nothing was stored") as raised:
        give(fed, 1, body, name)
    assert cause in str(raised.value)
    assert not [*fed.project.store.objects("archive"), *fed.project.store.objects("ledgers")]


def test_numbers_in_json_stay_exact(world):
    body = (
        b'{"id": 7.0, "n": 9007199254740993, "d": 0.10000000000000000001}\n'
        b'{"id": 123456789012345678901234, "n": 3.0, "d": NaN}\n'
        b'{"id": 1.2345678901234568e+18, "n": 3.5, "d": "1,299.50"}\n'
    )
    assert read(world, "n: {type: integer}, d: {type: decimal}", body, settings="locale: en_GB") == [
        {"id": "7", "n": "9007199254740993", "d": "0.10000000000000000001"},
        {"id": "123456789012345678901234", "n": "3", "d": "missing"},
        {"id": "malformed", "n": "malformed", "d": "1299.50"},
    ]


def test_a_text_that_the_locale_and_a_program_read_differently_is_not_guessed(world):
    rows = [{"id": n, "d": d} for n, d in enumerate(["1.299,00 €", "24.50", "1.299", 1.299])]
    found = read(world, "d: {type: decimal}", rows, settings="locale: de_DE")
    assert [row["d"] for row in found] == ["1299.00", "24.50", "ambiguous", "1.299"]


def test_lists_nested_values_units_and_links(world):
    fields = """name: {}, tags: {type: text, list: true}, price: {type: money}, image: {type: url},
      brand: {anchors: [{json: maker.name}]}, size: {anchors: [{column: Shoe size}]}"""
    row = {
        "id": ["a"],
        "name": ["Boot"],
        "tags": ["x", "y"],
        "price": [5],
        "currency": "EUR",
        "image": "/a.png",
    }
    row |= {"maker": {"name": "Acme"}, "shoe size": 9, "url": "https://shop.example/p/a"}
    first, second = read(world, fields, [row, {"id": "b", "name": ["One", "Two"], "image": "/b.png"}])
    assert first == {
        "id": "a",
        "name": "Boot",
        "tags": '["x","y"]',
        "price": "5 EUR",
        "image": "https://shop.example/a.png",
        "brand": "Acme",
        "size": "9",
    }
    assert (second["name"], second["image"]) == ("ambiguous", "malformed")
    assert world.sql("SELECT _url FROM records ORDER BY id") == [(row["url"],), ("rows:items.jsonl#line=2",)]


FRAME = pd.DataFrame(
    {
        "id": [1, 2],
        "n": [3, None],
        "f": np.array([19.99, np.nan], "float32"),
        "d": [Decimal("24.50"), None],
        "at": pd.to_datetime([datetime(2026, 11, 1, 9, tzinfo=UTC), None]).tz_convert("Europe/Paris"),
        "on": [date(2026, 11, 1), None],
        "took": [timedelta(minutes=90), pd.NaT],
        "ok": pd.array([False, None], "boolean"),
        "tags": [np.array(["x"]), None],
    }
)


@pytest.mark.parametrize(
    "rows",
    [
        FRAME.set_index("id"),
        FRAME.assign(mixed=[1, "sold out"]),
        pa.Table.from_pandas(FRAME),
        ({name: FRAME[name].array[at] for name in FRAME} for at in FRAME.index),
    ],
    ids=["indexed", "mixed", "arrow", "dicts"],
)
def test_a_program_s_values(world, tmp_path, rows):
    fields = """n: {type: text}, f: {type: decimal}, d: {type: decimal}, at: {type: datetime}, "on": {type: date},
      took: {type: duration}, ok: {type: boolean}, tags: {list: true}"""
    path = saved_rows(rows, tmp_path)
    first, second = read(world, fields, path.read_bytes(), path.name)
    at = "2026-11-01T10:00:00+01:00 +01:00"
    assert list(first.values()) == ["1", "3", "19.99", "24.50", at, "2026-11-01", "PT1H30M", "false", '["x"]']
    assert list(second.values()) == ["2", *["missing"] * 8]


@pytest.mark.slow
@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_our_own_export_reads_back(world, tmp_path, format):
    world.write("""
        locale: de_DE
        key: sku
        fields:
          sku: {anchors: [{column: code}], match: 'SKU (.*)'}
          name: {}
          price: {type: money}
          weight: {type: quantity}
          tags: {list: true}
          seen: {type: datetime}
          took: {type: duration}
    """)
    values = {
        "name": "=1+1",
        "price": "1.299,50 €",
        "weight": "1,250 kg",
        "tags": ["a, b", "c"],
        "took": "PT90M",
    }
    rows = [values | {"code": f"SKU {n}", "seen": "2026-11-01T10:00:00+01:00"} for n in range(3)]
    give(world, 1, [*rows, {"code": "SKU gaps"}])
    query = "SELECT * EXCLUDE (_day, _url) FROM records ORDER BY sku"
    before, path = world.sql(query), tmp_path / f"export.{format}"
    assert world.cli("export", "shop", "--format", format, "--output", path).status == 0
    assert give(world, 2, path.read_bytes(), path.name).published
    assert world.sql(query) == before
    assert world.sql("SELECT count(*) FROM changes WHERE day = '2026-11-02'") == [(0,)]


def test_an_optional_column_that_is_lacking_is_warned_of(fed, capfd):
    rows = [{"sku": row["sku"], "price": row["price"], "product_name": "x"} for row in products()]
    assert give(fed, 1, rows).published
    assert "no column 'name', and the nearest is 'product_name'" in capfd.readouterr().err


@pytest.mark.parametrize("name", ["plain.jsonl", "array.json", "plain.csv", "frame.parquet"])
def test_extract_shows_how_a_file_would_be_read(world, tmp_path, name):
    world.write("fields: {id: {}, price: {type: decimal}}")
    (tmp_path / name).write_bytes(FILES[name])
    found = world.cli("extract", "shop", tmp_path / name, "--json").json
    assert [float(each["fields"]["price"]["value"]) for each in found] == [24.5, 1299]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_what_pandas_does_to_values_as_it_saves_them_is_undone(world, form):
    row = {"id": "a", "ean": 5012345678900, "ok": 1, "tags": ["x", "it's"], "maker": {"name": "Acme"}}
    frame = pd.json_normalize([row, {"id": "b"}]).assign(version=["1.0", "2.0"])
    getattr(frame, f"to_{form}")(out := io.BytesIO())
    fields = """ean: {}, ok: {type: boolean}, tags: {type: text, list: true}, version: {},
      brand: {anchors: [{json: maker.name}]}"""
    first = read(world, fields, out.getvalue(), f"frame.{form}")[0]
    assert list(first.values()) == ["a", "5012345678900", "true", '["x","it\'s"]', "1.0", "Acme"]

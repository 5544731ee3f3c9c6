from datetime import date

import pyarrow as pa

from scrapegate.resources.published.reader import StoredTable, open_reader
from scrapegate.resources.store.tables import Tables

DAY, LONG = date(2026, 11, 1), "日本\0é" * 200
# Text, tier, raw, and the raw that is stored.
CELLS = [
    ("24.50", 1, "24.50", None),
    ("24.50", 2, "£24.50", "£24.50"),
    (LONG, 1, LONG[:500], None),
    (LONG, 1, LONG[:499], LONG[:499]),
    (None, 1, "soon", "soon"),
    (None, None, None, None),
    ("derived", None, None, None),
    ("derived", None, "derived", "derived"),
]


def test_a_raw_text_that_repeats_its_value_is_not_stored_but_is_read_back(world):
    texts, tiers, raws, stored = map(list, zip(*CELLS, strict=True))
    rows = pa.table({"a.text": texts, "a.tier": pa.array(tiers, pa.int8()), "a.raw": raws})
    tables = Tables(world.project.store, "shop", "boots")

    tables.write(DAY, "id", rows)

    assert tables.parquet(DAY, "id").read()["a.raw"].to_pylist() == stored
    assert tables.read(DAY, "id") == rows
    with open_reader() as reader:
        [scan] = reader.scan_rows([StoredTable(tables, DAY, "id")])
        assert reader.fetch(f"SELECT {scan.column('a', 'raw')} {scan.from_clause}") == [
            (raw,) for raw in raws
        ]

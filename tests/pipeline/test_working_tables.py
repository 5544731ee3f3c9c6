"""A run writes a day's files in a second thread, and does not read back what it has at hand."""

import gc
from collections import Counter

import pyarrow as pa
import pytest

from scrapegate.resources.store.objects import StorageError, Store
from scrapegate.resources.store.tables import Tables
from tests.pipeline.harness import day


@pytest.fixture
def boots(world):
    world.edit("  hats: {category: hats}\n", "")
    world.shop.keep_only("boots", 6)
    return world


@pytest.mark.parametrize("failing", [1, 4], ids=["the rows", "the changes"])
def test_a_file_that_cannot_be_written_is_never_named_by_the_ledger(boots, monkeypatch, failing):
    put, written = Store.put, []

    def put_until_full(store, key, *arguments, **options):
        if key.startswith("tables/"):
            written.append(key)
            if len(written) == failing:
                raise StorageError("The disk is full.")
        put(store, key, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "put", put_until_full)
        result = boots.run(1)["boots"]
    assert str(result.error) == "The disk is full." and not result.published
    assert (boots.status().verdict, boots.status().published_day) == ("crashed", None)
    assert boots.reparse(1)[0].published and boots.status().published_rows == 6


def test_a_reparse_reads_each_old_table_once_and_no_new_one(boots, monkeypatch):
    old = [boots.run(number)["boots"].judged.verdict_ref.table for number in (1, 2, 3)]
    boots.edit("fields:\n", "fields:\n  title: {anchors: [{css: h1}]}\n")
    parquet, opened = Tables.parquet, Counter()

    def counted(tables, day, id):
        file = parquet(tables, day, id)
        opened[day, id] += 1
        return file

    monkeypatch.setattr(Tables, "parquet", counted)
    assert all(each.published for each in boots.reparse(1, 2, 3))
    assert opened == {(day(number), id): 1 for number, id in enumerate(old, 1)}


def test_a_day_leaves_no_table_for_the_garbage_collector(boots):
    """It counts objects and not bytes, so it would leave a large tile's rows in memory for long."""
    boots.run(1)
    boots.shop.stock["boots"]["B1"] = ("boots 1", "9.00")
    gc.collect()
    gc.disable()
    try:
        before = pa.total_allocated_bytes()
        assert boots.run(2)["boots"].published
        assert pa.total_allocated_bytes() == before
    finally:
        gc.enable()

"""The warehouse's table equals `records`, in DuckDB and in PostgreSQL."""

import json
import shutil
from decimal import Decimal

import pytest

from scrapegate.pipeline_assets.delivery.delivering import deliver
from scrapegate.resources.warehouse.dialects import DIALECTS
from tests.delivery.kinds import FIELDS, FULL, LISTS, publish
from tests.given.harness import FED, give, products

pytestmark = pytest.mark.slow


def test_every_type_and_odd_name_arrives_as_it_is(world, warehouse):
    odd = ["Unit Price", "unit_price", "unit-price", 'a "b", 50%s', "a__b", "größe", "select", "1st", "c0"]
    texts = {"sku": "C", "name": "\\.", "names_list": ["NULL", "a,b", "{x}", '"'], "takes": "PT0S"}
    publish(world, [FULL, {"sku": "B"}, texts], FIELDS | LISTS | dict.fromkeys(odd, "text"))
    warehouse.add_to_source()
    assert warehouse.deliver() == {"all": 3}
    assert warehouse.columns() == [row[0] for row in world.sql("DESCRIBE records")]
    assert warehouse.tables() == {"shop", "_scrapegate_shop"}
    assert warehouse.sql("SELECT schema_name FROM feeds._dlt_version") == [("scrapegate",)]
    assert warehouse.deliver() == {}


def test_a_role_needs_only_its_schema_and_grants_survive_a_new_column(world, postgres, monkeypatch):
    postgres.sql("CREATE ROLE loader LOGIN; CREATE ROLE analyst; CREATE SCHEMA feeds")
    postgres.sql("GRANT USAGE, CREATE ON SCHEMA feeds TO loader")
    monkeypatch.setenv("WAREHOUSE", postgres.url.replace("//dagster", "//loader"))
    world.run(1)
    postgres.deliver()
    postgres.sql("GRANT SELECT ON feeds.shop TO analyst")
    world.edit("  name:", "  title:")
    world.accept_edit()
    world.reparse(1)
    assert postgres.deliver() == {"boots": 20, "hats": 20}
    assert postgres.sql("SELECT has_table_privilege('analyst', 'feeds.shop', 'SELECT')") == [(True,)]


def test_a_tile_that_arrives_short_is_rolled_back(world, postgres):
    world.run(1)
    postgres.deliver()
    postgres.sql("CREATE RULE lose AS ON INSERT TO feeds.shop WHERE NEW.sku = 'H3' DO INSTEAD NOTHING")
    assert "did not take all the rows" in deliver(world.project, world.source, everything=True).error
    postgres.assert_equals_records()
    assert postgres.tables() == {"shop", "_scrapegate_shop"}


def test_names_that_postgres_would_cut_off_stay_distinct(world, postgres):
    publish(world, [FULL], {"sku": "text", "ц" * 40: "text"})
    postgres.add_to_source()
    assert deliver(world.project, world.source).sent.tiles == {"all": 1}
    assert [name[:29] for name in postgres.columns()[2:4]] == ["ц" * 28 + "_"] * 2
    assert deliver(world.project, world.source).sent.tiles == {}


def test_columns_follow_the_fields_and_views_and_own_columns_survive(world, warehouse):
    world.run(1)
    warehouse.deliver()
    warehouse.sql("CREATE VIEW feeds.prices AS SELECT sku, price FROM feeds.shop")
    world.shop.stock["hats"]["H0"] = ("hats 0", "20.5000001")
    world.run(2)
    warehouse.deliver()
    assert warehouse.sql("SELECT price FROM feeds.prices WHERE sku = 'H0'") == [(Decimal("20.5000001"),)]
    name = "  name: {type: text, anchors: [{jsonld: Product.name}, {css: h1}]}"
    number = "  size: {type: text, anchors: [{url: '(\\d+)$'}]}"
    for old, new in [(name, number), ("size: {type: text", "size: {type: integer")]:
        world.edit(old, new)
        world.accept_edit()
        world.reparse(1, 2)
        assert warehouse.deliver() == {"boots": 20, "hats": 20}
    assert warehouse.sql("SELECT sum(size) FROM feeds.shop") == [(380,)]
    warehouse.sql("ALTER TABLE feeds.shop ADD COLUMN mine TEXT")
    assert deliver(world.project, world.source).sent.tiles == {}
    assert "mine" in warehouse.columns()


def test_what_is_lost_in_the_warehouse_is_sent_again(world, warehouse):
    world.run(1)
    warehouse.deliver()
    warehouse.sql("DELETE FROM feeds.shop WHERE sku = 'H3'")
    assert warehouse.deliver() == {"hats": 20}
    for loss in (
        "ALTER TABLE feeds.shop DROP COLUMN name",
        "DROP TABLE feeds.shop",
        "DROP SCHEMA feeds CASCADE",
    ):
        warehouse.sql(loss)
        assert warehouse.deliver() == {"boots": 20, "hats": 20}
    warehouse.sql("UPDATE feeds.shop SET price = 0")
    assert world.cli("deliver", "--all", "--json").json[0]["rows"] == 40
    warehouse.assert_equals_records()


def test_with_overlap_a_key_moves_between_tiles_and_may_empty_one(world, warehouse):
    world.edit("hats: {category: hats}", "hats: {category: boots}\noverlap: true")
    world.run(1)
    assert warehouse.deliver() == {"boots": 20}
    world.go_to(2)
    world.stages([2], tiles=["hats"])
    assert warehouse.deliver() == {"boots": 0, "hats": 20}


def test_other_peoples_rows_are_left_alone(world, warehouse):
    world.run(1)
    warehouse.sql("CREATE SCHEMA feeds; CREATE TABLE feeds.shop AS SELECT 'boots' AS _tile")
    assert "scrapegate did not make it" in deliver(world.project, world.source).error
    assert warehouse.sql("SELECT * FROM feeds.shop") == [("boots",)]
    warehouse.sql("DROP TABLE feeds.shop")
    warehouse.deliver()
    warehouse.sql("INSERT INTO feeds.shop (sku, _tile) VALUES ('X', 'mine')")
    world.run(2)
    assert "Left alone: 1 row" in deliver(world.project, world.source).sentence
    other = world.path.read_text().replace("dataset: feeds", "dataset: feeds, table: shop")
    world.path.with_stem("other").write_text(other)
    assert "rows of the source shop" in deliver(world.project, world.project.source("other")).error
    assert warehouse.sql("SELECT count(*) FROM feeds.shop") == [(41,)]


def test_a_warehouse_with_only_dlts_types_gets_lists_and_intervals_as_text(world, postgres, monkeypatch):
    monkeypatch.delitem(DIALECTS, "postgres")
    for fields in [{"sku": "text", "count": "text"}, FIELDS | LISTS]:
        shutil.rmtree(world.project.home / "data", ignore_errors=True)
        publish(world, [FULL], fields)
        postgres.add_to_source()
        assert deliver(world.project, world.source).error == ""
    [(count, price, takes, counts)] = postgres.sql("SELECT count, price, takes, counts_list FROM feeds.shop")
    assert (count, price, takes) == (FULL["count"], Decimal("24.50"), "49:30:01.5")
    assert json.loads(counts) == [str(FULL["count"])]
    assert deliver(world.project, world.source).sent.tiles == {}


def test_an_incremental_tile_has_the_rows_of_earlier_days_too(world, warehouse):
    world.write(f"{FED}  n: {{type: integer}}\nincremental: {{new: {{field: n}}}}")
    warehouse.add_to_source()
    give(world, 1, products(20, n=1))
    assert warehouse.deliver() == {"all": 20}
    give(world, 2, products(38, n=2)[18:])
    assert warehouse.deliver() == {"all": 38}


def test_a_renamed_tile_leaves_no_rows_behind_and_a_new_store_deletes_none(world, duck):
    world.run(1)
    duck.deliver()
    world.edit("  hats: {", "  caps: {")
    assert world.cli("run").status == 0
    duck.assert_equals_records()
    shutil.rmtree(world.project.home / "data")
    assert "Left alone: 40 rows" in world.cli("deliver").out
    assert duck.sql("SELECT count(*) FROM feeds.shop") == [(40,)]

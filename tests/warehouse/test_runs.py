"""Which commands deliver, and what a failed delivery looks like."""

from urllib.parse import urlsplit

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill

import scrapegate
from scrapegate.errors import ScrapegateError, SourceConfigError
from scrapegate.pipeline_assets.defs.builder import build_definitions
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.pipeline_assets.delivery import delivering
from scrapegate.pipeline_assets.stages.run import Stage
from scrapegate.resources import clock
from scrapegate.resources.warehouse.credentials import masked
from tests.cluster.services import free_port
from tests.defs.harness import Dagster, only
from tests.given.harness import FED, products
from tests.pipeline.harness import product_page, redesigned
from tests.server import Server
from tests.warehouse.harness import PASSWORD

DELIVERED = dg.AssetKey(["shop", "delivered"])


def test_only_changed_tiles_are_sent_and_a_held_one_keeps_its_rows(world, duck):
    world.run(1, 2, 3)
    assert duck.deliver() == {"boots": 20, "hats": 20}
    assert duck.deliver() == {}
    world.shop.keep_only("boots", 5)
    assert world.run(4)["boots"].held
    assert duck.deliver() == {"hats": 20}


@pytest.mark.parametrize(
    ("section", "said"),
    [
        (
            "{destination: filesystem, credentials: x}",
            "cannot replace a tile atomically",
        ),
        (f"mysql://me:{PASSWORD}@localhost/db", "no postgresql:// URL"),
        (f"{{credentials: [{PASSWORD}]}}", "write a URL"),
        ("{destination: duckdb, credentials: {database: w.duckdb}}", "write the file's path"),
        ("{credentials: '${A}', table: 'a;b'}", "is no name"),
    ],
)
def test_a_wrong_section_is_refused_without_its_password(world, section, said):
    world.edit("key: sku", f"key: sku\ndeliver: {section}")
    with pytest.raises(SourceConfigError, match=said) as error:
        world.project.source("shop")
    assert PASSWORD not in str(error.value)


def test_what_is_missing_is_named(world, monkeypatch):
    ended = world.cli("deliver", "shop")
    assert ended.status == 2 and "shop has no warehouse" in ended.err
    world.edit("key: sku", "key: sku\ndeliver: ${WAREHOUSE}")
    assert "WAREHOUSE is not set" in world.cli("deliver").out
    monkeypatch.setenv("WAREHOUSE", "postgresql://127.0.0.1/db")
    monkeypatch.setattr(delivering, "find_spec", lambda name: None)
    assert "pip install 'scrapegate[deliver]'" in world.cli("deliver", "--json").json[0]["error"]


def test_a_duckdb_file_gets_its_folder_and_cannot_have_its_datasets_name(world, duck):
    world.edit("warehouse.duckdb", "out/feeds.duckdb")
    assert "Set another `dataset`" in world.cli("deliver").out
    world.edit("feeds.duckdb", "w.duckdb")
    assert world.cli("run", "--cause", "delivery.failed").status == 0
    assert (world.project.home / "out" / "w.duckdb").exists() and not world.server.hits()


def test_a_password_is_masked_wherever_a_driver_cuts_it():
    assert masked('no host "ss@db" for a@ss', "postgresql://me:a@ss@db/x") == 'no host "***@db" for ***'
    assert masked("db refused a/b", "postgresql://db/x?password=a%2Fb") == "db refused ***"
    assert masked("db refused 1234", {"host": "db", "password": 1234}) == "db refused ***"


@pytest.mark.slow
def test_a_failure_is_loud_undoes_nothing_and_is_caught_up_while_the_tile_is_held(
    world, postgres, monkeypatch
):
    with Server(lambda hit: "ok") as hook:
        monkeypatch.setenv("SCRAPEGATE_ALERTS", hook.url)
        world.run(1, 2)
        postgres.deliver()
        monkeypatch.setenv("WAREHOUSE", f"postgresql://me:{PASSWORD}@127.0.0.1:{free_port()}/db")
        world.go_to(3)
        failed, status = world.cli("run"), world.cli("status", "--json")
        assert (failed.status, status.status, status.json[-1]["cause"]) == (1, 1, "delivery.failed")
        assert "Could not deliver to feeds.shop in postgres" in failed.out and "refused" in failed.out
        assert world.sql("SELECT DISTINCT _day FROM records", fresh=False) == [(world.today,)]
        said = world.cli("status").out
        assert said.startswith("shop needs you: 1 table not delivered.") and "scrapegate deliver shop" in said
        said = world.cli("report", "-o", report := world.project.home / "report.html").out
        assert "2 tiles published; its delivery failed" in said
        assert "Could not deliver" in report.read_text()
        [alert] = hook.hits()
        assert b"a delivery failed" in alert.body

        monkeypatch.setenv("WAREHOUSE", postgres.url)
        world.shop.keep_only("boots", 5)
        world.go_to(4)
        ended = world.cli("run", "shop", "--tile", "boots")
        assert ended.status == 3 and "shop: delivered 40 rows of 2 tiles to feeds.shop." in ended.out
        postgres.assert_equals_records()
        assert b"its warehouse is up to date again" in hook.hits()[-1].body
    assert [each["tile"] for each in world.cli("status", "--json").json] == ["boots", "hats"]
    kept = b"".join(each.read_bytes() for each in world.project.home.rglob("*") if each.is_file())
    assert PASSWORD.encode() not in kept + alert.body + (failed.out + failed.err + status.out).encode()


@pytest.mark.slow
def test_every_command_that_changes_rows_delivers(world, duck):
    def delivers(*arguments):
        ended = world.cli(*arguments)
        assert ended.status == 0 and ": delivered " in ended.out, ended
        return duck.sql("SELECT count(*) FROM feeds.shop")[0][0]

    world.edit("dataset: feeds", "dataset: feeds, table: shop")
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 5)
    world.shop.pages["/p/hats/H4"] = redesigned(product_page("H4", "hats 4", "32.50"))
    (template,) = world.run(4)["hats"].judged.manifest.verdict.waiting
    assert delivers("deliver") == 39
    assert delivers("approve", "shop", template) == 40
    assert delivers("accept", "shop", "boots", "--reason", "A sale") == 25
    world.go_to(3)
    assert delivers("trust-clock") == 40
    world.go_to(4)
    world.cli("trust-clock", "--undo")
    world.edit("  name:", "  title:")
    assert delivers("reparse", "shop", "--accept", "A better name") == 25
    world.edit("  hats: {category: hats}\n", "")
    assert delivers("retire", "shop", "hats") == 5
    duck.assert_equals_records()
    duck.sql("DELETE FROM feeds.shop")
    assert delivers("rename", "shop", "store") == 5


@pytest.mark.slow
def test_the_asset_follows_published_and_is_red_only_when_a_delivery_failed(world, postgres, monkeypatch):
    def is_green():
        """As the UI decides it: the last run that planned the asset has materialised it."""
        planned = instance.get_latest_planned_materialization_info(DELIVERED)
        return instance.get_latest_materialization_event(DELIVERED).run_id == planned.run_id

    world.run(1, 2, 3)
    world.shop.keep_only("boots", 5)
    world.go_to(4)
    with open_instance(world.project) as instance:
        dagster = Dagster(world, instance)
        assert not dagster.run_schedule()[0].success and is_green()
        postgres.assert_equals_records()
        monkeypatch.delenv("WAREHOUSE")
        assert not dagster.decide("accept", tile="boots").success and not is_green()
        assert set(dagster.colours().values()) == {"green"}
        monkeypatch.setenv("WAREHOUSE", postgres.url)
        alone = dg.Definitions(jobs=[dg.define_asset_job("alone", only("delivered"))])
        assert dagster.run(dg.Definitions.merge(dagster.definitions, alone).resolve_job_def("alone")).success
        assert is_green() and postgres.sql("SELECT count(*) FROM feeds.shop") == [(25,)]

    @dg.asset(deps=[["web", "shop", "delivered"]])
    def model():
        postgres.assert_equals_records()

    world.go_to(5)
    job = dg.define_asset_job("all", executor_def=dg.in_process_executor)
    embedded = dg.Definitions.merge(
        build_definitions(world.project.home, "web"), dg.Definitions([model], jobs=[job])
    )
    graph = embedded.resolve_asset_graph()
    assert graph.get(DELIVERED.with_prefix("web")).parent_keys == {dg.AssetKey(["web", "shop", "published"])}
    result = embedded.resolve_job_def("all").execute_in_process(partition_key=f"{world.today}|hats")
    assert result.asset_materializations_for_node("model")


@pytest.mark.slow
def test_a_backfill_of_assets_delivers_the_neighbours_of_a_held_tile(world, duck):
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 5)
    world.go_to(4)
    with open_instance(world.project) as instance:
        dagster = Dagster(world, instance)
        job = dg.define_asset_job("stages", only(*map(str, Stage)))
        job = dg.Definitions.merge(dagster.definitions, dg.Definitions(jobs=[job])).resolve_job_def("stages")
        asked = [*job.asset_layer.selected_asset_keys, DELIVERED]
        instance.add_backfill(
            PartitionBackfill(
                "b", BulkActionStatus.REQUESTED, False, {}, clock.now().timestamp(), asset_selection=asked
            )
        )
        assert not dagster.run(job, tags=dagster.tags(4) | {"dagster/backfill": "b"}).success
        duck.assert_equals_records()
        # So the backfill does not start the assets after it early.
        assert not instance.get_latest_materialization_event(DELIVERED).run_id


@pytest.mark.slow
def test_the_librarys_call_delivers_and_says_when_it_could_not(world, postgres, monkeypatch):
    world.write(FED)
    postgres.add_to_source()
    assert scrapegate.publish("shop", products())
    postgres.assert_equals_records()
    monkeypatch.delenv("WAREHOUSE")
    with pytest.raises(ScrapegateError, match=r"is published.\nCould not deliver .* WAREHOUSE is not set"):
        scrapegate.publish("shop", products())


@pytest.mark.slow
def test_a_url_may_lack_a_password_and_name_a_driver(world, postgres, postgres_url, monkeypatch):
    world.run(1)
    monkeypatch.setenv("WAREHOUSE", postgres_url.replace("://", "+psycopg2://"))
    assert postgres.deliver() == {"boots": 20, "hats": 20}
    monkeypatch.setenv("WAREHOUSE", f"{PASSWORD} is no URL")
    error = delivering.deliver(world.project, world.source).error
    assert "are no URL like postgresql://" in error and PASSWORD not in error
    monkeypatch.setenv("WAREHOUSE", postgres_url.replace("@", ":a@127.0.0.1/b@"))
    assert "write it as %40" in delivering.deliver(world.project, world.source).error


@pytest.mark.slow
def test_every_name_among_the_credentials_counts_and_a_lock_is_not_waited_for_for_ever(world, postgres):
    world.run(1)
    login = f"host: 127.0.0.1, port: {urlsplit(postgres.url).port}, dbname: postgres, user: dagster"
    world.edit('"${WAREHOUSE}"', f"{{{login}, sslmode: require}}")
    assert "SSL was required" in delivering.deliver(world.project, world.source).error
    world.edit("sslmode: require", "sslmode: prefer")
    postgres.deliver()
    postgres.sql("ALTER TABLE feeds.shop ADD waited TEXT DEFAULT current_setting('lock_timeout')")
    delivering.deliver(world.project, world.source, everything=True)
    assert postgres.sql("SELECT DISTINCT waited FROM feeds.shop") == [("1min",)]

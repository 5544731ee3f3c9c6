"""Deliveries in processes of their own: killed, side by side, and watched for connections."""

import os
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager

import psycopg2
import pytest

from tests.server import Server

pytestmark = pytest.mark.slow

ROWS = 500
DELIVER = [sys.executable, "-m", "scrapegate", "deliver"]
# Each is a statement of a delivery, which a trigger holds up for the kill to arrive.
MOMENTS = {
    "staging": ("EVENT TRIGGER hold ON ddl_command_end WHEN TAG IN ('CREATE TABLE')", "event_trigger"),
    "deleted": ("TRIGGER hold AFTER DELETE ON feeds.shop", "trigger"),
    "half inserted": (
        f"TRIGGER hold BEFORE INSERT ON feeds.shop FOR EACH ROW WHEN (NEW.sku = '{ROWS // 2}')",
        "trigger",
    ),
    "inserted": ("TRIGGER hold AFTER INSERT ON feeds.shop", "trigger"),
    "committing": (
        "CONSTRAINT TRIGGER hold AFTER INSERT ON feeds.shop INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.sku = '0')",
        "trigger",
    ),
    "cleaning up": ("EVENT TRIGGER hold ON sql_drop", "event_trigger"),
}


@pytest.fixture
def large(world, postgres):
    world.write(
        'politeness: {requests_per_minute: 6000000}\ntiles: {a: {}, b: {}}\nlisting: {url: "URL/items?t={tile}", '
        "items: items}\nkey: sku\nfields: {sku: {type: text, anchors: [{json: sku}]}}"
    )
    world.shop.pages["/items"] = {"items": [{"sku": str(n)} for n in range(ROWS)]}
    postgres.add_to_source()
    world.run(1)
    postgres.deliver()
    return postgres


@contextmanager
def polling(postgres):
    """Counts each state of the table that a reader sees: the rows, keys and days of each tile."""
    seen, done = Counter(), threading.Event()
    query = "SELECT count(*), count(DISTINCT sku), count(DISTINCT _day) FROM feeds.shop GROUP BY _tile"

    def poll():
        while not done.wait(0.02):
            try:
                seen[tuple(postgres.sql(query))] += 1
            except Exception as error:
                seen[repr(error)] += 1

    (reader := threading.Thread(target=poll)).start()
    try:
        yield
    finally:
        done.set()
        reader.join()
    print(f"{seen.total()} reads")
    assert set(seen) == {((ROWS, ROWS, 1),) * 2}


@contextmanager
def holding_lock(postgres):
    with closing(psycopg2.connect(postgres.url)) as connection:
        connection.cursor().execute("SELECT pg_advisory_lock(1)")
        yield


def test_a_reader_sees_whole_tiles_whenever_a_delivery_is_killed(world, large):
    with polling(large):
        for at, (moment, (trigger, returns)) in enumerate(MOMENTS.items(), 1):
            assert all(each.published for each in world.run(2 * at).values())
            body = f"BEGIN PERFORM pg_advisory_xact_lock(1); {'RETURN NEW;' * (returns == 'trigger')} END"
            large.sql(f"CREATE FUNCTION hold() RETURNS {returns} LANGUAGE plpgsql AS '{body}'")
            large.sql(f"CREATE {trigger} EXECUTE FUNCTION hold()")
            with holding_lock(large), subprocess.Popen(DELIVER) as process:
                while not large.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory'"):
                    assert process.poll() is None, moment
                    time.sleep(0.02)
                process.kill()
            assert world.cli("status", "--json").json[-1]["cause"] == "delivery.failed"
            large.sql("DROP FUNCTION hold CASCADE")
            # What the killed one left behind is now out of date.
            world.run(2 * at + 1)
            assert large.deliver() == {"a": ROWS, "b": ROWS}, moment
            assert large.tables() == {"shop", "_scrapegate_shop"}
    assert not list(world.project.local("delivering").iterdir())


def test_two_sources_and_two_deliveries_of_one_at_once(world, large):
    world.run(2)
    world.path.with_stem("other").write_text(world.path.read_text())
    with polling(large):
        commands = [[*DELIVER, "shop"], [*DELIVER, "shop"], [*DELIVER[:-1], "run", "other"]]
        assert [each.wait() for each in [subprocess.Popen(each) for each in commands]] == [0, 0, 0]
    large.assert_equals_records()
    assert large.sql("SELECT count(*) FROM feeds.other") == [(2 * ROWS,)]


WATCHED = """
import sys
sys.addaudithook(lambda event, arguments: event.startswith(("socket.connect", "socket.getaddr", "socket.sendto"))
                 and print("CONNECTION", arguments))
from scrapegate.pipeline_assets.cli.main import main
main(["deliver"])
"""


def test_dlt_sends_nothing_whatever_the_environment_says(world, duck, tmp_path):
    world.run(1)
    with Server(lambda hit: "ok") as listener:
        settings = {
            "RUNTIME__DLTHUB_TELEMETRY": "true",
            "RUNTIME__DLTHUB_TELEMETRY_ENDPOINT": listener.url,
            "RUNTIME__DLTHUB_DSN": listener.url,
            "RUNTIME__SENTRY_DSN": listener.url.replace("//", "//key@") + "/1",
            "NORMALIZE__PARQUET_NORMALIZER__ADD_DLT_ID": "true",
            "HOME": str(home := tmp_path / "home"),
        }
        home.mkdir()
        ended = subprocess.run(
            [sys.executable, "-c", WATCHED], env=os.environ | settings, capture_output=True, text=True
        )
    assert (ended.stdout, ended.stderr) == ("shop: delivered 40 rows of 2 tiles to feeds.shop.\n", "")
    assert not listener.hits() and not list(home.iterdir())

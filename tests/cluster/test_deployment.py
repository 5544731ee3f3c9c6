"""PostgreSQL, Redis, S3, Dagster's daemon and two workers. `make test-cluster` runs this, and `make test` does not."""

import json
import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import dagster as dg
import duckdb
import pytest
from dagster._core.execution.backfill import BulkActionStatus

from scrapegate.pipeline_assets.defs.partitions import range_tags
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, Stage, run_stages
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from tests.cluster.deployment import Cluster, Machine
from tests.cluster.services import PATIENCE_SECONDS, postgres_server, wait_for
from tests.pipeline.harness import SOURCE, Shop
from tests.server import Server

# Where it is about noon, so that no day ends during the test.
ZONE = f"Etc/GMT{datetime.now(UTC).hour - 12:+}"
TODAY = clock.today(ZONE)
PAST = [TODAY - timedelta(days) for days in (3, 2, 1)]
INTERVAL, CONCURRENCY = 0.1, 2
POLITE = f"requests_per_minute: {60 / INTERVAL:.0f}, concurrency: {CONCURRENCY}"


class Site(Shop):
    """`before(hit)` can hold a request up."""

    def __init__(self, *categories):
        super().__init__()
        self.stock = {name: dict(self.stock["boots"]) for name in categories}
        self.before = lambda hit: None

    def __call__(self, hit):
        self.before(hit)
        return super().__call__(hit)


def source_file(server, tiles, politeness="requests_per_minute: 60000, concurrency: 1"):
    head = {
        "start_date": PAST[0],
        "timezone": ZONE,
        "locale": "en_GB",
        "politeness": f"{{{politeness}}}",
        "http": f"{{timeout_seconds: {PATIENCE_SECONDS}}}",
        "tiles": json.dumps({name: {"category": name} for name in tiles}),
    }
    rest = SOURCE[SOURCE.index("listing:") :].replace("URL", server.url)
    return "".join(f"{key}: {value}\n" for key, value in head.items()) + rest


@pytest.fixture(scope="module")
def sites():
    stock = {
        "shop": ["boots", "hats", "bags"],
        "busy": ["north", "south"],
        "fragile": ["done", "held", "cut", "waiting"],
        "endless": ["old", "new"],
    }
    with ExitStack() as servers:
        yield {name: servers.enter_context(Server(Site(*each))) for name, each in stock.items()}


@pytest.fixture(scope="module")
def sources(sites):
    return {
        "shop": source_file(sites["shop"], sites["shop"].handler.stock),
        "fragile": source_file(sites["fragile"], sites["fragile"].handler.stock),
        "endless": source_file(sites["endless"], ["old"]),
        "north": source_file(sites["busy"], ["north"], POLITE),
        "south": source_file(sites["busy"], ["south"], POLITE),
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, shared_services, sources):
    folder = tmp_path_factory.mktemp("cluster")
    print(f"The logs are in {folder}")
    with postgres_server(folder) as postgres, Cluster(folder, sources, shared_services | postgres) as cluster:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in (shared_services | postgres).items():
                patch.setenv(name, value)
            cluster.start()
        yield cluster


def live_through(machine, name, day, stages=ALL_STAGES):
    """Runs the stages on that machine as if it were `day`, without Dagster."""
    with pytest.MonkeyPatch.context() as patch:
        for key, value in machine.environment.items():
            patch.setenv(key, value)
        patch.setenv("SCRAPEGATE_NOW", (datetime.now(UTC) - (TODAY - day)).isoformat())
        project = Project(machine.home)
        source = project.source(name)
        with SourceContext(project, source, project.store) as work:
            results = list(run_stages(work, list(source.tiles), [day], stages, day))
        assert not any(each.error or each.held for each in results), results
        if Stage.PUBLISHED in stages:
            refresh(project, source)


def materialise_today(cluster, name):
    source = Project(cluster.control.home).source(name)
    (tags,) = range_tags(source.tiles, list(source.tiles), TODAY, TODAY, 100)
    return cluster.materialise(f"{name}_run", tags)


def sql(machine, name, query):
    with duckdb.connect(Project(machine.home).published_file(name), read_only=True) as connection:
        return connection.execute(query).fetchall()


def test_a_backfill_gives_the_same_rows_as_one_machine(cluster, sites, sources, tmp_path):
    server, alone = sites["shop"], Machine(tmp_path, sources, {})
    stock = server.handler.stock
    for number, day in enumerate([*PAST, TODAY]):
        stock["boots"]["B3"] = ("boots 3", f"{30 + number}.00")
        stock["hats"][f"N{number}"] = ("a new hat", "31.00")
        live_through(alone, "shop", day)
        if day != TODAY:
            live_through(cluster.operator, "shop", day, {Stage.RAW_PAGES})
    server.log.clear()

    partitions = [f"{day}|{tile}" for day in [*PAST, TODAY] for tile in stock]
    backfill = cluster.backfill([["shop", stage] for stage in Stage], partitions)
    wait_for(lambda: cluster.instance.get_backfill(backfill).backfill_end_timestamp, "the backfill to end")
    assert cluster.instance.get_backfill(backfill).status is BulkActionStatus.COMPLETED_SUCCESS
    assert cluster.instance.get_materialized_partitions(dg.AssetKey(["shop", "published"])) == set(partitions)
    runs = cluster.instance.get_runs(dg.RunsFilter.for_backfill(backfill))
    assert all(cluster.ended(run.run_id).is_success for run in runs)
    assert {cluster.machine_of(run.run_id) for run in runs} == set(cluster.worker_machines)
    # Today was fetched once, and the other days came from the archive.
    assert set(Counter(server.paths()).values()) == {1}

    assert cluster.operator.cli("rebuild", "shop").returncode == 0
    for query, count in {
        "FROM records": 64,
        "SELECT * EXCLUDE (_batch, run_at) FROM changes": 67,
        "SELECT * EXCLUDE (_batch, fetched_at) FROM evidence": 192,
        "SELECT * EXCLUDE (_batch, attempt) FROM manifest": 12,
    }.items():
        rows = sql(cluster.operator, "shop", f"{query} ORDER BY ALL")
        assert rows == sql(alone, "shop", f"{query} ORDER BY ALL")
        assert len(rows) == count
    for machine in cluster.worker_machines:
        assert not (machine.home / "published").exists() and not (machine.home / "data" / "store").exists()


def test_a_hosts_rate_limit_holds_across_workers(cluster, sites):
    server, both = sites["busy"], threading.Barrier(2, timeout=PATIENCE_SECONDS)

    def before(hit):
        if hit.path.startswith("/c/") and not hit.query:
            both.wait()
        # Quick pages meet the limit on the rate, and slow ones the limit on concurrency.
        elif hit.path.endswith(("B16", "B17", "B18", "B19")):
            time.sleep(6 * INTERVAL)

    server.handler.before = before
    runs = [materialise_today(cluster, name) for name in ("north", "south")]
    assert all(cluster.ended(run).is_success for run in runs)
    assert {cluster.machine_of(run) for run in runs} == set(cluster.worker_machines)

    hits = server.hits()
    assert len(hits) == 2 * 23
    at_once = (sum(other.arrived <= hit.arrived < other.answered for other in hits) for hit in hits)
    assert max(at_once) == CONCURRENCY
    # A request can arrive late, but only as many as are under way can crowd those that follow.
    times = sorted(hit.arrived for hit in hits)
    assert min(b - a for a, b in zip(times, times[12:], strict=False)) >= (12 - CONCURRENCY) * INTERVAL


def test_a_run_reads_todays_source_file_and_stays_cancelled(cluster, sites):
    server, over = sites["endless"], threading.Event()
    server.handler.before = lambda hit: over.wait(PATIENCE_SECONDS)
    for machine in cluster.worker_machines:
        path = machine.home / "sources" / "endless.yaml"
        path.write_text(path.read_text().replace('"category": "old"', '"category": "new"'))
    run = materialise_today(cluster, "endless")
    try:
        assert wait_for(server.paths, "the first request") == ["/c/new"]
        cluster.cancel(run)
        assert cluster.ended(run).status is dg.DagsterRunStatus.CANCELED
    finally:
        over.set()


def test_a_killed_workers_tiles_are_finished_by_a_retry(cluster, sites):
    server, reached, killed = sites["fragile"], threading.Event(), threading.Event()
    for day in PAST:
        live_through(cluster.operator, "fragile", day)
    server.handler.keep_only("held", 9)
    server.log.clear()

    def before(hit):
        if hit.path == "/p/cut/B12" and not killed.is_set():
            time.sleep(3)  # the archive commits once a second
            reached.set()
            killed.wait(PATIENCE_SECONDS)

    server.handler.before = before
    first = materialise_today(cluster, "fragile")
    wait_for(reached.is_set, "the third tile")
    lost = cluster.machine_of(first)
    cluster.workers[lost].kill()
    killed.set()

    assert cluster.ended(first).is_failure
    retry = wait_for(
        lambda: cluster.instance.get_run_by_id(first).tags.get("dagster/auto_retry_run_id"), "a retry"
    )
    ended = cluster.ended(retry)
    assert cluster.machine_of(retry) is not lost
    cluster.start_worker(lost)
    # It fails for the held tile, and that is not tried again.
    assert ended.is_failure and ended.tags["dagster/will_retry"] == "false"
    assert {path: count for path, count in Counter(server.paths()).items() if count > 1} == {"/p/cut/B12": 2}

    status = cluster.operator.cli("status", "fragile", "--json")
    lines = [json.loads(line) for line in status.stdout.splitlines()]
    assert {each["tile"]: (each["day"], each["verdict"]) for each in lines} == {
        tile: (str(TODAY), "held" if tile == "held" else "published") for tile in server.handler.stock
    }
    accepted = cluster.operator.cli("accept", "fragile", "held", "--reason", "The range was cut")
    assert accepted.returncode == 0, accepted.stderr
    assert cluster.instance.get_runs(limit=1)[0].job_name == "fragile_judge"
    counts = sql(
        cluster.operator, "fragile", "SELECT _tile, _day, count(*) FROM records GROUP BY ALL ORDER BY 1"
    )
    assert counts == [("cut", TODAY, 20), ("done", TODAY, 20), ("held", TODAY, 9), ("waiting", TODAY, 20)]

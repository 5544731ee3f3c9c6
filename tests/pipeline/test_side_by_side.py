"""Different hosts are crawled at once, as tiles or as sources. The servers' own logs show the order and overlap."""

import asyncio
import gc
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from shutil import which
from types import SimpleNamespace

import duckdb
import pytest

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.defs import refreshing
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.memory import hosts_at_once
from scrapegate.pipeline_assets.stages.run import run_stages
from scrapegate.resources.shared_loop import SharedLoop
from scrapegate.resources.threads import has_abandoned_jobs
from tests.fetching.members import PASSWORD, Members
from tests.server import Reply, Server

SOURCE = """\
politeness: {requests_per_minute: 6000000, concurrency: 1}
tiles: TILES
listing: {url: "http://127.0.0.1:{port}/{tile}", detail_links: a}
key: sku
fields:
  sku: {anchors: [{css: h1}]}
"""
PATIENCE = 30


class Site(Server):
    """Three items in each tile. While `open` is not set, the last one hangs."""

    def __init__(self):
        super().__init__(self.page)
        self.open, self.hanging, self.details_at = threading.Event(), threading.Event(), ""
        self.open.set()

    def page(self, hit):
        if hit.path.count("/") == 1:
            return "".join(f'<a href="{self.details_at}{hit.path}/{number}">Item</a>' for number in range(3))
        if hit.path.endswith("/2") and not self.open.is_set():
            self.hanging.set()
            self.open.wait(PATIENCE)
        return f"<h1>{hit.path}</h1>"


@pytest.fixture
def sites():
    with ExitStack() as stack:
        started = [stack.enter_context(Site()) for _ in range(3)]
        yield started
        for each in started:
            each.open.set()


def write(world, tiles, name="shop", text=SOURCE):
    ports = json.dumps({tile: {"port": site.server_port} for tile, site in tiles.items()})
    world.path.with_stem(name).write_text(text.replace("TILES", ports))


@contextmanager
def running(world):
    with SourceContext(world.project, world.source, world.project.store) as work:
        yield run_stages(work, list(work.source.tiles), [world.today], requested_on=world.today)


def overlap(hits):
    return any(after.arrived < before.answered for before, after in pairwise(hits))


def test_a_hanging_host_delays_only_its_own_tiles(world, sites):
    slow, quick, refusing = sites
    write(world, {"a": slow, "b": slow, "c": quick, "d": refusing, "e": quick})
    slow.open.clear()
    refusing.handler = lambda hit: Reply("", 403)
    with running(world) as results:
        first = [next(results) for _ in range(3)]
        assert {each.tile: each.published for each in first} == {"c": True, "d": False, "e": True}
        assert world.status("e").published_day == world.today
        slow.open.set()
        assert [(each.tile, each.published) for each in results] == [("a", True), ("b", True)]
    assert [path[1] for path in slow.paths() + quick.paths()] == list("aaaabbbbcccceeee")
    assert len(refusing.hits()) == 1


def test_tiles_of_different_hosts_share_the_budget_of_their_detail_host(world, sites):
    first, second, details = sites
    first.details_at = second.details_at = details.url
    details.handler = lambda hit: time.sleep(0.01) or details.page(hit)
    write(world, {"a": first, "b": second}, text=f"{SOURCE}http: {{hosts: ['{details.host}']}}")
    assert all(each.published for each in world.run(1).values())
    assert len(details.log) == 1 + 6 and not overlap(details.log)


def test_max_requests_is_for_all_hosts_together(world, sites):
    write(
        world,
        dict(zip("abc", sites, strict=True)),
        text=SOURCE.replace("concurrency", "max_requests: 7, concurrency"),
    )
    assert any(each.held for each in world.run(1).values())
    assert sum(len(each.hits()) for each in sites) == 7


def test_when_max_requests_is_short_the_earlier_tiles_still_publish(world, sites):
    def serve_slowly(site):
        links = "".join(f'<a href="/p/{number}">Item</a>' for number in range(8))
        site.handler = lambda hit: (
            time.sleep(0.02) or (f"<h1>{hit.path}</h1>" if "/p/" in hit.path else links)
        )

    for each in sites:
        serve_slowly(each)
    tiles = dict(zip("abc", sites, strict=True))
    write(world, tiles)
    world.run(1)
    write(world, tiles, text=SOURCE.replace("concurrency", "max_requests: 22, concurrency"))
    assert {tile: each.published for tile, each in world.run(2).items()} == {"a": True, "b": True, "c": False}


def test_one_login_serves_every_host(world, sites, monkeypatch):
    monkeypatch.setenv("WORD", PASSWORD)
    members = sites[0].handler = Members()
    members.page = lambda hit, _, menu: sites[0].page(hit)
    login = f"http: {{login: {{url: '{sites[0].url}/login', form: {{username: me, word: '${{WORD}}'}}}}}}"
    write(world, dict(zip("abc", sites, strict=True)), text=SOURCE + login)
    assert all(each.published for each in world.run(1).values())
    assert len(members.tries) == 1


@pytest.mark.slow
@pytest.mark.skipif(not which("chromium"), reason="Chromium is not installed")
def test_one_browser_renders_every_host(world, sites):
    pytest.importorskip("playwright")
    write(world, dict(zip("ab", sites, strict=False)), text=f"{SOURCE}render: browser")
    sites[0].open.clear()
    with running(world) as results:
        assert next(results).tile == "b" and world.status("b").rows == 3
        sites[0].open.set()
        assert next(results).published


def test_an_interrupt_stops_every_host_and_the_next_run_resumes(world, sites, caplog):
    write(world, dict(zip("abc", sites, strict=True)))
    for each in sites[1:]:
        each.open.clear()
    with pytest.raises(KeyboardInterrupt), running(world) as results:
        assert next(results).tile == "a" and all(each.hanging.wait(PATIENCE) for each in sites[1:])
        raise KeyboardInterrupt
    del results
    gc.collect()
    assert not has_abandoned_jobs() and "Unclosed" not in caplog.text
    for each in sites:
        each.open.set()
        each.log.clear()
    assert all(each.published for each in world.stages([1], tiles=["b", "c"]))
    assert [each.paths() for each in sites] == [[], ["/b/2"], ["/c/2"]]


def test_interrupted_work_cleans_up_before_the_shared_loop_stops():
    steps = []

    async def work():
        try:
            steps.append("began")
            await asyncio.sleep(PATIENCE)
        finally:
            await asyncio.sleep(0.01)
            steps.append("cleaned up")

    async def interrupt(shared):
        task = asyncio.create_task(shared.run(work))
        while not steps:
            await asyncio.sleep(0.001)
        task.cancel()

    with asyncio.Runner() as runner:
        with SharedLoop(runner.get_loop()) as shared:
            asyncio.run(interrupt(shared))
        assert steps == ["began", "cleaned up"]


def test_with_little_memory_hosts_go_one_at_a_time(world, sites, monkeypatch):
    write(world, dict(zip("abc", sites, strict=True)))
    monkeypatch.setenv("SCRAPEGATE_MEMORY_MB", "1")
    assert all(each.published for each in world.run(1).values())
    assert all(before.log[-1].answered < after.log[0].arrived for before, after in pairwise(sites))
    monkeypatch.setenv("SCRAPEGATE_MEMORY_MB", "2GB")
    with pytest.raises(UsageError, match=r"SCRAPEGATE_MEMORY_MB is '2GB'\. Set it to a number of megabytes"):
        hosts_at_once()


def test_large_tiles_take_turns_and_a_small_one_does_not_wait(world, sites, monkeypatch):
    """Any listing of over 2 MB counts as rows, and here as more than there is room for."""
    monkeypatch.setattr("scrapegate.pipeline_assets.stages.memory._TIMES_PAGE_SIZE", 1000)
    first, second, small = sites
    text = SOURCE.replace(
        "detail_links: a", "items: {json: items}, detail_url: 'http://127.0.0.1:{port}/{tile}/{item.sku}'"
    )
    write(world, {"a": first, "b": second, "c": small}, text=text.replace("{css: h1}", "{json: sku}"))

    def serve(site, padding, after=None):
        def page(hit):
            if hit.path.count("/") > 1:
                return site.page(hit) and {"sku": hit.path[-1]}
            assert not after or after.hanging.wait(PATIENCE)
            return {"items": [{"sku": each} for each in "012"], "padding": "x" * padding}

        site.handler = page

    first.open.clear()
    serve(first, 2_200_000), serve(second, 2_200_000, after=first), serve(small, 0, after=first)
    with running(world) as results:
        assert next(results).tile == "c"
        time.sleep(0.3)
        assert second.paths() == ["/b"]
        first.open.set()
        assert [(each.tile, each.published) for each in results] == [("a", True), ("b", True)]


def test_tiles_that_keep_ending_share_few_refreshes_and_the_last_is_not_forgotten(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(refreshing, "time", clock)
    timer, refreshes = refreshing.RefreshTimer(), 0
    for _ in range(500):
        clock.now += 0.05
        timer.tile_ended()
        if timer.is_due(busy=True):
            with timer.refreshing():
                clock.now, refreshes = clock.now + 0.2, refreshes + 1
    assert refreshes == 4
    clock.now += 1
    assert timer.is_due(busy=False)


def start_run(*arguments):
    command = [sys.executable, "-m", "scrapegate", "run", "--json", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_in_a_terminal_the_bars_make_way_for_each_result(world, sites, options):
    write(world, {"a": sites[0], "b": sites[1]})
    write(world, {"c": sites[2]}, "other")
    (screen, terminal), shown = os.openpty(), b""
    command, environment = (
        [sys.executable, "-m", "scrapegate", "run", *options],
        os.environ | {"TERM": "xterm"},
    )
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment), suppress(OSError):
        os.close(terminal)
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    # A line that is written without first erasing the bars is erased in their place.
    assert len(re.findall(rb'\x1b\[2K(?:\x1b\[\d+m|{"source":")(?:shop|other)[^\n]*published', shown)) == 3


def wait_for_rows(world, source, count):
    path, deadline = world.project.published_file(source), time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        if path.exists():
            with duckdb.connect(path, read_only=True) as file:
                if file.execute("SELECT count(*) FROM records").fetchone() == (count,):
                    return True
        time.sleep(0.1)
    return False


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("sources", [["shop"], []])
def test_a_command_publishes_while_a_host_hangs_and_resumes_after_a_signal(world, sites, stop, sources):
    slow, quick, other = sites
    write(world, {"a": slow, "b": quick})
    write(world, {"c": other}, "other")
    slow.open.clear()
    with start_run(*sources) as command:
        try:
            assert wait_for_rows(world, "shop", 3) and (sources or wait_for_rows(world, "other", 3))
            assert slow.hanging.is_set() and command.poll() is None
        finally:
            command.send_signal(stop)
        out, err = command.communicate(timeout=PATIENCE / 3)
    assert command.returncode == (-stop if stop is signal.SIGKILL else 130) and not err
    assert sorted(json.loads(line)["tile"] for line in out.splitlines()) == (["b"] if sources else ["b", "c"])
    slow.open.set()
    slow.log.clear()
    assert world.run(1)["a"].published and slow.paths() == ["/a/2"]


@pytest.mark.slow
def test_sources_overlap_share_a_hosts_budget_and_outlive_each_others_faults(world, sites):
    shared, other, _ = sites
    both, met = threading.Barrier(2), set()

    def meeting(site):
        def page(hit):
            if site not in met:
                met.add(site)
                both.wait(PATIENCE)
            time.sleep(0.02)
            return site.page(hit)

        return page

    shared.handler, other.handler = meeting(shared), meeting(other)
    for name, site in {"shop": shared, "twin": shared, "other": other}.items():
        write(world, {name: site}, name)
    write(world, {"all": other}, "locked", SOURCE + "http: {headers: {X-Key: '${NOT_SET}'}}")
    world.path.with_stem("broken").write_text("fields: 3")
    ended = world.cli("run", "--json")
    assert {each["source"]: each["verdict"] for each in ended.json} == dict.fromkeys(
        ["shop", "twin", "other"], "published"
    )
    assert ended.status == 2 and "NOT_SET" in ended.err and "broken.yaml" in ended.err
    assert not both.broken and not overlap(shared.log)

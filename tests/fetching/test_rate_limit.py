import asyncio
import socket
import subprocess
import sys
import time
import uuid
from email.utils import formatdate
from functools import partial
from itertools import groupby, pairwise
from shutil import which
from types import SimpleNamespace

import aiohttp
import pytest
from redis import Redis

from scrapegate.resources.http.rate_limit import rules
from scrapegate.resources.http.rate_limit.file_backend import FileBackend
from scrapegate.resources.http.rate_limit.limiter import RateLimiter
from scrapegate.resources.http.rate_limit.redis_backend import RedisBackend
from scrapegate.resources.http.rate_limit.rules import HostState, Requester, Wait
from scrapegate.resources.http.session import Session
from scrapegate.resources.locks.leases import LEASE_SECONDS
from tests.fetching.harness import FAST, Shop, endings
from tests.server import Reply, Server

CRAWL = """
import asyncio, json, sys
import redis.asyncio
from pathlib import Path
from scrapegate.resources.http.rate_limit import rules
from scrapegate.resources.http.rate_limit.file_backend import FileBackend
from scrapegate.resources.http.rate_limit.redis_backend import RedisBackend
from scrapegate.resources.http.rate_limit.rules import HostState, Requester, Wait
from scrapegate.resources.http.session import Session
from tests.fetching.harness import Shop
home, url, name, politeness = sys.argv[1:]
shop = Shop(Path(home), url, name, politeness=json.loads(politeness), http={"robots": False})

def paths():
    # Both wait here with their archives open, so that a slow disk gives neither a head start.
    print(flush=True)
    input()
    yield from (f"/{name}/{n}" for n in range(12))

async def crawl():
    async with Session(shop.project) as session:
        return await shop.crawl(session, paths(), together=True)

assert all(capture.outcome == "ok" for capture in asyncio.run(crawl()))
"""


@pytest.fixture(scope="module")
def redis_url(tmp_path_factory):
    if not which("redis-server"):
        pytest.skip("redis-server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("redis"), stdout=subprocess.PIPE) as server:
        assert any(b"Ready to accept" in line for line in server.stdout)
        yield f"redis://127.0.0.1:{port}"
        server.terminate()


@pytest.fixture(params=["one_machine", "redis"])
def homes(request, tmp_path, monkeypatch):
    """The project folders of two processes. With Redis they share nothing else."""
    if request.param == "one_machine":
        return [tmp_path, tmp_path]
    monkeypatch.setenv("SCRAPEGATE_REDIS", request.getfixturevalue("redis_url"))
    return [tmp_path / "a", tmp_path / "b"]


@pytest.fixture(params=["one_machine", "redis"])
def new_backend(request, tmp_path):
    """Makes backends for one host. Each stands for a process of its own."""
    if request.param == "one_machine":
        return lambda: FileBackend(tmp_path / "host")
    url, host = request.getfixturevalue("redis_url"), uuid.uuid4().hex
    return lambda: RedisBackend(url, host)


def test_a_busy_process_cannot_keep_the_only_slot_from_another(new_backend, monkeypatch):
    # With reservations that never lapse, only the order of the calls matters, and not how long they take.
    monkeypatch.setattr(rules, "_RESERVATION_GRACE_SECONDS", 3600)

    async def senders():
        backends, order = {"a": new_backend(), "b": new_backend()}, ""
        for _ in range(6):
            # `a` is always the first to ask, and both ask again while a request is in flight.
            for name, backend in backends.items():
                if not isinstance(slot := await backend.try_acquire(0, 1), Wait):
                    order += name
                    break
            else:
                pytest.fail("nobody was given the free slot")
            for each in backends.values():
                assert isinstance(await each.try_acquire(0, 1), Wait)
            await backend.release(slot)
        for each in backends.values():
            await each.close()
        return order

    assert asyncio.run(senders()) == "ababab"


def test_busy_processes_share_the_rate_equally_on_a_simulated_clock():
    state, asks_at, sent = HostState(), {1: 100.0, 2: 100.1}, []
    while len(sent) < 8:
        process = min(asks_at, key=asks_at.get)
        state, wait = rules.try_start(state, Requester(process), asks_at[process], 0.5, has_free_slot=True)
        if wait:
            asks_at[process] += wait.seconds
        else:
            sent.append((process, asks_at[process]))
    assert [process for process, _ in sent] == [1, 2] * 4
    assert all(0.5 <= later - earlier < 0.51 for (_, earlier), (_, later) in pairwise(sent))


def test_the_next_request_is_spaced_from_when_a_late_one_left(new_backend):
    async def wait_after_a_late_request():
        backend = new_backend()
        await backend.release(await backend.try_acquire(0, 1))
        await backend.change(lambda state, *_: state._replace(last_request_at=state.last_request_at - 100))
        async with RateLimiter(backend).departing(100):
            pass
        wait = await backend.try_acquire(100, 1)
        await backend.close()
        return wait

    assert 90 < asyncio.run(wait_after_a_late_request()).seconds <= 100


def test_requests_whose_connections_open_together_still_leave_apart(tmp_path, monkeypatch):
    connect, both, left = aiohttp.TCPConnector.connect, asyncio.Barrier(2), []
    start = aiohttp.ClientResponse.start

    async def connect_together(*given, **named):
        connection = await connect(*given, **named)
        await both.wait()
        return connection

    monkeypatch.setattr(aiohttp.TCPConnector, "connect", connect_together)
    monkeypatch.setattr(
        aiohttp.ClientResponse, "start", lambda *given: left.append(time.monotonic()) or start(*given)
    )
    with Server(lambda hit: "<h1>Boots</h1>") as server:
        shop = Shop(tmp_path, server.url, politeness={"requests_per_minute": 300}, http={"robots": False})
        shop.fetch("/1", "/2", together=True)
    assert left[1] - left[0] > 0.1


def test_a_dead_processes_reservation_lapses():
    state = HostState(last_request_at=100, last_request_by=1)
    state, _ = rules.try_start(state, Requester(2), 100, 1, has_free_slot=True)
    assert rules.try_start(state, Requester(1), 101, 1, has_free_slot=True)[1] is not None
    assert rules.try_start(state, Requester(1), 101.2, 1, has_free_slot=True)[1] is None


def test_a_slot_in_redis_is_renewed_only_while_its_holder_lives(redis_url, monkeypatch):
    monkeypatch.setattr(f"{RedisBackend.__module__}.RENEW_EVERY_SECONDS", 0.01)
    slots = "scrapegate:host:{renewed}:slots"

    async def run():
        holder, other = RedisBackend(redis_url, "renewed"), RedisBackend(redis_url, "renewed")
        await holder.try_acquire(0, 1)
        with Redis.from_url(redis_url) as redis:
            [(lease, expires_at)] = redis.zrange(slots, 0, -1, withscores=True)
            async with asyncio.timeout(30):
                while redis.zscore(slots, lease) == expires_at:
                    await asyncio.sleep(0.01)
            await holder.close()
            assert isinstance(await other.try_acquire(0, 1), Wait)
            redis.zadd(slots, {lease: expires_at - LEASE_SECONDS})  # as if the lease had run out
        assert not isinstance(await other.try_acquire(0, 1), Wait)
        await other.close()

    asyncio.run(run())


def test_a_request_is_timed_by_the_servers_clock_even_if_the_callers_lags(redis_url, monkeypatch):
    async def waits():
        backend = RedisBackend(redis_url, uuid.uuid4().hex)
        # A pause that is over already only sets the caller's clock, which then lags by 50 seconds.
        await backend.change(partial(rules.paused, seconds=-100))
        late = SimpleNamespace(monotonic=lambda: time.monotonic() - 50)
        monkeypatch.setattr("scrapegate.resources.http.rate_limit.redis_backend.time", late)
        await backend.release(await backend.try_acquire(100, 1))
        wait = await backend.try_acquire(100, 1)
        await backend.close()
        return wait.seconds

    assert 75 < asyncio.run(waits()) <= 100


def most_at_once(hits):
    return max(sum(other.arrived <= hit.arrived < other.answered for other in hits) for hit in hits)


@pytest.mark.slow
def test_two_processes_keep_to_one_hosts_rate_concurrency_and_retry_after(serve, homes, pytestconfig):
    refusals = []

    def handler(hit):
        if len(server.log) >= 20 and not refusals:
            refusals.append(hit)
            return Reply("slow down", 429, {"Retry-After": "1"})
        # At first the concurrency is what holds the two back, and later the rate.
        return time.sleep(0.2 if len(server.log) <= 6 else 0) or "page"

    server = serve(handler)
    politeness = '{"requests_per_minute": 1200, "concurrency": 2}'
    crawls = [
        subprocess.Popen(
            [sys.executable, "-c", CRAWL, home, server.url, name, politeness],
            cwd=pytestconfig.rootpath,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        for home, name in zip(homes, "ab", strict=True)
    ]
    for crawl in crawls:
        crawl.stdout.readline()
    for crawl in crawls:
        crawl.stdin.write(b"\n")
    assert [crawl.wait() for crawl in crawls] == [0, 0]

    hits = server.hits()
    assert len(hits) == 25 and most_at_once(hits) == 2
    # One request may have been late on its way, which brings it closer to those after it.
    assert all(later.arrived - hit.arrived > 8 * 0.05 for hit, later in zip(hits, hits[10:], strict=False))
    after = [hit.arrived - refusals[0].answered for hit in hits if hit.arrived > refusals[0].answered]
    # A request may have left before the refusal was read.
    assert max(after) >= 1 and not [seconds for seconds in after if 0.3 < seconds < 1]
    assert len(list(groupby(hit.path[1] for hit in hits))) > 2, "the two crawls did not overlap"


@pytest.mark.parametrize("as_date", [False, True])
def test_no_request_arrives_before_retry_after(site, as_date):
    # This server's clock is a day behind ours.
    then = time.time() - 86400
    headers = {
        "Date": formatdate(then, usegmt=True),
        "Retry-After": formatdate(then + 1, usegmt=True) if as_date else 1,
    }
    replies = [Reply("", 503, headers)]
    server, shop = site(
        lambda hit: replies.pop() if replies else "page", politeness=FAST | {"concurrency": 1}
    )
    assert endings(shop.fetch("/a", "/b", together=True)) == ["ok", "ok"]
    refused, *others = server.hits()
    assert min(hit.arrived for hit in others) >= refused.answered + 1


def test_a_long_retry_after_blocks_later_runs_until_it_is_over(serve, homes, monkeypatch):
    server = serve(lambda hit: Reply("", 429, {"Retry-After": "3600"}))
    first, second = (Shop(home, server.url) for home in homes)
    monkeypatch.setenv("SCRAPEGATE_NOW", "2026-11-09T03:00")
    (capture,) = first.fetch("/a")
    assert "3600 seconds of quiet" in capture.detail
    server.handler = lambda hit: "page"
    assert endings([capture, *second.fetch("/a")]) == ["blocked host_stopped"] * 2
    assert server.paths() == ["/a"]
    monkeypatch.setenv("SCRAPEGATE_NOW", "2026-11-09T04:10")
    assert endings(second.fetch("/a")) == ["ok"]


def test_sources_share_a_host_and_hosts_do_not_hold_each_other_up(serve, tmp_path):
    one, other = (serve(lambda hit: time.sleep(0.1) or "page") for _ in range(2))
    settings = {"politeness": FAST | {"concurrency": 1}, "http": {"robots": False}}
    shops = [
        Shop(tmp_path, each.url, name, **settings)
        for each, name in zip((one, one, other), "abc", strict=True)
    ]

    async def run():
        async with Session(shops[0].project) as session:
            await asyncio.gather(*(shop.crawl(session, ["/1", "/2"], together=True) for shop in shops))

    asyncio.run(run())
    assert (most_at_once(one.log), most_at_once(one.log + other.log)) == (1, 2)

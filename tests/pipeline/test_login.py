"""A source that logs in through a proxy, from its first run to a re-parse."""

import re
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, run_stages
from tests.defs.harness import Dagster
from tests.fetching.members import PASSWORD, Members
from tests.pipeline.harness import SOURCE
from tests.pipeline.test_leaks import contents
from tests.proxy import Proxy

HTTP = """http:
  proxy: "http://ann:pr0xy-word@PROXY"
  login: {url: "http://shop.example/login", form: {username: me, word: "${WORD}"}}
"""
PRICES = "SELECT sku, price FROM records ORDER BY sku"


@pytest.fixture
def members(world, monkeypatch):
    """Its pages repeat the session's cookie. A session serves nine of them, and then a guest's prices."""
    world.shop.keep_only("boots", 6), world.shop.keep_only("hats", 6)
    guest = lambda _, hit: '<a href="/login">Trade</a>' + world.shop(hit).replace(".50", ".99")  # noqa: E731
    members = world.server.handler = Members(guest, lasts=9)
    members.page = lambda hit, _, menu: menu + world.shop(hit)
    monkeypatch.setenv("WORD", PASSWORD)
    with Proxy({"shop.example": world.server}, login="ann:pr0xy-word") as proxy:
        world.write(SOURCE.replace("URL", "http://shop.example") + HTTP.replace("PROXY", proxy.host))
        yield members


def test_a_refused_day_is_held_and_a_reparse_needs_no_login(world, members, monkeypatch):
    assert [each.published for each in world.run(1).values()] == [True] * 2
    prices = world.sql(PRICES)
    assert (len(members.tries), len(prices)) == (2, 12)
    assert {str(price % 1)[:4] for _, price in prices} == {"0.50"}

    members.password = "another"
    assert [each.held for each in world.run(2).values()] == [True] * 2
    assert len(members.tries) == 3
    assert "The login at http://shop.example/login was refused" in world.cli("status", "--json").out

    monkeypatch.delenv("WORD")
    world.server.log.clear()
    world.edit("key: sku", "key: sku\ntimezone: Europe/London")
    assert [each.held for each in world.reparse(1, 2)] == [False, True] * 2
    assert (world.sql(PRICES), world.server.log) == (prices, [])


def test_the_runs_of_one_launch_try_a_refused_login_once(world, members):
    members.password = "another"
    for launch, tile, tries in [("a", "boots", 1), ("a", "hats", 1), ("b", "hats", 2)]:
        with SourceContext(world.project, world.source, world.project.store, launch=launch) as work:
            [result] = run_stages(work, [tile], [world.today], ALL_STAGES, world.today)
        assert (result.held, len(members.tries)) == (True, tries)


@pytest.mark.slow
def test_so_do_runs_that_start_together(world, members):
    def run(tile):
        with SourceContext(world.project, world.source, world.project.store, launch="a") as work:
            return next(run_stages(work, [tile], [world.today], ALL_STAGES, world.today)).held

    members.password = "another"
    with ThreadPoolExecutor() as threads:
        assert (list(threads.map(run, ["boots", "hats"])), len(members.tries)) == ([True, True], 1)


@pytest.mark.slow
def test_so_do_the_runs_of_a_schedules_tick(world, members, monkeypatch):
    monkeypatch.setattr("scrapegate.pipeline_assets.defs.jobs.PARTITIONS_A_RUN", 1)
    members.password = "another"
    with dg.instance_for_test() as instance:
        dagster = Dagster(world, instance)
        boots, hats = dagster.tick_schedule().run_requests
        for request, tick, tries in [(boots, "1", 1), (hats, "1", 1), (hats, "2", 2)]:
            # The daemon adds this tag.
            result = dagster.run("shop_run", tags=request.tags | {"dagster/tick": tick})
            assert (result.success, len(members.tries)) == (False, tries)


@pytest.mark.slow
def test_no_byte_of_the_project_holds_a_secret(world, members, monkeypatch):
    monkeypatch.setattr("scrapegate.pipeline_assets.defs.launch._PARTITIONS_A_RUN", 1)
    home, shown = world.project.home, [world.cli("run")]
    shown.append(world.cli("export", "shop", "-o", home / "all.warc.gz"))
    members.password, tries = "another", len(members.tries)
    world.go_to(2)
    shown.append(world.cli("run"))
    assert len(members.tries) == tries + 1
    shown += [
        world.cli("export", "shop", "--day", "2026-11-02", "-o", home / "refused.warc.gz"),
        world.cli("report", "-o", home / "report.html"),
        world.cli("fixture", "add", "shop", "--key", "B1", "--name", "kept"),
    ]
    assert [each.status for each in shown] == [0, 0, 3, 0, 0, 0], shown
    trace = re.compile("|".join(["tr1cky", "pr0xy-word", *members.handed_out]).encode())
    files = [path for path in home.rglob("*") if path.is_file() and path != world.path]
    assert b"word=__secret_login_word__" in contents(home / "all.warc.gz")
    assert [path for path in files if trace.search(contents(path))] == []
    assert not trace.search(repr(shown).encode())


@pytest.mark.slow
@pytest.mark.parametrize("story", ["renewed", "asked a witness", "refused on renewal"])
def test_an_exported_archive_gives_the_same_rows_elsewhere(world, members, monkeypatch, tmp_path, story):
    def guest(_, hit):
        members.password = "another" if story == "refused on renewal" else PASSWORD
        return world.shop(hit).replace(".50", ".99")

    if story != "renewed":
        members.for_guests, members.lasts = guest, 13
    world.run(1)
    prices, warc = world.sql(PRICES), tmp_path / "day.warc.gz"
    assert world.cli("export", "shop", "-o", warc).status == 0
    monkeypatch.setenv("SCRAPEGATE_STORE", str(tmp_path / "other"))
    monkeypatch.delenv("WORD")
    assert world.cli("import", "shop", warc).status == 0
    world.project = type(world.project)(world.project.home)
    world.reparse(1)
    assert world.sql(PRICES) == prices
    assert len(prices) >= (6 if story == "refused on renewal" else 12)


def test_discovery_and_its_tiles_share_one_login(world, members):
    members.lasts, page = 100, members.page
    menu = '<nav><a href="/c/boots">Boots</a><a href="/c/hats">Hats</a></nav>'
    members.page = lambda hit, *rest: menu if hit.path == "/menu" else page(hit, *rest)
    tiles = "  boots: {category: boots}\n  hats: {category: hats}"
    world.edit(tiles, "  discover: {url: 'http://shop.example/menu', links: nav a}")
    world.edit("http://shop.example/c/{category}", "{url}")
    assert [each.published for each in world.run(1).values()] == [True] * 2
    assert len(members.tries) == 1


def test_a_resumed_attempt_logs_in_again(world, members, monkeypatch):
    members.lasts = 100
    with monkeypatch.context() as patch:
        patch.setattr("scrapegate.pipeline_assets.stages.fetch.urls_to_probe", lambda *_: 1 / 0)
        assert world.stages([1], tiles=["boots"])[0].error
    world.server.log.clear()
    assert [each.published for each in world.run(1).values()] == [True] * 2
    assert len(members.tries) == 2
    assert not [path for path in world.server.paths() if "boots" in path]

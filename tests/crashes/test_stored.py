"""A project that an earlier format stored must open whole. Most tests are of format 1."""

import json
import shutil

import pytest

from scrapegate.pipeline_assets.cli.main import COMMANDS
from scrapegate.resources.store.objects import FORMAT
from tests.crashes.files import contents
from tests.crashes.stored_project import STORED, Sites, seen_in
from tests.pipeline.harness import day, product_page

EXPECTED = json.loads((STORED / "format_1" / "expected.json").read_text())


@pytest.fixture
def stored(world):
    shutil.copytree(STORED / "format_1", world.project.home, dirs_exist_ok=True)
    world.go_to(4)
    return world


def test_it_opens_whole(stored):
    verified = stored.cli("verify")
    assert (verified.status, verified.out.count("nothing is damaged")) == (0, 2)
    status = stored.cli("status", "--json")
    assert [
        (each["source"], each["tile"], each["verdict"], each["published_day"]) for each in status.json
    ] == [
        ("posts", "boots", "published", "2026-11-04"),
        ("shop", "boots", "published", "2026-11-04"),
        ("shop", "hats", "held", "2026-11-03"),
    ]
    assert seen_in(stored.project) == EXPECTED["seen"]
    assert [len(stored.cli("export", name).json) for name in ("shop", "posts")] == [17, 22]
    assert len(stored.cli("export", "shop", "--day", day(1)).json) == 24
    assert stored.cli("explain", "shop", "B4").status == 0


def test_its_archive_gives_the_same_rows(stored):
    shutil.rmtree(stored.project.store.folder / "cache")
    stored.edit("{css: h1}]", "{css: h1}, {css: h2}]")
    results = stored.reparse(1, 2, 3, 4)
    assert sum(each.pages_parsed for each in results) > 24
    assert [each.published for each in results] == [True] * 7 + [False]
    assert stored.cli("reparse", "posts").status == 0
    seen = seen_in(stored.project)
    for table in ("shop.records", "shop.quarantine", "shop.changes", "posts.records", "posts.changes"):
        assert seen[table] == EXPECTED["seen"][table]


def test_a_new_day_continues_its_history(stored):
    stored.server.handler = sites = Sites()
    for path in stored.path.parent.iterdir():
        path.write_text(path.read_text().replace(EXPECTED["url"], stored.server.url))
    sites.shop.keep_only("hats", 6)
    sites.shop.pages["/p/hats/H0"] = product_page("H0", "hats 0", "21.00")
    sites.feed.count = 25
    stored.go_to(5)
    assert stored.cli("run").status == 0
    assert stored.sql(f"SELECT tile, baseline_days FROM manifest WHERE day = '{day(5)}' ORDER BY 1") == [
        ("boots", 4),
        ("hats", 3),
    ]
    assert stored.sql(f"SELECT key, field, new_value FROM changes WHERE day = '{day(5)}'") == [
        ("H0", "price", "21.00")
    ]
    assert "/posts?since=21" in stored.server.paths() and len(stored.cli("export", "posts").json) == 25


def test_it_keeps_its_protection(stored):
    stored.server.handler = sites = Sites()
    stored.edit(EXPECTED["url"], stored.server.url)
    sites.shop.keep_only("hats", 1)
    healthy = sites.shop.stock["boots"]
    sites.shop.stock["boots"] = {
        sku: (name, f"{float(price) * 1.3:.2f}") for sku, (name, price) in healthy.items()
    }
    assert [each.held for each in stored.run(5).values()] == [True, True]
    # This measure needs days of history, which format 1 did not keep.
    assert "price rose by a tenth or more in 12 of 12" in stored.status().failed[0]["reason"]
    assert "1 row; 3 to 9 expected" in stored.status("hats", 4).failed[0]["reason"]
    assert json.loads((stored.project.store.folder / "format.json").read_text()) == {"format": FORMAT}
    assert stored.cli("verify", "shop").status == 0


def test_a_hold_of_its_own_can_be_accepted(stored):
    assert stored.cli("accept", "shop", "hats", "--reason", "Real").status == 0
    assert stored.status("hats").published_day == day(4)


def test_format_2_opens_whole(world):
    shutil.copytree(STORED / "format_2", world.project.home, dirs_exist_ok=True)
    world.go_to(4)
    assert world.cli("verify").status == 0
    assert seen_in(world.project) == json.loads((STORED / "format_2" / "expected.json").read_text())["seen"]
    assert world.sql("SELECT key, value, trusted_value FROM suspects") == [("B5", "3550.00", "35.50")]


CALLS = {
    "run": [],
    "reparse": ["shop"],
    "status": [],
    "explain": ["shop", "B4"],
    "report": [],
    "accept": ["shop", "hats", "--reason", "Real"],
    "retire": ["shop", "hats"],
    "rename": ["shop", "store"],
    "trust-clock": [],
    "approve": ["shop", "1234"],
    "alerts": ["check"],
    "export": ["shop"],
    "import": ["shop", __file__],
    "sql": ["shop", "FROM records"],
    "rebuild": [],
    "deliver": ["shop"],
    "backtest": [],
    "verify": [],
    "prune": ["--keep-days", "0"],
    "suggest": ["shop"],
    "diff": ["shop", "B4"],
    "ui": [],
}
# These do not open a project's store.
WITHOUT_STORE = {"demo", "init", "new", "extract", "fixture", "worker"}


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - WITHOUT_STORE))
def test_a_newer_format_is_refused_and_nothing_changes(stored, command, monkeypatch):
    monkeypatch.setenv("SCRAPEGATE_ALERTS", f"json://{stored.server.host}")
    monkeypatch.delattr("os.execve")  # or `ui`, if it went on, would replace this process
    (stored.project.home / "data/store/format.json").write_text(
        json.dumps({"format": FORMAT + 1, "more": []})
    )
    before = contents(stored.project.home)
    ended = stored.cli(command, *CALLS[command])
    assert ended.status == 2 and f"holds data of format {FORMAT + 1}" in ended.err
    assert "Upgrade scrapegate" in ended.err and contents(stored.project.home) == before
    assert not stored.server.log

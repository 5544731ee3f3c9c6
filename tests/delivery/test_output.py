"""What reaches a spreadsheet, a terminal and a path."""

import csv
import io
import json
import re
import sys

import pytest

from tests.delivery.kinds import publish

HOSTILE = "a\x1b]0;title\x07b\x1b[2Jc\x9b31md\x7fe [bold red]f[/] [/nothing]"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
OUR_COLOURS = re.compile(r"\x1b\[(?:\d+;)*\d+m")


def csv_rows(world, *options):
    return list(csv.DictReader(io.StringIO(world.cli("export", "shop", "--format", "csv", *options).out)))


def test_csv_guards_scraped_text_and_none_of_our_own_values(world):
    fields = {"sku": "text", "time_zone": "text", "seen": "datetime", "price": "money", "size": "quantity"}
    item = {"sku": "A", "time_zone": "+01:00", "price": "-£3.50", "size": "2 =x"}
    publish(world, [item | {"seen": "2026-03-01T00:30:00Z"}], fields)
    world.edit("key: sku", "key: sku\ntiles: ['-33.9_151.2', all]")
    world.shop.pages["/items"] = {"items": [item | {"seen": "2026-03-02T00:30:00-05:00"}]}
    world.run(2)
    assert csv_rows(world, "--day", "2026-11-01", "--tile", "all")[0]["seen_zone"] == "+00:00"
    [row] = csv_rows(world, "--tile", "-33.9_151.2")
    assert [row[name] for name in ("seen_zone", "price", "_tile")] == ["-05:00", "-3.50", "-33.9_151.2"]
    assert [row[name] for name in ("time_zone", "size_unit")] == ["'+01:00", "'=x"]
    changes = csv_rows(world, "--table", "changes")
    assert {row["tile"] for row in changes} <= {"all", "-33.9_151.2"}
    zones = {(row["old_unit"], row["new_unit"]) for row in changes if row["field"] == "seen"}
    assert zones == {("+00:00", "-05:00")}


def test_control_characters_reach_a_pipe_and_never_a_terminal(world, monkeypatch, tmp_path):
    items = [{"sku": f"S{n}", "name": HOSTILE, "count": HOSTILE} for n in range(3)]
    publish(world, items, {"sku": "text", "name": "text", "count": "integer"})
    assert world.cli("export", "shop").json[0]["name"] == csv_rows(world)[0]["name"] == HOSTILE
    world.shop.pages["/items"] = {"items": [each | {"sku": None, "name": f"{HOSTILE}!"} for each in items]}
    world.run(2)
    old, new = tmp_path / "old.html", tmp_path / "new.html"
    old.write_text("<meta charset=utf-8><h1>Boot</h1>")
    new.write_text(f"<meta charset=utf-8><h1>{HOSTILE}</h1>")

    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True, raising=False)
    assert world.cli("export", "shop").json[0]["name"] == HOSTILE
    commands = [
        ("export", "shop"),
        ("sql", "shop", "SELECT name FROM records"),
        ("sql", "shop", "SELECT name::INTEGER FROM records"),
        ("extract", "product", new, "--why"),
        ("export", "shop", "--table", "quarantine"),
        ("explain", "shop", "S1"),
        ("diff", old, new),
    ]
    for command in [*commands, *((*each, "--json") for each in commands), (*commands[0], "--format", "csv")]:
        ended = world.cli(*command)
        shown = OUR_COLOURS.sub("", ended.out + ended.err)
        assert "title" in shown and not CONTROL.search(shown), command
    assert "[/nothing]" in world.cli("sql", "shop", "SELECT name FROM records").out


@pytest.mark.parametrize("url", ["gs://bucket/x.parquet", "postgresql+psycopg2://me:hunter2@localhost/db"])
def test_a_url_is_refused_wherever_a_path_belongs(world, monkeypatch, tmp_path, url):
    def refused(*command):
        ended = world.cli(*command)
        assert ended.status == 2 and "is a URL" in ended.err and "hunter2" not in ended.err, (command, ended)

    monkeypatch.chdir(tmp_path)
    for command in [
        ("export", "shop", "-o"),
        ("report", "-o"),
        ("init",),
        ("demo",),
        ("import", "shop"),
        ("backtest", "--counts"),
        ("extract", "shop"),
    ]:
        refused(*command, url)
    refused("extract", url, "a.html")
    for name, given in {
        "SCRAPEGATE_HOME": url,
        "SCRAPEGATE_STORE": "s3:/bucket",
        "DAGSTER_HOME": url,
    }.items():
        with monkeypatch.context() as patch:
            patch.setenv(name, given)
            refused("run", "shop")
    fields = {"fields": {"a": {"anchors": [{"css": "a"}]}}}
    hook = {"fields": {"a": {"anchors": [{"python": f"{url}:read"}]}}}
    for settings in ({"tiles": url}, {"listing": {"urls": url}}, {"extends": url}, hook):
        world.write(json.dumps(fields | settings))
        refused("export", "shop")
    assert [path.name for path in tmp_path.iterdir()] == ["project"]

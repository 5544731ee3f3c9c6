import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pipeline.harness import day


def start_afresh(world):
    shutil.rmtree(world.project.home / "data")
    world.server.log.clear()


def test_an_export_passes_warcio_and_imports_before_the_start_date(world, tmp_path):
    world.run(1, 2)
    live, warc = world.cli("export", "shop").json, tmp_path / "pages.warc.gz"
    assert world.cli("export", "shop", "-o", warc).status == 0
    assert json.loads(Path(f"{warc}.manifest.json").read_text())["rows"] == len(world.server.log)
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", warc], check=True)
    start_afresh(world)
    world.edit("start_date: 2026-11-01", "start_date: 2026-11-09")
    world.go_to(10)
    ended = world.cli("import", "shop", warc)
    assert ended.out.count("Imported into: boots, hats") == 2
    command = ended.out.splitlines()[-1].partition(": scrapegate ")[2].split()
    assert command == ["reparse", "shop", "--from", str(day(1)), "--to", str(day(2))]
    assert world.cli(*command).status == 0
    assert (world.cli("export", "shop").json, world.server.log) == (live, [])
    assert [each["known"] for each in world.cli("import", "shop", warc, "--json").json] == [
        ["boots", "hats"]
    ] * 2


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_what_wget_recorded_gives_the_rows_of_a_live_crawl(world, tmp_path):
    wget = ["wget", "--no-config", "--no-proxy", "-q", "-r", "--delete-after", "--warc-file=shop"]
    subprocess.run([*wget, f"{world.server.url}/c/boots"], cwd=tmp_path, check=True)
    [imported] = world.cli("import", "shop", tmp_path / "shop.warc.gz", "--json").json
    assert (imported["added"], imported["left_out"]) == (["boots"], {"hats": f"{world.server.url}/c/hats"})
    number = (day(0).fromisoformat(imported["day"]) - day(0)).days
    world.reparse(number)
    rows = world.cli("export", "shop").json
    start_afresh(world)
    world.run(number)
    assert len(rows) == 20 and rows == world.cli("export", "shop", "--tile", "boots").json


def test_files_with_nothing_to_import_are_refused(world, tmp_path):
    world.run(1)
    warc = tmp_path / "boots.warc"
    world.cli("export", "shop", "-o", warc, "--tile", "boots")
    assert warc.read_bytes().startswith(b"WARC/1.1")
    ended = world.cli("import", "shop", warc, "--tile", "hats")
    assert ended.status == 2 and "no day has the first page of a tile" in ended.err
    world.edit(world.server.url, "http://127.0.0.1:1")
    ended = world.cli("import", "shop", warc)
    assert ended.status == 2 and "no response is from 127.0.0.1:1" in ended.err
    assert world.cli("import", "shop", world.path).status == 2

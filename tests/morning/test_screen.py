"""`status` fits a screen."""

import sys
from datetime import timedelta

import pytest

from scrapegate.pipeline_assets.cli.output import print_tile_table
from scrapegate.pipeline_assets.cli.status_text import SCREEN_LINES, print_status
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from tests.pipeline.harness import day


@pytest.mark.parametrize("columns", [80, 100])
@pytest.mark.parametrize("causes", [0, 1, 5, 12, 40])
def test_forty_sources_fit_one_screen(capfd, monkeypatch, columns, causes):
    monkeypatch.setenv("COLUMNS", str(columns))
    sources = []
    for n in range(40):
        name, error = f"source-{n}", f"{'Very ' * n}Bad: it broke."
        tiles = [
            TileHealth(
                name,
                f"{'a-long-name-' * 4}{number}",
                day(2),
                TileState.PUBLISHED,
                published_day=day(2) - timedelta(1),
            )
            for number in range(60)
        ]
        for tile in tiles[: n + 1] if n < causes else ():
            tile.verdict, tile.error = TileState.CRASHED, error
        sources.append(SourceHealth(name, tiles=tiles))
    print_status(sources, None)
    lines = capfd.readouterr().out.splitlines()
    assert sum(max(1, -(-len(each) // columns)) for each in lines) <= SCREEN_LINES
    assert all(len(each) <= columns or "`scrapegate" in each for each in lines)
    assert lines[0].startswith(f"{causes} of 40 sources need" if causes else "Nothing needs you: 2,400 tiles")
    assert sum(each.startswith("crashed") for each in lines) == causes or "more causes: crashed." in "".join(
        lines
    )


def test_a_narrow_terminal_gets_a_line_for_each_tile_with_the_end_of_its_name(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    rows = [
        ["lettings", f"england-greater-london-residential-{side}-district", day(1)]
        for side in ("north", "east")
    ]
    print_tile_table(["Source", "Tile", "Day"], rows)
    assert [line.split() for line in capsys.readouterr().out.splitlines()[2:]] == [
        ["…london-residential-north-district", "2026-11-01"],
        ["…london-residential-east-district", "2026-11-01"],
    ]

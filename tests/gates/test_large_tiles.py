"""The shortcuts that are taken for many rows give what the plain way gives."""

import pyarrow as pa
import pytest

from scrapegate.checks.measures import value_changes
from scrapegate.table import columnar, rows
from tests.gates.shop import warm
from tests.gates.test_faults import FAULTS, each

GARBLED = {
    "accents_lost": FAULTS["accents_lost"][0],
    "markup_leaks": FAULTS["markup_leaks"][0],
    "placeholder_beyond_ascii": each(9, name="${é}"),
    "before_a_line_break": each(9, name="undefined\n"),
}


@pytest.fixture
def as_if_large(monkeypatch):
    def lower_the_limit():
        for module in (columnar, rows, value_changes):
            monkeypatch.setattr(module, "MANY_ROWS", 2)

    return lower_the_limit


@pytest.mark.parametrize("name", GARBLED)
def test_a_large_tile_gets_the_same_verdict(name, as_if_large):
    small, large = warm(), warm()
    expected = small.see(GARBLED[name](small.live()))
    as_if_large()
    assert large.see(GARBLED[name](large.live())) == expected
    assert "garbled" in [each.measure for each in expected.findings]


@pytest.mark.parametrize("dropped", [[], [0], [39], [3, 4, 20], range(0, 40, 3), range(1, 40), range(40)])
@pytest.mark.parametrize("flag", [False, None])
def test_where_is_filter(dropped, flag, as_if_large):
    half = {"number": range(20), "same": ["a"] * 20, "empty": [None] * 20, "nearly": ["a"] * 19 + [None]}
    table = pa.concat_tables([pa.table(half)] * 2)
    wanted = pa.chunked_array([[flag if row in dropped else True for row in range(40)]], pa.bool_())
    assert rows.where(table, wanted) == table.filter(wanted)
    as_if_large()
    assert rows.where(table, wanted) == table.filter(wanted)

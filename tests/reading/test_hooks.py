import pickle
import sys
from datetime import date
from decimal import Decimal

import pytest

import scrapegate

HOOKS = """
from datetime import date

def price(scope):
    return int(scope.select("p::attr(data-cents)")[0]) / 100

def headings(scope):
    yield from scope.node.iter("h1")

def day(text):
    return date.fromordinal(int(text))

def nothing(argument):
    return None

def broken(argument):
    raise KeyError("sku")

def odd(argument):
    return object()
"""
PAGE = '<h1>Kettle</h1><p data-cents="1250">739000</p>'


@pytest.fixture
def load(tmp_path):
    (tmp_path / "hooks.py").write_text(HOOKS)

    def load(field):
        (tmp_path / "shop.yaml").write_text(f"locale: de_DE\nfields: {{value: {{{field}}}}}")
        return scrapegate.load_source(tmp_path / "shop.yaml")

    return load


@pytest.mark.parametrize(
    ("field", "status", "value"),
    [
        ("type: money, anchors: [{python: 'hooks.py:price'}]", "found", Decimal("12.5")),
        ("anchors: [{python: 'hooks.py:headings'}]", "found", "Kettle"),
        ("type: date, parser: 'hooks.py:day', anchors: [{css: p}]", "found", date.fromordinal(739000)),
        ("anchors: [{python: 'hooks.py:nothing'}]", "missing", None),
        ("anchors: [{css: p, parser: 'hooks.py:nothing'}]", "missing", None),
        ("anchors: [{python: 'hooks.py:odd'}]", "malformed", None),
        ("anchors: [{python: 'hooks.py:headings', typed: true}, {css: p}]", "ambiguous", None),
    ],
)
def test_hooks(load, field, status, value):
    result = scrapegate.extract(load(field), PAGE)["value"]
    assert (result.status, result.value) == (status, value)


@pytest.mark.parametrize("anchor", ["python: 'hooks.py:broken'", "css: p, parser: 'hooks.py:broken'"])
def test_an_exception_is_a_malformed_field(load, anchor):
    result = scrapegate.extract(load(f"anchors: [{{{anchor}}}]"), PAGE)["value"]
    assert (result.status, result.note) == ("malformed", "hooks.py:broken raised KeyError: 'sku'")


def test_a_hook_is_part_of_the_definition_and_travels_with_the_source(load, tmp_path):
    field = "type: money, anchors: [{python: 'hooks.py:price'}]"
    first = load(field)
    pickled = pickle.dumps(first)
    (tmp_path / "hooks.py").write_text(HOOKS.replace("/ 100", "/ 10"))
    assert load(field).definition != first.definition
    assert scrapegate.extract(load(field), PAGE)["value"].value == 125
    assert scrapegate.extract(pickle.loads(pickled), PAGE)["value"].value == Decimal("12.5")
    assert str(tmp_path) not in sys.path


def test_a_faulty_hook_file_is_a_mistake_in_the_source(load, tmp_path):
    with pytest.raises(scrapegate.SourceConfigError, match="has no function absent"):
        load("anchors: [{python: 'hooks.py:absent'}]")
    (tmp_path / "hooks.py").write_text("def price(:")
    with pytest.raises(scrapegate.SourceConfigError, match="raised SyntaxError"):
        load("anchors: [{python: 'hooks.py:price'}]")

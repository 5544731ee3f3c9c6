"""An item that is written as it was yesterday is not read again, unless its results could differ."""

from datetime import UTC, datetime, timedelta

import pytest

from scrapegate.extraction import reading
from scrapegate.extraction.known_items import KnownItems
from scrapegate.extraction.listing import read_listing
from scrapegate.page.response import Page
from tests.reading.pages import source_of

CARD = '<li><b class="x">1,200</b><a href="p">two days ago</a></li>'
ROW = "<tr><td>1<td>2"
BOLD, PLACED = "{anchors: [{css: b}]}", "{brittle: no other way, anchors: [{css: '%s'}]}"


def read(source, html, number):
    fetched_at = datetime(2026, 11, 1, tzinfo=UTC) + timedelta(number)
    page = Page(html.encode(), f"https://shop.example/{number}/", "text/html", fetched_at)
    return read_listing(source, source.listing, page)


def second_day(items, field, first, second):
    """The second page, read after the first and by itself."""
    source = source_of(f"value: {field}", None, listing={"url": "https://shop.example/", "items": items})
    known = KnownItems()
    for number, html in enumerate([first, second]):
        with known.next_day():
            found = read(source, html, number)
    return found, read(source, second, 1)


@pytest.mark.parametrize(
    ("items", "field", "page", "changed"),
    [
        ("li", BOLD, CARD, "<li><b>New</b></li>"),
        ({"table": "A"}, "{anchors: [{column: B}]}", f"<table><tr><th>A<th>B{ROW}", "<tr><td>3<td>4"),
    ],
)
def test_only_the_items_that_changed_are_read(monkeypatch, items, field, page, changed):
    read_field, calls = reading.read_field, []
    monkeypatch.setattr(reading, "read_field", lambda *given: calls.append(1) or read_field(*given))
    found, alone = second_day(items, field, page, page + changed)
    assert found == alone
    assert len(calls) == 1 + 1 + 2


@pytest.mark.parametrize(
    ("items", "field", "first", "second"),
    [
        ("li", "{type: decimal, anchors: [{css: b}]}", f"<html lang=en>{CARD}", f"<html lang=de>{CARD}"),
        ("li", "{type: url, anchors: [{css: a}]}", CARD, CARD),
        ("li", "{type: date, anchors: [{css: a}]}", *[f"<html lang=en>{CARD}".replace("two", "2")] * 2),
        ("li", BOLD, CARD, f"<style>.x {{display: none}}</style>{CARD}"),
        ("li", BOLD, f"<div>{CARD}", f'<div style="text-decoration: line-through">{CARD}'),
        (
            "li",
            BOLD,
            *(f"<style>.off .x {{display: none}}</style><ul class={on}>{CARD}" for on in ("on", "off")),
        ),
        ("li", PLACED % "li:first-child b", f"<ul>{CARD}", f"<ul><hr>{CARD}"),
        ("li", PLACED % "li + li b", f"<ul>{CARD}<hr>{CARD}", f"<ul>{CARD}{CARD}"),
        ("li", "{anchors: [{xpath: '../@title'}]}", f"<ul title=a>{CARD}", f"<ul title=b>{CARD}"),
        ("li", "{anchors: [{css: h2, scope: parent}]}", f"<div><h2>A</h2>{CARD}", f"<div><h2>B</h2>{CARD}"),
        (
            {"table": "A"},
            "{anchors: [{column: B}]}",
            *(f"<table><tr><th>{a}<th>{b}{ROW}" for a, b in ("AB", "BA")),
        ),
        (
            {"table": "A"},
            "{anchors: [{column: B}]}",
            *(f"<table><tr><th>A<th>B<tr><td rowspan={rows}>0<td>0{ROW}" for rows in (1, 2)),
        ),
    ],
)
def test_what_is_around_an_item_still_counts(items, field, first, second):
    found, alone = second_day(items, field, first, second)
    assert found == alone

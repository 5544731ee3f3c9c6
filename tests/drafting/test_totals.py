"""A listing's total is drafted only where its pages bear it out."""

import pytest

from scrapegate.extraction.totals import read_total
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.source.listing import Listing
from tests.drafting.paged_sites import COMPLETE, NEXT, NUMBERS, both, site
from tests.drafting.paged_sites import draft as draft
from tests.drafting.paged_sites import server as server

OTHER_COUNTS = (
    '<div class="cart"><p>14 items</p></div><label>In stock (14 products)</label>'
    '<ul><li><a href="/new">New</a> <span class="count">(14)</span></li></ul>'
    "<p>3 products per page</p><p>Page 1 of 5</p><p>120 reviews</p><p>Product code: 46286</p>"
)


@pytest.mark.parametrize(
    ("says", "later", "total"),
    [
        ('<p class="result-count">Showing {start}–{end} of {count} results</p>', "Showing all 8 results", 8),
        (
            '<p class="result-count">Showing {start}–{end} of {count} results</p>',
            "1–3 of 1,234 results",
            1234,
        ),
        (
            '<p class="result-count">Ergebnisse {start} – {end} von {count} werden angezeigt</p>',
            "Alle 8 Ergebnisse",
            8,
        ),
        ('<p class="result-count"><b>{count}</b> results - showing {start} to {end}.</p>', "1 result.", 1),
        ('<p class="result-count">{count} Artikel</p>', "1.234 Artikel", 1234),
        ("<p>{count} produits</p>", "1\u202f234 produits", 1234),
        ('<p class="result-count">Items <i>{start}</i>-<i>{end}</i> of <i>{count}</i></p>', "8 Items", 8),
        ("<p>Showing {start} to {end} of {count} (5 Pages)</p>", "Showing 1 to 2 of 2 (1 Pages)", 2),
        ("<p>全{count}件</p>", "全1,234件", 1234),
        ("<p>Total: {count}</p>", "Total: 15", 15),
        ("<p>We have {count} teapots</p>", "We have 20 teapots", 20),
    ],
)
def test_the_total_is_found_among_other_counts_and_outlives_its_wording(draft, says, later, total):
    drafted = draft(site(both(NUMBERS, NEXT), says=OTHER_COUNTS + says))
    anchors = Listing.model_validate(drafted.listing).total
    assert [read_total(page, anchors)[0] for page in drafted.pages] == [14, 14]
    page = Document(
        Page(f'<html lang="en"><meta charset="utf-8"><p class="result-count">{later}</p>'.encode())
    )
    assert read_total(page, anchors)[0] == total


@pytest.mark.parametrize("count", [3, 14])
def test_other_counts_are_no_total_even_if_they_are_equal(draft, count):
    drafted = draft(site(both(NUMBERS, NEXT), count, says=OTHER_COUNTS.replace("14", str(count))))
    assert ("total" in drafted.listing, drafted.doubts) == (False, [])


def test_a_total_that_the_pages_contradict_is_a_doubt(draft):
    drafted = draft(site(both(NUMBERS, NEXT), says="<p>Over 5,000 products in stock</p>"))
    assert "but the count came to 14" in drafted.doubts[0]
    assert drafted.crawl() == (COMPLETE, 14)


@pytest.mark.parametrize(
    "says", ["<p>41 results</p>", "<form><b>41</b> results - showing {start} to {end}.</form>"]
)
def test_a_total_that_is_a_little_above_the_count_is_kept_for_runs_to_report(draft, says):
    drafted = draft(site(both(NUMBERS, NEXT), 40, 20, says))
    assert drafted.listing["total"] == [{"pattern": r"([\d,]+) results?"}]
    assert drafted.crawl() == (("approximate", "short_of_total"), 40)


def test_a_total_is_found_on_a_page_with_no_body_tag(draft):
    html = "<title>Shop</title><main><p>2 results</p><li class=card>Mug<li class=card>Jug</main>"
    assert "total" in draft(lambda hit: html).listing


def test_the_total_shows_where_the_last_page_is(draft):
    says = '<script type="application/ld+json">{{"@type": "ItemList", "numberOfItems": {count}}}</script>'
    drafted = draft(site(NEXT, count=100, says=says))
    assert drafted.listing["total"] == [{"jsonld": "ItemList.numberOfItems"}]
    assert drafted.requests == ["/list?page=2", "/list?page=34"]


def test_a_capped_listing_keeps_its_total(draft):
    drafted = draft(site(both(NUMBERS, NEXT), 100, 20, "<p>{start}-{end} of 950</p>"))
    assert "its pages end after 100 items" in drafted.doubts[0]
    assert drafted.crawl()[0] == ("incomplete", "cap")

"""The paginator of an HTML listing is drafted from its links."""

import pytest

from tests.drafting.paged_sites import COMPLETE, NEXT, NUMBERS, arrows, both, numbers, site
from tests.drafting.paged_sites import draft as draft
from tests.drafting.paged_sites import server as server

DAWN = arrows(
    '<a class="pagination__item--prev pagination__item-arrow" aria-label="Next page" href="URL"><svg/></a>',
    '<a class="pagination__item--next pagination__item-arrow" aria-label="Previous page" href="URL"><svg/></a>',
)
DECOYS = (
    '<div class="carousel"><a class="next" href="/list?slide=2">›</a></div>'
    '<a rel="next" href="/another-list/">Next category</a><a href="/list?delivery=1">Next day delivery</a>'
)
PAGERS = {
    "class": (NEXT, "a.next"),
    "head": (arrows('<link rel="next" href="URL">'), 'link[rel~="next"]'),
    "label": (both(NUMBERS, DAWN), 'a[aria-label="Next page"]'),
    "shared_class": (
        arrows('<a class="arrow" href="URL">Weiter</a>', '<a class="arrow" href="URL">Zurück</a>'),
        'a:contains("Weiter")',
    ),
    "older_posts": (
        arrows(
            '<p class="nav-previous"><a href="URL">Older posts</a></p>',
            '<p class="nav-next"><a href="URL">Newer posts</a></p>',
        ),
        'a:contains("Older posts")',
    ),
    "icon": (
        arrows(
            '<a href="URL"><i class="fa-angle-right"></i></a>',
            '<a href="URL"><i class="fa-angle-left"></i></a>',
        ),
        "a:has(.fa-angle-right)",
    ),
    "button": (
        arrows('<button class="load-more" data-url="URL">More</button>'),
        "button.load-more::attr(data-url)",
    ),
    "hash_at_the_end": (
        arrows('<a class="next" href="URL">›</a>', end='<a class="next" href="#">›</a>'),
        "a.next",
    ),
    "disabled_at_the_end": (
        both(
            NUMBERS,
            arrows('<a class="next" href="URL">›</a>', end='<a class="next disabled" href="URL">›</a>'),
        ),
        "a.next:not(.disabled)",
    ),
    "decoys": (lambda *place: f'{DECOYS}<nav class="pager">{NEXT(*place)}</nav>', ".pager a.next"),
    "arrow_to_the_last_page": (
        lambda n, last, url: (
            f'<a href="{url(n + 1)}">&gt;</a><a href="{url(last)}">&gt;&gt;</a>' * (n < last)
        ),
        '//a[normalize-space()=">"]',
    ),
    "numbers": (NUMBERS, ".pagination li:has(.current) + li a"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("pager", "selector"), PAGERS.values(), ids=PAGERS)
def test_a_next_link_leads_through_the_whole_listing(draft, pager, selector):
    drafted = draft(site(pager))
    assert drafted.listing["paginate"] == {"next_link": selector}
    assert (drafted.crawl(), drafted.doubts) == ((COMPLETE, 14), [])
    assert len(drafted.requests) <= 4


URLS = {
    "folders": lambda n: f"/shop/page/{n}/index.html" if n > 1 else "/shop/index.html",
    "hashed_mirror": lambda n: f"/all{n * 7919:04x}.html?page={n}" if n > 1 else "/all.html",
    "from_zero": lambda n: f"/list?page={n - 1}" if n > 1 else "/list",
    "named_in_the_file": lambda n: f"/all@page={n}.html" if n > 1 else "/all.html",
    "offsets": lambda n: f"/list?start={3 * n - 3}" if n > 1 else "/list",
}


@pytest.mark.slow
@pytest.mark.parametrize("url", URLS.values(), ids=URLS)
@pytest.mark.parametrize("start", [1, 3])
def test_the_crawl_begins_at_the_first_page_whatever_page_was_given(draft, url, start):
    drafted = draft(site(both(NUMBERS, NEXT), url=url, says="<p>{count} products</p>"), url(start))
    assert drafted.listing["url"].endswith(url(1))
    assert "total" in drafted.listing
    assert (drafted.crawl(), drafted.doubts) == ((COMPLETE, 14), [])


@pytest.mark.parametrize("later", ["/list/page/{}/index.html", "/list?page={}", "/list?p={}"])
def test_numbers_with_no_mark_on_the_current_page_are_counted(draft, later):
    def url(n):
        return later.format(n) if n > 1 else "/list"

    drafted = draft(site(numbers(*['<a href="{1}">{0}</a>'] * 2), url=url), url(1))
    assert "page_number" in drafted.listing["paginate"]
    assert drafted.crawl() == (COMPLETE, 14)


@pytest.mark.slow
@pytest.mark.parametrize(
    "url",
    [
        lambda n: f"/all{n * 7919:04x}.html",
        lambda n: f"/list/{n}",
        lambda n: f"/list?after={'abcdef'[n - 1]}",
    ],
)
@pytest.mark.parametrize("pager", [NEXT, both(NUMBERS, DAWN)])
def test_urls_need_not_name_a_page_number(draft, url, pager):
    first = url(1).partition("1")[0].partition("?")[0].rstrip("/") + ".html" * ("all" in url(1))
    drafted = draft(site(pager, url=lambda n: url(n) if n > 1 else first), first)
    assert (drafted.crawl(), drafted.doubts) == ((COMPLETE, 14), [])


def test_links_that_only_look_like_paging_are_not_followed(draft):
    drafted = draft(site(lambda *_: DECOYS + '<a href="/list?size=2">2</a>', count=3))
    assert (drafted.requests, drafted.doubts) == ([], [])


def test_a_number_that_does_not_choose_the_page_is_not_counted(draft):
    drafted = draft(site(numbers(*['<a href="{1}">{0}</a>'] * 2), url=URLS["hashed_mirror"]), "/all.html")
    assert "paginate" not in drafted.listing
    assert "no selector finds the next link" in drafted.doubts[0]


def test_a_script_button_is_tried_as_a_page_number(draft):
    drafted = draft(site(arrows("<button>Load more</button>")))
    assert drafted.listing["paginate"] == {"page_number": "page"}
    assert drafted.crawl() == (COMPLETE, 14)


@pytest.mark.parametrize(
    ("pager", "doubt"),
    [(NEXT, "gave no new items"), (arrows("<button>Load more</button>"), "with JavaScript")],
)
def test_pages_that_cannot_be_reached_are_a_doubt(draft, pager, doubt):
    whole = site(pager, says="<p>{count} products</p>")
    drafted = draft(lambda hit: None if hit.query else whole(hit))
    assert not drafted.listing.keys() & {"paginate", "total"}
    assert doubt in drafted.doubts[0]
    assert "'14 products', but that could not be checked" in drafted.doubts[1]


def test_a_link_onward_from_a_short_last_page_is_no_doubt(draft):
    link = '<a class="next" href="URL">Next</a>'
    drafted = draft(site(arrows(link, end=link), says="<p>{count} products</p>"))
    assert ("total" in drafted.listing, drafted.doubts, drafted.crawl()) == (True, [], (COMPLETE, 14))


def test_a_dead_last_page_is_a_doubt(draft):
    whole = site(both(NUMBERS, NEXT))
    [doubt] = draft(lambda hit: None if hit.query.get("page") == "5" else whole(hit)).doubts
    assert "/list?page=5, which gave no items" in doubt


def test_one_page_costs_no_request_and_is_reported_once_it_has_grown(draft):
    drafted = draft(site(NEXT, count=3))
    assert (drafted.requests, drafted.doubts, drafted.crawl()) == ([], [], (COMPLETE, 3))
    assert drafted.crawl(site(NEXT))[0] == ("approximate", "more_pages")


def test_one_page_with_a_total_is_held_once_it_has_grown(draft):
    says = "<p>Showing {start} to {end} of {count} entries</p>"
    drafted = draft(site(NEXT, count=3, says=says))
    assert drafted.crawl(site(NEXT, says=says))[0] == ("incomplete", "more_pages")


def test_pages_of_different_sizes_are_not_taken_for_a_loss(draft):
    drafted = draft(site(NEXT, sizes=[4, 2, 4, 4, 1]))
    assert drafted.listing["page_size"] == "varies"
    assert drafted.crawl() == (COMPLETE, 15)

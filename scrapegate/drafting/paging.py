"""Finds a listing's paginator and its total, and proves them on a few further pages.

A paginator counts only if it leads to new items. The last page is fetched too where it can be reached, since
that shows whether the paginator stops there and whether the total is right.
"""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any
from urllib.parse import unquote

from scrapegate.drafting.api_paging import counted_params, following_paginators, says_more_follows
from scrapegate.drafting.draft import Draft, GetPage
from scrapegate.drafting.next_links import (
    Link,
    first_page_links,
    has_script_pager,
    links_of,
    next_links,
    selectors_for,
)
from scrapegate.drafting.page_numbers import UrlNumber, named_number, second_page_number
from scrapegate.drafting.page_sample import LinkHeaderOf, PageSample
from scrapegate.drafting.totals import StatedTotal, draft_total, stated_totals
from scrapegate.page.document import Document
from scrapegate.source.placeholders import fill_url
from scrapegate.wording import counted

# The URL that follows the page of that number, or None after the last.
NextUrl = Callable[[int], str | None]

_MAX_LINKS_TRIED = 3
# Without a way to the last page, this many are read one after another.
_MAX_PAGES_WALKED = 4
# Digits, and the hash that a mirroring tool adds to a file's name.
_VARYING = re.compile(r"[0-9a-f]{4}(?=\.html)|\d+")


def find_paging(
    first: Document, listing: dict[str, Any], get: GetPage, link_header: LinkHeaderOf = lambda _: ""
) -> tuple[Draft, list[Document]]:
    """The draft, and the further pages that have items. It sets `listing.url` if the crawl must begin elsewhere."""
    sample = PageSample(first, listing, get, link_header)
    if first.kind == "table" or not sample.items(first):
        return Draft(), []
    draft = _from_the_start(sample) or _find(sample)
    return draft, [page for _, page in sorted(sample.pages.items()) if page.page.url != first.page.url]


def _from_the_start(sample: PageSample) -> Draft | None:
    """For a URL that names a later page. `page=1` is one, on a site that counts from 0."""
    given = sample.first
    if not (own := named_number(given.page.url)) or own.value == 0 or (own.value == 1 and not own.param):
        return None
    urls = [
        *first_page_links(_links(sample, given))[:1],
        own.url_without(),
        own.url_with(0 if own.is_offset else 1),
    ]
    for url in dict.fromkeys(urls):
        if (start := sample.fetch(url)) and sample.new_items(start):
            sample.pages = {1: start}
            comment = "the first page of the listing"
            draft = Draft({"listing": {"url": url}}, {("listing", "url"): comment}) | _find(sample, own)
            # The number may have been something else, such as a category's id.
            if (
                2 in sample.pages
                and (second := named_number(sample.pages[2].page.url))
                and second.param == own.param
            ):
                return draft
            sample.pages, sample.last = {1: given}, None
            break
        if start and own.value == 1:
            break
    return None


def _find(sample: PageSample, given: UrlNumber | None = None) -> Draft:
    stated = stated_totals(sample)
    draft = _by_links(sample, stated) if sample.first.kind != "json" else None
    draft = draft or _by_answer(sample, stated) or _by_guess(sample, stated, given) or _one_page(sample)
    draft |= draft_total(sample, stated)
    sizes = sample.sizes
    # A run takes a page with fewer items than the others for a loss, unless the total shows that all are there.
    if "total" not in draft.settings.get("listing", {}) and sizes[1:] and min(sizes) < max(sizes[1:]):
        comment = f"pages have from {min(sizes)} to {max(sizes)} items"
        draft |= Draft({"listing": {"page_size": "varies"}}, {("listing", "page_size"): comment})
    return draft


def _by_links(sample: PageSample, stated: list[StatedTotal]) -> Draft | None:
    def onward(number: int) -> dict[str, list[Link]]:
        page, seen = sample.pages[number], {each.page.url for n, each in sample.pages.items() if n < number}
        return next_links(page, number, [link for link in _links(sample, page) if link.url not in seen])

    found = onward(1)
    if not (url := next((url for url in islice(found, _MAX_LINKS_TRIED) if sample.add(2, url)), None)):
        return None
    doubts = _reach_the_end(sample, stated, url, lambda number: next(iter(onward(number)), None))
    expected = {number: list(onward(number)) for number in sample.pages} | {1: [url]}

    def mistakes(selector: str) -> int:
        led = {n: sample.next_urls({"next_link": selector}, page) for n, page in sample.pages.items()}
        return sum(led[n] not in ([[each] for each in urls] or [[]]) for n, urls in expected.items())

    selectors = selectors_for(sample.first, found[url])
    selectors = [each for each in selectors if sample.next_urls({"next_link": each}, sample.first) == [url]]
    best = next((each for each in selectors if not mistakes(each)), None)
    if not best and (by_number := _counted(sample, url)):
        return by_number | doubts
    if not best:
        doubts.doubts.append(
            f"More items follow at {url}, but no selector finds the next link on every page. Check `listing.paginate`."
        )
        best = min(selectors, key=mistakes, default=None)
    return _paginate(sample, {"next_link": best}) | doubts if best else doubts


def _by_answer(sample: PageSample, stated: list[StatedTotal]) -> Draft | None:
    """A paginator that goes by the `Link` header, or by a URL or a cursor in JSON."""
    for paginate in ("link_header", *following_paginators(sample.first)):
        for url in sample.next_urls(paginate, sample.first)[:1]:
            if sample.add(2, url):

                def next_url(number: int, paginate: object = paginate) -> str | None:
                    return next(iter(sample.next_urls(paginate, sample.pages[number])), None)

                doubts = _reach_the_end(sample, stated, url, next_url)
                return _paginate(sample, paginate) | doubts
    return None


def _by_guess(sample: PageSample, stated: list[StatedTotal], given: UrlNumber | None) -> Draft | None:
    """Tries a page number or an offset on an API, or on a page that has more items than its links lead to."""
    first, size = sample.first, len(sample.items(sample.first))

    def at(param: str, value: int) -> str:
        return fill_url(first.page.url, {}, {param: value})

    if first.kind == "json":
        params = [(given.param, given.is_offset)] if given and given.param else []
        guesses = [(name, size if is_offset else 2) for name, is_offset in params + counted_params(first)]
    elif has_script_pager(first, sample.item_elements(first)) or any(
        t.clarity and t.value > size for t in stated
    ):
        guesses = [("paged" if b"/wp-content/" in first.page.body else "page", 2)]
    else:
        return None
    for param, value in guesses:
        second = sample.fetch(at(param, value))
        if not second or (
            sample.items(second) and 2 * len(sample.new_items(second)) <= len(sample.items(second))
        ):
            continue
        # On a site that counts from 0, page 1 is the second.
        url = at(param, 1) if value == 2 and sample.add(2, at(param, 1)) else at(param, value)
        if sample.add(2, url):
            doubts = _reach_the_end(sample, stated, url, None)
            return (_counted(sample, url) or Draft()) | doubts
        if value == 2 and first.kind == "json" and (one := sample.fetch(at(param, 1))) and sample.items(one):
            sample.last = 1
            return _paginate(sample, {"page_number": param})
    return None


def _counted(sample: PageSample, second_url: str) -> Draft | None:
    """The paginator that counts the number in the second page's URL."""
    if not (second := second_page_number(second_url, sample.first.page.url)):
        return None
    size = len(sample.items(sample.first))
    kind, step = ("offset", size) if second.is_offset else ("page_number", 1)
    start = second.value - step
    if start not in (0, 1):
        return None
    param = unquote(second.param) or "page"
    options: dict[str, Any] = {} if start == (kind == "page_number") else {"start": start}
    moved = Draft()
    if not second.param:
        moved = Draft({"listing": {"url": second.url_with("{page}")}})
        options["first_url"] = sample.first.page.url
    elif fill_url(sample.first.page.url, {}, {param: second.value}) != second_url:
        moved = Draft({"listing": {"url": second.url_without()}})
    return moved | _paginate(sample, {kind: {"param": param, **options} if options else param})


def _reach_the_end(
    sample: PageSample, stated: list[StatedTotal], second_url: str, next_url: NextUrl | None
) -> Draft:
    """Adds the last page to the sample if it can. Without `next_url`, pages are counted until one has nothing new."""
    second = second_page_number(second_url, sample.first.page.url)
    size = len(sample.items(sample.first))
    step = size if second and second.is_offset else 1

    def url_of(number: int) -> str | None:
        return second.url_with(second.value + (number - 2) * step) if second else None

    def furthest_link(page: Document) -> tuple[int, str]:
        numbered = [(0, "")]
        for link in _links(sample, page):
            if _VARYING.sub("", link.url) != _VARYING.sub("", second_url):
                continue
            if second and (own := named_number(link.url)):
                numbered.append((2 + (own.value - second.value) // step, link.url))
            elif link.text.isdecimal() and len(link.text) < 7:
                numbered.append((int(link.text), link.url))
        return max(numbered)

    totals = [each.value for each in stated if each.clarity and each.value > sample.count]
    by_total = 1 - (size - totals[0]) // sample.page_size if totals else 0
    number = 2
    while url := next_url(number) if next_url else url_of(number + 1):
        if not sample.may_fetch:
            return Draft()
        linked, linked_url = furthest_link(sample.pages[number])
        # Where the first two pages differ in size, the third tells which is the usual one.
        may_skip = number > 2 or len(set(sample.sizes)) == 1
        if may_skip and linked > number + 1 and (linked >= by_total or len(sample.pages) == 2):
            target, url = linked, linked_url
        elif may_skip and by_total > number + 1 and (guess := url_of(by_total)):
            target, url, by_total = by_total, guess, 0
            if not sample.add(target, url):
                continue
        elif len(sample.pages) < _MAX_PAGES_WALKED or not next_url:
            target = number + 1
        else:
            return Draft()
        if not sample.add(target, url):
            if next_url and (target > number + 1 or not sample.fetch(url)):
                return Draft(
                    doubts=[
                        f"The listing links to {url}, which gave no items. A run is held if it cannot read every page."
                    ]
                )
            break
        number = target
    sample.last = number
    return Draft()


def _one_page(sample: PageSample) -> Draft:
    """No paginator is written, so a run reports it if a link to a second page appears later."""
    first = sample.first
    if dead := next(iter(next_links(first, 1, _links(sample, first))), None):
        sign = f"The link to a next page, {dead}, gave no new items"
    elif has_script_pager(first, sample.item_elements(first)):
        sign = "The page seems to load more items with JavaScript"
    elif says_more_follows(first) or any(
        sample.next_urls(each, first) for each in following_paginators(first)
    ):
        sign = "The answer says that more items follow, but no way to ask for them was found"
    else:
        sample.last = 1
        return Draft()
    return Draft(
        doubts=[f"{sign}, so only the first page is read. If there are more, add `listing.paginate`."]
    )


def _paginate(sample: PageSample, paginate: object) -> Draft:
    pages = f"{counted(sample.last, 'page')} today" if sample.last else f"tried on {len(sample.pages)} pages"
    return Draft({"listing": {"paginate": paginate}}, {("listing", "paginate"): pages})


def _links(sample: PageSample, page: Document) -> list[Link]:
    return page.once(links_of, lambda: links_of(page, sample.item_elements(page)))

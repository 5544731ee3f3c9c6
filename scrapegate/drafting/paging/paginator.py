"""Finds a listing's paginator and its total, and proves them on a few further pages.

A paginator counts only if it leads to new items. The last page is fetched too where it can be reached, since
that shows whether the paginator stops there and whether the total is right.
"""

from functools import partial
from typing import Any
from urllib.parse import unquote

from scrapegate.drafting.draft import Draft, GetPage
from scrapegate.drafting.paging.api_paging import (
    counted_params,
    empty_next_link,
    following_paginators,
    says_more_follows,
)
from scrapegate.drafting.paging.last_page import reach_last_page
from scrapegate.drafting.paging.next_links import (
    first_page_links,
    has_script_pager,
    next_links,
    selectors_for,
)
from scrapegate.drafting.paging.page_numbers import UrlNumber, named_number, second_page_number
from scrapegate.drafting.paging.page_sample import LinkHeaderOf, PageSample
from scrapegate.drafting.paging.totals import StatedTotal, draft_total, stated_totals
from scrapegate.page.document import Document
from scrapegate.source.placeholders import fill_url
from scrapegate.wording import counted

_MAX_LINKS_TRIED = 3


def find_paging(
    first: Document, listing: dict[str, Any], get: GetPage, link_header: LinkHeaderOf = lambda _: ""
) -> tuple[Draft, list[Document]]:
    """The draft, and the further pages that were fetched. It sets `listing.url` if the crawl must begin elsewhere."""
    sample = PageSample(first, listing, get, link_header)
    if first.kind == "table" or not sample.items(first):
        return Draft(), []
    draft = _from_the_start(sample) or _find(sample)
    # A redirect may drop a parameter that the paginator adds.
    if listing.get("url", first.page.url) != first.page.url and _adds_a_parameter(draft):
        draft = Draft({"listing": {"url": first.page.url}}) | draft
    return draft, [page for page in sample.fetched.values() if page and page is not first]


def _adds_a_parameter(draft: Draft) -> bool:
    paginate = draft.settings.get("listing", {}).get("paginate")
    return isinstance(paginate, dict) and "next_link" not in paginate


def _from_the_start(sample: PageSample) -> Draft | None:
    """For a URL that names a later page. `page=1` is one, on a site that counts from 0."""
    given = sample.first
    if not (own := named_number(given.page.url)) or own.value == 0 or (own.value == 1 and not own.param):
        return None
    urls = [
        *first_page_links(sample.links(given))[:1],
        own.url_without(),
        own.url_with(0 if own.is_offset else 1),
    ]
    for url in dict.fromkeys(urls):
        if (start := sample.fetch(url)) and sample.new_items(start):
            sample.pages = {1: start}
            comment = "the first page of the listing"
            draft = Draft({"listing": {"url": url}}, {("listing", "url"): comment}) | _find(sample, own)
            # The number may have been something else, such as a category's id.
            second = named_number(sample.pages[2].page.url) if 2 in sample.pages else None
            if second and second.param == own.param:
                return draft
            sample.pages, sample.last = {1: given}, None
            break
        if start and own.value == 1:
            break
    return None


def _find(sample: PageSample, given: UrlNumber | None = None) -> Draft:
    stated = stated_totals(sample)
    draft = (
        _by_links(sample, stated)
        or _by_answer(sample, stated)
        or _by_guess(sample, stated, given)
        or _one_page(sample)
    )
    draft |= draft_total(sample, stated)
    sizes = sample.sizes
    # A run takes a page with fewer items than the others for a loss, unless the total shows that all are there.
    if "total" not in draft.settings.get("listing", {}) and sizes[1:] and min(sizes) < max(sizes[1:]):
        comment = f"pages have from {min(sizes)} to {max(sizes)} items"
        draft |= Draft({"listing": {"page_size": "varies"}}, {("listing", "page_size"): comment})
    return draft


def _by_links(sample: PageSample, stated: list[StatedTotal]) -> Draft | None:
    def onward(number: int) -> list[str]:
        page, seen = sample.pages[number], {each.page.url for n, each in sample.pages.items() if n < number}
        return next_links(page, number, [link for link in sample.links(page) if link.url not in seen])

    if not (url := next((url for url in onward(1)[:_MAX_LINKS_TRIED] if sample.add(2, url)), None)):
        return None
    doubts = reach_last_page(sample, stated, url, onward)
    expected = {number: onward(number) for number in sample.pages} | {1: [url]}

    def mistakes(selector: str) -> int:
        """On how many pages it misses the next link, or finds any other."""
        led = {number: sample.next_urls({"next_link": selector}, number) for number in sample.pages}
        return sum(led[n] not in ([[each] for each in urls] or [[]]) for n, urls in expected.items())

    selectors = selectors_for(sample.first, [link for link in sample.links(sample.first) if link.url == url])
    selectors = [each for each in selectors if sample.next_urls({"next_link": each}, 1) == [url]]
    best = next((each for each in selectors if not mistakes(each)), None)
    if not best and (by_number := _counted(sample, url)):
        return by_number | doubts
    if not best:
        doubt = f"More items follow at {url}, but no selector finds the next link on every page."
        doubts.doubts.append(f"{doubt} Check `listing.paginate`.")
        best = min(selectors, key=mistakes, default=None)
    return _paginate(sample, {"next_link": best}) | doubts if best else doubts


def _by_answer(sample: PageSample, stated: list[StatedTotal]) -> Draft | None:
    """A paginator that goes by the `Link` header, or by a URL or a cursor in JSON."""
    for paginate in ("link_header", *following_paginators(sample.first)):
        onward = partial(sample.next_urls, paginate)
        if (urls := onward(1)) and sample.add(2, urls[0]):
            doubts = reach_last_page(sample, stated, urls[0], onward)
            return _paginate(sample, paginate) | doubts
    return None


def _by_guess(sample: PageSample, stated: list[StatedTotal], given: UrlNumber | None) -> Draft | None:
    """Tries a page number or an offset on an API, or on a page that has more items than its links lead to."""
    first, size = sample.first, len(sample.items(sample.first))
    has_more = any(total.clarity and total.value > size for total in stated)
    if first.kind == "json":
        guesses = counted_params(first, given, has_more)
    elif has_more or has_script_pager(first, sample.item_elements(first)):
        guesses = [("paged" if b"/wp-content/" in first.page.body else "page", False)]
    else:
        return None
    for param, is_offset in guesses:
        one, two = (fill_url(first.page.url, {}, {param: size if is_offset else n}) for n in (1, 2))
        # A site that ignores the parameter may still have gained an item since the last request.
        if not (page := sample.fetch(two)) or 2 * len(sample.new_items(page)) < len(sample.items(page)):
            continue
        # On a site that counts from 0, page 1 is the second.
        if url := next((url for url in (one, two) if sample.add(2, url)), None):
            doubts = reach_last_page(sample, stated, url, None)
            return (_counted(sample, url) or Draft()) | doubts
        # An empty second page shows that an API knows the parameter, which it will need when the list grows.
        if first.kind == "json" and not has_more and (page := sample.fetch(one)) and sample.items(page):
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
    options: dict[str, Any] = {} if start == (0 if second.is_offset else 1) else {"start": start}
    first_url, moved = sample.first.page.url, Draft()
    if not second.param:
        moved = Draft({"listing": {"url": second.url_with("{page}")}})
        options["first_url"] = first_url
    elif fill_url(first_url, {}, {param: second.value}) != second_url:
        # Another address may have only this page, as a mirror's files do.
        if not sample.repeats_first(second.url_with(start)):
            return None
        moved = Draft({"listing": {"url": second.url_without()}})
    elif (
        sample.first.kind == "html"
        and not second.is_offset
        and not sample.repeats_first(second.url_with(start))
    ):
        options["first_url"] = first_url
    return moved | _paginate(sample, {kind: {"param": param, **options} if options else param})


def _one_page(sample: PageSample) -> Draft:
    """Without a paginator, a run reports a link to a second page if one appears in HTML, but not in JSON."""
    first = sample.first
    if dead := next(iter(next_links(first, 1, sample.links(first))), None):
        sign = f"The link to a next page, {dead}, gave no new items"
    elif has_script_pager(first, sample.item_elements(first)):
        sign = "The page seems to load more items with JavaScript"
    elif says_more_follows(first) or any(sample.next_urls(each, 1) for each in following_paginators(first)):
        sign = "The answer says that more items follow, but no way to ask for them was found"
    else:
        sample.last = 1
        return _paginate(sample, {"next_link": path}) if (path := empty_next_link(first)) else Draft()
    return Draft(
        doubts=[f"{sign}, so only the first page is read. If there are more, add `listing.paginate`."]
    )


def _paginate(sample: PageSample, paginate: object) -> Draft:
    pages = f"{counted(sample.last, 'page')} today" if sample.last else f"tried on {len(sample.pages)} pages"
    return Draft({"listing": {"paginate": paginate}}, {("listing", "paginate"): pages})

"""Completes `listing` for a list that was found: its paging, and selectors that hold on all of its pages."""

import re
from dataclasses import replace
from pathlib import Path

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.lists.markup_lists import ListDraft, find_lists, for_all_pages
from scrapegate.drafting.paging.paginator import find_paging
from scrapegate.drafting.site import LISTING_PAGES, Site
from scrapegate.drafting.start import literal_url
from scrapegate.drafting.trial import NO_FIELDS, load_draft
from scrapegate.page.document import Document
from scrapegate.source.page_links import likely_next_link, page_links

_CATEGORIES_READ = 8


def draft_listing(site: Site, base: Draft, page: Document, found: ListDraft, path: Path) -> Draft:
    """`base` has the listing's `url`, which gave `page`. Drafts are written to `path`, in order to be loaded."""
    if in_categories := _in_categories(site, base, found, path):
        return in_categories
    draft, further = _paged(site, base, page, found, path)
    if found.cards:
        crawled = site.crawl_listing(load_draft(draft | NO_FIELDS, path))
        further += filter(None, (site.get(each.url) for each in crawled.pages[1:] if each.seen))
    if wider := for_all_pages(found, list(dict.fromkeys(further))):
        draft, _ = _paged(site, base, page, wider, path)
    return draft


def _paged(
    site: Site, base: Draft, page: Document, found: ListDraft, path: Path
) -> tuple[Draft, list[Document]]:
    paging, further = find_paging(page, (base | found).settings["listing"], site.get, site.link_header)
    if paging.doubts and (gone := [each.request.url for each in site.ended_as(FetchOutcome.GONE)]):
        site.max_listing_pages = 3 * LISTING_PAGES  # in order to find where the pages end
        if further and gone[-1] in page_links(page, "a[href]") + page_links(further[-1], "a[href]"):
            paging.why_held = f"The listing's page {gone[-1]} is dead."
    if "total" in paging.settings.get("listing", ()):
        if not found.is_sure:
            found = replace(found, doubts=[])  # the site's own count confirms the list
        source = load_draft(base | found | paging | NO_FIELDS, path)
        if paging.doubts and site.crawl_listing(source).ending.name != "budget":
            paging.doubts = []  # the trial will see every page, and know better
    refusals = [f"{each.request.url} : {each.detail}" for each in site.ended_as(FetchOutcome.BLOCKED)]
    return base | found | paging | Draft(doubts=refusals[:1]), further


def _in_categories(site: Site, base: Draft, found: ListDraft, path: Path) -> Draft | None:
    """For a shop's page that shows only categories, a listing of what is in them."""
    if not (found.cards and found.cards.is_of_categories):
        return None
    urls = list(
        dict.fromkeys(literal_url(link.url) for link in found.cards.links.values() if link.is_on_site)
    )
    # Shopify gives a product another URL in each collection, but has one collection of them all.
    whole = [re.sub(r"(?<=/collections/)[^/?]+/?$", "all", url) for url in urls[:1]]
    urls = whole if whole != urls[:1] and site.get(whole[0]) else urls
    pages = {url: page for url in urls[:_CATEGORIES_READ] if (page := site.get(url))}
    lists = {url: each for url, page in pages.items() for each in find_lists(page, [])[:1]}
    lists = {url: each for url, each in lists.items() if each.cards and each.cards.is_priced}
    if 2 * len(lists) <= len(urls[:_CATEGORIES_READ]):
        return None
    # The fullest category is the likeliest to show the paginator.
    url = max(lists, key=lambda url: (bool(likely_next_link(pages[url])), lists[url].count))
    fullest = for_all_pages(lists[url], [each for each in pages.values() if each is not pages[url]])
    draft = draft_listing(
        site, base | Draft({"listing": {"url": url}}), pages[url], fullest or lists[url], path
    )
    listing = draft.settings["listing"]
    # Such a paginator names this category's own URL.
    if "first_url" in str(listing.get("paginate")):
        return None
    del listing["url"]
    draft.settings["listing"] = {"urls": urls} | listing
    draft.comments = {each: text for each, text in draft.comments.items() if each[0] != "listing"}
    draft.doubts.append(
        "The page shows only categories, so the source reads what is in them. For it to notice new ones, use "
        "`tiles.discover`."
    )
    return draft

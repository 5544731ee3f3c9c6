"""Chooses a sitemap's `follow` and `match`, so that a crawl takes only the site's main kind of item page."""

import re
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import urlsplit

from scrapegate.config.patterns import escaped
from scrapegate.crawl.captures import FetchOutcome
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.site import Site
from scrapegate.drafting.start import NoList, did_not_arrive
from scrapegate.extraction.records import read_page
from scrapegate.extraction.sitemaps import SitemapLinks, read_sitemap
from scrapegate.page.response import Page
from scrapegate.source.loader import load_source
from scrapegate.source.placeholders import disarm
from scrapegate.wording import listed

# Whether a URL looks like that of an item that the user gave an example of. None if there are no examples.
IsWanted = Callable[[str], bool] | None

_PRODUCTS = re.compile(
    r"(?<![a-z])(?:produ[ck]t[eos]{0,2}|produits?|prodott[oi])(?![a-z])|^/(?:p|items?|shop)/$", re.IGNORECASE
)
# A sitemap of this name has only one kind of page.
_ONE_KIND = re.compile(r"produ|prodott|post|article|news|job|recipe|event", re.IGNORECASE)
_NO_ITEMS = re.compile(
    r"(?<![a-z])(?:cat|categor\w+|tags?|taxonom\w+|collections?|brands?|authors?|users?|pages?|images?|videos?"
    r"|attachments?|pa|shipping)(?![a-z])",
    re.IGNORECASE,
)
_LISTINGS = r"/(?:category|tag)/|/page[-/]\d"
_KINDS_OPENED, _FOLDERS_TRIED, _MAX_DEPTH = 4, 10, 3
_HOST = "//[^/]+"


def is_sitemap(page: Page) -> bool:
    """A feed may serve as a sitemap, but its entries are records themselves."""
    if urlsplit(page.url).path == "/robots.txt" or re.search(
        rb"<(?:urlset|sitemapindex)\b", page.body[:2000]
    ):
        return True
    return page.body.startswith((b"http", b"\x1f\x8b")) and not read_sitemap(page).problem


def find_sitemap(site: Site, url: str, is_wanted: IsWanted) -> Draft:
    """Raises `NoList` if the sitemap leads to no pages."""
    follow, pages, others = _choose(site, url, is_wanted, _MAX_DEPTH)
    match, other_folders = _match(site, pages, is_wanted, bool(follow and _ONE_KIND.search(follow[-1])))
    sitemap = {"url": url} | ({"follow": "|".join(follow)} if follow else {}) | {"match": match}
    comments: dict[tuple[str, ...], str] = {
        ("listing", "sitemap", "follow"): "which sitemaps are read",
        ("listing", "sitemap", "match"): "which of their pages are records",
    }
    left_out = listed(others + ["the top-level pages" if each == "/" else each for each in other_folders], 6)
    doubts = [f"`listing.sitemap` takes one kind of page, and leaves out {left_out}."] if left_out else []
    return Draft({"listing": {"sitemap": sitemap}}, comments, doubts)


def _read(site: Site, url: str) -> SitemapLinks:
    capture = site.capture(url)
    if capture.outcome is not FetchOutcome.OK:
        raise did_not_arrive(capture)
    found = read_sitemap(site.page(capture))
    if not (found.pages or found.sitemaps):
        raise NoList(
            f"Found no list at {url} : {found.problem or 'it is empty'}. Give a listing's URL instead."
        )
    return found


def _choose(site: Site, url: str, is_wanted: IsWanted, depth: int) -> tuple[list[str], list[str], list[str]]:
    """A pattern for each level of sitemaps below `url`, the pages of one of them, and the sitemaps left out."""
    found = _read(site, url)
    if found.pages:
        return [], found.pages, []
    kinds: dict[str, list[str]] = defaultdict(list)
    for each in found.sitemaps:
        # One kind's files differ in their numbers, and the first may have none.
        kinds[re.sub(r"\d+|(?<!\d)(?=\\\.xml)", r"\\d*", escaped(urlsplit(each).path))].append(disarm(each))
    ranked = sorted(kinds, key=lambda kind: (_rank(kind), kind.count("/")))
    opened: dict[str, tuple[list[str], list[str], list[str]]] = {}
    failure = NoList(f"Found no list at {url} , only further sitemaps. Give one of those instead.")
    for kind in ranked[:_KINDS_OPENED] if depth else ():
        if opened and (_rank(kind) == 2 or (_rank(next(iter(opened))) == 0 and not is_wanted)):
            break
        try:
            opened[kind] = _choose(site, kinds[kind][0], is_wanted, depth - 1)
        except NoList as error:
            failure = error
    if not opened:
        raise failure

    def merit(kind: str) -> tuple[int, ...]:
        below, pages, _ = opened[kind]
        rank = _rank([kind, *below][-1])
        return (
            bool(is_wanted and any(map(is_wanted, pages))),
            -rank,
            -kind.count("/"),
            len(pages) * len(kinds[kind]),
        )

    best = max(opened, key=merit)
    below, pages, left_out = opened[best]
    others = [kinds[kind][0] for kind in ranked if kind != best]
    pattern = _HOST + best if any(re.search(best, each) for each in others) else best
    return [pattern, *below], pages, left_out + [urlsplit(each).path for each in others]


def _rank(path: str) -> int:
    return 2 if _NO_ITEMS.search(path) else 0 if _PRODUCTS.search(path) else 1


def _match(site: Site, pages: list[str], is_wanted: IsWanted, is_one_kind: bool) -> tuple[str, list[str]]:
    """The pattern of the pages in the likeliest folders, and the other folders."""
    paths = {url: tuple(filter(None, urlsplit(url).path.split("/"))) for url in pages}
    parents = {path[:length] for path in paths.values() for length in range(len(path))}
    leaves = {url: path for url, path in paths.items() if path not in parents}
    folders: dict[str, list[str]] = defaultdict(list)
    for url, path in leaves.items():
        length = max((at for at, part in enumerate(path[:-1], 1) if _rank(f"/{part}/") == 0), default=1)
        folders["/" + "".join(f"{part}/" for part in path[:-1][:length])].append(url)

    def merit(folder: str) -> tuple[int, ...]:
        urls = folders[folder]
        return bool(is_wanted and any(map(is_wanted, urls))), len(urls) > 2, -_rank(folder), len(urls)

    best, *others = ranked = sorted(folders, key=merit, reverse=True)
    # A sitemap of products may also have the shop's front page. If it has more, its folders are categories or years.
    if is_one_kind and len(leaves) - len(folders[best]) > 1:
        best, others, folders = "/", [], {"/": list(leaves)}
    elif others and _rank(best):
        # Folders that are named for nothing may be a shop's categories.
        tried = {each: _is_product(site, folders[each][-1]) for each in ranked[:_FOLDERS_TRIED]}
        if sum(tried.values()) > tried[best] >= merit(best)[0]:
            others = [each for each, is_product in tried.items() if not is_product]
            barred = [escaped(each[1:]) for each in others if each != "/"]
            barred += [] if tried.get("/") else ["[^/]*/?$"]
            return f"{_HOST}/(?!{'|'.join(barred) or '$'})", others
    kept = folders[best]
    # Pages above the shallowest item, such as /shop/boots/, are its categories.
    depth = min(len(leaves[url]) for url in kept)
    has_categories = any(
        best.count("/") <= len(path) < depth and urlsplit(url).path.startswith(best)
        for url, path in paths.items()
    )
    rest = "[^/]+/" * (depth - best.count("/") if has_categories else 0) + ".+"
    if best == "/" and others:
        rest = "[^/]+/?$"
    if 0 < 2 * sum(bool(re.search(_LISTINGS, url)) for url in kept) < len(kept):
        return f"{_HOST}(?!.*(?:{_LISTINGS})){escaped(best)}{rest}", others
    return _HOST + escaped(best) + rest, others


def _is_product(site: Site, url: str) -> bool:
    page = site.get(url)
    records = read_page(load_source("product"), page.page, "detail").records if page else []
    return any(each["price"].text for each in records)

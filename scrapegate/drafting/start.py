"""Where a draft starts: the URL that the user gave, made safe for a source file, and the page that it leads to."""

import re
from base64 import b64encode
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus, urlsplit

from scrapegate.config.credentials import MASK
from scrapegate.crawl.captures import Capture
from scrapegate.drafting.site import may_pass
from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.page.document import Document
from scrapegate.source.credentials import Credentials
from scrapegate.source.page_links import likely_next_link, page_links, without_fragment

_HOME = re.compile(r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)?(?:/|/index\.\w+)?", re.IGNORECASE)
# The paths of a shop's whole catalogue, surest first.
_CATALOGUES = [
    re.compile(rf"/(?:{words})(?:/|\.html?|/index\.html?)?$")
    for words in (
        "collections/all|(?:collections/)?(?:all-products|shop-all)",
        "shop|products|store|catalog(?:ue|o)?|boutique|produits|tienda|productos|negozio|produkte|winkel|loja|sklep",
    )
]
_NEXT_STEPS = {
    "robots": "scrapegate respects that. Ask the site's owner, or look for a feed or an API that it allows.",
    "login": "Write the source by hand, with `http.login`.",
    "http_401": "Give the login in the URL, as https://USER:PASSWORD@HOST/PATH, or write `http.login` by hand.",
    "off_site": "If that is the site you want, give its URL instead.",
    "blocked": "scrapegate does not get round a refusal. Ask the site's owner, or look for a feed or an API.",
}


class NoList(ScrapegateError):
    """The URL gives nothing to draft a source from. The message has a next step."""


class Start(NamedTuple):
    url: str
    # The `http` section that the URL's login needs.
    http: dict[str, Any]
    # The URL's credentials, by the name of the environment variable that stands for each.
    variables: dict[str, str]

    @property
    def reminders(self) -> list[str]:
        return [
            f"Before a run, set the environment variable {name} to "
            + ("USER:PASSWORD in base64." if name.endswith("_BASIC_AUTH") else "the URL's credential.")
            for name in self.variables
        ]


def start_of(name: str, given: str) -> Start:
    """Raises `UsageError` for what is no URL. That is not repeated, since it may hold a password."""
    try:
        parts = urlsplit(literal_url(without_fragment(given.strip())))
        is_full = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_full = False
    if not is_full or not given.strip().isprintable():
        raise UsageError("Write the URL in full, as https://HOST/PATH.")
    prefix, credentials = re.sub(r"^(?=\d)|-", "_", name), Credentials()
    login, _, host = parts.netloc.rpartition("@")
    url = credentials.in_url(parts._replace(netloc=host, path=parts.path or "/").geturl())
    variables, http = {}, {}
    for secret in credentials.found:
        variables[variable := f"{prefix}_{secret.name}".upper()] = unquote_plus(secret.value)
        url = url.replace(MASK.format(secret.name), f"${{{variable}}}")
    if login:
        pair = unquote(login if ":" in login else f"{login}:")
        variables[variable := f"{prefix}_BASIC_AUTH".upper()] = b64encode(pair.encode()).decode()
        http = {"headers": {"Authorization": f"Basic ${{{variable}}}"}}
    return Start(url, http, variables)


def other_names(url: str) -> list[str]:
    """The URL's host with or without `www.`, which is the same site. An address has no other name."""
    host = urlsplit(url).netloc.lower()
    if not re.fullmatch(r"(?:[\w-]+\.)+[^\W\d][\w-]*(?::\d+)?", host):
        return []
    return [host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"]


def literal_url(url: str) -> str:
    """The URL with nothing in it that a source file takes for a placeholder or a secret."""
    return url.replace("{", "%7B").replace("}", "%7D")


def did_not_arrive(capture: Capture) -> NoList:
    url, cause = capture.request.url, capture.detail
    if capture.reason == "off_site":
        cause = f"It is on another host, or redirects to one: {capture.url} ."
    step = _NEXT_STEPS.get(capture.reason) or _NEXT_STEPS.get(capture.outcome, "Check the URL in a browser.")
    if may_pass(capture):
        step = "Check the URL in a browser, or try again later with a lower --requests-per-minute."
    return NoList(f"{url} did not arrive. {cause} {step}")


def is_home_page(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and bool(_HOME.fullmatch(parts.path))


def catalogue_link(page: Document) -> str | None:
    """On a home page that is no listing of several pages, the link to all of the site's products."""
    own = urlsplit(page.page.url)
    if page.kind != "html" or not is_home_page(page.page.url) or likely_next_link(page):
        return None
    links = [each for each in page_links(page, "a[href]") if "?" not in each]
    if b"Shopify.shop" in page.page.body:  # every such shop has this page, linked or not
        links.append(page.absolute("/collections/all"))
    for pattern in _CATALOGUES:
        if found := [each for each in links if pattern.search(each) and urlsplit(each).netloc == own.netloc]:
            return literal_url(min(found, key=len))
    return None


def no_list_on(page: Document) -> NoList:
    url, sitemap = page.page.url, page.absolute("/sitemap.xml")
    if page.problem and re.match(rb"\s*\{.*\}\s*\n\s*\{", page.page.body):
        return NoList(
            f"{url} is JSON Lines, which cannot be a listing. Ask the API for JSON or CSV, "
            "or download the file and give its rows to `scrapegate run --rows`."
        )
    if page.kind != "html" and not page.problem:
        return NoList(
            f"Found no list at {url} . It is {page.kind.upper()}, but has no records of several values. "
            "Give a URL whose answer lists many items."
        )
    if page.problem:
        return NoList(
            f"Found no list at {url} , which cannot be read: {page.problem}. Check it in a browser."
        )
    if page.query("script[src]") and len(page.text) < 300:
        return NoList(
            f"Found no list at {url} . The page is almost empty, so JavaScript probably fills it. Give the URL of "
            f"the JSON that it loads, which a browser's network tab shows, or try --browser or {sitemap} ."
        )
    return NoList(
        f"Found no list at {url} . Give a page that lists many items, such as a category, a feed or {sitemap} . "
        "If JavaScript fills the list, give the URL of the JSON that it loads, or try --browser."
    )

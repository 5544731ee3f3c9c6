"""Reads what leads from a listing page to other pages: links, and values such as cursors and ids."""

import re
from decimal import Decimal

from scrapegate.page.document import Document, Scope
from scrapegate.source.placeholders import Scalar, disarm

_FRAGMENT = re.compile(r"#(?![/!]).*", re.DOTALL)
_PAGE_NUMBER = re.compile(r"(?:\bpage|[?&]p)[=/_-]?(\d{1,6})\b", re.IGNORECASE)


def page_links(scope: Scope, selector: str) -> list[str]:
    """The distinct page URLs that the selector finds.

    Fragments are removed, except routes such as `#/page/2`. A link to `#` is this page, whatever its
    `<base>`.
    """
    document = scope.document
    urls = map(without_fragment, scope.links(selector))
    pages = (document.page.url if url == document.base_url else disarm(url) for url in urls)
    return list(dict.fromkeys(url for url in pages if url.startswith(("http://", "https://"))))


def without_fragment(url: str) -> str:
    return _FRAGMENT.sub("", url) if "#" in url else url


def values_at(scope: Scope, selector: str) -> list[Scalar]:
    """Values as the site wrote them, to be sent back to it."""
    try:
        values = scope.json_values(selector) if scope.data else scope.select(selector)
    except ValueError:  # a selector for markup, on an answer in JSON
        return []
    return [
        value if isinstance(value, Scalar) else str(value)
        for value in values
        if isinstance(value, Scalar | Decimal) and value != ""
    ]


def likely_next_link(document: Document) -> str | None:
    """A link to this URL with the next page number, or a `rel=next` link that adds to this URL."""

    def parts(url: str) -> tuple[list[str], int]:
        number = _PAGE_NUMBER.search(url)
        return sorted(re.findall(r"\w+", _PAGE_NUMBER.sub(" ", url))), int(number[1]) if number else 1

    if document.kind != "html":
        return None
    words, number = parts(document.base_url)
    for link in page_links(document, f'a[href*="{number + 1}"]'):
        if parts(link) == (words, number + 1):
            return link
    related = page_links(document, 'a[rel~="next"], link[rel~="next"]')
    return next((link for link in related if set(words) <= set(parts(link)[0])), None)

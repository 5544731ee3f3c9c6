"""Finds the page number or offset in a listing's URL, and makes the URLs of other pages from it."""

import re
from typing import NamedTuple

# The names of parameters. A `start` or `from` of four digits or more is likelier to be a year or a time.
PAGE = (
    r"(?![\w-]*per[_-]page)(?:[\w-]+[_-]|current)?page(?:d|[_-]?(?:no|nr|num|number|index))?"
    "|p|pg|seite|pagina|strona|sida"
)
OFFSET = r"\$?(?:result)?offset|\$?skip|start[_-]?(?:index|at|row)|(?:start|from)(?!=\d{4})"
_NUMBERED = re.compile(
    rf"(?:[?&@]|%3F)(?P<param>(?:page(?:\[|%5B))?(?:(?P<offset>{OFFSET})|{PAGE}|(?<=[\[B])number)(?:\]|%5D)?)"
    r"(?:=|%3D)(?P<value>\d{1,7})(?![\w-])"
    r"|(?<![a-z])(?:page|seite|pagina|strona|sida)[/_-]?(?P<in_path>\d{1,6})(?![\w-])",
    re.IGNORECASE,
)


class UrlNumber(NamedTuple):
    """A number in a URL, with the text on either side of it."""

    before: str
    value: int
    after: str
    # The query parameter that holds it, if one does.
    param: str = ""
    is_offset: bool = False

    def url_with(self, value: object) -> str:
        return f"{self.before}{value}{self.after}"

    def url_without(self) -> str:
        """Where the first page usually is."""
        if self.param:
            before = self.before.removesuffix(f"{self.param}=")
            return before + self.after[1:] if self.after[:1] == "&" else before[:-1] + self.after
        folder = re.sub(r"(?<=/)[a-z]+/$", "", self.before)
        return self.url_with(1) if folder == self.before else folder + self.after.removeprefix("/")


def named_number(url: str) -> UrlNumber | None:
    """The number that the URL itself calls a page or an offset."""
    if not (found := max(_NUMBERED.finditer(url), key=re.Match.start, default=None)):
        return None
    start, end = found.span("value" if found["param"] else "in_path")
    return UrlNumber(url[:start], int(url[start:end]), url[end:], found["param"] or "", bool(found["offset"]))


def second_page_number(url: str, first_url: str) -> UrlNumber | None:
    """The number in a second page's URL, whatever the site calls it."""
    if named := named_number(url):
        return named
    for found in re.finditer(r"(?<![\d.%])2(?![\da-z])", url):
        if not first_url.startswith(url[: found.end()]):
            return UrlNumber(url[: found.start()], 2, url[found.end() :])
    return None


def without_numbers(url: str) -> str:
    """What the URLs of a listing's pages share. The hash that a mirroring tool adds to a file's name goes too."""
    return re.sub(r"[0-9a-f]{4}(?=\.html)|\d+", "", url)

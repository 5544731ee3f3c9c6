"""A request and the page that it brought back, as plain values."""

from datetime import datetime

from msgspec import Struct, field

# A file that a run was given has a URL of its own, such as `rows:items.jsonl`.
ROWS_SCHEME = "rows:"


class Request(Struct, frozen=True, omit_defaults=True):
    """What identifies a page. Secrets stay here as `${NAME}`, and are filled in only when it is sent."""

    url: str
    method: str = "GET"
    body: str | None = None
    content_type: str | None = None
    # The number of the crawl's pass over a listing, so that each pass's response is archived apart.
    pass_number: int = field(default=0, name="round")


class Page(Struct, frozen=True):
    """A response's bytes, with what is needed to read them."""

    body: bytes
    url: str = ""
    content_type: str = ""
    # Relative dates count from here.
    fetched_at: datetime | None = None
    # The page was crawled with `urljoin`, so only links that are resolved that way are in its archive.
    legacy_links: bool = False

"""`listing:`, which says where a tile's items are listed and how to get from one page to the next."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from scrapegate.anchors import Anchors
from scrapegate.anchors.base import Regex
from scrapegate.anchors.selector_checks import Selector
from scrapegate.config.section import Section
from scrapegate.page.response import Request
from scrapegate.source.items import Items
from scrapegate.source.list_files import read_urls
from scrapegate.source.pagination import Paginate, UnspecifiedPagination
from scrapegate.source.placeholders import Values, fill_form, fill_json, fill_url, names_in, names_in_url
from scrapegate.source.splitting import Split


class Sitemap(Section):
    url: str
    # Searched for in each page's URL, and in the URL of each sitemap that an index lists.
    match: Regex | None = None
    follow: Regex | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_short_form(cls, written: object) -> object:
        return {"url": written} if isinstance(written, str) else written


class Listing(Section):
    """The `listing` section. Without `items`, `detail_links` or `detail_url`, each URL is a record's own page."""

    url: str | None = None
    urls: tuple[str, ...] = ()
    sitemap: Sitemap | None = None

    method: Literal["GET", "POST"] | None = None
    json_body: dict[str, Any] | list[Any] | None = Field(None, alias="json")
    form: dict[str, Any] | None = None

    items: Items | None = None
    detail_links: Selector | None = None
    detail_url: str | None = None
    # Divides each detail page into several records, such as variants or reviews.
    detail_items: Items | None = None

    paginate: Paginate = Field(default_factory=UnspecifiedPagination)
    page_size: int | Literal["varies"] | None = None
    total: Anchors | None = None
    empty: Anchors | None = None
    updated: Anchors | None = None
    cap: int | None = Field(None, ge=1)
    max_pages: int = Field(10_000, ge=1)
    split: Split | None = None
    walk_twice: bool = False

    _definition: str = PrivateAttr("")

    @property
    def definition(self) -> str:
        """The section as it was written, in JSON."""
        return self._definition

    @property
    def starts(self) -> tuple[str, ...]:
        """The templates of the URLs at which a crawl begins."""
        if self.sitemap:
            return (self.sitemap.url,)
        return (self.url,) if self.url else self.urls

    @property
    def lists_items(self) -> bool:
        return bool(self.items or self.detail_links)

    @property
    def has_detail_pages(self) -> bool:
        return bool(self.detail_links or self.detail_url or not self.items)

    def placeholders(self, *urls: str) -> set[str]:
        return names_in([self.json_body, self.form]).union(*map(names_in_url, urls))

    def request(self, url: str, values: Values, params: Values, pass_number: int = 0) -> Request:
        """The request for one page. A parameter without a placeholder goes in the body, or else in the query."""
        taken = self.placeholders(url) if params else set()
        extra = {name: value for name, value in params.items() if name not in taken}
        values = {**values, **params}
        written = self.form if self.json_body is None else self.json_body
        if written is None:
            return Request(fill_url(url, values, extra), self.method or "GET", pass_number=pass_number)
        if isinstance(written, dict):
            # GraphQL takes its parameters as variables. The names here only have to be placeholders.
            slots = {name: f"{{_{n}}}" for n, name in enumerate(extra) if extra[name] is not None}
            values |= {slot[1:-1]: extra[name] for name, slot in slots.items()}
            if isinstance(written.get("variables"), dict):
                slots = {"variables": written["variables"] | slots}
            written, extra = written | slots, {}
        if self.form is None or isinstance(written, list):
            body, kind = fill_json(written, values), "application/json"
        else:
            body, kind = fill_form(written, values), "application/x-www-form-urlencoded"
        return Request(fill_url(url, values, extra), "POST", body, kind, pass_number)

    @field_validator("method", mode="before")
    @classmethod
    def _fold_method(cls, written: object) -> object:
        return written.upper() if isinstance(written, str) else written

    @field_validator("page_size", mode="plain")
    @classmethod
    def _check_page_size(cls, written: object) -> object:
        if written not in (None, "varies") and not (type(written) is int and written > 0):
            raise ValueError(f"{written!r} is no page size. Give the number of items, or `varies`.")
        return written

    @model_validator(mode="wrap")
    @classmethod
    def _keep_as_written(
        cls, written: object, build: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Self:
        if isinstance(written, dict) and isinstance(written.get("urls"), str):
            written = written | {
                "urls": read_urls((info.context or {}).get("folder", Path()) / written["urls"])
            }
        listing = build(written)
        if listing is not written:
            listing._check_settings_fit()
            listing._definition = json.dumps(written, default=str)
        return listing

    def _check_settings_fit(self) -> None:
        has_body = self.json_body is not None or self.form is not None
        crawled = self.model_fields_set & {
            "paginate",
            "page_size",
            "total",
            "empty",
            "updated",
            "cap",
            "max_pages",
            "split",
            "walk_twice",
        }
        if sum(map(bool, (self.url, self.urls, self.sitemap))) != 1:
            raise ValueError("say where the crawl begins, with exactly one of `url`, `urls` and `sitemap`.")
        if self.json_body is not None and self.form is not None:
            raise ValueError("a request has one body. Keep `json` or `form`.")
        if has_body and self.method == "GET":
            raise ValueError("a GET has no body. Remove `method`, or move the parameters into the URL.")
        if self.detail_url and (self.detail_links or not self.items):
            raise ValueError(
                "`detail_url` is built from each of the `items`. Give those, and no `detail_links`."
            )
        if self.sitemap and (others := sorted(self.model_fields_set - {"sitemap", "detail_items"})):
            other = others[0].removesuffix("_body")
            raise ValueError(f"a sitemap lists the records' own pages, so `{other}` has no use. Remove it.")
        if self.detail_items and not self.has_detail_pages:
            raise ValueError(
                "`detail_items` divides detail pages, and these `items` lead to none. "
                "Add `detail_links` or `detail_url`, or keep only one of the two."
            )
        if crawled and not self.lists_items:
            raise ValueError(f"`{min(crawled)}` needs something to count. Add `items` or `detail_links`.")

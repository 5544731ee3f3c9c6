"""Checks that a source's listing, tiles and watermarks fit together, before any request is made."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from urllib.parse import urlsplit

from scrapegate.config.credentials import credentials_in
from scrapegate.config.mistakes import Mistake
from scrapegate.source.fields import FieldSpec
from scrapegate.source.incremental import Incremental, Watermark
from scrapegate.source.listing import Listing
from scrapegate.source.placeholders import Values, fill_url, names_in_url
from scrapegate.source.tiles import Tile
from scrapegate.values.types import Storage


def crawl_mistakes(
    listing: Listing,
    incremental: Incremental | None,
    tiles: Mapping[str, Tile],
    fields: Mapping[str, FieldSpec],
) -> Iterator[Mistake]:
    """A mistake in the listing repeats for each tile and URL, so callers report only the first."""
    watermarks = incremental.watermarks if incremental else {}
    for name, mark in watermarks.items():
        yield from _watermark_mistakes(name, mark, fields)
    if listing.paginate.needs_items and not listing.items:
        yield Mistake(
            ("listing", "paginate", listing.paginate.kind),
            "it is read from the last item. Add `listing.items`.",
        )
    yield from _login_in(listing.detail_url or "")

    urls = url_templates(listing, incremental)
    params = {*listing.paginate.first().params, *(mark.param for mark in watermarks.values() if mark.param)}
    wanted = listing.placeholders(*urls)
    bounds = {name for axis in listing.split.axes for name in axis} if listing.split else set()
    if unused := bounds - wanted:
        yield Mistake(
            ("listing", "split"), f"it changes `{min(unused)}`, which no request uses. Add {{{min(unused)}}}."
        )
    wanted -= params
    wanted |= {name for name in names_in_url(listing.detail_url or "") if name.partition(".")[0] != "item"}
    # A long list of plain URLs is checked once for each host.
    samples = {url if "{" in url else origin_of(url): url for url in urls}.values()
    for name, tile in tiles.items():
        values: Values = {"tile": name, "day": date(2000, 1, 1), **tile.values}
        if unknown := wanted - values.keys():
            of_item = f", or write {{item.{min(unknown)}}} for an item's own" if listing.detail_url else ""
            yield Mistake(
                ("listing",),
                f"it uses {{{min(unknown)}}}, but the tile {name!r} has no such value. Add it under "
                f"`tiles`{of_item}. The values at hand are: {', '.join([*values, *sorted(params)])}.",
            )
        if credentials_in(name):
            yield Mistake(
                ("tiles",),
                "a tile's name holds a credential, and names are published. Give the tile a plain name, "
                "and keep the URL as one of its values.",
            )
        for value in tile.values.values():
            yield from _login_in(str(value))
        for url in samples:
            yield from _url_mistakes(fill_url(url, {**values, **dict.fromkeys(params, 1)}))
        if listing.split and (problem := listing.split.problem_with(tile.values)):
            yield Mistake(("listing", "split"), f"the tile {name!r} {problem}")


def url_templates(listing: Listing, incremental: Incremental | None) -> list[str]:
    """Every URL at which the source file has a crawl begin."""
    others = [mark.url for mark in incremental.watermarks.values()] if incremental else []
    others.append(listing.paginate.first_page_url)
    return [*listing.starts, *filter(None, others)]


def origin_of(template: str) -> str:
    return "/".join(template.split("/", 3)[:3])


def _watermark_mistakes(name: str, mark: Watermark, fields: Mapping[str, FieldSpec]) -> Iterator[Mistake]:
    usable = [
        field
        for field, spec in fields.items()
        if spec.field_type.is_temporal or spec.field_type.storage is Storage.INTEGER
    ]
    if mark.field not in usable:
        fix = f"Change it to one of: {', '.join(usable)}." if usable else "Add such a field."
        yield Mistake(
            ("incremental", name),
            f"it is {mark.field!r}, which is no field of type datetime, date or integer. {fix}",
        )
    elif fields[mark.field].asked:
        yield Mistake(
            ("incremental", name),
            f"the crawl reads {mark.field} before any model is asked. Remove that field's `model` anchor.",
        )


def _login_in(url: str) -> Iterator[Mistake]:
    if re.match(r"\w+://[^/?#]*@", url):
        yield Mistake(
            ("listing",),
            "it has a URL with a user or password, and URLs are archived and published. Send them in "
            'http.headers, as `Authorization: "Basic ${LOGIN}"`, where LOGIN holds USER:PASSWORD in base64.',
        )


def _url_mistakes(url: str) -> Iterator[Mistake]:
    yield from _login_in(url)
    try:
        parts = urlsplit(url)
        is_full = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_full = False
    if not is_full:
        yield Mistake(("listing",), f"it has the URL {url!r}. Write it in full, as https://HOST/PATH.")
    elif stray := re.search(r"(?<!\$)\{[^{}]*\}", parts.path):
        yield Mistake(
            ("listing",),
            f"it has {stray[0]} in a URL, which is no placeholder. Write one like {{max_price}}.",
        )

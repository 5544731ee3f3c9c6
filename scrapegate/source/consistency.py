"""Finds the mistakes that show only when a source's sections are compared with each other."""

import re
from collections.abc import Iterator
from itertools import islice

from scrapegate.anchors.columns import ColumnAnchor
from scrapegate.config.did_you_mean import choose_from
from scrapegate.config.mistakes import Mistake
from scrapegate.source.crawl import crawl_mistakes, url_templates
from scrapegate.source.definition import Source
from scrapegate.source.items import may_have_columns
from scrapegate.source.listing import Listing
from scrapegate.source.url_key import URL_KEY, why_no_url_key

SOURCE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def inconsistencies(source: Source) -> Iterator[Mistake]:
    yield from _field_names(source)
    yield from _pages_never_read(source)
    yield from _columns_never_read(source)
    if not source.model:
        for name in islice(source.asked_fields, 1):
            yield Mistake(
                ("fields", name, "anchors"),
                "a `model` anchor needs an endpoint, and there is no default. Add one at the top of the file, "
                "like `model: {url: http://localhost:8000/v1, name: NAME}`.",
            )
    for at, name in enumerate(source.key):
        if name == URL_KEY and source.listing and (problem := why_no_url_key(source.listing, source.key)):
            yield Mistake(("key", at), problem)
        elif name not in (names := [*source.fields, URL_KEY]):
            yield Mistake(("key", at), f"{name!r} is no field. {choose_from(name, names)}")
        elif name in source.key[:at]:
            yield Mistake(("key", at), f"{name!r} is there twice. Remove one.")
    for at, mute in enumerate(source.mutes):
        for kind, given, known in (("tile", mute.tile, source.tiles), ("field", mute.field, source.fields)):
            if given is not None and given not in known and not (kind == "tile" and source.has_stored_tiles):
                yield Mistake(("mutes", at, kind), f"{given!r} is no {kind}. {choose_from(given, known)}")
    if source.listing:
        yield from _ignores_discovery(source, source.listing)
        tiles = source.written_tiles
        yield from islice(crawl_mistakes(source.listing, source.incremental, tiles, source.fields), 1)


def missing_for_a_run(source: Source) -> Iterator[Mistake]:
    """What a source lacks to be run. Reading saved pages needs none of it."""
    if not SOURCE_NAME.fullmatch(source.name):
        better = re.sub(r"[^A-Za-z0-9_-]+", "_", source.name).strip("_-")[:64] or "shop"
        yield Mistake(
            (),
            f"{source.name!r} cannot name Dagster assets, which take up to 64 letters, digits, _ and -. "
            f"Rename the file to {better}{source.path.suffix}.",
        )
    if source.listing is None and source.discover:
        yield Mistake(("listing",), '`tiles.discover` needs it. Add `listing:` with `url: "{url}"`.')
    if not source.key:
        yield Mistake(
            ("key",), f"a run needs it. Name what identifies a record, from: {', '.join(source.fields)}."
        )


def _ignores_discovery(source: Source, listing: Listing) -> Iterator[Mistake]:
    used = listing.placeholders(*url_templates(listing, source.incremental)) if source.discover else {"url"}
    if used.isdisjoint({"url", "tile"}):
        yield Mistake(
            ("listing",),
            'it uses neither {url} nor {tile}, so every discovered tile would be the same. Write `url: "{url}"`.',
        )


def _pages_never_read(source: Source) -> Iterator[Mistake]:
    if (listing := source.listing) is None:
        return
    for name, spec in source.fields.items():
        if spec.read_from == "listing" and not listing.items:
            lacking = "`listing.items`"
        elif (
            spec.read_from == "detail" and listing.items and not (listing.detail_links or listing.detail_url)
        ):
            lacking = "`listing.detail_links`"
        else:
            continue
        yield Mistake(
            ("fields", name, "from"),
            f"without {lacking} the field would always be missing. Add that, or remove `from`.",
        )


def _columns_never_read(source: Source) -> Iterator[Mistake]:
    """A field with no anchors reads the column of its name. A source with no listing may be given rows."""
    if (listing := source.listing) is None:
        return
    for name, spec in source.fields.items():
        pages = {"listing": listing.items, "detail": listing.detail_items}
        has_columns = any(may_have_columns(pages[page]) for page in pages if spec.read_from in (page, "both"))
        own = [
            each for each in spec.anchors if isinstance(each, ColumnAnchor) and each.header == ((name,), True)
        ]
        if not has_columns and len(own) == len(spec.anchors) == 1:
            yield Mistake(
                ("fields", name),
                "it has no anchors, and the listing has no table rows or JSON items with a column of that name. "
                "Give it `anchors:`, like [{css: h1}] or [{label: Price}].",
            )


def _field_names(source: Source) -> Iterator[Mistake]:
    """Each field becomes columns, and DuckDB ignores the letter case of a column's name."""
    columns = {
        f"{name}_{part}".casefold(): f"the {part} column of the field {name}"
        for name, spec in source.fields.items()
        for part in ("status", spec.element_type.unit_suffix)
        if part
    }
    for name in source.fields:
        if not name or name != name.strip() or not name.isprintable() or len(name) > 100:
            yield Mistake(
                ("fields", name), "this is no name. Use 1 to 100 visible characters, with no outer space."
            )
        elif name.startswith("_") or "." in name:
            better = name.replace(".", "_").lstrip("_") or "value"
            yield Mistake(
                ("fields", name), f"a leading `_` and `.` are kept for our own columns. Call it {better}."
            )
        elif taken := columns.get(name.casefold()):
            yield Mistake(
                ("fields", name), f"its column would have the same name as {taken}. Rename one of them."
            )
        columns[name.casefold()] = f"the field {name}, letter case aside"

"""`key: _url`, which identifies a record by the URL of its page."""

from scrapegate.config.credentials import without_masked_parameters
from scrapegate.source.listing import Listing
from scrapegate.source.page_links import without_fragment
from scrapegate.source.tile_links import without_visit

URL_KEY = "_url"


def url_key(url: str) -> str:
    """A page's URL as a key: without its fragment, tracking parameters, session ids and credentials."""
    return without_masked_parameters(without_visit(without_fragment(url)))


def why_no_url_key(listing: Listing, key: tuple[str, ...]) -> str:
    """Why `_url` cannot identify this listing's records as a part of `key`, or an empty string."""
    if listing.detail_items and key == (URL_KEY,):
        return (
            "a page's `detail_items` all have its URL. Add a field that tells them apart, like [_url, size]."
        )
    # The items of a page that the source file names stay on that page, unless there are further pages.
    if listing.has_detail_pages or (
        len(key) > 1 and listing.model_fields_set.isdisjoint({"paginate", "split"})
    ):
        return ""
    return (
        "these `items` have no page of their own, so they share the listing's URL. "
        "Add `listing.detail_links`, or read each item's link into a field of type url and make that the key."
    )

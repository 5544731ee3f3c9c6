"""Plain words for the names that scrapegate stores, for a reader who has not seen its manual."""

from scrapegate.crawl.summary import RowStatus
from scrapegate.pipeline_assets.health.state import TileState

# A source whose tiles are all `published`.
HEALTHY = "healthy"

MEANINGS = {
    TileState.BROKEN: "The source file does not load, or its stored data cannot be read.",
    TileState.CRASHED: "The run stopped with an error.",
    TileState.HELD: "The new rows failed a check, so the last good rows stay published.",
    TileState.VANISHED: "The tile has left the source file, and its rows are still published.",
    TileState.STALE: "The published rows are older than they should be.",
    TileState.EMPTY: "The published day has no rows, though the site does not say that it is empty.",
    TileState.SHORT: "The published rows are fewer than the site has.",
    TileState.LATE: "The last scheduled run has not come.",
    TileState.AWAITS_REVIEW: "Records with a new template wait for approval.",
    TileState.NEVER_RAN: "There was no run.",
    TileState.PENDING: "The run has not reached publishing.",
    TileState.OLD: "The rows are days old, and no schedule says when new ones are due.",
    TileState.WARNED: "The rows are published, with a warning.",
    TileState.ROTTING: "In more and more rows, a field is null, is in disagreement, or needs a weaker anchor.",
}

_REJECTIONS = {
    "key_conflict": "Two different records have the same key",
    "wrong_item": "The detail page is of another item",
    "unreadable_page": "The page cannot be read",
    "new_template": "The page has a new template, which awaits approval",
    "no_items": "The page has none of the source's detail items",
    "footer": "The row is a total or a note, and no item",
    "where_undecided": "The filter cannot be decided",
    "damaged": "The archived page is damaged",
    "host_stopped": "Not requested, since the site had refused earlier requests",
    "robots": "Not requested, since robots.txt does not allow it",
    "budget": "Not requested, since the run's requests were used up",
    "off_site": "Not requested, since the link leads to another site",
    "bad_url": "Not requested, since the link is no web address",
    "not_archived": "The page is not in the archive",
    "challenge": "The site served a bot challenge in place of the page",
    "login": "The site served a login page in place of the page",
    "login_refused": "Not requested, since the site refused the login",
    "login_failed": "Not requested, since the login failed",
    "proxy": "The page did not come through the proxy",
    "proxy_refused": "The proxy refused the request",
    "blocked_text": "The site served a block page in place of the page",
}


def tone(state: str) -> str:
    """The state's colour. As in Dagster, red is only for what has failed."""
    if state in (TileState.PUBLISHED, HEALTHY):
        return "good"
    return (
        "bad"
        if state in [each for each in TileState if each.is_failure or each is TileState.BROKEN]
        else "warn"
    )


def rejection_cause(status: str, reason: str) -> str:
    if status == RowStatus.QUARANTINED and reason not in _REJECTIONS:
        return f"The row breaks the rule {reason}"
    what = "The site refused the page" if status == RowStatus.BLOCKED else "The page did not arrive"
    return _REJECTIONS.get(reason) or f"{what} ({reason.replace('_', ' ').replace('http', 'HTTP')})"

"""What the pages of vanished items said, in a form that can be compared with their last published records."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

from msgspec import Struct

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.extraction.results import FieldResults, Reading, Status
from scrapegate.source.field_info import FieldInfo
from scrapegate.values.types import FieldType, field_type

# A field is usual if this share of the listed items' own pages give it. Others may have come from the listing.
_USUAL = 0.8
# These do not say whether the page has a value, so they are not compared.
UNDECIDED = (Status.AMBIGUOUS, Status.BLOCKED)


class Probe(Struct, frozen=True, omit_defaults=True):
    """`ok` if the page still has an item, and `gone` if it has none. Any other outcome is no answer."""

    url: str
    outcome: FetchOutcome
    # The `gist` of each field that the page speaks for. They are keyed by the field's definition, so that values
    # from before and after an edit of the source file are never compared.
    gists: dict[str, str] = {}


def gist(kind: FieldType, text: str | None, hashed: str | None) -> str:
    """As much of a value as stays the same while an item is on offer. Prices, counts and dates move all the time."""
    if text is None:
        return ""
    if kind.is_number and not Decimal(text):
        return "zero"
    return "some" if _moves(kind) else hashed or text


def _moves(kind: FieldType) -> bool:
    return kind.is_number or kind.is_temporal


def usual_fields(listed: Sequence[Reading]) -> set[str]:
    """The fields that a live page gives, by the readings of some pages that are on the listing today."""
    items = [each.items[0] for each in listed if each.items]
    counts = Counter(name for item in items for name in _in_body(item.fields))
    return {name for name, count in counts.items() if count >= _USUAL * len(items)}


def probe_of(
    capture: Capture, reading: Reading | None, usual: set[str], fields: Mapping[str, FieldInfo]
) -> Probe:
    url = capture.request.url
    if reading is None:
        return Probe(url, FetchOutcome.FAILED if capture.outcome is FetchOutcome.OK else capture.outcome)
    if reading.problem or not usual:
        return Probe(url, FetchOutcome.FAILED)
    live = [item.fields for item in reading.items if not usual.isdisjoint(_in_body(item.fields))]
    if not live:
        return Probe(url, FetchOutcome.GONE)
    # The probe is compared with each of the page's records, so it has only what all of them share.
    first, *others = (_gists(results, usual, fields) for results in live)
    shared = {name: value for name, value in first.items() if all(each.get(name) == value for each in others)}
    return Probe(url, FetchOutcome.OK, shared)


def _gists(results: FieldResults, usual: set[str], fields: Mapping[str, FieldInfo]) -> dict[str, str]:
    return {
        fields[name].definition: gist(kind, result.text, result.hash)
        for name, result in results.items()
        if (kind := field_type(result.type))
        and result.status not in UNDECIDED
        and (name in usual or (result.text and not _moves(kind)))
    }


def _in_body(results: FieldResults) -> set[str]:
    """The fields that were found in the page itself. Its URL gives a value even if the page says "not found"."""
    return {
        name
        for name, result in results.items()
        if result.text is not None and not (result.anchor or "").startswith("url:")
    }

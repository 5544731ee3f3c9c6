"""Proposes anchors: drafts them where a known value stands, tries each on the other records, and ranks them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import msgspec

from scrapegate.extraction.candidates import text_of
from scrapegate.page.document import Scope
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.naming import affinity, words_of
from scrapegate.repair.suggest.options import OptionFinder
from scrapegate.repair.suggest.page_values import PageValue
from scrapegate.repair.suggest.structured_data import structured_values
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialRecord
from scrapegate.repair.suggest.visible_page import visible_values
from scrapegate.values.types import Storage
from scrapegate.values.value import Value, value_of

_RECORDS_DRAFTED_FROM = 6
_MAX_VALUES_PER_PAGE = 24
_MAX_TRIES_PER_KIND = 24
_PROPOSALS = 6
# With this many distinct values right, an anchor is no coincidence.
_CONVINCING = 3
_UNNAMED = re.compile(r" \+ | (?:p|div|span|b|strong)$")
# Things that describe the page or its media. Its subject, such as a Recipe or a Product, has another type.
_ABOUT_THE_PAGE = re.compile(r"(?:Web\w+|\w*Article|BlogPosting|\w+Object|CreativeWork\w*)\.")
_FORMER = {"was", "old", "previous", "former", "original", "before", "compare", "rrp", "msrp", "strike"}


class Proposal(NamedTuple):
    trial: Trial
    # Whether it may be a coincidence: the known values are few and short, and the anchor does not name the field.
    doubtful: bool

    @property
    def anchor(self) -> AnchorDraft:
        return self.trial.anchors[0]

    @property
    def is_former(self) -> bool:
        """Whether the anchor seems to read a sale's `was` price.

        That price equals the last published one, so the anchor would look right and hide the change.
        """
        field = self.trial.field
        words = set(words_of(f"{self.anchor} {self.trial.evidence}")) - set(
            words_of(f"{field.name} {field.own_anchors}")
        )
        kind = field.base.element_type
        may_be_a_price = kind.storage is Storage.DECIMAL and not kind.is_measurement
        return bool(field.anchors and may_be_a_price and words & _FORMER)

    @property
    def caution(self) -> str:
        if self.is_former:
            return "may be a former value"
        return "may be a coincidence" if self.doubtful else ""


def propose(field: FieldDefinition, records: Sequence[TrialRecord]) -> list[Proposal]:
    """The best anchors that the field does not have yet, in order."""
    known = [(record, value) for record in records if (value := record.known.get(field.name))]
    drafts: dict[str, AnchorDraft] = {}
    for record, value in known[:_RECORDS_DRAFTED_FROM]:
        for scope in record.scopes(field.base):
            drafts |= {repr(draft): draft for draft in drafts_for(field, value, scope)}
    values = {value.text for _, value in known}
    is_weak = len(values) < _CONVINCING and (
        field.base.element_type.storage is Storage.INTERVAL or min(map(len, values), default=0) < 6
    )
    proposals = [
        Proposal(trial, is_weak and not _affinity(field, draft))
        for draft in drafts.values()
        if draft not in field.anchors
        # What is right for one record of many belongs to that record's page.
        and (trial := Trial(field, [draft], records)).counts.right >= min(2, len(known) - 1)
    ]
    # Some bare number is the value in one unit or another on almost any page.
    return _varied(ranked(each for each in proposals if not (each.doubtful and "unit" in each.anchor)))


def ranked(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Sorts by what they get right, and then by tier. Ties keep their order, which is the most stable first."""

    def rank(proposal: Proposal) -> tuple[int, ...]:
        trial, anchor = proposal.trial, proposal.anchor
        return (
            # First, how well it reads the records.
            proposal.is_former,
            -trial.counts.net,
            proposal.doubtful,
            -trial.counts.unchecked,
            -trial.exact,
            # Then, how likely it is to last.
            trial.spec.element_type.is_prose and "match" in anchor,
            trial.tier,
            "state" in anchor or "path" in anchor,
            _options_in(anchor),
            # Last, how plainly it names the field.
            anchor != {"css": "h1"},
            not _affinity(trial.field, anchor),
            "meta" in anchor,  # written for other sites to show, so often shortened or branded
            bool(_ABOUT_THE_PAGE.match(anchor.get("jsonld") or anchor.get("microdata") or "")),
            -_affinity(trial.field, anchor),
        )

    return sorted(proposals, key=rank)


def _varied(proposals: list[Proposal]) -> list[Proposal]:
    """A short list that includes each tier's best, so that a field can be read on both sides."""
    sound = [each for each in proposals if not each.doubtful] or proposals
    direct = [each.trial for each in sound if not _by_neighbours(each.anchor) and not each.is_former]
    # Words and neighbours do not tell a former price from the present one.
    has_former = any(each.is_former for each in sound)
    sound = [
        each
        for each in sound
        if not _by_neighbours(each.anchor)
        or not (has_former or any(_does_as_well(other, each.trial) for other in direct))
    ]
    best = list({each.trial.tier: each for each in reversed(sound)}.values())
    chosen = [*best, *(each for each in sound if each not in best)][:_PROPOSALS]
    return [each for each in sound if each in chosen]


def _by_neighbours(anchor: AnchorDraft) -> bool:
    """Whether the anchor finds its value by the words or elements beside it."""
    return "match" in anchor or "pattern" in anchor or bool(_UNNAMED.search(anchor.get("css", "")))


def _does_as_well(one: Trial, other: Trial) -> bool:
    ours, theirs = one.counts, other.counts
    return one.tier == other.tier and ours.net >= theirs.net and ours.unchecked >= theirs.unchecked


def _options_in(anchor: AnchorDraft) -> int:
    return len(anchor.keys() - {"path"}) - 1


def _affinity(field: FieldDefinition, anchor: AnchorDraft) -> int:
    words = json.dumps({key: each for key, each in anchor.items() if key not in ("map", "unit")}, default=str)
    return affinity(field.name, re.sub(r"\\\\\w", " ", words).replace("h1", "heading"))


def drafts_for(field: FieldDefinition, value: Value, scope: Scope) -> Iterator[AnchorDraft]:
    """The anchors that each read exactly this value in this scope."""
    record = TrialRecord("", known={field.name: value})
    record.page, record.card = (None, scope) if field.base.read_from == "listing" else (scope, None)
    tried: dict[str, bool] = {}

    def holds(draft: AnchorDraft) -> bool:
        if (key := repr(draft)) not in tried:
            try:
                tried[key] = Trial(field, [draft], [record]).counts.right == 1
            except ValueError:  # the loader refuses it, as it would a positional or generated selector
                tried[key] = False
        return tried[key]

    for page_value, ways in _page_values_with(field, value, scope):
        for series in page_value.drafts():
            places = list(islice(series, _MAX_TRIES_PER_KIND))
            for options in ways:
                if found := list(islice(filter(holds, (place | options for place in places)), 2)):
                    yield from found
                    break
        worded = (each for each in ways if re.search(r"(?<!\\)[^\W\d]{3}", each.get("match", "")))
        patterns = ({"pattern" if key == "match" else key: each[key] for key in each} for each in worded)
        if page_value.visible:
            yield from islice(filter(holds, patterns), 1)


def _page_values_with(
    field: FieldDefinition, value: Value, scope: Scope
) -> list[tuple[PageValue, list[AnchorDraft]]]:
    """The likeliest page values that hold the value, each with the options that read it there."""
    if field.base.is_list:
        value = value_of(msgspec.json.decode(value.text)[0], value.unit)
    drafter, finder = CssDrafter(scope, field.name, value.text), OptionFinder(field, value, scope)
    text_filter = field.base.anchors[0].text_filter(scope)

    def likeliest(page_values: Iterable[PageValue]) -> list[tuple[PageValue, list[AnchorDraft]]]:
        found = [
            (page_value, ways[:4]) for page_value in page_values if (ways := finder.options(page_value.match))
        ]
        found.sort(key=lambda each: (-_nearness(field, each[0]), bool(each[1][0])))
        return found[:_MAX_VALUES_PER_PAGE]

    sides = (
        structured_values(scope, drafter, value.text),
        visible_values(scope, drafter, value.text, text_filter),
    )
    return list(chain.from_iterable(map(likeliest, sides)))


def _nearness(field: FieldDefinition, page_value: PageValue) -> int:
    names = f"{page_value.names} {text_of(page_value.match.raw)[:80]}"
    return affinity(field.name, re.sub(r"^h1\b", field.name, names))

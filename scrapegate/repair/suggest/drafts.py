"""Drafts the anchors that read a record's known value on its own page."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from scrapegate.extraction.candidates import text_of
from scrapegate.page.document import Scope
from scrapegate.page.markup.regions import is_around_content
from scrapegate.repair.suggest.captions import RecordTexts
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.fragility import STEP, fragility, naming, regex_words
from scrapegate.repair.suggest.naming import affinity
from scrapegate.repair.suggest.options import OptionFinder
from scrapegate.repair.suggest.page_values import PageValue
from scrapegate.repair.suggest.structured_data import structured_values
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialRecord
from scrapegate.repair.suggest.visible_page import labelled_values, visible_values
from scrapegate.values.value import Value, value_of

_MAX_VALUES_PER_KIND = 24
_MAX_PLACES_TRIED = 24
_MAX_WAYS = 4


class Drafted(NamedTuple):
    anchor: AnchorDraft
    fragility: int


class Sighting(NamedTuple):
    """A place that holds the known value, with each set of options that reads it there."""

    place: PageValue
    ways: list[AnchorDraft]

    @property
    def is_aside(self) -> bool:
        """Whether it is in the site's frame, such as a menu, a breadcrumb or a sidebar."""
        element = self.place.match.element
        return element is not None and is_around_content(element)

    def naming(self, field: str) -> int:
        names = f"{self.place.names} {text_of(self.place.match.raw)[:80]}"
        return affinity(field, re.sub(r"^h1\b", field, names))


def drafts_for(
    field: FieldDefinition, value: Value, scope: Scope, known: Iterable[Value | None] = ()
) -> Iterator[Drafted]:
    """The anchors that each read exactly this value in this scope, and are built on no text of this one record.

    `known` are the record's values of other fields.
    """
    own = RecordTexts(scope, field.name, [each.text for each in (value, *known) if each])
    record = TrialRecord("", known={field.name: value})
    record.page, record.card = (None, scope) if field.base.read_from == "listing" else (scope, None)
    tried: dict[str, bool] = {}

    def holds(draft: AnchorDraft) -> bool:
        if (key := repr(draft)) not in tried:
            try:
                tried[key] = not own.are_in(draft) and Trial(field, [draft], [record]).counts.right == 1
            except ValueError:  # the loader refuses it, as it would a positional or generated selector
                tried[key] = False
        return tried[key]

    for sighting in sightings(field, value, scope):
        is_aside = scope is scope.document and sighting.is_aside
        found: list[AnchorDraft] = []
        for series in sighting.place.drafts():
            places = list(islice(series, _MAX_PLACES_TRIED))
            for options in sighting.ways:
                drafts = [place | options for place in places]
                found += (holding := list(islice(filter(holds, drafts), 2)))
                # Related items have the same names and labels as the page's subject, but stand further off.
                if sighting.place.visible and scope is scope.document and drafts[:1] != holding[:1]:
                    found += filter(holds, [drafts[0] | {"near": "heading"}])
                if holding and not options:  # options are worth their cost only in a better place
                    places = places[: drafts.index(holding[0])]
        if sighting.place.visible:
            worded = (each for each in sighting.ways if len("".join(regex_words(each))) > 2)
            patterns = ({"pattern" if key == "match" else key: each[key] for key in each} for each in worded)
            found += islice(filter(holds, patterns), 1)
        for anchor in found:
            cost, is_named = fragility(field, anchor), bool(naming(field, anchor))
            cost += STEP * (
                _holds_one_of_several(field, sighting) if is_named else sighting.place.is_unmarked
            )
            yield Drafted(anchor, cost + STEP * is_aside)


def _holds_one_of_several(field: FieldDefinition, sighting: Sighting) -> bool:
    """Whether the place is a link or a datum with one author's name. A line would have the co-authors too."""
    element = sighting.place.match.element
    is_one_name = not sighting.place.visible or (element is not None and element.tag == "a")
    return is_one_name and not field.base.is_list and "author" in field.name.lower()


def sightings(field: FieldDefinition, value: Value, scope: Scope) -> list[Sighting]:
    """The likeliest places that hold the value. For a list, those that hold its first element."""
    if field.base.is_list:
        value = value_of(msgspec.json.decode(value.text)[0], value.unit)
    drafter, finder = CssDrafter(scope, field.name, value.text), OptionFinder(field, value, scope)

    def likeliest(places: Iterable[PageValue]) -> list[Sighting]:
        found = [Sighting(each, ways[:_MAX_WAYS]) for each in places if (ways := finder.options(each.match))]
        found.sort(key=lambda each: (-each.naming(field.name), bool(each.ways[0])))
        return found[:_MAX_VALUES_PER_KIND]

    kinds = (
        structured_values(scope, drafter, value.text),
        labelled_values(scope, drafter),
        visible_values(scope, drafter, value.text, field.base.anchors[0].text_filter(scope)),
    )
    return [each for kind in kinds for each in likeliest(kind)]

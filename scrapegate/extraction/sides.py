"""Reads one side of a field, typed or rendered, with the first of its anchors that has a candidate."""

import re
from decimal import ROUND_HALF_UP, Decimal

from msgspec import Struct
from msgspec.structs import replace

from scrapegate.anchors import Anchor, Anchors, Match
from scrapegate.anchors.base import BLANK
from scrapegate.config.credentials import MASK_START, without_masked_parameters
from scrapegate.extraction.candidates import find_matches, text_of
from scrapegate.extraction.results import Status
from scrapegate.extraction.titles import same_heading, same_title, without_site_name
from scrapegate.page.document import Scope
from scrapegate.page.markup.visible import TextFilter, is_footnote
from scrapegate.source.fields import FieldSpec, SideAnchors
from scrapegate.values.minor_units import DIGIT_KEYS
from scrapegate.values.numerals import normal
from scrapegate.values.parsing import list_of, parse_value, same
from scrapegate.values.spec import ValueSpec
from scrapegate.values.text import clean
from scrapegate.values.types import FieldType
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, Value, value_of
from scrapegate.wording import quoted

# Past this many distinct values the field is ambiguous however the rest merge.
_MAX_COMPARED = 50
# `example.com` and `Sold` are not, though a browser would resolve them too.
_WRITTEN_URL = re.compile(r"[a-z]+://|mailto:|tel:|\.{0,2}/|\?|[\w-]+/\S*\.\w+$", re.IGNORECASE)
_UNROUNDED = re.compile(r"[1-9]\d{0,11}\.\d{3,}[1-9]0*")


class Candidate(Struct, gc=False):
    """A match with its value, or with the status and note of its failure."""

    match: Match
    value: Value | None
    status: Status = Status.FOUND
    note: str = ""


class Side(Struct, gc=False):
    """What one side of a field read, and the anchor that read it."""

    anchor: Anchor
    # Distinct values, and the texts that would not parse.
    values: list[Candidate]
    failures: list[Candidate]

    @property
    def first(self) -> Candidate:
        return (self.values or self.failures)[0]

    @property
    def sole(self) -> Candidate | None:
        """The only candidate, if there is exactly one and it parsed."""
        return self.values[0] if len(self.values) == 1 and not self.failures else None


def read_side(scope: Scope, spec: FieldSpec, anchors: SideAnchors, skipped: list[Match]) -> Side | None:
    """None if no anchor has a candidate. Matches that were skipped on the way are added to `skipped`."""
    broken = None
    for anchor, parsing in anchors:
        if anchor.kind in scope.lacks and not anchor.scope:
            continue
        candidates = []
        for match in matches_for(spec, anchor, scope):
            if not match.skipped:
                candidates.append(normalise(match, anchor, parsing or spec, scope))
            elif match.problem:
                broken = broken or Side(anchor, [], [Candidate(match, None, Status.MALFORMED, match.problem)])
            else:
                skipped.append(match)
        if candidates:
            return _merged(anchor, candidates, spec)
    return broken


def in_currency_of(shown: Side, typed: Side, spec: FieldSpec, scope: Scope) -> Side:
    """`typed` read again in the visible page's currency, if it is in minor units and so has no value without one."""
    anchor, value = typed.anchor, shown.first.value
    parsing = next(own for each, own in spec.ladder[0] if each is anchor) or spec
    if not (parsing.minor_units and value and (unit := value.sign or value.unit)):
        return typed
    matches = (replace(each.match, unit=each.match.unit or unit) for each in typed.failures)
    return _merged(anchor, [normalise(match, anchor, parsing, scope) for match in matches], spec)


def matches_for(spec: FieldSpec, anchor: Anchor, scope: Scope) -> list[Match]:
    """The anchor's matches, adjusted for a field that is a title or a URL."""
    matches = find_matches(anchor, scope)
    if spec.title:
        for match in matches:
            match.original = match.original or text_of(match.raw)
            match.raw = without_site_name(text_of(match.raw), scope)
    if spec.element_type.is_link and anchor.tier > 1 and not (anchor.match or anchor.map or anchor.parser):
        return [link for match in matches for link in _links_in(match, anchor.text_filter(scope))]
    return matches


def _links_in(match: Match, text_filter: TextFilter) -> list[Match]:
    """The URLs of the links in a matched element. Its text, the caption, would be mistaken for a relative URL."""
    element = match.element
    if element is None or match.typed is not False or match.skipped not in ("", BLANK):
        return [match]
    if match.problem or text_filter.excludes(element):
        return [match]
    own = element.get("href") or element.get("src")
    links = [link for link in element.iter("a") if link.get("href") and not text_filter.excludes(link)]
    links = [link for link in links if not is_footnote(link)]
    if clean(text_filter.text(element)) != match.raw:  # a label's value, which shares its element with others
        links = [link for link in links if clean(text_filter.text(link)) == match.raw]
    urls = [own] if own else [link.get("href", "") for link in links]
    if urls:
        return [Match(url.strip(), element) for url in urls]
    is_caption = not match.skipped and not _WRITTEN_URL.match(text_of(match.raw))
    return [replace(match, skipped="a text with no link") if is_caption else match]


def agreed(a: Value | None, b: Value | None, spec: FieldSpec) -> Value | None:
    """The value that two readings share, if any."""
    if a is None or b is None:
        return None
    if value := same(a, b, spec):
        return value
    if spec.field_type.is_price:
        return _same_to_the_cent(a, b, spec) or _same_to_the_cent(b, a, spec)
    if spec.title:
        return same_title(a, b)
    return same_heading(a, b) if spec.reads_a_heading else None


def _same_to_the_cent(unrounded: Value, rounded: Value, spec: FieldSpec) -> Value | None:
    """Shops add tax in floating point, and round only what they show: 19.990000000000002 is 19.99."""
    if not _UNROUNDED.fullmatch(unrounded.text):
        return None
    cents = str(Decimal(unrounded.text).quantize(Decimal("0.01"), ROUND_HALF_UP))
    return same(rounded, value_of(cents, unrounded.unit, normal=normal(cents), sign=unrounded.sign), spec)


def _merged(anchor: Anchor, candidates: list[Candidate], spec: FieldSpec) -> Side:
    """Merges equal candidates. For a list field, joins them into one value."""
    failures = [candidate for candidate in candidates if candidate.value is None]
    if spec.is_list:
        return Side(anchor, [], failures) if failures else _listed(anchor, candidates, spec)
    if len(candidates) == 1:
        return Side(anchor, [] if failures else candidates, failures)
    values: list[Candidate] = []
    for candidate in candidates:
        if candidate.value is None:
            continue
        for earlier in values[:_MAX_COMPARED]:
            if value := same(earlier.value or candidate.value, candidate.value, spec):
                earlier.value = value
                break
        else:
            values.append(candidate)
    return Side(anchor, values, failures)


def _listed(anchor: Anchor, candidates: list[Candidate], spec: FieldSpec) -> Side:
    whole = Match(" | ".join(text_of(each.match.raw) for each in candidates), candidates[0].match.element)
    whole.original = " | ".join(
        dict.fromkeys(each.match.original for each in candidates if each.match.original)
    )
    try:
        value = list_of([each.value for each in candidates if each.value], spec)
    except Ambiguous as error:
        return Side(anchor, [], [Candidate(whole, None, Status.AMBIGUOUS, str(error))])
    return Side(anchor, [Candidate(whole, value)], [])


def normalise(match: Match, anchor: Anchor, spec: ValueSpec, scope: Scope) -> Candidate:
    """Parses a match as the field's type. A failure becomes the candidate's status and note."""
    if match.problem:
        return Candidate(match, None, Status.MALFORMED, match.problem)
    try:
        kind = spec.element_type
        unit = _unit(match, anchor, kind, scope) if kind.takes("unit") else None
        if match.typed is not None:
            return Candidate(match, _parse(match, spec, scope, match.typed, unit))
        return Candidate(match, _parse_either_way(match, spec, scope, unit))
    except Ambiguous as error:
        return Candidate(match, None, Status.AMBIGUOUS, str(error))
    except Malformed as error:
        is_stamped = match.typed is False and match.element is not None and match.element.get("datetime")
        hint = "; end the selector with ::attr(datetime) for the element's own" if is_stamped else ""
        return Candidate(match, None, Status.MALFORMED, f"{error}{hint}")


def _parse(match: Match, spec: ValueSpec, scope: Scope, typed: bool, unit: str | None) -> Value:
    document = scope.document
    base_url = document.base_url_of(match.element) if spec.element_type.is_link else ""
    context = ParseContext(
        document.locale,
        document.timezone,
        base_url,
        document.page.fetched_at,
        typed,
        unit,
        document.resolve,
        document.locale_is_guessed,
        _minor_digits(match) if spec.minor_units else None,
    )
    if isinstance(match.raw, str) and (MASK_START in match.raw or MASK_START in base_url):
        return _parse_masked(match.raw, spec, context)
    value = parse_value(match.raw, spec, context)  # type: ignore[arg-type]
    if "\ufffd" in value.text and document.is_misencoded:
        raise Malformed(f"{quoted(value.text)} has bytes that do not fit the page's encoding")
    document.timed |= value.timed
    return value


def _parse_masked(text: str, spec: ValueSpec, context: ParseContext) -> Value:
    """A mask is never a value. Only a link can do without it, where it is the whole of a parameter."""
    if spec.element_type.is_link:
        link = parse_value(without_masked_parameters(parse_value(text, spec, context).text), spec, context)
        if MASK_START not in link.text:
            return link
    raise Malformed(f"{quoted(text)} is masked in the archive, where it was taken for a secret")


def _parse_either_way(match: Match, spec: ValueSpec, scope: Scope, unit: str | None) -> Value:
    """Parses a text that may be in the page's locale or in machine format, as `1.299,00` or `1299.00`.

    It is ambiguous only if both ways succeed and give different numbers.
    """
    try:
        shown = _parse(match, spec, scope, False, unit)
    except Malformed:
        return _parse(match, spec, scope, True, unit)
    if spec.element_type.is_number and "." in text_of(match.raw):
        try:
            typed = _parse(match, spec, scope, True, unit)
        except (Ambiguous, Malformed):
            return shown
        if typed.hash != shown.hash:
            raise Ambiguous(
                f"{quoted(text_of(match.raw))} is {typed.text} as data and {shown.text} in the page's locale; "
                "set number_format"
            )
    return shown


def _unit(match: Match, anchor: Anchor, kind: FieldType, scope: Scope) -> str | None:
    if match.unit:
        return match.unit
    if (anchors := anchor.currency_from or anchor.unit_from) and (unit := _unit_from(anchors, scope)):
        return unit
    holder = match.holder
    while holder:
        for key in kind.unit_keys:
            if (value := holder.get(key)) and not isinstance(value, dict | list):
                return str(value)
        # A currency may be stated once for a whole offer or response. A unit stands beside its number.
        holder = holder.parent if kind.is_price else None
    return None


def _minor_digits(match: Match) -> int | None:
    holder = match.holder
    while holder:
        for key in DIGIT_KEYS:
            if re.fullmatch("[0-8]", stated := str(holder.get(key))):
                return int(stated)
        holder = holder.parent
    return None


def _unit_from(anchors: Anchors, scope: Scope) -> str | None:
    for anchor in anchors:
        matches = [match for match in find_matches(anchor, scope) if not match.skipped]
        if problem := next((match.problem for match in matches if match.problem), ""):
            raise Malformed(f"its unit cannot be read: {problem}")
        units = {text_of(match.raw) for match in matches}
        if len(units) > 1:
            raise Ambiguous(f"{anchor.name} gives several units: {', '.join(sorted(units)[:5])}")
        if units:
            return units.pop()
    return None

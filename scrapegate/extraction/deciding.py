"""Decides a field from its two sides: the site's structured data (typed) and the visible page (rendered)."""

import re
from itertools import combinations, pairwise, product

from msgspec.structs import replace

from scrapegate.anchors import Match
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.results import Agreement, FieldResult, Status
from scrapegate.extraction.sides import Candidate, Side, agreed, in_currency_of, read_side
from scrapegate.extraction.surroundings import NO_LANDMARK
from scrapegate.extraction.titles import same_subject
from scrapegate.page.document import Scope
from scrapegate.page.markup.visible import describe
from scrapegate.source.fields import FieldSpec, SideAnchors
from scrapegate.values.currencies import Currency, merge
from scrapegate.values.numerals import NUMBER, normal, plain_digits, readings
from scrapegate.values.value import Value
from scrapegate.wording import quoted

# Bounds on the evidence that is stored with each field.
MAX_CANDIDATES = 20
MAX_RAW_LENGTH = 500
# How many of several values are compared with several others.
_MAX_PAIRED = 100

_FORMER = re.compile(
    r"\b(?:was|reg|regular|originally|list|rrp|msrp|uvp|statt|vorher|avant|antes|prima)\b(?: price)?[.:]* ?\S{0,4} ?$",
    re.IGNORECASE,
)
_APPROXIMATELY = re.compile(r"(?:[(≈~]|\b(?:approx\w*|about|ca|env|aprox)\.?:?) ?$", re.IGNORECASE)
_HINTS = {"struck out": "; `struck: true` reads it", "hidden": "; `hidden: true` reads it"}


def read_field(scope: Scope, spec: FieldSpec) -> FieldResult:
    """A field of a whole document, or of one item. Never raises, whatever the page holds."""
    document = scope.document
    if document.problem:
        return FieldResult(Status.MALFORMED, type=spec.type_name, note=document.problem)
    skipped: list[Match] = []
    typed_anchors, rendered_anchors = spec.ladder
    typed = _readings(scope, spec, typed_anchors, skipped) if typed_anchors else []
    rendered = _readings(scope, spec, rendered_anchors, skipped) if rendered_anchors else []
    lacks_landmark = typed and not rendered and any(each.skipped == NO_LANDMARK for each in skipped)
    if lacks_landmark and typed[0].values and spec.prefer != "rendered":
        # Text that may be another item's never gives the value, but the structured data must not hide it.
        rendered = list(filter(None, [read_side(scope, spec, spec.without_landmarks, [])]))
    if rendered:
        if len(rendered[0].values) > 1 and rendered[0].anchor.near and spec.field_type.is_price:
            rendered[0] = _without_conversions(rendered[0], typed, spec)
        if typed and not typed[0].values and spec.field_type.is_price:
            typed[0] = in_currency_of(rendered[0], typed[0], spec, scope)
        if (element := rendered[0].first.match.element) is not None:
            document.matched.append(element)
    if len(typed) > 1 or len(rendered) > 1:
        return _settle(typed, rendered, spec, scope)
    if typed and rendered:
        return _reconcile(typed[0], rendered[0], spec, scope)
    if sides := typed or rendered:
        return _alone(sides[0], None, spec)
    return FieldResult(Status.MISSING, type=spec.type_name, note=_why_missing(skipped) if skipped else "")


def read_quotations(scope: Scope, spec: FieldSpec, quotations: list[Match]) -> FieldResult:
    """A field from what its model quoted, which goes through the anchor's options and the type as any match does."""
    assert spec.asked
    skipped: list[Match] = []
    if side := read_side(scope, spec, [(spec.asked.answered(quotations), spec.parsing(spec.asked))], skipped):
        return _alone(side, None, spec)
    return FieldResult(Status.MISSING, type=spec.type_name, note=_why_missing(skipped) if skipped else "")


def _readings(scope: Scope, spec: FieldSpec, anchors: SideAnchors, skipped: list[Match]) -> list[Side]:
    """What one side reads, and then whatever its `cross_check` anchors read against that."""
    if not (first := read_side(scope, spec, anchors, skipped)):
        return []
    found, kind_read = [first], first.anchor.kind
    for kind, checks in spec.cross_checks[first.anchor.tier > 1].items():
        if kind == kind_read or not (other := read_side(scope, spec, checks, [])):
            continue
        if _conflict(found[0], other, spec):
            found.append(other)
        elif (other.values and not found[0].values) or (_doubt(found[0]) and found[0].sole and other.sole):
            found[0] = other
    return found


def _doubt(side: Side) -> str:
    return side.first.match.doubt


def _conflict(one: Side, other: Side, spec: FieldSpec) -> bool:
    if not (one.values and other.values):
        return _contradicts(one, other, spec) or _contradicts(other, one, spec)
    pairs = product(one.values[:_MAX_PAIRED], other.values[:_MAX_PAIRED])
    return not any(agreed(ours.value, theirs.value, spec) for ours, theirs in pairs)


def _settle(typed: list[Side], rendered: list[Side], spec: FieldSpec, scope: Scope) -> FieldResult:
    """The result where a side contradicts itself. Only the other side can say which of its readings is right."""
    sides = typed if len(typed) > 1 else rendered
    note = ", but ".join(map(_what_it_has, sides))
    results = [_reconcile(ours, theirs, spec, scope) for ours, theirs in product(typed, rendered)]
    confirmed = [result for result in results if result.agreement is Agreement.AGREE]
    if len({result.hash for result in confirmed}) == 1:
        return replace(confirmed[0], note=note)
    # `prefer` keeps the value of a side that has only one.
    if results and spec.prefer and sides is (rendered if spec.prefer == "typed" else typed):
        return results[0]
    return _undecided([*typed, *rendered], spec, Agreement.DISAGREE, note)


def _reconcile(typed: Side, rendered: Side, spec: FieldSpec, scope: Scope) -> FieldResult:
    """The result where both sides have candidates."""
    if not typed.values or not rendered.values:
        usable, unusable = (rendered, typed) if rendered.values else (typed, rendered)
        if not _contradicts(unusable, usable, spec):
            return _alone(usable, unusable, spec)
    ours, theirs = typed.sole, rendered.sole
    shared = _shared(typed, rendered, spec, scope)
    if shared and (ours or theirs):
        # Of several that agree, such as `Kettle - Red` and `Kettle` for one title, the exact one.
        first, second, value = min(shared, key=lambda pair: pair[0].match.raw != pair[1].match.raw)
        if len(shared) == 1 or spec.element_type.is_prose:
            return _found(typed, first, value, spec, Agreement.AGREE, _raw(second))
    if shared:
        return _undecided([typed, rendered], spec, None, "both sides have several values")
    note = f"{_what_it_has(typed)}, but {_what_it_has(rendered)}"
    preferred, other = (typed, rendered) if spec.prefer == "typed" else (rendered, typed)
    if spec.prefer and (kept := preferred.sole) and kept.value:
        return _found(preferred, kept, kept.value, spec, Agreement.DISAGREE, _raw(other.first), note)
    return _undecided([typed, rendered], spec, Agreement.DISAGREE, note)


def _contradicts(unusable: Side, usable: Side, spec: FieldSpec) -> bool:
    """Whether an ambiguous text, such as `Was $70 Now $45`, lacks the number that the other side has.

    A number that the text calls a former price does not count.
    """
    value = usable.sole and usable.sole.value
    if not value or not spec.field_type.is_number or spec.field_type.is_measurement:
        return False
    doubtful = [plain_digits(_raw(each)) for each in unusable.failures if each.status is Status.AMBIGUOUS]
    written = [number for text in doubtful for number in _present_numbers(text)]
    return bool(written) and not any(normal(value.text.lstrip("-")) in readings(each) for each in written)


def _present_numbers(text: str) -> list[str]:
    parts = NUMBER.split(text)
    present = [
        number for before, number in zip(parts[::2], parts[1::2], strict=False) if not _FORMER.search(before)
    ]
    # `$24 99` may be one amount, with its cents in a box of their own.
    joined = [f"{whole}٫{cents}" for whole, cents in pairwise(present) if len(cents) == 2]
    return [*present, *joined] or parts[1::2]


def _shared(
    typed: Side, rendered: Side, spec: FieldSpec, scope: Scope
) -> list[tuple[Candidate, Candidate, Value]]:
    """Each pair of candidates, one from each side, that have the same value."""
    # If both sides have several values the field is ambiguous anyway, so a sample is enough.
    limit = None if typed.sole or rendered.sole else _MAX_PAIRED
    pairs = list(product(typed.values[:limit], rendered.values[:limit]))
    shared = [
        (ours, theirs, value) for ours, theirs in pairs if (value := agreed(ours.value, theirs.value, spec))
    ]
    if shared or not spec.title:
        return shared
    return [
        (ours, theirs, value)
        for ours, theirs in pairs[:MAX_CANDIDATES]
        if ours.value
        and theirs.value
        and (value := same_subject(ours.value, theirs.value, (ours.match, theirs.match), scope))
    ]


def _without_conversions(rendered: Side, typed: list[Side], spec: FieldSpec) -> Side:
    """Amounts that stand together, each in another currency, are one price and its conversions.

    The price is the one that the structured data has, or else the first that is not given as approximate.
    """
    values = [each.value for each in rendered.values if each.value]
    if len(values) > MAX_CANDIDATES or any(
        merge(Currency(a.unit, a.sign), Currency(b.unit, b.sign)) for a, b in combinations(values, 2)
    ):
        return rendered

    def rank(candidate: Candidate) -> tuple[bool, bool]:
        is_stated = any(agreed(each.value, candidate.value, spec) for side in typed for each in side.values)
        before = _original_text(candidate).partition(_raw(candidate))[0]
        return not is_stated, bool(_APPROXIMATELY.search(before))

    return replace(rendered, values=[min(rendered.values, key=rank)])


def _alone(side: Side, unusable: Side | None, spec: FieldSpec) -> FieldResult:
    """The result where only `side` has anything usable. The other side's failure goes in the note."""
    agreement = Agreement.TYPED_ONLY if side.anchor.tier == 1 else Agreement.RENDERED_ONLY
    remark, other = "", None
    if unusable:
        failure = unusable.failures[0]
        remark = f"{unusable.anchor.name} is {failure.status}: {failure.note}"
        other = _raw(failure)
    if (sole := side.sole) and sole.value:
        if not _doubt(side):
            return _found(side, sole, sole.value, spec, agreement, other, remark)
        remark = f"{_doubt(side)}, and nothing else on the page confirms it; `confirm: false` reads it"
    note = _what_it_has(side) if side.values else side.failures[0].note
    sides = [side, unusable] if unusable else [side]
    return _undecided(
        sides, spec, agreement if side.values else None, f"{note}; {remark}" if remark else note
    )


def _found(
    side: Side,
    candidate: Candidate,
    value: Value,
    spec: FieldSpec,
    agreement: Agreement,
    other: str | None,
    note: str = "",
) -> FieldResult:
    element = candidate.match.element
    return FieldResult(
        Status.FOUND,
        value.text,
        spec.type_name,
        value.unit,
        value.hash,
        side.anchor.tier,
        side.anchor.name,
        None if element is None else describe(element),
        _original_text(candidate),
        agreement,
        other,
        note=note,
    )


def _undecided(sides: list[Side], spec: FieldSpec, agreement: Agreement | None, note: str) -> FieldResult:
    candidates = [candidate for side in sides for candidate in (side.values + side.failures)[:MAX_CANDIDATES]]
    first = candidates[0]
    return FieldResult(
        Status.AMBIGUOUS if first.value or agreement else first.status,
        type=spec.type_name,
        tier=sides[0].anchor.tier,
        anchor=sides[0].anchor.name,
        element=None if first.match.element is None else describe(first.match.element),
        raw=_original_text(first),
        agreement=agreement,
        other=_raw(sides[1].first) if len(sides) > 1 else None,
        candidates=tuple(dict.fromkeys(raw for each in candidates if (raw := _raw(each)))),
        note=note.encode(errors="replace").decode(),
    )


def _raw(candidate: Candidate) -> str:
    return text_of(candidate.match.raw)[:MAX_RAW_LENGTH]


def _original_text(candidate: Candidate) -> str:
    """The page's own text. If that is too long to store, the part of it that was read."""
    original = candidate.match.original
    return original if original and len(original) <= MAX_RAW_LENGTH else _raw(candidate)


def _what_it_has(side: Side) -> str:
    candidates = side.values + side.failures
    shown = ", ".join(quoted(_raw(each)) for each in candidates[:3])
    more = f" and {len(candidates) - 3} more" if len(candidates) > 3 else ""
    return f"{side.anchor.name} has {shown}{more}"


def _why_missing(skipped: list[Match]) -> str:
    match = next((match for match in skipped if match.raw != ""), None)
    if match is None:
        return "what matched is blank"
    reason = "a placeholder" if match.skipped == "blank" else match.skipped
    return f"passed over {quoted(text_of(match.raw))}: {reason}{_HINTS.get(reason, '')}"

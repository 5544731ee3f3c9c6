"""Judges a model's answer. It must be a quotation, and one that leaves out no part of the value that it points at."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, product

from msgspec.structs import replace

from scrapegate.anchors import Match
from scrapegate.anchors.base import BLANK
from scrapegate.extraction.deciding import read_quotations
from scrapegate.page.document import Scope
from scrapegate.page.passage import Passage, Quotation
from scrapegate.source.fields import FieldSpec
from scrapegate.values.currencies import shared_sign_in
from scrapegate.values.minor_units import SUBUNIT
from scrapegate.values.numerals import refuse_scaling
from scrapegate.values.quantities import unit_at_start
from scrapegate.values.text import is_blank
from scrapegate.values.value import Malformed
from scrapegate.wording import quoted

_MAX_OCCURRENCES = 20
# One and two words on each side. A dash or a bracket beside a number is more often punctuation than a sign.
_WORD = r"(?:(?![-–—] )[^ ()])+"
_BEFORE = [re.compile(rf"(?<![^ (])(?:{_WORD}(?: |\Z)){{{count}}}\Z") for count in (1, 2)]
_AFTER = [re.compile(rf"(?:(?: |\A){_WORD}){{{count}}}(?![^ )])") for count in (1, 2)]
_NEGATION = re.compile(
    r"(?:\b(?:not|no|no longer|non|nicht|niet|pas|não)|n['’]t) \Z|[不无無没未非]\Z", re.IGNORECASE
)
_NUMBER_OVER_LINES = re.compile(r"\d\n[.,]?\d|\d[.,]\n\d")
_END_OF_A_URL = re.compile(r"""[.,;:!?)\]>"']*(?: |\Z)""")


def matches_of(answers: Sequence[str], scope: Scope, spec: FieldSpec, passage: Passage) -> list[Match]:
    """The page's own text for each answer, or a match whose `problem` says why the answer does not count."""
    copies: dict[str, list[Match]] = {}
    for answer, count in Counter(answers).items():
        found = list(islice(passage.occurrences(answer), max(_MAX_OCCURRENCES, count)))
        match = _match(answer, found[:_MAX_OCCURRENCES], scope, spec)
        # A model that is stuck repeats a list's element more often than the page has it.
        copies[answer] = [replace(match) for _ in range(len(found) or 1)]
    return [copies[answer].pop() for answer in answers if copies[answer]]


def _match(answer: str, found: list[Quotation], scope: Scope, spec: FieldSpec) -> Match:
    if is_blank(answer) or answer.casefold().rstrip(".") == "not on the page":
        return Match(answer, skipped=BLANK)
    texts = [text for each in dict.fromkeys(found) if (text := _whole_value(each, scope, spec))]
    # A number may stand in several places, and have its unit in only some.
    by_unit = {_read(text, scope, spec)[1]: text for text in texts if _squeezed(text) != _squeezed(answer)}
    if not found:
        fault = "no quotation of the visible text"
    elif spec.element_type.is_link and not answer.startswith(("http://", "https://")):
        fault = "no whole URL; it sees a link's text, not its target"
    elif not texts:
        fault = f"only a part of the value in {quoted(''.join(found[0]), 200)}"
    elif len(by_unit) > 1:
        fault = "on the page in several units"
    else:
        return Match(next(iter(by_unit.values()), texts[0]))
    return Match(answer, problem=f"the model answered {quoted(answer, 200)}, which is {fault}")


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _whole_value(quotation: Quotation, scope: Scope, spec: FieldSpec) -> str | None:
    """The quotation, with a currency or unit that it left out. None if the words beside it make another value.

    The field's type is the judge of that, so `30 min` is no answer from `1 h 30 min`, nor `10:30` from `10:30 PM`.
    """
    text, kind, locale = quotation.text, spec.element_type, scope.document.locale
    if (kind.is_number and _NUMBER_OVER_LINES.search(text)) or _is_qualified(quotation, spec, locale):
        return None
    # These types take any text, so the words beside it prove nothing.
    if kind.is_textual or (kind.takes("values") and not spec.values):
        return text
    value, unit = _read(text, scope, spec)
    whole = text
    for left, right in _neighbours(quotation) if value else ():
        wider, wider_unit = _read(left + text + right, scope, spec)
        if wider not in (None, value) and all(wider != _read(each, scope, spec)[0] for each in (left, right)):
            return None
        # A quantity takes any word for its unit.
        is_a_word = kind.is_measurement and " " in right and not unit_at_start(right, locale)
        if (
            wider == value
            and wider_unit not in (None, unit)
            and whole in left + text + right
            and not is_a_word
        ):
            whole, unit = left + text + right, wider_unit
    return whole


def _neighbours(quotation: Quotation) -> list[tuple[str, str]]:
    """The pairs of words before and after, the shortest first."""
    lefts = [found[0] for each in _BEFORE if (found := each.search(quotation.before))]
    rights = [found[0] for each in _AFTER if (found := each.match(quotation.after))]
    return sorted(product(["", *lefts], ["", *rights]), key=lambda pair: len("".join(pair)))[1:]


def _read(text: str, scope: Scope, spec: FieldSpec) -> tuple[str | None, str | None]:
    """The value and its unit, or the sign that leaves its currency open."""
    result = read_quotations(scope, spec, [Match(text)])
    return result.text, result.unit or (shared_sign_in(text) if spec.element_type.is_price else None)


def _is_qualified(quotation: Quotation, spec: FieldSpec, locale: str | None) -> bool:
    """Whether the words beside it change its meaning in a way that the type cannot read, as `not` and `million` do."""
    (before, text, after), kind = quotation, spec.element_type
    if kind.is_categorical or (spec.asked and spec.asked.map):
        return bool(_NEGATION.search(before))
    if kind.is_link:
        return not _END_OF_A_URL.match(after)
    if not (kind.is_number and text[-1].isdecimal()):
        return False
    if kind.is_price and text[0].isdecimal() and (SUBUNIT.match(after) or after.startswith("%")):
        return True
    try:
        # After a plain number, `mm` is a unit.
        refuse_scaling(after if kind.is_price or not unit_at_start(after, locale) else "", locale)
    except Malformed:
        return True
    return False

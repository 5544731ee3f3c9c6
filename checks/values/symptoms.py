"""The ways in which one key's value can change that suggest a fault, and not an edit."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log10

from msgspec import Struct

from checks.values.garbling import GARBLED, MARKUP
from scrapegate.values.currencies import named

AMOUNTS = ("money", "decimal", "quantity")
NUMBERS = (*AMOUNTS, "integer")
TEXTS = ("text", "url", "list[text]")
# A sale takes off half at most, give or take the rounding and a routine edit.
DEEPEST_CUT = 0.45
TENTH = 1.095

_GARBLED, _MARKUP = re.compile(GARBLED), re.compile(MARKUP)
_SHARED_SIGN = re.compile(r"[$£¥]|\bkr\b")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Change(Struct, gc=False):
    """One key's value on the last published day and today."""

    url: str
    old: str
    new: str
    old_unit: str | None
    new_unit: str | None
    raw: str | None
    # New over old, for numbers that were not zero.
    ratio: float | None = None
    # Whether the new value was another key's, or another field's, and how many different values became it.
    from_other_key: bool = False
    from_other_field: bool = False
    alike: int = 1

    @property
    def factor(self) -> float:
        """How many times larger or smaller it became. A change of sign is infinite, and a zero none."""
        if not self.ratio:
            return 1.0
        return inf if self.ratio < 0 else max(self.ratio, 1 / self.ratio)

    @property
    def is_cut(self) -> bool:
        return self.ratio is not None and DEEPEST_CUT <= self.ratio < 1

    @property
    def is_rise(self) -> bool:
        return self.ratio is not None and 1 < self.ratio <= 1 / DEEPEST_CUT


def changed_unit(change: Change) -> bool:
    if not change.old_unit or change.new_unit:
        return bool(change.old_unit) and change.old_unit != change.new_unit
    # A bare `$` names no currency, but it is certainly not the euro.
    sign = _SHARED_SIGN.search(change.raw or "")
    currency = named(sign[0], None) if sign else None
    return currency is not None and not currency.allows(change.old_unit)


def _moved_point(change: Change, places: int) -> bool:
    power = log10(change.factor)
    return places - 0.01 < power < inf and abs(power - round(power)) < 0.01


def _garbled(change: Change) -> bool:
    if any(pattern.search(change.new) and not pattern.search(change.old) for pattern in (_GARBLED, _MARKUP)):
        return True
    return not change.old.isascii() and change.new in (
        _NOT_ASCII.sub(to, change.old) for to in ("?", "??", "")
    )


def _truncated(change: Change) -> bool:
    """Ends in an ellipsis or inside a word. Dropping whole words is what editors do."""
    kept = change.new.rstrip(".… ")
    if len(kept) >= len(change.old.rstrip(".… ")) or not change.old.startswith(kept):
        return False
    return change.new.endswith(("...", "…")) or change.old[len(kept)].isalnum()


@dataclass(frozen=True)
class Symptom:
    kind: str
    # Completes "The field ...".
    phrase: str
    types: tuple[str, ...] | None
    test: Callable[[Change], bool]
    # It holds from this many records, and past this share. One with a share also needs history.
    least: int = 3
    share: float = 0.0


# The most telling first: a field's reason names only the first that holds.
SYMPTOMS = (
    Symptom("unit", "changed its currency or unit", ("money", "quantity"), changed_unit, least=2),
    Symptom("scale", "changed by a power of ten", ("money",), lambda c: _moved_point(c, 1), least=2),
    Symptom(
        "scale", "changed by a power of ten", ("decimal", "quantity", "integer"), lambda c: _moved_point(c, 2)
    ),
    Symptom("zeroed", "became zero", ("money",), lambda c: c.ratio == 0),
    Symptom("zeroed", "became zero", ("decimal", "quantity"), lambda c: c.ratio == 0, share=0.05),
    Symptom("jump", "changed fivefold or more", ("money",), lambda c: c.factor >= 5),
    Symptom("jump", "changed fivefold or more", ("decimal", "quantity"), lambda c: c.factor >= 5, share=0.05),
    Symptom("jump", "changed tenfold or more", ("integer",), lambda c: c.factor >= 10, share=0.10),
    Symptom("garbled", "became garbled", TEXTS, _garbled, least=2),
    Symptom("swapped", "took another field's value", None, lambda c: c.from_other_field),
    Symptom("shifted", "took another key's value", TEXTS, lambda c: c.from_other_key, least=4),
    Symptom("truncated", "was cut short", ("text",), _truncated),
    Symptom("placeholder", "changed to one and the same text", TEXTS, lambda c: c.alike >= 6),
    Symptom(
        "same",
        "changed to one and the same amount",
        ("money",),
        lambda c: c.alike >= 5 and not c.is_cut,
    ),
    Symptom(
        "leap", "more than doubled or halved", ("money",), lambda c: c.factor > 1 / DEEPEST_CUT, share=0.10
    ),
    Symptom("raised", "rose by a tenth or more", ("money",), lambda c: (c.ratio or 0) >= TENTH, share=0.12),
    # Its share is beyond that of a sale.
    Symptom(
        "cut", "fell by a tenth or more", ("money",), lambda c: c.is_cut and c.factor >= TENTH, share=0.05
    ),
)

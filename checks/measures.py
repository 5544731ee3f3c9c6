"""The table of measures. Each is a share of a tile's records, and `checks.growth` tests them all alike."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial

from checks import patterns as p
from checks import symptoms as s
from checks.growth import Limit
from scrapegate.source.thresholds import Thresholds

MONEY = ("money",)
OTHER_NUMBERS = ("decimal", "quantity", "integer")
NUMBERS = (*MONEY, *OTHER_NUMBERS)
TEXTS = ("text", "url", "list[text]")
CHOICES = ("enum", "boolean")
TIMES = ("date", "datetime")
ANY = None


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    # Completes "price ...", or "12 of 70 items ..." for a measure of keys.
    phrase: str
    # The field types that it applies to.
    types: Collection[str] | None = ANY
    # The growth that always passes: in one run, and over a stretch of days without its largest.
    # With no `floor` it is only followed, and with no `slow` floor each run is judged alone.
    floor: float | None = None
    slow: float | None = None
    # It holds from this many records, and once the tile has this many days of history.
    least: int = 3
    history: int = 0
    # Whether it holds only in a tile that has never shown it.
    if_new: bool = False
    # Whether such a value does not replace the trusted one, and is listed in `suspects`.
    suspect: bool = False
    symptom: s.Symptom | None = None
    pattern: p.Pattern | None = None
    check: str = "values"
    # The threshold that replaces its floors.
    setting: str = "max_changed"

    def limit(self, thresholds: Thresholds) -> Limit | None:
        if (given := getattr(thresholds, self.setting)) is not None:
            return Limit(given, given if self.slow else None, self.least, self.history)
        return None if self.floor is None else Limit(self.floor, self.slow, self.least, self.history)

    def applies_to(self, field_type: str) -> bool:
        return self.types is None or field_type in self.types


_suspect = partial(Measure, suspect=True, setting="max_suspect")
_absence = partial(Measure, check="null_rates", setting="max_null_rise")
_cut = partial(Measure, least=5, history=3, setting="max_price_cuts")
_drift = partial(Measure, least=4, check="tier_drift", setting="max_tier_drift")
_departure = partial(Measure, history=2, check="volume", setting="max_fall")

# fmt: off
# A key's value beside its trusted one. The first measure that fits is the one that counts.
LOST = _absence("lost", "has lost its value", ANY, 0.08, 0.07, least=4, suspect=True, symptom=s.lost)
SALE = Measure("sale", "went on sale", MONEY, symptom=s.on_sale)
COPIED = Measure("copied", "equals that of the record beside it", NUMBERS, symptom=s.copied)
CHANGES = (
    LOST,
    Measure("appeared", "has gained a value", ANY, symptom=s.appeared),
    Measure("appeared", "has gained a value", NUMBERS, symptom=s.left_zero),
    _suspect("unit", "changed its currency or unit", ("money", "quantity"), 0.02, 0.02, least=2, symptom=s.other_unit),

    _suspect("zeroed", "became zero", MONEY, 0.03, 0.03, symptom=s.zeroed),
    _suspect("negated", "changed its sign", MONEY, 0.03, 0.03, symptom=s.negated),
    _suspect("scale", "grew or shrank twentyfold or more", MONEY, 0.02, 0.02, least=2, symptom=s.moved(20)),
    SALE,
    _suspect("doubled", "more than doubled", MONEY, 0.08, 0.06, symptom=s.rose(2.2)),
    _suspect("halved", "fell to less than half", MONEY, 0.08, 0.06, symptom=s.fell(2.2)),
    Measure("raised", "rose by a tenth or more", MONEY, 0.14, 0.07, least=5, history=3, symptom=s.rose(s.TENTH)),
    _cut("discounted", "fell by a round percentage", MONEY, 0.30, symptom=s.discounted),
    _cut("cut", "fell by a tenth or more", MONEY, 0.30, 0.07, symptom=s.fell(s.TENTH)),

    _suspect("scale", "grew or shrank twentyfold or more", ("decimal", "quantity"), 0.06, 0.06, history=3,
             symptom=s.moved(20)),
    _suspect("scale", "grew or shrank twentyfold or more", ("integer",), 0.06, 0.06, history=3, symptom=s.rescaled),
    Measure("zeroed", "became zero", OTHER_NUMBERS, 0.20, 0.07, history=5, symptom=s.zeroed),
    Measure("moved", "moved by a tenth or more", OTHER_NUMBERS, 0.40, 0.07, least=5, history=7, if_new=True,
            symptom=s.moved(s.TENTH)),
    COPIED,

    _suspect("garbled", "became garbled", TEXTS, 0.02, 0.02, least=2, symptom=s.garbled),
    _suspect("truncated", "was cut short", ("text",), 0.05, 0.05, least=4, symptom=s.truncated),
    _suspect("swapped", "took another field's value", ("text",), 0.05, 0.05, least=4, history=1, symptom=s.swapped),
    Measure("rewritten", "was rewritten", TEXTS, 0.25, least=5, history=3, symptom=s.rewritten),

    Measure("switched", "changed", CHOICES, 0.50, least=5, history=5, symptom=s.changed),
    Measure("backdated", "moved to an earlier time", TIMES, 0.30, least=5, history=5, symptom=s.backdated),
    Measure("postponed", "moved to a later day", ("date",), 0.30, least=5, history=5, if_new=True, symptom=s.changed),
)

# Changes that are ordinary one by one, and not when many keys make the very same one. Those with a slow floor
# are looked for among all the changes of the last weeks, and the others among today's.
PATTERNS = (
    Measure("same_value", "changed to one and the same value", (*MONEY, *TEXTS), 0.07, 0.05, least=4, history=2,
            suspect=True, pattern=p.same_value),
    Measure("same_factor", "changed by one and the same factor", MONEY, 0.14, 0.05, pattern=p.same_factor),
    Measure("same_factor", "changed by one and the same factor", OTHER_NUMBERS, 0.25, 0.06, least=5, history=7,
            pattern=p.same_factor),
    Measure("shifted", "took the value of the record beside it", (*NUMBERS, *TEXTS), 0.07, 0.05, history=1,
            pattern=p.shifted),
    Measure("all_moved", "moved by one and the same percentage", NUMBERS, 0.60, least=5, pattern=p.all_moved),
    Measure("levelled", "changed to the one value that all records now have", CHOICES, 0.05, least=5, history=3,
            pattern=p.levelled),
    _absence("emptied", "has lost every value that it had", ANY, 0.05, least=5, history=3, pattern=p.emptied),
    # It has no floor unless `max_changed` gives it one.
    Measure("changed", "changed", ANY, history=1, pattern=p.changed),
)

# Shares of all rows. They need no earlier value, so they cover new keys too. `checks.shares` counts them.
SHARES = (
    ABSENT := _absence("absent", "has no value", ANY, 0.25, 0.25, least=5, history=3),
    ZERO := Measure("zero", "is zero or negative", MONEY, 0.10, 0.10, least=4, setting="max_suspect"),
    UNREADABLE := Measure("unreadable", "is garbled", TEXTS, 0.10, 0.10, least=4, setting="max_suspect"),
    NEW_UNIT := Measure("new_unit", "has a currency that it never had", MONEY, 0.05, setting="max_suspect"),
    OUTLIER := Measure("outlier", "is far outside its usual range", NUMBERS, 0.40, least=8, history=1),
    ONE_VALUE := Measure("one_value", "has one and the same value", (*MONEY, "text", "url"), 0.50, least=8, history=3),
    DISAGREE := Measure("disagree", "disagrees between the site's data and its page", ANY, 0.05, 0.05, least=4,
                        check="disagreement", setting="max_disagreement_rise"),
    LOWER_TIER := _drift("lower_tier", "is read by a weaker anchor than usual", ANY, 0.10, 0.10),
    ONE_SIDE := _drift("one_side", "is no longer both in the site's data and on its visible page", ANY, 0.10, 0.10),
)

# Keys that have left the listing, as a share of the last published records. `checks.departures` counts them.
DEPARTURES = (
    GROUP := _departure("group", "vanished as a group", ANY, 0.05, least=8),
    TAIL := _departure("tail", "vanished from the end of the listing", ANY, 0.10, 0.06, least=4),
    RUN := _departure("run", "vanished from one stretch of the listing", ANY, 0.05, least=20),
    REPLACED := Measure("replaced", "were replaced by others", ANY, 0.30, least=5, history=1, setting="max_new_keys"),
)
# fmt: on

ALL = (*CHANGES, *PATTERNS, *SHARES, *DEPARTURES)


@cache
def for_type(measures: tuple[Measure, ...], field_type: str) -> tuple[Measure, ...]:
    return tuple(measure for measure in measures if measure.applies_to(field_type))

"""Faults to lay over a feed's real records. A record is a dict of each field's text."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from random import Random

# A trial fails if a published day has this share of its rows wrong or missing.
TOO_MANY = 0.12
SUDDEN_SHARES, DAILY_SHARES = (0.3, 0.6, 1.0), (0.01, 0.02, 0.03)
# A fault lasts for this many days after it has reached `TOO_MANY`.
DAYS_BEYOND = 3


def times(factor):
    def change(text, **_):
        return format((Decimal(text) * Decimal(str(factor))).quantize(Decimal(text)), "f")

    return change


def list_price(text, draw, **_):
    """Each item has a mark-up of its own."""
    return times(round(1.15 + 0.35 * draw, 2))(text)


# By name: the field that it needs, and the wrong text.
FAULTS = {
    "wrong scale": ("number", times(100)),
    "zero": ("number", lambda text, **_: "0"),
    "tax added": ("price", times(1.2)),
    "tax lost": ("price", times(1 / 1.2)),
    "list price": ("price", list_price),
    "lost field": ("optional", lambda text, **_: None),
    "placeholder": ("text", lambda text, **_: "See details"),
    "neighbour's value": ("any", lambda text, neighbour, **_: neighbour),
    "alternate days": ("number", times(100)),
    "cap": ("rows", None),
}


def fields_for(source, records):
    """By what a fault needs, the field that suits it best: the first that is nearly always there and varies."""

    def first(types, optional=False):
        for kind in types:
            for name, info in source.field_info.items():
                values = [record[name] for record in records if record[name] not in (None, "0")]
                fits = info.type == kind and name not in source.key and not (optional and info.required)
                if fits and len(values) >= 0.7 * len(records) and len(set(values)) >= 3:
                    return name
        return None

    numbers = ("money", "decimal", "quantity", "integer")
    found = {"price": first(["money"]), "number": first(numbers), "text": first(["text"]), "rows": ""}
    found |= {"optional": first([*numbers, "text", "url", "date"], optional=True)}
    return found | {"any": found["price"] or found["text"] or found["number"]}


@dataclass(frozen=True)
class Overlay:
    """One fault, from its first day on. It is `sudden` on a share of the keys, or gains that share each day."""

    fault: str
    field: str
    share: float
    sudden: bool
    key: tuple[str, ...]

    @cached_property
    def days(self):
        reached = 1 if self.sudden else round(TOO_MANY / self.share)
        # It ends on a day with the fault, also where that comes on alternate days.
        return (reached + DAYS_BEYOND) | 1

    def on(self, records, age):
        """The records as the site gives them `age` days after the fault's first."""
        count = round(len(records) * min(1, self.share * (1 if self.sudden else age + 1)))
        if self.fault == "cap":
            return records[: len(records) - count]
        if self.fault == "alternate days" and age % 2:
            return records
        draws = [Random(repr([self.fault, *(each[name] for name in self.key)])) for each in records]
        order = [draw.random() for draw in draws]
        wrong, change = list(records), FAULTS[self.fault][1]
        for at in sorted(range(len(records)), key=order.__getitem__)[:count]:
            if (text := records[at][self.field]) is not None:
                neighbour = records[at - 1][self.field]
                wrong[at] = records[at] | {
                    self.field: change(text, draw=draws[at].random(), neighbour=neighbour)
                }
        return wrong


def overlays_for(source, records, random):
    """Each fault that the feed has a field for, once sudden and once spreading."""
    fields = fields_for(source, records)
    return [
        Overlay(fault, fields[needs], random.choice(shares), shares is SUDDEN_SHARES, source.key)
        for fault, (needs, _) in FAULTS.items()
        for shares in (SUDDEN_SHARES, DAILY_SHARES)
        if fields[needs] is not None
    ]


def share_wrong(given, truth):
    """Of the true records, the share that `given` lacks or misstates."""
    right = {tuple(record.items()) for record in given}
    return sum(tuple(record.items()) not in right for record in truth) / len(truth)

"""What further records, whose values nobody gave, show of an anchor."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from scrapegate.repair.suggest.trials import Trial

# With this many records, one value in all of them is the site's and not theirs.
_ENOUGH_TO_VARY = 3
_FACTOR = 1000
_VALUES_SHOWN = 3


class FurtherReadings(Struct):
    """How a ladder read the records that have no known value."""

    records: int
    found: int
    different: int
    # Those in which it found several values, or one that is not of the type.
    undecided: int
    some: list[str]
    # Values that are unlike the known ones in their size or kind of characters.
    odd: int
    some_odd: list[str]


def further_readings(trial: Trial) -> FurtherReadings | None:
    if not trial.readings:
        return None
    found, odd = list(filter(None, trial.readings)), odd_values(trial)
    different = list(dict.fromkeys(found))
    some, some_odd = different[:_VALUES_SHOWN], odd[:_VALUES_SHOWN]
    return FurtherReadings(
        len(trial.readings), len(found), len(different), trial.undecided, some, len(odd), some_odd
    )


def odd_values(trial: Trial) -> list[str]:
    kind, found = trial.spec.field_type, list(filter(None, trial.readings))
    if kind.is_list or not trial.right_texts:
        return []
    if kind.is_number:
        limit = _FACTOR * max(Decimal(1), *(abs(Decimal(each)) for each in trial.right_texts))
        return [each for each in found if abs(Decimal(each)) > limit]
    if not kind.is_prose:
        return []
    longest, codes = (
        4 * max(map(len, trial.right_texts)) + 100,
        set(map(_is_mostly_digits, trial.right_texts)),
    )
    return [each for each in found if len(each) > longest or _is_mostly_digits(each) not in codes]


def _is_mostly_digits(text: str) -> bool:
    return len(re.findall(r"\d", text)) > len(re.findall(r"[^\W\d]", text))


def is_constant(trial: Trial) -> bool:
    found = list(filter(None, trial.readings))
    return trial.counts.right + len(found) >= _ENOUGH_TO_VARY and len({*found, *trial.right_texts}) == 1


def supports(trials: Sequence[Trial], weights: Sequence[float]) -> list[int]:
    """For each trial: in how many further records it reads what the trials agree on, less those where it differs.

    Anchors that read the same in every record have one vote, since they are probably on the same element.
    """
    voters: dict[tuple[str | None, ...], float] = {}
    for trial, weight in zip(trials, weights, strict=True):
        odd = set(odd_values(trial))
        readings = tuple(None if each in odd else each for each in trial.readings)
        voters[readings] = max(weight, voters.get(readings, 0))
    agreed: list[str | None] = []
    for record in zip(*voters, strict=True):
        votes: dict[str, float] = defaultdict(float)
        for text, weight in zip(record, voters.values(), strict=True):
            if text and weight:
                votes[text] += weight
        agreed.append(max(votes, key=votes.__getitem__, default=None))
    return [
        sum(1 if text == best else -1 for text, best in zip(trial.readings, agreed, strict=True) if text)
        for trial in trials
    ]

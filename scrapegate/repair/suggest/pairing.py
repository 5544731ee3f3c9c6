"""Finds the page or item that each example is about, where there are more of those than examples."""

from collections.abc import Iterable, Mapping, Sequence

from scrapegate.errors import UsageError
from scrapegate.repair.suggest.drafts import sightings
from scrapegate.repair.suggest.trials import FieldDefinition, TrialRecord
from scrapegate.values.value import Value

# One field's examples, as one type that they may have. None says that a record has no such value.
TypedExamples = tuple[FieldDefinition, list[Value | None]]

# A value may be shown, be shown in the main content, and be named for its field there.
_PLAINEST = 3
# How many more records are searched for a plainer showing, once every example has been seen.
_PATIENCE = 12


def places_of(
    fields: Mapping[str, Sequence[TypedExamples]], records: Iterable[TrialRecord], count: int
) -> dict[str, Sequence[int]]:
    """By field, the index of each example's record. With one example for each record, they go in order."""
    by_number: dict[int, list[str]] = {}
    for name, types in fields.items():
        by_number.setdefault(len(types[0][1]), []).append(name)
    places: dict[str, Sequence[int]] = {}
    for number, names in by_number.items():
        indexes = range(count) if number == count else _pair([fields[name] for name in names], records)
        places |= dict.fromkeys(names, indexes)
    return places


def _pair(fields: Sequence[Sequence[TypedExamples]], records: Iterable[TrialRecord]) -> list[int]:
    """The index of the record that the first example of each field is about, then the second, and so on.

    The fields have equally many examples. They go to the record that shows them most plainly, so a title among
    another page's related items does not mislead. Of equal records, the one at the example's own position wins.
    """
    count = len(fields[0][0][1])
    given = [sum(types[0][1][at] is not None for types in fields) for at in range(count)]
    # For each position, by record: how many of its values are shown, and how plainly.
    scores: list[dict[int, tuple[int, int]]] = [{} for _ in range(count)]
    patience = _PATIENCE
    for index, record in enumerate(records):
        for at, by_record in enumerate(scores):
            shown = [
                max(_plainness(field, values[at], record) for field, values in types) for types in fields
            ]
            by_record[index] = sum(map(bool, shown)), sum(shown)
        best = [max(each.values()) for each in scores]
        patience -= [shown for shown, _ in best] == given
        is_plain = [plainness for _, plainness in best] == [_PLAINEST * each for each in given]
        if index + 1 >= count and (is_plain or patience < 0) and len(_chosen(scores, given)) == count:
            break
    chosen = _chosen(scores, given)
    lost = next((at for at in range(count) if at not in chosen), None)
    if lost is None:
        return [chosen[at] for at in range(count)]
    if not any(given[at] for at in chosen):
        return list(range(count))  # no anchor will be found, and the suggestion says so
    field, value = next((types[0][0], value) for types in fields if (value := types[0][1][lost]))
    raise UsageError(
        f"No other page has the example {value.text!r} for {field.name}. Check it, or leave it out."
    )


def _chosen(scores: Sequence[dict[int, tuple[int, int]]], given: Sequence[int]) -> dict[int, int]:
    """By position, the best record that no better claim has taken."""
    claims = [
        (score, index == at, -index, at)
        for at, by_record in enumerate(scores)
        for index, score in by_record.items()
        if score[0] or not given[at]
    ]
    chosen: dict[int, int] = {}
    for _, _, index, at in sorted(claims, reverse=True):
        if at not in chosen and -index not in chosen.values():
            chosen[at] = -index
    return chosen


def _plainness(field: FieldDefinition, value: Value | None, record: TrialRecord) -> int:
    found = (
        (each for scope in record.scopes(field.base) for each in sightings(field, value, scope))
        if value
        else ()
    )
    return max((1 if each.is_aside else 2 + bool(each.naming(field.name)) for each in found), default=0)

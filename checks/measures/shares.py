"""The measures of a field that need no earlier value of a key, and so cover new keys and first days.

Each function takes a `FieldProfile` and gives the rows that match, or None if the measure does not apply today.
The table is at the end.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.anchors.model import ModelAnchor
from scrapegate.checks.measures.field_profile import FieldProfile
from scrapegate.checks.measures.measure import Measure, any_type, for_type, numbers, prices, texts
from scrapegate.checks.measures.observation import Observation, Specifics, factor_figure, of_share
from scrapegate.checks.structs.arrays import Mask, among, mask_of
from scrapegate.checks.structs.check_input import EXAMPLES
from scrapegate.checks.structs.verdict import CheckState, Finding, FindingFigures, KeyExample, NextStep
from scrapegate.extraction.results import Agreement, Status
from scrapegate.table.rows import with_unit
from scrapegate.values.types import FieldType


class MatchingRows(NamedTuple):
    """`number` of the `rows` match. The two functions are called only if there is a finding."""

    rows: pa.Table
    number: int
    flags: Callable[[], pa.ChunkedArray]
    # Gives the finding's figures, in place of the number of rows.
    figures: Callable[[], FindingFigures] | None = None
    stays_unusual: bool = False


class FirstDayLimit(NamedTuple):
    """A field with no history gets `state` if over `share` of the rows match, and at least `least` rows."""

    share: float
    state: CheckState = CheckState.FAILED
    least: int = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class ShareMeasure(Measure):
    find: Callable[[FieldProfile], MatchingRows | None]
    # Whether only new keys can match, so that every match is growth. Otherwise growth counts from the recent peak.
    new_keys_only: bool = False
    first_day: FirstDayLimit | None = None


def observe_shares(field: FieldProfile) -> list[Observation]:
    observed = []
    for measure, found in _matches(field, SHARES):
        specifics, size = partial(_specifics, field.field, found), len(found.rows)
        if measure.new_keys_only:
            observed.append(Observation(measure, field.field, found.number, size, specifics))
        else:
            growth = of_share(field.day, measure, field.field, found.number, size, specifics)
            observed.append(replace(growth, stays_unusual=found.stays_unusual))
    return observed


def first_day_findings(field: FieldProfile) -> Iterator[tuple[Measure, Finding]]:
    """With no history there is no growth to test, so the shares themselves are judged."""
    measures = tuple(each for each in (*FIRST_DAY_ONLY, *SHARES) if each.first_day)
    for measure, found in _matches(field, measures):
        limit, count, size = measure.first_day, found.number, len(found.rows)
        if limit and count > limit.share * size and count >= limit.least:
            examples, pages, _ = _specifics(field.field, found)
            figures: FindingFigures = {"count": count, "among": size, "allowed": limit.share}
            finding = Finding(
                measure.name,
                limit.state,
                count / size,
                field.field,
                figures,
                examples,
                pages,
                NextStep.REPAIR,
            )
            yield measure, finding


def _matches(
    field: FieldProfile, measures: tuple[ShareMeasure, ...]
) -> Iterator[tuple[ShareMeasure, MatchingRows]]:
    for measure in for_type(measures, field.type):
        if (found := measure.find(field)) and len(found.rows):
            yield measure, found


def _specifics(field: str, found: MatchingRows) -> Specifics:
    shown, flags = found.rows.select(["_key", "_url", f"{field}.text", f"{field}.unit"]), found.flags()
    first = [tuple(row.values()) for row in shown.filter(flags)[:EXAMPLES].to_pylist()]
    examples = tuple(KeyExample(key, after=with_unit(text, unit)) for key, _, text, unit in first if text)
    pages = tuple(dict.fromkeys(url for _, url, _, _ in first if url))
    figures = found.figures() if found.figures else {"rows": pc.sum(flags, min_count=0).as_py()}
    return Specifics(examples, pages, figures)


def _records(field: FieldProfile, mask: Mask) -> MatchingRows:
    return MatchingRows(field.day.records, int(mask.sum()), partial(pa.array, mask))


def _with_status(*statuses: Status) -> Callable[[FieldProfile], MatchingRows]:
    def find(field: FieldProfile) -> MatchingRows:
        count = sum(field.figures.statuses.get(each, 0) for each in statuses)
        return MatchingRows(field.day.read, count, lambda: among(field.part("status"), *statuses))

    return find


def _with_agreement(field: FieldProfile, *agreements: Agreement) -> MatchingRows:
    count = sum(field.figures.agreements.get(each, 0) for each in agreements)
    return MatchingRows(field.day.read, count, lambda: among(field.part("agreement"), *agreements))


def absent(field: FieldProfile) -> MatchingRows:
    count = field.figures.rows - field.figures.statuses.get(Status.FOUND, 0)
    return MatchingRows(field.day.read, count, lambda: pc.is_null(field.part("text")))


def disagree(field: FieldProfile) -> MatchingRows:
    return _with_agreement(field, Agreement.DISAGREE)


def lower_tier(field: FieldProfile) -> MatchingRows:
    usual = field.history.tier
    count = sum(count for tier, count in field.figures.tiers.items() if usual and tier > usual)
    found = MatchingRows(field.day.read, count, lambda: pc.greater(field.part("tier"), usual))
    if by_model := field.figures.tiers.get(ModelAnchor.kind_tier):
        return found._replace(figures=lambda: {"rows": count, "by_model": by_model}, stays_unusual=True)
    return found


def one_side(field: FieldProfile) -> MatchingRows | None:
    """Applies to a field that has anchors for both the structured data and the visible page."""
    spec = field.day.source.fields.get(field.field)
    if not (spec and all(spec.ladder)):
        return None
    return _with_agreement(field, Agreement.TYPED_ONLY, Agreement.RENDERED_ONLY)


def zero(field: FieldProfile) -> MatchingRows:
    return _records(field, field.numbers <= 0)


def new_unit(field: FieldProfile) -> MatchingRows | None:
    if not (usual := field.history.units):
        return None
    return _records(
        field, mask_of(field.units.is_valid()) & ~mask_of(among(field.units, *usual)) & field.is_new
    )


def unreadable(field: FieldProfile) -> MatchingRows:
    return _records(field, field.is_unreadable)


def outlier(field: FieldProfile) -> MatchingRows | None:
    """New keys below the usual range or above it, whichever are more. A tenth lie on each side on a normal day."""
    if not (usual := field.history.usual_range):
        return None
    values, positive = field.numbers, field.is_new & (field.numbers > 0)
    sides = (positive & (values < usual[0]), field.is_new & (values > usual[1]))
    found = _records(field, max(sides, key=np.sum))
    return found._replace(figures=lambda: factor_figure(usual, values[positive]))


def one_value(field: FieldProfile) -> MatchingRows | None:
    """The records with the commonest value, on a day when most keys are new."""
    if not 2 * field.is_new.sum() > len(field.texts) > field.texts.null_count:
        return None
    values, counts = pc.value_counts(field.texts.drop_null()).flatten()
    return _records(field, mask_of(pc.equal(field.texts, values[pc.index(counts, pc.max(counts)).as_py()])))


def _rarely_equal(kind: FieldType) -> bool:
    return kind.is_price or kind.is_prose or kind.is_link


_implausible = partial(ShareMeasure, least=4, setting="max_suspect")
_drift = partial(ShareMeasure, least=4, check="tier_drift", setting="max_tier_drift")
_missing = partial(ShareMeasure, check="null_rates", setting="max_null_rise")

# The columns are name, types, floor and slow floor.
# fmt: off
SHARES = (
    _missing("absent", any_type, 0.25, 0.25, least=5, history=3, find=absent),
    ShareMeasure("disagree", any_type, 0.05, 0.05, least=4, check="disagreement", setting="max_disagreement_rise",
                 first_day=FirstDayLimit(0.05, CheckState.WARNED), find=disagree),
    _drift("lower_tier", any_type, 0.10, 0.10, find=lower_tier),
    _drift("one_side", any_type, 0.10, 0.10, find=one_side),
    _implausible("zero", prices, 0.10, 0.10, first_day=FirstDayLimit(0.9), find=zero),
    _implausible("new_unit", prices, 0.05, least=3, new_keys_only=True, find=new_unit),
    _implausible("unreadable", texts, 0.10, 0.10, first_day=FirstDayLimit(0.5), find=unreadable),
    ShareMeasure("outlier", numbers, 0.45, least=12, history=2, new_keys_only=True, find=outlier),
    ShareMeasure("one_value", _rarely_equal, 0.50, least=8, history=3, find=one_value),
)
# On later days, `absent` and `lost` cover these.
FIRST_DAY_ONLY = (
    _missing("blocked", any_type, first_day=FirstDayLimit(0.05, least=2), find=_with_status(Status.BLOCKED)),
    _missing("unusable", any_type, first_day=FirstDayLimit(0.5, CheckState.WARNED),
             find=_with_status(Status.AMBIGUOUS, Status.MALFORMED)),
)
# fmt: on

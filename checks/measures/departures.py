"""The measures of keys that have left the listing, as shares of the last published records.

Items that are really withdrawn go one by one, from all over the listing. These measures look for other ways to go.
"""

from collections import Counter
from functools import cached_property, partial
from statistics import median

import numpy as np
import pyarrow as pa

from scrapegate.checks.measures.growth import WEEK
from scrapegate.checks.measures.measure import Measure, any_type
from scrapegate.checks.measures.observation import Observation, Specifics
from scrapegate.checks.structs.arrays import Mask, among, counts_of, mask_of
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.check_input import EXAMPLES, CheckInput
from scrapegate.checks.structs.trusted import TRUSTED, unexpired
from scrapegate.checks.structs.verdict import FindingFigures, KeyExample
from scrapegate.table.columnar import is_in
from scrapegate.values.types import FieldType, Storage

_of_volume = partial(Measure, history=2, check="volume", setting="max_fall")

# The columns are name, types, floor and slow floor.
DEPARTURES = (
    GROUP := _of_volume("group", any_type, 0.05, least=8),
    TAIL := _of_volume("tail", any_type, 0.10, 0.06, least=4),
    RUN := _of_volume("run", any_type, 0.05, least=20),
    REPLACED := Measure("replaced", any_type, 0.30, least=5, history=1, setting="max_new_keys"),
)

# A group has vanished if no more than this share of it is left.
REMNANT = 1 / 3
# If more than this share of the other keys has left too, long runs come by chance.
HIGH_CHURN = 0.25
# A count that is this far above the week's median means that a batch of items has just arrived.
BATCH = 0.1


class Departures:
    def __init__(self, day: CheckInput) -> None:
        self._day, self._trusted_rows = day, day.past.trusted_rows[None]
        # An increment lists only what is new, so nothing leaves it.
        self._last = None if day.extraction.incremental else day.past.records
        self._showing: dict[str, Mask] = {}
        # The field that the vanished groups share a value of, and then those values.
        self._groups: list[str] = []

    @cached_property
    def _gone(self) -> Mask:
        """Which of the last published records are not listed today."""
        assert self._last is not None
        gone = self._day.has_departed.copy()
        gone[gone] = ~mask_of(is_in(self._last["_key"].filter(gone), self._day.rows["_key"]))
        return gone

    @cached_property
    def _back(self) -> Mask:
        """Which of the trusted table's keys are listed again."""
        return mask_of(is_in(self._trusted_rows["_key"], self._day.rows["_key"]))

    @cached_property
    def observations(self) -> list[Observation]:
        day, last = self._day, self._last
        if last is None or not len(last) or not len(day.records):
            return []
        gone = self._gone
        may_be_lost = self._may_be_lost(last)
        nobody = np.zeros(len(last), bool)
        self._showing = {
            GROUP.name: self._in_lost_groups(last) if may_be_lost and gone.any() else nobody,
            TAIL.name: np.logical_and.accumulate(gone[::-1])[::-1] if may_be_lost else nobody,
            RUN.name: _longest_run(gone) if may_be_lost and day.found < len(last) else nobody,
            REPLACED.name: gone,
        }
        for name in (TAIL.name, RUN.name):
            others = gone[~self._showing[name]]
            if others.sum() > HIGH_CHURN * len(others) and not day.still_holds(
                name, self._showing[name].mean()
            ):
                self._showing[name] = nobody
        back = counts_of(self._trusted_rows["measure"].filter(self._back))
        arrived = len(day.records) - day.carried_over - back.total()
        found = []
        for measure in DEPARTURES:
            count = int(self._showing[measure.name].sum())
            # A key counts as replaced only if another has arrived.
            count = max(0, min(count, arrived)) if measure is REPLACED else count
            specifics = partial(
                _specifics, last, self._showing[measure.name], self._groups if measure is GROUP else []
            )
            found.append(Observation(measure, None, count - back[measure.name], len(last), specifics))
        return found

    def _may_be_lost(self, last: pa.Table) -> bool:
        """Whether the listing may have lost the keys that left. They can also have another explanation."""
        day, gone = self._day, self._gone
        # Rows that lost their key are still on the listing, and `null_rates` counts them.
        if day.rows["_key"].null_count > gone.sum() / 2 or day.is_confirmed or gone.all():
            return False
        if day.probes.are_real:
            return False
        # A batch that has just arrived may leave together, which restores the tile's usual size.
        usual = median(
            [count.rows * count.scale for count in day.baseline.volume.counts[-WEEK:]] or [len(last)]
        )
        return not (len(last) > (1 + BATCH) * usual and day.found >= (1 - BATCH) * usual)

    def _in_lost_groups(self, last: pa.Table) -> Mask:
        """The records of groups that have vanished. A group shares an enum's value, or a compound key's first part."""
        extraction, best = self._day.extraction, np.zeros(len(last), bool)
        enums = [name for name in extraction.fields if _is_enum(self._day.type_of(name))]
        for name in dict.fromkeys([*extraction.key[:-1][:1], *enums]):
            if (column := f"{name}.text") not in last.column_names:
                continue
            now: Counter[str] = counts_of(self._day.rows[column])
            stayed = counts_of(last[column].filter(~self._gone))
            lost = [
                value
                for value, count in counts_of(last[column]).most_common()
                if count >= GROUP.least and max(now[value], stayed[value]) <= REMNANT * count
            ]
            showing = self._gone & mask_of(among(last[column], *lost))
            if showing.sum() > best.sum():
                best, self._groups = showing, [name, *lost]
        return best

    def trusted(self, waivers: Waivers) -> pa.Table:
        """Rows of the trusted table for the keys whose return would undo the growth of a measure."""
        today, tables = self._day.extraction.day, [self._trusted_rows.filter(~self._back)]
        for name, showing in self._showing.items():
            if name in waivers.excused or (
                name == TAIL.name and name not in waivers.accepted and showing.any()
            ):
                assert self._last is not None
                rows = [
                    {"_key": key, "measure": name, "suspect": False, "since": today}
                    for key in self._last["_key"].filter(showing).to_pylist()
                ]
                tables.append(pa.Table.from_pylist(rows, TRUSTED))
        table = pa.concat_tables(tables)
        return table if waivers.excused & self._showing.keys() else unexpired(table, today)


def _specifics(last: pa.Table, showing: Mask, groups: list[str]) -> Specifics:
    keys = last["_key"].filter(showing)[:EXAMPLES].to_pylist()
    figures: FindingFigures = (
        {"by": groups[0], "group": groups[1], "groups": len(groups) - 1} if groups else {}
    )
    return Specifics(tuple(map(KeyExample, keys)), (), figures)


def _is_enum(kind: FieldType) -> bool:
    return kind.is_categorical and kind.storage is Storage.TEXT


def _longest_run(flags: Mask) -> Mask:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    run = np.zeros(len(flags), bool)
    if edges.size:
        longest = int(np.argmax(edges[1::2] - edges[::2]))
        run[edges[2 * longest] : edges[2 * longest + 1]] = True
    return run

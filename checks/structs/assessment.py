"""What a check hands to the judge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.verdict import Finding


class Waivers(NamedTuple):
    """The ids of the day's findings that pass because a person decided so."""

    # These count as normal for the tile from now on.
    accepted: frozenset[str] = frozenset()
    # These pass today, but the tile's history does not learn from them and the trusted values stay.
    # They are muted, or were accepted when later days had already been published.
    excused: frozenset[str] = frozenset()


class ExpectedRows(NamedTuple):
    usual: int
    low: int
    high: int


@dataclass(frozen=True)
class Assessment:
    findings: Sequence[Finding]
    # What to say if the check has no finding.
    all_well: str = ""
    # Adds the day to the baseline. It is called only if the day is published.
    remember: Callable[[Baseline, Waivers], Baseline] = lambda baseline, waivers: baseline
    # `volume` gives this, for the verdict's figures.
    expected_rows: ExpectedRows | None = None

"""What each check hands to the judge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from checks.baseline import Baseline
from checks.verdict import Finding

# Adds the day to the baseline, given those of the check's findings that someone accepted.
Remember = Callable[[Baseline, Sequence[Finding]], Baseline]


@dataclass(frozen=True)
class Assessment:
    findings: Sequence[Finding]
    # The reason to give when there is no finding.
    all_well: str
    remember: Remember = lambda baseline, accepted: baseline
    needs_history: bool = True

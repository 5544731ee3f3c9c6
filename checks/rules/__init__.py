"""The checks. Each module here is one check: it is named after the check, and defines `CHECK`.

To add a check, add a module. The judge, Dagster, mutes, `accept` and the manifest all find it by its name.

`status` imports these modules to word a verdict. Importing NumPy or Arrow here would slow it down, so the work
that needs them is in `analysis`, `measures` and `CheckInput`.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scrapegate.checks.structs.assessment import Assessment
from scrapegate.checks.structs.verdict import Finding

if TYPE_CHECKING:
    from scrapegate.checks.analysis.change_counts import ChangeCounts
    from scrapegate.checks.analysis.edits import Edit
    from scrapegate.checks.analysis.templates import DayTemplates
    from scrapegate.checks.structs.check_input import CheckInput


@dataclass(frozen=True)
class CheckContext:
    """What a check is given. Most checks need only `day`."""

    day: "CheckInput"
    templates: "DayTemplates"
    # Given if the source file has changed since the tile's rows were published.
    edit: "Edit | None"
    count_changes: Callable[[], "ChangeCounts"]


@dataclass(frozen=True)
class Check:
    # What is true if the check passes. Dagster shows it.
    description: str
    # The rule. The judge adds the findings of the measures that name this check.
    assess: Callable[[CheckContext], Assessment]
    # For each finding that `assess` can give, by its name: the sentence that says what is wrong.
    sentences: Mapping[str, Callable[[Finding], str]] = field(default_factory=dict)
    # The findings that may recur at the same size once they have been accepted. Others are accepted for one day.
    may_recur: Collection[str] = ()
    # Whether a failure holds the tile. Otherwise it only warns.
    blocking: bool = True
    # Whether the check shows as warming up, and not as passed, in a tile's first days.
    needs_history: bool = True
    # Checks are listed by position, and then by name.
    position: int = 100

"""What both kinds of backtest share. Nobody is there to review a hold, so one that lasts is taken as accepted."""

from collections.abc import Iterable, Sequence
from datetime import date

from msgspec import Struct

from scrapegate.checks.judging.messages import summary
from scrapegate.checks.structs.verdict import CRASHED, CheckState, Finding, Outcome

LASTING_DAYS = 3


class Replayed(Struct, frozen=True):
    tile: str
    day: date
    verdict: Outcome
    rows: int
    # By check, what held the day or warned.
    reasons: dict[str, str]


class HeldDays:
    """Counts the consecutive days on which a tile is held for the same finding, with about the same number of rows."""

    def __init__(self) -> None:
        self._days: list[tuple[int, set[str]]] = []

    def has_lasted(self, rows: int, findings: Iterable[Finding]) -> bool:
        """Adds a day, and says whether it is taken as accepted. An empty day or a crashed check never is."""
        failed = {finding.id for finding in findings if finding.state is CheckState.FAILED}
        earlier = [(then, ids) for then, ids in self._days if ids & failed and rows / 2 <= then <= rows * 2]
        self._days = [*earlier, (rows, failed)] if failed and rows else []
        if len(self._days) < LASTING_DAYS or CRASHED in failed:
            return False
        self._days = []
        return True


def replay_reason(findings: Sequence[Finding], lasted: bool) -> str:
    if lasted:
        return f"{summary(findings)} Taken as accepted, having lasted {LASTING_DAYS} days."
    return summary(findings)

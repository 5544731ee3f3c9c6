"""A verdict on one tile's day, and the decisions that people take on it. All are stored as JSON."""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum

from msgspec import Struct

from checks.baseline import Baseline
from checks.wording import pages_to_open
from scrapegate.errors import UsageError
from scrapegate.results import Fingerprint
from scrapegate.summary import Extraction

CHECKS = {
    "completeness": "The walk reached the end of the listing, and found what the site says it has.",
    "volume": "The number of records is within the tile's own band, and is not slowly decaying.",
    "null_rates": "No field is absent more often than usual, and few rows are lost or quarantined.",
    "disagreement": "The site's data and its visible page conflict no more often than usual.",
    "templates": "Records come from page layouts that were enrolled or approved.",
    "values": "Values are plausible beside each key's last published record and each field's history.",
    "tier_drift": "Fields are read at their usual tier, and from as many sides as usual.",
}
BLOCKING = tuple(name for name in CHECKS if name != "tier_drift")

# The kind of finding that a check leaves when it raises.
CRASHED = "crashed"
# The kind that only `approve` settles.
AWAITS_APPROVAL = "awaits_approval"
# The kind that `volume` leaves when an increment is far smaller than usual.
SLUMP = "slump"


class Outcome(StrEnum):
    PUBLISHED = "published"
    WARNED = "warned"
    HELD = "held"


class State(StrEnum):
    """From the mildest to the gravest. Only `failed` holds a tile."""

    PASSED = "passed"
    WARMING_UP = "warming_up"
    ACCEPTED = "accepted"
    MUTED = "muted"
    WARNED = "warned"
    FAILED = "failed"


def outcome_of(states: Iterable[State]) -> Outcome:
    seen = set(states)
    if State.FAILED in seen:
        return Outcome.HELD
    return Outcome.WARNED if seen & {State.WARNED, State.MUTED} else Outcome.PUBLISHED


class Finding(Struct, frozen=True, omit_defaults=True):
    """One thing that a check saw. `size` grows as it gets worse, so that an acceptance has a limit."""

    kind: str
    state: State
    summary: str
    size: float = 0.0
    field: str | None = None
    examples: tuple[str, ...] = ()
    # What to do, with the command. Once accepted or muted, who did so and why.
    remedy: str = ""

    @property
    def reason(self) -> str:
        return " ".join(part for part in (self.summary, pages_to_open(self.examples), self.remedy) if part)


class CheckResult(Struct, frozen=True):
    check: str
    state: State
    reason: str
    findings: tuple[Finding, ...] = ()


class FieldFigures(Struct, frozen=True):
    """Counts among the `rows` that were read, whether they became records or were quarantined."""

    rows: int
    statuses: dict[str, int]
    tiers: dict[int, int]
    agreements: dict[str, int]

    @property
    def disagreements(self) -> int:
        return self.agreements.get("disagree", 0)


class Figures(Struct, frozen=True):
    """The day in numbers, with the records of waiting templates counted as quarantined."""

    rows: int = 0
    # The usual count and its band. None without history.
    expected: int | None = None
    low: int | None = None
    high: int | None = None
    fates: dict[str, int] = {}
    quarantine: dict[str, int] = {}
    fields: dict[str, FieldFigures] = {}


class Waiting(Struct, frozen=True):
    """An unseen template, whose records stay in quarantine."""

    rows: int
    examples: tuple[str, ...]
    reason: str


class Muted(Struct, frozen=True):
    check: str
    reason: str
    until: date
    field: str | None = None


class Reviewed(Struct, frozen=True):
    check: str
    kind: str
    field: str | None
    size: float


class Acceptance(Struct, frozen=True):
    """Covers these findings, or milder ones, in this attempt or in another with the very same rows."""

    tile: str
    day: date
    attempt: str
    content: str
    findings: tuple[Reviewed, ...]
    who: str
    when: datetime
    why: str


class Approval(Struct, frozen=True):
    """Covers one layout, in every tile of the source."""

    template: str
    fingerprint: Fingerprint
    who: str
    when: datetime
    why: str


class Decisions(Struct, frozen=True):
    acceptances: tuple[Acceptance, ...] = ()
    approvals: tuple[Approval, ...] = ()


class Verdict(Struct, frozen=True):
    outcome: Outcome
    results: tuple[CheckResult, ...]
    figures: Figures
    # The history as it stands if this day is published.
    baseline: Baseline
    warming_up: bool = False
    # The history that was used: its newest published day, and how many there had been.
    baseline_day: date | None = None
    baseline_days: int = 0
    # Both by the day's template ids.
    waiting: dict[str, Waiting] = {}
    enrolled: tuple[str, ...] = ()
    mutes: tuple[Muted, ...] = ()
    # A sentence for each acceptance and approval that took effect: who, when and why.
    decisions: tuple[str, ...] = ()
    # A hash of the rows, where there is a finding to accept.
    content: str = ""

    @property
    def failed(self) -> tuple[CheckResult, ...]:
        return tuple(result for result in self.results if result.state is State.FAILED)

    @property
    def slumped(self) -> bool:
        """Whether the increment may have left items out, and nobody has accepted that it did not."""
        findings = (finding for result in self.results for finding in result.findings)
        return any(each.kind == SLUMP and each.state is not State.ACCEPTED for each in findings)


def accept(verdict: Verdict, extraction: Extraction, who: str, when: datetime, why: str) -> Acceptance:
    """Accepts all that `verdict` holds or warns of. Raises `UsageError` if that cannot publish the day."""
    place = f"{extraction.source}, tile {extraction.tile}, {extraction.day}"
    findings = [(result.check, finding) for result in verdict.results for finding in result.findings]
    if not why.strip():
        raise UsageError("An acceptance needs a reason. Say with --reason why the change is real.")
    for check, finding in findings:
        if finding.kind == CRASHED:
            raise UsageError(f"{place} cannot be accepted, since {check} did not run. {finding.reason}")
    reviewed = tuple(
        Reviewed(check, finding.kind, finding.field, finding.size)
        for check, finding in findings
        if finding.state in (State.FAILED, State.WARNED) and finding.kind != AWAITS_APPROVAL
    )
    if not reviewed:
        raise UsageError(f"There is nothing to accept in {place}: no check holds it.")
    return Acceptance(
        extraction.tile, extraction.day, extraction.attempt, verdict.content, reviewed, who, when, why.strip()
    )


def approve(template: str, extraction: Extraction, who: str, when: datetime, why: str) -> Approval:
    """Approves the layout that has the id `template` in `extraction`."""
    if template not in extraction.templates:
        raise UsageError(
            f"{extraction.source}, tile {extraction.tile}, has no template {template!r} on {extraction.day}. "
            f"Its templates are: {', '.join(extraction.templates) or 'none'}."
        )
    return Approval(template, extraction.templates[template], who, when, why.strip())

"""A verdict on one tile's day, and the decisions that people take on it. All are stored as JSON."""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from scrapegate.checks.structs.baseline import Baseline
from scrapegate.crawl.summary import RowStatus
from scrapegate.page.fingerprint import Fingerprint

# The names of findings that the judge or the pipeline treats specially. The values are stored.
# A check raised an error.
CRASHED = "crashed"
# A few rows have an unseen template. Only `approve` resolves this.
AWAITS_APPROVAL = "awaits_approval"
# Many rows have an unseen template. It is also the reason that their records have in quarantine.
NEW_TEMPLATE = "new_template"
# An incremental tile gained far fewer rows than usual.
SMALL_INCREMENT = "slump"
# The tile has lost items that are still on the site.
UNLISTED = "unlisted"
# The source's model has left questions without an answer.
UNANSWERED = "unanswered"
# An edit of the source file changes or loses published values.
EDIT_CHANGES, EDIT_LOSES = EDITS = "edit_changes", "edit_loses"
# The crawl may not have seen the whole listing. Such a finding's `measure` is the crawl's ending.
PARTIAL_CRAWL = "walk"

# A finding counts as the same size as an earlier one if it is up to a quarter larger.
SAME_SIZE = 1.25

# The numbers and texts that a finding's sentence is made from, by name.
FindingFigures = dict[str, Any]


class Outcome(StrEnum):
    PUBLISHED = "published"
    WARNED = "warned"
    HELD = "held"


class CheckState(StrEnum):
    """From the mildest to the gravest. Only `failed` holds a tile."""

    PASSED = "passed"
    WARMING_UP = "warming_up"
    ACCEPTED = "accepted"
    ONGOING = "ongoing"  # a warning that was given on an earlier day, and is no worse
    MUTED = "muted"
    WARNED = "warned"
    FAILED = "failed"


def outcome_of(states: Iterable[CheckState]) -> Outcome:
    seen = set(states)
    if CheckState.FAILED in seen:
        return Outcome.HELD
    return Outcome.WARNED if seen & {CheckState.WARNED, CheckState.MUTED} else Outcome.PUBLISHED


class NextStep(StrEnum):
    """What to do about a finding."""

    NOTHING = ""
    ACCEPT = "accept"
    RUN_AGAIN = "run_again"
    REPAIR = "repair"
    APPROVE = "approve"
    ACCEPT_EDIT = "accept_edit"
    REPARSE = "reparse"
    VERIFY = "verify"


class KeyExample(Struct, frozen=True, omit_defaults=True):
    """A key that shows a finding, with its earlier value and today's where they matter."""

    key: str | None
    before: str | None = None
    after: str | None = None


class Finding(Struct, frozen=True, omit_defaults=True):
    """One thing that a check saw, as data. `judging.messages` turns it into a sentence."""

    measure: str = msgspec.field(name="kind")
    state: CheckState
    # How bad the finding is, usually as a share. An acceptance covers findings up to about its own size.
    size: float = 0.0
    field: str | None = None
    figures: FindingFigures = {}
    examples: tuple[KeyExample, ...] = msgspec.field(default=(), name="keys")
    pages: tuple[str, ...] = msgspec.field(default=(), name="examples")
    step: NextStep = NextStep.NOTHING
    # The decision that lets the finding pass, if there is one.
    accepted: "Signature | None" = None
    muted: "Muted | None" = None
    # Format 1 stored a finding in words.
    summary: str = ""
    remedy: str = ""

    @property
    def topic(self) -> str:
        """The name under which a check keeps this finding's sentence."""
        return PARTIAL_CRAWL if PARTIAL_CRAWL in self.figures else self.measure

    @property
    def factor(self) -> float | None:
        """By what factor the values moved, for a finding about numbers."""
        return float(self.figures["factor"]) if "factor" in self.figures else None

    @property
    def slow(self) -> bool:
        """Whether the finding has added up over several days."""
        return "stretch" in self.figures

    @property
    def id(self) -> str:
        return finding_id(self.measure, self.field)


def finding_id(measure: str, field: str | None) -> str:
    return f"{measure} {field}" if field else measure


class CheckResult(Struct, frozen=True):
    check: str
    state: CheckState
    # What there is to say if there are no findings.
    all_well: str = msgspec.field(name="reason")
    findings: tuple[Finding, ...] = ()


class TileDay(Struct, frozen=True):
    source: str
    tile: str
    day: date
    # Whether its rows are another scraper's.
    is_given: bool = False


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
    # The usual count and its band, less the day's filtered rows. None without history.
    expected: int | None = None
    low: int | None = None
    high: int | None = None
    fates: dict[str, int] = {}
    quarantine: dict[str, int] = {}
    # How many of those are the steady few that break a rule, and are no loss.
    usual_breaks: int = 0
    fields: dict[str, FieldFigures] = {}
    # The probes that were answered, and those that found the item still on the site. See `model.probes`.
    probed: int = 0
    probed_live: int = 0
    coverage: float | None = None

    @property
    def rows_before_filter(self) -> int:
        return self.rows + self.fates.get(RowStatus.FILTERED, 0)


class WaitingTemplate(Struct, frozen=True):
    """An unseen template, whose records stay in quarantine."""

    rows: int
    examples: tuple[str, ...]


class Muted(Struct, frozen=True):
    check: str
    reason: str
    until: date
    field: str | None = None


class Signature(Struct, frozen=True):
    """Who took a decision, when and why."""

    who: str
    when: datetime
    why: str


class ReviewedFinding(Struct, frozen=True):
    """What an acceptance keeps of a finding, in order to recognise a similar one."""

    check: str
    measure: str = msgspec.field(name="kind")
    field: str | None
    size: float
    # As in the finding's figures: by what factor its values moved, and how many rows a fall left.
    factor: float | None = None
    rows: int | None = None


class Acceptance(Struct, frozen=True):
    """Lets the reviewed rows pass, and also findings of the same kind and size from this day on."""

    tile: str
    day: date
    attempt: str
    content: str
    findings: tuple[ReviewedFinding, ...]
    who: str
    when: datetime
    why: str
    # The tile's newest published day at the time, if that was later than `day`.
    superseded_until: date | None = None


class EditAcceptance(Struct, frozen=True):
    """Lets one version of a source file, read by one version of scrapegate, change published values."""

    version: str
    # The definitions that had read the published rows at the time. What is published later is not covered.
    replaces: tuple[str, ...]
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
    # The source's most recently accepted edit.
    edit: EditAcceptance | None = None


class Hold(Struct, frozen=True, omit_defaults=True):
    """A finding that holds the tile, with what later days need in order to tell whether it is over."""

    # The largest size that the finding has had.
    size: float
    # Some of the keys whose values first showed it, and by what factor those had moved.
    keys: tuple[str, ...] = ()
    factor: float | None = None
    slow: bool = False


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
    # Both use the day's template ids.
    waiting: dict[str, WaitingTemplate] = {}
    enrolled: tuple[str, ...] = ()
    mutes: tuple[Muted, ...] = ()
    # A sentence for each acceptance and approval that took effect: who, when and why.
    decisions: tuple[str, ...] = ()
    # A hash of the rows, where there is a finding to accept.
    content: str = ""
    # None in a verdict of format 1.
    place: TileDay | None = None
    # By id, each finding that has held the tile since its last published day.
    holding: dict[str, Hold] = {}

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def failed(self) -> tuple[CheckResult, ...]:
        return tuple(result for result in self.results if result.state is CheckState.FAILED)

    @property
    def has_small_increment(self) -> bool:
        """Whether an incremental tile gained far fewer rows than usual, and nobody has accepted that."""
        return any(
            each.measure == SMALL_INCREMENT and each.state is not CheckState.ACCEPTED
            for each in self.findings
        )

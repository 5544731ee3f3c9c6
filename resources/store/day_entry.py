"""One day in a tile's ledger, and its life cycle. The `name=` of a field is what it is called in the store."""

from collections.abc import Collection
from datetime import date, datetime

from msgspec import Struct, field
from msgspec.structs import replace


class RowsRef(Struct, frozen=True, gc=False):
    """Names the rows that one version of a source file reads from one attempt."""

    id: str
    attempt: str


class VerdictRef(Struct, frozen=True, omit_defaults=True, gc=False):
    """Names a stored verdict, the rows that it judged, and everything else that it depended on."""

    id: str
    rows_ref: RowsRef = field(name="records")
    outcome: str
    # The id of the rows as judged, with those of unseen templates quarantined.
    table: str
    # How many of those rows are records, and how many are quarantined, blocked or failed.
    rows: int
    rejected: int = field(name="set_aside")
    # The id of the previous published day's verdict, which in turn names the one before it.
    history: str
    # Digests of the source file and code that judged, and of the decisions that people had made.
    rules: str
    decisions: str
    # The id of the verdict that last held the tile since the previous published day. Format 1 has none.
    hold: str | None = None
    # Whether a table of trusted values is stored under this verdict's id.
    trusted: bool = False
    # How many rows `where` kept out of the records.
    filtered: int = 0

    @property
    def rows_before_filter(self) -> int:
        return self.rows + self.filtered

    @property
    def is_held(self) -> bool:
        return self.outcome == "held"


class Publication(Struct, frozen=True, omit_defaults=True, gc=False):
    """A day's published rows: those of a verdict that passed."""

    verdict_ref: VerdictRef = field(name="judgement")
    at: datetime
    # The id of the carried rows: earlier records of keys that this day lacks, but that are not known to be removed.
    carried: str = ""
    # Whether the carried rows are delivered too, as they are in an incremental source.
    accumulates: bool = False
    # The id of the change events since the run that was published before, on this day or an earlier one.
    changes: str = ""
    # By attempt, the id of the change events of each run that this day published earlier.
    earlier_runs: dict[str, str] = {}
    # The attempt from which the day's first change events start: the last one published on an earlier day.
    follows: str = ""
    watermarks: dict[str, str] = {}
    # How many carried rows are delivered. Format 1 did not count them.
    accumulated: int = 0

    @property
    def rows(self) -> int:
        """How many records consumers get."""
        return self.verdict_ref.rows + self.accumulated

    @property
    def attempt(self) -> str:
        return self.verdict_ref.rows_ref.attempt

    @property
    def runs(self) -> dict[str, str]:
        """By attempt, the id of the change events of each of the day's published runs, oldest first."""
        return self.earlier_runs | {self.attempt: self.changes}

    def without_changes(self, ids: Collection[str]) -> "Publication":
        *earlier, (_, last) = ((run, "" if id in ids else id) for run, id in self.runs.items())
        return replace(self, changes=last, earlier_runs=dict(earlier))


class Retirement(Struct, frozen=True, omit_defaults=True, gc=False):
    """A person's decision that a tile's rows leave `records`."""

    day: date
    who: str
    why: str
    # The id of the `removed` events.
    changes: str = ""


class DayEntry(Struct, omit_defaults=True, gc=False):
    """One day of one tile. Only its methods change it, and together they are the day's life cycle.

        set_rows -> offer -> set_verdict -> publish

    New rows, from another attempt or a re-parse, start the cycle again. The publication stays meanwhile, so consumers
    keep the day's last good rows until others pass. A run can `fail` at any step. `withdraw` and `forget` go back a
    step, and `as_history` is what remains of a day after its retention period.
    """

    rows_ref: RowsRef | None = field(default=None, name="records")
    # The newest attempt that has been read, which is not always the one that `rows_ref` came from.
    newest_attempt: str = ""
    verdict_ref: VerdictRef | None = field(default=None, name="judgement")
    # Whether a run has asked to publish `rows_ref`. If so, they are published as soon as they pass.
    offered: bool = False
    publication: Publication | None = None
    # The attempts of an incremental tile that were published. Their records stay part of the day.
    kept_attempts: tuple[str, ...] = ()
    # The attempts that were read, and gave way to another without being published. They have no change events.
    passed_over: tuple[str, ...] = ()
    # The ids of the change events with which re-parses corrected this day.
    corrections: tuple[str, ...] = ()
    # Why the last run of this day stopped short.
    error: str = ""
    # The day is past its retention period, and is kept only as the history of later days.
    pruned: bool = False
    # The tile was retired while this was its newest day.
    retirement: Retirement | None = None

    @property
    def hold(self) -> VerdictRef | None:
        """The verdict that holds the tile on this day.

        A held re-parse of pages that are already published is no such verdict, since the site did nothing wrong.
        """
        verdict_ref, publication = self.verdict_ref, self.publication
        if verdict_ref is None or not verdict_ref.is_held:
            return None
        same_pages = publication and publication.attempt == verdict_ref.rows_ref.attempt
        return None if same_pages else verdict_ref

    def set_rows(self, rows: RowsRef, newest_attempt: str) -> None:
        """Rows that differ from the present ones must be offered and judged anew."""
        published = self.publication.runs if self.publication else {}
        if self.rows_ref and self.rows_ref.attempt not in (rows.attempt, *published, *self.passed_over):
            self.passed_over += (self.rows_ref.attempt,)
        if rows != self.rows_ref:
            self.rows_ref, self.verdict_ref, self.offered = rows, None, False
        self.newest_attempt = newest_attempt

    def offer(self) -> None:
        self.offered = True

    def set_verdict(self, verdict: VerdictRef) -> None:
        assert verdict.rows_ref == self.rows_ref, "A day's verdict is on the day's rows."
        self.verdict_ref = verdict

    def publish(self, publication: Publication, corrections: str = "") -> None:
        """`corrections` is the id of the change events between this publication and the one that it replaces."""
        assert not publication.verdict_ref.is_held, "Only rows that passed can be published."
        self.publication = publication
        if corrections:
            self.corrections += (corrections,)
        attempt = publication.attempt
        self.passed_over = tuple(each for each in self.passed_over if each != attempt)
        if publication.accumulates and attempt not in self.kept_attempts:
            self.kept_attempts += (attempt,)

    def withdraw(self) -> None:
        """Takes the publication away. The previous published day takes its place."""
        self.publication = None

    def retire(self, retirement: Retirement | None) -> None:
        self.retirement = retirement

    def fail(self, error: str) -> None:
        self.error = error

    def clear_error(self) -> None:
        self.error = ""

    def forget(self, *, rows: bool = False, verdict: bool = False, corrections: Collection[str] = ()) -> None:
        """Drops the names of damaged files, so that they can be made again."""
        if rows:
            self.rows_ref = None
        if verdict:
            self.verdict_ref = None
        self.corrections = tuple(id for id in self.corrections if id not in corrections)
        if self.retirement and self.retirement.changes in corrections:
            self.retirement = replace(self.retirement, changes="")

    @property
    def later_changes(self) -> tuple[str, ...]:
        """The ids of the change events that the archive cannot give again."""
        retired = self.retirement.changes if self.retirement else ""
        return (*self.corrections, retired) if retired else self.corrections

    def as_history(self) -> "DayEntry":
        """A pruned copy, with only what later days were judged against: the publication and the hold."""
        publication = self.publication and replace(self.publication, changes="", earlier_runs={})
        return DayEntry(
            verdict_ref=self.hold or (publication.verdict_ref if publication else None),
            publication=publication,
            pruned=True,
            retirement=self.retirement and replace(self.retirement, changes=""),
        )

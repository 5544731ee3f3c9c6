"""`templates`: records from a page layout that nobody has seen wait in quarantine."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from checks.assessment import Assessment
from checks.baseline import Baseline
from checks.day import Day, among, counts_of, pages_of
from checks.null_rates import allowed_loss
from checks.verdict import AWAITS_APPROVAL, Approval, Finding, State, Waiting
from checks.wording import part_of
from scrapegate.results import Status
from scrapegate.summary import Fate
from scrapegate.templates import Layout
from scrapegate.wording import counted

NEW_TEMPLATE = "new_template"
# A site in disarray has a layout for every page. The reason names the commonest.
NAMED = 5


class Survey:
    """Sorts a day's templates into known, approved, enrolled and unseen."""

    def __init__(self, day: Day, approvals: Sequence[Approval]) -> None:
        self._day = day
        self._rows = counts_of(day.read["_template"])
        self._records = counts_of(day.records["_template"])
        self.approvals: list[Approval] = []
        self.enrolled: list[str] = []
        self.unseen: list[str] = []
        known = [Layout(fingerprint) for fingerprint in day.baseline.templates.values()]
        approved = [(approval, Layout(approval.fingerprint)) for approval in approvals]
        for name in sorted(self._rows, key=lambda name: (-self._rows[name], name)):
            layout = Layout(day.extraction.templates[name])
            if not layout.frame or any(map(layout.matches, known)):
                continue
            if not known and self._is_sound(name):
                self.enrolled.append(name)
            elif approval := next((each for each, other in approved if layout.matches(other)), None):
                self.approvals.append(approval)
            elif known or self._records[name]:
                self.unseen.append(name)

    def _is_sound(self, template: str) -> bool:
        """Whether it gave a record with something that was read from the page, and not from its URL."""
        records, specs = self._day.records, self._day.source.fields.values()
        if all(anchor.name.startswith("url") for spec in specs for anchor in spec.anchors):
            return bool(self._records[template])
        ours = among(records["_template"], template)
        for name in self._day.extraction.fields:
            found = pc.and_(ours, among(records[f"{name}.status"], Status.FOUND))
            anchors = counts_of(records[f"{name}.anchor"].filter(found))
            if any(not anchor.startswith("url") for anchor in anchors):
                return True
        return False

    @property
    def with_records(self) -> list[str]:
        """The unseen templates that an acceptance enrols."""
        return [name for name in self.unseen if self._records[name]]

    @cached_property
    def is_large(self) -> bool:
        return sum(self._rows[name] for name in self.unseen) > allowed_loss(self._day)

    @cached_property
    def waiting(self) -> dict[str, Waiting]:
        """Those that gave records, and in a large share also those that will once the source file is mended."""
        waiting = {}
        for name in (name for name in self.unseen if self.is_large or self._records[name]):
            reason = f"Template {name} has not been seen before. {self._day.remedies.approve(name)}"
            waiting[name] = Waiting(self._records[name], self._pages(name), reason)
        return waiting

    def _pages(self, template: str) -> tuple[str, ...]:
        return pages_of(self._day.read, among(self._day.read["_template"], template))

    def quarantined(self) -> pa.Table:
        """The day's rows, with the waiting records in quarantine."""
        rows = self._day.rows
        waits = pc.and_(among(rows["_template"], *self.waiting), among(rows["_fate"], Fate.RECORD))
        for column, text in (("_fate", Fate.QUARANTINED.value), ("_reason", NEW_TEMPLATE)):
            rows = rows.set_column(
                rows.column_names.index(column), column, pc.if_else(waits, text, rows[column])
            )
        return rows

    def assess(self) -> Assessment:
        day = self._day
        names = list(self.waiting)
        findings = [self._finding(name) for name in names[:NAMED]]
        if len(names) > NAMED:
            rest = sum(self._rows[name] for name in names[NAMED:])
            summary = (
                f"{counted(rest, 'more row')} come from {counted(len(names) - NAMED, 'other template')}."
            )
            findings.append(replace(findings[-1], summary=summary, examples=(), remedy=""))

        def remember(baseline: Baseline, accepted: Sequence[Finding]) -> Baseline:
            templates = dict(baseline.templates)
            for name in self.enrolled + (self.with_records if accepted else []):
                # Two layouts can have one id on different days.
                templates[f"{name}@{day.extraction.day}" if name in templates else name] = (
                    day.extraction.templates[name]
                )
            return replace(baseline, templates=templates)

        all_well = f"{counted(len(self._rows), 'template')}, and no record waits for approval."
        if self.enrolled:
            all_well = f"Enrolled the templates that gave sound records: {', '.join(self.enrolled)}."
        return Assessment(findings, all_well, remember, needs_history=False)

    def _finding(self, name: str) -> Finding:
        day, count = self._day, self._rows[name]
        summary = f"The unseen template {name} is on {part_of(count, len(day.read), 'row')}; "
        summary += (
            f"at most {allowed_loss(day):,} expected from unseen templates."
            if self.is_large
            else "none expected."
        )
        if self._records[name]:
            summary += f" Quarantine keeps its {counted(self._records[name], 'record')}."
        remedy = day.remedies.approve(name)
        if self._records[name] < count:
            remedy += f" If the source file needs mending, follow that with {day.remedies.reparse()}."
        # The size is that of all unseen templates, whose ids can change in a re-parse.
        size = sum(self._rows[each] for each in self.unseen) / len(day.read)
        kind, state = (NEW_TEMPLATE, State.FAILED) if self.is_large else (AWAITS_APPROVAL, State.WARNED)
        return Finding(kind, state, summary, size, None, self._pages(name), remedy)

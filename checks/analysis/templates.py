"""Sorts a day's templates into known, enrolled, approved and unseen, and quarantines the records of unseen ones."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.structs.arrays import among, counts_of, mask_of
from scrapegate.checks.structs.check_input import CheckInput, example_pages
from scrapegate.checks.structs.phrases import advice_text, how_to_approve
from scrapegate.checks.structs.verdict import NEW_TEMPLATE, Approval, WaitingTemplate
from scrapegate.crawl.summary import SOUND, RowStatus
from scrapegate.extraction.results import Status
from scrapegate.page.templates import Layout


class DayTemplates:
    def __init__(self, day: CheckInput, approvals: Sequence[Approval]) -> None:
        """`day` has the rows as they were read, before any is quarantined for its template."""
        self.day = day
        self.row_counts = counts_of(day.read["_template"])
        self.record_counts = counts_of(day.records["_template"])
        # The templates that become known today without anyone's decision.
        self.enrolled: list[str] = []
        # The approvals that cover one of today's templates.
        self.approvals: list[Approval] = []
        self.unseen: list[str] = []
        known = [Layout(fingerprint) for fingerprint in day.baseline.templates.values()]
        approved = [(approval, Layout(approval.fingerprint)) for approval in approvals]
        for name in sorted(self.row_counts, key=lambda name: (-self.row_counts[name], name)):
            layout = Layout(day.extraction.templates[name])
            if not layout.frame or any(map(layout.matches, known)):
                continue
            if self._lists_known_records(name) if known else self._gave_page_values(name):
                self.enrolled.append(name)
            elif approval := next((each for each, other in approved if layout.matches(other)), None):
                self.approvals.append(approval)
            elif known or self.record_counts[name]:
                self.unseen.append(name)

    def _gave_page_values(self, template: str) -> bool:
        """Whether the template gave a record with a value from the page itself, and not only from its URL."""
        records, specs = self.day.records, self.day.source.read_fields.values()
        if all(anchor.name.startswith("url") for spec in specs for anchor in spec.anchors):
            return bool(self.record_counts[template])
        of_template = among(records["_template"], template)
        for name in self.day.extraction.fields:
            found = pc.and_(of_template, among(records[f"{name}.status"], Status.FOUND))
            anchors = counts_of(records[f"{name}.anchor"].filter(found))
            if any(not anchor.startswith(("url", "sql")) for anchor in anchors):
                return True
        return False

    def _lists_known_records(self, template: str) -> bool:
        """Whether the template is a listing page's, and most of its rows are records that were published before.

        Their values are then compared key by key, which is better evidence than the page's layout.
        """
        records = self.day.records
        listed = pc.and_(
            among(records["_template"], template), pc.equal(records["_url"], records["_listing_url"])
        )
        return bool(2 * (mask_of(listed) & (self.day.last_positions >= 0)).sum() > self.row_counts[template])

    @property
    def unseen_with_records(self) -> list[str]:
        """The unseen templates that an acceptance enrols."""
        return [name for name in self.unseen if self.record_counts[name]]

    @cached_property
    def unseen_rows(self) -> int:
        return sum(self.row_counts[name] for name in self.unseen)

    @cached_property
    def too_many_unseen(self) -> bool:
        return self.unseen_rows > self.day.allowed_row_loss()

    @cached_property
    def waiting(self) -> dict[str, WaitingTemplate]:
        """The templates that can be approved.

        If unseen templates hold the tile, these include those that will give records only after a repair.
        """
        read = self.day.read
        return {
            name: WaitingTemplate(
                self.record_counts[name], example_pages(read, among(read["_template"], name))
            )
            for name in (self.unseen if self.too_many_unseen else self.unseen_with_records)
        }


def quarantined(rows: pa.Table, source: str, templates: Iterable[str]) -> pa.Table:
    """`rows`, with the records and the filtered rows of these templates in quarantine."""
    for template in templates:
        is_sound = among(rows["_fate"], *SOUND)
        waits = pc.and_(among(rows["_template"], template), is_sound)
        advice = advice_text(how_to_approve(source, template))
        values = {
            "_fate": RowStatus.QUARANTINED.value,
            "_reason": NEW_TEMPLATE,
            "_detail": f"Template {template} has not been seen before. {advice}",
        }
        for name, value in values.items():
            rows = rows.set_column(
                rows.schema.get_field_index(name), name, pc.if_else(waits, value, rows[name])
            )
    return rows

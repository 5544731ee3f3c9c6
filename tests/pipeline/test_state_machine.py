"""Runs, faults, edits, renames, partial re-parses and waits, in any order, through the real stages.

No gross fault is ever published unless someone accepted it, and `status`, a run's output and the alerts always agree.
`SCRAPEGATE_TEST_LIVES` sets how many lives are tried.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.health.alerts.state import AlertState, SourceRun, tile_key
from scrapegate.pipeline_assets.health.alerts.tracker import AlertTracker
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.operations.review import accept_day
from scrapegate.pipeline_assets.stages.result import health_after
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, GATE_STAGES, REPARSE_STAGES, Stage
from scrapegate.pipeline_assets.stored.tile import all_tiles
from scrapegate.resources.project import Project
from tests.pipeline.harness import day, open_world

SIZE = 30
SOURCE = """\
locale: en_GB
politeness: {requests_per_minute: 6000000}
tiles: [TILE]
listing: {url: URL/feed, items: items}
key: sku
fields:
  sku: {anchors: [{json: sku}]}
  name: {anchors: [{json: name}]}
  price: {type: money, currency: GBP, anchors: [{json: price}]}
"""
# Each is a replacement in the source file.
EDITS = {
    "none": ("", ""),
    "an anchor that matches nothing": ("{json: price}", "{json: price}, {json: nothing}"),
    "a bound": ("type: money", "type: money, min: 0"),
    "a field more": ("fields:\n", "fields:\n  code: {anchors: [{json: sku}]}\n"),
    "a field less": ("  name: {anchors: [{json: name}]}\n", ""),
    "another key": ("key: sku", "key: name"),
    "two keys": ("key: sku", "key: [sku, name]"),
    "another type": ("type: money, currency: GBP", "type: decimal"),
    "another name": ("  price: {", "  cost: {"),
    "pence": ("{json: price}", "{json: pence}"),
    "no price": ("{json: price}", "{json: prize}"),
}
WRONG_EDITS = {"pence", "no price"}
# Each gives the price that the site states, or None for an item that it leaves out.
FAULTS = {
    "none": lambda n, price: price,
    "cents": lambda n, price: price * 100,
    "a third on a fifth": lambda n, price: price if n % 5 else round(price / 3, 2),
    "zero on half": lambda n, price: price * (n % 2),
    "tax": lambda n, price: round(price * Decimal("1.2"), 2),
    "no prices": lambda n, price: "",
    "half the rows": lambda n, price: price if n % 2 else None,
}
TABLES = ("records", "evidence", "quarantine", "changes", "manifest", "suspects")


def true_price(n, number):
    """A few prices move a little each day."""
    return Decimal(2000 + 317 * n + 7 * ((number + n) // 10)) / 100


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        patch = self.stack.enter_context(pytest.MonkeyPatch.context())
        self.world = self.stack.enter_context(open_world(self.folder / "home", patch, None, self.serve))
        self.number, self.tile, self.fault, self.edit = 1, "boots", "none", "none"
        # The first day from which someone has accepted something gross, and whether any edit was ever made.
        self.excused_from, self.edited, self.newest = None, False, 1
        self.alerts = AlertState()
        self.write()

    def serve(self, _):
        prices = {n: FAULTS[self.fault](n, true_price(n, self.number)) for n in range(SIZE)}
        items = [
            {"sku": f"B{n}", "name": f"Boot {n}", "price": str(price), "pence": str(price and price * 100)}
            for n, price in prices.items()
            if price is not None
        ]
        return {"items": items, "day": self.number}

    def write(self):
        self.world.write(SOURCE.replace("TILE", self.tile).replace(*EDITS[self.edit]))
        self.source = self.world.source

    def stages(self, numbers, stages):
        results = self.world.stages(numbers, stages)
        for each in results:
            assert not each.error, each.error
            assert not each.judged or "crashed" not in {
                f.measure for f in each.judged.manifest.verdict.findings
            }
            if each.judged:
                self.compare_with_status(each)
        self.update_alerts(
            SourceRun("run", (self.tile,), day(min(numbers)), day(max(numbers)), Stage.RAW_PAGES in stages)
        )
        return results

    def status(self, when=None):
        return source_health(self.world.project.store, self.source, when)

    def compare_with_status(self, result):
        """What the run says of a day that it judged is what `status --day` says once the run is over."""
        said = health_after(self.world.project.store, self.source, result)
        (shown,) = self.status(result.day)
        assert (said.verdict, said.failed, said.warnings) == (shown.verdict, shown.failed, shown.warnings)
        assert (shown.verdict == "held") == result.held
        assert shown.published_day == result.day or not result.published

    def update_alerts(self, ended=None):
        tracker = AlertTracker(self.world.project, "shop", self.source)
        tracker.state = self.alerts
        tracker.update(ended)
        return self.alerts.open_alerts

    @property
    def stored(self):
        (tile,) = all_tiles(self.world.project.store, "shop").values()
        return tile

    @property
    def ledger(self):
        return self.stored.ledger

    def is_gross(self, rows, number):
        """Whether an eighth of the true rows are absent, or have a price that is off by a tenth."""
        right = 0
        for row in rows.to_pylist():
            price, true = (
                row.get("price.text") or row.get("cost.text"),
                true_price(int(row["sku.text"][1:]), number),
            )
            right += price is not None and abs(Decimal(price) / true - 1) < Decimal("0.1")
        return right < SIZE * 7 / 8

    def excuse(self, number):
        self.excused_from = min(number, self.excused_from or number)

    @initialize(days=st.sampled_from([1, 2, 4]))
    def begin_well(self, days):
        self.world.run(*range(1, days + 1))
        self.number = days

    @rule(fault=st.sampled_from(list(FAULTS)), wait=st.sampled_from([0, 1, 1, 1, 5, 40]))
    def run(self, fault, wait):
        self.fault = fault
        self.run_as_it_is(wait, ALL_STAGES)

    @rule(
        wait=st.sampled_from([0, 1, 40]), stages=st.sampled_from([ALL_STAGES, frozenset({Stage.RAW_PAGES})])
    )
    def run_as_it_is(self, wait, stages):
        self.number += wait
        self.world.go_to(self.number)
        self.stages([self.number], stages)

    @rule(edit=st.sampled_from(list(EDITS)))
    def edit_the_file(self, edit):
        self.edit, self.edited = edit, True
        self.write()

    @rule(name=st.sampled_from(["boots", "shoes", "Wellies"]))
    def rename(self, name):
        self.tile = name
        self.write()

    @rule(
        data=st.data(),
        stages=st.sampled_from([REPARSE_STAGES, REPARSE_STAGES, *({s} for s in sorted(REPARSE_STAGES))]),
    )
    def reparse(self, data, stages):
        known = [(each - day(0)).days for each in self.ledger.days]
        self.stages(data.draw(st.sets(st.sampled_from(known), min_size=1, max_size=3)), stages)

    @rule()
    def accept_the_edit(self):
        self.world.accept_edit()
        if self.edit in WRONG_EDITS:
            self.excuse(1)

    @rule(data=st.data())
    def accept_a_day(self, data):
        when = data.draw(st.sampled_from(sorted(self.ledger.days)))
        with suppress(UsageError):
            accept_day(self.world.project, self.world.source, self.tile, when, "Ann", "Checked")
            number = (when - day(0)).days
            rows = self.stored.judged_rows(when, self.ledger.days[when].verdict_ref)
            if self.is_gross(rows, number):
                self.excuse(number)
            self.stages([number], GATE_STAGES)

    @invariant()
    def no_gross_fault_is_published_unless_someone_accepted_it(self):
        ledger, history, numbers = self.ledger, "", []
        for when, entry in sorted(ledger.days.items()):
            if publication := entry.publication:
                numbers.append(number := (when - day(0)).days)
                assert (publication.verdict_ref.outcome != "held", publication.verdict_ref.history) == (
                    True,
                    history,
                )
                history = publication.verdict_ref.id
                if number < (self.excused_from or number + 1):
                    assert not self.is_gross(self.stored.records(when, publication.verdict_ref), number), when
        assert numbers[-1] >= self.newest, "a published day was withdrawn"
        self.newest = numbers[-1]

    @rule(wait=st.sampled_from([1, 3, 9]))
    def let_days_pass(self, wait):
        self.number += wait
        self.world.go_to(self.number)

    @invariant()
    def status_and_the_alerts_agree(self):
        alerts, tiles = self.update_alerts(), self.status()
        for tile in tiles:
            alert = alerts.get(tile_key(tile.tile))
            if tile.verdict == "pending" and alert and alert.kind == "held":
                # Rows that are read again lose their verdict. That is no recovery, and no all-clear.
                assert tile.state.needs_person
                continue
            assert (alert and alert.kind) == (
                tile.state if tile.state.is_failure or tile.state == "stale" else None
            )
            if tile.verdict == "held":
                on_its_day = next(each for each in self.status(tile.day) if each.tile == tile.tile)
                assert (alert.day, on_its_day.failed) == (tile.day, tile.failed)
                assert tile.failures[0].sentence in alert.reasons[0]
            assert tile.state == "published" or tile.reasons
        if self.ledger.held_before(day(self.number + 1)):
            assert any(tile.verdict.is_failure for tile in tiles), "a hold is hidden"

    @rule()
    def the_file_that_was_kept_up_is_the_one_that_would_be_built(self):
        def contents():
            return {table: sorted(map(repr, self.world.sql(f"FROM {table}"))) for table in TABLES}

        kept_up = contents()
        self.world.project.published_file("shop").unlink()
        assert contents() == kept_up

    @rule()
    def the_archive_alone_gives_the_same_verdicts(self):
        if self.edited:
            return

        def verdicts():
            self.stages([(each - day(0)).days for each in days], REPARSE_STAGES)
            return {when: entry.verdict_ref.outcome == "held" for when, entry in self.ledger.days.items()}

        days, project = sorted(self.ledger.days), self.world.project
        lived = verdicts()
        self.world.project = Project(Path(shutil.copytree(project.home, self.folder / "copy")))
        for derived in ("ledgers", "spare_ledgers", "tables"):
            shutil.rmtree(self.world.project.store.folder / derived)
        afresh, self.world.project = verdicts(), project
        shutil.rmtree(self.folder / "copy")
        assert afresh == lived

    def teardown(self):
        self.stack.close()


TestLife = pytest.mark.slow(Life.TestCase)
TestLife.settings = settings(
    max_examples=int(os.environ.get("SCRAPEGATE_TEST_LIVES", 12)),
    stateful_step_count=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

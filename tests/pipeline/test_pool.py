"""The worker processes that a process's sources share."""

import os
from functools import partial
from pathlib import Path

import pytest

from scrapegate.errors import ScrapegateError
from scrapegate.resources.parsing.head_start import head_start
from scrapegate.resources.parsing.pool import shared_pool
from scrapegate.resources.parsing.workers import Workers
from tests.pipeline.harness import day

pytestmark = pytest.mark.slow


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "1")
    with shared_pool() as pool:
        yield pool


def test_users_share_workers_until_the_last_one_leaves():
    with shared_pool() as first:
        with shared_pool() as second:
            worker = second.submit("b", os.getpid, "").result()
        assert first.submit("a", os.getpid, "").result() == worker != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_owners_take_turns_and_cancel_only_their_own_jobs(pool, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    pool.submit("gate", partial(Path.read_text, gate), "")
    order, jobs = [], [(owner, pool.submit(owner, os.getpid, "")) for owner in "aaaccbb"]
    for owner, job in jobs:
        job.add_done_callback(lambda job, owner=owner: job.cancelled() or order.append(owner))
    pool.cancel("c")
    gate.write_text("")
    jobs[2][1].result()
    pool.submit("a", os.getpid, "").result()
    assert "".join(order) == "ababa"


def test_a_worker_that_dies_fails_only_its_job(pool):
    fatal, other = pool.submit("a", partial(os._exit, 7), "3 pages"), pool.submit("b", partial(abs, -1), "")
    with pytest.raises(ScrapegateError, match="A worker ended with status 7 while it read 3 pages"):
        fatal.result()
    assert other.result() == 1


@pytest.fixture
def submitted(monkeypatch):
    """The URL of each page that goes to a worker, as every detail page now does."""
    monkeypatch.setattr("scrapegate.resources.parsing.workers._WORTH_WORKERS_BYTES", 0)
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "2")
    submit, urls = Workers.submit, []
    monkeypatch.setattr(
        Workers, "submit", lambda self, batch: urls.extend(each.url for each in batch) or submit(self, batch)
    )
    return urls


def test_a_reparse_uses_the_pages_of_its_head_start_and_reads_none_twice(world, submitted):
    first, store = world.run(1)["boots"], world.project.store
    submitted.clear()
    with head_start(store, world.project.source("shop"), "boots", day(1)):
        assert not submitted
    world.edit("  price:\n", "  heading: {anchors: [{css: h1}]}\n  price:\n")
    with head_start(store, world.project.source("shop"), "boots", day(1)):
        assert submitted
        again = world.reparse(1)[0]
    assert len(submitted) == len(set(submitted)) and again.pages_parsed == first.pages_parsed
    assert again.day_rows.rows.select(first.day_rows.rows.column_names).equals(first.day_rows.rows)


def test_pages_are_read_again_if_the_worker_that_read_them_ahead_died(world, submitted, monkeypatch):
    world.shop.stock["boots"] = {f"B{n}": (f"boots {n}", f"{20 + n}.50") for n in range(96)}
    monkeypatch.setattr("scrapegate.resources.archive.journal.PART_BYTES", 5_000)
    (world.path.parent / "odd.py").write_text(
        "import os\n\ndef once(page):\n"
        f"    if not os.path.exists(mark := {str(world.path.parent / 'died')!r}):\n"
        "        open(mark, 'w')\n        os._exit(1)\n"
    )
    world.edit("  price:\n", "  odd: {anchors: [{python: 'odd.py:once'}]}\n  price:\n")
    (result,) = world.stages([1], tiles=["boots"])
    assert len(submitted) > 96
    assert result.day_rows.rows["price.text"].to_pylist() == [f"{20 + n}.50" for n in range(96)]


def test_a_job_that_hangs_holds_up_neither_another_owner_nor_the_end(monkeypatch, tmp_path):
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "1")
    monkeypatch.setattr("scrapegate.resources.parsing.pool.STUCK_SECONDS", 0.01)
    os.mkfifo(never := tmp_path / "never")
    with shared_pool() as pool:
        hung, behind = (pool.submit("a", partial(Path.read_text, never), "") for _ in range(2))
        assert pool.submit("b", partial(abs, -1), "").result(60) == 1
        assert hung.running() and not behind.running()
    assert hung.exception(60) and behind.exception(60)

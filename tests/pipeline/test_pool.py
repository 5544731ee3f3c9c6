"""The worker processes that a process's sources share."""

import os
from functools import partial
from pathlib import Path

import pytest

from scrapegate.errors import ScrapegateError
from scrapegate.resources.parsing.pool import shared_pool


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

"""A few of each kind of trial. benchmarks/crashes.py makes over a hundred."""

import random
import sys

import pytest

from tests.crashes.trials import SlowShop, Trials
from tests.server import Server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads another process's CPU clock")


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    with Server(SlowShop()) as server:
        yield Trials(server, tmp_path_factory.mktemp("trials"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "moment"), [("first run", "time"), ("run", "writes"), ("run", "file"), ("reparse", "writes")]
)
def test_a_killed_command_leaves_whole_tiles_and_needs_no_clean_up(trials, name, moment):
    trial, share = trials[name], random.Random(name + moment).uniform(0.1, 0.5)
    # A command can be quicker than when it was measured.
    while not (ended := trial.kill(moment, share)).killed:
        share /= 2
    trial.check_whole(ended)
    trial.check_next_run()


@pytest.mark.parametrize("limit", [0, 400_000])
@pytest.mark.slow
def test_a_write_that_does_not_fit_is_a_clear_error(trials, limit):
    trial = trials["run"]
    trial.reset()
    assert trial.check_failure(trial.launch(file_size_limit=limit).wait())
    trial.check_next_run()


@pytest.mark.slow
def test_simultaneous_first_runs_of_one_tile_end_as_one_does(trials):
    trials["first run"].run_at_once(["run"], ["run", "--tile", "boots"])

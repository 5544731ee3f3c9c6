"""The dagster.yaml files that 0.1.0 wrote, or that users copied from it, load with no manual step."""

import errno
import stat
from pathlib import Path

import pytest
import yaml

from scrapegate.pipeline_assets.cluster import Launcher
from scrapegate.pipeline_assets.defs.instance import dagster_home
from scrapegate.pipeline_assets.defs.launch import open_instance

OLD_STORAGE, NEW_STORAGE = b"pipeline_assets.orchestration.storage", b"scrapegate.pipeline_assets.storage"
EDITED = (
    b"# Caf\xc3\xa9 prices. Ask Ann before editing.\r\n"
    b"telemetry: {enabled: false}\r\n"
    b"instance_class: {module: '" + OLD_STORAGE + b"', class: Instance}  # keep\r\n"
    b"concurrency:\r\n  runs:\r\n    max_concurrent_runs: 7\r\n"
)


@pytest.fixture
def settings(world):
    return dagster_home(world.project) / "dagster.yaml"


def test_a_run_keeps_the_users_edits_and_the_run_history(world, settings):
    world.shop.keep_only("boots", 2)
    assert world.cli("run", "--tile", "boots").status == 0
    settings.write_bytes(EDITED)
    settings.chmod(0o600)
    assert world.cli("run", "--tile", "boots").status == 0
    assert settings.read_bytes() == EDITED.replace(OLD_STORAGE, NEW_STORAGE)
    assert stat.S_IMODE(settings.stat().st_mode) == 0o600
    upgraded = settings.stat().st_ino
    with open_instance(world.project) as instance:
        assert [run.is_success for run in instance.get_runs()] == [True, True]
        assert instance.get_concurrency_config().run_queue_config.max_concurrent_runs == 7
    assert settings.stat().st_ino == upgraded, "it is rewritten only once"


def test_a_clusters_linked_file_in_dagster_home_gets_the_launchers_new_name(world, tmp_path, monkeypatch):
    current = (Path(__file__).parents[2] / "deploy" / "dagster.yaml").read_text()
    assert f"{yaml.safe_load(current)['run_launcher']['module']}.launcher" == Launcher.__module__
    shared, home = tmp_path / "shared.yaml", tmp_path / "dagster"
    shared.write_text(
        current.replace("scrapegate.pipeline_assets.cluster", "pipeline_assets.cluster.launcher")
    )
    home.mkdir()
    (home / "dagster.yaml").symlink_to(shared)
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    dagster_home(world.project)
    assert shared.read_text() == current and (home / "dagster.yaml").is_symlink()


def test_a_users_own_module_of_a_similar_name_is_left_alone(world, settings):
    own = EDITED.replace(OLD_STORAGE, b"our_" + OLD_STORAGE)
    settings.write_bytes(own)
    dagster_home(world.project)
    assert settings.read_bytes() == own


def test_a_file_that_cannot_be_written_stays_whole_and_the_error_names_the_edit(world, settings, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    settings.write_bytes(EDITED)
    monkeypatch.setattr("os.fsync", refuse)
    ended = world.cli("run")
    assert ended.status == 2 and f"Change {OLD_STORAGE.decode()} to {NEW_STORAGE.decode()}." in ended.err
    assert settings.read_bytes() == EDITED and list(settings.parent.iterdir()) == [settings]


WRITTEN = """\
# Written once by scrapegate, and yours to edit.
telemetry:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4
run_monitoring:
  enabled: true
  start_timeout_seconds: 900
"""


def test_the_queue_that_an_earlier_version_wrote_is_widened_once(world, settings):
    current = yaml.safe_load(settings.read_text())
    settings.write_text(WRITTEN)
    dagster_home(world.project)
    widened = {name: current[name] for name in ("run_launcher", "concurrency")}
    assert yaml.safe_load(settings.read_text()) == yaml.safe_load(WRITTEN) | widened
    settings.write_text(narrowed := settings.read_text().replace("runs: 100", "runs: 4"))
    dagster_home(world.project)
    assert settings.read_text() == narrowed


@pytest.mark.parametrize(
    "edit",
    [
        ("runs: 4", "runs: 40"),
        ("runs: 4\n", "runs: 4\n    tag_concurrency_limits: []\n"),
        ("900\n", "900\nrun_launcher: {module: ours, class: Launcher}\n"),
    ],
)
def test_a_queue_or_launcher_that_the_user_has_chosen_stays(world, settings, edit):
    settings.write_text(own := WRITTEN.replace(*edit))
    dagster_home(world.project)
    assert settings.read_text() == own

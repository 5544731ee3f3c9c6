"""Keeps one source's open alerts up to date, and works out what each target has yet to be sent."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from scrapegate.config.credentials import without_credentials
from scrapegate.errors import SourceConfigError
from scrapegate.pipeline_assets.health.alerts.messages import Unsent
from scrapegate.pipeline_assets.health.alerts.problems import (
    broken_file,
    failed_tile,
    find_problems,
    unreadable_store,
)
from scrapegate.pipeline_assets.health.alerts.runs import record_failure, record_killed_runs, record_success
from scrapegate.pipeline_assets.health.alerts.state import (
    KEPT_FOR,
    Alert,
    AlertKind,
    AlertState,
    FailedSend,
    SentAlert,
    SourceRun,
    load_state,
)
from scrapegate.pipeline_assets.health.source import gone_source_health
from scrapegate.resources import clock
from scrapegate.resources.alerts.targets import Target, targets_for
from scrapegate.resources.http.secrets import Secrets
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import StorageError
from scrapegate.source.alerts import salvage_alerts
from scrapegate.source.definition import Source

# While one of these is open, the source's other alerts cannot be brought up to date.
_SOURCE_IS_DOWN = (AlertKind.BROKEN, AlertKind.UNREADABLE)


class AlertTracker:
    """Call `load` and `update`, then `unsent` and `mark_sent` for each target.

    For a source whose file does not load, `source` is the error, and for one whose file is gone it is None.
    """

    def __init__(self, project: Project, name: str, source: Source | SourceConfigError | None) -> None:
        self.project, self.name, self._source = project, name, source
        self.state, self._now = AlertState(), clock.now()
        self._after_run = False

    @cached_property
    def targets(self) -> list[Target]:
        if isinstance(self._source, Source):
            return targets_for(self._source.alerts.to, self._source.path.name)
        if self._source is None:
            return targets_for()
        path = self.project.source_files()[self.name][0]
        return targets_for(salvage_alerts(path).to, path.name)

    def load(self) -> None:
        timezone = self._source.timezone if isinstance(self._source, Source) else "UTC"
        self._now = clock.now().astimezone(ZoneInfo(timezone))
        self.state = load_state(self.project.store, self.name)
        self.state.since = min(self.state.since or self._now, self._now)

    def update(self, ended: SourceRun | None = None, error: str = "") -> None:
        """Brings the open alerts up to date. `ended` is the run that has just ended, if any, with its `error`."""
        state, source, today = self.state, self._source, self._now.date()
        self._after_run = ended is not None
        if ended:
            state.running.pop(ended.id, None)
        record_killed_runs(state, self.project, self.name)
        if ended and error:
            record_failure(state, self.name, ended, error)
        elif ended:
            record_success(state, ended, today)
        if source is None:
            gone = [failed_tile(each, today) for each in gone_source_health(self.project.store, self.name)]
            state.open_alerts = {each.key: each for each in gone}
            return
        if not isinstance(source, Source):
            state.add(broken_file(self.name, source, today))
            return
        try:
            found = find_problems(self.project, source, state, ended, self._now)
        except StorageError as unreadable:
            state.add(unreadable_store(self.name, unreadable, today))
            return
        kept = [each for each in state.open_alerts.values() if self._stays_open(each, source)]
        state.open_alerts = {each.key: each for each in kept + found}

    def _stays_open(self, alert: Alert, source: Source) -> bool:
        """Notices and failed runs are not found again, so they are kept from one update to the next."""
        if alert.kind is AlertKind.NOTICE:
            return abs(self._now.date() - alert.day) < KEPT_FOR
        # A run that fails before it has discovered any has no tiles.
        return alert.run is not None and (
            not alert.run.tiles or not source.tiles.keys().isdisjoint(alert.run.tiles)
        )

    def unsent(self, target: Target) -> Unsent:
        """The open alerts that are new to `target` or due again, and those that have closed since it got them."""
        open_alerts, sent = self.state.open_alerts, self.state.sent.get(target.id, {})
        is_down, running = any(kind in open_alerts for kind in _SOURCE_IS_DOWN), self.state.running_tiles

        def is_due(alert: Alert) -> bool:
            before = sent.get(alert.key)
            if before is None or not alert.causes <= before.causes:
                return True
            is_up_to_date = alert.kind in _SOURCE_IS_DOWN if is_down else alert.tile not in running
            return is_up_to_date and before.is_due_again(self._now, self._after_run)

        tiles = set(self._source.tiles if isinstance(self._source, Source) else ())
        tiles -= {each.tile for each in open_alerts.values() if each.key not in sent}
        closed = [each for key, each in sent.items() if key not in open_alerts]
        return Unsent(
            [self._without_secrets(each) for each in open_alerts.values() if is_due(each)],
            # A tile that has left the source file has not recovered, nor has one with a notice that rows are missing.
            [
                each
                for each in closed
                if each.kind is not AlertKind.NOTICE and (not each.tile or each.tile in tiles)
            ],
        )

    def mark_sent(self, target: Target, alerts: Sequence[Alert]) -> None:
        """Records that `target` has had `alerts`, and the recovery of each alert that has closed."""
        state = self.state
        state.failed_sends.pop(target.id, None)
        sent = {key: each for key, each in state.sent.get(target.id, {}).items() if key in state.open_alerts}
        for alert in alerts:
            causes, before = alert.causes, sent.get(alert.key)
            # Causes add up within a day, so that one that comes and goes is sent once.
            if before and not before.is_due_again(self._now, self._after_run):
                causes |= before.causes
            sent[alert.key] = SentAlert(alert.kind, alert.tile, causes, self._now)
        state.sent[target.id] = sent

    def mark_failed(self, target: Target, reason: str) -> None:
        """Whatever `target` should have had stays unsent, and is tried again."""
        self.state.failed_sends[target.id] = FailedSend(target.name, reason, self._now)

    def forget_removed_targets(self) -> None:
        """What a target was sent is kept for a while, since another machine or shell may still use it."""
        state, present = self.state, {target.id for target in self.targets}
        state.failed_sends = {id: each for id, each in state.failed_sends.items() if id in present}
        state.sent = {
            id: sent
            for id, sent in state.sent.items()
            if any(id in present or self._now - each.at < KEPT_FOR for each in sent.values())
        }

    @cached_property
    def _secrets(self) -> Secrets | None:
        return Secrets(self._source, required=False) if isinstance(self._source, Source) else None

    def _without_secrets(self, alert: Alert) -> Alert:
        reasons = map(self._secrets.mask, alert.reasons) if self._secrets else alert.reasons
        return replace(alert, reasons=tuple(map(without_credentials, reasons)))


def trackers_for(
    project: Project,
    sources: Sequence[Source],
    broken: Mapping[str, SourceConfigError],
    with_gone: bool = False,
) -> list[AlertTracker]:
    loaded = [AlertTracker(project, each.name, each) for each in sources]
    loaded += [AlertTracker(project, name, None) for name in (project.gone_sources() if with_gone else ())]
    return loaded + [AlertTracker(project, name, error) for name, error in broken.items()]

"""What a project's definitions and a run's tags are called in Dagster."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg

from scrapegate.errors import UsageError
from scrapegate.resources.store.objects import digest

# On the runs of a source's jobs.
SOURCE_TAG = "scrapegate/source"
# Dagster's, on the runs of a schedule.
SCHEDULE_TAG = "dagster/schedule_name"
# The day on which a run that fetches was asked for.
REQUESTED_TAG = "scrapegate/requested_on"
# The UI does not show tags that start like this.
HIDDEN_TAG = ".dagster/scrapegate_"
# On all but the last of the runs that one command launches.
MORE_TO_COME_TAG = f"{HIDDEN_TAG}more_to_come"
# The same on all the runs that one command launches.
LAUNCH_TAG = f"{HIDDEN_TAG}launch"
# On the runs that were sent to a cluster's workers.
CELERY_TASK_TAG = "dagster-celery/task_id"
# The asset that stands for a source file that does not load.
SOURCE_FILE = "source_file"
# The asset of a source that has a warehouse.
DELIVERED = "delivered"
# The op of each job that records a decision.
DECISION_OPS = {
    "accept": "accept_held_day",
    "approve": "approve_waiting_template",
    "accept_edit": "accept_source_edit",
}


def identifier(source: str) -> str:
    """Dagster's names have only ASCII letters, digits and `_`. No two sources get the same one."""
    name = re.sub(r"[^A-Za-z0-9_]", "__", source)
    return name if re.fullmatch(r"(?:[_-]?[A-Za-z0-9])+", source) else f"{name}_{digest(source)[:6]}"


def _resource_key(name: str) -> str:
    """An asset asks for a resource by an argument's name, which cannot start with a digit."""
    return name if name.isidentifier() else f"_{name}"


@dataclass(frozen=True)
class Names:
    """The names of one project's definitions. By default the project has a code location to itself."""

    key_prefix: tuple[str, ...] = ()
    # Whether they stand beside a user's own, so that even the names which all sources share must say whose they are.
    embedded: bool = False

    @classmethod
    def for_embedding(cls, key_prefix: str | Sequence[str] | None) -> "Names":
        given = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix or ()
        parts = tuple(filter(None, given))
        for part in parts:
            if not re.fullmatch(r"[A-Za-z0-9_-]+", part):
                raise UsageError(f"key_prefix has the part {part!r}. Use only letters, digits, _ and -.")
        return cls(parts, embedded=True)

    def asset_key(self, source: str, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.key_prefix, identifier(source), str(asset)])

    def group(self, source: str) -> str:
        return self._prefixed(identifier(source))

    def of_source(self, source: str, purpose: str) -> str:
        """The name of a source's job, op, schedule or resource."""
        return f"{self.group(source)}_{purpose}"

    def tile_partitions(self, source: str) -> str:
        """The name of the dynamic partitions of a source that discovers its tiles."""
        return self.of_source(source, "tiles")

    def shared(self, name: str) -> str:
        """The name of a job, op or sensor that serves all sources."""
        return self._prefixed(f"scrapegate_{name}") if self.embedded else name

    @property
    def resource_key(self) -> str:
        return _resource_key(self._prefixed("scrapegate"))

    def duckdb_key(self, source: str) -> str:
        return _resource_key(self.of_source(source, "duckdb"))

    def _prefixed(self, name: str) -> str:
        return "_".join([*map(identifier, self.key_prefix), name])

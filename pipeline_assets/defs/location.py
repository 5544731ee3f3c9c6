"""Where a Dagster instance has a project's definitions, so that a command's runs show on the same pages."""

import dagster as dg
import msgspec
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin

from scrapegate.pipeline_assets.defs.instance import location_name
from scrapegate.pipeline_assets.defs.names import Names
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import digest


class Location(msgspec.Struct, frozen=True):
    name: str
    repository: str = "__repository__"
    names: Names = Names()

    def origin(self, job: str) -> RemoteJobOrigin:
        repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(self.name), self.repository)
        return repository.get_job_origin(job)


def save_location(instance: dg.DagsterInstance, project: Project, location: Location) -> None:
    instance.daemon_cursor_storage.set_cursor_values({_key(project): msgspec.json.encode(location).decode()})


def load_location(instance: dg.DagsterInstance, project: Project, demo: bool) -> Location:
    """Until a daemon has loaded the project, it is where `scrapegate ui` would put it."""
    saved = instance.daemon_cursor_storage.get_cursor_values({_key(project)}).get(_key(project))
    return msgspec.json.decode(saved, type=Location) if saved else Location(location_name(demo))


def _key(project: Project) -> str:
    return f"scrapegate/{digest(project.store.location)}"

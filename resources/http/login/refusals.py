"""Tells the other runs of one launch, such as a schedule's tick, that the login was refused."""

from contextlib import AbstractContextManager, nullcontext, suppress

from scrapegate.resources.http.responses import FetchError
from scrapegate.resources.locks.project_locks import login_lock
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import DamagedObject, segment


class Refusals:
    """A source's last refusal is kept in the store. A run that is part of no launch neither reads nor writes it."""

    def __init__(self, project: Project, source: str, launch: str) -> None:
        self._project, self._source, self._launch = project, source, launch
        self._key = f"refusals/{segment(source)}.json.zst"

    def one_run_at_a_time(self) -> AbstractContextManager[object]:
        """Runs that start together would each try the password before any had noted its refusal."""
        return login_lock(self._project, self._source) if self._launch else nullcontext()

    def earlier(self) -> FetchError | None:
        with suppress(DamagedObject):
            if self._launch and (noted := self._project.store.load(self._key, dict[str, FetchError])):
                return noted.get(self._launch)
        return None

    def note(self, refusal: FetchError) -> None:
        if self._launch:
            self._project.store.save(self._key, {self._launch: refusal}, expendable=True)

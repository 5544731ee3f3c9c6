"""A user's project: its folder, its source files and its store."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from scrapegate.config.paths import local_path, url_problem
from scrapegate.errors import SourceConfigError, UsageError
from scrapegate.resources.store.ledger import readable_ledgers, stored_sources
from scrapegate.resources.store.objects import StorageError, Store
from scrapegate.wording import command, listed, printable

if TYPE_CHECKING:
    from scrapegate.source.definition import Source


@dataclass(frozen=True)
class Project:
    home: Path

    @classmethod
    def current(cls) -> "Project":
        """The folder in `SCRAPEGATE_HOME`, else the current one."""
        return cls(
            local_path(os.environ.get("SCRAPEGATE_HOME") or ".", "SCRAPEGATE_HOME").expanduser().resolve()
        )

    @classmethod
    def at(cls, home: str | os.PathLike[str] | None) -> "Project":
        """The folder `home`, else the current project."""
        return cls(local_path(home, "home").expanduser().resolve()) if home else cls.current()

    @cached_property
    def store(self) -> Store:
        location = self._store_location
        if "://" not in location and url_problem(location):
            raise UsageError(
                "SCRAPEGATE_STORE is a URL that lacks a slash. Write it like s3://bucket/prefix."
            )
        return Store(location)

    @property
    def _store_location(self) -> str:
        return os.environ.get("SCRAPEGATE_STORE") or str(self.home / "data" / "store")

    @property
    def has_store(self) -> bool:
        return "://" in self._store_location or Path(self._store_location).is_dir()

    def refuse_newer_format(self) -> None:
        """Raises `UsageError` before anything is started. Other trouble is left to whatever uses the store."""
        with suppress(StorageError):
            self.store  # noqa: B018

    @property
    def redis_url(self) -> str | None:
        """Where several machines share their locks and each host's rate limit."""
        return os.environ.get("SCRAPEGATE_REDIS") or None

    def local(self, name: str) -> Path:
        """A folder for what belongs to this machine and can be made again, such as locks."""
        folder = self.home / "data" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def published_file(self, source: str) -> Path:
        return self.home / "published" / f"{source}.duckdb"

    def source_files(self) -> dict[str, list[Path]]:
        """By source name. A name that starts with `_` or `.` is no source, so that others can extend it."""
        folder = self.home / "sources"
        found: dict[str, list[Path]] = {}
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if path.suffix.lower() in (".yaml", ".yml") and path.name[0] not in "_.":
                # A name that the locale cannot decode is refused on loading, but has to be shown and stored.
                found.setdefault(printable(path.stem), []).append(path)
        return found

    def gone_sources(self) -> list[str]:
        """Those that have published rows and no file, and have not been retired or renamed.

        A store that cannot be read is left to whatever else uses it, and none is made where there is none.
        """
        with suppress(StorageError):
            if self.has_store:
                return [
                    name
                    for name in stored_sources(self.store, other_than=self.source_files())
                    if not all(each.is_retired() for each in readable_ledgers(self.store, name)[0].values())
                ]
        return []

    def is_gone(self, name: str | None) -> bool:
        return name is not None and name not in self.source_files() and name in self.gone_sources()

    def source(self, name: str) -> "Source":
        """The source called `name`, checked for everything that a run needs."""
        files = self.source_files()
        if name not in files:
            known = f"Its sources are: {', '.join(files)}." if files else "It has none yet."
            if self.is_gone(name):
                known = f"Its data is still stored, and {command('status', name)} says what to do."
            raise UsageError(f"There is no source {name!r} in {self.home / 'sources'}. {known}")
        return self._with_tiles(_load(files[name]))

    def sources(self, name: str | None = None) -> tuple[list["Source"], dict[str, SourceConfigError]]:
        """The named source, or else all that load, with the error of each one that does not."""
        if name is not None:
            return [self.source(name)], {}
        files = self.source_files()
        if not files and not self.gone_sources():
            raise UsageError(
                f"There are no source files in {self.home / 'sources'}. Write one with "
                "`scrapegate new NAME URL`, or point SCRAPEGATE_HOME at a project."
            )
        loaded, broken = [], {}
        for each, paths in files.items():
            try:
                loaded.append(self._with_tiles(_load(paths)))
            except SourceConfigError as error:
                broken[each] = error
        return loaded, broken

    def _with_tiles(self, source: "Source") -> "Source":
        """Adds the tiles that it has discovered or been given. A store that is down must not keep it from loading."""
        if not source.has_stored_tiles or not self.has_store:
            return source
        from scrapegate.resources.given_tiles import given_tiles
        from scrapegate.resources.tile_list import load_tile_list
        from scrapegate.source.discovery import TileList

        try:
            if source.discover:
                return source.with_tiles(load_tile_list(self.store, source))
            given = given_tiles(self.store, source.name)
        except StorageError as error:
            return source.with_tiles(TileList(problems=(str(error),))) if source.discover else source
        return source.with_tiles(given) if given.tiles else source

    def sources_to_report(self, name: str | None) -> tuple[list["Source"], dict[str, SourceConfigError]]:
        """As `sources`, but a named source whose file is broken or gone is not refused."""
        try:
            found = ([], {}) if self.is_gone(name) else self.sources(name)
        except SourceConfigError as error:
            assert name
            found = [], {name: error}
        self.refuse_newer_format()
        return found


def _load(paths: list[Path]) -> "Source":
    from scrapegate.source.loader import load_source

    if len(paths) > 1:
        raise SourceConfigError(f"{paths[0]} and {paths[1]} name the same source. Rename or remove one.")
    try:
        return load_source(paths[0], runnable=True)
    except SourceConfigError as error:
        raise SourceConfigError(printable(str(error))) from None
    except Exception as error:
        # Only its type is shown, since its text may quote a secret from the file.
        raise SourceConfigError(
            f"{paths[0]}: reading it raised {type(error).__name__}, which is a bug in scrapegate. "
            "Undo the file's last edit, and please report this."
        ) from error


def chosen_tiles(source: "Source", given: list[str] | None) -> list[str]:
    """The `given` tiles, or else all of them."""
    for tile in given or ():
        if tile not in source.tiles:
            names = listed(list(source.tiles), 20)
            known = f"Its tiles are: {names}." if names else f"{command('run', source.name)} finds its tiles."
            raise UsageError(f"{source.name} has no tile {tile!r}. {known}")
    return list(dict.fromkeys(given or source.tiles))

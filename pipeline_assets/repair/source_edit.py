"""`suggest --write`: puts the sound suggestions into the source's own file."""

import difflib
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapegate.anchors.base import as_sequence
from scrapegate.config.yaml_edits import decoded, edited
from scrapegate.config.yaml_text import inline_yaml
from scrapegate.config.yaml_tree import parse_yaml
from scrapegate.errors import SourceConfigError, UsageError
from scrapegate.repair.suggest.listings import ListingSuggestion
from scrapegate.repair.suggest.suggestion import AnchorEntry, Suggestion
from scrapegate.repair.suggest.trials import FieldDefinition, Trial, fields_of
from scrapegate.resources.project import Project
from scrapegate.resources.store.disk import move_into_place
from scrapegate.source.definition import Source
from scrapegate.source.extending import PRESETS, extended, files_read, with_inherited
from scrapegate.source.loader import source_from


class SourceEdit:
    """Collects changes to a source file, and then saves them at once. Make it before the search for anchors."""

    def __init__(self, source: Source) -> None:
        self.path, self._file = source.path, source.path.resolve()
        if self._file.parent == PRESETS.resolve():
            raise UsageError(
                f"{self._file.stem} is a preset, which --write never changes. "
                f"Give a source file of your own that has `extends: {self._file.stem}`."
            )
        if not (os.access(self._file, os.W_OK) and self._file.stat().st_mode & 0o222):
            raise UsageError(f"{source.path} is read-only. Make it writable, or leave out --write.")
        self._before = self._after = self._file.read_bytes()
        self._fields = fields_of(source)
        # By field or listing setting: those that are in the file, and why each other one is not.
        self.written: list[str] = []
        self.refused: dict[str, str] = {}

    def add_listing(self, found: ListingSuggestion) -> None:
        name = f"listing.{found.setting}"
        if found.others > found.published:
            self.refused[name] = "most of what it finds was never published"
        else:
            self._change(name, ("listing",), {found.setting: found.value}, {found.setting: found.value})

    def add_fields(self, suggestions: Sequence[Suggestion], from_examples: bool) -> None:
        """Published values may have changed since, but an anchor must not misread an example."""
        for each in suggestions:
            if not each.yaml:
                continue
            if doubt := _doubt(each, from_examples):
                self.refused[each.field] = doubt
                continue
            settings = parse_yaml(self._file, each.yaml.encode()).plain()[each.field]
            field = self._fields.get(each.field)
            if field and field.base.type_name == each.type:
                own = parse_yaml(self._file, self._after).plain().get("fields") or {}
                written = (own.get(each.field) or {}).get("anchors") or []
                settings["anchors"] = _in_written_order(field, as_sequence(written), each.anchors)
            meant = settings | {
                "anchors": with_inherited(settings["anchors"], field.inherited if field else ())
            }
            self._change(each.field, ("fields", each.field), settings, meant)

    def _change(
        self, name: str, keys: Sequence[str], settings: dict[str, Any], meant: dict[str, Any]
    ) -> None:
        """Puts `settings` under `keys`. With all that the file extends, nothing but `meant` may then differ."""
        path = self.path
        try:
            old = parse_yaml(path, self._after)
            data = edited(path, self._after, _updated(old.plain(), keys, settings))
            new = extended(parse_yaml(path, data))
            source_from(path, new)
        except (SourceConfigError, ValueError) as error:
            self.refused[name] = f"the edited file would not load: {str(error).removesuffix('.')}"
            return
        if new.plain() != _updated(extended(old).plain(), keys, meant):
            self.refused[name] = "with the files that it extends, the edit would change other settings too"
            return
        self._after = data
        self.written.append(name)

    def save(self) -> None:
        """Replaces the file atomically, or else refuses every change. A link is followed, and stays a link."""
        if self._after == self._before:
            return
        try:
            if self._file.read_bytes() == self._before:
                _replace(self._file, self._after)
                return
            problem = "the file has changed since it was read"
        except OSError as error:
            problem = f"{self._file} cannot be replaced: {error.strerror}"
        self.refused |= dict.fromkeys(self.written, problem)
        self.written, self._after = [], self._before

    def diff(self) -> list[str]:
        old, new = (decoded(each)[0].splitlines() for each in (self._before, self._after))
        name = str(self.path)
        return list(difflib.unified_diff(old, new, name, name, n=2, lineterm=""))

    def other_readers(self, project: Project) -> list[str]:
        """The project's other sources that extend this file, or are links to it."""
        names = []
        for name, (path, *_) in project.source_files().items():
            with suppress(SourceConfigError):
                if path.absolute() != self.path.absolute() and self._file in files_read(path):
                    names.append(name)
        return names


def _doubt(suggestion: Suggestion, from_examples: bool) -> str:
    """Why a person should look at the suggestion first. Empty if it is sound."""
    before, after, earlier = suggestion.before, suggestion.after, suggestion.earlier
    for each in suggestion.proposals:
        if each.caution and each.anchor in suggestion.added:
            return f"{inline_yaml(each.anchor)} {each.caution}"
    if not (after and after.is_mostly_right):
        return "it reads no more than half of the known values right"
    if from_examples and after.wrong:
        return "it misreads an example"
    if before and after.net < before.net:
        return "it misreads more values than the present anchors do"
    if earlier and (earlier.wrong or earlier.missing):
        return "it does not read the published pages as before"
    return ""


def _in_written_order(
    field: FieldDefinition, written: Sequence[Any], suggested: list[AnchorEntry]
) -> list[AnchorEntry]:
    """The suggested entries, with those that the file has left where they are. Only order within a tier matters."""

    def tried(entries: list[AnchorEntry]) -> list[Any]:
        return sorted(
            with_inherited(entries, field.inherited), key=lambda anchor: Trial(field, [anchor]).tier
        )

    entries = [each for each in written if each in suggested]
    for at, new in enumerate(suggested):
        if new not in entries:
            goal = tried([each for each in suggested if each == new or each in entries])
            usual = entries.index(suggested[at - 1]) + 1 if at else 0
            places = sorted(range(len(entries) + 1), key=lambda place: abs(place - usual))
            options = ([*entries[:place], new, *entries[place:]] for place in places)
            entries = next((each for each in options if tried(each) == goal), suggested)
    return entries if tried(entries) == tried(suggested) else suggested


def _updated(root: dict[str, Any], keys: Sequence[str], settings: dict[str, Any]) -> dict[str, Any]:
    if not keys:
        return root | settings
    return root | {keys[0]: _updated(root.get(keys[0]) or {}, keys[1:], settings)}


def _replace(file: Path, data: bytes) -> None:
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    draft, old = Path(name), file.stat()
    try:
        with os.fdopen(descriptor, "wb") as out:
            out.write(data)
        with suppress(PermissionError):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copymode(file, draft)
        move_into_place(draft, file)
    finally:
        draft.unlink(missing_ok=True)

"""The archive of a model's answers: one small object for each text, written as soon as its call returns."""

from contextlib import suppress
from typing import Protocol

from scrapegate.extraction.questions import Answer
from scrapegate.resources.store.objects import DamagedObject, Store, segment

# The answers about one text from one model, by the digest of their question.
Stored = dict[str, Answer]


class KeptAnswers(Protocol):
    """By the digest of a model and a text."""

    def get(self, name: str, /) -> Stored | None: ...

    def __setitem__(self, name: str, answers: Stored, /) -> None: ...


class AnswerArchive:
    def __init__(self, store: Store, source: str, read_only: bool = False) -> None:
        """With `read_only`, new answers are kept in memory."""
        self._store = store
        self._unsaved: dict[str, Stored] | None = {} if read_only else None
        self.prefix = f"answers/{segment(source)}"

    def _key(self, name: str) -> str:
        return f"{self.prefix}/{name[:2]}/{name}.json.zst"

    def get(self, name: str) -> Stored | None:
        """A damaged object counts as absent, so its questions are asked again."""
        if self._unsaved and name in self._unsaved:
            return self._unsaved[name]
        with suppress(DamagedObject):
            return self._store.load(self._key(name), Stored)
        return None

    def __setitem__(self, name: str, answers: Stored) -> None:
        if self._unsaved is None:
            self._store.save(self._key(name), answers)
        else:
            self._unsaved[name] = answers

    def damage(self) -> list[DamagedObject]:
        found = []
        for each in self._store.objects(self.prefix):
            try:
                if each.key.endswith(".json.zst"):
                    self._store.load(each.key, Stored)
            except DamagedObject as error:
                found.append(error)
        return found

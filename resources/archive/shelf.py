"""The archive's objects: the key of each, and the reading of attempts, indexes and journals."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import count

import msgspec

from resources.archive.records import Attempt, Entry, decode_entries, decompress
from resources.store import StorageError, Store, segment


class DamagedObject(StorageError):
    """The store answered, but not with what was written."""


def part_name(attempt_id: str, number: int) -> str:
    return f"{attempt_id}.{number}"


def join_piece(lines: bytes | bytearray, frames: bytes | bytearray) -> bytes:
    """A piece of a journal: the index lines and pack bytes since the last piece, parted by a blank line."""
    return b"".join((lines, b"\n", frames))


class Shelf:
    """One source's folder in the store."""

    def __init__(self, store: Store, source_name: str) -> None:
        self.store = store
        self.root = f"archive/{segment(source_name)}"
        # Lets a new tile start with the dictionary of the tile that was fetched before it.
        self.last_dictionary = ""

    def pack_key(self, part: str) -> str:
        return f"{self.root}/packs/{part}.pack"

    def index_key(self, part: str) -> str:
        return f"{self.root}/indexes/{part}.jsonl.zst"

    def dictionary_key(self, name: str) -> str:
        return f"{self.root}/dictionaries/{name}.zst"

    def folder(self, kind: str, tile: str | None = None, day: date | None = None) -> str:
        """`kind` is `attempts` for finished attempts, or `journals` for unfinished ones."""
        below = "" if tile is None else f"/{segment(tile)}"
        return f"{self.root}/{kind}{below}{f'/{day}' if day else ''}"

    def attempt_key(self, kind: str, attempt: Attempt) -> str:
        return f"{self.folder(kind, attempt.tile, attempt.day)}/{attempt.id}.json"

    def piece_key(self, attempt: Attempt, part: int, piece: int) -> str:
        return f"{self.folder('journals', attempt.tile, attempt.day)}/{attempt.id}.{part}.{piece}.piece"

    def attempt_keys(self, folder: str) -> list[str]:
        return [each.key for each in self.store.objects(folder) if each.key.endswith(".json")]

    def attempts(self, folder: str) -> list[Attempt]:
        return [attempt for key in self.attempt_keys(folder) if (attempt := self.attempt(key))]

    def attempt(self, key: str) -> Attempt | None:
        data = self.store.get(key)
        try:
            return None if data is None else msgspec.json.decode(data, type=Attempt)
        except ValueError as error:
            raise DamagedObject(f"{self.store.location}/{key} is damaged: {error}") from error

    def journal_keys(self, attempt: Attempt) -> list[str]:
        found = self.store.objects(self.folder("journals", attempt.tile, attempt.day))
        return [each.key for each in found if each.key.rpartition("/")[2].startswith(f"{attempt.id}.")]

    def discard_journal(self, attempt: Attempt) -> None:
        for key in self.journal_keys(attempt):
            self.store.delete(key)
        self.tidy("journals", attempt)

    def tidy(self, kind: str, attempt: Attempt) -> None:
        """On a disk, removes the folder of the attempt's day if it is empty. Other stores have no folders."""
        if self.store.folder:
            with suppress(OSError):
                (self.store.folder / self.folder(kind, attempt.tile, attempt.day)).rmdir()

    def unzip(self, key: str) -> bytes | None:
        frame = self.store.get(key)
        try:
            return None if frame is None else decompress(frame)
        except ValueError as error:
            raise DamagedObject(f"{self.store.location}/{key} is damaged: {error}") from error

    def entries(self, attempt: Attempt) -> Iterator[Entry]:
        """The index of a finished attempt. Raises `DamagedObject` if a part is damaged or missing."""
        for number in range(attempt.parts):
            key = self.index_key(part_name(attempt.id, number))
            lines = self.unzip(key)
            if lines is None:
                raise DamagedObject(f"{self.store.location}/{key} is missing.")
            yield from decode_entries(lines)

    def sealed_parts(self, attempt: Attempt) -> Iterator[bytes]:
        """The lines of each index part that an unfinished attempt has written."""
        for number in count():
            lines = self.unzip(self.index_key(part_name(attempt.id, number)))
            if lines is None:
                return
            yield lines

    def pieces(self, attempt: Attempt, part: int) -> Iterator[tuple[bytes, bytes]]:
        """The index lines and pack bytes of each commit to an unfinished attempt's open part."""
        for number in count():
            piece = self.unzip(self.piece_key(attempt, part, number))
            if piece is None:
                return
            lines, _, frames = piece.partition(b"\n\n")
            yield lines + b"\n", frames

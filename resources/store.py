"""The one way to stored data: whole objects under relative keys, in a folder or on S3."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import obstore
import zstandard
from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from scrapegate.errors import ScrapegateError, UsageError

T = TypeVar("T")

FORMAT = 1
_FORMAT_KEY = "format.json"
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class StorageError(ScrapegateError):
    """Stored data could not be read or written."""


class Stored(NamedTuple):
    key: str
    size: int
    modified: datetime


class _Format(msgspec.Struct):
    format: int


def digest(*parts: object) -> str:
    """A short, stable name for these JSON-encodable values."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]


def segment(name: str) -> str:
    """`name` as one part of a key: safe as a path, and distinct where letter case is ignored."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:40].strip('-') or 'x'}.{digest(name)}"


class Store:
    """A `put` is atomic: a reader sees the old object or the new one, also after a crash."""

    def __init__(self, location: str) -> None:
        """`location` is a folder or an `s3://bucket/prefix` URL. Refuses data of a newer format."""
        self.location = location
        self.folder = None if "://" in location else Path(location)
        with self._naming("open", ""):
            self._objects: ObjectStore = (
                LocalStore(location, mkdir=True) if self.folder else from_url(location)
            )
        found = self.load(_FORMAT_KEY, _Format)
        self._marked = found is not None
        if found and found.format > FORMAT:
            raise UsageError(
                f"{location} holds data of format {found.format}, and this scrapegate reads up to format "
                f"{FORMAT}. Upgrade scrapegate to open it. Nothing was changed."
            )

    @contextmanager
    def _naming(self, action: str, key: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except (BaseError, OSError) as error:
            cause = str(error).split("\n\nDebug source")[0]
            raise StorageError(f"Could not {action} {self.location}/{key}: {cause}") from error

    def put(self, key: str, data: bytes) -> None:
        if not self._marked:
            self._marked = True
            self.save(_FORMAT_KEY, _Format(FORMAT))
        with self._naming("write", key):
            obstore.put(self._objects, key, data, use_multipart=False)

    def get(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError), self._naming("read", key):
            return obstore.get(self._objects, key).bytes().to_bytes()
        return None

    def get_range(self, key: str, start: int, length: int) -> bytes | None:
        with suppress(FileNotFoundError), self._naming("read", key):
            return obstore.get_range(self._objects, key, start=start, length=length).to_bytes()
        return None

    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError), self._naming("read", key):
            return bool(obstore.head(self._objects, key))
        return False

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), self._naming("delete", key):
            obstore.delete(self._objects, key)

    def objects(self, prefix: str) -> list[Stored]:
        """Everything below the folder `prefix`, sorted by key."""
        with self._naming("list", prefix):
            found = obstore.list(self._objects, prefix).collect()
        return sorted(Stored(each["path"], each["size"], each["last_modified"]) for each in found)

    def folders(self, prefix: str) -> list[str]:
        """The names of the folders directly below `prefix`, sorted."""
        with self._naming("list", prefix):
            found = obstore.list_with_delimiter(self._objects, prefix)["common_prefixes"]
        return sorted(path.rpartition("/")[2] for path in found)

    def save(self, key: str, document: object) -> None:
        """Writes JSON, compressed if the key ends in `.zst`."""
        data = msgspec.json.encode(document)
        self.put(key, zstandard.compress(data) if key.endswith(".zst") else data)

    def load(self, key: str, kind: type[T]) -> T | None:
        data = self.get(key)
        if data is None:
            return None
        try:
            return msgspec.json.decode(
                zstandard.decompress(data) if key.endswith(".zst") else data, type=kind
            )
        except (msgspec.DecodeError, zstandard.ZstdError) as error:
            raise self.damaged(key, error) from error

    def damaged(self, key: str, cause: object = "it is missing") -> StorageError:
        return StorageError(f"{self.location}/{key} is damaged: {cause}")


class Draft(Store):
    """Reads through to `store`, and keeps what is written in `scratch`. Listings are those of `store`."""

    def __init__(self, store: Store, scratch: Path) -> None:
        self._scratch = Store(str(scratch))
        super().__init__(store.location)

    def put(self, key: str, data: bytes) -> None:
        self._scratch.put(key, data)

    def get(self, key: str) -> bytes | None:
        return self._scratch.get(key) or super().get(key)

    def exists(self, key: str) -> bool:
        return self._scratch.exists(key) or super().exists(key)

    def delete(self, key: str) -> None:
        self._scratch.delete(key)

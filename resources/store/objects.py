"""The one way to stored data: whole objects under relative keys, in a folder or on S3."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec
import obstore
import zstandard
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import LocalStore, ObjectStore, S3Store

from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.resources.store.disk import Disk, make_folder
from scrapegate.resources.store.s3 import describe_error, open_bucket

if TYPE_CHECKING:
    from obstore import PutMode

T = TypeVar("T")

FORMAT = 2
_FORMAT_KEY = "format.json"
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class StorageError(ScrapegateError):
    """Stored data could not be read or written."""


class DamagedObject(StorageError):
    """The store answered, but not with what was written."""

    def __init__(self, location: str, key: str, cause: object = None) -> None:
        super().__init__(location, key, cause and str(cause))
        self.key = key
        self.problem = "is missing" if cause is None else f"is damaged: {str(cause).rstrip('.')}"

    def __str__(self) -> str:
        return f"{self.args[0]}/{self.key} {self.problem}. `scrapegate verify` says what to do."


class StoredObject(NamedTuple):
    key: str
    size: int
    modified: datetime


class _Format(msgspec.Struct):
    format: int


def digest(*parts: object) -> str:
    """A short, stable name for these JSON-encodable values."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]


def compress(data: bytes | bytearray, level: int = 3) -> bytes:
    return zstandard.ZstdCompressor(level, write_checksum=True).compress(data)


def decompress(frame: bytes) -> bytes:
    """Raises `ValueError` for a damaged frame. Streams, since such a frame may state a wild size."""
    stream = zstandard.ZstdDecompressor().decompressobj()
    try:
        data = stream.decompress(frame)
    except zstandard.ZstdError as error:
        raise ValueError(error) from error
    if not stream.eof:
        raise ValueError("it is cut short")
    return data


def segment(name: str) -> str:
    """`name` as one part of a key: safe as a path, and distinct where letter case is ignored."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:40].strip('-') or 'x'}.{digest(name)}"


def _open(location: str) -> ObjectStore:
    if "://" not in location:
        make_folder(Path(location))
        return LocalStore(location)
    return (
        LocalStore.from_url(location) if location.startswith("file://") else open_bucket(location, os.environ)
    )


class Store:
    """A write is atomic: a reader sees the old object or the new one, also after a crash or a power cut.

    What is `put` is sure to be on the disk only once a later `flush`, `commit` or `delete` has returned.
    """

    def __init__(self, location: str) -> None:
        """`location` is a folder or an `s3://bucket/prefix` URL. Refuses data of a newer format."""
        self.location = location = location.rstrip("/")
        self.folder = None if "://" in location else Path(location)
        self._tokens: set[str] = set()
        self._confirm: Callable[[Collection[str]], None] | None = None
        self._conditions: dict[str, PutMode] = {}
        with self._naming("open", ""):
            self._objects = objects = _open(location)
        self._disk = Disk(Path(objects.prefix or "/")) if isinstance(objects, LocalStore) else None
        try:
            found = self.load(_FORMAT_KEY, _Format)
        except DamagedObject as error:
            raise StorageError(
                f"{location}/{_FORMAT_KEY} {error.problem}. Restore it, or delete it if no newer scrapegate "
                "has written here."
            ) from error
        # An older format is read as it is, and marked as this one by the first write.
        self._marked = found is not None and found.format == FORMAT
        if not found and not self.folder:
            # A missing bucket answers a read just as an empty one does.
            self.folders("")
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
            raise StorageError(
                f"Could not {action} {self.location}/{key}: {describe_error(error)}"
            ) from error

    @contextmanager
    def fenced(self, key: str, token: str, confirm: Callable[[Collection[str]], None]) -> Iterator[None]:
        """Guards the writes of a lock's holder, who may lose the lock without noticing.

        Every write first calls `confirm` with the fencing tokens in use, which raises if a lock is lost. A write can
        still arrive late, so on S3 `key` is replaced only if nobody else has replaced it meanwhile.
        """
        if isinstance(self._objects, S3Store):
            condition: PutMode = "create"
            with suppress(FileNotFoundError), self._naming("read", key):
                condition = {"e_tag": obstore.head(self._objects, key)["e_tag"]}
            self._conditions[key] = condition
        self._confirm = confirm
        self._tokens.add(token)
        try:
            yield
        finally:
            self._tokens.remove(token)
            self._conditions.pop(key, None)

    def _pass_fence(self) -> None:
        if self._confirm:
            self._confirm(self._tokens.copy())

    def put(self, key: str, data: bytes, expendable: bool = False) -> None:
        """An `expendable` object is never flushed, so a power cut may damage it."""
        self._pass_fence()
        if not self._marked:
            self._marked = True
            self.save(_FORMAT_KEY, _Format(FORMAT))
        with self._naming("write", key):
            if self._disk and not expendable:
                self._disk.write(key, data)
            elif condition := self._conditions.get(key):
                self._conditions[key] = {"e_tag": self._put_if(condition, key, data)}
            else:
                obstore.put(self._objects, key, data, use_multipart=False)

    def _put_if(self, condition: "PutMode", key: str, data: bytes) -> str | None:
        """Returns the object's new ETag.

        S3 can take a write and still answer with an error. obstore then sends it again, and the condition fails on
        our own first try. So after any error, the write counts as made if the object has these very bytes.
        """
        try:
            return obstore.put(self._objects, key, data, mode=condition, use_multipart=False)["e_tag"]
        except BaseError as error:
            with suppress(FileNotFoundError):
                found = obstore.get(self._objects, key)
                e_tag = found.meta["e_tag"]
                if found.bytes() == data:
                    return e_tag
            if not isinstance(error, AlreadyExistsError | PreconditionError):
                raise
            raise StorageError(
                f"Another process has changed {self.location}/{key}, so this one left it alone. Run it "
                "again, and check that every machine has the same SCRAPEGATE_REDIS."
            ) from None

    def commit(self, key: str, document: object) -> None:
        """Saves `document` once all earlier writes are on the disk, and returns when it is there too."""
        self.flush()
        self.save(key, document)
        self.flush()

    def flush(self) -> None:
        """Returns once all earlier writes are on the disk."""
        if self._disk:
            with self._naming("flush", ""):
                self._disk.flush()

    def get(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError), self._naming("read", key):
            return self._disk.read(key) if self._disk else obstore.get(self._objects, key).bytes().to_bytes()
        return None

    def get_range(self, key: str, start: int, length: int) -> bytes | None:
        with suppress(FileNotFoundError), self._naming("read", key):
            if self._disk:
                return self._disk.read_range(key, start, length)
            return obstore.get_range(self._objects, key, start=start, length=length).to_bytes()
        return None

    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError), self._naming("read", key):
            return bool(obstore.head(self._objects, key))
        return False

    def delete(self, key: str) -> None:
        """Whatever was written to replace the object is on the disk first."""
        self._pass_fence()
        with suppress(FileNotFoundError), self._naming("delete", key):
            if self._disk:
                self._disk.delete(key)
            else:
                obstore.delete(self._objects, key)

    def delete_folder(self, prefix: str) -> None:
        for each in self.objects(prefix):
            self.delete(each.key)
        if self.folder:
            # Only empty folders and half-written files are left.
            shutil.rmtree(self.folder / prefix, ignore_errors=True)

    def copy(self, key: str, to: str) -> None:
        """No bytes pass through this process: it is a hard link on a disk, and one request on S3."""
        self._pass_fence()
        with self._naming("copy", key):
            obstore.copy(self._objects, key, to)
        if self._disk:
            self._disk.added(to)

    def objects(self, prefix: str) -> list[StoredObject]:
        """Everything below the folder `prefix`, sorted by key."""
        with self._naming("list", prefix):
            found = obstore.list(self._objects, prefix).collect()
        return sorted(StoredObject(each["path"], each["size"], each["last_modified"]) for each in found)

    def folders(self, prefix: str) -> list[str]:
        """The names of the folders directly below `prefix`, sorted."""
        with self._naming("list", prefix):
            found = obstore.list_with_delimiter(self._objects, prefix)["common_prefixes"]
        return sorted(path.rpartition("/")[2] for path in found)

    def save(self, key: str, document: object, expendable: bool = False) -> None:
        """Writes JSON, compressed and with a checksum if the key ends in `.zst`."""
        data = msgspec.json.encode(document)
        self.put(key, compress(data) if key.endswith(".zst") else data, expendable=expendable)

    def load(self, key: str, kind: type[T]) -> T | None:
        data = self.get(key)
        if data is None:
            return None
        try:
            return msgspec.json.decode(decompress(data) if key.endswith(".zst") else data, type=kind)
        except ValueError as error:
            raise self.damaged(key, error) from error

    def damaged(self, key: str, cause: object = None) -> DamagedObject:
        """With no `cause`, the object is missing."""
        return DamagedObject(self.location, key, cause)


class DraftStore(Store):
    """Reads through to `store`, and keeps what is written in `scratch`. Listings are those of `store`."""

    def __init__(self, store: Store, scratch: Path) -> None:
        self._scratch = Store(str(scratch))
        super().__init__(store.location)

    def put(self, key: str, data: bytes, expendable: bool = False) -> None:
        self._scratch.put(key, data, expendable=True)

    def get(self, key: str) -> bytes | None:
        return self._scratch.get(key) or super().get(key)

    def exists(self, key: str) -> bool:
        return self._scratch.exists(key) or super().exists(key)

    def delete(self, key: str) -> None:
        self._scratch.delete(key)

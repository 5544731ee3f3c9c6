"""Writing to a disk so that a power cut loses nothing that has been reported as written.

A file's bytes are flushed before it gets its name. The name is on the disk once its folder has been flushed too.
"""

import errno
import os
import secrets
import threading
from contextlib import suppress
from pathlib import Path

# What a file is called while it is being written. obstore lists no such name.
PARTIAL_SUFFIX = "#[0-9]*"


def flush(path: Path) -> None:
    """Waits until a file's bytes, or a folder's names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot flush a folder.
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    """Makes `folder` and any that it needs above it, on the disk."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        flush(folder.parent)


def move_into_place(draft: Path, path: Path) -> None:
    """Replaces `path` by the file `draft`, atomically and on the disk."""
    flush(draft)
    draft.replace(path)
    flush(path.parent)


class Disk:
    """The files below one folder. Changed folders are flushed together, once for each commit."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._changed: set[Path] = set()
        self._deleted_in: set[Path] = set()
        # The folders whose own names are known to be on the disk.
        self._named: set[Path] = set()

    def read(self, key: str) -> bytes:
        return (self._root / key).read_bytes()

    def read_range(self, key: str, start: int, length: int) -> bytes:
        """Like S3, it gives less where the file ends, and fails if it would give nothing."""
        with (self._root / key).open("rb", buffering=0) as file:
            if data := os.pread(file.fileno(), length, start):
                return data
        raise OSError(f"it ends before byte {start}")

    def write(self, key: str, data: bytes) -> None:
        """Atomic. The file is sure to outlast a power cut after the next `flush`."""
        path = self._root / key
        draft = path.with_name(f"{path.name}#{secrets.randbits(32)}")
        if not path.parent.is_dir():
            self._named.difference_update([each for each in path.parents if not each.is_dir()])
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            flush(draft)
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        self.added(key)

    def added(self, key: str) -> None:
        """The folders above a new file may be new too, or have been made by a process that was killed."""
        folder = (self._root / key).parent
        with self._lock:
            self._changed.add(folder)
            while folder != self._root and folder not in self._named:
                self._named.add(folder)
                self._changed.add(folder := folder.parent)

    def delete(self, key: str) -> None:
        """All that came before is flushed first, except deletions in the same folder."""
        path = self._root / key
        if self._changed or not self._deleted_in <= {path.parent}:
            self.flush()
        path.unlink()
        with self._lock:
            self._deleted_in.add(path.parent)

    def flush(self) -> None:
        """Flushes every changed folder."""
        with self._lock:
            for folder in self._changed | self._deleted_in:
                # An empty folder may have been removed, even by another thread just now.
                with suppress(FileNotFoundError):
                    flush(folder)
            self._changed, self._deleted_in = set(), set()

"""A second copy of a large published file, so that the next draft need not be written whole.

The file that an update replaces becomes the spare, once the few blocks in which it differs have been written.
Nothing relies on what a spare holds, since every byte of it is compared with the published file before use.
"""

import fcntl
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scrapegate.resources.store.disk import flush

# A smaller file is copied in a few milliseconds.
_LEAST_BYTES = 16 << 20
_CHUNK_BYTES = 64 << 10


def copy_to_draft(path: Path, draft: Path, spare: Path) -> None:
    """Makes `draft` a copy of `path`, out of the `spare` if that can be had. `path` is the next spare."""
    _copy(path, spare, draft)
    with suppress(OSError):
        os.link(path, spare)


def renew_spare(path: Path, spare: Path, is_wanted: bool) -> None:
    """Follows an update of `path`. The spare becomes equal to it or is deleted, and so keeps no old rows."""
    with suppress(OSError):
        if is_wanted and _can_have_spare(path, spare):
            _copy(path, spare, spare)
            flush(spare)
            return
    spare.unlink(missing_ok=True)


def _can_have_spare(path: Path, spare: Path) -> bool:
    """Only on a local disk does Linux know of every reader. Other file systems have the major number 0."""
    file, folder = path.stat(), spare.parent.stat()
    is_on_one_disk = file.st_dev == folder.st_dev and os.major(file.st_dev) != 0
    return sys.platform == "linux" and is_on_one_disk and file.st_size >= _LEAST_BYTES


def _copy(path: Path, spare: Path, target: Path) -> None:
    """Makes `target` a copy of `path`. It is made out of the `spare`, unless someone else has that."""
    with suppress(OSError):
        if _can_have_spare(path, spare):
            with path.open("rb") as original, _sole_use(spare) as copy:
                _write_differences(original, copy)
            spare.rename(target)
            return
    spare.unlink(missing_ok=True)
    shutil.copyfile(path, target)


def _write_differences(original: BinaryIO, copy: BinaryIO) -> None:
    while chunk := original.read(_CHUNK_BYTES):
        if os.pread(copy.fileno(), len(chunk), start := original.tell() - len(chunk)) != chunk:
            copy.seek(start)
            copy.write(chunk)
    copy.truncate(original.tell())


@contextmanager
def _sole_use(file: Path) -> Iterator[BinaryIO]:
    """Opens `file` for writing. Raises `OSError` if it has another name or a reader, before or after the block.

    Linux grants no write lease on a file that is open or mapped. Whoever opens it during the lease waits for its end.
    """

    def refuse_links() -> None:
        if file.is_symlink() or file.stat().st_nlink > 1:
            raise OSError(f"{file} has another name")

    refuse_links()
    file.chmod(0o644)
    with file.open("r+b") as opened:
        # The default signal, sent if someone opens the file during the lease, would end this process.
        fcntl.fcntl(opened, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield opened
        if fcntl.fcntl(opened, fcntl.F_GETLEASE) != fcntl.F_WRLCK:
            raise OSError(f"{file} is being opened")
    refuse_links()

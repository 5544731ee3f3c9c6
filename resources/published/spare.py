"""A second copy of a large published file, so that the next draft need not be written whole.

The file that an update replaces becomes the spare, and differs from the new one in few blocks. Nothing relies on
what a spare holds, since every byte of it is compared with the published file before use.
"""

import fcntl
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

from scrapegate.resources.store.disk import flush

# A smaller file is copied in a few milliseconds.
_LEAST_BYTES = 16 << 20
_CHUNK_BYTES = 64 << 10


def copy_to_draft(path: Path, draft: Path, spare: Path) -> None:
    """Makes `draft` a copy of `path`, out of the `spare` if that can be had. `path` is the next spare."""
    if not _recycled(spare, path, draft):
        shutil.copyfile(path, draft)
    with suppress(OSError):
        os.link(path, spare)


def renew_spare(path: Path, spare: Path, is_wanted: bool, catch_up: bool) -> None:
    """Follows an update of `path`. With `catch_up`, the next update will not have to write this one's blocks."""
    with suppress(OSError):
        if not (is_wanted and _can_have_spare(path, spare)):
            spare.unlink()
        elif catch_up:
            if not _recycled(spare, path, spare):
                shutil.copyfile(path, spare)
            flush(spare)


def _can_have_spare(path: Path, spare: Path) -> bool:
    """Only on a local disk does Linux know of every reader. Other file systems have the major number 0."""
    file, folder = path.stat(), spare.parent.stat()
    is_on_one_disk = file.st_dev == folder.st_dev and os.major(file.st_dev) != 0
    return sys.platform == "linux" and is_on_one_disk and file.st_size >= _LEAST_BYTES


def _recycled(spare: Path, path: Path, draft: Path) -> bool:
    """Turns the spare into a copy of `path` at `draft`. If it has a reader or another name, it is let go instead."""
    with suppress(OSError):
        if _can_have_spare(path, spare) and spare.stat().st_nlink == 1:
            _refuse_if_open(spare)
            spare.chmod(0o644)
            with path.open("rb") as original, spare.open("r+b") as copy:
                while chunk := original.read(_CHUNK_BYTES):
                    if os.pread(copy.fileno(), len(chunk), start := original.tell() - len(chunk)) != chunk:
                        copy.seek(start)
                        copy.write(chunk)
                copy.truncate(original.tell())
            spare.rename(draft)
            return True
    spare.unlink(missing_ok=True)
    return False


def _refuse_if_open(file: Path) -> None:
    """Raises `OSError` if any program has the file open or mapped, as Linux then grants no write lease."""
    with file.open("rb") as opened:
        # The default signal, sent if someone opens the file during the lease, would end this process.
        fcntl.fcntl(opened, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_WRLCK)

"""Writes an attempt's index lines and compressed bodies to a store that cannot append to an object.

Lines and bodies collect in memory, in the open part. Several times a second (once a second for a remote store),
whatever is new is committed as a small object, called a piece, so that a kill loses very little. When the part
is full it is sealed: written as one pack and one index object, after which its pieces are deleted. A body's
pack name and offset are known from the start, and sealing does not change them.
"""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from scrapegate.crawl.captures import BodyRef
from scrapegate.resources.archive.bodies import with_checksum
from scrapegate.resources.archive.keys import ArchiveKeys, join_piece, part_name
from scrapegate.resources.archive.schema import Attempt
from scrapegate.resources.store.objects import StorageError, compress

PART_BYTES = 8 * 1024 * 1024
# Workers can read only sealed parts, so an attempt's first part is small, and each is twice the last. A part that
# fills slowly stays small too, since hundreds of polite crawls may each have one in memory.
_SMALL_PART_BYTES = 1024 * 1024
_SLOW_PART_SECONDS = 60.0
_LOCAL_COMMIT_SECONDS = 0.1
_REMOTE_COMMIT_SECONDS = 1.0


class Journal:
    """Safe to share between threads. A timer thread commits new data, whatever the caller is doing."""

    def __init__(self, keys: ArchiveKeys, attempt: Attempt) -> None:
        self._keys, self._attempt = keys, attempt
        self._interval = _LOCAL_COMMIT_SECONDS if keys.store.folder else _REMOTE_COMMIT_SECONDS
        # Take `_write_lock` before `_buffer_lock`. Appending needs only the second, so it does not wait for a commit.
        self._write_lock, self._buffer_lock = threading.Lock(), threading.Lock()
        # One thread for all commits. Starting a thread waits for it, which holds up a loop that serves many hosts.
        self._timer, self._is_timer_set = ThreadPoolExecutor(1), False
        self._committed_at = time.monotonic()
        self._failure: StorageError | None = None
        self._open_part(0)

    def _open_part(self, number: int) -> None:
        self.parts, self._opened_at = number, time.monotonic()
        self._part = part_name(self._attempt.id, number)
        self._lines, self._frames = bytearray(), bytearray()
        self._piece_count = self._lines_committed = self._frames_committed = 0

    def recover(self) -> Iterator[bytes]:
        """Continues where a killed writer stopped, and yields the index lines that it had committed."""
        for lines in self._keys.sealed_parts(self._attempt):
            self._open_part(self.parts + 1)
            yield lines
        for lines, frames in self._keys.pieces(self._attempt, self.parts):
            self._lines += lines
            self._frames += frames
            self._piece_count += 1
        self._lines_committed, self._frames_committed = len(self._lines), len(self._frames)
        yield bytes(self._lines)

    def add_frame(self, frame: bytes) -> tuple[str, int]:
        """Returns the frame's pack and offset."""
        with self._buffer_lock:
            self._frames += frame
            return self._part, len(self._frames) - len(frame)

    def is_sealed(self, ref: BodyRef) -> bool:
        return ref.pack != self._part

    def open_frame(self, ref: BodyRef) -> bytes | None:
        """The frame of a body whose pack is not sealed yet."""
        with self._buffer_lock:
            return None if self.is_sealed(ref) else bytes(self._frames[ref.offset : ref.offset + ref.length])

    def add_line(self, line: bytes) -> None:
        """Adds a line to the index. Raises the error of a commit that failed in the timer thread."""
        if self._failure:
            raise self._failure
        with self._buffer_lock:
            self._lines += line + b"\n"
            is_slow = time.monotonic() - self._opened_at > _SLOW_PART_SECONDS
            limit = min(PART_BYTES, _SMALL_PART_BYTES << (0 if is_slow else self.parts))
            full = max(len(self._frames), len(self._lines)) >= limit
            if not (self._is_timer_set or full):
                self._is_timer_set = True
                self._timer.submit(self._commit_from_timer)
        if full:
            self.seal()

    def _stop_timer(self) -> None:
        self._is_timer_set, self._committed_at = False, time.monotonic()

    def _commit_from_timer(self) -> None:
        if self._is_timer_set:
            time.sleep(max(0, self._committed_at + self._interval - time.monotonic()))
        try:
            if self._is_timer_set:
                self.commit()
        except StorageError as error:
            self._failure = error

    def commit(self) -> None:
        """Once this returns, a kill loses nothing that was added before it."""
        with self._write_lock:
            with self._buffer_lock:
                self._stop_timer()
                lines, frames = self._lines[self._lines_committed :], self._frames[self._frames_committed :]
            if lines:
                key = self._keys.piece_key(self._attempt, self.parts, self._piece_count)
                # The frames are compressed already, and a piece lives for seconds. It needs only the checksum.
                self._keys.store.put(key, compress(join_piece(lines, frames), level=-5), expendable=True)
                self._piece_count += 1
                self._lines_committed += len(lines)
                self._frames_committed += len(frames)

    def seal(self) -> None:
        """Writes the open part, and opens the next. The index is written last, since it marks the part as sealed."""
        store = self._keys.store
        with self._write_lock, self._buffer_lock:
            self._stop_timer()
            if not self._lines:
                return
            if self._frames:
                store.put(self._keys.pack_key(self._part), with_checksum(self._frames))
                store.flush()
            store.put(self._keys.index_key(self._part), compress(self._lines))
            obsolete = [
                self._keys.piece_key(self._attempt, self.parts, piece) for piece in range(self._piece_count)
            ]
            self._open_part(self.parts + 1)
        for key in obsolete:
            store.delete(key)

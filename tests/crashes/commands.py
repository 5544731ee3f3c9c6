"""Runs real commands in processes of their own, and ends them with `kill -9`. Linux only.

Each is forked from a process that has only imported the modules, so no time goes on Python's start.
"""

import multiprocessing
import os
import resource
import select
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "scrapegate.pipeline_assets.cli.main",
        "scrapegate.pipeline_assets.cli.run",
        "scrapegate.pipeline_assets.defs.launch",
        "scrapegate.pipeline_assets.operations.pruning",
        "scrapegate.resources.http.session",
        "scrapegate.source.loader",
        "babel.dates",
        "pandas",
        "pyarrow.dataset",
        "pyarrow.parquet",
        "upath",
        "dagster._core.storage.runs.sqlite.sqlite_run_storage",
        "dagster._core.execution.execute_in_process",
    ]
)


def _serve(arguments, environment, output, writes, fatal_write, file_size_limit):
    from scrapegate.pipeline_assets.cli.main import main
    from scrapegate.resources.store.objects import Store

    def counting(change):
        def counted(*arguments, **options):
            writes.value += 1
            if writes.value == fatal_write:
                os.kill(os.getpid(), signal.SIGKILL)
            return change(*arguments, **options)

        return counted

    Store.put, Store.delete = counting(Store.put), counting(Store.delete)
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    if file_size_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size_limit, file_size_limit))
    main(arguments)


def _words(process):
    """Empty once the process has ended."""
    with suppress(OSError):
        return (process / "cmdline").read_bytes()
    return b""


@dataclass
class Ended:
    status: int
    output: str
    # Whether a process that the command had started was still there, a while after it.
    lingered: bool

    @property
    def killed(self):
        return self.status == -signal.SIGKILL


class Command:
    """With `fatal_write`, it is killed just before that write to the store, counted from 1."""

    def __init__(self, home, now, arguments, fatal_write=0, file_size_limit=None):
        environment = {"SCRAPEGATE_HOME": str(home), "SCRAPEGATE_NOW": now, "SCRAPEGATE_WORKERS": "2"}
        self._output, theirs = _FORKS.Pipe(duplex=False)
        self.writes = _FORKS.RawValue("i")
        self._text, self._orphans = b"", {}
        self._process = _FORKS.Process(
            target=_serve, args=(arguments, environment, theirs, self.writes, fatal_write, file_size_limit)
        )
        self._process.start()
        theirs.close()

    def moments(self):
        """Yields the CPU seconds that it has used, every few milliseconds until it ends."""
        clock = (~self._process.pid << 3) | 2  # what clock_getcpuclockid gives
        with suppress(OSError):
            while self._process.is_alive():
                yield time.clock_gettime(clock)
                if not self._read(0.002):
                    return

    def children(self):
        """The command line of each process that it has started, by its folder in /proc."""
        found = {}
        with suppress(OSError):
            for listing in Path(f"/proc/{self._process.pid}/task").glob("*/children"):
                found |= {(each := Path("/proc", pid)): _words(each) for pid in listing.read_text().split()}
        return found

    def has_workers(self):
        return any(b"scrapegate.resources.parsing.pool" in words for words in self.children().values())

    def kill(self):
        self._orphans = self.children()
        self._process.kill()

    def _read(self, seconds):
        """False once every process that shares the command's output has gone."""
        if not select.select([self._output], [], [], seconds)[0]:
            return True
        chunk = os.read(self._output.fileno(), 65536)
        self._text += chunk
        return bool(chunk)

    def wait(self):
        while self._process.is_alive() and self._read(0.05):
            pass
        self._process.join()
        deadline = time.monotonic() + 30
        while (open_ := self._read(0.05) or any(map(_words, self._orphans))) and time.monotonic() < deadline:
            time.sleep(0.01)
        self._output.close()
        return Ended(self._process.exitcode, self._text.decode(errors="replace"), open_)

"""Progress bars for long work. They go to standard error, and only to a terminal."""

import sys
import threading
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Protocol

from scrapegate.pipeline_assets.cli.output import plain, printing
from scrapegate.pipeline_assets.stages.progress import TILES, Progress

if TYPE_CHECKING:
    from rich.console import RenderableType

_DRAW_SECONDS = 0.25


class _ShowBar(Protocol):
    def __call__(self, bar: Hashable, label: str, done: int, total: int, visible: bool) -> None: ...


@contextmanager
def _bars() -> Iterator[_ShowBar]:
    if not sys.stderr.isatty():
        yield lambda bar, label, done, total, visible: None
        return
    from rich import progress
    from rich.columns import Columns
    from rich.console import Console
    from rich.text import Text

    class Bars(progress.Progress):
        def get_renderables(self) -> Iterable["RenderableType"]:
            """More bars than the terminal has lines become columns of counts."""
            tasks = [each for each in self.tasks if each.visible]
            if len(tasks) < console.height:
                return super().get_renderables()
            counts = (
                f"{each.description.partition(': ')[0]} {each.completed}/{each.total}" for each in tasks
            )
            return [Columns(map(Text, counts), padding=(0, 2))]

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    console, ended = Console(stderr=True, soft_wrap=True), threading.Event()
    tasks: dict[Hashable, progress.TaskID] = {}
    with Bars(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty(), auto_refresh=False
    ) as bars:

        def show(bar: Hashable, label: str, done: int, total: int, visible: bool) -> None:
            if bar not in tasks:
                with printing:
                    tasks[bar] = bars.add_task(plain(label), visible=False)
            bars.update(tasks[bar], description=plain(label), completed=done, total=total, visible=visible)

        def keep_drawing() -> None:
            """Rich's own thread would draw while a line is printed, and could then erase it."""
            while not ended.wait(_DRAW_SECONDS):
                with printing:
                    bars.refresh()

        (drawing := threading.Thread(target=keep_drawing, daemon=True)).start()
        try:
            yield show
        finally:
            ended.set()
            drawing.join()


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yields `show(doing, done, total)`. A thread's reports whose `doing` starts with the same word share a bar."""
    with _bars() as show:
        yield partial(_show_work, show)


def _show_work(show: _ShowBar, doing: str, done: int, total: int) -> None:
    bar = doing if doing == TILES else (threading.get_ident(), doing.partition(" ")[0])
    show(bar, doing, done, total, done < total)


@contextmanager
def source_bars(names: Sequence[str]) -> Iterator[dict[str, Progress]]:
    """The `Progress` of each source of a command. One source gets all its bars, and several get a line each."""
    with _bars() as show:
        yield {
            name: _SourceLine(show, name) if len(set(names)) > 1 else partial(_show_work, show)
            for name in names
        }


class _SourceLine:
    """Sums up what each of a source's threads is doing, from the start of the command until its tiles have ended."""

    def __init__(self, show: _ShowBar, name: str) -> None:
        self._show, self._name, self._lock = show, name, threading.Lock()
        self._tiles = 0, 1
        self._work: dict[int, tuple[str, int, int]] = {}
        show(name, f"{name}: waiting", 0, 1, True)

    def __call__(self, doing: str, done: int, total: int) -> None:
        with self._lock:
            if doing == TILES:
                self._tiles = done, total
                self._work.pop(threading.get_ident(), None)
            else:
                self._work[threading.get_ident()] = doing, done, total
            (ended, tiles), work = self._tiles, list(self._work.values())
            labels, dones, totals = zip(*work or [("waiting", ended, tiles)], strict=True)
            parts = [labels[0] if len(labels) == 1 else f"{len(labels)} hosts"]
            parts += [f"{ended:,} of {tiles:,} tiles done"] if tiles > 1 else []
            self._show(
                self._name, f"{self._name}: {', '.join(parts)}", sum(dones), sum(totals), ended < tiles
            )

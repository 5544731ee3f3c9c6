"""How commands print. Scraped text is never read as markup or as terminal control codes."""

import io
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, BinaryIO, TextIO, cast

import msgspec
import typer

from scrapegate.wording import one_line, printable, printable_json

HELD = 3

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]

_GUTTER = "   "
_WIDEST = 100
_SHORTEST_NAME = 16
_WORD = re.compile(r"(?:See (?=http))?(?:`[^`]*`|\S)+")

# Threads hold it to print, which keeps a tile's lines together and the progress bars out of them.
printing = threading.RLock()


def plain(text: object) -> str:
    return printable(str(text))


def _if_terminal(stream: TextIO) -> TextIO | None:
    """Progress bars take the stream's place to print above themselves. Typer would go round them, and be erased."""
    return stream if stream and stream.isatty() else None


def say(text: object = "", colour: str | None = None, bold: bool = False) -> None:
    typer.secho(plain(text), _if_terminal(sys.stdout), fg=colour, bold=bold or None)


@contextmanager
def even_if_unread() -> Iterator[None]:
    """For output that accompanies work. If its reader has gone, as `head` does, the rest is dropped."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def line_width() -> int:
    """That of the terminal, up to what is comfortable to read. A pipe gets the latter."""
    return max(40, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns))


def wrapped(text: str, indent: int = 0, hanging: int = 2, width: int | None = None) -> list[str]:
    """`text` in lines that fit. No command or URL is broken, so that it can be copied."""
    lines: list[str] = []
    width = width or line_width()
    for word in _WORD.findall(one_line(text)):
        if lines and len(lines[-1]) + 1 + len(word) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(" " * (hanging if lines else indent) + word)
    return lines


def warn(text: object) -> None:
    typer.secho(plain(text), _if_terminal(sys.stderr), fg="red", err=True)


class _Terminal(io.RawIOBase):
    """Takes whole lines of JSON or CSV, and shows them without their control characters."""

    def __init__(self, is_json: bool) -> None:
        self._printable = printable_json if is_json else printable

    def write(self, lines: Any) -> int:
        sys.stdout.write(self._printable(lines.decode().replace("\r\n", "\n")))
        return len(lines)


def data_output(is_json: bool) -> BinaryIO:
    """Standard output, for data. A file or a pipe gets it exactly as it is."""
    sys.stdout.flush()
    return cast(BinaryIO, _Terminal(is_json)) if sys.stdout.isatty() else sys.stdout.buffer


def print_json(document: object) -> None:
    data_output(is_json=True).write(msgspec.json.encode(document) + b"\n")


def shortened(name: str, length: int) -> str:
    """A tile's name in at most `length` characters. Long names of one source tend to differ at the end."""
    if len(name) <= length:
        return name
    # It begins with a whole word, if one begins soon.
    return "…" + re.sub(r"^[^\W_]{0,8}[\W_]", "", name[-length:], count=1)[1 - length :]


def print_tile_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A table that begins with a source and a tile. Rather than fold, it gives up what every row repeats."""
    lines, room = _cells([headers, *rows]), _table_room()
    if _width(lines) > room and len({row[0] for row in rows}) == 1:
        lines = [line[1:] for line in lines]
    column = lines[0].index(headers[1])
    names = [line[column] for line in lines]
    length = max(_SHORTEST_NAME, max(map(len, names)) - (_width(lines) - room))
    while len({shortened(each, length) for each in names}) < len(set(names)):
        length += 1
    for line in lines:
        line[column] = shortened(line[column], length)
    print_table(lines[0], lines[1:], fold=False)


def _cells(rows: Iterable[Sequence[object]]) -> list[list[str]]:
    return [["-" if cell is None else plain(cell) for cell in row] for row in rows]


def _width(lines: list[list[str]]) -> int:
    return sum(max(map(len, column)) + len(_GUTTER) for column in zip(*lines, strict=True)) - len(_GUTTER)


def _table_room() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 200


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], fold: bool = True) -> None:
    """A cell that is None shows as a dash. Without `fold`, a line that is too long runs on."""
    lines = _cells([headers, *rows])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    width, room = _width(lines), _table_room()
    # Rich would take seconds over a source's 10,000 tiles, so it prints only tables that have to be folded
    # or that have characters of unknown width.
    text = "".join(map("".join, lines)).replace("…", "")
    if (fold and width > room) or not (text.isascii() and text.isprintable()):
        _print_folded(lines[0], lines[1:], room)
        return
    head, *body = (_GUTTER.join(map(str.ljust, line, widths)).rstrip() for line in lines)
    typer.echo("\n".join([typer.style(head, bold=True), "─" * min(width, room), *body]))


def _print_folded(headers: list[str], rows: list[list[str]], width: int) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(header), overflow="fold") for header in headers]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=width).print(table)

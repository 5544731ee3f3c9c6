"""How commands print. Scraped text is never read as markup or as terminal control codes."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import msgspec
import typer

HELD = 3

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def say(text: object = "", colour: str | None = None) -> None:
    typer.secho(plain(text), fg=colour)


def warn(text: object) -> None:
    typer.secho(plain(text), fg="red", err=True)


def print_json(document: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A cell that is None shows as a dash."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [Column(Text(plain(header)), overflow="fold") for header in headers]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("-" if cell is None else plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)

"""The entry point: finds the command, and turns errors into sentences and exit statuses."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module

import typer

from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.cli.imports import lasting_imports
from scrapegate.pipeline_assets.cli.output import warn

# Each command is the function or Typer group of that name in a module of this package.
COMMANDS = {
    "demo": "demo:demo",
    "init": "init:init",
    "new": "new:new",
    "ui": "ui:ui",
    "worker": "worker:worker",
    "extract": "extract:extract",
    "run": "run:run",
    "reparse": "run:reparse",
    "status": "status:status",
    "explain": "explain:explain",
    "report": "report:report",
    "accept": "review:accept",
    "approve": "review:approve",
    "retire": "lifecycle:retire",
    "rename": "lifecycle:rename",
    "trust-clock": "lifecycle:trust_clock",
    "alerts": "alerts:alerts",
    "deliver": "deliver:deliver",
    "export": "export:export",
    "import": "importing:import_",
    "sql": "sql:sql",
    "rebuild": "sql:rebuild",
    "fixture": "fixture:fixture",
    "backtest": "backtest:backtest",
    "verify": "upkeep:verify",
    "prune": "upkeep:prune",
    "suggest": "suggest:suggest",
    "diff": "diff:diff",
}
# These copy stored tables to a temporary folder, which SIGTERM would by default leave behind.
_USE_TEMPORARY_FILES = {"new", "deliver", "export", "sql", "explain", "diff", "fixture"}


def build_app(wanted: str | None = None) -> typer.Typer:
    """All commands, or only the `wanted` one, so that a call imports no more than it uses."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def scrapegate() -> None:
        """A scraping pipeline that fails loudly.

        Exit status: 0 all is well, 3 something is held, 2 the call or a source file is wrong, 1 anything else.
        """

    for name, place in COMMANDS.items():
        if name == wanted or wanted not in COMMANDS:
            module, _, attribute = place.partition(":")
            command = getattr(import_module(f"scrapegate.pipeline_assets.cli.{module}"), attribute)
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name)
            else:
                app.command(name)(command)
    return app


def _allow_any_text() -> None:
    """In an ASCII locale, starts again in Python's UTF-8 mode, which covers arguments, paths and child processes.

    Any other locale is respected, and a character that it lacks is printed as an escape.
    """
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        _allow_any_text()
        # Imports and large tiles make objects that stay, and looking through them for cycles finds none.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)  # Nor need they be searched when the process ends.
        if _USE_TEMPORARY_FILES.intersection(arguments[:1]):
            signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with lasting_imports():
            app = build_app(arguments[0] if arguments else None)
        app(arguments, prog_name="scrapegate")
    except ScrapegateError as error:
        warn(error)
        sys.exit(error.exit_status)
    except OSError as error:
        warn(error)
        sys.exit(1)
    except KeyboardInterrupt:
        # Typer does the same, but only once the command has been imported.
        sys.exit(128 + signal.SIGINT)

"""`scrapegate new`: from one URL to a source file and its first fixtures."""

import math
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.options import Examples
from scrapegate.pipeline_assets.cli.output import (
    HELD,
    AsJson,
    print_json,
    print_table,
    say,
    shortened,
    wrapped,
)
from scrapegate.pipeline_assets.cli.progress import progress_bars
from scrapegate.resources.project import Project
from scrapegate.wording import command, counted, listed, one_line, truncated

if TYPE_CHECKING:
    from scrapegate.pipeline_assets.repair.new_source import NewSource

_ROWS_SHOWN, _COLUMNS_SHOWN, _CELL_LENGTH = 5, 6, 32


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The source's name, such as shop.")],
    url: Annotated[
        str, typer.Argument(metavar="URL", help="A listing, a table, a feed, a JSON API or a sitemap.")
    ],
    examples: Examples = None,
    questions: Annotated[
        list[str] | None,
        typer.Option(
            "--ask",
            metavar="FIELD[:TYPE]=DESCRIPTION",
            help="A field for a language model to find on a few pages, as 'price=the price to pay'. Can be repeated.",
        ),
    ] = None,
    model_url: Annotated[
        str, typer.Option(metavar="URL", help="For --ask: an OpenAI-compatible endpoint.")
    ] = "",
    model_name: Annotated[str, typer.Option(metavar="NAME", help="For --ask: the model there.")] = "",
    model_key_variable: Annotated[
        str, typer.Option(metavar="VARIABLE", help="For --ask: the environment variable that holds its key.")
    ] = "",
    requests_per_minute: Annotated[
        float, typer.Option(metavar="N", help="The rate of requests, now and in the file.")
    ] = 60,
    browser: Annotated[bool, typer.Option("--browser", help="Render pages, for JavaScript sites.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the file, and write nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write sources/NAME.yaml from a listing and a few of its pages. Nothing is overwritten."""
    from scrapegate.drafting.draft import Draft
    from scrapegate.drafting.start import start_of
    from scrapegate.pipeline_assets.repair.new_source import check_name, draft_source, save_source
    from scrapegate.repair.suggest.examples import parse_examples

    project = Project.current()
    check_name(project, name, may_exist=dry_run)
    if not 0 < requests_per_minute < math.inf:
        raise UsageError("--requests-per-minute takes a number above 0, such as 30.")
    rate = int(requests_per_minute) if requests_per_minute % 1 == 0 else requests_per_minute
    base = Draft({"politeness": {"requests_per_minute": rate}} | ({"render": "browser"} if browser else {}))
    base |= Draft(_model_section(questions or [], model_url, model_name, model_key_variable))
    start, values, described = (
        start_of(name, url),
        parse_examples(examples or []),
        parse_examples(questions or []),
    )
    with progress_bars() as show:
        drafted = draft_source(project, name, start, base, values, described, show)
    written = [] if dry_run else save_source(project, drafted)
    if as_json:
        _print_as_json(drafted, written)
    else:
        _print_sample(drafted)
        _print_outcome(drafted, written)
    if drafted.trial.why_held:
        raise typer.Exit(HELD)


def _model_section(questions: list[str], url: str, name: str, key_variable: str) -> dict[str, dict[str, str]]:
    """The settings that the options for a model stand for. There are none without those options."""
    if not (questions or url or name or key_variable):
        return {}
    if not (questions and url and name and all(each.partition("=")[2].strip() for each in questions)):
        raise UsageError(
            "A model takes three options, like --ask 'price=the price to pay' "
            "--model-url http://localhost:11434/v1 --model-name qwen2.5:7b."
        )
    if key_variable and not os.environ.get(key_variable):
        raise UsageError(
            "--model-key-variable takes the name of an environment variable that is set, not the key."
        )
    return {
        "model": {"url": url, "name": name} | ({"api_key": f"${{{key_variable}}}"} if key_variable else {})
    }


def _print_as_json(drafted: "NewSource", written: list[Path]) -> None:
    trial = drafted.trial
    print_json(
        {
            "source": trial.source.name,
            "file": str(written[0]) if written else None,
            "fixtures": list(map(str, written[1:])),
            "requests": drafted.requests,
            "items": len(trial.crawled.items),
            "total": trial.crawled.total,
            "rows": trial.records(_ROWS_SHOWN),
            "doubts": drafted.doubts,
            "yaml": drafted.text,
        }
    )


def _print_sample(drafted: "NewSource") -> None:
    trial = drafted.trial
    crawled, fields = trial.crawled, trial.source.fields
    pages = f"{'' if trial.saw_every_page else 'the first '}{counted(len(crawled.pages), 'listing page')}"
    total = "" if crawled.total is None else f" The site states {crawled.total:,}."
    requests = counted(drafted.requests, "request")
    say(f"Found {counted(len(crawled.items), 'item')} on {pages}, in {requests}.{total}\n")
    shown, others = list(fields)[:_COLUMNS_SHOWN], list(fields)[_COLUMNS_SHOWN:]
    rows = trial.records(_ROWS_SHOWN)
    print_table(shown, [[_cell(row[name], fields[name].type_name) for name in shown] for row in rows])
    more = f" The other fields are {listed(others, 20)}." if others else ""
    say("\n" + "\n".join(wrapped(f"The key is {', '.join(trial.source.key)}.{more}", hanging=0)))


def _print_outcome(drafted: "NewSource", written: list[Path]) -> None:
    if not written:
        say(f"\n{drafted.text}")  # which ends with the doubts
        return
    if drafted.doubts:
        say("\nUnsure:", "yellow")
        say("\n".join(line for doubt in drafted.doubts for line in wrapped(f"- {doubt}", 2, 4)))
    here = Path.cwd()
    file, *fixtures = (each.relative_to(here) if each.is_relative_to(here) else each for each in written)
    say(f"\nWrote {file}, and {counted(len(fixtures), 'fixture')} in {fixtures[0].parent}.")
    if drafted.trial.why_held:
        say("As it is, it will probably publish nothing. Mend the first point under Unsure.", "red")
    else:
        say(f"Next: check the rows above against the site, then {command('run', drafted.trial.source.name)}.")


def _cell(value: str | None, type_name: str) -> str | None:
    """URLs differ at their ends, and other texts at their beginnings. A price of 12.5 is shown as 12.50."""
    if value and type_name == "money":
        return re.sub(r"(?<=\.\d)(?!\d)", "0", value)
    return value and (shortened if value.startswith("http") else truncated)(one_line(value), _CELL_LENGTH)

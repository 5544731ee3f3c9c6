"""`scrapegate extract`: saved pages through a source file."""

import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from scrapegate.errors import UnreadablePage, UsageError
from scrapegate.extraction.results import FieldResult
from scrapegate.page.response import Page
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, print_table, say, warn
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.values.types import field_type
from scrapegate.wording import counted, truncated

if TYPE_CHECKING:
    from scrapegate.extraction.tracing import AnchorTrace

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A source's name, a preset such as product, or a YAML file.")
]
UrlOption = Annotated[
    str, typer.Option("--url", help="Where the page was saved from, for links and url anchors.")
]
FetchedAtOption = Annotated[
    str | None,
    typer.Option("--fetched-at", help="When it was saved (ISO 8601), for relative dates. Default: now."),
]
KindOption = Annotated[
    Literal["listing", "detail"] | None,
    typer.Option("--as", help="Which kind of page it is, for a source that reads fields from both."),
]

_PAGE_SUFFIXES = (
    ".html",
    ".htm",
    ".xhtml",
    ".xml",
    ".json",
    ".gz",
    ".csv",
    ".tsv",
    ".xlsx",
    ".xls",
    ".xlsb",
    ".ods",
)
_MANY_FILES = 20
_CELL_LENGTH = 200


def extract(
    source_name: SourceArgument,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Pages, plain or gzipped, or folders of them.")
    ],
    url: UrlOption = "",
    fetched_at: FetchedAtOption = None,
    kind: KindOption = None,
    why: Annotated[bool, typer.Option("--why", help="Show what every anchor matched.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read saved pages with a source file. Nothing is fetched or stored, but `model` anchors ask their model."""
    from scrapegate.extraction.records import read_given, read_page
    from scrapegate.extraction.tracing import trace, trace_model
    from scrapegate.page.templates import Templates
    from scrapegate.resources.parsing.saved_pages import ask_for, find_source, read_body
    from scrapegate.source.items import in_no_item

    source = find_source(project := Project.current(), source_name)
    ask = ask_for(project, source)
    moment, templates, unread = fetch_time(fetched_at), Templates(), False
    gaps: list[str] = []
    for path in _with_progress([page for each in files for page in _pages_in(each)]):
        try:
            is_given = _holds_rows(source, path)
            page = Page(
                path.read_bytes() if is_given else read_body(path), checked_url(url), fetched_at=moment
            )
            reading = read_given(source, page) if is_given else read_page(source, page, kind, ask=ask)
        except (UsageError, UnreadablePage) as error:
            warn(error if isinstance(error, UsageError) else f"{_shown(path)} cannot be read: {error}.")
            unread = True
            continue
        template = templates.assign(reading.fingerprint)
        is_listing = reading.kind == "listing"
        items = source.listing.items if source.listing and is_listing else source.detail_items
        traces = trace(source, page, items, is_detail=not is_listing) if why and not is_given else None
        for name, spec in source.asked_fields.items():
            if traces and reading.records and spec.asked:
                traces[name].append(trace_model(spec.asked, reading.records[0][name]))
            gaps += [
                each[name].note
                for each in reading.records
                if each[name].status == "blocked" and each[name].anchor
            ]
        if not reading.records:
            setting = "items" if is_listing else "detail_items"
            warn(f"{_shown(path)}: {'it has no rows' if is_given else f'listing.{setting} matched nothing'}.")
        elif source.detail_items and not (is_listing or is_given or as_json):
            for name, spec in source.read_fields.items():
                if spec.is_of_detail_item and all(each[name].status == "missing" for each in reading.records):
                    warn(f"{_shown(path)}: {in_no_item(name)}")
        # A listing's item is not yet the whole record if it has a detail page.
        is_whole = is_given or not (is_listing and source.listing and source.listing.has_detail_pages)
        excluded = {at: each for at, each in enumerate(reading.exclusions) if each and is_whole}
        if as_json:
            for at, record in enumerate(reading.records):
                fields = {name: result.as_json() for name, result in record.items()}
                line: dict[str, Any] = {"file": _shown(path), "template": template, "fields": fields}
                if why_not := excluded.get(at):
                    line |= {"fate": why_not.status, "reason": why_not.reason, "detail": why_not.detail}
                print_json(line | ({"why": traces} if traces and at == 0 else {}))
        elif reading.records:
            say(f"{_shown(path)}  (template {template})", "cyan")
            print_records(reading.records)
            for at, each in excluded.items():
                say(
                    f"{f'#{at + 1}' if reading.records[1:] else 'The record'} would be {each.status}. {each.detail}"
                )
            if traces:
                _print_traces(traces, "the first item" if items else "the page")
            say()
    if gaps:
        warn(f"For {counted(len(gaps), 'value')}, {gaps[0]}")
    if unread or gaps:
        raise typer.Exit(UsageError.exit_status if unread else 1)


def _holds_rows(source: Source, path: Path) -> bool:
    """Whether this is a file for `run --rows`, and no page."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    reads_columns = any(each.kind == "column" for spec in source.fields.values() for each in spec.anchors)
    is_table = (
        suffix in (".json", ".csv", ".tsv", ".xlsx", ".xls", ".ods") and reads_columns and not source.listing
    )
    return path.is_file() and (is_table or suffix in (".jsonl", ".jl", ".ndjson", ".parquet"))


def fetch_time(given: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(given) if given else clock.now().replace(microsecond=0)
    except ValueError:
        raise UsageError(f"--fetched-at is {given!r}. Write it like 2026-11-09T03:00:00Z.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def checked_url(url: str) -> str:
    if url and not url.lower().startswith(("http://", "https://")):
        raise typer.BadParameter("write it in full, as https://HOST/PATH.", param_hint="--url")
    return url


def print_records(records: list[dict[str, FieldResult]]) -> None:
    """One record as a row for each field, and several as a row for each record."""
    if len(records) == 1:
        rows = [
            (name, _value(each), each.status, each.tier, each.agreement, _remark(each))
            for name, each in records[0].items()
        ]
        print_table(("field", "value", "status", "tier", "agreement", "note"), rows)
    elif records:
        cells = [[_value(each) or f"- {each.status}" for each in record.values()] for record in records]
        print_table(("#", *records[0]), [(at, *row) for at, row in enumerate(cells, 1)])


def _value(result: FieldResult) -> str | None:
    if result.text is None:
        return None
    unit = result.unit
    if field_type(result.type).element.is_temporal:  # a known offset is already in the text
        unit = "(unknown zone)" if unit == "unknown" else None
    return f"{_cut(result.text)} {unit or ''}".rstrip()


def _remark(result: FieldResult) -> str:
    unsaid = [repr(each) for each in result.candidates if each not in result.note]
    return _cut(" ".join([result.note, f"({', '.join(unsaid)})" if unsaid else ""]).strip())


def _cut(text: str) -> str:
    return truncated(text, _CELL_LENGTH)


def _print_traces(traces: dict[str, list["AnchorTrace"]], place: str) -> None:
    say(f"\nWhat each anchor matched in {place}. A * marks the one that decided its side.")
    for name, anchors in traces.items():
        say(name, "cyan")
        for each in anchors:
            note = f": {each.note}" if each.note else ""
            say(f"  {'*' if each.used else ' '} {each.anchor}  (tier {each.tier}, {each.side}){note}")
            for match in each.matches:
                element = f" in {match.element}" if match.element else ""
                say(f"        {_cut(match.raw)!r}{element} -> {_cut(match.outcome)}")


def _pages_in(path: Path) -> list[Path]:
    """The pages in a folder, or else the path itself. An empty folder is then reported as unreadable."""
    inside = path.rglob("*") if path.is_dir() else ()
    return sorted(each for each in inside if each.suffix.lower() in _PAGE_SUFFIXES and each.is_file()) or [
        path
    ]


def _shown(path: Path) -> str:
    """The path as printable text, since a file's name need not be valid Unicode."""
    return str(path).encode(errors="replace").decode()


def _with_progress(paths: list[Path]) -> Iterable[Path]:
    """Shows a progress bar for many files, unless the results themselves go to the terminal."""
    if len(paths) < _MANY_FILES or sys.stdout.isatty() or not sys.stderr.isatty():
        yield from paths
        return
    with typer.progressbar(paths, label="Reading", show_pos=True, file=sys.stderr) as bar:
        yield from bar

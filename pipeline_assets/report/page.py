"""The HTML. Jinja escapes all text, the script writes only text nodes, and the page's policy allows nothing else."""

import base64
import hashlib
import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from importlib.resources import files
from os.path import commonprefix
from typing import Any
from urllib.parse import quote

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scrapegate.checks.structs.phrases import call, how_to_approve, percent
from scrapegate.config.credentials import without_credentials
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.report import words
from scrapegate.pipeline_assets.report.sources import SourceReport, causes
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.wording import counted, listed, one_line, printable, truncated

# The list of sources shows the verdicts of this many days.
_RECENT_DAYS = 14
# Scraped text is in quotes, and any backticks in it are its own.
_QUOTED_OR_CODE = re.compile(r"""(?<!\w)(['"])(?:\\.|[^\\])*?\1|`([^`]+)`""")


def render(project: Project, sources: Sequence[SourceReport]) -> str:
    def shown(text: str) -> str:
        """A report gets shared, so it shows neither credentials nor the project's path."""
        return printable(without_credentials(text).replace(f"{project.home}/", ""))

    style, script = _assets("page.css", "charts.css"), _assets("charts.js", "tiles.js", "page.js")
    now = clock.now()
    today = max((each.today for each in sources), default=now.date())
    return (
        templates(shown)
        .get_template("page.html")
        .render(
            project=project.home.name,
            now=now,
            machine_time=now - clock.shift(),
            recent_days=[today - timedelta(age) for age in reversed(range(_RECENT_DAYS))],
            sources=sources,
            reports={each.name: each for each in sources},
            # In the order of `status`, so that both take the same tile as an example.
            groups=causes(each.health for each in sorted(sources, key=lambda each: each.name)),
            style=Markup(style),
            script=Markup(script),
            policy=Markup(
                f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
                "base-uri 'none'; form-action 'none'"
            ),
        )
    )


def templates(shown: Callable[[str], str]) -> Environment:
    """`shown` is applied to every text before it is escaped."""

    def embedded(data: dict[str, Any]) -> Markup:
        notes = [(state, _prose_and_code(shown(reason))) for state, reason in data["notes"]]
        return Markup(msgspec.json.encode(data | {"notes": notes}).decode().replace("<", "\\u003c"))

    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: shown(value) if type(value) is str else value,
    )
    environment.globals |= {
        "anchor": lambda *names: "#" + "/".join(quote(each, safe="") for each in names),
        "command": call,
        "how_to_approve": how_to_approve,
        "meanings": words.MEANINGS,
    }
    environment.filters |= {
        "counted": counted,
        "clipped": lambda text, length: truncated(one_line(shown(text)), length),
        "embedded": embedded,
        "listed": listed,
        "number": "{:,}".format,
        "percent": percent,
        "place": "{:.2%}".format,
        "prose_and_code": lambda text: _prose_and_code(shown(text)),
        "shared_start": _shared_start,
        "short_date": "{0.day} {0:%b}".format,
        "tone": words.tone,
    }
    environment.tests["behind"] = _is_behind
    environment.tests["lacking_rows"] = lambda tile: (
        tile.published_day is None or bool(tile.concerns.keys() & {TileState.SHORT, TileState.EMPTY})
    )
    environment.tests["web_address"] = lambda url: bool(re.match(r"https?://[^\s/]", url, re.IGNORECASE))
    return environment


def _is_behind(tile: TileHealth) -> bool:
    """Whether newer rows should have taken the place of the published ones."""
    is_due = tile.concerns.keys() & {TileState.STALE, TileState.LATE, TileState.OLD}
    return bool(tile.age_days and (is_due or tile.verdict.is_failure))


def _prose_and_code(message: str) -> list[str]:
    """The parts of a message, which alternate between prose and what it has in backticks."""
    parts, start = [], 0
    for found in _QUOTED_OR_CODE.finditer(message):
        if found[2]:
            parts += [message[start : found.start()], found[2]]
            start = found.end()
    return [*parts, message[start:]]


def _shared_start(names: Sequence[str]) -> int:
    """The length of the whole words that all `names` start with, if they are long enough to hide the difference."""
    shared = re.sub(r"[^\W_]*$", "", commonprefix(names))  # noqa: RUF071
    return len(shared) if names[1:] and len(shared) >= 8 else 0


def _assets(*names: str) -> str:
    return "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

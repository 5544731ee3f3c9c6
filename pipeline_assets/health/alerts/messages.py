"""Words all that one target has yet to be sent as one message of bounded length."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from scrapegate.pipeline_assets.health.alerts.state import Alert, AlertKind, SentAlert
from scrapegate.resources.alerts.sending import Message
from scrapegate.wording import command, counted, listed, one_line, truncated

# In characters, for the paragraphs that give reasons and for the lines that only give names.
_DETAIL_BUDGET = 2_400
_NAMES_BUDGET = 1_000
_LONGEST_REASON = 400
_LONGEST_NAME = 40
_NAMES_SHOWN = 12

_HAPPENED = {
    AlertKind.BROKEN: "the source file does not load",
    AlertKind.UNREADABLE: "stored data cannot be read",
    AlertKind.FAILED: "a run crashed",
    AlertKind.MISSED: "a run never started",
    AlertKind.UNDISCOVERED: "the discovery of tiles failed",
    AlertKind.UNDELIVERED: "a delivery failed",
    AlertKind.NOTICE: "an earlier run was lost",
}
# What is said of a tile, where that is not its kind of alert.
_OF_A_TILE = {AlertKind.NOTICE: "published with rows missing"}
_RECOVERED = {
    AlertKind.BROKEN: "the source file loads again",
    AlertKind.UNREADABLE: "stored data can be read again",
    AlertKind.FAILED: "a run has finished again",
    AlertKind.MISSED: "runs have started again",
    AlertKind.UNDISCOVERED: "its tiles are discovered again",
    AlertKind.UNDELIVERED: "its warehouse is up to date again",
}


@dataclass
class Unsent:
    """What one target has yet to be sent about one source."""

    alerts: list[Alert]
    recovered: list[SentAlert]

    def __bool__(self) -> bool:
        return bool(self.alerts or self.recovered)


def span(first: date, last: date) -> str:
    return f"{first} to {last}" if first < last else str(first)


def clipped(text: str) -> str:
    """A reason as one short line, so that a page cannot add lines of its own to a message."""
    return truncated(one_line(text), _LONGEST_REASON)


def not_sent(target: str, reason: str) -> str:
    return f"An alert could not be sent to {target}: {reason}"


def compose(unsent: Mapping[str, Unsent]) -> Message:
    """`unsent` is by source. Alerts are explained while there is room, and the rest are only named."""
    alerts = [(source, each) for source in unsent for each in unsent[source].alerts]
    recovered = [line for source in unsent for line in _recoveries(source, unsent[source].recovered)]
    paragraphs, unexplained = _explained(alerts)
    names = [_named(source, kind, tiles) for (source, kind), tiles in unexplained.items()]
    paragraphs += [_within_budget(lines) for lines in (names, recovered) if lines]
    if alerts:
        status = command("status") if len(unsent) > 1 else command("status", *unsent)
        paragraphs.append(f"See it all: {status}")
    counts = Counter((each.kind, bool(each.tile)) for _, each in alerts)
    happened = [
        f"{counted(count, 'tile')} {_OF_A_TILE.get(kind, kind)}" if of_tiles else _HAPPENED[kind]
        for (kind, of_tiles), count in counts.items()
    ]
    if recovered:
        happened.append("recovered")
    where = counted(len(unsent), "source") if len(unsent) > 1 else next(iter(unsent))
    title, body = f"scrapegate, {where}: {', '.join(happened)}", "\n\n".join(paragraphs)
    if any(each.kind is not AlertKind.NOTICE for _, each in alerts):
        return Message(title, body, "failure")
    return Message(title, body, "warning" if alerts else "success")


def _explained(alerts: list[tuple[str, Alert]]) -> tuple[list[str], dict[tuple[str, AlertKind], list[str]]]:
    """The paragraphs that fit, and the tiles that are left over. Each cause comes once before any comes twice."""
    seen: Counter[frozenset[str]] = Counter()
    ranked = []
    for source, each in alerts:
        ranked.append((seen[each.causes], list(AlertKind).index(each.kind), source, each))
        seen[each.causes] += 1
    paragraphs: list[str] = []
    left: dict[tuple[str, AlertKind], list[str]] = {}
    room = _DETAIL_BUDGET
    for *_, source, each in sorted(ranked, key=lambda entry: entry[:2]):
        place = f"{source}, tile {each.tile}, {each.day}: {_OF_A_TILE.get(each.kind, each.kind)}"
        paragraph = "\n".join([place if each.tile else f"{source}: {_HAPPENED[each.kind]}", *each.reasons])
        if len(paragraph) <= room or not paragraphs:
            paragraphs.append(paragraph)
            room -= len(paragraph)
        else:
            left.setdefault((source, each.kind), []).append(each.tile)
    return paragraphs, left


def _named(source: str, kind: AlertKind, tiles: Sequence[str]) -> str:
    if not tiles[0]:
        return f"{source}: {_HAPPENED[kind]}."
    return f"{source}, also {_OF_A_TILE.get(kind, kind)}: {_listed(tiles)}."


def _recoveries(source: str, closed: Sequence[SentAlert]) -> list[str]:
    lines = [f"{source} recovered: {_RECOVERED[each.kind]}." for each in closed if not each.tile]
    if tiles := [each.tile for each in closed if each.tile]:
        lines.append(f"{source} recovered: {_listed(tiles)} published again.")
    return lines


def _listed(tiles: Sequence[str]) -> str:
    names = listed([truncated(one_line(tile), _LONGEST_NAME) for tile in tiles], _NAMES_SHOWN)
    return f"tiles {names}" if len(tiles) > 1 else f"tile {names}"


def _within_budget(lines: list[str]) -> str:
    room = _NAMES_BUDGET
    for index, line in enumerate(lines):
        room -= len(line)
        if room < 0:
            return "\n".join([*lines[:index], f"And {len(lines) - index:,} more."])
    return "\n".join(lines)

"""The screen of `status`: what needs a person, by cause, and then the rest in as much detail as there is room for."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from scrapegate.checks.structs.phrases import advice_text
from scrapegate.pipeline_assets.cli.launching import colour_of
from scrapegate.pipeline_assets.cli.output import line_width, print_tile_table, say, shortened, wrapped
from scrapegate.pipeline_assets.health.groups import CauseGroup, group_by_cause
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.wording import command, counted, listed

SCREEN_LINES = 40
# A project with no more tiles and sources than this is shown in full, even if that takes more than a screen.
_ALWAYS_IN_FULL = 8
_ALWAYS_EXPLAINED = 3
_LONGEST_NAME = 24
_MOST_NAMES = 16
# Each group has one step. Accepting is the alternative to most, so it is said once.
_OR_ACCEPT = 'To publish a held change that is real: `scrapegate accept --cause NAME --reason "..."`.'


class Detail(IntEnum):
    HEADING = 0
    SENTENCE = 1
    BRIEF = 2  # with the next step
    FULL = 3  # with the evidence
    NAMES = 4  # with the names of the tiles
    EVERY_TILE = 5  # with a sentence for every tile


def print_status(sources: Sequence[SourceHealth], detail: Detail | None, is_whole: bool = True) -> None:
    """With no `detail`, it fits one screen. `is_whole` is false if `sources` have only some of their tiles."""
    tiles = [tile for each in sources if not each.error for tile in each.tiles]
    groups = group_by_cause(sources)
    headline = wrapped(_headline(sources, groups)) if is_whole else []
    alternative = wrapped(_OR_ACCEPT) if any(each.accept for each in groups) else []
    if detail is None:
        room = SCREEN_LINES - len(headline) - len(alternative) - 2
        # The table has a heading and a rule.
        fits = sum(_height(each, Detail.NAMES) for each in groups) + len(tiles) + 2 <= room
        detail = Detail.NAMES if fits or len(tiles) + len(sources) <= _ALWAYS_IN_FULL else None
    if detail is None:
        closing = _closing(sources)
        details = _fitted(groups, room - len(closing))
        if left_out := groups[len(details) :]:
            states = ", ".join(dict.fromkeys(each.state.label for each in left_out))
            closing = [*wrapped(f"And {counted(len(left_out), 'more cause')}: {states}."), *closing]
    else:
        details, closing = [detail] * len(groups), []
    for line in headline:
        say(line, bold=True)
    for index, (group, own) in enumerate(zip(groups, details, strict=False)):
        if (index or headline) and (own >= Detail.FULL or not index or details[index - 1] >= Detail.FULL):
            say()
        _print_group(group, own)
    if closing or alternative:
        say("\n".join(["", *alternative, *closing]))
    if tiles and not closing:
        say()
        _print_tiles(tiles)


def _headline(sources: Sequence[SourceHealth], groups: Sequence[CauseGroup]) -> str:
    total = sum(len(each.live_tiles) for each in sources)
    counts: Counter[TileState] = Counter()
    undelivered = sum(bool(tile.undelivered) for group in groups for tile in group.tiles)
    for group in groups:
        if not any(tile.undelivered for tile in group.tiles):
            counts[group.state] += len(group.tiles or group.sources)
    nouns = {TileState.BROKEN: "source"}
    first_tiles = next((state for state in counts if state not in nouns), None)
    parts = [
        f"{counted(count, nouns.get(state, 'tile')) if state in (*nouns, first_tiles) else count} {state.label}"
        for state, count in counts.items()
    ]
    if undelivered:
        parts.append(f"{counted(undelivered, 'table')} not delivered")
    needy = sum(each.state.needs_person for each in sources)
    found = ", ".join(parts) or f"{counted(total, 'tile')} published and up to date"
    if day := next((each.day for each in sources if each.day), None):
        return f"On {day}: {found}."
    if not needy:
        return f"Nothing {'is held, but note' if parts else 'needs you'}: {found}."
    who = sources[0].name if len(sources) == 1 else f"{needy} of {counted(len(sources), 'source')}"
    return f"{who} {'needs' if needy == 1 else 'need'} you: {found}."


def _closing(sources: Sequence[SourceHealth]) -> list[str]:
    """Sums up what is fine, and says how to see what the screen leaves out."""
    fine = [
        tile
        for each in sources
        if not each.error
        for tile in each.live_tiles
        if tile.state is TileState.PUBLISHED
    ]
    whole = sum(each.state is TileState.PUBLISHED for each in sources)
    rows = counted(sum(tile.published_rows or 0 for tile in fine), "row")
    said = f"Fine: {counted(len(fine), 'tile')} with {rows}"
    said += f", including all of {counted(whole, 'source')}." if whole and len(sources) > 1 else "."
    if earlier := sum(bool(tile.held_days) for tile in fine):
        said += f" {earlier:,} had a hold earlier."
    more = f"For more: {command('status', 'SOURCE')}, or with `--cause NAME` or `--all`."
    return [*(wrapped(said) if fine else []), *wrapped(more)]


def _height(group: CauseGroup, detail: Detail) -> int:
    """The terminal folds a command that is longer than a line. A group with its evidence stands apart."""
    lines = [*_heading(group), *_body(group, detail)]
    return sum(-(-len(line) // line_width()) for line in lines) + (detail >= Detail.FULL)


def _fitted(groups: Sequence[CauseGroup], room: int) -> list[Detail]:
    """How much to say of each group that there is `room` for. The gravest few are explained however many there are."""
    details: list[Detail] = []
    for index, group in enumerate(groups):
        least = Detail.BRIEF if index < _ALWAYS_EXPLAINED else Detail.HEADING
        # It may take two lines to say what is left out.
        if _height(group, least) > room - 2 * (index < len(groups) - 1):
            return details
        room -= _height(group, least)
        details.append(least)
    # One line sets the last group that has its evidence apart from the next.
    for detail, spare in (Detail.SENTENCE, 0), (Detail.BRIEF, 0), (Detail.FULL, 1), (Detail.NAMES, 1):
        for index, group in enumerate(groups):
            if details[index] >= detail:
                continue
            cost = _height(group, detail) - _height(group, details[index])
            if cost <= room - spare:
                room, details[index] = room - cost, detail
            elif detail >= Detail.FULL:
                return details
        if min(details, default=detail) < detail:
            break
    return details


def _print_group(group: CauseGroup, detail: Detail) -> None:
    for line in _heading(group):
        say(line, colour_of(group.state), bold=True)
    for line in _body(group, detail):
        say(line)


def _heading(group: CauseGroup) -> list[str]:
    """The state, the cause, and as many of the tiles as fit on the line."""
    start, tiles = f"{group.state.label} ({group.cause}): ", group.tiles
    if not tiles:
        count, names = "", group.sources
    elif len(tiles) == 1:
        return wrapped(f"{start}{tiles[0].source} {tiles[0].tile}", hanging=4)
    elif len(group.sources) == 1:
        count, names = (
            f"{len(tiles):,} tiles of {group.sources[0]}",
            [shortened(each.tile, _LONGEST_NAME) for each in tiles],
        )
    else:
        sizes = Counter(each.source for each in tiles)
        count, names = f"{len(tiles):,} tiles", [f"{source} ({size:,})" for source, size in sizes.items()]
    joint = "" if not count else " of " if group.sources[1:] else ": "
    for most in range(min(len(names), _MOST_NAMES), 0, -1):
        if len(line := f"{start}{count}{joint}{listed(names, most)}") <= line_width():
            return [line]
    fewest = f"{count} of {len(names):,} sources" if count and group.sources[1:] else count
    return wrapped(f"{start}{fewest or listed(names, 1)}", hanging=4)


def _body(group: CauseGroup, detail: Detail) -> list[str]:
    if detail is Detail.HEADING:
        return []
    # The mistake in a file says more than the sentence that there is one.
    said = _of_tiles(group, detail) if group.tiles else group.reasons[0].evidence.splitlines()
    said = said if detail >= Detail.FULL else said[:1]
    step = advice_text(group.step) if detail >= Detail.BRIEF else ""
    return [line for text in (*said, step) for line in wrapped(text, 2, 4)]


def _of_tiles(group: CauseGroup, detail: Detail) -> list[str]:
    """The first tile's sentence and evidence, then the other tiles, then what stays published."""
    first, *others = tiles = group.tiles
    # A tile on its own also shows its lesser reasons.
    shown = group.reasons if others else [*group.reasons, *first.reasons]
    said = list(dict.fromkeys(line for each in shown for line in each.lines))
    do_differ = any(each.main_reasons[0].sentence != said[0] for each in others)
    if do_differ:
        said[0] = f"{_place(group, first, _LONGEST_NAME)}: {said[0]}"
    if do_differ and detail is Detail.EVERY_TILE:
        said += [f"{_place(group, each)}: {each.main_reasons[0].sentence}" for each in others]
    elif others and detail >= Detail.NAMES and not _heading(group)[-1].endswith(f", {others[-1].tile}"):
        said.append(
            f"The tiles are {listed([_place(group, each, _LONGEST_NAME) for each in tiles], _MOST_NAMES)}."
        )
    return [*said, _what_stays(tiles)] if group.state.is_failure else said


def _place(group: CauseGroup, tile: TileHealth, length: int | None = None) -> str:
    name = shortened(tile.tile, length) if length else tile.tile
    return f"{tile.source} {name}" if group.sources[1:] else name


def _what_stays(tiles: Sequence[TileHealth]) -> str:
    if tiles[0].undiscovered or tiles[0].undelivered:
        return tiles[0].note
    days = sorted({each.published_day for each in tiles if each.published_day})
    if not days:
        return "Nothing is published yet."
    rows = counted(sum(each.published_rows or 0 for each in tiles), "row")
    return f"Still published: {rows} of {days[0]}{f' to {days[-1]}' if days[1:] else ''}."


def _print_tiles(tiles: Sequence[TileHealth]) -> None:
    print_tile_table(
        ["Source", "Tile", "Day", "Verdict", "Rows", "Published", "Notes"],
        [
            [
                tile.source,
                tile.tile,
                tile.day,
                tile.verdict.label,
                tile.rows,
                tile.published_day,
                _notes(tile),
            ]
            for tile in tiles
        ],
    )


def _notes(tile: TileHealth) -> str:
    notes = []
    if tile.retired:
        notes.append("retired")
    if tile.warming_up:
        notes.append("warming up")
    if tile.filtered_rows:
        notes.append(f"{tile.filtered_rows:,} filtered")
    if tile.age_days:
        notes.append(f"{counted(tile.age_days, 'day')} old")
    for state in tile.concerns:
        if state is TileState.SHORT and tile.site_total:
            notes.append(f"{tile.published_rows:,} of the site's {tile.site_total:,}")
        elif state not in (tile.verdict, TileState.OLD):
            notes.append(state.label)
    if tile.held_days:
        more = f" and {len(tile.held_days) - 1} earlier" if len(tile.held_days) > 1 else ""
        notes.append(f"held on {tile.held_days[-1]}{more}")
    return "; ".join(notes + [f"{mute.check} muted until {mute.until}" for mute in tile.mutes])

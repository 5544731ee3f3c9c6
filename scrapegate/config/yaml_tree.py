"""A YAML file as a tree that remembers its lines, with every scalar read as it is written.

YAML 1.1 takes `no` for false, `010` for 8 and `12:30` for 750. Here keys are always text, and a value is
text unless it is `true`, `false`, `null` or a plain number.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import yaml

from scrapegate.errors import SourceConfigError

MAX_BYTES = 2_000_000
MAX_DEPTH = 40
# Counted with every alias written out.
MAX_VALUES = 200_000

_CONSTANTS = {
    spelling: value
    for word, value in (("true", True), ("false", False), ("null", None), ("~", None), ("", None))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,17})|(-?(?:0|[1-9][0-9]{0,17})\.[0-9]+)")
_SELECTOR_KEYS = ("css", "items", "detail_items", "detail_links", "next_link", "scope", "near", "outside")
_QUOTE_IT = "Put a value that holds `: `, ` #` or brackets, or starts with a mark, in single quotes."
# By a part of the parser's complaint.
_FIXES = {
    "nesting depth": f"It is nested more than {MAX_DEPTH} deep. Flatten it.",
    "escape": "Put a regex or a path in single quotes, where a backslash is itself.",
    "quoted scalar": "Close the quote. Inside single quotes, write a single quote twice.",
    "flow": f"Close each `[` and `{{`, and part their entries with commas. {_QUOTE_IT}",
    "simple key": "Write `key: value`, with a space after the colon.",
    "block": f"Indent it like the entries beside it. {_QUOTE_IT}",
    "mapping values": f"Check the indentation, and the colon on the line above. {_QUOTE_IT}",
}


class WrittenFloat(float):
    """A number that remembers its spelling, so that `1.50` is still `1.50` where text is wanted."""

    written: str

    def __new__(cls, written: str | float) -> Self:
        number = super().__new__(cls, written)
        number.written = str(written)
        return number

    def __str__(self) -> str:
        return self.written


class YamlNode(NamedTuple):
    """`value` is a scalar, a list of nodes or a dict of them. In a dict, `line` is that of the key."""

    value: Any
    path: Path
    line: int
    size: int = 1
    depth: int = 0

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value

    def mistake(self, key: str, message: str) -> SourceConfigError:
        return SourceConfigError(f"{self.path}:{self.line}: {key}{': ' * bool(key)}{message}")


def read_yaml(path: Path) -> YamlNode:
    """Raises `SourceConfigError`, which never quotes a value: it may be a secret."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SourceConfigError(f"{path}: it cannot be read: {error.strerror}. Check the path.") from None
    return parse_yaml(path, data)


def parse_yaml(path: Path, data: bytes) -> YamlNode:
    """As `read_yaml`, if the file held `data`."""
    if len(data) > MAX_BYTES:
        raise SourceConfigError(
            f"{path}: it is over {MAX_BYTES:,} bytes. Move long lists of tiles to a CSV file."
        )
    try:
        return YamlReader(path, data).document()
    except yaml.reader.ReaderError as error:
        place = YamlNode(None, path, data.count(b"\n", 0, error.position) + 1)
        raise place.mistake("", f"this is not plain UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, data, error) from None


def _syntax_error(path: Path, data: bytes, error: yaml.MarkedYAMLError) -> SourceConfigError:
    complaint = f"{error.problem} {error.context or ''}".strip()
    # What was left open is noticed on a later line than the one to correct.
    left_open = error.context_mark and re.search("flow|quoted|simple key", error.context or "")
    mark = error.context_mark if left_open else error.problem_mark
    place = YamlNode(None, path, mark.line + 1 if mark else 1)
    line = b"".join(data.splitlines()[place.line - 1 : place.line]).decode(errors="replace")
    key = found[1] if (found := re.match(r"[\s-]*([\w-]+):(?:\s|$)", line)) else ""
    if re.match(r" *\t", line):
        return place.mistake(key, "it is indented with a tab. Use spaces.")
    if space := re.search(rb"^[ -]*(?:([\w-]+):)?\xc2\xa0", data, re.MULTILINE):
        place = place._replace(line=data.count(b"\n", 0, space.start()) + 1)
        return place.mistake((space[1] or b"").decode(), "the line holds a no-break space. Use a plain one.")
    if line.startswith("```"):
        return place.mistake("", "this is a Markdown code fence. Remove it, and the one at the end.")
    fix = next((fix for sign, fix in _FIXES.items() if sign in complaint), _QUOTE_IT)
    return place.mistake(key, f"this is not YAML: {complaint}. {fix}")


class YamlReader:
    """Reads one document. Afterwards `anchors` holds the node of each `&name`."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.lines = data.splitlines()
        self.events: Iterator[Any] = yaml.parse(data, Loader=yaml.CSafeLoader)
        self.anchors: dict[str, YamlNode] = {}

    def document(self) -> YamlNode:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        roots = (self._node(next(self.events), ()) for _ in starts)
        filled = (root for root in roots if root.value is not None)
        first = next(filled, YamlNode(None, self.path, 1))
        if second := next(filled, None):
            raise second.mistake(
                "", "a second document begins here. Remove the `---`, or move it to its own file."
            )
        return first

    def _node(self, event: Any, keys: tuple[str, ...]) -> YamlNode:
        node = YamlNode(None, self.path, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise node.mistake(
                    _dotted(keys), "`*` names no complete `&anchor` above. For text, use quotes."
                )
            node = self.anchors[event.anchor]
        if len(keys) + node.depth > MAX_DEPTH:
            raise node.mistake(keys[0], f"it is nested more than {MAX_DEPTH} deep. Flatten it.")
        if isinstance(event, yaml.AliasEvent):
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise node.mistake(
                _dotted(keys), "`!` begins a YAML tag, and none is read. For text, use quotes."
            )
        if isinstance(event, yaml.ScalarEvent):
            node = node._replace(value=event.value if event.style or event.tag else _scalar(event.value))
        else:
            children = self._mapping(keys) if isinstance(event, yaml.MappingStartEvent) else self._list(keys)
            nodes = children.values() if isinstance(children, dict) else children
            depth = 1 + max((each.depth for each in nodes), default=0)
            node = node._replace(value=children, size=1 + sum(each.size for each in nodes), depth=depth)
        if node.size > MAX_VALUES:
            raise node.mistake(
                _dotted(keys), f"it comes to over {MAX_VALUES:,} values. Use fewer, or fewer aliases."
            )
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _runs_into_a_comment(self, event: Any) -> bool:
        """`css: div #price` would quietly select every div."""
        if not isinstance(event, yaml.ScalarEvent) or event.style or not event.end_mark:
            return False
        line = b"".join(self.lines[event.end_mark.line : event.end_mark.line + 1]).decode(errors="replace")
        return re.match(r" +#[A-Za-z_]", line[event.end_mark.column :]) is not None

    def _list(self, keys: tuple[str, ...]) -> list[YamlNode]:
        nodes: list[YamlNode] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            nodes.append(self._node(event, (*keys, f"[{len(nodes)}]")))
        return nodes

    def _mapping(self, keys: tuple[str, ...]) -> dict[str, YamlNode]:
        own: dict[str, YamlNode] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            place = YamlNode(None, self.path, event.start_mark.line + 1)
            if not isinstance(event, yaml.ScalarEvent):
                raise place.mistake(_dotted(keys), f"a key must be plain text. {_QUOTE_IT}")
            key = event.value
            if key in own:
                message = f"it is already set on line {own[key].line}. Remove or rename one of them."
                raise place.mistake(_dotted((*keys, key)), message)
            value = next(self.events)
            own[key] = self._node(value, (*keys, key))._replace(line=place.line)
            if own[key].value is None and ":" in key and not event.style:
                raise place.mistake(_dotted((*keys, key.partition(":")[0])), "put a space after the colon.")
            if own[key].value is None and key.count(")") > key.count("("):
                message = "between `{` and `}`, a comma ends a value. Put the value that has one in quotes."
                raise place.mistake(_dotted(keys), message)
            if key in _SELECTOR_KEYS and self._runs_into_a_comment(value):
                message = (
                    "YAML takes ` #` for a comment. Put the selector in quotes, or a space after the `#`."
                )
                raise place.mistake(_dotted((*keys, key)), message)
        if (merged := own.pop("<<", None)) is None:
            return own
        inherited: dict[str, YamlNode] = {}
        for each in reversed(merged.value) if isinstance(merged.value, list) else [merged]:
            if not isinstance(each.value, dict):
                raise merged.mistake(_dotted((*keys, "<<")), "it merges mappings only. Write `<<: *name`.")
            inherited |= each.value
        return inherited | own


def _dotted(keys: tuple[str, ...]) -> str:
    return ".".join(keys).replace(".[", "[")


def _scalar(text: str) -> object:
    if number := _NUMBER.fullmatch(text):
        return WrittenFloat(text) if number[1] else int(text)
    return _CONSTANTS.get(text, text)

"""Changes what a YAML file says by small edits of its text, so that its comments and layout stay.

Each step mends the first place where the file differs from what is wanted. If that place is shared, the aliases of it
then differ in turn. They come later in the file, so later steps give them their old values back.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from scrapegate.config.yaml_text import block_yaml, inline_yaml
from scrapegate.config.yaml_tree import YamlReader, parse_yaml

_MAX_STEPS = 1000
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}
_COMMENT = re.compile(r"#[^\r\n]*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def decoded(data: bytes) -> tuple[str, bytes]:
    """A YAML file's text, and its byte order mark, which is empty if it has none."""
    mark = next(filter(data.startswith, _ENCODINGS))
    return data.removeprefix(mark).decode(_ENCODINGS[mark]), mark


def edited(path: Path, data: bytes, wanted: dict[str, Any]) -> bytes:
    """`data`, the bytes of the file `path`, changed so that it reads as `wanted`.

    Raises `SourceConfigError` if an edit spoils the YAML, and ValueError if the edits do not get there.
    """
    text, mark = decoded(data)
    for _ in range(_MAX_STEPS):
        if (present := parse_yaml(path, text.encode()).plain()) == wanted:
            return mark + text.encode(_ENCODINGS[mark])
        editor = _Editor(path, text)
        text = editor.mend_mapping(editor.root, present, wanted)
    raise ValueError(f"it would take over {_MAX_STEPS:,} edits")


class _Span(NamedTuple):
    """Where a node is in the text. A mapping's children are its keys and values in turn."""

    event: Any
    start: int
    end: int
    children: list["_Span"]

    @property
    def is_block(self) -> bool:
        return isinstance(self.event, yaml.CollectionStartEvent) and not self.event.flow_style

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_alias(self) -> bool:
        return isinstance(self.event, yaml.AliasEvent)

    def pairs(self) -> Iterator[tuple["_Span", "_Span"]]:
        return zip(self.children[::2], self.children[1::2], strict=True)

    def walk(self) -> Iterator["_Span"]:
        yield self
        for child in self.children:
            yield from child.walk()


def _spans(events: Iterator[Any], text: str) -> tuple[list[_Span], Any]:
    """The nodes up to the end of their collection, and the event that ends it."""
    spans: list[_Span] = []
    while not isinstance(event := next(events), yaml.CollectionEndEvent | yaml.StreamEndEvent):
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionStartEvent):
            children, closing = _spans(events, text)
            has_bracket = closing.end_mark.index > closing.start_mark.index
            spans.append(
                _Span(event, start, closing.end_mark.index if has_bracket else children[-1].end, children)
            )
        elif isinstance(event, yaml.NodeEvent):
            # A scalar after `|` or `>` runs to the next line that is not blank.
            spans.append(_Span(event, start, start + len(text[start:end].rstrip(" \r\n")), []))
    return spans, event


class _Editor:
    """Each method returns the text after one edit."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text = path, text
        documents, _ = _spans(yaml.parse(text, Loader=yaml.CSafeLoader), text)
        self.root = next(each for each in documents if each.is_mapping)
        self.newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        # The text with its scalars crossed out, and then without its comments too. Positions stay the same.
        letters = list(text)
        for span in self.root.walk():
            if not isinstance(span.event, yaml.CollectionStartEvent):
                letters[span.start : span.end] = "x" * (span.end - span.start)
        self.without_scalars = "".join(letters)
        self.punctuation = _COMMENT.sub(lambda found: " " * len(found[0]), self.without_scalars)

    def mend_mapping(self, span: _Span, present: dict[str, Any], wanted: dict[str, Any]) -> str:
        differing = [name for name in wanted if name not in present or present[name] != wanted[name]]
        for key, value in span.pairs():
            if (name := key.event.value) in differing:
                return self._mend_value(span, key, value, present[name], wanted[name])
        return self._add_setting(span, differing[0], wanted[differing[0]])

    def _mend_value(self, parent: _Span, key: _Span, span: _Span, present: Any, wanted: Any) -> str:
        if isinstance(present, dict) and isinstance(wanted, dict):
            if present.keys() <= wanted.keys():
                if span.is_alias:
                    return self._replace(span.start, span.end, f"{{<<: *{span.event.anchor}}}")
                return self.mend_mapping(span, present, wanted)
            # What `<<` merges has gained a key, which cannot be overridden away.
            for name, merged in span.pairs():
                if name.event.value == "<<" and merged.is_alias:
                    own = {each.event.value for each, _ in span.pairs()}
                    rest = {each: value for each, value in wanted.items() if each not in own}
                    return self._replace(merged.start, merged.end, inline_yaml(rest))
        if isinstance(present, list) and isinstance(wanted, list) and present and wanted and span.children:
            at = next(at for at in range(len(present) + 1) if present[at : at + 1] != wanted[at : at + 1])
            if at < len(present) and present[at] not in wanted[at:] and len(present) > 1:
                return self._without_aliases_of(span.children[at]) or self._remove_entry(span, at)
            return self._add_entry(span, at, wanted[at])
        if text := self._without_aliases_of(span):
            return text
        after_colon = self.punctuation.index(":", key.end) + 1
        if parent.is_block and span.start == span.end and isinstance(wanted, dict):
            return self._add_lines(span.end, self._column(key.start) + self._step, self._block(wanted))
        start = after_colon if span.is_block or span.start == span.end else span.start
        return self._replace(start, span.end, " " * (start == after_colon) + inline_yaml(wanted))

    def _without_aliases_of(self, span: _Span) -> str | None:
        """Writes out an alias of something in `span`, which is about to go. None if there is none."""
        names = {each.event.anchor for each in span.walk() if not each.is_alias}
        for each in self.root.walk():
            if each.is_alias and each.start >= span.end and each.event.anchor in names:
                reader = YamlReader(self.path, self.text.encode())
                reader.document()
                value = reader.anchors[each.event.anchor].plain()
                return self._replace(each.start, each.end, inline_yaml(value))
        return None

    def _add_setting(self, span: _Span, name: str, value: object) -> str:
        if span.is_block:
            return self._add_lines(span.end, self._column(span.children[0].start), self._block({name: value}))
        pair = inline_yaml({name: value})[1:-1]
        if not span.children:
            return self._replace(span.end - 1, span.end - 1, pair)
        return self._append_in_brackets(span, span.children[-2].start, pair)

    def _add_entry(self, span: _Span, at: int, value: object) -> str:
        """A new line goes above the comments that stand over the next entry."""
        neighbour, entry = span.children[min(at, len(span.children) - 1)], inline_yaml(value)
        if span.is_block:
            dash, column = self._dash(neighbour), self._column(self._dash(neighbour))
            lines = [entry]
            if isinstance(value, dict) and any(each.is_block for each in span.children):
                lines = [inline_yaml({key: each})[1:-1] for key, each in value.items()]
            gap = max(self._column(neighbour.start) - column, 2)
            lines = [("" if number else "-").ljust(gap) + line for number, line in enumerate(lines)]
            return self._add_lines(
                span.end if at == len(span.children) else self._end_before(dash), column, lines
            )
        if at == len(span.children):
            return self._append_in_brackets(span, neighbour.start, entry)
        if self._begins_line(neighbour.start):
            return self._add_lines(
                self._end_before(neighbour.start), self._column(neighbour.start), [f"{entry},"]
            )
        return self._replace(neighbour.start, neighbour.start, f"{entry}, ")

    def _append_in_brackets(self, span: _Span, last_start: int, entry: str) -> str:
        end = span.children[-1].end
        if not self._begins_line(last_start) or self._line_end(end) >= span.end:
            return self._replace(end, end, f", {entry}")
        has_comma = "," in self.punctuation[end : span.end]
        text = self._add_lines(end, self._column(last_start), [entry + "," * has_comma])
        return text if has_comma else f"{text[:end]},{text[end:]}"

    def _remove_entry(self, span: _Span, at: int) -> str:
        start, end = span.children[at].start, span.children[at].end
        if span.is_block:
            start = self._dash(span.children[at])
        elif comma := re.compile(r"\s*,").match(self.punctuation, end):
            end = comma.end()
        elif self.text[:start].endswith(", "):
            start -= 2
        rest = self.text[end : self._line_end(end)]
        if self._begins_line(start) and not rest.strip():
            return self._replace(start, end + len(rest), "", is_whole_line=True)
        is_spaced = self.text[start - 1] in " [\r\n"
        return self._replace(start, end + (len(rest) - len(rest.lstrip())) * is_spaced, "")

    def _replace(self, start: int, end: int, new: str, is_whole_line: bool = False) -> str:
        """The comments in what is replaced move to the lines above it."""
        line = start - self._column(start)
        before = self.text[line:start]
        indent = before.removesuffix(before.lstrip())
        comments = [
            indent + each + self.newline for each in _COMMENT.findall(self.without_scalars, start, end)
        ]
        above = self.text[:line] + "".join(comments)
        if is_whole_line:
            return re.sub(r"(?:\r\n?|\n)\Z", "", above) + self.text[end:]
        return above + before + new + self.text[end:]

    def _add_lines(self, after: int, column: int, lines: list[str]) -> str:
        """Adds them below the line of `after`, and below the more deeply indented comments that follow it."""
        comments = re.compile(rf"[^\r\n]*(?:(?:\r\n?|\n) {{{column + 1},}}#[^\r\n]*)*").match(
            self.text, after
        )
        assert comments
        added = "".join(self.newline + " " * column + line for line in lines)
        return self.text[: comments.end()] + added + self.text[comments.end() :]

    def _block(self, settings: dict[str, Any]) -> list[str]:
        return list(block_yaml(settings, self._step))

    @property
    def _step(self) -> int:
        """By how much the file indents."""
        nested = (each.children[0] for each in self.root.children if each.is_block and each.is_mapping)
        return next((self._column(each.start) - self._column(self.root.start) for each in nested), 2)

    def _dash(self, entry: _Span) -> int:
        return self.punctuation.rindex("-", 0, entry.start)

    def _end_before(self, at: int) -> int:
        return len(self.punctuation[:at].rstrip())

    def _column(self, at: int) -> int:
        return at - 1 - max(self.text.rfind("\n", 0, at), self.text.rfind("\r", 0, at))

    def _begins_line(self, at: int) -> bool:
        return not self.text[at - self._column(at) : at].strip()

    def _line_end(self, at: int) -> int:
        rest = _REST_OF_LINE.match(self.text, at)
        assert rest
        return rest.end()

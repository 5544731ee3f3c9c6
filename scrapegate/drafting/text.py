"""A draft as the text of a source file. Nothing that a page says can leave its value or its comment."""

import textwrap
from collections.abc import Iterator
from typing import Any

from scrapegate.config.yaml_text import inline_yaml
from scrapegate.drafting.draft import Draft
from scrapegate.wording import one_line, truncated

_ORDER = ("extends", "locale", "politeness", "http", "render", "listing", "key", "fields")
_WIDTH, _DOUBT_LENGTH = 100, 400
_HEADING = """\
# Drafted by `scrapegate new` from a few pages. After an edit, run `scrapegate fixture test`.
# schedule: "0 3 * * *"
"""


def source_text(draft: Draft) -> str:
    settings = draft.settings
    names = sorted(settings, key=lambda name: _ORDER.index(name) if name in _ORDER else 1)
    lines = [line for name in names for line in _lines(draft, (name,), settings[name])]
    lines += ["", "# Unsure:"] if draft.doubts else []
    for doubt in dict.fromkeys(draft.doubts):
        lines += textwrap.wrap(
            _comment(doubt, _DOUBT_LENGTH),
            _WIDTH,
            initial_indent="# - ",
            subsequent_indent="#   ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    return _HEADING + "\n".join(lines) + "\n"


def _comment(text: str, length: int) -> str:
    return truncated("".join(filter(str.isprintable, one_line(text))), length)


def _lines(draft: Draft, path: tuple[str, ...], value: Any) -> Iterator[str]:
    """A setting on one line, unless it is a section, is too long, or has comments within."""
    indent, name = "  " * (len(path) - 1), path[-1]
    comment = f"  # {_comment(draft.comments[path], _WIDTH)}" if draft.comments.get(path) else ""
    line = f"{indent}{inline_yaml(name)}: {inline_yaml(value)}{comment}"
    opening = f"{indent}{inline_yaml(name)}:{comment}"
    is_section = path in (("listing",), ("fields",))
    has_comments = any(each[: len(path)] == path != each for each in draft.comments)
    if path in (("listing",), ("key",)):
        yield ""
    if isinstance(value, dict) and value and (is_section or has_comments or len(line) > _WIDTH):
        yield opening
        for key, each in value.items():
            yield from _lines(draft, (*path, key), each)
        for other, each in draft.left_out.items():
            if other[:-1] == path and other[-1] not in value:
                yield from (f"{indent}  # {text[len(indent) + 2 :]}" for text in _lines(draft, other, each))
    elif isinstance(value, list) and value and len(line) > _WIDTH:
        yield opening
        yield from (f"{indent}  - {inline_yaml(each)}" for each in value)
    else:
        yield line

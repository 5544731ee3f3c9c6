"""Writes settings as YAML, in the style of the docs. Text from a page is quoted and escaped."""

from collections.abc import Iterator, Mapping
from typing import Any

import yaml


class _Dumper(yaml.SafeDumper):
    """Also writes `WrittenFloat`, the subclass of float in which the loader keeps a number's spelling."""

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_multi_representer(
    float, lambda dumper, number: dumper.represent_scalar("tag:yaml.org,2002:float", str(number))
)


def inline_yaml(value: object) -> str:
    """A value on one line, which may also stand between brackets."""
    options: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "width": 10**9}
    text: str = yaml.dump([value], Dumper=_Dumper, allow_unicode=True, **options).strip()
    if not text.isprintable():
        text = yaml.dump([value], Dumper=_Dumper, default_style='"', **options).strip()
    return text[1:-1]


def block_yaml(settings: Mapping[str, object], step: int = 2) -> Iterator[str]:
    """A line for each setting and for each anchor. Each level is indented by `step` more."""
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            yield f"{inline_yaml(key)}:"
            yield from (" " * step + line for line in block_yaml(value, step))
        elif isinstance(value, list) and value and key == "anchors":
            yield f"{key}:"
            yield from (f"{' ' * step}- {inline_yaml(each)}" for each in value)
        else:
            yield f"{inline_yaml(key)}: {inline_yaml(value)}"

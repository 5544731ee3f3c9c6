"""Paths into JSON, such as `props.offers[*].price`. Arrays are entered wherever a path meets one."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Annotated

from msgspec import Struct
from pydantic import AfterValidator


class JsonNode(Struct, gc=False):
    """A JSON value, and the object that holds it."""

    value: object
    parent: "JsonNode | None" = None
    # The key under which the step `*` found it.
    key: str | None = None

    def get(self, key: str) -> object:
        """A property's value. An array of one is that one, and so is JSON-LD's `{"@value": ...}`."""
        value = self.value.get(key) if isinstance(self.value, dict) else None
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        return value["@value"] if isinstance(value, dict) and value.get("@value") is not None else value


class PathStep(Struct, frozen=True):
    keys: tuple[str, ...] = ()
    index: int | None = None
    # `[name=Colour]`: keeps the objects whose key has this text. `[name]`: those that have the key.
    where: tuple[str, str | None] | None = None
    any_key: bool = False
    any_depth: bool = False
    # `~`: the key itself, where an object is keyed by id.
    own_key: bool = False


_STEP = re.compile(
    r"""(?P<deep>\.\.|\.?\*\*)
      | \.?\[(?: (?P<each>\*?) | (?P<index>-?\d+) | (?P<quote>['"])(?P<quoted>.*?)(?P=quote)
               | (?P<name>[\w@$:-]+)(?:\s*=\s*['"]?(?P<text>[^\]=]*?)['"]?)? )\]
      | \.?(?P<keys>[^.\[\]]+)""",
    re.VERBOSE,
)


@lru_cache(maxsize=4096)
def compile_path(path: str) -> tuple[PathStep, ...]:
    """Raises ValueError for text that is no path. `$` and `.` are the value itself."""
    rest = re.sub(r"^\$(?=[.\[]|$)|^\.$", "", path.strip())
    steps = []
    while rest:
        found = _STEP.match(rest)
        if not found:
            raise ValueError(
                f"{path!r} is not a JSON path: it goes wrong at {rest!r}. "
                "Write keys between dots, such as items[*].price or specs[name=Colour].value."
            )
        rest = rest[found.end() :]
        if found["deep"]:
            steps.append(PathStep(any_depth=True))
        elif found["index"]:
            steps.append(PathStep(index=int(found["index"])))
        elif found["quote"]:
            steps.append(PathStep(keys=(found["quoted"],)))
        elif found["name"]:
            steps.append(PathStep(where=(found["name"], found["text"] and found["text"].casefold())))
        elif found["keys"] == "*":
            steps.append(PathStep(any_key=True))
        elif found["keys"] == "~":
            steps.append(PathStep(own_key=True))
        elif keys := found["keys"]:
            steps.append(PathStep(keys=tuple(keys.split("|")), index=int(keys) if keys.isdecimal() else None))
    return tuple(steps)


def _checked(path: str) -> str:
    compile_path(path)
    return path


JsonPath = Annotated[str, AfterValidator(_checked)]


def follow(start: JsonNode, path: str) -> list[JsonNode]:
    """Every value at the end of the path, in order. An array there gives its elements."""
    nodes = [start]
    for step in compile_path(path):
        nodes = take(step, nodes)
    return elements(nodes)


def take(step: PathStep, nodes: list[JsonNode]) -> list[JsonNode]:
    """The values that one step of a path leads to from these nodes."""
    if step.any_depth:
        return list(_objects_below(nodes))
    if step.own_key:
        return [JsonNode(node.key, node) for node in nodes if node.key is not None]
    taken = []
    for node in nodes:
        value = node.value
        if isinstance(value, list):
            if step.index is None:
                members = elements([node])
                taken += members if step.any_key else take(step, members)
            elif -len(value) <= step.index < len(value):
                taken.append(JsonNode(value[step.index], node.parent))
        elif isinstance(value, dict):
            if step.any_key:
                taken += [JsonNode(member, node, key) for key, member in value.items()]
            elif step.where and _has(node, *step.where):
                taken.append(node)
            for key in step.keys:
                if key in value:
                    taken.append(JsonNode(value[key], node))
    return taken


def _has(node: JsonNode, key: str, text: str | None) -> bool:
    value = node.get(key)
    return value is not None and text in (None, str(value).casefold())


def elements(nodes: Iterable[JsonNode]) -> list[JsonNode]:
    """The nodes, with each array replaced by its elements."""
    flat = []
    for node in nodes:
        if isinstance(node.value, list):
            flat += [JsonNode(member, node.parent) for member in node.value]
        else:
            flat.append(node)
    return flat


def _objects_below(nodes: list[JsonNode]) -> Iterator[JsonNode]:
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node.value, dict):
            yield node
            pending += [
                JsonNode(v, node) for v in reversed(node.value.values()) if isinstance(v, dict | list)
            ]
        elif isinstance(node.value, list):
            pending += reversed(elements([node]))

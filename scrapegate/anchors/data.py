"""Tier 1: the structured data, in meta tags, scripts and API responses."""

import re
from collections.abc import Iterable, Iterator

from pydantic import Field, model_validator

from scrapegate.anchors.base import Anchor, Match, Names
from scrapegate.config.patterns import compiled
from scrapegate.config.section import Section
from scrapegate.page.document import Scope
from scrapegate.page.jsonpath import JsonNode, JsonPath, compile_path, follow
from scrapegate.page.markup import Element
from scrapegate.page.markup.jsontext import parse_block, parse_literal
from scrapegate.page.markup.schema import TooManyReferences

_IN_AN_ATTRIBUTE = "For JSON in an attribute, write {css: '[data-item]::attr(data-item)', path: price}."


def meta_tags(scope: Scope) -> dict[str, list[Element]]:
    """The scope's `meta` tags, by their lower-case name or property."""

    def index() -> dict[str, list[Element]]:
        tags: dict[str, list[Element]] = {}
        for tag in scope.tagged("meta"):
            for name in {tag.get("property"), tag.get("name")}:
                if name:
                    tags.setdefault(name.strip().lower(), []).append(tag)
        return tags

    return scope.once(MetaAnchor, index)


class MetaAnchor(Anchor):
    """The content of the `meta` tags with one of these names or properties."""

    kind = "meta"
    kind_tier = 1
    how_to_write = "Write the tag's name or property, like {meta: 'og:title'}."
    target: Names = Field(alias="meta")

    def find(self, scope: Scope) -> Iterator[Match]:
        tags = meta_tags(scope)
        for name in map(str.lower, self.target):
            if name not in tags:
                continue
            # Open Graph pairs `product:price:amount` with `product:price:currency`.
            stem = name.rpartition(":")[0]
            units = {
                tag.get("content") for end in ("currency", "units") for tag in tags.get(f"{stem}:{end}", ())
            }
            unit = units.pop() if len(units) == 1 else None
            for tag in tags[name]:
                yield Match(tag.get("content"), tag, typed=True, unit=unit)


class JsonAnchor(Anchor):
    """A path into a JSON response, or into one of its items."""

    kind = "json"
    kind_tier = 1
    finds_items = True
    how_to_write = f"Write a path, like {{json: data.price}}. {_IN_AN_ATTRIBUTE}"
    target: JsonPath = Field(alias="json")

    def find(self, scope: Scope) -> Iterable[Match]:
        if scope.data is None:
            return ()
        if scope.graph is None:
            return map(Match.of, follow(scope.data, self.target))
        try:
            return map(Match.of_schema, scope.graph.follow([scope.data], compile_path(self.target)))
        except TooManyReferences as error:
            return [Match("", problem=str(error))]


class ScriptPath(Section):
    # A script's id, or the variable that a script assigns.
    script: str = Field(min_length=1)
    path: JsonPath = "$"

    @model_validator(mode="before")
    @classmethod
    def _is_a_mapping(cls, given: object) -> object:
        if isinstance(given, str):
            raise ValueError("it needs a script and a path, like {script: __NEXT_DATA__, path: props.price}.")
        return given

    def __str__(self) -> str:
        return f"{self.script} {self.path}"


class StateAnchor(Anchor):
    """A path into the JSON that a script holds or assigns to a variable."""

    kind = "state"
    kind_tier = 1
    finds_items = True
    target: ScriptPath = Field(alias="state")

    @classmethod
    def advice_on(cls, written: dict[str, object]) -> str:
        target = written[cls.kind]
        if isinstance(target, dict) and not {"css", "xpath", "attr", "attribute"}.isdisjoint(target):
            return f"`state` reads a script. {_IN_AN_ATTRIBUTE}"
        return ""

    def find(self, scope: Scope) -> Iterator[Match]:
        name = self.target.script
        for state in scope.once((StateAnchor, name), lambda: list(_states(scope, name))):
            if state.problem:
                yield state
            else:
                yield from (
                    Match.of(node, state.element) for node in follow(JsonNode(state.raw), self.target.path)
                )


_LITERAL = r"(?:Object\.freeze\(\s*)?(?=[{\[]|JSON\.parse\()"
_SOLE_ASSIGNMENT = re.compile(rf"""\s*+[\w$. \[\]"']++=\s*{_LITERAL}""")
_COMMENTED_OUT = re.compile(r"(?:(?:^|[\s;])//|/\*\s*+)[\w$. \t]*\Z")


def _states(scope: Scope, name: str) -> Iterator[Match]:
    variable = name.removeprefix("window.")
    assignment = compiled(
        rf"""{re.escape(variable)}(?<![\w$].{{{len(variable)}}})(?:["']\])?\s*=\s*{_LITERAL}"""
    )
    for script in scope.tagged("script"):
        text = script.text or ""
        try:
            starts = [
                found.end()
                for found in assignment.finditer(text)
                if not _COMMENTED_OUT.search(text, max(found.start() - 40, 0), found.start())
            ]
            if script.get("id") == name.removeprefix("#") and not starts:
                sole = _SOLE_ASSIGNMENT.match(text)
                values = [parse_literal(text, sole.end())[0]] if sole else parse_block(text)
            else:
                values = [parse_literal(text, start)[0] for start in starts]
        except ValueError as error:
            yield Match(text[:80], script, skipped="broken", problem=f"{name} is not valid JSON: {error}")
        else:
            yield from (Match(value, script) for value in values)

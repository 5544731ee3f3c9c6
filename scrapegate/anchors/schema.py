"""Tier 1: schema.org data, by a type and a path such as `Product.offers.price`."""

import re
from contextlib import suppress
from functools import cached_property, partial
from typing import Annotated, Self

from lxml import etree
from msgspec.structs import replace
from pydantic import AfterValidator, Field

from scrapegate.anchors.base import Anchor, Match
from scrapegate.anchors.offers import currency_of, is_struck
from scrapegate.anchors.schema_items import from_item
from scrapegate.anchors.schema_reading import SchemaReader, SchemaValue, schema_path
from scrapegate.anchors.this_page import ThisPage, is_a
from scrapegate.page.document import Document, Scope
from scrapegate.page.jsonpath import JsonNode, JsonPath, compile_path
from scrapegate.page.markup import Element
from scrapegate.page.markup.jsonld import SCHEMA_IRI, short_name
from scrapegate.page.markup.jsontext import parse_block
from scrapegate.page.markup.schema import MicrodataValue, SchemaGraph, Thing, TooManyReferences, thing_of
from scrapegate.page.markup.styles import Visibility
from scrapegate.page.markup.subtypes import with_subtypes
from scrapegate.page.markup.visible import TextFilter, refuse_nesting

_ITEM_TYPES = etree.XPath("descendant-or-self::*/@itemtype", smart_strings=False)
_LINK_KEYS = re.compile(r"(?:url|image|logo|sameAs|mainEntityOfPage|item)$", re.IGNORECASE)


def _starts_with_a_type(path: str) -> str:
    steps = compile_path(path)
    if not steps or not (
        steps[0].any_key or (steps[0].keys and all(key[:1].isupper() for key in steps[0].keys))
    ):
        raise ValueError(
            f"{path!r} does not start with a schema.org type. Write it like Product.offers.price, "
            "or start with * for any type."
        )
    return path


_Blocks = tuple[SchemaReader | None, list[tuple[Element, str]]]
TypedPath = Annotated[JsonPath, AfterValidator(_starts_with_a_type)]


class SchemaAnchor(Anchor):
    kind_tier = 1
    finds_items = True
    target: TypedPath

    @cached_property
    def reads_many(self) -> bool:
        """Whether it reads all items and variants, as for a list field, and not only the one that the page is about."""
        return False

    def for_many(self) -> Self:
        copy = self.model_copy()
        copy.__dict__["reads_many"] = True
        return copy

    def reader(self, scope: Scope, types: frozenset[str] | None) -> SchemaReader | None:
        raise NotImplementedError

    def graph(self, scope: Scope) -> SchemaGraph | None:
        reader = self.reader(scope, schema_path(self.target).types)
        return reader.graph if reader else None

    def find(self, scope: Scope) -> list[Match]:
        path = schema_path(self.target)
        try:
            reader, path = from_item(scope, path) or (self.reader(scope, path.types), path)
            if not reader:
                return []
            values = reader.read(path, partial(_things_of_type, scope), self.reads_many)
            if len(values) > 1:
                written = [each.node.value for each in values]
                refuse_nesting([each.element for each in written if isinstance(each, MicrodataValue)])
                if "@language" not in self.target:
                    values = _without_translations(values, scope.document.locale)
            return [self._match(value, reader.graph, path.is_price, scope) for value in values]
        except TooManyReferences as error:
            return [Match("", problem=str(error))]

    def _match(self, value: SchemaValue, graph: SchemaGraph, is_price: bool, scope: Scope) -> Match:
        match = Match.of_schema(value.node)
        if is_price and value.node.parent and not self.currency_from:
            match.unit = currency_of(graph, value.node.parent)
        match.skipped = value.skipped or self._why_struck(match, scope, graph, is_price)
        match.doubt = value.doubt if self.confirm else ""
        return match

    def value_in(self, match: Match) -> Match:
        """A Brand stands for its name, a QuantitativeValue for its value, an ImageObject for its URL."""
        node = JsonNode(match.raw, match.holder)
        keys = (
            ["contentUrl", "url"]
            if str(node.get("@type")).endswith("Object")
            else ["@value", "value", "name"]
        )
        if isinstance(thing := match.raw, Thing):
            if "value" in thing or is_a(thing, "PropertyValue", "QuantitativeValue", "MonetaryAmount"):
                keys = ["value"]  # Its name says only what the value is.
            if all(node.get(key) is None for key in keys):
                if thing.identifier and (
                    SCHEMA_IRI.fullmatch(thing.identifier) or _LINK_KEYS.search(self.target)
                ):
                    return replace(match, raw=thing.identifier)
                if "minValue" in thing or "maxValue" in thing:
                    ends = f"{thing.text('minValue')} to {thing.text('maxValue')}"
                    return replace(match, raw=ends, skipped="a range; end the path with minValue or maxValue")
                if keys == ["value"]:
                    return replace(match, raw=None)
        for key in keys:
            if (value := node.get(key)) is not None:
                return replace(
                    Match.of_schema(JsonNode(value, node)),
                    skipped=match.skipped,
                    unit=match.unit,
                    doubt=match.doubt,
                )
        return match

    def _why_struck(self, match: Match, scope: Scope, graph: SchemaGraph, is_price: bool) -> str:
        """Skips a former price, or with `struck: true` a present one, where the data tells them apart."""
        styles = None if match.element is None else scope.document.styles
        is_specified = "priceSpecification" in self.target and "priceType" not in self.target
        if styles and match.element is not None and styles.inherited(match.element) is Visibility.STRUCK:
            struck = True
        elif match.holder and (is_specified or (is_price and "priceType" in thing_of(match.holder))):
            struck = is_struck(graph, match.holder)
        elif match.element is not None:
            struck = False
        else:
            return ""
        return "" if struck == bool(self.struck) else "struck out" if struck else "not struck out"


def _without_translations(values: list[SchemaValue], locale: str | None) -> list[SchemaValue]:
    """Leaves out the texts in other languages, if there is one in the page's."""
    texts = (each.node.value for each in values)
    languages = [_language(text.text("@language")) if isinstance(text, Thing) else "" for text in texts]
    if not (own := _language(locale or "")) or own not in languages:
        return values
    return [value for value, language in zip(values, languages, strict=True) if language in ("", own)]


def _language(tag: str) -> str:
    return tag.replace("_", "-").partition("-")[0].lower()


def _things_of_type(scope: Scope, name: str) -> list[Thing]:
    """The scope's things of a type, in both syntaxes. Of more than a few hundred, the first are enough."""

    def find() -> list[Thing]:
        types = with_subtypes(name)
        readers = [_blocks(scope)[0]]
        with suppress(RecursionError):  # Microdata anchors report that.
            readers.append(_microdata(scope, types))
        graphs = [reader.graph for reader in readers if reader]
        return [
            thing
            for graph in graphs
            for thing in [each for each in map(thing_of, graph.things) if each.types & types][:200]
        ]

    return scope.once((SchemaAnchor, name), find)


def _reader(scope: Scope, blocks: list[object]) -> SchemaReader:
    page = scope.once(ThisPage, lambda: ThisPage(scope)) if isinstance(scope, Document) else None
    return SchemaReader(SchemaGraph(blocks, scope.document.base_url), page)


class JsonLdAnchor(SchemaAnchor):
    kind = "jsonld"
    target: TypedPath = Field(alias="jsonld")

    def reader(self, scope: Scope, types: frozenset[str] | None) -> SchemaReader | None:
        return _blocks(scope)[0]

    def find(self, scope: Scope) -> list[Match]:
        if scope.graph:
            return super().find(scope)
        reader, broken = _blocks(scope)
        matches = super().find(scope) if reader else []
        for script, error in broken:
            types, text = schema_path(self.target).types, script.text or ""
            if not types or not types.isdisjoint(re.findall(r"\w+", text.lower())):
                problem = f"a JSON-LD block is broken: {error}"
                matches.append(Match(text[:80], script, skipped="broken", problem=problem))
        return matches


def _blocks(scope: Scope) -> _Blocks:
    """The scope's JSON-LD, and each broken block with its error. A broken block does not affect the others."""

    def read() -> _Blocks:
        blocks: list[object] = [] if scope.data is None else [scope.data.value]
        broken = []
        scripts = [each for each in scope.tagged("script") if "ld+json" in each.get("type", "").lower()]
        for script in scripts:
            try:
                blocks += parse_block(script.text or "")
            except ValueError as error:
                broken.append((script, str(error)))
        if not blocks and not broken:
            scope.lacks += (JsonLdAnchor.kind,)
        try:
            return _reader(scope, blocks) if blocks else None, broken
        except RecursionError:
            return None, [(script, "it is nested too deeply") for script in scripts]

    return scope.once(JsonLdAnchor, read)


class MicrodataAnchor(SchemaAnchor):
    kind = "microdata"
    target: TypedPath = Field(alias="microdata")

    def reader(self, scope: Scope, types: frozenset[str] | None) -> SchemaReader | None:
        is_a_thing = scope.data is not None and isinstance(scope.data.value, Thing)
        return _blocks(scope)[0] if is_a_thing else _microdata(scope, types)


def _microdata(scope: Scope, types: frozenset[str] | None) -> SchemaReader | None:
    """The scope's microdata, which is read only if it has one of these types."""
    if (top := scope.element) is None:
        return None
    present = scope.once(
        "itemtypes", lambda: {short_name(name) for names in _ITEM_TYPES(top) for name in names.split()}
    )
    if not present and MicrodataAnchor.kind not in scope.lacks:
        scope.lacks += (MicrodataAnchor.kind,)
    if not present or (types and types.isdisjoint(present)):
        return None
    from scrapegate.page.markup.microdata import read_microdata

    document = scope.document
    text_filter = TextFilter(document.styles, hidden=True)
    return scope.once(
        MicrodataAnchor, lambda: _reader(scope, read_microdata(top, document.base_url, text_filter))
    )

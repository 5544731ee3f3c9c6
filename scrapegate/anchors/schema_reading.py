"""The values at a schema.org path, each with the reason why it is not the page's own, if there is one."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from scrapegate.anchors.offers import (
    OFFER_KEYS,
    PRICE_KEYS,
    condition_of,
    is_a_sample,
    is_out_of_date,
    is_plain,
    other_prices,
)
from scrapegate.anchors.subjects import (
    SUBJECT_TYPES,
    Rivals,
    chosen,
    is_out_of_place,
    is_unconfirmed,
    outermost,
)
from scrapegate.anchors.this_page import ThisPage, is_a, name_of
from scrapegate.page.jsonpath import JsonNode, PathStep, compile_path, elements
from scrapegate.page.markup.schema import SchemaGraph, Thing, thing_of
from scrapegate.page.markup.subtypes import with_subtypes

T = TypeVar("T")

# Reasons to skip a value. `detail_items` reads those of the first kind, a list field two kinds, and `items` all.
UNCHOSEN = "it belongs to one of several variants, and the page is not about that one"
ONE_OF_MANY = "it belongs to one of several items, and the page is not about that one"
OUT_OF_PLACE = "it belongs to something that the page is not about"
# Reasons to doubt a value.
UNCONFIRMED = "it belongs to something that has neither the page's heading nor its URL"
OUT_OF_DATE = "its offer is over or has not begun"

# What a site offers on all its pages, whatever they are about.
_SITE_WIDE = ("SoftwareApplication", "Organization", "WebSite")


class SchemaValue(Struct, gc=False):
    node: JsonNode
    # As in `Match`.
    skipped: str
    doubt: str = ""


class SchemaPath(NamedTuple):
    # With their subtypes. None for any.
    types: frozenset[str] | None
    steps: tuple[PathStep, ...]
    # Whether a filter or an index picks among offers, which the path is then trusted to do.
    picks: bool
    # Whether it leads to the price of a product or of a bare offer.
    is_price: bool
    # Whether it reads offers without saying whose.
    is_open: bool


@lru_cache(maxsize=1024)
def schema_path(path: str) -> SchemaPath:
    first, *steps = compile_path(path)
    types = with_subtypes(*first.keys) or None
    picks = any(step.index is not None or (step.where and step.where[0] not in PRICE_KEYS) for step in steps)
    *way, last = [set(step.keys) for step in steps if not step.where] or [set()]
    is_open = "offer" in types if types and "thing" not in types else way[:1] == [{"offers"}]
    is_price = (
        bool(last and last <= PRICE_KEYS and not picks)
        and all(keys and keys <= OFFER_KEYS for keys in way)
        and (is_open or bool(types and types <= with_subtypes("Product")))
    )
    return SchemaPath(types, tuple(steps), picks, is_price, is_open)


class SchemaReader:
    """Reads paths in one graph. Without a `page`, as in a listing's item, nothing belongs to another page.

    With an `item`, every path starts at that thing.
    """

    def __init__(self, graph: SchemaGraph, page: ThisPage | None, item: JsonNode | None = None) -> None:
        self.graph = graph
        self._page, self._item = page, item
        self._subjects: dict[frozenset[str] | None, list[JsonNode]] = {}
        # By the `id` of a subject.
        self._standings: dict[int, tuple[str, str]] = {}
        # By question and `id`, the thing and the answer.
        self._answers: dict[tuple[str, int], tuple[object, Any]] = {}

    def subjects(self, types: frozenset[str] | None) -> list[JsonNode]:
        if types not in self._subjects:
            self._subjects[types] = [self._item] if self._item else outermost(self.graph, types, self._page)
        return self._subjects[types]

    def read(self, path: SchemaPath, rivals: Rivals, many: bool = False) -> list[SchemaValue]:
        """With `many`, the values of all items and variants are wanted."""
        subjects, values = self.subjects(path.types), []
        for subject in subjects:
            if not (nodes := self.graph.follow([subject], path.steps)):
                continue
            if id(subject) not in self._standings:
                self._standings[id(subject)] = self._standing(subject, subjects, rivals)
            reason, doubt = self._standings[id(subject)]
            if path.is_open and not reason:
                reason = self._why_not_its_offer(subject, rivals)
            found = [SchemaValue(node, reason or self._why_not(node, path), doubt) for node in nodes]
            if many:
                found = [
                    SchemaValue(each.node, "" if each.skipped in (UNCHOSEN, ONE_OF_MANY) else each.skipped)
                    for each in found
                ]
            elif path.is_price and not all(each.skipped for each in found):
                found += [SchemaValue(node, "", doubt) for node in self._other_prices(subject, path, nodes)]
                found = self._by_date(found)
            values += found
        return values

    def _standing(self, subject: JsonNode, subjects: list[JsonNode], rivals: Rivals) -> tuple[str, str]:
        """Why the subject's values are skipped, and why they are in doubt."""
        if not (page := self._page) or page.is_headed(thing_of(subject)):
            return "", ""
        if reason := self._why_not_the_subject(subject, subjects, rivals):
            return reason, ""
        owner = self._owner(subject) if "offer" in thing_of(subject).types else subject
        is_in_doubt = (
            owner and is_a(thing_of(owner), *SUBJECT_TYPES) and is_unconfirmed(self.graph, owner, page)
        )
        return "", UNCONFIRMED if is_in_doubt else ""

    def _by_date(self, values: list[SchemaValue]) -> list[SchemaValue]:
        """Prices that are out of date are skipped beside a current one, and otherwise in doubt."""
        if not (page := self._page):
            return values
        stale = [not each.skipped and is_out_of_date(each.node, page) for each in values]
        if not any(stale):
            return values
        has_current = any(
            not (each.skipped or is_stale) for each, is_stale in zip(values, stale, strict=True)
        )
        return [
            SchemaValue(each.node, OUT_OF_DATE if has_current else "", OUT_OF_DATE) if is_stale else each
            for each, is_stale in zip(values, stale, strict=True)
        ]

    def _once(self, question: str, about: object, answer: Callable[[], T]) -> T:
        if (key := (question, id(about))) not in self._answers:
            self._answers[key] = about, answer()
        known: T = self._answers[key][1]
        return known

    def _other_prices(self, subject: JsonNode, path: SchemaPath, read: list[JsonNode]) -> list[JsonNode]:
        offers = self.graph.below(subject, "offers")
        if (
            len(offers) == 1
            and "hasVariant" not in thing_of(subject)
            and is_plain(thing_of(offers[0]))
            and read[0].value is offers[0].get("price")
        ):
            return []
        is_narrowed = any(map(self._unchosen, [subject, *offers]))
        known = {id(node.value) for node in read}
        others = elements(other_prices(self.graph, subject, is_narrowed))
        return [node for node in others if id(node.value) not in known and not self._why_not(node, path)]

    def _why_not(self, value: JsonNode, path: SchemaPath) -> str:
        node = value.parent
        while node and not path.picks:
            if (
                node.parent
                and self._has_a_choice(node.parent)
                and id(node.value) in self._unchosen(node.parent)
            ):
                return UNCHOSEN
            if path.is_price and (key := self._condition(node)):
                return f"it is no plain price, by its {key}; a filter such as [{key}] in the path reads it"
            if path.is_price and node is not value.parent and is_a_sample(thing_of(node)):
                return "it is only one of the offers that are counted"
            node = None if self._item and node.value is self._item.value else node.parent
        return ""

    def _has_a_choice(self, node: JsonNode) -> bool:
        thing = thing_of(node)
        return (
            "hasVariant" in thing
            or isinstance(thing.get("offers"), list)
            or bool(self._page and self._page.has_parameters)
        )

    def _condition(self, node: JsonNode) -> str:
        if is_plain(thing_of(node)) or "product" in thing_of(node).types:
            return ""
        return self._once("condition", node.value, partial(condition_of, self.graph, node))

    def _unchosen(self, node: JsonNode) -> set[int]:
        """The `id` of each of the thing's offers and variants that the page's URL passes over."""

        def find() -> set[int]:
            others: set[int] = set()
            for key in ("offers", "hasVariant"):
                if self._page and (kept := chosen(self.graph, node, key, self._page)) is not None:
                    others |= {id(each.value) for each in self.graph.below(node, key)}
                    others -= {id(each.value) for each in kept}
            return others

        return self._once("unchosen", node.value, find)

    def _why_not_the_subject(self, node: JsonNode, subjects: list[JsonNode], rivals: Rivals) -> str:
        if not (page := self._page) or not is_a(thing := thing_of(node), *SUBJECT_TYPES):
            return ""
        is_a_card = (
            len(subjects) > 1
            and not is_a(thing, "LocalBusiness")
            and len(names := self._names(subjects, "Product", "JobPosting")) - (() in names) > 1
            and page.is_about_something_else(thing)
        )

        def claimants(kind: str) -> list[Thing]:
            return self._once(kind, page, lambda: [each for each in rivals(kind) if page.claims(each) > 0])

        if is_a_card or self._once(
            "place", thing, partial(is_out_of_place, self.graph, node, page, claimants)
        ):
            return ONE_OF_MANY if len(subjects) > 1 else OUT_OF_PLACE
        return ""

    def _names(self, nodes: list[JsonNode], *types: str) -> set[tuple[str, ...]]:
        things = map(thing_of, nodes)
        return self._once(str(types), nodes, lambda: {name_of(each) for each in things if is_a(each, *types)})

    def _why_not_its_offer(self, node: JsonNode, rivals: Rivals) -> str:
        """For an offer, or a thing of any type with offers: whether what is on offer is not the page's subject."""
        if is_a(thing_of(node), "Offer") and self.graph.is_mentioned_aside(thing_of(node)):
            return ONE_OF_MANY
        if not (page := self._page) or not (owner := self._owner(node)):
            return ""
        thing = thing_of(owner)
        if is_a(thing, "Product"):
            products = self.subjects(with_subtypes("Product"))
            if name_of(thing) in self._names(products, "Product"):
                return self._why_not_the_subject(owner, products, rivals)
            return ONE_OF_MANY
        is_site_wide = is_a(thing, *_SITE_WIDE)
        if is_a(thing, "WebPage") or page.is_headed(thing) or (page.claims(thing) > 0 and not is_site_wide):
            return ""
        if names := {name_of(each) for each in rivals("Product") if not each.aside}:
            return "" if name_of(thing) in names - {()} else OUT_OF_PLACE
        if is_site_wide:
            is_stray = page.claims(thing) < 1
        else:
            is_stray = page.is_about_something_else(thing) if page.headings else not page.resembles(thing)
        return OUT_OF_PLACE if is_stray and page.caption else ""

    def _owner(self, node: JsonNode) -> JsonNode | None:
        """What an offer is for: the item that it names, or else the thing that holds it or refers to it."""
        owner: JsonNode | None = node
        for _ in range(3):  # an offer, its aggregate, and their product
            if owner is None or not is_a(thing := thing_of(owner), "Offer"):
                break
            referrer = self.graph.referrer(thing, "offers") or self.graph.referrer(thing, "makesOffer")
            owner = next(iter(self.graph.below(owner, "itemOffered", 1)), referrer or owner.parent)
        if owner is None or not (whole := self.graph.resolved(thing_of(owner))).types:
            return None
        return JsonNode(whole, owner.parent)

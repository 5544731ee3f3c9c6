"""What every kind of anchor shares: the options that compose with it, and the matches that it gives."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar

from msgspec import Struct
from msgspec.structs import replace
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from scrapegate.anchors.selector_checks import check_syntax, refuse_brittle
from scrapegate.config.did_you_mean import choose_from
from scrapegate.config.hooks import Hook
from scrapegate.config.patterns import checked, occurrences
from scrapegate.config.section import Section
from scrapegate.page.document import Scope
from scrapegate.page.jsonpath import JsonNode, JsonPath
from scrapegate.page.markup import Element
from scrapegate.page.markup.jsonld import SCHEMA_IRI
from scrapegate.page.markup.names import name_matcher
from scrapegate.page.markup.schema import MicrodataValue, thing_of
from scrapegate.page.markup.visible import TextFilter, plain_text
from scrapegate.values.spec import MinorUnits, NumberFormat, ScalarText
from scrapegate.values.text import clean

# Every kind of anchor, by its key in a source file. Defining a subclass of `Anchor` adds it.
KINDS: dict[str, type["Anchor"]] = {}

# The reasons for skipping a match that mean that the page shows no value at that place.
BLANK, HIDDEN, UNMATCHED = "blank", "hidden", "`match` finds nothing in it"

# The value of `near` that stands for the page's heading.
HEADING = "heading"
# The landmark to which everything is equally near.
WHOLE_PAGE = "/html | /html/body"


class Match(Struct, gc=False):
    """One thing that an anchor found: a text or a JSON value."""

    raw: object
    element: Element | None = None
    # Whether it is written for machines, with dot decimals. None where either is usual, as in an attribute.
    typed: bool | None = False
    # The JSON object that holds it, which may name its currency or unit.
    holder: JsonNode | None = None
    unit: str | None = None
    # Why it is no candidate, such as `hidden`.
    skipped: str = ""
    # Why it cannot be read. A skipped match's problem is reported only if its side has no candidate.
    problem: str = ""
    # The page's own text, before `match`, `map`, `parser` or `title` changed `raw`.
    original: str | None = None
    # Why it gives a value only if another reading agrees.
    doubt: str = ""

    @classmethod
    def of(cls, node: JsonNode, element: Element | None = None) -> "Match":
        if isinstance(written := node.value, MicrodataValue):
            return cls(written.text, written.element, written.typed or None, node.parent)
        return cls(node.value, element, typed=True, holder=node.parent)

    @classmethod
    def of_schema(cls, node: JsonNode) -> "Match":
        """For schema.org data, whose texts may have HTML in them."""
        if not isinstance(written := node.value, str):
            return cls.of(node)
        # A member of an enumeration may have a prefix, as in `s:InStock`.
        if ":" in written[:10] and node.parent and len(written) < 60:
            expanded = thing_of(node.parent).context.expanded(written, terms=False)
            written = expanded if SCHEMA_IRI.fullmatch(expanded) else written
        return cls(plain_text(written), typed=True, holder=node.parent)


def as_sequence(given: object) -> Sequence[object]:
    return given if isinstance(given, list | tuple) else [given]


Regex = Annotated[ScalarText, AfterValidator(checked)]
Names = Annotated[
    tuple[Annotated[ScalarText, Field(min_length=1)], ...], BeforeValidator(as_sequence), Field(min_length=1)
]
CheckedSelector = Annotated[str, AfterValidator(check_syntax)]


def captures(pattern: str, text: str, match: Match) -> list[Match]:
    """A match for each occurrence of the regex in `text`.

    The value is the group `value`, else the first group that took part, else the whole occurrence. A group
    called `unit` or `currency` gives the unit.
    """
    found = []
    for each in occurrences(pattern, text):
        named = each.groupdict()
        unit = named.get("unit") or named.get("currency")
        groups = [group for group in each.groups() if group is not None and group != unit]
        raw = named.get("value", groups[0] if groups else None) if each.groups() else each[0]
        skipped = match.skipped or ("outside the regex's group" if raw is None else "")
        found.append(
            replace(match, raw=each[0] if raw is None else raw, unit=unit or match.unit, skipped=skipped)
        )
    return found


class AnchorOptions(Section):
    """The options that can be set on one anchor, or on a field for all of its anchors."""

    # Why a positional selector or a generated class name is the only way.
    brittle: str | None = None
    scope: CheckedSelector | None = None
    near: CheckedSelector | None = None
    not_named: Annotated[tuple[Regex, ...], BeforeValidator(as_sequence)] | None = None
    struck: bool | None = None
    hidden: bool | None = None
    # Whether the anchor is read even where an anchor of another kind has decided its side.
    cross_check: bool | None = None
    # Whether schema.org data that may be stale or another page's needs a second reading that agrees.
    confirm: bool | None = None
    # Whether the text is HTML in its turn, as a feed's summary or a WordPress title is.
    strip_html: bool | None = None
    match: Regex | None = None
    # Whether `match` must also find the value among the words beside its element.
    in_context: bool | None = None
    map: dict[ScalarText, ScalarText | None] | None = None
    parser: Hook | None = None
    unit_from: "Anchors | None" = None
    currency_from: "Anchors | None" = None

    @model_validator(mode="before")
    @classmethod
    def _units_from_anchors(cls, given: object) -> object:
        """`currency: {css: ...}` is `currency_from`."""
        if not isinstance(given, dict):
            return given
        anchored = [key for key in ("unit", "currency") if isinstance(given.get(key), dict | list)]
        for key in anchored:
            if isinstance(given[key], dict) and KINDS.keys().isdisjoint(given[key]):
                raise ValueError(
                    f"its {key} is a constant or an anchor. Write `currency: EUR`, `unit: kg` or "
                    f"`{key}: {{css: .{key}}}`."
                )
        return {f"{key}_from" if key in anchored else key: value for key, value in given.items()}

    @field_validator("brittle", mode="before")
    @classmethod
    def _is_a_reason(cls, given: object) -> object:
        if given is not None and (not isinstance(given, str) or len(given.split()) < 2):
            raise ValueError("it needs a reason in words, such as: the cells have no headers or classes.")
        return given

    @field_validator("scope", "near")
    @classmethod
    def _is_a_region(cls, given: str | None, info: ValidationInfo) -> str | None:
        if given in ("listing", "detail"):
            raise ValueError(
                f"this chooses a part of a page. To choose the page, give the field `from: {given}`."
            )
        if given == HEADING and info.field_name == "near":
            return given
        if given in ("preceding", "previous", "heading", "ancestor", "document", "root"):
            raise ValueError(
                f"{given!r} is no scope. Write `parent` for the heading before an item, `page` for the whole "
                "response, or a selector."
            )
        return given and refuse_if_brittle(given, info)


def refuse_if_brittle(selector: str, info: ValidationInfo) -> str:
    """Refuses a positional or generated selector, unless `brittle` gives a reason for it."""
    if not info.data.get("brittle"):
        refuse_brittle(selector, "give the field a reason: `brittle: the cells have no headers or classes`")
    return selector


class Anchor(AnchorOptions):
    """One way to find a field. A kind gives its key and tier, the type of its `target`, and `find`."""

    model_config = ConfigDict(serialize_by_alias=True)

    kind: ClassVar[str]
    kind_tier: ClassVar[int]
    # Whether `items` and `detail_items` may be an anchor of this kind.
    finds_items: ClassVar[bool] = False
    # Whether only a field may have an anchor of this kind, and not a total or a unit.
    only_in_fields: ClassVar[bool] = False
    # What to tell a user who wrote a mapping as the target. Empty for general advice.
    how_to_write: ClassVar[str] = ""

    path: JsonPath | None = None
    unit: str | None = None
    currency: str | None = None
    number_format: NumberFormat | None = None
    date_format: str | None = None
    minor_units: MinorUnits | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @classmethod
    def advice_on(cls, written: dict[str, object]) -> str:
        """How to correct a common way of miswriting this kind. Empty if `written` shows none."""
        target_type = cls.model_fields["target"].annotation
        takes_a_mapping = isinstance(target_type, type) and issubclass(target_type, Section)
        if takes_a_mapping or not isinstance(written[cls.kind], dict):
            return ""
        fix = cls.how_to_write or f"Write options beside it, like {{{cls.kind}: ..., match: ...}}."
        return f"`{cls.kind}` takes a text, not a mapping. {fix}"

    def find(self, scope: Scope) -> Iterable[Match]:
        raise NotImplementedError

    def value_in(self, match: Match) -> Match:
        """The single value that a matched JSON object stands for. By default, the match is unchanged."""
        return match

    @cached_property
    def tier(self) -> int:
        """1 to 5. An anchor with a `path` reads JSON in the page, so it is tier 1 whatever its kind."""
        return 1 if self.path else self.kind_tier

    @cached_property
    def name(self) -> str:
        """The anchor as evidence shows it, such as `css: h1`."""
        target = self.__dict__["target"]
        written = " | ".join(target) if isinstance(target, tuple) else str(target)
        return f"{self.kind}: {written} {self.path or ''}".rstrip()

    @cached_property
    def mapping(self) -> dict[str, str | None]:
        return {clean(key).casefold(): value for key, value in (self.map or {}).items()}

    @cached_property
    def formats(self) -> dict[str, object]:
        """The field's options that this anchor overrides."""
        keys = ("unit", "currency", "number_format", "date_format", "minor_units")
        return {key: value for key in keys if (value := getattr(self, key)) not in (None, "")}

    def text_filter(self, scope: Scope) -> TextFilter:
        """Which text this anchor sees, by its `struck`, `hidden` and `not_named` options."""
        unwanted = name_matcher(self.not_named) if self.not_named else None
        return TextFilter(scope.document.styles, bool(self.struck), bool(self.hidden), unwanted)


def to_anchor(given: object, info: ValidationInfo) -> Anchor:
    """Builds the kind of anchor that a mapping in a source file names. Raises ValueError, with advice."""
    if isinstance(given, Anchor):
        return given
    if not isinstance(given, dict):
        raise ValueError(f"{given!r} is no anchor. Name its kind, like {{css: h1}} or {{label: Price}}.")
    kinds = [key for key in given if key in KINDS]
    if set(kinds) in ({"json", "css"}, {"json", "xpath"}):
        kinds.remove("json")  # a path into the JSON that a selector finds
        given = {"path" if key == "json" else key: value for key, value in given.items()}
    if len(kinds) > 1:
        raise ValueError(
            f"an anchor has one kind, and this has {' and '.join(kinds)}. Make each its own item of the list; "
            "for a regex on another anchor's text, use `match:`."
        )
    if not kinds:
        written = next((str(key) for key in given if key not in Anchor.model_fields), "")
        fault = f"{written!r} is no kind of anchor" if written else "this anchor has no kind"
        raise ValueError(f"{fault}. {choose_from(written, KINDS)}")
    anchor_class = KINDS[kinds[0]]
    if advice := anchor_class.advice_on(given):
        raise ValueError(advice)
    return anchor_class.model_validate(given, context=info.context)


def _by_tier(anchors: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
    if not anchors:
        raise ValueError("there is no anchor. Add at least one, like {css: h1} or {label: Price}.")
    return tuple(sorted(anchors, key=lambda anchor: anchor.tier))


def _outside_a_field(anchors: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
    if kind := next((anchor.kind for anchor in anchors if anchor.only_in_fields), None):
        raise ValueError(f"only a field can have a `{kind}` anchor. Use another kind, like css or pattern.")
    return anchors


# Highest first: by tier, then as written.
FieldAnchors = Annotated[
    tuple[Annotated[SerializeAsAny[Anchor], BeforeValidator(to_anchor)], ...],
    BeforeValidator(as_sequence),
    AfterValidator(_by_tier),
]
Anchors = Annotated[FieldAnchors, AfterValidator(_outside_a_field)]

# Options refer to `Anchors`, which must be resolved before other modules subclass `Anchor`.
AnchorOptions.model_rebuild()
Anchor.model_rebuild()

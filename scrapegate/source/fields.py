"""A field of a source file: its type, its anchors and their options."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from scrapegate.anchors import Anchor
from scrapegate.anchors.base import KINDS, WHOLE_PAGE, AnchorOptions, FieldAnchors, as_sequence
from scrapegate.anchors.model import ModelAnchor
from scrapegate.anchors.schema import SchemaAnchor
from scrapegate.source.thresholds import FieldThresholds
from scrapegate.values.spec import ScalarText, ValueSpec

# Each anchor with the settings for parsing its text, or with None where they are the field's own.
SideAnchors = list[tuple[Anchor, ValueSpec | None]]


def with_own_column(name: object, given: object) -> object:
    """A field as it is written, with the column of its name as its anchor if it says nothing of where it is."""
    if isinstance(given, dict) and name and given.keys().isdisjoint({"anchors", "sql", *KINDS}):
        return given | {"anchors": [{"column": name, "loose": True}]}
    return given


class FieldSpec(AnchorOptions, ValueSpec):
    description: str = ""
    required: bool = False
    prefer: Literal["typed", "rendered"] | None = None
    # Which pages are read, where a listing's items have detail pages.
    read_from: Literal["listing", "detail", "both"] = Field(default="both", alias="from")
    # A page title, which may have the site's name after it.
    title: bool = False
    checks: FieldThresholds = FieldThresholds()
    anchors: FieldAnchors = ()
    # In place of anchors: an expression over the record's other fields.
    sql: ScalarText | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_anchors(cls, given: object) -> object:
        if isinstance(given, dict) and "anchors" not in given and (kinds := KINDS.keys() & given):
            raise ValueError(f"its anchors go in a list. Write `anchors: [{{{min(kinds)}: ...}}]`.")
        return given

    @field_validator("anchors", mode="before")
    @classmethod
    def _with_options(cls, given: object, info: ValidationInfo) -> object:
        """Each anchor takes those of the field's options that it does not set itself."""
        shared = {
            key: value for key in AnchorOptions.model_fields if (value := info.data.get(key)) is not None
        }
        if "brittle" not in info.data:  # the reason was refused, so do not also refuse each selector
            shared["brittle"] = "not valid"
        return [shared | anchor if isinstance(anchor, dict) else anchor for anchor in as_sequence(given)]

    @model_validator(mode="after")
    def _is_read_or_derived(self) -> Self:
        if self.sql is None and not self.anchors:
            raise ValueError("nothing says where its value comes from. Give it `anchors:` or `sql:`.")
        if sum(isinstance(anchor, ModelAnchor) for anchor in self.anchors) > 1:
            raise ValueError("it has several `model` anchors. Keep one, with the whole description.")
        for_pages = self.model_fields_set & {"anchors", "prefer", "read_from", *AnchorOptions.model_fields}
        if self.sql is not None and for_pages:
            setting = min(for_pages).removeprefix("read_")
            raise ValueError(
                f"a field with `sql` reads no page, so it has no use for `{setting}`. "
                f"Remove it, or write `{setting}: null` if it is inherited."
            )
        return self

    @model_validator(mode="after")
    def _formats_suit_the_type(self) -> Self:
        if not self.element_type.takes("unit") and any(
            anchor.unit_from or anchor.currency_from for anchor in self.anchors
        ):
            raise ValueError(f"a {self.type} field has no unit or currency. Set type to money or quantity.")
        try:
            _ = self.ladder, self.asked and self.parsing(self.asked)
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(
                f"an anchor's {first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}"
            ) from None
        return self

    @cached_property
    def ladder(self) -> tuple[SideAnchors, SideAnchors]:
        """The anchors of the typed side and of the rendered side, in the order in which they are tried.

        A `model` anchor is not among them, since it waits for all that the record's pages have.
        """
        anchors = [
            (
                anchor.for_many() if self.is_list and isinstance(anchor, SchemaAnchor) else anchor,
                self.parsing(anchor),
            )
            for anchor in self.anchors
            if anchor is not self.asked
        ]
        return [pair for pair in anchors if pair[0].tier == 1], [pair for pair in anchors if pair[0].tier > 1]

    @cached_property
    def asked(self) -> ModelAnchor | None:
        return next((anchor for anchor in self.anchors if isinstance(anchor, ModelAnchor)), None)

    @cached_property
    def cross_checks(self) -> list[dict[str, SideAnchors]]:
        """For each side of the `ladder`, its anchors that have `cross_check`, by kind."""
        checks = [[pair for pair in side if pair[0].cross_check] for side in self.ladder]
        return [
            {anchor.kind: [pair for pair in side if pair[0].kind == anchor.kind] for anchor, _ in side}
            for side in checks
        ]

    @cached_property
    def without_landmarks(self) -> SideAnchors:
        """The rendered side's anchors that have `near`, as they read a page that lacks the landmark."""
        near = [pair for pair in self.ladder[1] if pair[0].near]
        return [(anchor.model_copy(update={"near": WHOLE_PAGE}), parsing) for anchor, parsing in near]

    @cached_property
    def is_of_page(self) -> bool:
        """Whether every anchor has `scope: page`, so that all the items of a page share one result."""
        return all(anchor.scope == "page" for anchor in self.anchors)

    @property
    def is_of_detail_item(self) -> bool:
        """Whether each of the `detail_items`, if the source has those, is searched for a value of its own."""
        return self.read_from != "listing" and not self.is_of_page

    @cached_property
    def reads_a_heading(self) -> bool:
        headings = ("css: h1", "css: title", "meta: og:title", "meta: twitter:title")
        return self.field_type.is_prose and any(anchor.name in headings for anchor in self.anchors)

    def parsing(self, anchor: Anchor) -> ValueSpec | None:
        """The settings for the anchor's text, or None where they are the field's own."""
        if not anchor.formats:
            return None
        own = {field.alias or name: getattr(self, name) for name, field in ValueSpec.model_fields.items()}
        return ValueSpec.model_validate(own | anchor.formats)

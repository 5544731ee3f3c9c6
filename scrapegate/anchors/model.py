"""Tier 5: the anchor that describes a field to a language model. `extraction.asking` puts the question."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PrivateAttr, field_validator

from scrapegate.anchors.base import Anchor, Match
from scrapegate.page.document import Scope
from scrapegate.values.text import clean


class ModelAnchor(Anchor):
    kind = "model"
    kind_tier = 5
    only_in_fields = True
    how_to_write = (
        "Describe the field, like {model: the price that the customer pays now}. "
        "The endpoint goes in the file's own `model:` section."
    )
    target: Annotated[str, AfterValidator(clean), Field(min_length=1, max_length=2000)] = Field(alias="model")

    _quotations: tuple[Match, ...] = PrivateAttr(())

    @field_validator("path")
    @classmethod
    def _reads_no_json(cls, _: object) -> None:
        raise ValueError("a model quotes visible text, which has no paths. Remove it.")

    @field_validator("scope")
    @classmethod
    def _is_one_region(cls, given: str | None) -> str | None:
        if given == "parent":
            raise ValueError("a model is sent one text. Give it the scope `item`, `page` or a selector.")
        return given

    @field_validator("hidden", "near", "not_named", "in_context", "cross_check")
    @classmethod
    def _is_for_other_anchors(cls, _: object) -> None:
        """A field may set these for all of its anchors. A quotation has no element, and is never hidden text."""

    def answered(self, quotations: Iterable[Match]) -> Self:
        """A copy that finds these, wherever it looks."""
        anchor = self.model_copy(update={"scope": None})
        anchor._quotations = tuple(quotations)
        return anchor

    def find(self, scope: Scope) -> Iterable[Match]:
        return self._quotations

"""Tries anchors on records whose values are known, and counts what they get right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from scrapegate.anchors.base import as_sequence
from scrapegate.config.yaml_tree import YamlNode
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.joining import join
from scrapegate.extraction.results import Agreement, FieldResult, Item, Status
from scrapegate.page.document import Scope
from scrapegate.source.definition import Source
from scrapegate.source.extending import PRESETS, read_apart, read_extended
from scrapegate.source.fields import FieldSpec, with_own_column
from scrapegate.values.parsing import same
from scrapegate.values.value import Value

# An anchor as a source file writes it.
AnchorDraft = dict[str, Any]
TrialOutcome = Literal["right", "wrong", "missing", "unchecked", "blank"]

_MISTAKES_KEPT = 3


@dataclass(frozen=True)
class FieldDefinition:
    """A field as the source file writes it, which can be tried with other anchors."""

    name: str
    settings: dict[str, Any]
    anchors: tuple[AnchorDraft, ...] = ()
    folder: Path = Path()
    # Those of `anchors` that the entry `inherited` stands for. A source file can only keep or drop them all.
    inherited: tuple[AnchorDraft, ...] = ()
    # Those of `settings` that the file itself writes, if it extends another.
    own_settings: dict[str, Any] | None = None

    def spec(self, anchors: Sequence[AnchorDraft]) -> FieldSpec:
        """The field with these anchors. Raises ValueError for an anchor that the loader would refuse."""
        written = self.settings | {"anchors": list(anchors)}
        return FieldSpec.model_validate(written, context={"folder": self.folder})

    @property
    def own_anchors(self) -> list[AnchorDraft]:
        """Those that were written for this site. A preset's say nothing about it."""
        return [each for each in self.anchors if each not in self.inherited]

    @cached_property
    def base(self) -> FieldSpec:
        """The field with a dummy anchor, for its type and options."""
        return self.spec([{"css": "*"}])


def fields_of(source: Source) -> dict[str, FieldDefinition]:
    """A preset is not there to be edited, so its fields are given as those of a file that extends it."""
    merged = _fields(read_extended(source.path))
    base, own = (merged, {}) if source.path.parent == PRESETS else map(_fields, read_apart(source.path))
    fields = {}
    for name in source.read_fields:
        (settings, anchors), (_, inherited) = (
            _split(with_own_column(name, merged[name])),
            _split(base.get(name)),
        )
        is_inherited = all(each in anchors for each in inherited)
        fields[name] = FieldDefinition(
            name,
            settings,
            anchors,
            source.path.parent.resolve(),
            inherited if is_inherited else (),
            _split(own.get(name))[0],
        )
    return fields


def _fields(root: YamlNode) -> dict[str, Any]:
    written: Any = root.plain()
    return written.get("fields") or {}


def _split(written: Any) -> tuple[dict[str, Any], tuple[AnchorDraft, ...]]:
    """A field's settings, and its anchors."""
    settings = dict(written or {})
    anchors: Any = as_sequence(settings.pop("anchors", []))
    return settings, tuple(anchors)


@dataclass
class TrialRecord:
    """A record to try anchors on: its detail page or its part of one, its item on a listing (`card`), or both."""

    place: str
    page: Scope | None = None
    card: Scope | None = None
    # By field. None says that the record has no such value.
    known: dict[str, Value | None] = field(default_factory=dict)

    def scopes(self, spec: FieldSpec) -> list[Scope]:
        is_variant = self.page and self.page is not self.page.document
        read_from = "detail" if is_variant and "read_from" not in spec.model_fields_set else spec.read_from
        both = (("detail", self.card), ("listing", self.page))
        scopes = [scope for elsewhere, scope in both if scope and read_from != elsewhere]
        return [scope.document for scope in scopes] if spec.is_of_page else scopes


class WrongReading(Struct):
    place: str
    expected: str | None
    read: str | None


class TrialCounts(Struct):
    """How many records a trial read right, read wrong or missed."""

    right: int = 0
    wrong: int = 0
    missing: int = 0
    # Where no value is known: how many gave one, and how many gave none.
    unchecked: int = 0
    blank: int = 0
    mistakes: list[WrongReading] = []

    @property
    def net(self) -> int:
        return self.right - self.wrong

    @property
    def known(self) -> int:
        return self.right + self.wrong + self.missing

    @property
    def is_mostly_right(self) -> bool:
        return 2 * self.right > self.known


class Trial:
    """Reads records with some anchors as a field's whole ladder, and keeps the counts."""

    def __init__(
        self, field: FieldDefinition, anchors: Sequence[AnchorDraft], records: Iterable[TrialRecord] = ()
    ) -> None:
        self.field, self.anchors, self.spec = field, list(anchors), field.spec(anchors)
        self.counts = TrialCounts()
        # How many right values are spelt exactly like the known one.
        self.exact = 0
        # How many times the two sides agreed, and disagreed.
        self.agreements = self.disagreements = 0
        # The tier of each right value.
        self.tiers: list[int] = []
        # The distinct right values.
        self.right_texts: set[str] = set()
        # What it read in each record with no known value, and in how many of those it could not decide.
        self.readings: list[str | None] = []
        self.undecided = 0
        # The element and the text behind the last right value.
        self.evidence = ""
        for record in records:
            self.add(record)

    @property
    def tier(self) -> int:
        return self.spec.anchors[0].tier

    def read(self, record: TrialRecord) -> FieldResult:
        name = self.field.name
        results = [read_field(scope, self.spec) for scope in record.scopes(self.spec)]
        if len(results) < 2:
            return results[0] if results else FieldResult(Status.MISSING)
        card, page = (Item({name: result}) for result in results)
        return join(self._source, card, page)[0][name]

    @cached_property
    def _source(self) -> Source:
        return Source.model_construct(fields={self.field.name: self.spec})

    def outcome(self, record: TrialRecord, result: FieldResult) -> TrialOutcome:
        known = record.known.get(self.field.name)
        if result.text is None:
            return "missing" if known else "blank"
        if self.field.name not in record.known:
            return "unchecked"
        value = Value(result.text, result.unit, result.hash or "")
        return "right" if known and is_right(value, known, self.spec) else "wrong"

    def add(self, record: TrialRecord) -> None:
        result, known = self.read(record), record.known.get(self.field.name)
        outcome = self.outcome(record, result)
        setattr(self.counts, outcome, getattr(self.counts, outcome) + 1)
        self.agreements += result.agreement is Agreement.AGREE
        self.disagreements += result.agreement is Agreement.DISAGREE
        if self.field.name not in record.known:
            self.readings.append(result.text)
            self.undecided += result.status in (Status.AMBIGUOUS, Status.MALFORMED)
        elif outcome == "right" and known and result.tier:
            self.right_texts.add(result.text or "")
            self.exact += not self.spec.element_type.is_prose or result.text == known.text
            self.tiers.append(result.tier)
            self.evidence = f"{result.element} {result.raw}"
        elif outcome == "wrong" and len(self.counts.mistakes) < _MISTAKES_KEPT:
            self.counts.mistakes.append(
                WrongReading(record.place, known.text if known else None, result.text)
            )


def is_right(value: Value, known: Value, spec: FieldSpec) -> bool:
    """Whether the value is the known one. A value that has lost its currency or unit is not."""
    return same(value, known, spec) is not None and bool(value.unit or not known.unit)

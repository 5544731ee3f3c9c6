"""What reading a page gives: a result for each field of each item."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import count
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from scrapegate.page.fingerprint import Fingerprint
from scrapegate.values.types import field_type


class Status(StrEnum):
    FOUND = "found"
    MISSING = "missing"  # page read, nothing matched
    AMBIGUOUS = "ambiguous"  # matches disagree
    MALFORMED = "malformed"  # matched, would not parse
    BLOCKED = "blocked"  # the real page, or the model's answer, never arrived


class Agreement(StrEnum):
    AGREE = "agree"
    DISAGREE = "disagree"
    TYPED_ONLY = "typed_only"
    RENDERED_ONLY = "rendered_only"


class FieldResult(Struct, frozen=True, array_like=True, gc=False):
    """One field of one item, with the evidence for it. Only `found` has a value."""

    status: Status
    # The value's canonical text: `24.50`, `true`, ISO 8601, or a JSON array of these for a list.
    text: str | None = None
    # The field's type, such as `money` or `list[text]`.
    type: str = "text"
    # An ISO currency or a unit. For a datetime, the written offset or `unknown`.
    unit: str | None = None
    # Of the normalised value and unit, so equal for `24.5` and `24.50`.
    hash: str | None = None
    tier: int | None = None
    # The deciding anchor as written, such as `css: h1`, the element that it matched, and that element's text.
    anchor: str | None = None
    element: str | None = None
    raw: str | None = None
    agreement: Agreement | None = None
    # What the side that did not decide read.
    other: str | None = None
    # The raw texts that left the field undecided.
    candidates: tuple[str, ...] = ()
    note: str = ""

    @property
    def value(self) -> Any:
        """A `str`, `int`, `Decimal`, `bool`, `date`, `datetime` or `timedelta`, or a list of one of them."""
        return None if self.text is None else field_type(self.type).to_python(self.text)

    @property
    def form(self) -> "FieldResult":
        """What the results of many rows share: all but the value and its raw text."""
        return replace(self, text=None, hash=None, raw=None)

    def as_json(self) -> dict[str, Any]:
        """The result as `extract --json` prints it, with decimals as strings and dates in ISO 8601."""
        kind = field_type(self.type)
        value: Any = self.text
        if kind.element.is_json_literal:
            value = self.value
        elif kind.is_list and self.text is not None:
            value = json.decode(self.text)
        return {
            "status": self.status.value,
            "value": value,
            "unit": self.unit,
            "tier": self.tier,
            "agreement": self.agreement and self.agreement.value,
            "candidates": list(self.candidates),
            "note": self.note,
            "anchor": self.anchor,
            "raw": self.raw,
            "hash": self.hash,
        }


class FieldColumn(Struct, array_like=True, gc=False):
    """One field's results in many rows. Each list but `forms` has an entry for each row. Two may be the same list."""

    texts: list[str | None]
    hashes: list[str | None]
    raws: list[str | None]
    # Results without those three parts, which most rows share, and each row's index among them.
    forms: list[FieldResult]
    form_of: list[int]

    @classmethod
    def of(cls, results: Sequence[FieldResult]) -> "FieldColumn":
        forms: dict[FieldResult, int] = {}
        form_of = [forms.setdefault(each.form, len(forms)) for each in results]
        texts, hashes = [each.text for each in results], [each.hash for each in results]
        return cls(texts, hashes, [each.raw for each in results], list(forms), form_of)

    def results(self) -> list[FieldResult]:
        return [
            replace(self.forms[form], text=text, hash=hash, raw=raw)
            for text, hash, raw, form in zip(self.texts, self.hashes, self.raws, self.form_of, strict=True)
        ]

    def take(self, rows: Sequence[int]) -> "FieldColumn":
        texts = [self.texts[row] for row in rows]
        raws = texts if self.raws is self.texts else [self.raws[row] for row in rows]
        hashes, form_of = [self.hashes[row] for row in rows], [self.form_of[row] for row in rows]
        return FieldColumn(texts, hashes, raws, list(self.forms), form_of)

    def extend(self, other: "FieldColumn") -> None:
        if self.raws is self.texts and other.raws is not other.texts:
            self.raws = list(self.texts)
        if self.raws is not self.texts:
            self.raws += other.raws
        self.texts += other.texts
        self.hashes += other.hashes
        forms = dict(zip(self.forms, count()))
        self.forms += [form for form in dict.fromkeys(other.forms) if form not in forms]
        places = list(map(dict(zip(self.forms, count())).__getitem__, other.forms))
        self.form_of += map(places.__getitem__, other.form_of)

    def put(self, rows: list[int], other: "FieldColumn") -> None:
        self.texts, self.raws, start = list(self.texts), list(self.raws), len(self.forms)
        self.forms += other.forms
        for row, text, hash, raw, form in zip(
            rows, other.texts, other.hashes, other.raws, other.form_of, strict=True
        ):
            self.texts[row], self.hashes[row], self.raws[row], self.form_of[row] = (
                text,
                hash,
                raw,
                start + form,
            )


# One record's fields, by name.
FieldResults = dict[str, FieldResult]


class Item(Struct, array_like=True, gc=False):
    """One record's fields as a single page gives them."""

    fields: FieldResults
    # The detail page that a listing's item leads to.
    link: str | None = None
    # Where it stands in a file, such as `row 17`. Its results name only their columns, so that rows can share them.
    place: str | None = None
    # For a file's row that is a total or a note, and so no item: its text.
    footer: str | None = None
    # For a listing's item that a model may yet be asked about: its index on the page, and a hash of its text.
    index: int | None = None
    text_hash: str | None = None


class Reading(Struct, array_like=True, gc=False):
    """Everything that one parse of a page gives."""

    items: list[Item]
    fingerprint: Fingerprint = Fingerprint()
    # Why the page as a whole could not be read, such as its size or depth.
    problem: str = ""
    # Whether a value counted from the fetch time, so that the same bytes read differently on another day.
    timed: bool = False
    # A file's totals and notes. They are counted, in quarantine, so that an item taken for one does not vanish.
    footers: list[Item] = []

"""What reading a page gives: a result for each field of each item."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from enum import StrEnum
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

    @property
    def is_reusable(self) -> bool:
        """Whether the same text gives it on another page. A failure or a note may depend on time or encoding."""
        is_sound = self.status is Status.FOUND and not self.note and "\ufffd" not in (self.text or "")
        return is_sound or self.status is Status.MISSING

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

    @classmethod
    def repeat(cls, result: FieldResult, rows: int) -> "FieldColumn":
        return cls([result.text] * rows, [result.hash] * rows, [result.raw] * rows, [result.form], [0] * rows)

    @classmethod
    def stack(cls, columns: Iterable["FieldColumn"]) -> "FieldColumn":
        whole, forms = cls([], [], [], [], []), dict[FieldResult, int]()
        for each in columns:
            whole.texts += each.texts
            whole.hashes += each.hashes
            whole.raws += each.raws
            known = [forms.setdefault(form, len(forms)) for form in each.forms]
            whole.form_of += (
                known * len(each.texts) if len(known) == 1 else map(known.__getitem__, each.form_of)
            )
        whole.forms += forms
        return whole

    def result(self, row: int) -> FieldResult:
        form = self.forms[self.form_of[row]]
        return replace(form, text=self.texts[row], hash=self.hashes[row], raw=self.raws[row])

    def results(self) -> list[FieldResult]:
        return list(map(self.result, range(len(self.texts))))

    def take(self, rows: Sequence[int]) -> "FieldColumn":
        texts = [self.texts[row] for row in rows]
        raws = texts if self.raws is self.texts else [self.raws[row] for row in rows]
        hashes, form_of = [self.hashes[row] for row in rows], [self.form_of[row] for row in rows]
        return FieldColumn(texts, hashes, raws, list(self.forms), form_of)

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


class ItemColumns(Struct, gc=False):
    """The items of a response or a file that may have millions, with a column for each field.

    It can be used as a list of items, each of which is made when it is asked for.
    """

    count: int
    fields: Mapping[str, FieldColumn]
    # Each item's `link` and `place`. Empty if none has one.
    links: list[str | None] = []
    places: list[str] = []

    @classmethod
    def stack(cls, parts: Sequence["ItemColumns"]) -> "ItemColumns":
        """The items of several parts of one file."""
        if len(parts) == 1:
            return parts[0]
        names = parts[0].fields if parts else ()
        return cls(
            sum(map(len, parts)),
            {name: FieldColumn.stack(each.fields[name] for each in parts) for name in names},
            [link for each in parts for link in each.links],
            [place for each in parts for place in each.places],
        )

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, row: int) -> Item:
        fields = {name: column.result(row) for name, column in self.fields.items()}
        return Item(
            fields, self.links[row] if self.links else None, self.places[row] if self.places else None
        )

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(self.count))

    def take(self, rows: list[int]) -> "ItemColumns":
        # Columns that are unpacked when first used stay so, unless that happens in a copy. A few rows share the work.
        fields = copy(self.fields) if 2 * len(rows) > self.count else self.fields
        is_whole = len(rows) == self.count and rows == list(range(self.count))
        return ItemColumns(
            len(rows),
            {name: column if is_whole else column.take(rows) for name, column in fields.items()},
            self.links and [self.links[row] for row in rows],
            self.places and [self.places[row] for row in rows],
        )


def texts_of(items: list[Item] | ItemColumns, name: str) -> list[str | None]:
    """Each item's text of a field, which may not be among those that were read."""
    if isinstance(items, ItemColumns):
        return items.fields[name].texts if name in items.fields else [None] * len(items)
    return [item.fields[name].text if name in item.fields else None for item in items]


class Reading(Struct, array_like=True, gc=False):
    """Everything that one parse of a page gives."""

    items: list[Item] | ItemColumns
    fingerprint: Fingerprint = Fingerprint()
    # Why the page as a whole could not be read, such as its size or depth.
    problem: str = ""
    # Whether a value counted from the fetch time, so that the same bytes read differently on another day.
    timed: bool = False
    # A file's totals and notes. They are counted, in quarantine, so that an item taken for one does not vanish.
    footers: list[Item] = []

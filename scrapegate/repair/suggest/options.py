"""Finds the options that let an anchor read a known value from a text: `match`, `map`, a unit or a format."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import product

from msgspec.structs import replace

from scrapegate.anchors import Match
from scrapegate.anchors.base import captures
from scrapegate.config.patterns import escaped
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.results import Status
from scrapegate.extraction.sides import normalise
from scrapegate.page.document import Scope
from scrapegate.repair.suggest.naming import affinity
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, is_right
from scrapegate.source.fields import FieldSpec
from scrapegate.values.dates import EPOCH_FORMATS
from scrapegate.values.numerals import plain_digits
from scrapegate.values.parsing import same
from scrapegate.values.text import clean, folded
from scrapegate.values.types import FieldType, Storage
from scrapegate.values.value import Value

# Leaves out the price that a sale replaces, where only a style sheet strikes it out.
NOT_A_FORMER_PRICE = {"not_named": r"\b(old|was|compare|normal ?price|list ?price)"}

_NUMBER = r"\d+(?:[.,]\d+| \d{3}\b)*"
# How a value looks inside a longer text. Each regex takes in all of a value that is longer than the example,
# or it would read `1,299` as 299 and `1 hr 30 mins` as an hour.
_PRICE_SHAPES = (rf"[$£€¥₹] ?{_NUMBER}", rf"{_NUMBER} ?(?:[$£€¥₹]|[A-Z]{{3}}\b|kr|zł|Kč)", _NUMBER)
_MEASUREMENT_SHAPES = (rf"{_NUMBER} ?[^\s\d,;)]+", _NUMBER)
_SHAPES = {
    Storage.INTEGER: (_NUMBER,),
    Storage.DECIMAL: (_NUMBER,),
    Storage.INTERVAL: (r"\d[\d.,]* ?[^\W\d]+(?:,? ?(?:and )?\d+ ?[^\W\d]*)*",),
    Storage.DATE: (r"\d+[./-]\d+[./-]\d+", r"\d+\w*\.? \w+\.?,? \d{4}", r"\w+\.? \d+\w*,? \d{4}"),
    Storage.TIMESTAMP: (r"\d+[./-]\d+[./-]\d+[T ,]+\d+:\d[\d:.+Z-]*", r"\d+ \w+ \d{4}\D{1,5}\d+:[\d:]+"),
}
# The settings to try on a text that does not read as it stands.
_NUMBER_FORMATS = [{"number_format": example} for example in ("1,234.56", "1.234,56")]
_FORMATS: dict[Storage, list[AnchorDraft]] = {
    Storage.INTEGER: _NUMBER_FORMATS,
    Storage.DECIMAL: _NUMBER_FORMATS,
    Storage.INTERVAL: [{"unit": unit} for unit in ("minutes", "seconds", "hours")],
    Storage.DATE: [{"date_format": each} for each in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", *EPOCH_FORMATS)],
    Storage.TIMESTAMP: [{"date_format": each} for each in EPOCH_FORMATS],
}
_NUMBER_WORDS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten")
_REUSABLE_OPTIONS = ("match", "map", "unit", "currency", "number_format", "date_format")
_WORD_BEFORE = re.compile(r"(?<![\w-])([^\W\d]+(?:-[^\W\d]+)*(?:-1[03])?)([^\w]{0,4})$")
# `Total Time: `, whose last word `Prep Time: ` has too.
_LABEL_BEFORE = re.compile(r"(?<!\d )\b[A-Z][a-z]+ [^\W\d]+: ?$")
_WORD_AFTER = re.compile(r"([^\w]{0,3})((?:in |on )?[^\W\d]+)(?!\w)")
# What joins a caption to its value. After a comma or a dash stands the next of several values.
_JOINT = re.compile(r"\.? ?[:：#]? ?#?")
_SEPARATOR = r"(?:[,;.:] | ?[|•·»(\[] ?| [:/–—-]{1,2} )"
_YEAR = r"\b(?:1[5-9]|20)\d\d\b"


class OptionFinder:
    """Finds the options for one known value. For a list field, the value is one of its elements."""

    def __init__(self, field: FieldDefinition, known: Value, scope: Scope) -> None:
        self._field, self._known, self._scope = field, known, scope
        self._type = field.base.element_type
        self._specs: dict[str, FieldSpec] = {}
        self._is_year = bool(re.fullmatch(_YEAR, known.text) and affinity(field.name, "year"))
        self._folded = folded(known.text)
        self._digits = re.sub(r"\D", "", known.text).strip("0")

    def options(self, match: Match) -> list[AnchorDraft]:
        """Each set of options that reads the value from the match, with the plainest first."""
        text = text_of(match.raw)
        if not text or len(text) > len(self._known.text) + 300:
            return []
        found = [each for each in self._existing_options if self._reads(match, each)]
        if self._may_hold(text):
            text = clean(text)
            whole = self._formatted(replace(match, raw=text) if isinstance(match.raw, str) else match)
            parts = list(self._parts(match, text))
            if self._is_year and parts and text != self._known.text:
                whole = []  # `May 2004` reads as a number, but another page's `3 May 2004` would not
            is_one_of_several = self._type.is_price and match.typed is False and parts and not whole
            found = [*whole, *found, *([NOT_A_FORMER_PRICE] if is_one_of_several else []), *parts]
        elif self._type.storage is Storage.INTEGER:
            found += number_word_options(text)
        return found

    @cached_property
    def _existing_options(self) -> list[AnchorDraft]:
        """The options that the field's anchors already use. The field's own options apply without being repeated."""
        own: list[AnchorDraft] = [{}] if self._field.base.match or self._field.base.map else []
        kept = [
            {key: anchor[key] for key in _REUSABLE_OPTIONS if key in anchor}
            for anchor in self._field.own_anchors
        ]
        return own + [each for each in kept if each]

    def _may_hold(self, text: str) -> bool:
        """A quick test that spares most texts the parser."""
        if self._type.is_prose:
            return self._folded[:40] in folded(clean(text))
        if self._type.is_number:
            digits = re.sub(r"\D", "", plain_digits(text))
            return bool(digits) and self._digits in digits
        if self._type.is_link:
            return "/" in text or "." in text
        return not _shapes_of(self._type) or any(map(str.isdecimal, text))

    def _spec(self, options: AnchorDraft) -> FieldSpec:
        if (key := repr(options)) not in self._specs:
            self._specs[key] = self._field.spec([{"css": "*"} | options])
        return self._specs[key]

    def _attempt(self, match: Match, options: AnchorDraft) -> tuple[Value | None, Status]:
        spec = self._spec(options)
        anchor, parsing = spec.ladder[1][0]
        candidate = normalise(match, anchor, parsing or spec, self._scope)
        return candidate.value, candidate.status

    def _is_known(self, value: Value | None) -> bool:
        return value is not None and is_right(value, self._known, self._field.base)

    def _reads(self, match: Match, options: AnchorDraft) -> bool:
        anchor, text = self._spec(options).anchors[0], clean(text_of(match.raw))
        for part in captures(anchor.match, text, match) if anchor.match else [replace(match, raw=text)]:
            mapped = anchor.mapping.get(text_of(part.raw).casefold(), part.raw)
            if mapped and self._is_known(self._attempt(replace(part, raw=mapped), options)[0]):
                return True
        return False

    def _formatted(self, match: Match) -> list[AnchorDraft]:
        """Empty options if the text reads as it is, or else the first format or unit that makes it read."""
        value, status = self._attempt(match, {})
        if self._is_known(value):
            return [{}]
        if value and not value.unit and self._known.unit and self._type.has_unit:
            # The anchor may yet find the unit beside the value, which a constant must not replace.
            return (
                [{}, {"currency" if self._type.is_price else "unit": self._known.unit}]
                if same(value, self._known, self._field.base)
                else []
            )
        if self._type.storage is Storage.INTERVAL:
            needs_format = not value and re.fullmatch(r"[\d.,:]+", text_of(match.raw)) is not None
        else:
            needs_format = status is Status.AMBIGUOUS or (not value and self._type.is_temporal)
        tries = _FORMATS.get(self._type.storage, []) if needs_format else []
        return [each for each in tries if self._is_known(self._attempt(match, each)[0])][:1]

    def _parts(self, match: Match, text: str) -> Iterator[AnchorDraft]:
        """Options with a `match` that cuts the value out of a longer text, or tells it from other texts."""
        if self._type.is_prose and not self._is_year:
            yield from ({"match": each} for each in self._regexes_around_text(text))
        if self._field.base.is_list and (mark := re.search(r"[,;|/]", text)):
            yield {"match": f"[^{mark[0]}]+"}
        for shape in (_YEAR,) if self._is_year else _shapes_of(self._type):
            for found in re.finditer(shape, text):
                before, after = text[: found.start()], text[found.end() :]
                if found[0][0].isdecimal() and re.search(r"(?<!\bPT)(?<=[A-Za-z_=])$|[A-Za-z]-$", before):
                    continue  # part of a code
                regexes = [shape] if shape in (_YEAR, *_PRICE_SHAPES[:2]) else []
                regexes += self._regexes_around(before, shape, after) if before or after else ()
                for options in self._formatted(replace(match, raw=found[0])):
                    yield from ({"match": each} | options for each in regexes)

    def _regexes_around(self, before: str, shape: str, after: str) -> list[str]:
        """Regexes that find the shape by the caption or the edge beside it. They hold none of the page's digits."""
        worded = []
        if word := _WORD_BEFORE.search(before):
            edge = r"\b" if word[1].isascii() else ""
            if label := _LABEL_BEFORE.search(before):
                worded.append((label[0], ": ", f"{edge}{escaped(label[0])}({shape})"))
            worded.append((word[1], word[2], f"{edge}{escaped(word[0])}({shape})"))
        # A count is followed by what it counts, but a price by whatever comes next.
        if (word := _WORD_AFTER.match(after)) and (word[2].islower() or not self._type.is_price):
            worded.append((word[2], word[1].replace(":", ","), f"({shape}){escaped(word[0])}"))
        worded.sort(key=lambda each: -affinity(self._field.name, each[0]))
        regexes = [regex for word, joint, regex in worded if self._is_caption(word, joint)]
        if not re.search(r"\d", before):
            return [*regexes, rf"^\D*({shape})" if before else f"^({shape})"]
        # A capitalised word may be a name, so it is the last resort.
        regexes = regexes or [regex for _, joint, regex in worded if joint == " "]
        dash = re.search(r"\d( ?[–—/|-] ?|, )$", before)
        return [*regexes, rf"\d{escaped(dash[1])}({shape})"] if dash else regexes

    def _is_caption(self, word: str, joint: str) -> bool:
        """Whether a word beside the value says what the value is, and so is no value itself."""
        is_joined = bool(_JOINT.fullmatch(joint)) and (word.islower() or joint.strip(" .") != "")
        return is_joined or bool(affinity(self._field.name, word))

    def _regexes_around_text(self, text: str) -> Iterator[str]:
        """Regexes for a text value, which must be a code, or stand between captions and separators."""
        value = self._known.text
        found = re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-])", text, re.IGNORECASE)
        if not found or found[0] == text:
            return
        before, after = text[: found.start()], text[found.end() :]
        if re.fullmatch(r"[\w-]*\d[\w-]*", value):
            yield from self._regexes_around(before, r"[\w-]*\d[\w-]*", after)
            if re.fullmatch(r"\d{9,}X?", value):
                yield rf"\b\d{{{len(value) - 1}}}[\dX]\b"
        else:
            yield from map("".join, product(self._starts_of_text(before), _ends_of_text(after)))

    def _starts_of_text(self, before: str) -> Iterator[str]:
        if not before:
            yield "^"
        word = _WORD_BEFORE.search(before)
        if word and self._is_caption(word[1], word[2]):
            yield f"^{escaped(before)}" if word.start() == 0 else rf"\b{escaped(word[0])}"
        marks = re.findall(_SEPARATOR, before)
        if len(marks) == 1 and before.endswith(marks[0]):
            yield f"{'^.+' if '(' in marks[0] else '^.+?'}{escaped(marks[0])}"


def number_word_options(text: str) -> list[AnchorDraft]:
    """A `map` for a number from 0 to 10 that is written as an English word.

    Ratings are often drawn by a class such as `stars-four` or `rating Three`, and then no digit is on the
    page. The word may stand alone or after any prefix.
    """
    if not (found := re.fullmatch(rf"([a-z_-]+[ _-])?(?:{'|'.join(_NUMBER_WORDS)})", text, re.IGNORECASE)):
        return []
    match = {"match": rf"{escaped(found[1])}(\w+)"} if found[1] else {}
    return [match | {"map": {word: number for number, word in enumerate(_NUMBER_WORDS)}}]


def _shapes_of(kind: FieldType) -> tuple[str, ...]:
    if kind.is_price:
        return _PRICE_SHAPES
    return _MEASUREMENT_SHAPES if kind.is_measurement else _SHAPES.get(kind.storage, ())


def _ends_of_text(after: str) -> list[str]:
    """A group for a text, with what ends it. The likelier to take all of a text that has a separator is first."""
    if after in ("", ".", ")", "]"):
        return [f"(.+){escaped(after)}$"]
    if number := re.match(rf"({_SEPARATOR}| )\d+( [a-z]+)?", after):
        digits = r"\d{4}" if re.search(_YEAR, number[0]) else rf"\d+{number[2] or ''}"
        return [f"(.+?){escaped(number[1])}{digits}"]
    if caption := re.match(rf"(?:{_SEPARATOR}| )[^\W\d]+:", after):
        return [f"(.+?){escaped(caption[0])}"]
    if not (mark := re.match(f"{_SEPARATOR}| by ", after)):
        return []
    end, repeats = escaped(mark[0]), after.count(mark[0])
    shortest, longest = f"(.+?){end}", f"(.+){end}" if repeats == 1 else f"(.+)(?:{end}.+){{{repeats}}}"
    if re.fullmatch(r" \([^()]*\)", after):  # a remark, which another record may lack
        return [r"(.+?)(?: \([^()]*\))?$", longest]
    return [shortest, longest] if mark[0][0] in ",;." else [longest, shortest]

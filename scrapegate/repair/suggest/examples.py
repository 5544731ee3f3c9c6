"""Suggestions from example values, such as `price=24.50` or `time:duration=90`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import msgspec

from scrapegate.config.did_you_mean import choose_from
from scrapegate.errors import UsageError
from scrapegate.repair.suggest.naming import words_of
from scrapegate.repair.suggest.pairing import TypedExamples, places_of
from scrapegate.repair.suggest.proposals import propose
from scrapegate.repair.suggest.suggestion import Suggestion, SuggestionBuilder
from scrapegate.repair.suggest.trials import FieldDefinition, TrialRecord
from scrapegate.repair.suggest.type_guesses import meaning_of, type_by_form
from scrapegate.values.parsing import list_of, parse_value
from scrapegate.values.types import TYPES, Storage, field_type
from scrapegate.values.value import ParseContext, Value

_EXAMPLE = re.compile(r"\s*([A-Za-z]\w*)\s*(?::\s*([^=]*?)\s*)?=(.*)", re.DOTALL | re.ASCII)
# What else an example may be, if the page does not confirm the type that its form suggests. By default, text.
_OTHER_TYPES = {"integer": ("duration",), "decimal": (), "quantity": ("duration", "text")}
FURTHER_SAMPLED = 12


class ExampleValue(NamedTuple):
    name: str
    type: str | None
    # One for each record, in order. An empty one says that the record has no such value.
    texts: list[str]


def parse_examples(given: Sequence[str]) -> list[ExampleValue]:
    examples: dict[str, ExampleValue] = {}
    for text in given:
        if not (found := _EXAMPLE.fullmatch(text)):
            raise UsageError(f"{text!r} is no example. Write it like price=24.50 or time:duration=90.")
        name, kind, value = found.groups()
        try:
            field_type(kind or "text")
        except KeyError:
            raise UsageError(f"{kind!r} in {text!r} is no type. {choose_from(kind, TYPES)}") from None
        _, earlier, texts = examples.get(name, ExampleValue(name, None, []))
        if kind and earlier and kind != earlier:
            raise UsageError(f"{name} is given as both {earlier} and {kind}. Keep one.")
        examples[name] = ExampleValue(name, kind or earlier, [*texts, value.strip()])
    for example in examples.values():
        if not any(example.texts):
            raise UsageError(f"The example for {example.name} is empty. Give a value that a page shows.")
    return list(examples.values())


def suggest_fields(
    examples: Sequence[ExampleValue],
    fields: Mapping[str, FieldDefinition],
    records: Iterable[TrialRecord],
    further: Sequence[TrialRecord] = (),
    progress: Callable[[int, int], None] | None = None,
) -> list[Suggestion]:
    """A suggestion for each example. `fields` are those that the source has already.

    `records` is iterated several times, and the examples are of some of them. The others, and `further`, have no
    known values, but help to choose among anchors that do equally well.
    """
    locales = [scope.document.locale for record in records if (scope := record.page or record.card)]
    count = len(locales)
    typed = {each.name: _typed(each, fields.get(each.name), locales[0], count) for each in examples}
    places = places_of(typed, records, count)
    # By field, its examples' values by record. They are of its likeliest type until a page confirms one.
    values = {name: dict(zip(places[name], types[0][1], strict=True)) for name, types in typed.items()}

    def with_values(indexed: Iterable[tuple[int, TrialRecord]]) -> Iterator[TrialRecord]:
        for index, record in indexed:
            yield replace(record, known={name: each[index] for name, each in values.items() if index in each})

    kept = [*_sample(records, count, set().union(*places.values())), *enumerate(further, count)]
    builders = []
    for name, types in typed.items():
        tried = []
        for field, parsed in types:
            values[name] = dict(zip(places[name], parsed, strict=True))
            proposals = propose(field, list(with_values(kept)))
            tried.append((field, values[name], proposals))
            if proposals and not proposals[0].doubtful:
                break
        else:
            field, values[name], proposals = next((each for each in tried if each[2]), tried[0])
        builders.append(SuggestionBuilder(field, proposals, list(with_values(kept))))
    for done, record in enumerate(with_values(enumerate(chain(records, further))), 1):
        for builder in builders:
            builder.add(record)
        if progress:
            progress(done, count + len(further))
    return [builder.suggestion() for builder in builders]


def _sample(records: Iterable[TrialRecord], count: int, paired: set[int]) -> list[tuple[int, TrialRecord]]:
    """The records that have examples, and an even spread of the others, each with its index."""
    others = [index for index in range(count) if index not in paired]
    wanted = paired.union(others[:: max(len(others) // FURTHER_SAMPLED, 1)][:FURTHER_SAMPLED])
    return [(index, record) for index, record in enumerate(records) if index in wanted]


def _typed(
    example: ExampleValue, written: FieldDefinition | None, locale: str | None, records: int
) -> list[TypedExamples]:
    """The example's values as each type that they may have, the likeliest first."""
    if len(example.texts) > records:
        raise UsageError(
            f"There are {len(example.texts)} examples for {example.name}, but only {records} pages or items. "
            f"""Give one for each, or a list as {example.name}='["a", "b"]'."""
        )
    typed, refusal = [], ""
    for field in _possible_fields(example, written):
        try:
            typed.append((field, [_value(text, field, locale) if text else None for text in example.texts]))
        except ValueError as error:
            refusal = refusal or f"The example for {field.name} is no {field.base.type_name}: {error}."
    if not typed:
        raise UsageError(refusal)
    return typed


def _possible_fields(example: ExampleValue, written: FieldDefinition | None) -> list[FieldDefinition]:
    if written and example.type in (None, written.base.type_name):
        return [written]
    if example.type:
        return [FieldDefinition(example.name, {"type": example.type})]
    # Of `5` and `5.50`, the second says more.
    each_kinds = (_possible_types(example.name, text) for text in example.texts if text)
    kinds = min(each_kinds, key=lambda kinds: (kinds != ("text",), kinds[0] == "integer"))
    return [FieldDefinition(example.name, {"type": kind}) for kind in kinds]


def _possible_types(name: str, text: str) -> tuple[str, ...]:
    """The first that the page confirms is taken. Any other type can be named, as in `size:enum=L`."""
    if re.fullmatch(r'\[\s*".*"\s*\]', text):
        return ("list[text]",)
    if words_of(name)[-1:] == ["year"] and re.fullmatch(r"\d{4}", text):
        return ("integer", "text")
    kind = type_by_form(meaning_of(name), text)
    if kind == "text":
        return ("text", "integer") if re.fullmatch(r"\d+ [^\W\d]+", text) else ("text",)
    if kind == "integer" and len(text) > 9:
        return ("text",)
    if kind in ("integer", "decimal") and words_of(name)[-1:] in (["time"], ["duration"], ["runtime"]):
        return ("duration", kind)
    if (bare := type_by_form("", text)) != kind and bare in ("integer", "decimal"):
        return (kind, bare)
    return (kind, *_OTHER_TYPES.get(kind, ("text",)))


def _value(text: str, field: FieldDefinition, locale: str | None) -> Value:
    spec = field.base
    if spec.is_list:
        members = msgspec.json.decode(text) if text.startswith("[") else [text]
        if not members:
            raise ValueError("it is empty")
        return list_of([_scalar(str(member), field, locale) for member in members], spec)
    return _scalar(text, field, locale)


def _scalar(text: str, field: FieldDefinition, locale: str | None) -> Value:
    """Parses an example as machine data, or else in the page's locale. A bare duration counts minutes."""
    is_duration = field.base.element_type.storage is Storage.INTERVAL
    unit = "minutes" if is_duration and not field.base.unit else None
    with suppress(ValueError):
        return parse_value(text, field.base, ParseContext(typed=True, unit=unit))
    return parse_value(text, field.base, ParseContext(locale, unit=unit))

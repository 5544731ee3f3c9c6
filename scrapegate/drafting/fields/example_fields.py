"""Lets the user's example values name a drafted field, or add one."""

from contextlib import suppress
from dataclasses import replace

from scrapegate.drafting.fields.known_values import anchored
from scrapegate.drafting.fields.sampling import FieldDraft, Sample
from scrapegate.errors import UsageError
from scrapegate.repair.suggest.examples import ExampleValue, suggest_fields
from scrapegate.repair.suggest.trials import FieldDefinition
from scrapegate.values.parsing import parse_value
from scrapegate.values.text import folded
from scrapegate.values.value import ParseContext
from scrapegate.wording import quoted

# Some record has a shorter value, such as 3, in almost any field.
_SHORTEST_TELLING = 4


def with_example(fields: list[FieldDraft], example: ExampleValue, sample: Sample) -> list[FieldDraft]:
    """The example names the field that has its values, or else is given anchors of its own."""
    texts = [text for text in example.texts if text]
    others = [field for field in fields if field.name != example.name]
    is_telling = len("".join(texts)) >= _SHORTEST_TELLING
    for field in [each for each in fields if each not in others] + others * is_telling:
        has_type = example.type in (None, field.settings.get("type", "text"))
        if has_type and _has(field, texts, sample) and (renamed := _renamed(field, example.name, sample)):
            return [renamed if each is field else each for each in fields if each is field or each in others]
    records = sorted(sample.records, key=lambda record: not record.page)
    (suggestion,) = suggest_fields([example], {}, records)
    if not (anchors := [each for each in suggestion.anchors if isinstance(each, dict)]):
        raise UsageError(
            f"No page that was fetched has the example {quoted(texts[0])} for {example.name}. "
            "Check it, or take one from an item near the top of the listing."
        )
    return [*others, FieldDraft(example.name, {"type": suggestion.type}, anchors, "from your example")]


def _has(field: FieldDraft, texts: list[str], sample: Sample) -> bool:
    """Whether each text is some record's value, as its page writes it or in another spelling."""
    found = [result for result in field.read(sample.records) if result.text is not None]
    written = {folded(text) for each in found for text in (each.text, each.raw, each.other) if text}
    spec = FieldDefinition(field.name, field.settings).base

    def is_a_value(text: str) -> bool:
        with suppress(ValueError):
            value = parse_value(text, spec, ParseContext(sample.scopes[0].document.locale))
            return spec.field_type.to_python(value.text) in [each.value for each in found]
        return False

    return all(folded(text) in written or (not spec.is_list and is_a_value(text)) for text in texts)


def _renamed(field: FieldDraft, name: str, sample: Sample) -> FieldDraft | None:
    """A preset's anchors cannot be inherited under another name, so short ones are drafted in their place."""
    renamed = replace(field, name=name)
    if name == field.name or not field.settings.get("confirm"):
        return renamed
    on_cards, on_pages = ([each.value for each in field.read(side)] for side in (sample.cards, sample.pages))
    return anchored(renamed, sample, on_cards, on_pages, ())

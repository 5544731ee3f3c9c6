"""Finds the fields of a site's cards and detail pages, from a sample of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.fields.example_fields import with_example
from scrapegate.drafting.fields.locales import find_locale_of
from scrapegate.drafting.fields.main_fields import price_fields, title_field
from scrapegate.drafting.fields.other_fields import with_other_fields
from scrapegate.drafting.fields.sampling import MAY_BE_CONSTANT, FieldDraft, Sample, is_constant
from scrapegate.extraction.results import Status
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.trials import TrialRecord, fields_of
from scrapegate.source.extending import INHERITED
from scrapegate.source.loader import load_source

# What shows that pages are a preset's: most have this schema.org value.
_SIGNS = {
    "job_posting": "JobPosting.title",
    "product": "Product.name",
    "local_business": "LocalBusiness.name",
}


def find_fields(records: Sequence[TrialRecord], examples: Sequence[ExampleValue] = ()) -> Draft:
    """`locale`, `extends` and `fields`. The records' documents are left with that locale."""
    sample = Sample(records)
    draft = find_locale_of(sample)
    for record in records if draft.settings else ():
        for scope in filter(None, (record.card, record.page)):
            scope.document.locale, scope.document.locale_is_guessed = draft.settings["locale"], False
    preset = next((name for name, path in _SIGNS.items() if _is_stated(path, sample)), None)
    is_shop = preset == "product"
    fields = price_fields(sample, _preset("product")["price"], is_shop) if is_shop or not preset else []
    preset = "product" if fields else preset
    # Every preset begins with the title.
    title, *others = _preset(preset or "product").values()
    if not preset:
        title = FieldDraft("title", {"title": True}, [{"heading": True}])
    fields[:0] = filter(None, [title_field(sample, title)])
    if preset and sample.page_count:
        fields += filter(None, (_inherited(each, sample) for each in others if each.name != "price"))
    fields = with_other_fields(fields, sample)
    if not sample.page_count:
        fields += _link(sample)
    for example in examples:
        fields = with_example(fields, example, sample)
    return draft | _written(fields, preset)


@cache
def _preset(name: str) -> dict[str, FieldDraft]:
    fields = fields_of(load_source(name))
    return {name: FieldDraft(name, field.settings, list(field.anchors)) for name, field in fields.items()}


def _is_stated(path: str, sample: Sample) -> bool:
    texts = FieldDraft("name", {}, [{"jsonld": path}, {"microdata": path}]).texts(sample.pages)
    # A site may describe itself on every page. A chain's branches share a name, but not a street.
    own = _preset("local_business")["street"].texts(sample.pages) if "Business" in path else texts
    return 2 * sum(map(bool, texts)) > sample.page_count and not is_constant(own)


def _inherited(field: FieldDraft, sample: Sample) -> FieldDraft | None:
    """A preset's field, unless the pages lack it, it is the site's and not theirs, or it misreads them."""
    results = field.read(sample.pages)
    found = [result for result in results if result.text is not None]
    if not found or (is_constant([each.text for each in found]) and field.name not in MAY_BE_CONSTANT):
        return None
    # A label whose regex fits only some values, or only a part, is on some other kind of value.
    labelled = [each for each in found if each.tier == 3 and each.type == "text"]
    if labelled == found and any(each.text != (each.raw or "").lstrip("# ") for each in labelled):
        return None
    if sum(each.status is Status.MALFORMED for each in results) > len(found):
        return None
    joined = zip(results, field.read(sample.records), strict=True)
    is_upset = any(page.text not in (None, both.text) for page, both in joined)
    return replace(field, settings=field.settings | {"from": "detail"}) if is_upset else field


def _link(sample: Sample) -> list[FieldDraft]:
    """The address that each card leads to. A record with a page of its own has that as `_url`."""
    for css in ("h2 a, h3 a, h4 a", '[class*="title"] a', "a"):
        field = FieldDraft("url", {"type": "url"}, [{"css": css}])
        if len(set(field.texts(sample.cards)) - {None}) > 0.8 * sample.card_count:
            return [field]
    return []


def _written(fields: Sequence[FieldDraft], preset_name: str | None) -> Draft:
    """The fields as the file has them: only what they add to the preset, if they use any of its anchors."""
    preset = _preset(preset_name) if preset_name else {}
    if not any(field.name in preset and _entries(field, preset) != field.anchors for field in fields):
        preset = {}
    written: dict[str, Any] = {}
    for field in fields:
        base = preset[field.name].settings if field.name in preset else {}
        entries = _entries(field, preset)
        own = {key: value for key, value in field.settings.items() if base.get(key) != value}
        own |= dict.fromkeys(key for key in base if key not in field.settings and key != "confirm")
        if not any("jsonld" in each or "microdata" in each for each in field.anchors):
            own.pop("confirm", None)
        written[field.name] = own if entries == [INHERITED] else own | {"anchors": entries}
    dropped = dict.fromkeys(name for name in preset if name not in written)
    written = {name: own for name, own in written.items() if own} | dropped
    comments: dict[tuple[str, ...], str] = {
        ("fields", each.name): each.comment for each in fields if each.comment
    }
    if "match" in (written.get("price") or ()):
        comments["fields", "price", "match"] = "a price of 0 is no price"
    for name in [name for name, own in written.items() if own and "'near'" in str(own.get("anchors"))][:1]:
        comments["fields", name, "anchors"] = "`near: heading` skips related items"
    if preset:
        comments |= {("fields", name): "null drops a field of the preset" for name in list(dropped)[:1]}
        comments["extends",] = "reads " + ", ".join(each.name for each in fields if each.name in preset)
    settings = ({"extends": preset_name} if preset else {}) | ({"fields": written} if written else {})
    return Draft(settings, comments, [doubt for field in fields for doubt in field.doubts])


def _entries(field: FieldDraft, preset: dict[str, FieldDraft]) -> list[Any]:
    inherited = preset[field.name].anchors if field.name in preset else []
    for at in range(len(field.anchors)) if inherited else ():
        if field.anchors[at : at + len(inherited)] == inherited:
            return [*field.anchors[:at], INHERITED, *field.anchors[at + len(inherited) :]]
    return field.anchors

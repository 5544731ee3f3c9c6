"""`new --ask`: a model quotes the described fields on a few pages, and anchors are drafted from its answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.site import Site
from scrapegate.drafting.trial import DraftTrial
from scrapegate.drafting.value_types import infer_type, spread
from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.extraction.asking import scopes_in
from scrapegate.extraction.questions import Ask
from scrapegate.extraction.results import Status
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.model_examples import ModelExamples, ask_for_examples
from scrapegate.repair.suggest.trials import FieldDefinition, TrialRecord, fields_of
from scrapegate.source.definition import Source
from scrapegate.source.extending import INHERITED
from scrapegate.source.loader import load_source
from scrapegate.table.joined import wants_reading

_RECORDS_ASKED = 8
# An item remembers its place on the page only if the source has a `model` anchor.
_ASKING = Draft({"fields": {"not_asked_yet": {"anchors": [{"model": "nothing"}]}}})


def with_asked_fields(trial: DraftTrial, site: Site, described: Sequence[ExampleValue], ask: Ask) -> Draft:
    """The trial's draft with these fields, each of which has its description as its text. `ask` keeps its answers."""
    source, draft = trial.source, trial.draft
    records = _records(DraftTrial(site, draft | _ASKING, source.path), site)
    if not any(scope and scope.element is not None for each in records for scope in (each.page, each.card)):
        raise UsageError(
            "A model reads the visible text of pages, and these records are data. Leave out --ask."
        )
    drafted, fields, untyped = fields_of(source), [], []
    for name, kind, (description, *_) in described:
        if name in drafted and kind not in (None, drafted[name].base.type_name):
            del drafted[name]
        settings = drafted[name].settings if name in drafted else {"type": kind} if kind else {}
        fields.append(FieldDefinition(name, settings, ({"model": description},)))
        untyped += [] if kind or name in drafted else [name]
    # The quotations show what type a field has, and are then read again as that.
    fields = [
        replace(each.field, settings=infer_type(each.field.name, each.quotations, source.locale).settings)
        if each.field.name in untyped
        else each.field
        for each in _examples(source, fields, records, ask)
    ]
    for each in _examples(source, fields, records, ask):
        draft |= _field_draft(draft, each, drafted)
    return draft


def _records(trial: DraftTrial, site: Site) -> list[TrialRecord]:
    """Some of the items whose detail pages are at hand, or else some of all."""
    items = [each for each in trial.items if each.detail and wants_reading(each)]
    scopes = cache(lambda capture, is_detail: scopes_in(trial.source, site.page(capture), is_detail))
    return [
        TrialRecord(
            each.url,
            next(iter(scopes(each.detail, True)), None) if items else None,
            scopes(each.listing, False)[each.item.index]
            if each.item and each.item.index is not None
            else None,
        )
        for each in spread(items or list(trial.items), _RECORDS_ASKED)
    ]


def _examples(
    source: Source, fields: Sequence[FieldDefinition], records: Sequence[TrialRecord], ask: Ask
) -> list[ModelExamples]:
    assert source.model
    found = ask_for_examples(source.model, fields, records, ask, _RECORDS_ASKED)
    for each in found:
        if all(result.status is Status.BLOCKED for result in each.results):
            raise ScrapegateError(f"Nothing was written, because {each.results[0].note}")
    return found


def _field_draft(draft: Draft, answers: ModelExamples, drafted: Mapping[str, FieldDefinition]) -> Draft:
    """A field of that name that was found without the model keeps its anchors, unless the answers bear out others."""
    name, (fallback,) = answers.field.name, answers.field.anchors
    own: dict[str, Any] = draft.settings.get("fields", {}).get(name) or {}
    if not (old := drafted.get(name)):
        preset = fields_of(load_source(draft.settings["extends"])) if "extends" in draft.settings else {}
        own = dict.fromkeys(preset[name].settings if name in preset else ()) | answers.field.settings
    is_confirmed = old and answers.bear_out(old.anchors)
    if not is_confirmed and (suggestion := answers.suggestion()).added and suggestion.after:
        anchors, comment = list(suggestion.anchors), "from a model's answers"
        outcome = f"The anchors agree with {suggestion.after.right}, and the model is their fallback."
    elif old:
        anchors = [*own.get("anchors", [INHERITED] if old.inherited else old.anchors), fallback]
        comment = draft.comments.get(("fields", name), "")
        outcome = f"They {'' if is_confirmed else 'do not '}bear out the anchors that were found without it."
    else:
        anchors, comment = [fallback], "every run asks the model"
        outcome = f"Every run will ask it, and the rows above lack the field, because {answers.shortfall}."
    return Draft(
        {"fields": {name: own | {"anchors": anchors}}},
        {("fields", name): comment},
        [f"{name}: {answers.summary} {outcome}"],
    )

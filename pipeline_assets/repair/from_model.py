"""`suggest` for the fields that a model carries: its answers are the examples."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from itertools import zip_longest

from scrapegate.anchors.model import ModelAnchor
from scrapegate.config.did_you_mean import choose_from
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.repair.archived_cases import ArchivedCases
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.repair.suggest.model_examples import ModelExamples, ask_for_examples
from scrapegate.repair.suggest.trials import TrialRecord, fields_of
from scrapegate.resources.parsing.saved_pages import ask_for
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source

# For each field. Archived answers cost nothing, so more of those are used.
_PAID_ANSWERS, _ARCHIVED_ANSWERS = 12, 40
_RECORDS_SCANNED = 400


def carried_fields(source: Source, tile: TileStore, day: date) -> set[str]:
    """The fields that have a value from the model in some of the day's rows."""
    if not (source.asked_fields and (judged := tile.ledger.days[day].verdict_ref)):
        return set()
    figures = tile.verdict(day, judged).figures.fields
    return {
        name
        for name in source.asked_fields
        if name in figures and figures[name].tiers.get(ModelAnchor.kind_tier)
    }


def archived_examples(
    project: Project, source: Source, names: Collection[str], pages: Sequence[ArchivedCases]
) -> list[ModelExamples]:
    """The archived answers about a sample of the `pages`. No call is made."""
    assert source.model
    share = _RECORDS_SCANNED // len(pages)
    samples = [each.sample(share) for each in pages]
    records = (record for turn in zip_longest(*samples) for record in turn if record)
    ask = ask_for(project, source, no_calls="The archive has none for today's description and model.")
    fields = [each for name, each in fields_of(source).items() if name in names]
    return ask_for_examples(source.model, fields, records, ask, _ARCHIVED_ANSWERS)


def paid_examples(
    project: Project, source: Source | None, names: Sequence[str], records: Iterable[TrialRecord]
) -> list[ModelExamples]:
    """Asks the source's model about the first `records` that need it. With no `names`, for every field that has one."""
    if not (source and source.model and source.asked_fields):
        raise UsageError(
            "Saved pages need a value to look for. Add one, like --example price=24.50, "
            "or give a SOURCE whose fields have `model` anchors."
        )
    for name in names:
        if name not in source.asked_fields:
            raise UsageError(
                f"{name!r} is no field with a `model` anchor. {choose_from(name, source.asked_fields)}"
            )
    fields = [each for name, each in fields_of(source).items() if name in (names or source.asked_fields)]
    ask = ask_for(project, source, keep=source.name in project.source_files())
    return ask_for_examples(source.model, fields, records, ask, _PAID_ANSWERS)

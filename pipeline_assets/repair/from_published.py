"""`suggest` after a break: looks for each record's last published values in the newest archived pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import islice, product

from scrapegate.checks.structs.verdict import CheckState
from scrapegate.config.did_you_mean import choose_from
from scrapegate.errors import UsageError
from scrapegate.extraction.results import Status
from scrapegate.pipeline_assets.repair.archived_cases import ArchivedCases
from scrapegate.pipeline_assets.repair.from_model import archived_examples, carried_fields
from scrapegate.pipeline_assets.repair.last_values import LastValues, last_values
from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.pipeline_assets.stored.tile import TileStore, all_tiles
from scrapegate.repair.suggest.listings import ListingSuggestion
from scrapegate.repair.suggest.model_examples import ModelExamples
from scrapegate.repair.suggest.proposals import propose
from scrapegate.repair.suggest.suggestion import Suggestion, SuggestionBuilder, samples
from scrapegate.repair.suggest.trials import TrialRecord, fields_of
from scrapegate.resources.archive import Archive
from scrapegate.resources.project import Project, chosen_tiles
from scrapegate.source.definition import Source

_RECORDS_SCANNED = 200
# A model's archived answers are taken from this many tiles.
_CARRIED_TILES = 10
# A new ladder is also tried on published pages: from this many broken tiles, and as many healthy ones.
_EARLIER_TILES, _EARLIER_RECORDS = 2, 6
# A field has broken if the share of rows in which it is found falls by more than this.
_BROKEN_FALL = 0.05


@dataclass
class RepairAdvice:
    """What `suggest` found for a source."""

    # The pages that were searched, by tile.
    searched: list[ArchivedCases] = field(default_factory=list)
    # Tiles that were not searched, because they have no published values to look for.
    without_values: list[str] = field(default_factory=list)
    # If the listing has lost its records, that comes first and no field is looked at.
    listing: ListingSuggestion | None = None
    suggestions: list[Suggestion] = field(default_factory=list)
    # By field, where a model's answers were the examples.
    model_examples: dict[str, ModelExamples] = field(default_factory=dict)

    def use(self, examples: Sequence[ModelExamples]) -> None:
        """Makes the suggestions for these fields from a model's answers."""
        self.model_examples = {each.field.name: each for each in examples}
        kept = [each for each in self.suggestions if each.field not in self.model_examples]
        self.suggestions = kept + [each.suggestion() for each in examples]

    @property
    def is_solved(self) -> bool:
        """Whether nothing is broken, or all that is broken has a suggestion that reads well."""
        if self.suggestions or self.listing:
            return all(each.reads_well for each in self.suggestions)
        return not (self.searched or self.without_values)


def suggest_from_published(
    project: Project,
    source: Source,
    tile_names: Sequence[str],
    field_names: Sequence[str],
    day: date | None,
    progress: Progress,
) -> RepairAdvice:
    """Looks in the pages of `day`, or else of each tile's newest day. Nothing is written.

    With no `tile_names` or `field_names`, the tiles and fields are those that a check holds or warns of,
    and those that a model carries.
    """
    for name in field_names:
        if name not in source.fields:
            raise UsageError(f"{source.name} has no field {name!r}. {choose_from(name, source.fields)}")
    asked = chosen_tiles(source, list(tile_names)) if tile_names else []
    tiles = {
        name: tile for name, tile in all_tiles(project.store, source.name).items() if name in source.tiles
    }
    days = {name: read for name in asked or tiles if (read := _day_to_search(tiles.get(name), day))}
    if not days:
        raise UsageError(
            f"{source.name} has no archived pages{f' of {day}' if day else ''} to look in. "
            "Run it first, or give saved pages and --example."
        )
    archive = Archive(project.store, source.name)
    advice = _from_values(archive, source, tiles, days, bool(asked), field_names, progress)
    if not advice.listing:
        _add_answers(advice, project, source, {name: (tiles[name], days[name]) for name in days}, field_names)
    return advice


def _add_answers(
    advice: RepairAdvice,
    project: Project,
    source: Source,
    days: Mapping[str, tuple[TileStore, date]],
    field_names: Sequence[str],
) -> None:
    """For the fields that a model carries. Values that other anchors read are better examples, if they lead to any."""
    repaired = {
        each.field for each in advice.suggestions if each.yaml and each.after and each.after.is_mostly_right
    }
    for each in advice.searched:
        if each.published_day:
            repaired -= carried_fields(source, days[each.tile][0], each.published_day)
    wanted = set(source.inputs_of(field_names) or source.asked_fields) - repaired
    carried = {
        name: found
        for name, (tile, day) in days.items()
        if (found := carried_fields(source, tile, day) & wanted)
    }
    searched = {each.tile: each for each in advice.searched}
    archive, pages = Archive(project.store, source.name), []
    for name in islice(carried, _CARRIED_TILES):
        tile, day = days[name]
        if rows := tile.ledger.days[day].rows_ref:
            pages.append(searched.get(name) or ArchivedCases(archive, source, name, day, rows.attempt, None))
    if pages and (examples := archived_examples(project, source, set().union(*carried.values()), pages)):
        advice.use(examples)
        advice.searched += [each for each in pages if each.tile not in searched]
        advice.without_values = [name for name in advice.without_values if name not in carried]


def _from_values(
    archive: Archive,
    source: Source,
    tiles: Mapping[str, TileStore],
    days: Mapping[str, date],
    are_tiles_named: bool,
    field_names: Sequence[str],
    progress: Progress,
) -> RepairAdvice:
    broken = {name: found for name in days if (found := _broken_fields(tiles[name], days[name])) is not None}
    # A derived field is repaired through its inputs.
    broken = {name: set(source.inputs_of(found)) for name, found in broken.items()}
    named = set(source.inputs_of(field_names) or set().union(*broken.values())) & source.fields.keys()
    # Where no check names a field, as when a listing's items are lost, every field is looked at.
    fields = [name for name in source.read_fields if name in named or not named]
    chosen = [name for name, found in broken.items() if found & named or not named]
    if field_names and (are_tiles_named or not chosen):
        chosen = list(days)

    @cache
    def values_of(name: str) -> LastValues | None:
        return last_values(source, tiles[name], fields, days.get(name, date.max))

    advice = RepairAdvice()
    for name in chosen:
        if (values := values_of(name)) and (rows := tiles[name].ledger.days[days[name]].rows_ref):
            advice.searched.append(ArchivedCases(archive, source, name, days[name], rows.attempt, values))
        else:
            advice.without_values.append(name)
    if not field_names:
        advice.listing = next(filter(None, (each.suggest_listing() for each in advice.searched)), None)
    if advice.listing or not advice.searched:
        return advice

    earlier: list[TrialRecord] = []
    healthy = [name for name in tiles if name not in chosen]
    for name in chosen[:_EARLIER_TILES] + healthy[:_EARLIER_TILES]:
        if values := values_of(name):
            pages = ArchivedCases(archive, source, name, values.day, values.attempt, values)
            earlier += pages.sample(_EARLIER_RECORDS)
    suggestions = _suggest(source, fields, advice.searched, earlier, progress)
    advice.suggestions = [each for each in suggestions if named or each.yaml or not each.reads_well]
    return advice


def _suggest(
    source: Source,
    names: list[str],
    pages: list[ArchivedCases],
    earlier: list[TrialRecord],
    progress: Progress,
) -> list[Suggestion]:
    """Proposes anchors from a sample of the `pages`, and then checks them on all."""
    fields = [each for name, each in fields_of(source).items() if name in names]
    share = max(_RECORDS_SCANNED // len(pages), 4)
    scanned = islice((case for each in pages for case in each.sample(share)), _RECORDS_SCANNED)
    sampled, checks = samples(fields, scanned), []
    for done, each in enumerate(fields):
        progress("Proposing", done, len(fields))
        checks.append(SuggestionBuilder(each, propose(each, sampled[each.name]), sampled[each.name], earlier))
    progress("Proposing", len(fields), len(fields))
    for cases in pages:
        for done, listed in enumerate(cases.listed, 1):
            for case, check in product(cases.cases(listed), checks):
                check.add(case)
            progress(f"Checking {cases.tile}", done, len(cases.listed))
    return [check.suggestion() for check in checks]


def _day_to_search(tile: TileStore | None, asked: date | None) -> date | None:
    days = tile.ledger.days if tile else {}
    return max((day for day, each in days.items() if each.rows_ref and asked in (None, day)), default=None)


def _broken_fields(tile: TileStore, day: date) -> set[str] | None:
    """The fields that a check names, or that are found less often than before. None if every check passed."""
    judged = tile.ledger.days[day].verdict_ref
    if judged is None or judged.outcome == "published":
        return None
    verdict = tile.verdict(day, judged)
    names = {each.field for each in verdict.findings if each.field and each.state is not CheckState.ACCEPTED}
    if last := tile.ledger.published_before(day):
        last_day, publication = last
        before = tile.verdict(last_day, publication.verdict_ref).figures.fields
        for name, now in verdict.figures.fields.items():
            if (then := before.get(name)) and then.rows and now.rows:
                old_share, new_share = (
                    each.statuses.get(Status.FOUND, 0) / each.rows for each in (then, now)
                )
                if new_share < old_share - _BROKEN_FALL:
                    names.add(name)
    return names

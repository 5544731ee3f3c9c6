"""The suggestion for one field: a ladder that is chosen on a sample, then scored on every record."""

from collections.abc import Iterable, Sequence
from random import Random

from msgspec import Struct

from scrapegate.config.yaml_text import block_yaml
from scrapegate.extraction.results import Agreement
from scrapegate.repair.suggest.further import FurtherReadings, further_readings
from scrapegate.repair.suggest.ladders import best_ladder
from scrapegate.repair.suggest.proposals import Proposal, ranked
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialCounts, TrialRecord
from scrapegate.source.extending import INHERITED

_SAMPLES_PER_OUTCOME = 8

# An entry of `anchors`: an anchor, or `inherited`.
AnchorEntry = AnchorDraft | str


class AnchorScore(Struct):
    """One anchor, or all that are inherited, and how that reads the records by itself."""

    anchor: AnchorEntry
    tier: int
    counts: TrialCounts
    caution: str = ""


class Suggestion(Struct):
    field: str
    type: str
    proposals: list[AnchorScore]
    # The field's anchors so far, each by itself, and all of them together.
    present: list[AnchorScore]
    before: TrialCounts | None
    # The suggested ladder, how it differs, and how it reads these pages and published ones.
    anchors: list[AnchorEntry]
    added: list[AnchorDraft]
    removed: list[AnchorEntry]
    after: TrialCounts | None
    earlier: TrialCounts | None
    # The whole field, to put under `fields:`. Empty if no change would help.
    yaml: str
    # How the suggested ladder reads the records that have no known value, if there are any.
    further: FurtherReadings | None = None

    @property
    def reads_well(self) -> bool:
        """Whether there is a change to make, or most known values are read without one."""
        return bool(self.yaml) or (self.after is not None and self.after.is_mostly_right)


class SuggestionBuilder:
    """Builds the suggestion for one field. It chooses a ladder on `sample`; then `add` each record to score it."""

    def __init__(
        self,
        field: FieldDefinition,
        proposals: Sequence[Proposal],
        sample: Sequence[TrialRecord],
        earlier: Sequence[TrialRecord] = (),
    ) -> None:
        ladder = best_ladder(field, proposals, sample, earlier)
        self._field = field
        self._proposals = [each._replace(trial=Trial(field, [each.anchor])) for each in proposals]
        self._present = [
            (entry, Trial(field, field.inherited if isinstance(entry, str) else [entry]))
            for entry in _entries(field, field.anchors)
        ]
        self._before = Trial(field, field.anchors) if field.anchors else None
        self._after = Trial(field, ladder) if ladder else None
        self._earlier = Trial(field, ladder, earlier).counts if ladder and earlier else None

    def add(self, record: TrialRecord) -> None:
        present = (trial for _, trial in self._present)
        for trial in (*(each.trial for each in self._proposals), *present, self._before, self._after):
            if trial:
                trial.add(record)

    def suggestion(self) -> Suggestion:
        field, before, after = self._field, self._before, self._after
        if before and after and after.counts.right < before.counts.right:
            after = before  # the sample misled
        ladder = after.anchors if after else []
        added = [each for each in ladder if each not in field.anchors]
        entries = _entries(field, ladder)
        removed = [entry for entry, _ in self._present if entry not in entries]
        return Suggestion(
            field.name,
            field.base.type_name,
            [
                AnchorScore(each.anchor, each.trial.tier, each.trial.counts, each.caution)
                for each in ranked(self._proposals)
            ],
            [AnchorScore(entry, trial.tier, trial.counts) for entry, trial in self._present],
            before.counts if before else None,
            entries,
            added,
            removed,
            after.counts if after else None,
            self._earlier if added or removed else None,
            _as_yaml(field, entries) if added or removed else "",
            further_readings(after) if after else None,
        )


def _entries(field: FieldDefinition, anchors: Sequence[AnchorDraft]) -> list[AnchorEntry]:
    """`anchors` as the source file would write them. Only the order within a tier matters."""
    tiers = [Trial(field, [each]).tier for each in anchors]
    before: list[AnchorEntry] = []
    after: list[AnchorEntry] = []
    inherited_tiers = set()
    for anchor, tier in zip(anchors, tiers, strict=True):
        if anchor in field.inherited:
            inherited_tiers.add(tier)
        else:
            (after if tier in inherited_tiers else before).append(anchor)
    return [*before, *([INHERITED] if inherited_tiers else []), *after]


def samples(
    fields: Sequence[FieldDefinition], records: Iterable[TrialRecord]
) -> dict[str, list[TrialRecord]]:
    """For each field, some records that it now misses, some that it gets wrong, and some that it gets right."""
    trials = [Trial(field, field.anchors) for field in fields]
    kept: list[dict[str, list[TrialRecord]]] = [
        {"missing": [], "wrong": [], "right": [], "blank": []} for _ in fields
    ]
    for record in records:
        for trial, groups in zip(trials, kept, strict=True):
            result = trial.read(record)
            outcome = trial.outcome(record, result)
            # Where the structured data and the visible page agree on another value, the value really changed.
            has_changed = outcome == "wrong" and result.agreement is Agreement.AGREE
            if (
                trial.field.name in record.known
                and not has_changed
                and len(groups[outcome]) < _SAMPLES_PER_OUTCOME
            ):
                groups[outcome].append(record)
    return {field.name: _mixed(groups) for field, groups in zip(fields, kept, strict=True)}


def _mixed(groups: dict[str, list[TrialRecord]]) -> list[TrialRecord]:
    """The records in one list, failing ones first, since anchors are drafted from the first few."""
    failing = groups["missing"] + groups["wrong"]
    Random(0).shuffle(failing)
    return failing + groups["right"] + groups["blank"]


def _as_yaml(field: FieldDefinition, ladder: list[AnchorEntry]) -> str:
    settings = field.settings if field.own_settings is None else field.own_settings
    lines = list(block_yaml({field.name: settings | {"anchors": ladder}}))
    for at, anchor in enumerate(ladder, -len(ladder)):
        if field.anchors and anchor not in (*field.anchors, INHERITED):
            lines[at] += "  # new"
    return "".join(f"  {line}\n" for line in lines)

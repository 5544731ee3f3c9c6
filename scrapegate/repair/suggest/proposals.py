"""Proposes anchors: tries each draft on all the records, and ranks them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scrapegate.repair.suggest.drafts import drafts_for
from scrapegate.repair.suggest.fragility import BY_CHANCE, STEP, naming
from scrapegate.repair.suggest.further import is_constant, odd_values, supports
from scrapegate.repair.suggest.naming import words_of
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialRecord
from scrapegate.values.types import Storage

_RECORDS_DRAFTED_FROM = 6
_PROPOSALS = 6
# With this many distinct values right, an anchor is no coincidence.
_CONVINCING = 3
_SHORT = 6
_FORMER = {"was", "old", "previous", "former", "original", "before", "compare", "rrp", "msrp", "strike"}


class Proposal(NamedTuple):
    trial: Trial
    fragility: int
    # Whether it may be a coincidence: little but a few short values speaks for it, or further records speak against.
    doubtful: bool = False

    @property
    def anchor(self) -> AnchorDraft:
        return self.trial.anchors[0]

    @property
    def grade(self) -> int:
        """0 if it names the field, 1 if it goes by another name, and more if by position or chance."""
        return self.fragility // STEP

    @property
    def is_former(self) -> bool:
        """Whether the anchor seems to read a sale's `was` price.

        That price equals the last published one, so the anchor would look right and hide the change.
        """
        field = self.trial.field
        words = set(words_of(f"{self.anchor | {'not_named': ''}} {self.trial.evidence}"))
        words -= set(words_of(f"{field.name} {field.own_anchors}"))
        kind = field.base.element_type
        may_be_a_price = kind.storage is Storage.DECIMAL and not kind.is_measurement
        return bool(field.anchors and may_be_a_price and words & _FORMER)

    @property
    def caution(self) -> str:
        if self.is_former:
            return "may be a former value"
        return "may be a coincidence" if self.doubtful else ""


def propose(field: FieldDefinition, records: Sequence[TrialRecord]) -> list[Proposal]:
    """The best anchors that the field does not have yet, in order."""
    known = [(record, value) for record in records if (value := record.known.get(field.name))]
    drafts = {
        repr(each.anchor): each
        for record, value in known[:_RECORDS_DRAFTED_FROM]
        for scope in record.scopes(field.base)
        for each in drafts_for(field, value, scope, record.known.values())
    }
    tried = [
        Proposal(Trial(field, [each.anchor], records), each.fragility)
        for each in drafts.values()
        if each.anchor not in field.anchors
    ]
    # What is right for one record of many belongs to that record's page, unless it names the field.
    tried = [each for each in tried if each.trial.counts.right >= min(2, len(known) - 1) or not each.grade]
    most = max((each.trial.counts.net for each in tried), default=0)
    varies = any(each.trial.counts.net == most and not is_constant(each.trial) for each in tried)
    judged = (each._replace(doubtful=_is_doubtful(each, varies)) for each in tried if not _is_chance(each))
    return _varied(ranked(judged))


def _has_short_values(trial: Trial) -> bool:
    is_duration = trial.spec.element_type.storage is Storage.INTERVAL
    return is_duration or any(len(text) < _SHORT and "." not in text for text in trial.right_texts)


def _is_chance(proposal: Proposal) -> bool:
    """Whether nothing speaks for the anchor but what almost any page has somewhere, such as one small number."""
    trial = proposal.trial
    if "unit" in proposal.anchor:
        return proposal.grade > 0 and len(trial.right_texts) < _CONVINCING
    is_unproven = proposal.fragility >= BY_CHANCE and len(trial.right_texts) < 2
    return is_unproven and _has_short_values(trial) and not naming(trial.field, proposal.anchor)


def _is_doubtful(proposal: Proposal, another_varies: bool) -> bool:
    trial = proposal.trial
    if 2 * len(odd_values(trial)) > trial.counts.unchecked + trial.counts.right:
        return True
    # A label may truly give `Paperback` on every page.
    if another_varies and is_constant(trial) and (proposal.grade or "label" not in proposal.anchor):
        return True
    is_unproven = proposal.grade > 0 and len(trial.right_texts) < _CONVINCING
    return is_unproven and (proposal.fragility >= BY_CHANCE or _has_short_values(trial))


def ranked(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Sorts by the known values, then by the class of anchor, then by further records. Ties keep their order."""
    listed = list(proposals)
    most = max((each.trial.counts.net for each in listed), default=0)
    weights = [
        0 if each.trial.counts.net < most else 1 / (1 + each.fragility + BY_CHANCE * each.doubtful)
        for each in listed
    ]

    def rank(pair: tuple[Proposal, int]) -> tuple[object, ...]:
        each, support = pair
        trial = each.trial
        by_records = each.is_former, -trial.counts.net, each.doubtful
        by_form = each.fragility, trial.tier, -naming(trial.field, each.anchor)
        return by_records, each.grade, -support, -trial.exact, by_form

    supported = zip(listed, supports([each.trial for each in listed], weights), strict=True)
    return [each for each, _ in sorted(supported, key=rank)]


def _varied(proposals: list[Proposal]) -> list[Proposal]:
    """A short list that includes each tier's best, so that a field can be read on both sides."""
    kept: list[Proposal] = []
    # Words and neighbours do not tell a former price from the present one.
    has_former = any(each.is_former for each in proposals)
    for each in proposals:
        is_weak = each.doubtful or each.fragility >= BY_CHANCE or "pattern" in each.anchor
        is_outdone = is_weak and any(_does_as_well(other, each) for other in kept)
        if not is_outdone and not (has_former and not each.is_former and (is_weak or "match" in each.anchor)):
            kept.append(each)
    # The best of each tier, and of each set of records: one label may serve some pages, and another the rest.
    best = list(
        {(each.trial.tier, frozenset(each.trial.right_texts)): each for each in reversed(kept)}.values()
    )
    chosen = [each for each in kept if each in best] + [each for each in kept if each not in best]
    return [each for each in kept if each in chosen[:_PROPOSALS]]


def _does_as_well(one: Proposal, other: Proposal) -> bool:
    is_better = (one.doubtful, one.grade) < (other.doubtful, other.grade) or "pattern" in other.anchor
    return is_better and not one.is_former and one.trial.counts.net >= other.trial.counts.net

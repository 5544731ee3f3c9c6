"""Chooses a field's new ladder: the fewest changes that read today's pages and still read the earlier ones."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from scrapegate.repair.suggest.captions import kept_to_its_line
from scrapegate.repair.suggest.options import NOT_A_FORMER_PRICE
from scrapegate.repair.suggest.proposals import Proposal, propose
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialRecord

_MOST_CHANGES = 4
_ROLE = re.compile(r"(author|editor|translator|illustrator|artist)s?", re.IGNORECASE)


def best_ladder(
    field: FieldDefinition,
    proposals: Sequence[Proposal],
    today: Sequence[TrialRecord],
    earlier: Sequence[TrialRecord] = (),
) -> list[AnchorDraft]:
    """The anchors, in the order in which they are tried. `earlier` are published records, with their values."""
    tiers = {Trial(field, [anchor]).tier for anchor in field.anchors}
    wants_both_sides = not tiers or (1 in tiers and len(tiers) > 1)
    usual_tier = min(tiers, default=4)
    usual_sides = {tier == 1 for tier in tiers}

    def score(ladder: list[AnchorDraft]) -> tuple[int, ...]:
        if not ladder:
            return (-len(today),)
        now, then = Trial(field, ladder, today), Trial(field, ladder, earlier)
        return (
            now.counts.right,
            then.counts.net,
            -now.counts.wrong,
            -now.disagreements - then.disagreements,
            now.counts.unchecked,
            now.agreements if wants_both_sides else 0,
            -sum(max(tier, usual_tier) for tier in now.tiers),
            # A field that changes sides draws a warning from `tier_drift`.
            sum((tier == 1) in usual_sides for tier in now.tiers),
        )

    removable = [[each] for each in field.own_anchors] + [list(field.inherited)]
    misreading = [group for group in removable if any(_misreads(field, each, today) for each in group)]
    pool = list(proposals)
    ladder = list(field.anchors) or [each.anchor for each in pool[:1]]
    # A new field takes a weaker class of anchor than its best only for a known value, since a gap beats a guess.
    weakest = 1 if field.anchors or not pool else min(pool[0].grade, 1)
    reached = first = score(ladder)
    for _ in range(_MOST_CHANGES):
        best, best_score = ladder, reached
        for changed, needs_gain in _changes(ladder, pool, misreading, weakest):
            scored = score(changed)
            if scored > best_score and (
                scored[:2] > reached[:2] or not (needs_gain or _overrules(field, ladder, changed, today))
            ):
                best, best_score = changed, scored
        if best is ladder:
            break
        ladder, reached = best, best_score
        if field.anchors and reached[1] < first[1] and len(pool) == len(proposals):
            pool += propose(field, earlier)  # an anchor had to go, so the earlier pages need another
    for at, anchor in enumerate(ladder):
        # A constant currency would hide a change of currency, so it stays only if nothing else names one.
        if "currency" in anchor and anchor not in field.anchors:
            plainer = [
                *ladder[:at],
                {key: anchor[key] for key in anchor if key != "currency"},
                *ladder[at + 1 :],
            ]
            ladder = plainer if score(plainer) >= reached else ladder
    if not field.anchors and not any(each.doubtful for each in pool if each.anchor in ladder):
        for provide in (partial(_for_empty_values, field, today), partial(_for_sales_and_co_authors, field)):
            ladder = provided if score(provided := provide(ladder)) >= reached else ladder
    return sorted(ladder, key=lambda anchor: Trial(field, [anchor]).tier)


def _overrules(
    field: FieldDefinition,
    ladder: list[AnchorDraft],
    changed: list[AnchorDraft],
    records: Sequence[TrialRecord],
) -> bool:
    """Whether the changed ladder gives another value than before in a record where none is known."""
    unknown = [record for record in records if field.name not in record.known]
    old, new = (Trial(field, each, unknown).readings for each in (ladder, changed))
    return any(before not in (None, after) for before, after in zip(old, new, strict=True))


def _for_empty_values(
    field: FieldDefinition, records: Sequence[TrialRecord], ladder: list[AnchorDraft]
) -> list[AnchorDraft]:
    if not field.base.element_type.is_prose:  # other types refuse a stray line
        return ladder
    scopes = [scope for each in records if each.known.get(field.name) for scope in each.scopes(field.base)]
    return [kept_to_its_line(each, scopes) for each in ladder]


def _for_sales_and_co_authors(field: FieldDefinition, ladder: list[AnchorDraft]) -> list[AnchorDraft]:
    """Provides for what a few examples often do not show: a sale that no structured data settles, or co-authors."""
    is_shown_text = ("label" in each or "::" not in each.get("css", "::") for each in ladder)
    guard = NOT_A_FORMER_PRICE if field.base.element_type.is_price and all(is_shown_text) else {}
    widened = []
    for anchor in ladder:
        label, labels = anchor.get("label", ""), {}
        if role := _ROLE.fullmatch(label):
            labels = {"label": [role[1], f"{role[1]}s"]}
        elif guard and label.casefold() in ("price", "regular price"):
            labels = {"label": [label, "Sale price"]}
        widened.append(anchor | guard | labels)
    return list({repr(each): each for each in widened}.values())


def _misreads(field: FieldDefinition, anchor: AnchorDraft, records: Sequence[TrialRecord]) -> bool:
    """Whether the anchor finds something other than the known value. Finding nothing is harmless."""
    trial = Trial(field, [anchor])
    results = ((record, trial.read(record)) for record in records)
    return any(
        result.status != "missing" and trial.outcome(record, result) in ("wrong", "missing")
        for record, result in results
    )


def _changes(
    ladder: list[AnchorDraft], pool: Sequence[Proposal], misreading: list[list[AnchorDraft]], weakest: int
) -> Iterator[tuple[list[AnchorDraft], bool]]:
    """Each changed ladder, the mildest first, and whether that change is allowed only if it reads more right."""
    fresh = [each for each in pool if each.anchor not in ladder and not each.is_former]
    most = max(
        (each.trial.counts.right for each in pool if each.trial.tier < 4 and not each.is_former), default=0
    )
    fresh = [each for each in fresh if each.trial.tier < 4 or each.trial.counts.right > most]
    for proposal in fresh:
        is_brittle = proposal.doubtful or proposal.grade > weakest or "pattern" in proposal.anchor
        is_brittle |= proposal.trial.spec.element_type.is_prose and "match" in proposal.anchor
        yield [*ladder, proposal.anchor], is_brittle
        if ladder:
            yield [proposal.anchor, *ladder], is_brittle
    removals = [group for group in misreading if group[0] in ladder]
    if len(removals) > 1:
        removals.append([each for group in removals for each in group])
    for dropped in removals:
        kept = [each for each in ladder if each not in dropped]
        yield from (([*kept, *added], True) for added in [[], *([each.anchor] for each in fresh)])

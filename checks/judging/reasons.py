"""`Reason`: a short sentence, its evidence and one next step, for each cause that a day's checks found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from scrapegate.checks.judging.messages import decision_sentence, evidence, main_findings, sentence, summary
from scrapegate.checks.judging.steps import next_step
from scrapegate.checks.rules.null_rates import ROW_LOSS
from scrapegate.checks.rules.templates import as_one
from scrapegate.checks.structs.phrases import Advice, advice_text
from scrapegate.checks.structs.verdict import (
    EDIT_LOSES,
    EDITS,
    NEW_TEMPLATE,
    UNANSWERED,
    CheckResult,
    CheckState,
    Finding,
    NextStep,
    Verdict,
)
from scrapegate.wording import listed

MOST_PAGES = 4
_PAGES_IN_TEXT = 2
# When a check finds more fields wrong than this, they have one cause, such as a redesign.
_MOST_FIELDS = 2
# What a cause calls the measures whose stored names would say little.
_NAMES = {ROW_LOSS: "lost_rows", NEW_TEMPLATE: "new"}


@dataclass(frozen=True)
class Reason:
    """One thing that is wrong with a tile. Its sentence, evidence and pages may hold scraped text."""

    # The check, the field if there is one, and the measure, such as `values.price.halved`.
    cause: str
    state: CheckState
    sentence: str
    evidence: str = ""
    # All the reasons that hold a day have the same step.
    step: Advice = ()
    action: NextStep = NextStep.NOTHING
    pages: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    # Another of the day's reasons explains this one, as a crawl that stopped short explains a fall in the count.
    is_symptom: bool = False

    @property
    def check(self) -> str:
        return self.cause.partition(".")[0]

    @property
    def lines(self) -> list[str]:
        """All but the step. No punctuation follows a page, since it would become part of the link."""
        pages = (f"See {page}" for page in self.pages[:_PAGES_IN_TEXT])
        return list(filter(None, [self.sentence, self.evidence, *pages]))

    @property
    def text(self) -> str:
        return reasons_text([self])


def first_step(found: Sequence[Reason]) -> Advice:
    """The one step to show for reasons that are in order, gravest first. A warning's waits until a hold is over."""
    return next((each.step for each in found if each.step or each.state is CheckState.FAILED), ())


def reasons_text(found: Sequence[Reason]) -> str:
    """It says nothing twice, and ends with one step."""
    lines = [*dict.fromkeys(line for each in found for line in each.lines), advice_text(first_step(found))]
    return "\n".join(filter(None, lines))


def reason(verdict: Verdict, result: CheckResult) -> str:
    """The full text of one check's result."""
    return result.all_well or reasons_text(list(_reasons_of(verdict, result)))


def reasons(verdict: Verdict, *states: CheckState) -> list[Reason]:
    """One for each cause that is in one of `states`, in their order. Symptoms come last."""
    found = [each for result in verdict.results for each in _reasons_of(verdict, result)]
    failed = [each for each in found if each.state is CheckState.FAILED]
    found = [
        replace(each, is_symptom=each in failed and any(_explains(other, each) for other in failed))
        for each in found
    ]
    found.sort(key=lambda each: (each.is_symptom, each.check == "volume"))
    return [each for state in states for each in found if each.state is state]


def _explains(cause: Reason, effect: Reason) -> bool:
    """Fewer rows follow from lost rows, which follow from missing pages or from a required field that is not read."""
    first, is_crawl = effect.findings[0], cause.check == "completeness"
    if cause.findings[0].measure == UNANSWERED:
        return effect is not cause and (
            effect.check in ("null_rates", "volume") or first.measure == EDIT_LOSES
        )
    if effect.check == "volume":
        is_own_change = first.measure == "rise" or "confirmed" in first.figures
        return not is_own_change and (is_crawl or cause.findings[0].measure == ROW_LOSS)
    if first.measure != ROW_LOSS:
        return False
    if field := first.figures.get("repair"):
        return cause.check == effect.check and any(each.field == field for each in cause.findings)
    return is_crawl


def _reasons_of(verdict: Verdict, result: CheckResult) -> Iterator[Reason]:
    shown = main_findings(result.findings)
    for state in dict.fromkeys(each.state for each in shown):
        by_subject: dict[str, list[Finding]] = {}
        findings = [each for each in shown if each.state is state]
        many = len({each.field for each in findings if each.field}) > _MOST_FIELDS
        for each in findings:
            subject = "edit" if each.measure in EDITS else "many_fields" if many and each.field else ""
            subject = UNANSWERED if each.measure == UNANSWERED else subject
            by_subject.setdefault(subject or f".{each.field or ''}", []).append(each)
        for subject, members in by_subject.items():
            first = members[0]
            own = ".".join(filter(None, [first.field, _NAMES.get(first.measure, first.measure)]))
            yield _reason(verdict, f"{result.check}.{own if subject[0] == '.' else subject}", members)


def _reason(verdict: Verdict, cause: str, findings: Sequence[Finding]) -> Reason:
    first, *others = as_one(findings)
    details = [evidence(first)]
    if len(others) < _MOST_FIELDS or not first.field:
        details.append(summary(others))
    else:
        details.append(f"It also affects {listed([each.field or '' for each in others], 6)}.")
    details += dict.fromkeys(decision_sentence(each.accepted) for each in findings if each.accepted)
    mutes = (each.muted for each in findings if each.muted)
    details += dict.fromkeys(f"Muted until {mute.until}: {mute.reason.rstrip('.')}." for mute in mutes)
    # Every finding's first page comes before any second one.
    ranked = (page for rank in zip_longest(*(each.pages for each in findings)) for page in rank if page)
    holding = [
        each
        for result in verdict.failed
        for each in main_findings(result.findings)
        if each.state is first.state
    ]
    action, step = next_step(verdict, holding if first.state is CheckState.FAILED else findings)
    return Reason(
        cause,
        first.state,
        sentence(first),
        " ".join(filter(None, details)),
        step,
        action,
        tuple(dict.fromkeys(ranked))[:MOST_PAGES],
        tuple(findings),
    )

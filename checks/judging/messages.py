"""Words a finding: a sentence that says what is wrong, which comes from its check or measure, and its evidence."""

from collections.abc import Sequence

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.checks.measures.wording import PHRASES, measure_sentence
from scrapegate.checks.structs.phrases import quoted_value
from scrapegate.checks.structs.verdict import (
    CRASHED,
    EDITS,
    UNANSWERED,
    Approval,
    CheckState,
    Finding,
    Signature,
)
from scrapegate.wording import counted, one_line

_SENTENCES = {
    **dict.fromkeys(PHRASES, measure_sentence),
    **{name: sentence for check in CHECKS.values() for name, sentence in check.sentences.items()},
}


def sentence(finding: Finding) -> str:
    """What is wrong, with the figures that were seen and expected."""
    if finding.summary:
        return finding.summary
    if finding.measure == CRASHED:
        return f"The check raised {one_line(finding.figures['error'])}."
    return _SENTENCES[finding.topic](finding)


def evidence(finding: Finding) -> str:
    """An example, or whatever else backs the sentence. It may be empty."""
    figures, parts = finding.figures, []
    if "reason" in figures:
        parts.append(f"{str(figures['reason']).rstrip('.')}.")
    if figures.get("records"):
        parts.append(f"Quarantine keeps its {counted(int(figures['records']), 'record')}.")
    for each in finding.examples[:1]:
        key, before, after = map(quoted_value, (each.key, each.before, each.after))
        if each.before is not None:
            parts.append(f"For example, {key} went from {before} to {after}.")
        elif each.after is not None:
            parts.append(f"For example, {key} has {after}.")
        else:
            parts.append(f"One is {key}.")
    if "suspects" in figures:
        parts.append("The table `suspects` lists them.")
    return " ".join(parts)


def main_findings(findings: Sequence[Finding]) -> list[Finding]:
    """The findings that are worth wording.

    One fault shows in several measures, so only a field's first finding is kept. An edit that holds the tile
    hides all other findings, and a model's unanswered questions hide the `blocked` fields that they cause.
    """
    edits = [each for each in findings if each.measure in EDITS and each.state is CheckState.FAILED]
    if any(each.measure == UNANSWERED for each in findings):
        findings = [each for each in findings if each.measure != "blocked"]
    first: dict[object, Finding] = {}
    for index, each in enumerate(edits or findings):
        first.setdefault((each.field, each.state) if each.measure in PHRASES else index, each)
    return list(first.values())


def summary(findings: Sequence[Finding]) -> str:
    """The sentences and their evidence, on one line."""
    return " ".join(
        filter(None, (word(each) for each in main_findings(findings) for word in (sentence, evidence)))
    )


def decision_sentence(decision: Signature | Approval) -> str:
    what = f"Template {decision.template} approved" if isinstance(decision, Approval) else "Accepted"
    why = f": {decision.why.rstrip('.')}" if decision.why else ""
    return f"{what} by {decision.who} at {decision.when.isoformat(timespec='seconds')}{why}."

"""`templates`: records from a page layout that nobody has seen wait in quarantine.

A few such rows warn. More than `max_row_loss` of the rows hold the tile. `analysis.templates` decides which
templates are unseen.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from scrapegate.checks.rules import Check, CheckContext
from scrapegate.checks.structs.assessment import Assessment, Waivers
from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.phrases import count_among
from scrapegate.checks.structs.verdict import AWAITS_APPROVAL, NEW_TEMPLATE, CheckState, Finding, NextStep
from scrapegate.wording import counted

if TYPE_CHECKING:
    from scrapegate.checks.analysis.templates import DayTemplates

# A broken site can have another layout on every page. Only this many get a finding of their own.
MOST_NAMED = 5


def assess(context: CheckContext) -> Assessment:
    extraction, templates = context.day.extraction, context.templates
    names = list(templates.waiting)
    findings = [_finding(templates, name) for name in names[:MOST_NAMED]]
    if others := names[MOST_NAMED:]:
        figures = {"templates": len(others), "count": sum(templates.row_counts[name] for name in others)}
        findings.append(replace(findings[-1], figures=figures, pages=(), step=NextStep.NOTHING))

    def remember(baseline: Baseline, waivers: Waivers) -> Baseline:
        known = dict(baseline.templates)
        accepted = templates.unseen_with_records if NEW_TEMPLATE in waivers.accepted else []
        for name in templates.enrolled + accepted:
            # Two layouts can have one id on different days.
            known[f"{name}@{extraction.day}" if name in known else name] = extraction.templates[name]
        return replace(baseline, templates=known)

    all_well = f"{counted(len(templates.row_counts), 'template')}, and no record waits for approval."
    if templates.enrolled:
        all_well = f"Enrolled the templates that gave sound records: {', '.join(templates.enrolled)}."
    return Assessment(findings, all_well, remember)


def _finding(templates: "DayTemplates", name: str) -> Finding:
    day, holds = templates.day, templates.too_many_unseen
    return Finding(
        NEW_TEMPLATE if holds else AWAITS_APPROVAL,
        CheckState.FAILED if holds else CheckState.WARNED,
        # The size is that of all unseen templates together, since their ids can change in a re-parse.
        templates.unseen_rows / len(day.read),
        figures={
            "template": name,
            "count": templates.row_counts[name],
            "among": len(day.read),
            "records": templates.record_counts[name],
            "allowed": day.allowed_row_loss() if holds else 0,
        },
        pages=templates.waiting[name].examples,
        step=NextStep.APPROVE,
    )


def as_one(findings: Sequence[Finding]) -> Sequence[Finding]:
    """Findings of several unseen templates as one that counts them all. Any others are left as they are."""
    if len(findings) < 2 or "template" not in findings[0].figures:
        return findings
    every = [each.figures for each in findings]
    names = ", ".join(each["template"] for each in every if "template" in each)
    figures = {
        "layouts": sum(each.get("templates", 1) for each in every),
        "reason": f"The {'largest' if 'templates' in every[-1] else 'templates'} are {names}",
        **{name: sum(each.get(name, 0) for each in every) for name in ("count", "records")},
    }
    return [replace(findings[0], figures=every[0] | figures)]


def _unseen_template(finding: Finding) -> str:
    figures = finding.figures
    if "templates" in figures:
        return f"{counted(figures['count'], 'more row')} come from {counted(figures['templates'], 'other template')}."
    expected = "none" if finding.measure == AWAITS_APPROVAL else f"at most {figures['allowed']:,}"
    layouts = (
        f"{figures['layouts']} new page layouts"
        if "layouts" in figures
        else f"a new page layout, template {figures['template']}"
    )
    return f"{count_among(figures, 'row')} come from {layouts}; {expected} expected."


CHECK = Check(
    "Records come from page layouts that were enrolled or approved.",
    assess,
    sentences={NEW_TEMPLATE: _unseen_template, AWAITS_APPROVAL: _unseen_template},
    needs_history=False,
    position=5,
)

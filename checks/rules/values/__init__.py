"""`values`: values are plausible, the site is not frozen, and no edit of the source file changes published values.

Most of its findings come from the measures. `freshness` looks for a frozen or an old copy of the site, `site_wide`
reports a price that is no record's own, and `analysis.edits` finds what an edit does.
"""

from scrapegate.checks.rules import Check, CheckContext
from scrapegate.checks.rules.values.freshness import FROZEN, OLD_COPY, SENTENCES, assess_freshness
from scrapegate.checks.rules.values.site_wide import SITE_WIDE, site_wide_findings, site_wide_sentence
from scrapegate.checks.structs.assessment import Assessment
from scrapegate.checks.structs.phrases import count_among
from scrapegate.checks.structs.verdict import EDIT_CHANGES, EDIT_LOSES, Finding
from scrapegate.wording import counted


def assess(context: CheckContext) -> Assessment:
    day = context.day
    freshness = assess_freshness(day, context.count_changes())
    of_edit = context.edit.findings(day) if context.edit else ()
    compared = f", {day.carried_over:,} of them beside their trusted values" if day.carried_over else ""
    all_well = f"The values of {counted(len(day.records), 'record')} are plausible{compared}."
    findings = [*of_edit, *site_wide_findings(day.extraction), *freshness.findings]
    return Assessment(findings, all_well, freshness.remember)


def _edit(finding: Finding) -> str:
    verb = "changes" if finding.measure == EDIT_CHANGES else "loses"
    records = count_among(finding.figures, "record")
    what = f"{finding.field} in {records}" if finding.field else records
    return f"Read again with today's source file, {finding.figures['day']} {verb} {what} that are already published."


CHECK = Check(
    "Values are plausible beside each key's trusted ones, and no edit changes published values.",
    assess,
    sentences={EDIT_CHANGES: _edit, EDIT_LOSES: _edit, SITE_WIDE: site_wide_sentence, **SENTENCES},
    may_recur=[FROZEN, OLD_COPY, SITE_WIDE],
    position=6,
)

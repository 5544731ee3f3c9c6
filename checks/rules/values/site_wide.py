"""A price that nearly all records share, and that stands outside their pages' main content, is the site's."""

from scrapegate.checks.structs.phrases import count_among, quoted_value
from scrapegate.checks.structs.verdict import CheckState, Finding, NextStep
from scrapegate.table.summary import Extraction

SITE_WIDE = "site_wide"


def site_wide_findings(extraction: Extraction) -> list[Finding]:
    """They need no history, so they hold a tile from its first day. Their size is 1, so one acceptance covers all."""
    return [
        Finding(
            SITE_WIDE,
            CheckState.FAILED,
            1.0,
            each.field,
            {"count": each.count, "among": each.among, "value": each.value, "place": each.place},
            pages=(each.page,),
            step=NextStep.REPAIR,
        )
        for each in extraction.site_wide
    ]


def site_wide_sentence(finding: Finding) -> str:
    figures = finding.figures
    return (
        f"{finding.field} is {quoted_value(figures['value'])} in {count_among(figures, 'record')}, and seems to be "
        f"the site's and not theirs: it stands {figures['place']}."
    )

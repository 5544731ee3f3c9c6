"""Makes one paragraph of a check's findings, in which each page and each command comes once."""

from collections.abc import Sequence
from itertools import groupby, zip_longest

from checks.verdict import Finding, State
from checks.wording import Remedies, pages_to_open

MOST_PAGES = 4


def reason_for(findings: Sequence[Finding], remedies: Remedies) -> str:
    """`findings` come gravest first. Those that were muted or accepted are followed by who said so."""
    parts = []
    for _, group in groupby(findings, lambda each: each.state in (State.FAILED, State.WARNED) or each.remedy):
        alike = list(group)
        parts += [finding.summary for finding in alike]
        parts += [pages_to_open(_pages(alike)), *_remedies(alike, remedies)]
    return " ".join(filter(None, parts))


def _pages(findings: Sequence[Finding]) -> list[str]:
    """Every finding's first page comes before any second one."""
    ranked = (page for rank in zip_longest(*(each.examples for each in findings)) for page in rank if page)
    return list(dict.fromkeys(ranked))[:MOST_PAGES]


def _remedies(findings: Sequence[Finding], remedies: Remedies) -> list[str]:
    given, accept = dict.fromkeys(finding.remedy for finding in findings), remedies.accept()
    fields = dict.fromkeys(each.field for each in findings)
    broken = [field for field in fields if field and remedies.mend(field) in given]
    mends = [remedies.mend(field) for field in broken]
    merged = [remedy for remedy in given if remedy not in mends]
    if broken:
        merged.append(remedies.mend(*broken))
    last = [accept] if any(remedy.endswith(accept) for remedy in merged) else []
    return [remedy.removesuffix(accept).rstrip() for remedy in merged] + last

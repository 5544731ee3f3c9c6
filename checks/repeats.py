"""A warning is given when something begins or worsens, and not on every day that it lasts."""

from collections.abc import Sequence

from msgspec.structs import replace

from checks.verdict import SLUMP, Finding, State

# A finding has worsened when it has doubled, and grown by at least this.
LEAST_WORSE = 0.02


def said_once(
    findings: Sequence[Finding], warned: dict[str, float]
) -> tuple[list[Finding], dict[str, float]]:
    """`findings` with known warnings marked `ongoing`, and the sizes at which each has now been warned of."""
    marked, sizes = [], {}
    for finding in findings:
        # New suspect values are news whatever their number, and a slump keeps the watermark back each time.
        if finding.state is State.WARNED and "suspects" not in finding.figures and finding.measure != SLUMP:
            before = warned.get(finding.id)
            if before is not None and finding.size < max(2 * before, before + LEAST_WORSE):
                finding = replace(finding, state=State.ONGOING)
            sizes[finding.id] = (
                before if before is not None and finding.state is State.ONGOING else finding.size
            )
        marked.append(finding)
    return marked, sizes

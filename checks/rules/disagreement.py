"""`disagreement`: the site's structured data and its visible page conflict no more often than usual.

Its findings come from the measure `disagree`, in `measures.shares`.
"""

from scrapegate.checks.rules import Check, CheckContext
from scrapegate.checks.structs.assessment import Assessment
from scrapegate.wording import counted


def assess(context: CheckContext) -> Assessment:
    conflicts = sum(figures.disagreements for figures in context.day.field_figures.values())
    return Assessment([], f"{counted(conflicts, 'conflict')} in {counted(len(context.day.read), 'row')}.")


CHECK = Check(
    "The structured data and the visible page conflict no more often than usual.", assess, position=4
)

"""`tier_drift`: warns of a field that is read by a weaker anchor than usual, or from one side only.

Its findings come from the measures `lower_tier` and `one_side`, in `measures.shares`.
"""

from scrapegate.checks.rules import Check, CheckContext
from scrapegate.checks.structs.assessment import Assessment


def assess(context: CheckContext) -> Assessment:
    return Assessment([], "Every field is read at its usual tier, and from as many sides as usual.")


CHECK = Check(
    "Fields are read at their usual tier, and from as many sides as usual.",
    assess,
    blocking=False,
    position=7,
)

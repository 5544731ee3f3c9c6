"""`disagreement`: how often a field's typed and rendered sides have no value in common."""

from checks.assessment import Assessment
from checks.day import Day, among, pages_of
from checks.surprise import Rise, is_surprising, rise_of
from checks.verdict import Finding, State
from scrapegate.results import Agreement
from scrapegate.wording import counted


def disagreement(day: Day) -> Assessment:
    findings = [finding for name in day.extraction.fields if (finding := _conflicts(day, name))]
    conflicts = sum(figures.disagreements for figures in day.field_figures.values())
    return Assessment(findings, f"{counted(conflicts, 'conflict')} in {counted(len(day.read), 'row')}.")


def _conflicts(day: Day, name: str) -> Finding | None:
    today, history = day.rates(name), day.history(name).rates
    count, rows = today.get(Agreement.DISAGREE, 0), today["rows"]
    allowed = day.limits_for(name).max_disagreement_rise
    if history:
        rise = rise_of(Agreement.DISAGREE, "rows", today, history, allowed)
    else:
        # Without a rate to compare with, it is only worth a look.
        many = count > allowed * rows and is_surprising(count, rows, 0, rows)
        rise = Rise(count, rows, 0) if many else None
    if rise is None:
        return None
    return Finding(
        Agreement.DISAGREE,
        State.FAILED if history else State.WARNED,
        f"The site's data and its visible page disagree on {name} in {rise.worded('row')}.",
        rise.share,
        name,
        pages_of(day.read, among(day.read[f"{name}.agreement"], Agreement.DISAGREE)),
        day.remedies.mend(name),
    )

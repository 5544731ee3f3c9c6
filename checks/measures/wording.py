"""The sentence for a measure's finding.

The phrases are kept apart from the measures, so that `status` can word a verdict without loading NumPy and Arrow.
"""

from scrapegate.checks.structs.phrases import count_among, percent, quoted_value
from scrapegate.checks.structs.verdict import Finding
from scrapegate.wording import counted

# By measure. Each completes "price ...", or "12 of 70 items ..." for a measure of keys.
PHRASES = {
    "lost": "has lost its value",
    "extreme": "is five times beyond what any other record has had",
    "leapt": "grew or shrank eightfold or more",
    "unit": "changed its currency or unit",
    "zeroed": "became zero",
    "negated": "changed its sign",
    "scale": "grew or shrank twentyfold or more",
    "doubled": "more than doubled",
    "halved": "fell to less than half",
    "raised": "rose by a tenth or more",
    "discounted": "was cut by a tenth or more",
    "cut": "fell by a tenth or more",
    "moved": "moved by a tenth or more",
    "garbled": "became garbled",
    "truncated": "was cut short",
    "swapped": "took another field's value",
    "rewritten": "was rewritten",
    "switched": "changed",
    "backdated": "moved to an earlier time",
    "postponed": "moved to a later day",
    "same_value": "changed to one and the same value",
    "same_factor": "changed by one and the same factor",
    "shifted": "took the value of the record beside it",
    "repeated": "became the same as in the record before it",
    "all_moved": "moved by one and the same percentage",
    "levelled": "changed to the one value that all records now have",
    "emptied": "has lost every value that it had",
    "changed": "changed",
    "absent": "has no value",
    "zero": "is zero or negative",
    "unreadable": "is garbled",
    "new_unit": "has a currency that it never had",
    "outlier": "is beyond its usual range",
    "one_value": "has one and the same value",
    "disagree": "disagrees between the structured data and the visible page",
    "lower_tier": "is read by a weaker anchor than usual",
    "one_side": "is no longer both in the structured data and on the visible page",
    "group": "vanished as a group",
    "tail": "vanished from the end of the listing",
    "run": "vanished from one stretch of the listing",
    "replaced": "were replaced by others",
    "blocked": "has no value, since its page was refused,",
    "unusable": "is ambiguous or malformed",
}


def measure_sentence(finding: Finding) -> str:
    phrase, field, figures = PHRASES[finding.measure], finding.field, finding.figures
    if "status" in figures:
        phrase += f" and is {figures['status']}"
    if "unverified" in figures:
        return f"{field} {phrase} earlier in this hold, and no record is left to show that it is right again."
    if "unrecovered" in figures:
        return f"{field} {phrase} when this hold began, and most of those records are still not as they were."
    if field is None:
        said = f"{count_among(figures, 'item')} {phrase}"
        if "group" in figures:
            others = f" and {counted(figures['groups'] - 1, 'other')}" if figures["groups"] > 1 else ""
            said += f", those whose {figures['by']} is {quoted_value(figures['group'])}{others}"
    elif "rows" in figures:
        said = f"{field} {phrase} in {count_among(figures, 'row', 'rows')}"
        if figures["rows"] > figures["count"]:
            said += f", which is {percent(finding.size)} of the rows more than before"
        if "by_model" in figures:
            said += f", {figures['by_model']:,} of them by the model"
    else:
        said = f"{field} {phrase} in {count_among(figures, 'record')}"
    if finding.slow:
        said += f", little by little over {counted(figures['stretch'], 'day')}"
    if "suspects" in figures:
        return f"{said}, which does not hold the tile."
    return f"{said}; at most {percent(figures['allowed'])} expected."

"""Phrases that the sentences of several checks share."""

from datetime import date

from scrapegate.checks.structs.verdict import FindingFigures
from scrapegate.wording import command, counted, quoted

# A sentence in parts, which alternate between prose and a command. The first and the last are prose.
Advice = tuple[str, ...]


def percent(share: float) -> str:
    """A share as a percentage. It is rounded to 0% or 100% only if it is exactly that."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def count_among(figures: FindingFigures, noun: str, part: str = "count") -> str:
    """The figure `part` out of the figure `among`, such as `12 of 70 rows (17%)`."""
    count, whole = figures[part], figures["among"]
    return f"{count:,} of {counted(whole, noun)} ({percent(count / whole if whole else 0)})"


def quoted_value(text: str | None) -> str:
    """A key or value in quotes. A long one loses its middle, since URLs differ at the end and titles at the start."""
    if text is None:
        return "nothing"
    return quoted(text if len(text) <= 48 else f"{text[:20]}…{text[-27:]}")


def call(*words: object) -> str:
    """A call of scrapegate, quoted for the shell."""
    return command(*words).strip("`")


def advice_text(advice: Advice) -> str:
    """The sentence, with its commands in backticks."""
    return "`".join(advice)


def how_to_verify(source: str) -> Advice:
    return "See all that is damaged, and what to do: ", call("verify", source), "."


def how_to_approve(source: str, *templates: str) -> Advice:
    whose = "their" if templates[1:] else "its"
    return f"If {whose} records are right: ", call("approve", source, *templates), "."


def how_to_accept(*arguments: str, day: date | None) -> Advice:
    named_day = f" --day {day}" if day else ""
    return "If the change is real: ", f'{call("accept", *arguments)} --reason "..."{named_day}', "."

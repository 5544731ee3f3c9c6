"""The report's tables of templates that await review, and of what people have decided."""

from datetime import date
from typing import NamedTuple

from duckdb import DuckDBPyConnection


class UnapprovedTemplate(NamedTuple):
    template: str
    rows: int
    tiles: list[str]
    first_day: date
    last_day: date
    examples: list[str]


class DecisionSummary(NamedTuple):
    sentence: str
    tiles: list[str]
    first_day: date


def waiting_templates(connection: DuckDBPyConnection, tiles: list[str]) -> list[UnapprovedTemplate]:
    """Those of every day, since approving a template releases its records on all days. `rows` is for its last day."""
    found = connection.execute(
        """
        WITH days AS (
            SELECT tile, day, unnest(waiting_templates, recursive := true)
            FROM manifest WHERE tile IN (SELECT unnest($1))
        )
        SELECT template, sum(if(day = last_day, rows, 0)), list(DISTINCT tile ORDER BY tile), min(day), max(day),
            first(examples ORDER BY day DESC, tile)
        FROM (SELECT *, max(day) OVER (PARTITION BY template) AS last_day FROM days)
        GROUP BY template ORDER BY max(day) DESC, template
        """,
        [tiles],
    ).fetchall()
    return [UnapprovedTemplate(*each) for each in found]


def decisions(connection: DuckDBPyConnection, since: date) -> list[DecisionSummary]:
    """Those that took effect on a day of the report, newest first."""
    found = connection.execute(
        """
        SELECT sentence, list(DISTINCT tile ORDER BY tile), min(day)
        FROM (SELECT tile, day, unnest(decisions) AS sentence FROM manifest)
        GROUP BY sentence HAVING max(day) >= $1 ORDER BY min(day) DESC, sentence
        """,
        [since],
    ).fetchall()
    return [DecisionSummary(*each) for each in found]

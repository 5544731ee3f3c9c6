"""Writes a query's rows as JSON Lines, CSV or Parquet. Each writer returns the number of rows.

DuckDB's `COPY TO` would need a file name, would leave a CSV cell with a semicolon unquoted, and would
round a duration in Parquet to milliseconds.
"""

from collections.abc import Mapping
from typing import BinaryIO

import duckdb

from scrapegate.sql.text import identifier, literal

_LINES_A_WRITE = 2_048

# A leading apostrophe keeps a spreadsheet from running a text as a formula. The signs that start one
# also work in their full-width forms. A plain negative number is left alone.
_CSV_MACROS = r"""
    CREATE OR REPLACE TEMP MACRO no_formula(text) AS CASE
        WHEN regexp_matches(text, '^(\s*[=+\-@＝＋－＠]|[\t\r])') AND NOT regexp_matches(text, '^-\d+(\.\d+)?$')
        THEN '''' || text ELSE text END;
    CREATE OR REPLACE TEMP MACRO quoted(text) AS CASE
        WHEN regexp_matches(text, '[",;\t\r\n]') THEN '"' || replace(text, '"', '""') || '"' ELSE text END;
    CREATE OR REPLACE TEMP MACRO csv_cell(text, is_ours) AS quoted(if(is_ours, text, no_formula(text)))
"""


def write_jsonl(connection: duckdb.DuckDBPyConnection, query: str, out: BinaryIO) -> int:
    members = (f"{literal(name)}, {identifier(name)}" for name in connection.sql(query).columns)
    return _write_lines(connection, f"SELECT json_object({', '.join(members)}) FROM ({query})", "\n", out)


def write_csv(
    connection: duckdb.DuckDBPyConnection, query: str, out: BinaryIO, ours: Mapping[str, str]
) -> int:
    """Guards the header and scraped text against being run as formulas.

    `ours` has, by column, the SQL condition under which a cell is no scraped text, such as the zone `+01:00`.
    """

    def line(cells: list[str]) -> str:
        return "concat(" + ", ',', ".join(cells) + ")"

    names = connection.execute(_CSV_MACROS).sql(query).columns
    header = [f"csv_cell({literal(name)}, false)" for name in names]
    _write_lines(connection, f"SELECT {line(header)}", "\r\n", out)
    cells = [f"csv_cell({identifier(name)}::VARCHAR, {ours.get(name, 'false')})" for name in names]
    return _write_lines(connection, f"SELECT {line(cells)} FROM ({query})", "\r\n", out)


def write_parquet(connection: duckdb.DuckDBPyConnection, query: str, out: BinaryIO) -> int:
    # Arrow takes a tenth of a second to import, and the other formats do without it.
    import pyarrow as pa
    import pyarrow.parquet as pq

    from scrapegate.resources.published.arrow import to_arrow

    batches, count = to_arrow(connection, query, pa.json_()), 0
    with pq.ParquetWriter(out, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
            count += len(batch)
    return count


def _write_lines(connection: duckdb.DuckDBPyConnection, query: str, ending: str, out: BinaryIO) -> int:
    result, count = connection.execute(query), 0
    while rows := result.fetchmany(_LINES_A_WRITE):
        out.write("".join([line + ending for (line,) in rows]).encode())
        count += len(rows)
    return count

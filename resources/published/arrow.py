"""A query's result as Arrow, for Parquet exports and pandas."""

import duckdb
import pyarrow as pa

from scrapegate.sql.text import identifier

_BATCH_ROWS = 50_000


def to_arrow(
    connection: duckdb.DuckDBPyConnection, query: str, json_type: pa.DataType
) -> pa.RecordBatchReader:
    """The rows of `query`, with intervals as durations in microseconds and JSON as `json_type`.

    DuckDB would give an interval in months, days and nanoseconds, which Parquet cannot hold and pandas
    makes a `DateOffset`.
    """
    rows = connection.sql(query)
    expressions, types = [], {}
    for name, sql_type in zip(rows.columns, map(str, rows.types), strict=True):
        expression = identifier(name)
        if sql_type == "INTERVAL":
            expression, types[name] = f"epoch_us({expression})", pa.duration("us")
        elif sql_type == "INTERVAL[]":
            expression = f"list_transform({expression}, lambda item: epoch_us(item))"
            types[name] = pa.list_(pa.duration("us"))
        elif sql_type == "JSON":
            types[name] = json_type
        expressions.append(f"{expression} AS {identifier(name)}")
    batches = rows.select(", ".join(expressions)).to_arrow_reader(_BATCH_ROWS)
    return batches.cast(
        pa.schema({field.name: types.get(field.name, field.type) for field in batches.schema})
    )

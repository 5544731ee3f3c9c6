"""The trusted values that differ from the published ones.

Most keys are trusted as they were last published. This table has a row for each value that has lately made a
change worth a measure, with the value from before. So a fault adds up across days, and a recovery or the end
of a sale is a return and no new change.
"""

from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

TRUSTED = pa.schema(
    {
        "_key": pa.string(),
        # Null for a key that has left the listing.
        "field": pa.string(),
        # Empty once the change has been accepted. Only a return is then looked for.
        "measure": pa.string(),
        "suspect": pa.bool_(),
        "since": pa.date32(),
        "trusted": pa.string(),
        "trusted_unit": pa.string(),
        "value": pa.string(),
        "unit": pa.string(),
        "url": pa.string(),
    }
)

# A suspect value that has been published for this long is trusted. Any other change is remembered for longer.
SUSPECT_DAYS = 28
RETURN_DAYS = 56


def entries_of(table: pa.Table | None, field: str | None) -> pa.Table:
    if table is None or not len(table):
        return NONE
    return table.filter(pc.is_null(table["field"]) if field is None else pc.equal(table["field"], field))


def unexpired(table: pa.Table, today: date) -> pa.Table:
    oldest = pc.if_else(table["suspect"], today - timedelta(SUSPECT_DAYS), today - timedelta(RETURN_DAYS))
    return table.filter(pc.greater(table["since"], oldest)) if len(table) else table


NONE = TRUSTED.empty_table()

"""The trusted values that differ from the published ones.

A key's trusted value is normally the one that was last published. When a value makes a change that a measure
counts, this table keeps the value from before the change. That lets a fault add up over several days, and lets
a recovery or the end of a sale be recognised as a return and not as a new change.
"""

from collections import defaultdict
from datetime import date

import numpy as np
import pyarrow as pa

TRUSTED = pa.schema(
    {
        "_key": pa.string(),
        # Null for a key that has left the listing.
        "field": pa.string(),
        "type": pa.string(),
        # Empty once the change has been accepted. The row then serves only to recognise a return.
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
NO_TRUSTED = TRUSTED.empty_table()

# A suspect value that has been published for this long is trusted. Any other change is remembered for longer.
SUSPECT_DAYS = 28
RETURN_DAYS = 56
# The price of a key that has left the listing is remembered for this long.
DEPARTED_DAYS = 14


def by_field(table: pa.Table | None) -> defaultdict[str | None, pa.Table]:
    found: defaultdict[str | None, pa.Table] = defaultdict(lambda: NO_TRUSTED)
    if table is not None and len(table):
        table = table.combine_chunks()
        fields = table["field"].chunk(0).dictionary_encode("encode")
        codes = fields.indices.to_numpy()
        found |= {
            name: table.filter(codes == code) for code, name in enumerate(fields.dictionary.to_pylist())
        }
    return found


def unexpired(table: pa.Table, today: date) -> pa.Table:
    ages = np.datetime64(today) - table["since"].to_numpy()
    kept = ages.astype(int) < np.where(table["suspect"].to_numpy(), SUSPECT_DAYS, RETURN_DAYS)
    return table if kept.all() else table.filter(kept)

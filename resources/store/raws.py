"""A stored table leaves out each raw text that only repeats its value, which saves a third of its size."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.resources.store.tables import IMPLIED_RAW_LENGTH


def without_repeated_raws(rows: pa.Table) -> pa.Table:
    null = pa.scalar(None, pa.string())
    return _with_raws(
        rows, lambda raw, implied: pc.if_else(pc.equal(raw, implied).fill_null(False), null, raw)
    )


def with_all_raws(rows: pa.Table) -> pa.Table:
    return _with_raws(rows, pc.coalesce)


def _with_raws(
    rows: pa.Table, make: Callable[[pa.ChunkedArray, pa.ChunkedArray], pa.ChunkedArray]
) -> pa.Table:
    for at, name in enumerate(rows.column_names):
        if (field := name.removesuffix(".raw")) != name:
            texts, tiers = rows[f"{field}.text"], rows[f"{field}.tier"]
            if (pc.max(pc.binary_length(texts)).as_py() or 0) > IMPLIED_RAW_LENGTH:
                texts = pc.utf8_slice_codeunits(texts, 0, IMPLIED_RAW_LENGTH)
            implied = pc.if_else(tiers.is_valid(), texts, None) if tiers.null_count else texts
            rows = rows.set_column(at, name, make(rows[name], implied))
    return rows

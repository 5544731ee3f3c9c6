"""A stored table leaves out each raw text that only repeats its value, which saves a third of its size."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

# In a stored row, a result with a tier and a null raw text has this much of its canonical text as that.
IMPLIED_RAW_LENGTH = 500


def without_repeated_raws(rows: "pa.Table") -> "pa.Table":
    import pyarrow.compute as pc

    for at, name, implied in _implied_raws(rows):
        is_repeated = pc.equal(rows[name], implied).fill_null(False)
        rows = rows.set_column(at, name, pc.if_else(is_repeated, None, rows[name]))
    return rows


def with_all_raws(rows: "pa.Table") -> "pa.Table":
    for at, name, implied in _implied_raws(rows):
        rows = rows.set_column(at, name, rows[name].fill_null(implied))
    return rows


def _implied_raws(rows: "pa.Table") -> Iterator[tuple[int, str, "pa.ChunkedArray"]]:
    """The position and name of each column of raw texts, and what a null in it stands for."""
    import pyarrow.compute as pc

    for at, name in enumerate(rows.column_names):
        if (field := name.removesuffix(".raw")) != name:
            texts, tiers = rows[f"{field}.text"], rows[f"{field}.tier"]
            if (pc.max(pc.binary_length(texts)).as_py() or 0) > IMPLIED_RAW_LENGTH:
                texts = pc.utf8_slice_codeunits(texts, 0, IMPLIED_RAW_LENGTH)
            yield at, name, pc.if_else(tiers.is_valid(), texts, None) if tiers.null_count else texts

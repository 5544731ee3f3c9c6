"""Helpers for Arrow columns and NumPy arrays."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# An array of booleans that selects records. NumPy's comparisons are untyped, so this is too.
Mask = Any
Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]
# Strings, with None where there is no value.
Texts = NDArray[Any]


def counts_of(column: pa.ChunkedArray) -> Counter[Any]:
    """How often each value occurs. Nulls are not counted."""
    values, counts = (part.to_pylist() for part in pc.value_counts(column).flatten())
    return Counter({value: count for value, count in zip(values, counts, strict=True) if value is not None})


def among(column: pa.ChunkedArray, *texts: str) -> pa.ChunkedArray:
    """For each value of `column`, whether it is one of `texts`."""
    return pc.is_in(column, pa.array(texts, pa.string()))


def mask_of(flags: pa.ChunkedArray) -> Mask:
    """Arrow's booleans as NumPy's. A null counts as false."""
    return np.asarray((flags.fill_null(False) if flags.null_count else flags).to_numpy(), bool)


def positions(keys: pa.ChunkedArray, others: pa.ChunkedArray) -> Indices:
    """The position of each of `keys` in `others`, or -1 if it is not there."""
    found = pc.index_in(keys, value_set=others.combine_chunks(), skip_nulls=True)
    return np.asarray(found.fill_null(-1).to_numpy(), np.intp)


def taken(rows: pa.Table, column: str, at: Indices) -> pa.ChunkedArray:
    """A column's values at the positions `at`. They are null where `at` is -1, or if there is no such column."""
    if column not in rows.schema.names:
        return pa.chunked_array([pa.nulls(len(at), pa.string())])
    return rows[column].take(pa.array(at, mask=at < 0))


def present(texts: Texts) -> Mask:
    return texts.astype(bool)


def numbers_of(texts: Texts | pa.ChunkedArray) -> Numbers:
    """The texts as floats, with NaN where there is no value."""
    column = texts if isinstance(texts, pa.ChunkedArray) else pa.array(texts, pa.string())
    return np.asarray(column.cast(pa.float64()).to_numpy(zero_copy_only=False))


def logs(ratios: Numbers) -> Numbers:
    """The logarithms, with NaN where a ratio is not positive and finite."""
    return np.log(np.where(np.isfinite(ratios) & (ratios > 0), ratios, np.nan))

"""Helpers for Arrow columns and NumPy arrays."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scrapegate.table.columnar import is_uniform

# An array of booleans that selects records. NumPy's comparisons are untyped, so this is too.
Mask = Any
Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]

# Converting a Python value takes longer than most calls on a small column do.
_FALSE, _NO_TEXT, _NOWHERE = pa.scalar(False), pa.scalar(""), pa.scalar(-1, pa.int32())


def counts_of(column: pa.ChunkedArray) -> Counter[Any]:
    """How often each value occurs. Nulls are not counted."""
    if is_uniform(column):
        return Counter({} if column.null_count else {column[0].as_py(): len(column)})
    values, counts = (part.to_pylist() for part in pc.value_counts(column).flatten())
    return Counter({value: count for value, count in zip(values, counts, strict=True) if value is not None})


def among(column: pa.ChunkedArray, *texts: str) -> pa.ChunkedArray:
    """For each value of `column`, whether it is one of `texts`."""
    return pc.is_in(column, pa.array(texts, pa.string()))


def mask_of(flags: pa.ChunkedArray) -> Mask:
    """Arrow's booleans as NumPy's. A null counts as false."""
    return np.asarray((pc.coalesce(flags, _FALSE) if flags.null_count else flags).to_numpy(), bool)


def positions(keys: pa.ChunkedArray, others: pa.ChunkedArray) -> Indices:
    """The position of each of `keys` in `others`, or -1 if it is not there."""
    found = pc.index_in(keys, value_set=others.combine_chunks(), skip_nulls=True)
    return np.asarray(pc.coalesce(found, _NOWHERE).to_numpy(), np.intp)


def taken(rows: pa.Table, column: str, at: Indices) -> pa.ChunkedArray:
    """A column's values at the positions `at`. They are null where `at` is -1, or if there is no such column."""
    if rows.schema.get_field_index(column) < 0:
        return pa.chunked_array([pa.nulls(len(at), pa.string())])
    return rows[column].take(pa.array(at, mask=at < 0))


def present(texts: pa.ChunkedArray) -> Mask:
    return mask_of(pc.not_equal(texts, _NO_TEXT))


def codes_of(texts: pa.ChunkedArray) -> tuple[Indices, pa.Array]:
    """The position of each of `texts`, which has no nulls, among the distinct ones. And those, in their order."""
    encoded = texts.combine_chunks().dictionary_encode()
    return encoded.indices.to_numpy().astype(np.intp), encoded.dictionary


def numbers_of(texts: pa.ChunkedArray) -> Numbers:
    """The texts as floats, with NaN where there is no value."""
    return np.asarray(texts.cast(pa.float64()).to_numpy())


def logs(ratios: Numbers) -> Numbers:
    """The logarithms, with NaN where a ratio is not positive and finite."""
    return np.log(np.where(np.isfinite(ratios) & (ratios > 0), ratios, np.nan))

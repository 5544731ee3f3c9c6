"""Ways to spend less on the many columns of a large table."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

T = TypeVar("T")

# Below this many rows, the calls cost more than the work in them.
MANY_ROWS = 10_000
# Each field at work has copies of its columns, so this bounds the memory.
_MOST_THREADS = 4


def is_uniform(column: pa.ChunkedArray) -> bool:
    """Whether a column has one value throughout, as most that describe a field do. Others fail at once."""
    return len(column) > 1 and column[1:].equals(column[:-1])


def differs(one: pa.ChunkedArray, other: pa.ChunkedArray) -> pa.ChunkedArray:
    """Where two columns are not equal. A null equals only a null."""
    unequal = pc.not_equal(one, other)
    return pc.coalesce(unequal, pc.xor(one.is_valid(), other.is_valid())) if unequal.null_count else unequal


def is_in(values: pa.ChunkedArray, others: pa.ChunkedArray) -> pa.ChunkedArray:
    """Makes a set only of the shorter column, since that costs several times as much as looking values up in one."""
    if 2 * len(values) < len(others):
        others = others.filter(is_in(others, values)) if len(values) else values
    return pc.is_in(values, others.combine_chunks())


def for_each_field(work: Callable[[str], T], fields: Iterable[str], rows: int) -> list[T]:
    """The results of `work`, in order. With many `rows` the fields go side by side, since Arrow frees the GIL."""
    if rows < MANY_ROWS:
        return list(map(work, fields))
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
        return list(threads.map(work, fields))

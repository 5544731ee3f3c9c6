"""Sums up how a day's records differ from those of the last published day."""

from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.structs.arrays import Mask
from scrapegate.checks.structs.check_input import CheckInput


class ChangeCounts(NamedTuple):
    """How many records changed in any way, how many did in each field, and checksums to recognise the day by."""

    records: int
    by_field: dict[str, int]
    checksums: dict[str, int]
    pages_checksum: int


def count_changes(day: CheckInput, changed: Mapping[str, Mask]) -> ChangeCounts:
    """`changed` has, by field, the records whose value is not the one that was last published."""
    edited = int(np.any(list(changed.values()), axis=0).sum())
    came_or_went = max(len(day.records) - day.carried_over, day.departed)
    return ChangeCounts(
        edited + came_or_went if day.baseline.day else 0,
        {name: int(each.sum()) for name, each in changed.items()},
        {name: _checksum(*day.records[f"{name}.hash"].chunks) for name in changed},
        _checksum(pc.unique(day.rows["_sha256"])),
    )


def _checksum(*chunks: pa.Array) -> int:
    # Concatenating copies the texts into a buffer that holds nothing else.
    texts = pa.concat_arrays([pa.array([], pa.string()), *(chunk.drop_null() for chunk in chunks)])
    return crc32(texts.buffers()[2] or b"")

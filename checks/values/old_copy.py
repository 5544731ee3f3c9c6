"""Notices that a site which changes every day has gone back to exactly what it was some days ago."""

from collections.abc import Iterator
from zlib import crc32

import pyarrow as pa

from checks.day import Day, pages_of
from checks.verdict import Finding, State
from scrapegate.wording import counted

# A timetable or a menu may well come round again after this long.
WEEK = 7
# An edit or two that are taken back also restore a day.
LEAST_REVERTED = 3


def checksum_of(day: Day) -> int:
    """Of every value of every record, in their order."""
    checksum = 0
    for name in day.extraction.fields:
        # Concatenating copies the texts into a buffer that holds nothing else.
        hashes = pa.concat_arrays(
            [pa.array([], pa.string()), *day.records[f"{name}.hash"].drop_null().chunks]
        )
        checksum = crc32(hashes.buffers()[2] or b"", checksum)
    return checksum


def old_copy(day: Day, checksum: int, touched: int) -> Iterator[Finding]:
    """`touched` records differ from the last published day's. A copy of that day is `frozen_copy`'s to judge."""
    history = day.baseline.checksums
    days = {each: then for then, each in history}
    never_repeats = len(days) == len(history) >= WEEK
    then = days.get(checksum)
    if then and never_repeats and touched >= LEAST_REVERTED and (day.extraction.day - then).days < WEEK:
        summary = (
            f"All {counted(len(day.records), 'record')} are again exactly as on {then}; none of the last "
            f"{len(history)} published days repeated another. The site may be serving an old copy."
        )
        yield Finding(
            "old_copy", State.FAILED, summary, 1, None, pages_of(day.records), day.remedies.run_again()
        )

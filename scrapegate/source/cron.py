"""Checks a schedule without importing Dagster, so that a bad one stops only its own source."""

import re

_NICKNAMES = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually")
_PARTS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("weekday", 0, 7, "sun mon tue wed thu fri sat"),
)
_ENTRY = re.compile(r"(?:\*|(\w{1,3})(?:-(\w{1,3}))?)(?:/0?[1-9][0-9]?)?", re.ASCII)
_LONGEST_MONTHS = {"2": 29, "feb": 29} | dict.fromkeys(("4", "6", "9", "11", "apr", "jun", "sep", "nov"), 30)


def check_cron(schedule: str) -> str:
    parts = schedule.lower().split()
    if len(parts) == 1 and parts[0] in _NICKNAMES:
        return parts[0]
    if len(parts) != len(_PARTS):
        raise ValueError(
            f"{schedule!r} is no cron schedule. Write minute, hour, day, month and weekday, like "
            '"0 3 * * *" for 03:00 each day.'
        )
    for part, (name, low, high, words) in zip(parts, _PARTS, strict=True):
        numbers = {word: low + at for at, word in enumerate(words.split())}
        for entry in part.split(","):
            found = _ENTRY.fullmatch(entry)
            ends = (
                [int(end) if end.isdigit() else numbers.get(end, -1) for end in found.groups() if end]
                if found
                else [-1]
            )
            is_special = (entry == "l" and high == 31) or (high == 7 and re.fullmatch("[0-7]#[1-5]", entry))
            if not is_special and not all(low <= end <= high for end in ends):
                raise ValueError(f"{entry!r} is no {name}. Write {low} to {high}, `*`, a range or a step.")
    if parts[2].isdigit() and int(parts[2]) > _LONGEST_MONTHS.get(parts[3].lstrip("0"), 31):
        raise ValueError(
            f"month {parts[3]} has no day {parts[2]}, so it would never run. Choose an earlier day."
        )
    return " ".join(schedule.split())

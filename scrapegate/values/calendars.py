"""A locale's words and order for dates, from Babel's data."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from babel import Locale

from scrapegate.values.locales import country_of, languages, locale_of
from scrapegate.values.numerals import RANGE_WORD, plain_digits
from scrapegate.values.text import clean

# A month or a year ago names no day, so only these count.
_UNIT_SECONDS = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
# Between the parts of a date: marks, an ordinal's ending, and little words such as `de`, `of` or `gada`.
_GAP = r"(?:st|nd|rd|th|er|º|°|-?го)?[ .,/'-]{0,3}(?:(?:de|del|of|d'|di|gada|m\.|ב|năm|ค\.ศ\.|พ\.ศ\.) ?)?"


class Calendar(NamedTuple):
    months: dict[str, int]
    # Finds dates with a month's name.
    worded: re.Pattern[str]
    # Finds the `7 March -` that stands before `9 April 2024`.
    range_start: re.Pattern[str]
    # `dmy`, `mdy` or `ymd`. Empty where the locale does not settle it.
    order: str
    # The hours of the day that each of `pm`, `下午` and the like can mean.
    periods: dict[str, list[int]]
    period: re.Pattern[str]
    utc: re.Pattern[str]
    # Whether `15.04.05` is a time.
    has_dotted_times: bool


def lowered(text: str) -> str:
    return plain_digits(text).lower()


def _key(name: str) -> str:
    return lowered(clean(name)).rstrip(".")


def _any_of(words: dict[str, int] | dict[str, list[int]]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


@lru_cache(maxsize=512)
def calendar_of(locale_name: str | None) -> Calendar:
    locale = locale_of(locale_name)
    months = {"sept": 9, "mrz": 3}
    periods = {"a.m": list(range(12)), "p.m": list(range(12, 24))}
    for each in languages(locale_name):
        for use in ("stand-alone", "format"):
            for width in ("abbreviated", "wide"):
                months |= {_key(name): number for number, name in each.months[use][width].items()}
        periods |= _periods(each)
    months = {name: number for name, number in months.items() if not name[0].isdigit()}
    day, year = r"(?<![0-9])(?<![0-9]:)([0-9]{1,2})", r"([12][0-9]{3})(?![0-9])"
    month = rf"({_any_of(months)})(?![a-zà-ӿ])"
    worded = (
        rf"{day}{_GAP}{month}{_GAP}{year}|(?<![a-zà-ӿ]){month}{_GAP}{day}(?![0-9]){_GAP}{year}"
        rf"|(?<![0-9]){year}{_GAP}{month}{_GAP}{day}(?![0-9:])|(?<![0-9]){year}\. gada {day}\. {month}"
        rf"|{day}-{month}-([0-9]{{2}})(?![0-9])"
    )
    range_start = (
        rf"(?<![0-9:.])[0-9]{{1,2}}(?:[./][0-9]{{1,2}})?{_GAP}(?:{month}\.?)?"
        rf"(?: ?[-–—~〜&]|(?:(?<= )| )(?:{RANGE_WORD}) ) ?[^0-9]{{0,12}}$"
    )
    order = ""
    if locale and (locale.language != "en" or country_of(locale)):
        letters = re.sub(r"'[^']*'|[^dmy]", "", locale.date_formats["short"].pattern.lower())
        order = "".join(dict.fromkeys(letters))
    utc_names = [
        re.escape(_key(width["standard"]))
        for each in languages(locale_name)
        for width in each.time_zones["Etc/UTC"].values()
        if isinstance(width, Mapping) and "standard" in width
    ]
    return Calendar(
        months,
        re.compile(worded),
        re.compile(range_start),
        order,
        periods,
        re.compile(rf"(?<![a-zà-ۿ])({_any_of(periods)})(?![a-zà-ۿ])\.?"),
        re.compile(rf"(?<![a-z])(?:{'|'.join(utc_names)})(?![a-z])"),
        locale is not None and ".mm" in locale.time_formats["medium"].pattern,
    )


def _periods(locale: Locale) -> dict[str, list[int]]:
    hours = {"am": list(range(12)), "pm": list(range(12, 24))}
    for name, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        if "from" in rule:
            start, end = rule["from"] // 3600, rule["before"] // 3600
            hours[name] = [hour % 24 for hour in range(start, end if end > start else end + 24)]
        else:
            hours[name] = [rule["at"] // 3600]
    found: dict[str, list[int]] = {}
    for width in ("abbreviated", "wide"):
        for name, word in locale.day_periods["format"][width].items():
            found.setdefault(_key(word), []).extend(hours.get(name, ()))
    return found


@lru_cache(maxsize=512)
def relative_phrases(locale_name: str | None) -> tuple[re.Pattern[str], dict[str, tuple[int, int]]]:
    """A regex that finds them, and for each its count and its unit in seconds. `#` stands for a number."""
    phrases = {"just now": (0, 1), "an hour ago": (-1, 3600), "a minute ago": (-1, 60)}
    phrases |= {"a day ago": (-1, 86400), "a week ago": (-1, 604800)}
    phrases |= {"# mins ago": (-1, 60), "# hrs ago": (-1, 3600), "# secs ago": (-1, 1)}
    for locale in languages(locale_name):
        fields = locale._data["date_fields"]
        for unit, size in _UNIT_SECONDS.items():
            for field in (fields[unit + width] for width in ("-narrow", "-short", "")):
                for tense, sign in (("past", -1), ("future", 1)):
                    for pattern in field.get(tense, {}).values():
                        if "{0}" in pattern and not pattern.startswith(("+", "-")):
                            phrases[_key(pattern.replace("{0}", "#"))] = (sign, size)
        for count, word in fields["day"].get("relative", {}).items():
            phrases[_key(word)] = (int(count), 86400)
    ordered = sorted(phrases, key=len, reverse=True)
    return re.compile(rf"(?<![a-zà-ӿ.,#])(?:{'|'.join(map(re.escape, ordered))})(?![a-zà-ӿ])"), phrases

"""Dates and datetimes. A missing year, day or zone is never guessed, and a date is never moved to another zone."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from scrapegate.values.calendars import Calendar, calendar_of, lowered, relative_phrases
from scrapegate.values.numerals import from_json, plain_digits, refuse_limits
from scrapegate.values.times import at_time
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, ParseOptions, Value, value_of
from scrapegate.wording import quoted

# How many of each make a second.
EPOCH_FORMATS = {"unix": 1, "unix_ms": 1000}

ISO = re.compile(
    r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}|(?:19|20)[0-9]{6})"
    r"([T ][0-9]{2}:?[0-9]{2}(?::?[0-9]{2}(?:[.,][0-9]+)?(?:-[0-9:]{2,5})?)?(?:Z|\+[0-9:]{2,5})?"
    r"|T[0-9]{2}:[0-9]{2}-[0-9:]{2,5})?"
)
_NUMERIC = re.compile(
    r"(?<![0-9])(?<![0-9]:)([0-9]{1,4})([./-]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{1,2})(?![0-9:])"
)
_EAST_ASIAN = re.compile(r"(?<![0-9])([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일号]")
_MORE_BEFORE = re.compile(r"\b(?:before|after|(?:year|month|week|day|hour)s?(?:,| and)?) $")
# C's order, with the year last: `Thu Mar 7 15:04:05 UTC 2024`.
_YEAR_AFTER_TIME = re.compile(r"(?<=[0-9]) ([0-9]{2}:[0-9]{2}:[0-9]{2}(?: [-+\w]{3,5})?) ([0-9]{4})$")
_RANGE_AFTER = re.compile(r" ?(?:[-–—~〜]|to|bis|至) ?[0-9]{1,2}(?:$|[日일月/]|\.[0-9]{1,2}\.)")


def parse_date(raw: str | int | Decimal, options: ParseOptions, context: ParseContext) -> Value:
    moment, timed = _read(raw, options, context, with_time=False)
    return value_of(moment.date().isoformat(), timed=timed)


def parse_datetime(raw: str | int | Decimal, options: ParseOptions, context: ParseContext) -> Value:
    moment, timed = _read(raw, options, context, with_time=True)
    text = moment.isoformat()
    if moment.tzinfo is None:
        return value_of(text, "unknown", timed=timed)
    # One instant has one hash, in whichever zone it is written.
    return Value(text, text[-6:], value_of(moment.astimezone(UTC).isoformat()).hash, timed)


def _read(
    raw: str | int | Decimal, options: ParseOptions, context: ParseContext, with_time: bool
) -> tuple[datetime, bool]:
    """The moment, and whether it counted from the fetch time."""
    text = plain_digits(raw) if isinstance(raw, str) else from_json(raw)
    try:
        moment, timed = _moment(text, options.date_format, context, with_time)
    except (Malformed, Ambiguous) as error:
        raise type(error)(f"{quoted(text)}: {error}") from None
    except (ValueError, ArithmeticError, OSError) as error:
        raise Malformed(f"{quoted(text)} is no date: {error}") from None
    # Year 1 and year 9999 are how programs write `never`.
    if not 1000 <= moment.year < 3000:
        raise Malformed(f"{quoted(text)} is not between the years 1000 and 2999")
    return moment, timed


def _moment(
    text: str, date_format: str | None, context: ParseContext, with_time: bool
) -> tuple[datetime, bool]:
    iso = ISO.fullmatch(text)
    # A format says how the page shows dates. The structured data may still be ISO 8601.
    if date_format and not (iso and context.typed and "-" in text):
        return _by_format(text, date_format, context), False
    if iso and (iso[1] or not with_time):
        return datetime.fromisoformat(text), False
    text = _YEAR_AFTER_TIME.sub(r" \2 \1", lowered(text))
    timed = False
    if not (found := _written_day(text, context)):
        counted, rest, is_clock = _relative(text, context)
        if is_clock:
            return counted, True
        found, timed = (counted.date(), rest), True
    day, rest = found
    return at_time(day, rest, context) if with_time else datetime.combine(day, datetime.min.time()), timed


def _by_format(text: str, date_format: str, context: ParseContext) -> datetime:
    if date_format in EPOCH_FORMATS:
        if not re.fullmatch(r"-?[0-9]{1,16}(\.[0-9]+)?", text):
            raise Malformed(f"it does not fit date_format {date_format}")
        microseconds = int(Decimal(text) * 1_000_000 / EPOCH_FORMATS[date_format])
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)
        return moment.astimezone(ZoneInfo(context.timezone))
    pattern = date_format
    if re.search("%[bB]", date_format):
        # strptime knows only the process's own language, so the month goes in as a number.
        months = calendar_of(context.locale).months
        text = re.sub(
            r"[^\W\d]+",
            lambda word: f"<{months[word[0].lower()]}>" if word[0].lower() in months else word[0],
            text,
        )
        pattern = re.sub("%[bB]", "<%m>", date_format)
    try:
        return datetime.strptime(text, pattern)  # noqa: DTZ007 - a zone that is not written is unknown
    except ValueError:
        raise Malformed(f"it does not fit date_format {date_format!r}") from None


def _written_day(text: str, context: ParseContext) -> tuple[date, str] | None:
    """The one day that `text` names, and the text without it."""
    calendar = calendar_of(context.locale)
    days: set[date] = set()
    rest = text
    for pattern in (_EAST_ASIAN, calendar.worded, _NUMERIC):
        while found := pattern.search(rest):
            if days and calendar.has_dotted_times and re.fullmatch(r"[0-9]{1,2}(\.[0-9]{2}){2}", found[0]):
                break
            before, after = rest[: found.start()], rest[found.end() :]
            if calendar.range_start.search(before[-60:]) or _RANGE_AFTER.match(after):
                raise Ambiguous("it is a range of days; use match: to pick one")
            parts = [each for each in found.groups() if each]
            year, month, day = _numeric(parts, calendar) if pattern is _NUMERIC else _named(parts, calendar)
            days.add(date(_gregorian(year, context.locale or ""), month, day))
            rest = f"{before} | {after}"
    if len(days) > 1:
        raise Ambiguous("it has several dates; use match: to pick one")
    return (days.pop(), rest) if days else None


def _named(parts: list[str], calendar: Calendar) -> tuple[str, int, int]:
    if parts[1].isdigit() and parts[0].isdigit() and parts[2].isdigit():
        return parts[0], int(parts[1]), int(parts[2])
    month = next(calendar.months[each] for each in parts if not each.isdigit())
    first, second = (each for each in parts if each.isdigit())
    return (first, month, int(second)) if len(first) == 4 else (second, month, int(first))


def _numeric(parts: list[str], calendar: Calendar) -> tuple[str, int, int]:
    first, mark, second, third = parts
    if len(first) == 4 or (calendar.order == "ymd" and len(third) < 4):
        return first, int(second), int(third)
    one, two = int(first), int(second)
    # Those who put the month first do not write dots, so a dotted date comes from elsewhere.
    order = calendar.order if (calendar.order, mark) != ("mdy", ".") else ""
    if order not in ("dmy", "mdy"):
        if len(third) < 4 or (one != two and max(one, two) <= 12):
            raise Ambiguous("the order of day and month is not known; set locale or date_format")
        order = "dmy" if one > 12 else "mdy"
    month, day = (two, one) if order == "dmy" else (one, two)
    if month > 12:
        raise Malformed(f"the locale reads {month} as the month; set locale or date_format")
    return third, month, day


def _gregorian(written: str, locale: str) -> int:
    year = int(written)
    # In Thailand, 67 is more likely the Buddhist year 2567.
    if len(written) == 2 and not (locale.startswith("th") and 50 < year < 80):
        return year + (2000 if year < 69 else 1900)
    if locale.startswith("th") and year > 2400:
        return year - 543
    if len(written) != 4 or (locale.startswith(("fa", "ar", "ps")) and year < 1500):
        raise Malformed(f"{written} is no year of the Gregorian calendar")
    return year


def _relative(text: str, context: ParseContext) -> tuple[datetime, str, bool]:
    """The moment that `2 days ago` names, the rest of the text, and whether it gives a time of day."""
    finder, phrases = relative_phrases(context.locale)
    numbers = re.findall("[0-9]+", text)
    masked = re.sub("[0-9]+", "#", text.replace("#", " "))
    matches = list(finder.finditer(masked))
    if not matches:
        raise Malformed("it has no whole date, with year, month and day")
    found = matches[0]
    before, after = masked[: found.start()], masked[found.end() :]
    count, size = phrases[found[0]]
    is_counted = "#" in found[0]
    has_other = len(numbers) > 1 if is_counted else any(len(each) > 2 for each in numbers)
    if len(matches) > 1 or has_other or _MORE_BEFORE.search(before):
        raise Ambiguous("it has several dates or counts; use match: to pick one")
    refuse_limits(before, after)
    if context.fetched_at is None:
        raise Malformed("it counts from the fetch time, which is not known")
    count *= int(numbers[0]) if is_counted else 1
    fetched = context.fetched_at.replace(tzinfo=context.fetched_at.tzinfo or UTC, microsecond=0)
    zone, shift = ZoneInfo(context.timezone), timedelta(seconds=count * size)
    if size < 86400:
        return (fetched.astimezone(UTC) + shift).astimezone(zone), "", True
    return fetched.astimezone(zone) + shift, "" if is_counted else text, False

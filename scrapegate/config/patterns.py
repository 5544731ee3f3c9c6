"""Runs the regexes of a source file under a limit of CPU time, so that a bad one cannot stall a run."""

from collections.abc import Callable
from functools import lru_cache
from time import thread_time
from typing import TypeVar

import regex

T = TypeVar("T")

MAX_CPU_SECONDS = 1

compiled = lru_cache(maxsize=4096)(regex.compile)


class SlowPattern(Exception):
    """A regex ran past its limit of CPU time. The message is the field's note."""

    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"the regex {pattern[:60]!r} ran past the limit of {MAX_CPU_SECONDS} CPU second; begin it with a fixed "
            "word, and put no repeat inside another"
        )


def checked(pattern: str) -> str:
    """Returns the pattern. Raises ValueError if it is not a valid regex."""
    try:
        compiled(pattern)
    except regex.error as error:
        raise ValueError(
            f"{pattern!r} is no regular expression: {error}. Correct it, in single quotes."
        ) from None
    return pattern


def occurrences(pattern: str, text: str) -> list[regex.Match[str]]:
    return _in_time(pattern, lambda seconds: list(compiled(pattern).finditer(text, timeout=seconds)))


def occurs(pattern: str, text: str) -> bool:
    return _in_time(pattern, lambda seconds: compiled(pattern).search(text, timeout=seconds) is not None)


def fits_whole(pattern: str, text: str) -> bool:
    return _in_time(pattern, lambda seconds: compiled(pattern).fullmatch(text, timeout=seconds) is not None)


def _in_time(pattern: str, search: Callable[[float], T]) -> T:
    """Raises `SlowPattern` once a search has used its CPU time.

    The `regex` library's timeout goes by the wall clock. A search that timed out only because the machine was
    busy is tried again with more time.
    """
    seconds = MAX_CPU_SECONDS * 1.25
    while True:
        start = thread_time()
        try:
            return search(seconds)
        except TimeoutError:
            if thread_time() - start >= MAX_CPU_SECONDS:
                raise SlowPattern(pattern) from None
            seconds *= 2


def escaped(text: str) -> str:
    """A regex for exactly this text. Unlike with `re.escape`, spaces and hyphens stay readable."""
    return regex.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)

"""Phrases that messages of every layer share."""

import shlex


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def command(*words: object) -> str:
    """A call of scrapegate, in backticks and quoted for the shell."""
    return f"`{shlex.join(['scrapegate', *map(str, words)])}`"

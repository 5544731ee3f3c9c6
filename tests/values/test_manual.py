"""The examples in the tables of docs/types.md are what the parsers give."""

from pathlib import Path

import pytest

from tests.values.reading import read

MANUAL = (Path(__file__).parents[2] / "docs" / "types.md").read_text(encoding="utf-8")


def table(heading):
    section = MANUAL.split(f"## {heading}\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| ") and "---" not in line]
    header, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    assert rows
    return header, rows


@pytest.mark.parametrize(("heading", "kind"), [("Money", "money"), ("Dates", "date")])
def test_examples(heading, kind):
    _, rows = table(heading)
    assert [[locale, text, read(text, kind, locale)] for locale, text, _ in rows] == rows


def test_numbers():
    (_, *locales), rows = table("Numbers")
    assert [[text, *(read(text, "decimal", locale) for locale in locales)] for text, *_ in rows] == rows

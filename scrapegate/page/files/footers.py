"""Tells a file's totals, footnotes and comment lines from its items. A file has no <tfoot> to say so."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from statistics import median_high

from scrapegate.page.files.csv_text import shape
from scrapegate.page.files.table import Cells, cell_text, filled

_TOTAL = re.compile(
    r"\s*(?:sub-?total\b.*|(?:grand )?totals?|sum|average|(?:gesamt|zwischen)?summe|(?:ins)?gesamt|total général"
    r"|totale|totaal|totalt|summa|suma|razem|итого|всего|合計|合计)(?: \(.*\))?[\s:*]*",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"[*†‡©¹²³]|#\s|[(\[]?\d\d?[)\]] \w|(?i:(?:notes?|sources?|eof|end(?: of \w+)?)$)|[^\W\d][\w ]*:(?: |$)"
)
_CENTS = re.compile(r"[.,](\d\d?)\D*$")


class Footers:
    """A footer is unlike the items among the table's first rows. A row that has only its key is still an item."""

    def __init__(self, first_rows: Sequence[Cells], width: int) -> None:
        self._width = width
        counts = [len(filled(row)) for row in first_rows]
        self._usual_count = max(counts[0], median_high(counts))
        items = [row for row in first_rows if len(row) > 1 and not is_called_total(row)]
        while items and (self._is_sparse(items[-1]) or len(items[-1]) < width):
            items.pop()
        self._columns = list(zip_longest(*items, fillvalue=""))
        first_texts = (next(filter(None, map(cell_text, row))) for row in items)
        self._most_words = max((len(text.split()) for text in first_texts), default=None)

    @cached_property
    def _usual_kinds(self) -> list[str]:
        return [Counter(map(_kind, column)).most_common(1)[0][0] for column in self._columns]

    def is_among_items(self, row: Cells) -> bool:
        """Whether the row is a subtotal or a comment line, which may stand anywhere."""
        if len(row) == 1 and self._is_note(row):
            return True
        return is_called_total(row) and _has_only_figures(row) and self._is_unlike_items(row)

    def is_below_items(self, row: Cells) -> bool:
        """Whether the row is a total or a note, given that no item follows it."""
        if is_called_total(row) and _has_only_figures(row):
            return self._is_unlike_items(row) or self._adds_up(row)
        return self._is_note(row)

    def _is_note(self, row: Cells) -> bool:
        first, *others = texts = filled(row)
        words, is_marked = len(first.split()), bool(_NOTE.match(first))
        is_wordy = words > (self._most_words or words) and (words > 2 or _has_digit("".join(texts)))
        if not others:
            return is_marked or (is_wordy and self._is_sparse(row))
        # A sentence with a comma, or a label and its value, below rows that begin with a code.
        is_label = self._is_sparse(row) and row[1] != "" and _kind(row[1]) not in self._usual_kinds[1:2]
        is_short = len(row) < self._width or is_label
        return is_short and self._most_words == 1 and (is_marked or (is_wordy and not _has_digit(first)))

    def _is_sparse(self, row: Cells) -> bool:
        return 2 * len(filled(row)) <= self._usual_count

    def _is_unlike_items(self, row: Cells) -> bool:
        """Whether it has words where items have figures, or none where they have words."""
        return any(
            usual and (usual == "words") != (_kind(cell) == "words")
            for cell, usual in zip(row + ("",) * self._width, self._usual_kinds, strict=False)
        )

    def _adds_up(self, row: Cells) -> bool:
        """Whether a figure is as large as its column's sum. Without one, Total may well be a brand of petrol."""
        return any(
            _size(cell) >= 0.99 * sum(map(_size, column)) > 0
            for cell, column, usual in zip(row, self._columns, self._usual_kinds, strict=False)
            if usual == "figures"
        )


def is_called_total(row: Cells) -> bool:
    label = next(filter(None, row), "")
    return isinstance(label, str) and bool(_TOTAL.fullmatch(label[:100]))


def _has_only_figures(row: Cells) -> bool:
    """Whether all texts after the first are like `12.50`, `EUR 5` or `3 items`."""
    texts = filled([cell for cell in row if isinstance(cell, str)])
    return all(text[0].isdigit() or sum(map(str.isalpha, text)) <= 3 for text in texts[1:])


def _kind(cell: object) -> str:
    found = shape(cell) if isinstance(cell, str) else "figures"
    return found if found in ("", "words") else "figures"


def _size(cell: object) -> float:
    """Roughly the cell's number in any locale, or else 0."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, int | float) else 0
    whole, cents, *_ = [*_CENTS.split(cell[:50]), ""]
    return float(f"0{re.sub(r'[^0-9]', '', whole)}.{cents}") * (-1 if "-" in whole else 1)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))

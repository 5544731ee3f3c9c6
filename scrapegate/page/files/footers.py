"""Tells a file's totals, footnotes and comment lines from its items. A file has no <tfoot> to say so."""

import re
from collections.abc import Sequence
from statistics import median_high

from scrapegate.page.files.table import Cells, filled
from scrapegate.page.markup.tables import caption_key

_TOTAL = re.compile(
    r"(?:grand |sub-?)?totals?|sum|(?:gesamt)?summe|(?:ins)?gesamt|total général|totale|totaal|totalt|summa|suma"
    r"|razem|итого|всего|合計|合计"
)
_NOTE = re.compile(
    r"[*†‡©¹²³]|#\s|[(\[]?\d\d?[)\]] \w|(?i:(?:notes?|sources?|end of \w+)$)|[^\W\d][\w ]*:(?: |$)"
)


class Footers:
    """A row that has little but its key is still an item. A note begins unlike any of the table's first rows."""

    def __init__(self, first_rows: Sequence[Cells], width: int) -> None:
        texts = [filled(row) for row in first_rows]
        self._width = width
        self._usual_count = max(len(texts[0]), median_high(map(len, texts)))
        while texts and (
            self._is_sparse(texts[-1]) or _is_total(texts[-1]) or len(first_rows[len(texts) - 1]) < width
        ):
            texts.pop()
        items = (each for each, row in zip(texts, first_rows, strict=False) if len(row) > 1)
        self._most_words = max((len(each[0].split()) for each in items), default=None)

    def is_footer(self, row: Cells) -> bool:
        return _is_total(filled(row)) or self.is_note(row)

    def is_note(self, row: Cells) -> bool:
        first, *others = texts = filled(row)
        words, is_marked = len(first.split()), bool(_NOTE.match(first))
        is_wordy = words > (self._most_words or words) and (words > 2 or _has_digit("".join(texts)))
        if not others:
            return is_marked or (is_wordy and self._is_sparse(texts))
        # A sentence with a comma, or a label and its value, below rows that begin with a code.
        is_short = len(row) < self._width or self._is_sparse(texts)
        return is_short and self._most_words == 1 and (is_marked or (is_wordy and not _has_digit(first)))

    def _is_sparse(self, texts: list[str]) -> bool:
        return 2 * len(texts) <= self._usual_count


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_total(texts: list[str]) -> bool:
    first, *others = texts
    figures = (text[0].isdigit() or sum(map(str.isalpha, text)) <= 3 for text in others)  # `EUR 5`, `3 items`
    return bool(_TOTAL.fullmatch(caption_key(first[:100]))) and all(figures)

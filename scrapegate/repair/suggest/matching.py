"""Finds the published record that one of today's pages or items belongs to."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scrapegate.page.document import Scope
from scrapegate.page.markup.visible import NOT_TEXT
from scrapegate.values.text import clean
from scrapegate.values.value import Value


class PublishedRecord(NamedTuple):
    url: str
    values: dict[str, Value | None]


class PublishedRecords:
    def __init__(self, records: Iterable[PublishedRecord], key: tuple[str, ...]) -> None:
        self._records = list(records)
        self._by_url = self._unique((each.url, at) for at, each in enumerate(self._records))
        self._by_text = self._unique(
            (value.text, at)
            for at, each in enumerate(self._records)
            for name, value in each.values.items()
            # A short number that only one record has today may be another's tomorrow.
            if value and (name in key or any(map(str.isalpha, value.text)))
        )
        self._by_key = {
            tuple(value and value.text for value in map(each.values.get, key)): at
            for at, each in enumerate(self._records)
        }

    @staticmethod
    def _unique(pairs: Iterable[tuple[str, int]]) -> dict[str, int | None]:
        index: dict[str, int | None] = {}
        for text, at in pairs:
            index[text] = at if index.get(text, at) == at else None
        return index

    def __len__(self) -> int:
        return len(self._records)

    @property
    def pages(self) -> int:
        return len(self._by_url)

    def has(self, text: str) -> bool:
        """Whether exactly one record has this text."""
        return self._by_text.get(text) is not None

    def has_url(self, url: str) -> bool:
        return url in self._by_url

    def at_url(self, url: str) -> PublishedRecord | None:
        """None unless the page gave exactly one record."""
        return None if (at := self._by_url.get(url)) is None else self._records[at]

    def with_key(self, texts: tuple[str | None, ...]) -> PublishedRecord | None:
        return None if (at := self._by_key.get(texts)) is None else self._records[at]

    def shown_in(self, scope: Scope) -> PublishedRecord | None:
        """The record with the most of its unique texts in the scope. For when the key cannot be read."""
        votes = Counter(self._by_text.get(text) for text in set(_texts(scope)))
        del votes[None]
        (first, most), (_, fewer) = [*votes.most_common(2), (None, 0), (None, 0)][:2]
        return self._records[first] if first is not None and most > fewer else None


def _texts(scope: Scope) -> Iterator[str]:
    for element in () if scope.element is None else scope.element.iter():
        own = "" if element.tag in NOT_TEXT and scope.document.kind == "html" else element.text
        yield from (clean(text) for text in (own, element.tail, *element.attrib.values()) if text)
    pending = [scope.node] if scope.element is None else []
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        else:
            yield clean(str(value))

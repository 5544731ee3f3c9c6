"""Finds the rows of a day that have the same key: duplicates if their values are equal, and conflicts if not."""

from collections import Counter
from collections.abc import Iterator

from scrapegate.crawl.summary import RowStatus
from scrapegate.extraction.results import FieldResults
from scrapegate.table.rows import RowDecision


class Duplicates:
    """`note` each sound row of a listed item, and then call `end_item`."""

    def __init__(self) -> None:
        # For each key, the first row that had it: its position, its URL and a hash of its values.
        self._firsts: dict[str, tuple[int, str, int]] = {}
        self._later: list[tuple[int, str]] = []
        self._conflicts: dict[str, str] = {}
        # The sizes of `_firsts` and `_later` when the last item ended.
        self._known = self._repeated = 0
        # How many listed items gave records of their own. By key, how many more gave only what an earlier one had.
        self.sound_items = 0
        self._repeats: Counter[str] = Counter()
        self._spare_links: Counter[str] = Counter()

    def note(self, position: int, key: str, url: str, fields: FieldResults, may_conflict: bool) -> None:
        """A row that may not conflict, as a filtered one, can only repeat another such row."""
        values = hash(tuple([result.hash for result in fields.values()]))
        key = key if may_conflict else f"{key}\0{values}"
        first, first_url, first_values = self._firsts.setdefault(key, (position, url, values))
        if first != position:
            self._later.append((position, key))
            if values != first_values:
                where = f"both are on {url}" if url == first_url else f"{first_url} and {url}"
                self._conflicts.setdefault(key, f"Different records have the key {key!r}: {where} .")

    def end_item(self) -> None:
        if len(self._firsts) > self._known:
            self.sound_items += 1
        elif keys := [key for _, key in self._later[self._repeated :]]:
            self._repeats[key := min(keys)] += 1
            # A site may list each variant under a URL of its own, and show them all on each.
            if len(keys) > 1:
                self._spare_links[key] = len(keys) - 1
        self._known, self._repeated = len(self._firsts), len(self._later)

    def repeated_links(self) -> list[int]:
        """For each item that several links led to, the number of links beyond its own."""
        spare = self._spare_links
        return [
            n - spare[key]
            for key, n in self._repeats.items()
            if n > spare[key] and key not in self._conflicts
        ]

    def decisions(self) -> Iterator[tuple[int, RowDecision]]:
        """The positions of the noted rows that are duplicates or conflict, each with its status."""
        for position, key in self._later:
            first, first_url, _ = self._firsts[key]
            if key in self._conflicts:
                conflict = RowDecision(RowStatus.QUARANTINED, "key_conflict", self._conflicts[key])
                yield from ((first, conflict), (position, conflict))
            else:
                yield (
                    position,
                    RowDecision(RowStatus.DUPLICATE, "duplicate", f"The same record as at {first_url} ."),
                )

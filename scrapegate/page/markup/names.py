"""What a page's author called its elements, as plain words: `ProductPrice_old` is `product price old`."""

import re
from functools import lru_cache
from itertools import compress, repeat

from scrapegate.config.patterns import occurs
from scrapegate.page.markup import Element

_TEST_HOOKS = ("testid", "test", "test-id", "qa", "cy", "e2e", "hook", "auto", "aut-id", "automation-id")
_NAMING = frozenset(("class", "id", "itemprop", "property", *(f"data-{hook}" for hook in _TEST_HOOKS)))
_LONGEST_NAME = 200
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-_]+")


@lru_cache(maxsize=4096)
def _spelt(name: str) -> str:
    return _WORD_BREAK.sub(" ", name)


class NameMatcher:
    """Searches an element's names with regexes: its classes, id, itemprop, property, test id and tag."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns = [f"(?i){pattern}" for pattern in patterns]
        self._fits_one = lru_cache(maxsize=32768)(self._search)
        self.fits = lru_cache(maxsize=32768)(self._fits)

    def _fits(self, names: str) -> bool:
        return any(map(self._fits_one, names.split()))

    def _search(self, name: str) -> bool:
        return any(map(occurs, self._patterns, repeat(_spelt(name[:_LONGEST_NAME]))))

    def covers(self, element: Element) -> bool:
        for attribute, names in element.items():
            if attribute in _NAMING and self.fits(names):
                return True
        return self.fits(str(element.tag))


name_matcher = lru_cache(maxsize=256)(NameMatcher)


class NameIndex:
    """The value of each naming attribute in an element, with the element that has it."""

    def __init__(self, top: Element) -> None:
        owners, names = [], []
        for element in top.iter():
            for attribute in element.keys():  # noqa: SIM118 (an element is no dict)
                if attribute in _NAMING:
                    owners.append(element)
                    names.append(element.get(attribute, ""))
        self._owners, self._names, self._distinct = owners, names, set(names)

    def fitting(self, matcher: NameMatcher) -> list[Element]:
        if not (fitting := set(filter(matcher.fits, self._distinct))):
            return []
        return list(dict.fromkeys(compress(self._owners, map(fitting.__contains__, self._names))))

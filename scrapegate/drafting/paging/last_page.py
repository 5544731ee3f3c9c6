"""Gets to a listing's last page in few requests: by its link, by the stated total, or else page by page."""

from collections.abc import Callable

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.paging.page_numbers import named_number, second_page_number, without_numbers
from scrapegate.drafting.paging.page_sample import PageSample
from scrapegate.drafting.paging.totals import StatedTotal

# Without a way to the last page, this many are read.
_MAX_PAGES_WALKED = 4


class _PageUrls:
    """The URLs of a listing's pages, going by that of the second."""

    def __init__(self, sample: PageSample, second_url: str) -> None:
        self._sample, self._shape = sample, without_numbers(second_url)
        self._second = second_page_number(second_url, sample.first.page.url)
        self._step = len(sample.items(sample.first)) if self._second and self._second.is_offset else 1

    def of(self, number: int) -> list[str]:
        second = self._second
        return [second.url_with(second.value + (number - 2) * self._step)] if second else []

    def furthest_from(self, number: int) -> tuple[int, str]:
        """The number and the URL of the furthest page that this one links to."""
        numbered = [(0, "")]
        for link in self._sample.links(self._sample.pages[number]):
            if without_numbers(link.url) != self._shape:
                continue
            if self._second and (own := named_number(link.url)):
                numbered.append((2 + (own.value - self._second.value) // self._step, link.url))
            elif link.number:
                numbered.append((link.number, link.url))
        return max(numbered)


def reach_last_page(
    sample: PageSample, stated: list[StatedTotal], second_url: str, onward: Callable[[int], list[str]] | None
) -> Draft:
    """Adds pages to the sample, and sets its `last` if that is reached. The draft has a doubt if a link is dead.

    `onward` gives the URLs that follow the page of a number. Without it, pages are counted.
    """
    urls, number = _PageUrls(sample, second_url), 2
    totals = [each.value for each in stated if each.clarity and each.value > sample.count]
    by_total = 1 - (len(sample.items(sample.first)) - totals[0]) // sample.page_size if totals else 0
    while following := onward(number) if onward else urls.of(number + 1):
        if not sample.may_fetch:
            return Draft()
        target, url = number + 1, following[0]
        linked, linked_url = urls.furthest_from(number)
        # Where the first two pages differ in size, the third tells which is the usual one.
        may_skip = number > 2 or len(set(sample.sizes)) == 1
        # A pager may show only the next few numbers, but its links are surer than a URL of our making.
        if may_skip and linked > target and (linked >= by_total or number == 2):
            target, url = linked, linked_url
        elif may_skip and by_total > target and (made := urls.of(by_total)):
            number, by_total = (by_total, by_total) if sample.add(by_total, made[0]) else (number, 0)
            continue
        elif len(sample.pages) >= _MAX_PAGES_WALKED and by_total not in (number, target):
            return Draft()
        if not sample.add(target, url):
            # Some sites link on from every page, even from a short one.
            is_short = len(sample.items(sample.pages[number])) < sample.page_size
            if onward and (target > number + 1 or not (is_short or sample.fetch(url))):
                doubt = f"The listing links to {url}, which gave no items."
                return Draft(doubts=[f"{doubt} A run is held if it cannot read every page."])
            break
        number = target
    sample.last = number
    return Draft()

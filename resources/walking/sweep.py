"""One pass along a route, from its first page until there is no way on."""

from resources.captures import Capture, Outcome
from resources.walking.endings import Ending, Haul, counted
from resources.walking.leads import leads_on
from resources.walking.plan import Route
from resources.walking.tally import tally
from resources.walking.trail import Stop, Trail
from resources.walking.visits import Visitor
from resources.walking.watermarks import has_passed
from scrapegate.listing import ListingReading
from scrapegate.page import Request
from scrapegate.source.pagination import Arrival, Position, Signposts
from scrapegate.summary import Completeness, ListingPage

# How many pages in a row with nothing new a site's own links are followed through. While the selector may
# be at fault they are followed much further, so that the archive has what a mended source file will need.
_PATIENCE = 3
_PATIENCE_IF_BLIND = 200
# How APIs refuse a page past the end, or an offset that they do not take.
_OUT_OF_RANGE = (400, 416, 422)


async def sweep(visitor: Visitor, route: Route, round: int, give_up_above: int | None) -> Haul:
    """Gives up after one page if the stated total is over `give_up_above`, for the caller to split."""
    return await _Sweep(visitor, route, round).run(give_up_above)


class _Sweep:
    def __init__(self, visitor: Visitor, route: Route, round: int) -> None:
        self.visitor, self.route, self.round = visitor, route, round
        self.paginator = route.listing.paginate
        self.trail = Trail(route.listing)
        self.visited: set[Request] = set()
        self.overlapping = True
        # The pages since the last that brought anything new, and what was wrong with the first of them.
        self.barren: list[ListingPage] = []

    async def run(self, give_up_above: int | None) -> Haul:
        trail, ways = self.trail, [self.paginator.first()]
        while ways:
            position = ways[0]
            request = self.route.request(position, self.round)
            self.visited.add(request)
            capture, page = await self.visitor.open(self.route.listing, request)
            if isinstance(page, Ending):
                stop, page, listed = self._unopened(capture, page), ListingReading(), []
            else:
                stop, listed = None, leads_on(capture, page, self.visitor.key)
            identities = [identity for identity, _ in listed]

            if position.overlap and (trail.same_as(identities) or (stop and stop.past_end != "never")):
                self.overlapping, ways = False, ways[1:]
                continue
            if trail.has_news(identities):
                trail.hole, trail.stop = trail.hole or (trail.stop if self._is_hole() else None), None
                trail.pages += self.barren if trail.pages else []
                self.barren = []
                trail.add(request.url, page, listed, position.overlap)
                if cut_short := self._cut_short(page, give_up_above):
                    return cut_short
            else:
                stop = stop or self._fruitless(capture, page, len(listed), trail.same_as(identities))
                trail.stop = stop if not self.barren or stop.past_end == "never" else trail.stop
                if not trail.pages and not self.barren:
                    trail.note_total(page)
                    trail.confirmed_empty = page.empty
                self.barren.append(ListingPage(request.url, 0))
                if stop.past_end == "never" or len(self.barren) > self._patience():
                    break
            ways = await self._ways_on(position, capture, page, len(listed))
        trail.pages = trail.pages or self.barren
        return tally(trail)

    def _is_hole(self) -> bool:
        """An empty page in the middle is only a short page."""
        return self.trail.stop is not None and self.trail.stop.ending.name != "empty_page"

    def _cut_short(self, page: ListingReading, give_up_above: int | None) -> Haul | None:
        trail, known_below = self.trail, self.route.known_below
        if give_up_above is not None and (trail.total or 0) > give_up_above:
            reason = f"The site states {trail.total:,} items, and gives {give_up_above:,} at most."
            return Haul(Ending("cap", reason), trail.leads, trail.pages, trail.total, ran_out=True)
        if known_below and page.reading and has_passed(page.reading.items, *known_below):
            reason = (
                f"Reached items with `{known_below[0]}` before {known_below[1]}, after "
                f"{counted(len(trail.leads), 'item')} on {counted(len(trail.pages), 'page')}."
            )
            ending = trail.hole.ending if trail.hole else Ending("watermark", reason, Completeness.COMPLETE)
            return Haul(ending, trail.leads, trail.pages)
        return None

    def _patience(self) -> int:
        """Where we count the pages ourselves, one more look tells a hole from the end."""
        trail = self.trail
        if trail.all_seen or (self.paginator.counts and not trail.pages):
            return 0
        if self.paginator.counts:
            return 0 if trail.ended_short and trail.total is None else 1
        blind = not trail.confirmed_empty and (not trail.pages or trail.total is not None)
        return _PATIENCE_IF_BLIND if blind and not self._is_hole() else _PATIENCE

    def _unopened(self, capture: Capture, ending: Ending) -> Stop:
        if not self.trail.pages:
            return Stop(ending)
        if capture.outcome is Outcome.GONE:
            return Stop(ending, "always" if self.paginator.counts else "if_confirmed")
        if capture.status in _OUT_OF_RANGE and self.paginator.counts:
            return Stop(ending, "perhaps")
        return Stop(ending, "if_confirmed" if ending.name == "not_archived" else "never")

    def _fruitless(self, capture: Capture, page: ListingReading, count: int, same_as: int | None) -> Stop:
        """A page past the end may still show what is promoted, or the items that overlap."""
        pages, url = self.trail.pages, capture.request.url
        if same_as or (pages and count >= pages[-1].seen):
            again = f"page {same_as} again" if same_as else f"{counted(count, 'item')} that earlier pages had"
            ending = Ending("repeated_page", f"Page {len(pages) + 1} ({url}) served {again}.")
            # Many sites answer any page past the end with the last one.
            return Stop(
                ending, "perhaps" if self.paginator.counts and same_as == len(pages) > 1 else "if_confirmed"
            )
        ending = Ending("empty_page", f"Page {len(pages) + 1} ({url}) has no items, and does not say so.")
        if page.empty or count:
            return Stop(ending, "always")
        if self.paginator.counts:
            return Stop(ending, "perhaps" if "json" in capture.content_type else "always")
        return Stop(ending, "if_confirmed")

    async def _ways_on(
        self, at: Position, capture: Capture, page: ListingReading, count: int
    ) -> list[Position]:
        trail, size = self.trail, self.route.listing.page_size
        if self.paginator.counts:
            if trail.all_seen and trail.ended_short:
                return []
            count = trail.pages[-1].seen if self.barren else count
            count = min(count, size) if isinstance(size, int) else count
        ways = self.paginator.onward(
            Arrival(at, capture.url, capture.link_header, page.signposts, count, self.round)
        )
        if not self.overlapping or self.barren:
            ways = [way for way in ways if not way.overlap]
        requests = [self.route.request(way, self.round) for way in ways]
        unvisited = [
            way
            for way, request in zip(ways, requests, strict=True)
            if request not in self.visited and way.url != capture.url
        ]
        if not unvisited and (page.signposts.more or not self.barren):
            trail.stop = await self._dead_end(capture, page.signposts, ways, requests)
        return unvisited

    async def _dead_end(
        self, capture: Capture, signposts: Signposts, ways: list[Position], requests: list[Request]
    ) -> Stop | None:
        """None where this is plainly the last page."""
        here = f"Page {len(self.trail.pages)} ({capture.request.url})"
        if ways and ways[0].url in (capture.url, capture.request.url):
            return Stop(Ending("loop", f"{here} names itself as the next page."), "always")
        if ways:
            back = "its own position" if requests[0] == capture.request else requests[0].url
            return Stop(
                Ending("loop", f"{here} leads back to {back}."), "never" if signposts.more else "if_confirmed"
            )
        if signposts.more or self.paginator.counts:
            return Stop(Ending("next_link_vanished", f"{here} gives no cursor for the page after it."))
        if signposts.hint and not self.trail.all_seen and await self._has_news(signposts.hint):
            reason = f"`next_link` matches nothing on {here.lower()[0]}{here[1:]}, yet more items follow at"
            return Stop(Ending("next_link_vanished", f"{reason} {signposts.hint}."))
        return None

    async def _has_news(self, url: str) -> bool:
        request = self.route.request(Position(url=url), self.round)
        if request in self.visited:
            return False
        capture, page = await self.visitor.open(self.route.listing, request)
        listed = [] if isinstance(page, Ending) else leads_on(capture, page, self.visitor.key)
        return self.trail.has_news([identity for identity, _ in listed])

"""Drafts a whole source: chooses the list, samples its detail pages, and has the finders fill in the rest."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.crawl.endings import ListingResult
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.drafting.data.fields import find_data_fields
from scrapegate.drafting.data.linked_rows import find_linked_fields
from scrapegate.drafting.data.lists import find_data_lists
from scrapegate.drafting.detail_sample import sample_details
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.fallbacks import mended
from scrapegate.drafting.fields.markup_fields import find_fields
from scrapegate.drafting.listing import draft_listing
from scrapegate.drafting.lists.markup_lists import ListDraft, find_lists
from scrapegate.drafting.site import Site, may_pass
from scrapegate.drafting.sitemaps import find_sitemap, is_sitemap
from scrapegate.drafting.start import NoList, catalogue_link, did_not_arrive, literal_url, no_list_on
from scrapegate.drafting.trial import NO_FIELDS, DraftTrial, load_draft
from scrapegate.errors import ScrapegateError, SourceConfigError, UnreadablePage, UsageError
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document, Scope
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.naming import letters_and_digits
from scrapegate.repair.suggest.trials import TrialRecord
from scrapegate.source.definition import Source
from scrapegate.source.page_links import page_links
from scrapegate.wording import counted

_LISTS_TRIED = 3


class Drafter:
    def __init__(self, site: Site, base: Draft, examples: Sequence[ExampleValue], path: Path) -> None:
        """`base` has the settings that the user chose. Drafts are written to `path`, in order to be loaded."""
        self._site, self._base, self._examples, self._path = site, base, examples, path
        self._wanted = [text for each in examples for text in map(letters_and_digits, each.texts) if text]

    def draft(self, url: str) -> DraftTrial:
        """The best draft, tried. Raises `NoList` if there is none, and `UsageError` for an example on no page."""
        if not (page := self._site.get(url)):
            raise did_not_arrive(self._site.capture(url))
        if urlsplit(page.page.url).path.rstrip("/") == urlsplit(url).path.rstrip("/") and "?" not in url:
            url = literal_url(page.page.url.partition("?")[0])  # saves every run the redirect
        if is_sitemap(page.page):
            sitemap = find_sitemap(self._site, url, self._holds_example if self._wanted else None)
            return self._complete(self._base | sitemap, is_data=False)
        if (link := catalogue_link(page)) and (catalogue := self._site.get(link)):
            doubt = f"{url} is a home page, so the source reads the catalogue that it links to: {link}"
            with suppress(NoList, UsageError):
                trial = self._best(link, catalogue, Draft(doubts=[doubt]))
                if all(len(trial.crawled.items) >= each.count for each, _ in self._lists(page)[:1]):
                    return trial
        return self._best(url, page, Draft())

    def _best(self, url: str, page: Document, note: Draft) -> DraftTrial:
        """The first list that a run would publish, unless it is much shorter than a better one."""
        held: list[DraftTrial] = []
        errors: list[ScrapegateError] = []
        for found, is_data in self._lists(page):
            try:
                base = self._base | Draft({"listing": {"url": url}}) | note
                trial = self._complete(draft_listing(self._site, base, page, found, self._path), is_data)
            except (UnreadablePage, SourceConfigError) as error:
                errors.append(NoList(f"Found a list at {url} , but could not draft a source for it: {error}"))
                continue
            except (NoList, UsageError) as error:
                errors.append(error)
                continue
            is_short = held and 2 * len(trial.crawled.items) < len(held[0].crawled.items)
            if not (trial.why_held or is_short):
                return trial
            held.append(trial)
            if self._site.outages():
                break
            note = Draft(
                doubts=[f"The page's likeliest list is not the one that is read. {held[0].why_held}"]
            )
        if not held:
            raise errors[0] if errors else no_list_on(page)
        return held[0]

    def _lists(self, page: Document) -> list[tuple[ListDraft, bool]]:
        """Best first, each with whether it is data and not markup. A doubtful list never stands in for a sure one."""
        markup = find_lists(page, self._examples) if page.kind == "html" and not page.problem else []
        data = find_data_lists(page, self._examples)
        lists = [(each, False) for each in markup] + [(each, True) for each in data]
        if markup and data:
            cards, rows = markup[0], data[0]
            if "table" in rows.settings["listing"]["items"]:
                data_wins = not cards.is_sure or cards.count <= 2 * rows.count
            else:
                data_wins = not cards.is_sure and cards.count < rows.count
            if data_wins:
                lists.insert(0, lists.pop(len(markup)))
        return [each for each in lists if each[0].is_sure or not lists[0][0].is_sure][:_LISTS_TRIED]

    def _complete(self, draft: Draft, is_data: bool) -> DraftTrial:
        """Adds the fields and the key to a draft that has its listing."""
        source = load_draft(draft | NO_FIELDS, self._path)
        crawled = self._site.crawl_listing(source)
        # A page that is down would be taken for the list's end. But a site may well answer a guessed URL with 500.
        if down := [each for each in self._site.outages() if each.status not in (500, 501)]:
            raise did_not_arrive(down[0])
        cards = self._cards(source, crawled)
        if is_data:
            # Pages that are cut by an offset overlap.
            distinct = {repr(each.node): each for each in cards}.values() if crawled.pages[1:] else cards
            draft |= self._data_fields(list(crawled.items), list(distinct))
        else:
            draft = self._with_fields(draft, list(crawled.items), cards)
        if not (crawled.items and (draft.settings.get("fields") or "extends" in draft.settings)):
            raise self._nothing_in(crawled)
        if "key" not in draft.settings:
            draft |= DraftTrial(self._site, draft | NO_FIELDS, self._path).key()
        trial = mended(DraftTrial(self._site, self._with_hosts(draft), self._path))
        if not trial.record_count:
            raise self._nothing_in(crawled)
        return trial

    def _nothing_in(self, crawled: ListingResult) -> NoList:
        return NoList(
            f"Found no list whose items have values that differ, in {counted(len(crawled.pages), 'page')}. "
            "Name a value that you see with --example FIELD=VALUE, or give another listing of the site."
        )

    def _cards(self, source: Source, crawled: ListingResult) -> list[Scope]:
        listing, cards = source.listing, []
        if not (listing and listing.items):
            return []
        for capture in {each.listing.request: each.listing for each in crawled.items}.values():
            cards += find_items(parse_for(source, self._site.page(capture), listing.items), listing.items)
        for card in cards if listing.detail_links else ():
            links = page_links(card, listing.detail_links or "")
            card.link = next((each for each in links if each != card.document.page.url), None)
        return cards

    def _data_fields(self, items: list[ListedItem], rows: list[Scope]) -> Draft:
        def find_details(examples: Sequence[ExampleValue]) -> Draft | None:
            pages, lost = sample_details(self._site, items, rows, self._wanted)
            records = [TrialRecord(link, page) for link, page in pages.items()]
            return find_fields(records, examples) if records and not lost else None

        return find_linked_fields(rows, self._examples, find_details) or find_data_fields(
            rows, self._examples
        )

    def _with_fields(self, draft: Draft, items: list[ListedItem], cards: list[Scope]) -> Draft:
        """Learns from every card and a sample of detail pages. If two of those are dead, it does without."""
        pages, lost = sample_details(self._site, items, cards, self._wanted)
        dead = [each for each in lost if not may_pass(each)]
        is_usable = not lost or not cards or len(dead) < (2 if pages else 1)
        if lost and not pages and (is_usable or dead != lost):
            raise did_not_arrive(lost[0])
        if lost:
            outcome = "A run is held if over 5% do not." if is_usable else "Only the listing is read."
            tried, first = counted(len(lost) + len(pages), "detail page"), lost[0]
            doubt = f"{len(lost)} of {tried} did not arrive, such as {first.request.url} : {first.detail}"
            draft |= Draft(doubts=[f"{doubt} {outcome}"])
        if is_usable:
            records = [TrialRecord(each.link or "", pages.pop(each.link or "", None), each) for each in cards]
            return draft | self._fields(records or [TrialRecord(link, page) for link, page in pages.items()])
        link = {
            "type": "url",
            "anchors": [{"css": f"{draft.settings['listing']['detail_links']}::attr(href)"}],
        }
        for card in cards:
            card.link = None
        draft |= self._fields([TrialRecord("", card=each) for each in cards])
        draft.settings.get("fields", {}).setdefault("url", link)
        return draft.without("detail_links", "too many of these pages do not arrive")

    def _holds_example(self, url: str) -> bool:
        return any(
            each in letters_and_digits(unquote(urlsplit(url).path))
            for each in self._wanted
            if not each.isdigit()
        )

    def _fields(self, records: list[TrialRecord]) -> Draft:
        return find_fields(records, self._examples) if records else Draft()

    def _with_hosts(self, draft: Draft) -> Draft:
        """Allows the site's other name, with or without `www.`, if pages came from there."""
        listing = draft.settings["listing"]
        arrived = self._site.ended_as(FetchOutcome.OK)
        hosts = {urlsplit(url).netloc for each in arrived[1:] for url in (each.request.url, each.url)}
        hosts.add(urlsplit(arrived[0].url).netloc)
        start = listing["urls"][0] if "urls" in listing else listing.get("sitemap", listing)["url"]
        if others := sorted(hosts - {urlsplit(start).netloc}):
            return draft | Draft({"http": draft.settings.get("http", {}) | {"hosts": others}})
        return draft

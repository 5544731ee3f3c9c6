"""Asks less of a site where the trial shows that a run would be held. The file says what was given up."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.paging.page_numbers import second_page_number
from scrapegate.drafting.start import literal_url
from scrapegate.drafting.trial import DraftTrial, lacks_page
from scrapegate.errors import SourceConfigError
from scrapegate.source.loader import load_source
from scrapegate.table.site_wide import site_wide_values


def mended(trial: DraftTrial) -> DraftTrial:
    """Of each kind of change, takes the first that lets more rows be published."""
    trial = _without_site_wide_fields(trial)
    for changes in (_optional_fields, _other_key, _fewer_items, _laxer_paging):
        for draft in changes(trial):
            with suppress(SourceConfigError):
                other = trial.of(draft)
                if _faults(other) < _faults(trial) and other.record_count >= trial.record_count:
                    trial = other
                    break
    return trial


def _faults(trial: DraftTrial) -> tuple[bool, int]:
    return trial.is_incomplete, len(trial.lost)


def _without_site_wide_fields(trial: DraftTrial) -> DraftTrial:
    draft = deepcopy(trial.draft)
    fields, preset = draft.settings.setdefault("fields", {}), draft.settings.get("extends")
    values = site_wide_values(trial.source, trial.rows, trial.items, trial.site.page)
    found = [each for each in values if each.field not in trial.source.key]
    for each in found:
        fields.pop(each.field, None)
        draft.doubts.append(f"{each.field} is left out: its {each.value} stands {each.place}.")
        if preset and each.field in load_source(preset).fields:
            fields[each.field] = None
    return trial.of(draft) if found else trial


def _optional_fields(trial: DraftTrial) -> Iterator[Draft]:
    draft = deepcopy(trial.draft)
    for name, settings in draft.settings.get("fields", {}).items():
        if settings and settings.get("required"):
            read = zip(trial.texts(name), trial.items, strict=True)
            if any(text is None and not lacks_page(item) for text, item in read):
                del settings["required"]
                draft.doubts.append(f"Some records have no {name}, so it is not `required`.")
    if draft != trial.draft:
        yield draft


def _other_key(trial: DraftTrial) -> Iterator[Draft]:
    if any(row["_reason"] in ("key", "key_conflict", "wrong_item") for _, row in trial.lost):
        yield trial.draft | trial.key()


def _fewer_items(trial: DraftTrial) -> Iterator[Draft]:
    """An element with no link or no key at all, such as a banner among the cards, is no item."""
    if not trial.why_held or not any(row["_reason"] == "key" for _, row in trial.lost):
        return
    listing, path = trial.draft.settings["listing"], ("listing", "items")
    anchors = trial.draft.settings.get("fields", {}).get(trial.source.key[0], {}).get("anchors", ())
    parts = [each["css"].partition("::")[0] for each in anchors if "css" in each]
    for part in filter(None, [listing.get("detail_links"), *parts]):
        items = {"items": f"{listing['items']}:has({part})"}
        draft = trial.draft | Draft({"listing": items}, {path: "only those that have a key"})
        draft.doubts = [each for each in draft.doubts if each not in trial.key().doubts]
        yield draft


def _laxer_paging(trial: DraftTrial) -> Iterator[Draft]:
    """The total goes last. A page that failed may arrive later, and a cap is a true loss, so those change nothing."""
    ending, draft = trial.crawled.ending, trial.draft
    listing = draft.settings["listing"]
    if not trial.is_incomplete or "sitemap" in listing or ending.name in ("blocked", "failed", "cap"):
        return
    drafts = [draft]
    if ending.name == "short_page":
        why = "a page before the last is short"
        drafts.append(draft | Draft({"listing": {"page_size": "varies"}}, {("listing", "page_size"): why}))
    if ending.name == "gone" and "url" in listing and "next_link" in listing.get("paginate", ()):
        drafts += _past_a_dead_link(trial)
    yield from drafts[1:]
    doubt = "`listing.total` is commented out, so no run will report the items that the pages lack."
    for each in drafts if "total" in listing else ():
        reason = f" {ending.reason}" if ending.name != "gone" else ""
        yield each.without("total", "it would hold the tile") | Draft(doubts=[doubt + reason])


def _past_a_dead_link(trial: DraftTrial) -> Iterator[Draft]:
    """Counting the pages is better than naming them, since a run then reads further ones once they are there."""
    first, reason = trial.draft.settings["listing"]["url"], trial.crawled.ending.reason
    further = [literal_url(page.url) for page in trial.crawled.pages[1:] if page.seen]
    if further and (second := second_page_number(further[0], first)) and second.value == 2:
        paginate = {"page_number": {"param": "page", "first_url": first}}
        counting = trial.draft | Draft(
            {"listing": {"url": second.url_with("{page}"), "paginate": paginate}},
            {("listing", "paginate"): "a next link is dead"},
            [f"A next link is dead, so the pages are counted until one is missing. {reason}"],
        )
        with suppress(SourceConfigError):
            if len(trial.of(counting).crawled.items) > len(trial.crawled.items):
                return  # The dead page is a hole in the list, which a run must report.
            yield counting
    naming = trial.draft.without("url", "").without("paginate", "its last link is dead")
    naming.settings["listing"] = {"urls": [first, *further]} | naming.settings["listing"]
    doubt = f"A next link is dead, so only `listing.urls` are read, even if the listing grows. {reason}"
    yield naming | Draft(doubts=[doubt])

"""Telling a shrinking market from a shrinking crawl, by asking for the pages of items that have left the listing."""

import json
import shutil
from random import Random

import pytest

from scrapegate.checks.judging.reasons import reason
from scrapegate.checks.structs.baseline import WatchedItem
from scrapegate.checks.structs.probes import MAX_WATCHED, _thinned
from scrapegate.crawl.probes import choose_probes
from tests.pipeline.harness import day, open_world
from tests.server import Reply

SOURCE = """\
start_date: 2026-11-01
locale: en_GB
politeness: {requests_per_minute: 6000000, concurrency: 4}
tiles: {boots: {}}
listing: {url: "URL/c/{tile}", detail_links: a}
key: sku
fields:
  sku: {type: text, required: true, anchors: [{url: '/p/(\\w+)'}]}
  name: {type: text, anchors: [{css: h1}]}
  price: {type: money, required: true, anchors: [{css: .price}]}
  stock: {type: text, anchors: [{css: .stock}]}
"""


def page(sku, price=20, stock="In stock"):
    return f'<main><h1>Boot {sku}</h1><p class="price">£{price}.50</p><p class="stock">{stock}</p></main>'


class Site:
    """`listed` is in the listing's order. `unlisted` gives the answer for any other item."""

    def __init__(self, size=50):
        self.listed = [f"B{number}" for number in range(size)]
        self.unlisted = self.live
        self.random = Random(1)

    def live(self, sku):
        return page(sku, 20 + int(sku[1:]))

    def drop(self, count, from_the_end=False):
        dropped = self.listed[-count:] if from_the_end else self.random.sample(self.listed, count)
        self.listed = [each for each in self.listed if each not in dropped]
        return dropped

    def __call__(self, hit):
        if hit.path.startswith("/c/"):
            return "".join(f'<a href="/p/{each}">{each}</a>' for each in self.listed)
        sku = hit.path.removeprefix("/p/")
        return self.live(sku) if sku in self.listed else self.unlisted(sku)


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_world(tmp_path, monkeypatch, capfd, Site()) as world:
        world.write(SOURCE)
        yield world


def verdict_of(result):
    assert result.error is None, result.error
    return result.judged.manifest.verdict


def run(world, number):
    return verdict_of(world.run(number)["boots"])


def failures(verdict):
    return [each.measure for each in verdict.findings if each.state == "failed"]


def result_of(verdict, check):
    return next(each for each in verdict.results if each.check == check)


def probed(world):
    paths = [hit.path for hit in world.server.log if hit.path.startswith("/p/")]
    return [path for path in paths if path[3:] not in world.shop.listed]


def held_for_live_pages(world):
    run(world, 1)
    world.shop.drop(5)
    assert failures(run(world, 2)) == ["unlisted"]


@pytest.mark.parametrize("from_the_end", [False, True])
def test_a_decline_whose_pages_are_gone_is_never_held(world, from_the_end):
    world.shop.unlisted = lambda sku: None
    world.shop.listed = world.shop.listed[:24]
    run(world, 1)
    for number in range(2, 13):
        world.shop.drop(2, from_the_end)
        verdict = run(world, number)
        assert not failures(verdict) and verdict.figures.coverage == 1
    assert world.sql("SELECT count(*) FROM records") == [(2,)]


def test_a_decline_whose_pages_live_on_is_held_before_a_tenth_is_lost(world):
    run(world, 1)
    for number in (2, 3, 4):
        world.shop.drop(1)
        assert not failures(run(world, number))
    world.shop.drop(1)
    verdict = run(world, 5)

    said = reason(verdict, verdict.failed[0])
    assert said.startswith("4 of 4 vanished items are still on the site. The tile has 46 rows, down from 50")
    assert "scrapegate accept shop boots" in said and "/p/B" in said
    assert world.sql("SELECT count(*) FROM records") == [(47,)]
    assert world.sql("SELECT estimated_coverage, probed, probed_live FROM manifest ORDER BY day") == [
        (None, 0, 0),
        *((1 - lost / 50, lost, lost) for lost in (1, 2, 3, 4)),
    ]


def test_a_reparse_and_an_imported_export_give_the_same_verdict_with_no_request(world, tmp_path):
    held_for_live_pages(world)
    before = verdict_of(world.reparse(2)[0]).findings
    assert before[0].figures["live"] == 5
    assert world.cli("export", "shop", "--format", "warc", "-o", tmp_path / "all.warc.gz").status == 0
    world.server.log.clear()

    world.edit("anchors: [{css: h1}]", "anchors: [{css: main h1}]")
    assert verdict_of(world.reparse(1, 2)[-1]).findings == before
    shutil.rmtree(tmp_path / "data" / "store")
    (tmp_path / "data" / "store").mkdir()
    assert world.cli("import", "shop", tmp_path / "all.warc.gz").status == 0
    assert verdict_of(world.reparse(1, 2)[-1]).findings == before
    assert not world.server.log


@pytest.mark.parametrize(
    "answer",
    [
        lambda sku: Reply("Gone", 410),
        lambda sku: "<main><h1>Sorry, we could not find that</h1></main>",
        lambda sku: Reply("", 301, {"Location": "/c/boots"}),
        lambda sku: Reply("", 301, {"Location": "/p/B0"}),
        lambda sku: page(sku, stock="Sold out"),
        lambda sku: page(sku).replace("£20.50", "£0.00"),
        lambda sku: page(sku).replace("£20.50", ""),
    ],
    ids=["410", "soft_404", "to_the_listing", "to_a_successor", "sold_out", "price_of_zero", "no_price"],
)
def test_a_page_that_no_longer_offers_the_item_counts_as_gone(world, answer):
    world.shop.listed = world.shop.listed[:20]
    run(world, 1)
    world.shop.unlisted = answer
    world.shop.drop(5, from_the_end=True)
    verdict = run(world, 2)
    assert not failures(verdict) and (verdict.figures.probed, verdict.figures.probed_live) == (5, 0)


def test_a_new_price_does_not_make_a_page_gone(world):
    world.shop.unlisted = lambda sku: page(sku, 99)
    held_for_live_pages(world)


@pytest.mark.parametrize("every", [1, 4])
def test_a_text_that_changes_in_listed_items_too_does_not_make_a_page_gone(world, every):
    site = world.shop
    site.listed = site.listed[:20]
    site.live = site.unlisted = lambda sku: page(
        sku, stock=f"{(world.today.day + int(sku[1:])) // every} left"
    )
    run(world, 1)
    site.drop(1)
    assert not failures(run(world, 2))
    site.drop(4)
    # No text changes today, but that of the first item to leave is not what was last published.
    site.live = site.unlisted = lambda sku: page(sku, stock=f"{(2 + int(sku[1:])) // every} left")
    verdict = run(world, 3)
    assert "unlisted" in failures(verdict) and verdict.figures.probed_live == 5


def test_items_whose_links_have_a_new_query_are_not_probed(world):
    site = world.shop
    site.listed = site.listed[:30]
    world.server.handler = lambda hit: site(hit).replace('">B', f'?visit={world.today}">B')
    run(world, 1)
    site.drop(3)
    world.server.log.clear()
    verdict = run(world, 2)
    assert failures(verdict) == ["unlisted"] and verdict.figures.probed == len(probed(world)) == 3


def test_a_field_that_only_the_listing_gives_is_not_asked_of_the_page(world):
    world.edit("detail_links: a", "items: a, detail_links: 'self::a'")
    world.edit("fields:", "fields:\n  label: {type: text, anchors: [{xpath: 'self::a'}]}")
    held_for_live_pages(world)
    assert world.sql("SELECT count(label) FROM records") == [(50,)]


def test_one_acceptance_teaches_that_the_site_keeps_its_pages(world):
    held_for_live_pages(world)
    assert not failures(verdict_of(world.accept()[-1]))
    for number in range(3, 8):
        world.shop.drop(2, from_the_end=True)
        verdict = run(world, number)
        assert not failures(verdict) and verdict.figures.coverage is None

    world.shop.drop(14)
    assert "fall" in failures(run(world, 8))
    assert "fall" in failures(run(world, 20))


def test_the_lesson_holds_after_days_without_a_run_and_needs_no_answer(world):
    held_for_live_pages(world)
    world.accept()
    world.run(3, 4, 5)
    world.shop.unlisted = lambda sku: Reply("No", 403)
    world.shop.drop(12, from_the_end=True)
    verdict = run(world, 11)
    assert not failures(verdict) and "on a site that keeps" in reason(verdict, result_of(verdict, "volume"))


def test_one_item_that_is_gone_does_not_explain_the_loss_of_listed_ones(world):
    run(world, 1)
    world.shop.unlisted = lambda sku: None
    world.shop.drop(1)
    broken = world.shop.listed[:10]
    world.shop.live = lambda sku: None if sku in broken else Site.live(world.shop, sku)
    assert "fall" in failures(run(world, 2))


def test_accepting_a_lost_tail_of_live_items_teaches_the_same(world):
    world.run(1, 2, 3)
    world.shop.drop(8, from_the_end=True)
    world.shop.listed[:0] = [f"B{100 + each}" for each in range(6)]
    assert failures(run(world, 4)) == ["tail"]
    world.accept()
    world.shop.drop(3)
    assert not failures(run(world, 5))


def test_the_lesson_ends_when_the_site_proves_to_remove_its_pages(world):
    held_for_live_pages(world)
    world.accept()
    world.shop.unlisted = lambda sku: None
    for number in (3, 4):
        world.shop.drop(6)
        assert not failures(run(world, number))
    world.shop.unlisted = world.shop.live
    world.shop.drop(3)
    assert failures(run(world, 5)) == ["unlisted"]


def test_only_a_recovery_or_an_answer_ends_the_hold(world):
    whole = world.shop.listed
    held_for_live_pages(world)
    world.shop.unlisted = lambda sku: Reply("Oops", 500)
    verdict = run(world, 3)
    assert "too few probes were answered" in reason(verdict, verdict.failed[0])
    world.shop.unlisted = world.shop.live
    world.shop.listed += ["B50", "B51", "B52", "B53", "B54"]
    assert failures(run(world, 4)) == ["unlisted"]
    world.shop.listed = whole
    verdict = run(world, 5)
    assert not failures(verdict) and verdict.figures.coverage == 1


def test_an_edit_that_leaves_nothing_to_probe_does_not_end_the_hold(world):
    world.write(SOURCE.split("  sku:")[0] + "  sku: {type: text, anchors: [{xpath: 'self::a'}, {css: h1}]}")
    world.edit("detail_links: a", "items: a, detail_links: 'self::a'")
    world.shop.live = world.shop.unlisted = lambda sku: f"<h1>{sku}</h1>"
    held_for_live_pages(world)
    world.edit(", detail_links: 'self::a'", "")
    assert "unlisted" in failures(run(world, 3))


def test_a_slow_loss_shows_among_real_departures(world):
    site, hidden = world.shop, set()
    site.unlisted = lambda sku: site.live(sku) if sku in hidden else None
    verdicts = [run(world, 1)]
    for number in range(2, 6):
        hidden.update(site.drop(1))
        site.drop(3)
        site.listed += [f"B{100 * number + each}" for each in range(3)]
        verdicts.append(run(world, number))
    assert list(map(failures, verdicts)) == [[], [], [], [], ["unlisted"]]
    assert verdicts[-1].figures.coverage == 0.92


def test_a_steady_level_is_not_held_though_the_pages_live_on(world):
    world.shop.listed = world.shop.listed[:20]
    for number in range(1, 5):
        world.shop.drop(3)
        world.shop.listed += [f"B{100 + 3 * number + each}" for each in range(3)]
        assert not failures(run(world, number))


def test_a_sudden_collapse_is_held_though_the_pages_are_gone(world):
    run(world, 1)
    world.shop.unlisted = lambda sku: None
    world.shop.drop(2)
    run(world, 2)
    world.shop.drop(25)
    world.server.log.clear()
    assert failures(run(world, 3)) == ["fall"]
    assert len(probed(world)) == 12
    assert failures(run(world, 20)) == ["fall"]


def test_old_urls_that_are_gone_prove_nothing_when_all_urls_have_changed(world):
    site = world.shop
    run(world, 1)
    site.drop(12)

    def moved(hit):
        if hit.path.startswith("/c/"):
            return site(hit).replace('">', '?new">')
        return site(hit) if "new" in hit.query else None

    world.server.handler = moved
    assert "fall" in failures(run(world, 2))


@pytest.mark.parametrize(("status", "requests"), [(403, 1), (500, 3)])
def test_a_site_that_refuses_probes_is_not_pressed_and_no_other_tile_suffers(world, status, requests):
    world.edit("{boots: {}}", "{boots: {}, hats: {}}")
    world.run(1)
    world.shop.unlisted = lambda sku: Reply("No", status)
    world.shop.drop(5)
    world.server.log.clear()
    results = world.run(2)
    assert all(each.published for each in results.values())
    assert verdict_of(results["boots"]).figures.coverage is None
    assert len(probed(world)) == 2 * requests


def test_probes_leave_the_request_limit_to_the_items(world):
    world.edit("{boots: {}}", "{boots: {}, hats: {}}")
    world.run(1)
    world.shop.unlisted = lambda sku: None
    world.shop.drop(5)
    world.edit("concurrency: 4", "concurrency: 4, max_requests: 95")
    world.server.log.clear()
    assert all(each.published for each in world.run(2).values())
    assert len(probed(world)) == 3


def test_probes_can_be_turned_off(world):
    world.edit("concurrency: 4", "concurrency: 4, max_probes: 0")
    run(world, 1)
    world.shop.drop(5)
    world.server.log.clear()
    assert not failures(run(world, 2)) and not probed(world)


def test_the_sample_is_shared_between_new_and_watched_items():
    new, watched = [f"n{each}" for each in range(100)], [f"w{each}" for each in range(20)]
    sample = choose_probes(new, watched, 12, day(1))
    assert sample[6:] == tuple(watched[:6]) and len(set(sample[:6]) & set(new)) == 6
    assert choose_probes(new[:1], watched, 12, day(1)) == ("n0", *watched[:11])
    assert len(choose_probes(new, [], 12, day(1))) == 12


def test_the_watched_items_are_few_and_keep_their_weight():
    kept = _thinned([WatchedItem(json.dumps(each), "", 1.5, {}) for each in range(100)])
    assert len(kept) == MAX_WATCHED and sum(each.weight for each in kept) == 150

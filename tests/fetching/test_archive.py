import gzip
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from datetime import timedelta

import pytest
import zstandard

from scrapegate.crawl.captures import DamagedPage
from scrapegate.resources.archive import Archive
from scrapegate.resources.store.objects import StorageError, Store
from tests.fetching.harness import DAY, FAST, endings, product
from tests.server import Reply

PATHS = [f"/{number}" for number in range(30)]
DAYS = [DAY + timedelta(days) for days in range(4)]


def products(price="24.50"):
    return lambda hit: product(hit.path[1:], price)


def size(files):
    return sum(path.stat().st_size for path in files)


def flip(path, position):
    data = bytearray(path.read_bytes())
    data[position] ^= 0xFF
    path.write_bytes(data)


def test_one_sites_pages_take_under_half_of_gzip_and_an_unchanged_day_adds_only_its_index(site):
    _, shop = site(products())
    shop.fetch(*PATHS)
    assert size(shop.files()) < sum(len(gzip.compress(product(n).encode())) for n in range(30)) / 2
    before = set(shop.files())
    captures = shop.fetch(*PATHS, day=DAY + timedelta(40))
    assert sorted(path.suffixes[-2] for path in set(shop.files()) - before) == [".json", ".jsonl"]
    assert shop.attempt.stored_bytes == 0
    assert [shop.body(each).decode() for each in captures] == [product(n) for n in range(30)]


def test_a_day_of_refusals_does_not_make_the_next_store_everything_again(site):
    server, shop = site(products())
    for day, handler in zip(DAYS, (products(), lambda hit: Reply("no", 403), products()), strict=False):
        server.handler = handler
        shop.fetch(*PATHS, day=day)
    assert shop.attempt.stored_bytes == 0


def test_the_dictionary_follows_the_crawl_from_listings_to_details(site):
    frames = {kind: random.Random(kind).randbytes(5000).hex() for kind in "ld"}
    _, shop = site(lambda hit: frames[hit.path[1]] + hit.path)
    captures = shop.fetch(*(f"/l{n}" for n in range(6)), *(f"/d{n}" for n in range(20)))
    assert captures[5].body.length < 100 and captures[-1].body.length < 100


def test_a_body_can_be_read_with_zstd_alone(site):
    _, shop = site(products())
    ref = shop.fetch(*PATHS)[-1].body
    root = shop.project.store.folder / "archive/shop"
    page = zstandard.decompress((root / f"dictionaries/{ref.dictionary}.zst").read_bytes())
    frame = (root / f"packs/{ref.pack}.pack").read_bytes()[ref.offset :][: ref.length]
    assert (
        zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(page)).decompress(frame)
        == product(29).encode()
    )


@pytest.mark.parametrize(("slow_after_seconds", "pages_a_pack"), [(60, [2, 4, 8, 2]), (0, [2] * 8)])
def test_parts_grow_unless_they_fill_slowly(site, monkeypatch, slow_after_seconds, pages_a_pack):
    monkeypatch.setattr("scrapegate.resources.archive.journal._SMALL_PART_BYTES", 10_000)
    monkeypatch.setattr("scrapegate.resources.archive.journal._SLOW_PART_SECONDS", slow_after_seconds)
    _, shop = site(lambda hit: Reply(random.Random(hit.path).randbytes(5000)))
    captures = shop.fetch(*PATHS[:16])
    assert list(Counter(each.body.pack for each in captures).values()) == pages_a_pack


def test_a_very_large_body_needs_no_dictionary(site, monkeypatch):
    monkeypatch.setattr("scrapegate.resources.archive.compression._ON_EVERY_CORE_BYTES", 50_000)
    _, shop = site(lambda hit: product(hit.path[1:]) * (100 if hit.path == "/29" else 1))
    *_, small, large = shop.fetch(*PATHS)
    assert small.body.dictionary and not large.body.dictionary
    assert shop.body(large).decode() == product(29) * 100


def test_attempts_keep_their_order_when_the_clock_goes_back(site, monkeypatch):
    _, shop = site(products())
    made = []
    for now in ("2026-11-09T09:00", "2026-11-09T03:00"):
        monkeypatch.setenv("SCRAPEGATE_NOW", now)
        shop.fetch("/1", tile="Boots / ../No")
        made.append(shop.attempt)
    assert shop.archive.attempts("Boots / ../No", DAY) == made
    assert (shop.archive.tiles(), shop.archive.days("Boots / ../No")) == (["Boots / ../No"], [DAY])


def test_an_unfinished_attempt_resumes_with_its_own_plan(tmp_path):
    archive = Archive(Store(str(tmp_path)), "shop")
    first = archive.begin("all", DAY, b'"old"')
    assert (archive.attempts("all", DAY), archive.tiles()) == ([], [])
    resumed = archive.begin("all", DAY, b'"new"')
    assert (resumed.id, resumed.plan) == (first.id, b'"old"')
    resumed.finish()
    assert archive.begin("all", DAY, b'"new"').plan == b'"new"'


def test_a_remote_store_is_read_in_blocks(site, monkeypatch):
    monkeypatch.setattr("scrapegate.resources.archive.bodies._BLOCK_BYTES", 300)
    _, shop = site(products())
    captures = shop.fetch(*PATHS)
    archive = Archive(Store(shop.project.store.folder.as_uri()), "shop")
    assert [archive.body(each.body).decode() for each in captures] == [product(n) for n in range(30)]


CRAWL = """
import sys
from pathlib import Path
from scrapegate.resources.archive import journal
from tests.fetching.harness import Shop
journal.PART_BYTES = 8000
shop = Shop(Path(sys.argv[1]), sys.argv[2], politeness={"requests_per_minute": 9000})
shop.fetch(*(f"/{n}" for n in range(120)))
"""


def test_a_killed_fetch_resumes_without_asking_again(site, tmp_path, pytestconfig):
    server, shop = site(lambda hit: time.sleep(9) if hit.path == stall else product(hit.path[1:]))
    for stall in ("/37", "/90"):
        crawl = subprocess.Popen(
            [sys.executable, "-c", CRAWL, tmp_path, server.url], cwd=pytestconfig.rootpath
        )
        while stall not in server.paths() and crawl.poll() is None:
            time.sleep(0.01)
        time.sleep(0.5)
        crawl.kill()
        crawl.wait()
    stall = None
    everything = [f"/{n}" for n in range(120)]
    captures = shop.fetch(*everything)
    assert sorted(hit.path for hit in server.log) == sorted([*everything, "/37", "/90", "/robots.txt"])
    assert [shop.body(each).decode() for each in captures] == [product(n) for n in range(120)]
    assert shop.attempt.parts > 2 and shop.attempt.requests == 121
    assert shop.files("journals") == [] and list(shop.archive.verify()) == []


def test_a_full_disk_at_any_write_loses_nothing_and_needs_no_clean_up(site, tmp_path, monkeypatch):
    monkeypatch.setattr("scrapegate.resources.archive.journal.PART_BYTES", 3000)
    _, shop = site(products(), politeness=FAST)
    put, room, failures = Store.put, 0, 0

    def put_while_there_is_room(store, key, data, **options):
        nonlocal room
        room -= 1
        if room < 0:
            raise StorageError("No space left on device")
        put(store, key, data, **options)

    monkeypatch.setattr(Store, "put", put_while_there_is_room)
    while True:
        shutil.rmtree(shop.project.store.folder / "archive", ignore_errors=True)
        room = failures
        try:
            shop.fetch(*PATHS[:8])
            break
        except StorageError:
            failures += 1
        assert shop.archive.attempts("all", DAY) == []
        room = 1000
        assert [shop.body(each).decode() for each in shop.fetch(*PATHS[:8])] == [product(n) for n in range(8)]
        assert list(shop.archive.verify()) == []
    assert failures > 5


def test_verify_names_the_damaged_page_on_each_day_that_needs_it(site):
    _, shop = site(products())
    for day in DAYS[:2]:
        captures = shop.fetch(*PATHS, day=day)
    assert list(shop.archive.verify()) == []
    ref = captures[7].body
    flip(shop.files("packs")[0], ref.offset + ref.length - 3)
    found = [(each.tile, each.day, each.url) for each in shop.archive.verify()]
    assert found == [("all", day, shop.url + "/7") for day in DAYS[:2]]
    with pytest.raises(DamagedPage, match=r"\.pack is damaged"):
        shop.archive.replay(shop.attempt).page(captures[7])


@pytest.mark.parametrize("folder", ["packs", "dictionaries", "indexes", "attempts"])
@pytest.mark.parametrize("damage", ["flipped", "cut", "emptied", "deleted"])
def test_damage_is_reported_and_the_next_fetch_does_not_build_on_it(site, folder, damage):
    tagged = {"ETag": '"1"'}
    _, shop = site(
        lambda hit: Reply("", 304) if hit.headers["If-None-Match"] else Reply(product(hit.path), 200, tagged)
    )
    shop.fetch(*PATHS[:6])
    for path in shop.files(folder):
        if damage == "flipped":
            flip(path, 20)
        elif damage == "deleted":
            path.unlink()
        else:
            path.write_bytes(path.read_bytes()[: 40 if damage == "cut" else 0])
    assert list(shop.archive.verify()) or (folder, damage) == ("attempts", "deleted")
    captures = shop.fetch(*PATHS[:6], day=DAYS[1])
    assert set(endings(captures)) == {"ok"}
    assert [shop.body(each).decode() for each in captures] == [product(path) for path in PATHS[:6]]


def test_prune_keeps_the_packs_and_dictionaries_that_later_days_need(site):
    server, shop = site(products())
    for day, price in zip(DAYS, ("1", "2", "2", "2"), strict=True):
        server.handler = lambda hit, price=price: product(hit.path[1:], price) if hit.path != "/0" else price
        captures = shop.fetch(*PATHS, day=day)
    shop.archive.begin("all", DAY - timedelta(1), b"{}")
    unfinished = shop.archive.begin("all", DAYS[3], b"{}")

    def keep(attempt):
        return attempt.day == DAYS[3]

    before = shop.files()
    total = size(before)
    planned = shop.archive.prune(keep, dry_run=True)
    assert shop.files() == before
    assert shop.archive.prune(keep) == planned
    assert (planned.attempts, planned.freed_bytes) == (4, total - size(shop.files()))
    assert shop.archive.days("all") == [DAYS[3]] and list(shop.archive.verify()) == []
    assert shop.body(captures[5]) == product(5, "2").encode()
    assert shop.archive.begin("all", DAYS[3], b"{}").id == unfinished.id
    unfinished.finish()
    shop.archive.prune(lambda attempt: False)
    assert shop.files() == []


def test_prune_drops_nothing_if_it_cannot_read_a_kept_index(site):
    _, shop = site(products())
    for day in DAYS[:2]:
        shop.fetch(*PATHS, day=day)
    flip(shop.files("indexes")[-1], 30)
    before = shop.files()
    with pytest.raises(StorageError, match="is damaged"):
        shop.archive.prune(lambda attempt: attempt.day == DAYS[1])
    assert shop.files() == before

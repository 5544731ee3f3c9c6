"""A day's table is the same whether its pages are read in columns, by workers, or an item and a field at a time."""

import asyncio
import csv
import io
import json
import random
from collections import Counter
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

from scrapegate.crawl.plan import Plan
from scrapegate.crawl.tile import replay_tile
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.listing import read_listing
from scrapegate.extraction.results import Item, ItemColumns
from scrapegate.resources.parsing import late_columns
from scrapegate.resources.parsing.cache import ReadingCache
from scrapegate.resources.parsing.workers import Workers
from scrapegate.table import assemble, joined
from tests.crawl.conftest import DAY
from tests.server import Reply

TYPES = {"id": "integer", "shop": "text", "price": "money", "stock": "integer", "at": "datetime"}
DIRT = [None, "", "N/A", " x  y ", "1.299", "1,5", 1.5, True, [1, 2], {"a": 1}, "£4", "yesterday"]
LISTINGS = [
    {"items": "items", "paginate": {"offset": "start"}},
    {"items": "items", "paginate": {"cursor": {"path": "next", "param": "start"}}},
    {"items": {"table": "id"}},
]


def dirty_rows(draw, count=40, repeats=0.2):
    rows = []
    for number in range(count):
        row = {"id": number, "shop": draw.choice("ab"), "price": draw.randrange(100, 5000) / 100}
        row |= {"stock": draw.randrange(9), "at": f"2026-0{draw.randrange(1, 9)}-11T10:00:00Z"}
        rows.append({name: draw.choice(DIRT) if draw.random() < 0.08 else row[name] for name in row})
        if draw.random() < repeats:
            rows.append(draw.choice(rows) | draw.choice([{}, {"stock": 6}, {"id": f" {number}"}]))
    return rows


def site(rows, as_csv):
    def answer(hit):
        if as_csv:
            csv.writer(text := io.StringIO()).writerows([TYPES, *(row.values() for row in rows)])
            return Reply(text.getvalue(), headers={"Content-Type": "text/csv"})
        end = int(hit.query.get("start", 0)) + 20
        page = {"items": rows[end - 20 : end], "next": end if end < len(rows) else None}
        return Reply(json.dumps(page), headers={"Content-Type": "application/json"})

    return answer


def crawled(crawler, seed, **size):
    draw, listing = random.Random(seed), {"url": "SITE/items", **LISTINGS[seed % 3]}
    fields = {name: {"type": kind, "required": name == "price"} for name, kind in TYPES.items()}
    fields["price"]["currency"] = "GBP"
    sections = {"locale": "en_GB", "key": draw.choice(["id", ["id", "shop"]]), "fields": fields}
    if seed % 2:
        fields["worth"] = {"sql": "price * stock"}
        sections |= {"where": "stock > 2", "rules": {"cheap": "worth < 250"}}
    crawler(site(dirty_rows(draw, **size), as_csv="paginate" not in listing), listing, **sections)
    return crawler.source(listing, **sections)


def table_of(crawler, source, read):
    fetcher, plan = (
        crawler.archive.replay(crawler.attempt),
        msgspec.json.decode(crawler.attempt.plan, type=Plan),
    )
    crawl = asyncio.run(
        replay_tile(source, plan, fetcher, lambda listing, got: read(listing, fetcher.page(got)))
    )
    table, _ = assemble.assemble(source, "all", DAY, joined.Joiner(source).listed(crawl.items, iter(())))
    return crawl.summary, table.drop_columns([f"{name}.element" for name in source.fields]).to_pylist()


def in_columns(source, listing, page):
    found = read_listing(source, listing, page)
    assert isinstance(found.reading.items, ItemColumns)
    return found


def by_ladder(source, listing, page):
    scopes = find_items(parse_for(source, page, listing.items), listing.items)
    items = [Item({name: read_field(scope, source.fields[name]) for name in TYPES}) for scope in scopes]
    found = read_listing(source, listing, page)
    return replace(found, reading=replace(found.reading, items=items))


def expected_reason(source, row):
    """What the documented rules make of one row, before duplicates are looked for."""
    is_filtered = source.where and row["stock.text"] and int(row["stock.text"]) <= 2
    if any(row[f"{name}.status"] != "found" for name in source.key):
        return "key"
    if is_filtered:
        return "where"
    if row["price.status"] != "found":
        return "required_field"
    if source.where and row["stock.text"] is None:
        return "where_undecided"
    return "cheap" if source.rules and float(row["worth.text"]) >= 250 else None


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(n, marks=pytest.mark.slow) for n in range(6, 60))]
)
def test_columns_and_the_ladder_give_the_same_table(crawler, monkeypatch, seed):
    source = crawled(crawler, seed)
    expected = table_of(crawler, source, lambda *page: by_ladder(source, *page))
    for module in (assemble, joined):
        monkeypatch.setattr(module, "BATCH_ROWS", 17)
    _, rows = found = table_of(crawler, source, lambda *page: in_columns(source, *page))
    assert found == expected

    reasons = [expected_reason(source, row) for row in rows]
    # The crawl has dropped the rows that only repeat another, so those that still share a key differ.
    keys = Counter(row["_key"] for row, reason in zip(rows, reasons, strict=True) if reason is None)
    reasons = [
        reason or ("key_conflict" if keys[row["_key"]] > 1 else None)
        for row, reason in zip(rows, reasons, strict=True)
    ]
    assert [row["_reason"] for row in rows] == reasons
    assert len(set(reasons)) > 1


def pages_of_an_api(crawler, rows):
    listing = {"url": "SITE/items", "items": "items", "paginate": {"offset": "start"}}
    sections = {"key": "id", "fields": {name: {"type": TYPES[name]} for name in rows[0]}}
    crawler(site(rows, as_csv=False), listing, **sections)
    return crawler.source(listing, **sections)


def test_a_page_with_a_repeated_key_waits_for_no_worker(crawler, monkeypatch):
    monkeypatch.setattr(late_columns, "_WORTH_WORKERS_BYTES", 0)
    source = pages_of_an_api(crawler, [{"id": n // 2, "stock": n} for n in range(50)])
    reader, pages = late_columns.ListingReader(source, SimpleNamespace(count=2)), []

    def read(listing, page):
        pages.append(reader.read(listing, page))
        return pages[-1]

    _, rows = table_of(crawler, source, read)

    assert [row["stock.text"] for row in rows] == [str(n) for n in range(50)]
    assert any(isinstance(each.reading.items.fields, late_columns._LateColumns) for each in pages)


@pytest.mark.parametrize(("at", "parsed"), [("2026-01-02T10:00Z", 1), ("3 hours ago", 2)])
def test_a_second_pass_reads_a_page_again_only_if_it_counts_from_the_fetch_time(
    crawler, monkeypatch, at, parsed
):
    monkeypatch.setattr(late_columns, "_WORTH_WORKERS_BYTES", -1)
    source = pages_of_an_api(crawler, [{"id": 1, "at": at}])
    fetcher, captures = crawler.archive.replay(crawler.attempt), []
    plan = msgspec.json.decode(crawler.attempt.plan, type=Plan)
    asyncio.run(
        replay_tile(
            source,
            plan,
            fetcher,
            lambda how, got: captures.append(got) or in_columns(source, how, fetcher.page(got)),
        )
    )
    cache = ReadingCache(source, "all", crawler.project.store, SimpleNamespace(count=2))

    for _ in range(2):
        assert cache.listing(fetcher, source.listing, captures[0]).reading.items[0].fields["at"].text

    assert cache.parsed == parsed


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_workers_change_nothing(crawler, monkeypatch, seed):
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "2")
    monkeypatch.setattr(late_columns, "_WORTH_WORKERS_BYTES", 0)
    source, jobs = crawled(crawler, seed, count=200, repeats=0.02), []

    with Workers(source, crawler.project.store, crawler.archive) as workers:
        start = workers.start
        monkeypatch.setattr(workers, "start", lambda *job: jobs.append(job) or start(*job))
        found = table_of(crawler, source, late_columns.ListingReader(source, workers).read)
    assert jobs
    assert found == table_of(crawler, source, lambda *page: by_ladder(source, *page))

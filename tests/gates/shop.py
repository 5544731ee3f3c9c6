"""A shop's tile as tables, day after day through the real judge."""

import copy
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache
from hashlib import blake2b

import msgspec
import pyarrow as pa

from scrapegate.checks.judging.judge import judge
from scrapegate.checks.judging.reasons import reason
from scrapegate.checks.judging.review import accept, approve
from scrapegate.checks.structs.check_input import Past
from scrapegate.checks.structs.verdict import CheckState, Decisions, Outcome, Verdict
from scrapegate.crawl.summary import Completeness, CrawlSummary, ListingPage
from scrapegate.page.fingerprint import Fingerprint
from scrapegate.source.definition import Source
from scrapegate.source.field_info import FieldInfo
from scrapegate.table.rows import schema
from scrapegate.table.summary import Extraction

START = date(2026, 11, 1)
NOON = datetime(2026, 11, 9, 12, tzinfo=UTC)
TYPES = {
    "sku": "text",
    "name": "text",
    "brand": "text",
    "price": "money",
    "stock": "integer",
    "in_stock": "boolean",
}
LAYOUTS = {
    "aaa": Fingerprint(tuple(range(30)), (-2, -1, *range(10))),
    "bbb": Fingerprint(tuple(range(100, 130)), (-4, -3, *range(100, 110))),
    "ccc": Fingerprint(tuple(range(200, 230)), (-6, -5, *range(200, 210))),
}
WORDS = ["Alpine", "Café", "Trail", "Ridge", "Crème", "Harbour", "Summit", "Meadow", "Granite", "Winter"]


@cache
def _source(settings):
    given = msgspec.json.decode(settings)
    fields = {
        name: {"type": kind, "anchors": [{"json": name}, {"label": name}]} for name, kind in TYPES.items()
    }
    for name, checks in given.pop("field_checks", {}).items():
        fields[name]["checks"] = checks
    return Source.model_validate({"key": "sku", "fields": fields} | given)


def table_of(items, definitions):
    """An item's field is a value, None for missing, or a dict of its parts. `_` entries go in as they are."""
    columns = {
        name: [item.get(name) for item in items]
        for name in ("_reason", "_detail", "_url", "_listing_url", "_sha256")
    }
    columns["_fate"] = [item.get("_fate", "record") for item in items]
    columns["_template"] = [item.get("_template", "aaa") for item in items]
    for name, kind in TYPES.items():
        cells = [_cell(item[name], kind, definitions.get(name, "first")) for item in items]
        for part in ("status", "text", "unit", "hash", "tier", "anchor", "agreement", "raw", "definition"):
            columns[f"{name}.{part}"] = [cell.get(part) for cell in cells]
        columns[f"{name}.type"] = [kind] * len(items)
    columns["_key"] = columns["sku.text"]
    kinds = schema(list(TYPES))
    return pa.table({name: pa.array(cells, kinds.field(name).type) for name, cells in columns.items()})


def _cell(given, kind, definition):
    parts = dict(given) if isinstance(given, dict) else {"value": given}
    if (value := parts.get("value")) is None:
        return {"status": "missing"} | parts
    text = str(value).lower() if kind == "boolean" else str(value)
    cell = {"status": "found", "text": text, "tier": 1, "anchor": "jsonld: x", "agreement": "agree"}
    cell |= {"unit": "GBP" if kind == "money" else None, "definition": definition} | parts
    return cell | {"hash": blake2b(f"{text}{cell['unit']}".encode(), digest_size=8).hexdigest()}


def times(price, factor):
    return (price * Decimal(str(factor))).quantize(Decimal("0.01"))


class Shop:
    """`live` moves the site on by a day, and `see` judges what a crawl of it gave."""

    def __init__(self, size=70, seed=0, edits=3, churn=1, incremental=False, **settings):
        self.random, self.edits, self.churn, self.incremental = random.Random(seed), edits, churn, incremental
        self.made = 0
        self.items = [self.new_item() for _ in range(size)]
        self.day, self.attempt = START - timedelta(1), 0
        self.definitions, self.decisions = {}, Decisions()
        self.before = self.after = Past()
        self.configure(**settings)

    def configure(self, **settings):
        self.source = _source(msgspec.json.encode(settings))

    def copy(self):
        other = copy.copy(self)
        other.items, other.random = [dict(item) for item in self.items], copy.copy(self.random)
        other.definitions = dict(self.definitions)
        return other

    def new_item(self):
        self.made += 1
        pick = self.random
        return {
            "_url": f"https://shop.example/p/{self.made}",
            "sku": f"B{self.made}",
            "name": f"{pick.choice(WORDS)} {pick.choice(WORDS)} walking boot, model {self.made}",
            "brand": pick.choice(["Acme", "Borealis", "Cairn", "Dale"]),
            "price": Decimal(pick.randrange(900, 20000)) / 100,
            "stock": pick.randrange(1, 60),
            "in_stock": pick.random() < 0.85,
        }

    def live(self, days=1):
        for _ in range(days):
            self.day += timedelta(1)
            for item in self.random.sample(self.items, min(self.edits, len(self.items))):
                item["price"] = times(item["price"], self.random.choice([0.92, 0.95, 1.04, 1.08]))
            for item in self.random.sample(self.items, min(self.edits, len(self.items))):
                item["stock"] = max(0, item["stock"] + self.random.choice([-3, -1, 2, 10]))
            for _ in range(min(self.churn, len(self.items))):
                self.items[self.random.randrange(len(self.items))] = self.new_item()
        self.before = self.after
        return [dict(item) for item in self.items]

    def see(self, items, total=None, **crawl):
        self.attempt += 1
        pages = (ListingPage("https://shop.example/c/boots", len(items)),)
        crawl = {
            "completeness": Completeness.COMPLETE,
            "ending": "last_page",
            "reason": "No next link",
        } | crawl
        self.crawl = CrawlSummary(stated_total=total, found=len(items), pages=pages, **crawl)
        return self.reparse(items)

    def reparse(self, items=None):
        self.seen = self.seen if items is None else items
        fields = {
            n: FieldInfo(t, self.definitions.get(n, "first"), n in ("sku", "price")) for n, t in TYPES.items()
        }
        self.extraction = Extraction(
            "shop",
            "boots",
            self.day,
            str(self.attempt),
            self.crawl,
            ("sku",),
            fields,
            LAYOUTS,
            self.incremental,
        )
        self.rows = table_of(self.seen, self.definitions)
        judged = judge(self.source, self.extraction, self.rows, self.before, self.decisions)
        self.verdict = msgspec.json.decode(msgspec.json.encode(judged.verdict), type=Verdict)
        self.after = judged._replace(verdict=self.verdict).after(self.before)
        return self.verdict

    def healthy(self, days=1):
        for _ in range(days):
            verdict = self.see(self.live())
            assert verdict.outcome is not Outcome.HELD, (self.day, reasons(verdict))
        return self

    def accept(self, why="Checked on the site"):
        acceptance = accept(self.verdict, self.extraction, "ada", NOON, why)
        self.decisions = Decisions((*self.decisions.acceptances, acceptance), self.decisions.approvals)
        return self.reparse()

    def approve(self, template):
        approval = approve(template, self.extraction, "ada", NOON, "New gift pages")
        self.decisions = Decisions(self.decisions.acceptances, (*self.decisions.approvals, approval))
        return self.reparse()


@cache
def _warm(**options):
    return Shop(**options).healthy(8)


def warm(**options):
    """A shop with eight published days."""
    return _warm(**options).copy()


def reasons(verdict):
    return {result.check: reason(verdict, result) for result in verdict.failed}


def result(verdict, check):
    return next(each for each in verdict.results if each.check == check)


def failing(verdict, check):
    """The measures by which a check holds the tile."""
    return [each.measure for each in result(verdict, check).findings if each.state is CheckState.FAILED]


def said(verdict, check):
    return reason(verdict, result(verdict, check))


def altered(items, count=None, **changes):
    """Sets entries of the first `count` items, to a constant or to a function of the item."""
    for item in items[:count]:
        item.update({name: to(item) if callable(to) else to for name, to in changes.items()})
    return items

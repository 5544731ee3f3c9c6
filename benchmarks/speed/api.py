"""A generated catalogue with eight fields, its paged JSON API, and the source file that reads it."""

import json
import random
from datetime import UTC, datetime, timedelta

from tests.server import Reply

SOURCE = """\
start_date: 2025-01-01
politeness: {{requests_per_minute: 60000000, concurrency: 4}}
listing: {{url: "{url}/items", items: "$.items[*]", paginate: {{page_number: page}}}}
key: id
fields:
  id: {{type: integer, anchors: [{{json: id}}]}}
  name: {{type: text, required: true, anchors: [{{json: name}}]}}
  category: {{type: text, anchors: [{{json: category}}]}}
  price: {{type: money, currency: GBP, required: true, anchors: [{{json: price}}]}}
  rating: {{type: decimal, anchors: [{{json: rating}}]}}
  stock: {{type: integer, anchors: [{{json: stock}}]}}
  on_sale: {{type: boolean, anchors: [{{json: on_sale}}]}}
  updated: {{type: datetime, anchors: [{{json: updated}}]}}
"""
_WORDS = ("walking", "boot", "light", "winter", "jacket", "wool", "trail", "pack", "café", "merino", "stove")
_FIRST_UPDATE = datetime(2024, 1, 1, tzinfo=UTC)


class Catalogue:
    """A handler for `tests.server.Server`. Pages are written beforehand, so that serving them costs little."""

    def __init__(self, count, page_size):
        self._random, self._page_size = random.Random(count), page_size
        self.items = [self._item(number) for number in range(count)]
        self._write_pages()

    def _item(self, number):
        draw = self._random
        return {
            "id": 100_000 + number,
            "name": f"{' '.join(draw.sample(_WORDS, 3)).capitalize()} {draw.randrange(10**6)}",
            "category": draw.choice(_WORDS),
            "price": draw.randrange(500, 90_000) / 100,
            "rating": draw.randrange(10, 51) / 10 if draw.random() < 0.9 else None,
            "stock": draw.randrange(500),
            "on_sale": draw.random() < 0.3,
            "updated": f"{_FIRST_UPDATE + timedelta(seconds=draw.randrange(3 * 10**7)):%Y-%m-%dT%H:%M:%SZ}",
        }

    def _write_pages(self):
        starts = range(0, len(self.items), self._page_size)
        self._pages = [json.dumps({"items": self.items[at : at + self._page_size]}).encode() for at in starts]

    def next_day(self):
        """One item in a hundred gets a new price, and three get a new stock."""
        draw, count = self._random, len(self.items)
        for item in draw.sample(self.items, count // 100):
            item["price"] = round(item["price"] * draw.uniform(0.9, 1.1), 2)
        for item in draw.sample(self.items, 3 * count // 100):
            item["stock"] = draw.randrange(500)
        self._write_pages()

    def __call__(self, hit):
        number = int(hit.query.get("page", 1))
        body = self._pages[number - 1] if number <= len(self._pages) else b'{"items": []}'
        return Reply(body, headers={"Content-Type": "application/json"})

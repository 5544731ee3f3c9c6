"""A JSON feed whose tiles can each be given a fault."""

from tests.server import Reply

SOURCE = """\
schedule: "0 3 * * *"
locale: en_GB
politeness: {requests_per_minute: 6000000}
tiles: [TILES]
listing: {url: "URL/{tile}", items: items, total: [{json: total}]}
key: sku
fields:
  sku: {anchors: [{json: sku}]}
  price: {type: money, currency: GBP, anchors: [{json: price}]}
"""
SALE, CUT, SHORT = "values.price.halved", "volume.fall", "completeness.short_of_total"


class Feed:
    """`faults[tile]` has any of `sale`, `cut` (the total agrees), `short` (it does not), `none` and `refused`."""

    def __init__(self):
        self.faults = {}

    def __call__(self, hit):
        faults = self.faults.get(hit.path[1:], "")
        if "refused" in faults:
            return Reply("Forbidden", 403)
        count = 0 if "none" in faults else 23 if "cut" in faults or "short" in faults else 40
        items = [
            {"sku": f"S{n}", "price": (30 + 3 * n) // (3 if "sale" in faults else 1)} for n in range(count)
        ]
        return {"items": items, "total": 40 if "short" in faults else count}


def begin(world, tiles, **faults):
    """A good first day, and a second with `faults`."""
    world.write(SOURCE.replace("TILES", ", ".join(tiles)))
    world.run(1)
    world.shop.faults = faults
    world.run(2)

"""A source with a field of every type, read from a JSON listing."""

FIELDS = {
    "sku": "text",
    "name": "text",
    "count": "integer",
    "rating": "decimal",
    "price": "money",
    "weight": "quantity",
    "sold": "boolean",
    "since": "date",
    "seen": "datetime",
    "takes": "duration",
    "link": "url",
}
LISTS = {f"{name}s_list": f"list[{kind}]" for name, kind in FIELDS.items() if name != "sku"}

FULL = {
    "sku": "A",
    "name": 'Bob\'s "best"; \\ DROP TABLE records, é',
    "count": 9007199254740993,
    "rating": "-0.000000125",
    "price": "£24.50",
    "weight": "2.5 kg",
    "sold": False,
    "since": "2026-03-01",
    "seen": "2026-03-01T00:30:00+01:00",
    "takes": "PT49H30M1.5S",
    "link": "https://shop.example/a?b=1",
}
FULL |= {f"{name}s_list": [FULL[name]] for name in FIELDS if name != "sku"}


def publish(world, items, fields=None):
    """Serves `items`, and lives through day 1. Fields are read from the property of their own name."""
    lines = "".join(
        f"  {name!r}: {{type: {kind!r}, anchors: [{{json: {name if name.isidentifier() else 'name'}}}]}}\n"
        for name, kind in (fields or FIELDS | LISTS).items()
    )
    world.write(
        "locale: en_GB\npoliteness: {requests_per_minute: 6000000}\n"
        f'listing: {{url: "URL/items", items: items}}\nkey: sku\nfields:\n{lines}'
    )
    world.shop.pages["/items"] = {"items": items}
    result = world.run(1)["all"]
    assert result.published, result.error or result.judged.manifest.verdict.failed

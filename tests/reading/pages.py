"""Small sources and pages, written where a test needs them."""

import json

import yaml

import scrapegate
from scrapegate import Source


def source_of(fields, locale="en_US", **settings):
    fields = yaml.safe_load(fields) if isinstance(fields, str) else fields
    return Source.model_validate({"fields": fields, **({"locale": locale} if locale else {}), **settings})


def read(field, page, locale="en_US", url="https://shop.example/p/1"):
    """One field, given as a mapping or in YAML's flow style."""
    field = yaml.safe_load(field) if isinstance(field, str) else field
    return scrapegate.extract(source_of({"value": field}, locale), page, url)["value"]


def shown(result):
    """The value's text, or the status where there is none."""
    return result.text if result.status == "found" else result.status.value


def rows(items, fields, page, **listing):
    items = yaml.safe_load(items) if items.startswith("{") else items
    source = source_of(fields, listing={"url": "https://shop.example/c", "items": items, **listing})
    found = scrapegate.extract_items(source, page, "https://shop.example/c/boots")
    return [tuple(map(shown, item.values())) for item in found]


def jsonld(*things):
    return "".join(f'<script type="application/ld+json">{json.dumps(thing)}</script>' for thing in things)

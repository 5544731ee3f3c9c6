"""Makes records of markup, and reads them with a drafted file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.fields.markup_fields import find_fields
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.joining import join
from scrapegate.extraction.results import Item
from scrapegate.page.document import Document, Scope
from scrapegate.page.response import Page
from scrapegate.repair.suggest.examples import parse_examples
from scrapegate.repair.suggest.trials import TrialRecord
from scrapegate.source.loader import load_source


def document(markup: str, lang: str = "en", url: str = "https://shop.example/") -> Document:
    return Document(Page(f'<html lang="{lang}"><meta charset="utf-8">{markup}'.encode(), url=url))


def cards_of(markups: Sequence[str], lang: str = "en") -> list[Scope]:
    listing = document(f"<ul>{''.join(markups)}</ul>", lang)
    cards = [Scope(listing, element) for element in listing.query("body > ul > li")]
    for card in cards:
        card.link = next(iter(card.links("a")), None)
    return cards


def rows(draft: Draft, records: Sequence[TrialRecord], folder: Path) -> list[dict[str, Any]]:
    """The records as the file reads them, once it has been written and loaded."""
    path = folder / "shop.yaml"
    path.write_text(yaml.safe_dump(draft.settings, sort_keys=False), encoding="utf-8")
    source = load_source(path)

    def item(scope: Scope | None, other: str) -> Item | None:
        if scope is None:
            return None
        scope.document.locale, scope.document.locale_is_guessed = source.locale, False
        specs = source.read_fields.items()
        return Item({name: read_field(scope, spec) for name, spec in specs if spec.read_from != other})

    joined = (join(source, item(each.card, "detail"), item(each.page, "listing"))[0] for each in records)
    return [{name: result.value for name, result in fields.items()} for fields in joined]


def drafted(records: Sequence[TrialRecord], *examples: str) -> dict[str, Any]:
    fields: dict[str, Any] = find_fields(records, parse_examples(examples)).settings["fields"]
    return fields


def shop_pages(*bodies: str) -> list[TrialRecord]:
    return [TrialRecord(f"page {at}", document(body)) for at, body in enumerate(bodies)]

"""A table whose rows link to pages of their own, as the product lists of older shops do."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from scrapegate.drafting.data.fields import find_data_fields
from scrapegate.drafting.data.lists import has_value
from scrapegate.drafting.data.table_columns import html_columns
from scrapegate.drafting.draft import Draft
from scrapegate.page.document import Scope
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.trials import fields_of
from scrapegate.source.extending import INHERITED
from scrapegate.source.loader import load_source
from scrapegate.source.page_links import page_links
from scrapegate.values.links import host_name

# Drafts the fields of the rows' pages, given the examples to look for. None if some of the pages do not arrive.
FindDetails = Callable[[Sequence[ExampleValue]], Draft | None]


def find_linked_fields(
    rows: Sequence[Scope], examples: Sequence[ExampleValue], find_details: FindDetails
) -> Draft | None:
    """The table's fields and key, with `detail_links` and the fields that only the linked pages have.

    None unless those pages are worth a request each: they have an example, or add facts to a list of prices.
    """
    if not (rows and rows[0].query("a") and rows[0].node.tag == "tr"):
        return None
    columns = html_columns(rows)
    links = next((each.values for each in columns if each.is_link and each.label == "url"), None)
    if not (links and (selector := _selector(rows, links))):
        return None
    cells = [cell for column in columns for cell in column.scalars]
    others = [each for each in examples if not any(text and has_value(cells, text) for text in each.texts)]
    table = find_data_fields(rows, [each for each in examples if each not in others])
    is_priced = any(each.get("type") == "money" for each in table.settings["fields"].values())
    for row, link in zip(rows, links, strict=True):
        row.link = link
    if not ((others or is_priced) and (details := find_details(others))):
        return None
    # The linked column has the name already.
    known = {*table.settings["fields"], "name", "title"} - {each.name for each in others}
    draft = _joined(table, details, known)
    added = [each for each in draft.settings["fields"].values() if each and each["from"] == "detail"]
    if len(added) < 2 and not others:
        return None
    draft.comments["listing", "detail_links"] = "in each row, the link to its own page"
    return draft | Draft({"listing": {"detail_links": selector}})


def _selector(rows: Sequence[Scope], links: list[Any]) -> str | None:
    """What finds these links, if each row has another one, and all are on the site."""
    hosts = {host_name(each or "") for each in (*links, rows[0].document.page.url)}
    if len(set(links)) < len(rows) or len(hosts) > 1:
        return None
    steps = re.findall(r"(?<=/)[\w-]+[/.]", links[0].split("/", 2)[2])
    for selector in ("a", *(f'a[href*="{step}"]' for step in steps)):
        if all(page_links(row, selector)[:1] == [link] for row, link in zip(rows, links, strict=True)):
            return selector
    return None


def _joined(table: Draft, details: Draft, known: set[str]) -> Draft:
    """The table's fields inherit nothing from a preset, which is left out unless another field has its anchors."""
    settings = dict(details.settings)
    preset = fields_of(load_source(settings["extends"])) if "extends" in settings else {}
    found = {name: {} for name in preset} | settings.pop("fields", {})
    added = {name: own for name, own in found.items() if own is not None and name not in known}
    fields: dict[str, Any] = {
        name: own | {"from": "listing"} for name, own in table.settings["fields"].items()
    }
    if any(INHERITED in own.get("anchors", [INHERITED]) for own in added.values()):
        for name in preset.keys() & fields.keys():
            own_column = {"anchors": [{"column": name, "loose": True}]}
            fields[name] = dict.fromkeys(preset[name].settings) | own_column | fields[name]
        fields |= dict.fromkeys(name for name in (*added, *preset) if name not in fields)
    elif settings.pop("extends", None):
        for name in preset.keys() & added.keys():
            added[name] = {
                key: own for key, own in (preset[name].settings | added[name]).items() if own is not None
            }
    fields |= {name: own | {"from": "detail"} for name, own in added.items()}
    doubts = [each for each in details.doubts if any(name in each for name in added)]
    return Draft(settings, doubts=doubts) | table | Draft({"fields": fields})

"""Whatever a user can write or call is in the reference, in the place where they would look it up."""

import re
from typing import get_args

import pytest

import scrapegate.resources.fixtures.incidents
import scrapegate.source.definition  # noqa: F401 - these two define every section
from benchmarks.faults.trial import SCENARIOS
from scrapegate.anchors.base import Anchor
from scrapegate.checks.judging.registry import CHECKS
from scrapegate.checks.measures.table import ALL
from scrapegate.checks.measures.wording import PHRASES
from scrapegate.config.section import Section
from scrapegate.crawl.endings import EndingName
from scrapegate.source.pagination import PAGINATORS, Paginator
from tests.docs.commands import COMMANDS, options_of
from tests.docs.pages import BENCHMARKS, ROOT, entries, reference, spans, text_of

# For each section of a YAML file, the reference page and the heading whose table has a row for each setting.
TABLES = {
    "Source": ("source-file", "Top-level keys"),
    "Tile": ("source-file", "Tiles"),
    "_Table": ("source-file", "Tiles from a CSV file"),
    "Grid": ("source-file", "Tiles from a grid"),
    "Discover": ("discovery", "Settings"),
    "FieldSpec": ("anchors", "Field settings"),
    "AnchorOptions": ("anchors", "Options"),
    "Anchor": ("anchors", "Options"),
    "TableRows": ("files", "Settings"),
    "ValueSpec": ("types", "Options"),
    "Listing": ("crawling", "Listing"),
    "Sitemap": ("crawling", "Sitemaps"),
    "Split": ("crawling", "Splitting at a cap"),
    "Incremental": ("crawling", "Incremental"),
    "Watermark": ("crawling", "Watermarks"),
    "Politeness": ("http", "Politeness"),
    "Http": ("http", "HTTP settings"),
    "ModelSettings": ("model", "Settings"),
    "Login": ("login", "Settings"),
    "Thresholds": ("checks", "Thresholds"),
    "FieldThresholds": ("checks", "Thresholds of a field"),
    "Mute": ("checks", "Mutes"),
    "Alerts": ("alerts", "Settings"),
    "Deliver": ("delivery", "Settings"),
    "Incident": ("storage", "Fixtures"),
    "ExpectedField": ("storage", "Fixtures"),
}
# The sections that one row describes, with a name in that row's first cell.
ROWS = {
    "ExpectedListing": ("storage", "Fixtures", "listing"),
    "NumberFormat": ("types", "Options", "number_format"),
    "ScriptPath": ("anchors", "Kinds of anchor", "state"),
    "DiscoveredTiles": ("source-file", "Tiles", "discover"),
    "_OwnChecks": ("discovery", "Settings", "checks"),
    "_Gridded": ("source-file", "Tiles", "grid"),
}
# Fields of the models that nobody writes under these names.
INTERNAL = {
    "Tile": {"values", "grid"},
    "SchemaAnchor": {"target"},
    "_Cell": {"whole", "floated", "many", "exported", "zone"},
}


def descendants(section):
    return {each for child in section.__subclasses__() for each in {child, *descendants(child)}}


def settings_of(section):
    return {field.alias or name for name, field in getattr(section, "model_fields", {}).items()}


def own_settings(section):
    inherited = {name for base in section.__bases__ for name in settings_of(base)}
    return settings_of(section) - inherited - INTERNAL.get(section.__name__, set())


def keys_in_row(page, heading, name):
    """The row's code spans, and the keys that are written inside them, as in `start: 1`."""
    code = spans(" ".join(entries(reference(page)[heading]).get(name, [])))
    return {*code, *re.findall(r"(\w+):", " ".join(code))}


def documented_settings(section):
    name = section.__name__
    if name in TABLES:
        page, heading = TABLES[name]
        return entries(reference(page)[heading]).keys()
    if name in ROWS:
        return keys_in_row(*ROWS[name])
    if issubclass(section, Paginator):
        (kind,) = (kind for kind, each in PAGINATORS.items() if each is section)
        return keys_in_row("crawling", "Paginators", kind)
    if issubclass(section, Anchor):
        kinds = settings_of(section) - settings_of(Anchor)
        return {key for kind in kinds for key in keys_in_row("anchors", "Kinds of anchor", kind)}
    pytest.fail(f"Describe {name} in docs/reference/, and give its place in TABLES or ROWS.")


SECTIONS = sorted(
    (
        each
        for each in descendants(Section)
        if each.__module__.startswith("scrapegate.") and own_settings(each)
    ),
    key=lambda each: each.__name__,
)


def test_every_place_belongs_to_a_section():
    assert {*TABLES, *ROWS} <= {each.__name__ for each in SECTIONS}


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.__name__)
def test_every_setting_is_documented_in_its_own_section(section):
    assert own_settings(section) - documented_settings(section) == set()


def test_every_paginator_has_a_row():
    assert entries(reference("crawling")["Paginators"]).keys() == PAGINATORS.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_s_section_has_exactly_its_options(name):
    section = reference("commands")[f"`{name}`"]
    usage = [line for line in section.splitlines() if line.startswith(f"`scrapegate {name}")]
    documented = {*re.findall(r"--[\w-]+", " ".join(usage))}
    documented |= {each for each in entries(section) if each.startswith("-")}
    assert usage
    assert documented == options_of(name)


def test_every_check_has_a_section():
    assert {each.strip("`") for each in reference("checks") if each.startswith("`")} == set(CHECKS)


def test_every_measure_has_its_words_and_a_row():
    assert {each.name for each in ALL if each.floor} <= PHRASES.keys()
    assert entries("".join(reference("measures").values())).keys() == {each.name for each in ALL}


def test_every_ending_has_a_row():
    assert set(get_args(EndingName)) - entries(reference("crawling")["Endings"]).keys() == set()


def test_every_environment_variable_has_a_row():
    code = "".join(
        text_of(path) for folder in ("pipeline_assets", "resources") for path in (ROOT / folder).rglob("*.py")
    )
    documented = entries(reference("environment")["Environment variables"])
    assert {*re.findall(r"SCRAPEGATE_[A-Z_]*[A-Z]\b", code)} == {
        name for name in documented if name.startswith("SCRAPEGATE_")
    }


def test_every_fault_scenario_has_a_row():
    page = text_of(BENCHMARKS / "faults.md")
    assert [each.name for each in SCENARIOS if f"`{each.name}`: {each.change.__doc__} |" not in page] == []

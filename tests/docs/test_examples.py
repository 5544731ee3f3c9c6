"""The manual's YAML loads, its commands exist, and its Python session gives what it shows."""

import doctest
import re
import shlex

import pytest
import yaml

import scrapegate
from scrapegate.pipeline_assets.defs.instance import dagster_home
from scrapegate.resources.project import Project
from tests.docs.commands import COMMANDS, options_of
from tests.docs.pages import DOCS, PAGES, blocks, name_of

WRITE_A_SOURCE = DOCS / "how-to" / "write-a-source.md"
# What an example that shows only part of a source file may take for granted.
REST_OF_THE_SOURCE = {
    "listing": {"url": "https://shop.example/", "items": "li"},
    "fields": {
        name: {"type": "date", "anchors": [{"json": name}]}
        for name in ("id", "published_at", "updated_at", "brand")
    },
}
SOURCES = [
    pytest.param(example, page.stem != "gate-your-own-scraper", id=f"{name_of(page)}-{number}")
    for page in PAGES
    for number, example in enumerate(blocks(page, "yaml"), 1)
    # Those are a fixture's incident.yaml, and dagster.yaml.
    if not example.startswith(("source:", "run_launcher:"))
]


def load(folder, example, is_crawled=True):
    (hooks,) = blocks(WRITE_A_SOURCE, "python")
    (folder / "hooks.py").write_text(hooks, encoding="utf-8")
    given = yaml.safe_load(example)
    rest = {key: value for key, value in REST_OF_THE_SOURCE.items() if key not in given}
    if not is_crawled:
        del rest["listing"]
    path = folder / "shop.yaml"
    path.write_text(example + (yaml.safe_dump(rest) if rest else ""), encoding="utf-8")
    return scrapegate.load_source(path)


@pytest.mark.parametrize(("example", "is_crawled"), SOURCES)
def test_a_yaml_example_loads(tmp_path, example, is_crawled):
    source = load(tmp_path, example, is_crawled)
    assert source.fields and (not is_crawled or source.listing.starts)


def test_the_dagster_settings_to_copy_are_those_of_a_project(tmp_path):
    shown = blocks(DOCS / "reference" / "dagster.md", "yaml")
    (example,) = (yaml.safe_load(each) for each in shown if each.startswith("run_launcher:"))
    written = yaml.safe_load((dagster_home(Project(tmp_path)) / "dagster.yaml").read_text())
    assert example == {name: written[name] for name in ("run_launcher", "concurrency")}


def test_the_values_that_need_cleaning_are_read_as_the_page_says(tmp_path):
    (example,) = (each for each in blocks(WRITE_A_SOURCE, "yaml") if "star-rating" in each)
    page = "</div>".join(re.findall(r"# (<.*)", example))
    fields = scrapegate.extract(load(tmp_path, example), page)
    assert [(each.text, each.unit) for each in fields.values()] == [("3", None), ("32", "GBP"), ("1.2", "kg")]


def test_the_commands_in_examples_have_those_options():
    lines = [
        line
        for page in PAGES
        for block in blocks(page, "sh", "console")
        for line in re.findall(r"^(?:\$ )?scrapegate (.*)", block, re.MULTILINE)
    ]
    assert len(lines) > 30
    for line in lines:
        (name,) = (name for name in COMMANDS if f"{line} ".startswith(f"{name} "))
        assert {word for word in shlex.split(line) if word.startswith("-")} <= options_of(name), line


def test_the_library_s_session():
    results = doctest.testfile(str(DOCS / "how-to" / "use-the-library.md"), False, encoding="utf-8")
    assert results.attempted and not results.failed

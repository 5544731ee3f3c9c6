"""A hold is understood and settled in the UI."""

import re
from urllib.parse import parse_qs, urlsplit

import dagster as dg
import pytest
import yaml

from tests.defs.harness import PUBLISHED, failure_of, materialised
from tests.pipeline.harness import SOURCE, day, product_page, redesigned

ROWS = "SELECT _tile, _day, count(*) FROM records GROUP BY ALL ORDER BY 1"


def follow(dagster, markdown, **filled_in):
    """Opens the last link as the Launchpad does, fills in what a person would, and launches the run."""
    link = urlsplit(re.findall(r"\]\((\S+)\)", markdown)[-1])
    config = yaml.safe_load(parse_qs(link.query)["config"][0])
    (op,) = config["ops"].values()
    op["config"] |= filled_in
    return dagster.run(link.path.split("/")[2], run_config=config)


def test_a_red_partition_has_its_reason_pages_rows_and_a_link_that_accepts_it(
    world, dagster, instance, boots_cut
):
    result = dagster.materialise(4)
    (record,) = instance.fetch_observations(PUBLISHED, 5).records
    assert record.partition_key == "2026-11-04|boots"
    for shown in record.asset_observation.metadata, materialised(result)["manifest", record.partition_key]:
        assert "The tile has 9 rows" in shown["why: volume.fall"].text
        assert shown["page 1"].url.startswith(f"{world.server.url}/c/boots")
        assert shown["sample rows"].records[0].data["price"] == "20.50 GBP"
    link = shown["what to do"].md_str
    (check,) = [each.metadata for each in result.get_asset_check_evaluations() if not each.passed]
    assert check["settle boots, 2026-11-04"].url.endswith("%7Cboots") and check["page 1"] == shown["page 1"]
    assert (
        failure_of(result).metadata["settle boots, 2026-11-04"].url.endswith("&partition=2026-11-04%7Cboots")
    )
    refusal = failure_of(follow(dagster, link, who="Ann")).description
    assert (
        "fill in reason," in refusal
        and "--" not in refusal
        and dagster.colours()["2026-11-04|boots"] == "red"
    )
    assert follow(dagster, link, who="Ann", reason="The range was cut").success
    assert world.sql(ROWS, fresh=False)[0] == ("boots", day(4), 9)
    assert dagster.colours()["2026-11-04|boots"] == "green"
    assert dagster.check_states("volume") == {"SUCCEEDED": {"2026-11-04|boots", "2026-11-04|hats"}}


def test_a_new_layout_is_approved_by_the_link_of_its_hold(world, dagster):
    world.run(1, 2, 3)
    world.shop.rewrite = lambda _, html: redesigned(html)
    world.go_to(4)
    shown = materialised(dagster.materialise(4, tiles=["boots"]))["manifest", "2026-11-04|boots"]
    assert follow(dagster, shown["what to do"].md_str, who="Ann").success
    assert dagster.colours() == {"2026-11-04|boots": "green"}


def test_an_edit_is_accepted_by_the_link_of_its_hold(world, dagster):
    world.run(1, 2)
    world.edit("{jsonld: Product.name}, {css: h1}", "{css: dd}")
    shown = materialised(dagster.materialise(1))["manifest", "2026-11-01|boots"]
    assert follow(dagster, shown["what to do"].md_str, who="Ann", reason="It is the item number").success
    assert world.sql("SELECT count(*) FROM records WHERE name = sku", fresh=False) == [(40,)]
    dagster.assert_agrees_with_status()


@pytest.mark.parametrize("chosen", [{"tiles": ["boots", "hats"]}, {"cause": "volume"}])
def test_several_tiles_are_accepted_at_once_after_a_dry_run(world, dagster, instance, boots_cut, chosen):
    world.shop.keep_only("hats", 8)
    dagster.materialise(4)
    dry = dagster.decide("accept", dry_run=True, **chosen)
    said = [each.user_message for each in instance.all_logs(dry.run_id) if not each.dagster_event]
    assert dry.success and len(said) == 2 and "9 rows" in said[0] and world.status().verdict == "held"
    assert dagster.decide("accept", **chosen).success
    assert world.sql(ROWS, fresh=False) == [("boots", day(4), 9), ("hats", day(4), 8)]


def test_the_launchpad_opens_on_a_form_and_takes_the_name_that_the_ui_shows(world, dagster):
    world.path.with_stem("book-shop").write_text(SOURCE.replace("URL", world.server.url))
    form = dagster.definitions.resolve_job_def("accept").run_config["ops"]["accept_held_day"]["config"]
    assert form == {"source": "", "tile": "", "who": "", "reason": ""}
    result = dagster.decide("accept", source="book__shop", tile="boots")
    assert failure_of(result).description == "book-shop, tile boots, has no verdict to accept."


def test_what_a_page_says_is_never_markdown(world, dagster):
    world.run(1, 2, 3)
    world.shop.stock["boots"] = {
        sku: ("![x](y) <b>", price) for sku, (_, price) in world.shop.stock["boots"].items()
    }
    world.go_to(4)
    result = dagster.materialise(4)
    (failed,) = [each for each in result.get_asset_check_evaluations() if not each.passed]
    assert "\\" not in failed.description and "![x]" not in re.sub(r"^(`+) .* \1$", "", failed.description)
    shown = materialised(result)["manifest", "2026-11-04|boots"].values()
    assert any("![x](y) <b>" in each.value for each in shown if isinstance(each, dg.TextMetadataValue))
    assert not any("![x]" in getattr(each, "md_str", "") for each in shown)


def test_the_quarantine_preview_has_the_values_of_each_cause(world, dagster):
    world.shop.stock["boots"] |= {f"B{n}": ("Boot", "call us") for n in range(8)}
    world.shop.pages["/p/boots/B9"] = product_page("B9", "Boot", "5.00").replace("£5.00", "£7.00")
    shown = materialised(dagster.materialise(1))["quarantine", "2026-11-01|boots"]
    prices = [each.data["price"] for each in shown["preview"].records]
    assert shown["dagster/partition_row_count"].value == 9 and len(prices) == 3
    assert "call us" in prices[0] and "ambiguous" in prices[2] and "7.00" in prices[2]

"""A model's answers become ordinary anchors, after which runs make no call."""

import re

import pytest

from tests.model.endpoint import Endpoint
from tests.pipeline.harness import SOURCE, day
from tests.server import Reply, Server

ASKED = {"model": "the price to pay"}
PRICE = {"css": ".due"}
FIELDS = """\
fields:
  sku: {anchors: [{css: h1}]}
  price:
    type: money
    anchors:
      - model: the price to pay
"""


def page(number, price=None):
    odd = '<p>Fitting <b class="price">£77.00</b></p>' * (number == 0)
    return (
        f'<html lang="en-GB"><h1>B{number}</h1><p>Today <span class="due">£{price or 20 + number}.50</span></p>{odd}'
        f'<p>Laces <i class="extra">£{number + 1}.25</i></p><aside><b class="deal">£9.99</b></aside>'
    )


def right(text):
    return re.search(r"£\d+\.50", text)[0]


@pytest.fixture
def model(world):
    """The shop has six pages, and `model.answer(text)` gives the price."""
    with Server(Endpoint(lambda text, fields: dict.fromkeys(fields, server.answer(text)))) as server:
        server.answer = right
        world.shop.keep_only("boots", 6)
        world.shop.pages = {f"/p/boots/B{number}": page(number) for number in range(6)}
        section = f"model: {{url: {server.url}/v1, name: small}}\n"
        world.write(
            SOURCE.partition("fields:")[0].replace("  hats: {category: hats}\n", "") + section + FIELDS
        )
        yield server


@pytest.fixture
def saved(tmp_path):
    paths = [tmp_path / f"{number}.html" for number in range(6)]
    for number, path in enumerate(paths):
        path.write_text(page(number), encoding="utf-8")
    return paths


def test_archived_answers_become_anchors_and_the_next_run_makes_no_call(world, model):
    world.run(1)
    before = world.path.read_text()
    ended = world.cli("suggest", "shop", "--write")
    assert "The examples are a model's answers: it quoted a value for 6 of 6 records." in ended.out
    assert (ended.status, world.path.read_text()) == (
        0,
        before.replace("- model", "- css: .due\n      - model"),
    )
    assert "There is nothing to write" in world.cli("suggest", "shop", "--write").out

    world.shop.pages["/p/boots/B1"] = page(1, 25)
    world.run(2)
    assert (len(model.log), world.status().published_day) == (6, day(2))
    assert world.sql("SELECT price::FLOAT FROM records WHERE sku = 'B1'") == [(25.5,)]


@pytest.mark.slow
def test_a_model_that_takes_over_again_is_warned_of_daily_until_it_is_accepted(world, model):
    world.run(1)
    world.cli("suggest", "shop", "--write")
    world.run(2)
    assert not world.status().warnings
    world.shop.pages = {url: html.replace('"due"', '"pay"') for url, html in world.shop.pages.items()}
    for number in (3, 4, 5):
        world.run(number)
        (warning,) = world.status().warnings
        assert (warning["check"], "6 of them by the model" in warning["reason"]) == ("tier_drift", True)
    world.accept()
    world.run(6)
    assert not world.status().warnings


def test_answers_about_saved_pages_are_paid_for_once(world, model, saved):
    world.cli("suggest", "shop", *saved[:3])
    assert (world.cli("suggest", "shop", *saved[:3], "--write").status, len(model.log)) == (0, 3)


def test_published_answers_are_no_better_examples_than_new_ones(world, model):
    model.answer = lambda text: "£77.00" if "B0" in text else right(text)
    world.run(1, 2)
    (found,) = world.cli("suggest", "shop", "--field", "price", "--json").json
    assert (found["anchors"], "model_examples" in found) == ([PRICE, ASKED], True)


@pytest.mark.parametrize(
    "errors",
    [
        pytest.param({"B0": "£77.00"}, id="a price that only that page has"),
        pytest.param({"B2": "£3.25"}, id="another price that every page has"),
        pytest.param({"B0": "£9.99", "B1": None, "B2": "£1234"}, id="wrong, overlooked and invented"),
    ],
)
def test_a_wrong_answer_among_several_becomes_no_anchor(world, model, saved, errors):
    model.answer = lambda text: errors.get(text[:2], right(text))
    (found,) = world.cli("suggest", "shop", *saved, "--json").json
    assert (found["anchors"], len(model.log)) == ([PRICE, ASKED], 6)
    assert f"quoted a value for {7 - len(errors)} of 6" in found["model_examples"]


@pytest.mark.parametrize(
    ("answer", "pages", "reason"),
    [
        (lambda text: "£9.99", 6, "every answer is '£9.99'"),
        (lambda text: "£9.99" if text[1] < "3" else right(text), 6, "no anchor agrees"),
        (lambda text: right(text) if text[1] < "3" else None, 6, "no anchor agrees"),
        (lambda text: right(text).replace(".50", ".5"), 6, "no quotation"),
        (right, 1, "at least two records"),
    ],
)
def test_answers_that_bear_out_nothing_change_nothing(world, model, saved, answer, pages, reason):
    model.answer, before = answer, world.path.read_text()
    ended = world.cli("suggest", "shop", *saved[:pages], "--write")
    assert (ended.status, world.path.read_text(), reason in ended.out) == (1, before, True)


def test_a_refusal_of_the_endpoint_is_passed_on(world, model, saved):
    model.handler = lambda hit: Reply(status=401)
    ended = world.cli("suggest", "shop", *saved)
    assert (ended.status, "Check model.api_key" in ended.out) == (1, True)


def test_the_model_is_not_asked_what_anchors_or_examples_say(world, model, saved):
    examples = (f"--example=price=2{number}.50" for number in range(3))
    assert world.cli("suggest", "shop", *saved[:3], *examples, "--write").status == 0
    assert "it was not asked" in world.cli("suggest", "shop", *saved).out
    assert world.cli("suggest", "shop", *saved, "--field", "sku").status == 2
    assert not model.log

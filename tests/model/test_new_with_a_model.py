"""`scrapegate new --ask`: the model is asked about a few pages, and the file that is written does without it."""

import re

import pytest
import yaml

from tests.drafting.test_new import NAMES, PRICES, files, new, path_of, site  # noqa: F401
from tests.model.endpoint import Endpoint
from tests.server import Reply, Server

PATTERNS = {"deposit": r"£\d+\.25", "price": r"£\d+\.50", "postage": r"£3\.99"}


@pytest.fixture
def model(site):  # noqa: F811
    for number, name in enumerate(NAMES):
        terms = (
            f'<p>Reserve it for <b class="down">£{number + 2}.25</b></p><p>Sent for <b>£3.99</b></p></main>'
        )
        site[path_of(name)] = site[path_of(name)].replace("</main>", terms)

    def answer(text, fields):
        return {each: found[0] for each in fields if (found := re.search(server.patterns[each], text))}

    with Server(Endpoint(answer)) as server:
        server.patterns, server.options = (
            dict(PATTERNS),
            ["--model-url", f"{server.url}/v1", "--model-name", "small"],
        )
        yield server


def written(world):
    return yaml.safe_load(world.path.read_text())


def test_answers_become_anchors_and_a_run_makes_no_call(world, model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "key-1234567")
    asked = ["--ask", "deposit=the sum that reserves it", "--ask", "price=the price to pay"]
    ended = new(world, "/shop/", *model.options, *asked, "--model-key-variable", "MODEL_KEY")
    assert (ended.status, "deposit: The examples are a model's answers" in ended.out) == (0, True)
    source, calls = written(world), len(model.log)
    assert source["model"] == {"url": f"{model.url}/v1", "name": "small", "api_key": "${MODEL_KEY}"}
    assert source["fields"]["deposit"]["type"] == "money"
    assert source["fields"]["deposit"]["anchors"][-1] == {"model": "the sum that reserves it"}
    *found_alone, fallback = source["fields"]["price"]["anchors"]
    assert ("inherited" in found_alone, fallback) == (True, {"model": "the price to pay"})

    world.run(1)
    rows = {row["name"]: (row["price"], row["deposit"]) for row in world.cli("export", "shop").json}
    assert rows == {name: (PRICES[name], f"{number + 2}.25") for number, name in enumerate(NAMES)}
    assert 1 < len(model.log) == calls <= 8


def test_an_answer_that_never_varies_gets_no_anchor_and_displaces_none(world, model):
    model.patterns["price"] = PATTERNS["postage"]
    ended = new(world, "/shop/", *model.options, "--ask", "postage=the postage", "--ask", "price=the price")
    fields, said = written(world)["fields"], " ".join(ended.out.split())
    assert (fields["postage"]["anchors"], "inherited" in fields["price"]["anchors"]) == (
        [{"model": "the postage"}],
        True,
    )
    assert "every answer is '£3.99'" in said and "do not bear out" in said


def test_a_listing_without_detail_pages_is_asked_by_item(world, model, site):  # noqa: F811
    item = '<li class="product"><h2>{}</h2><p>Reserve it for <b class="down">£{}.25</b></p></li>'
    site["/all"] = (
        f'<html lang="en-GB"><ul>{"".join(item.format(n, at + 2) for at, n in enumerate(NAMES))}</ul>'
    )
    assert new(world, "/all", *model.options, "--ask", "deposit:decimal=the deposit").status == 0
    assert (written(world)["fields"]["deposit"]["type"], len(model.log)) == ("decimal", 6)


def test_an_api_has_no_text_to_ask_about(world, model, site):  # noqa: F811
    site["/api"] = {"items": [{"id": at, "name": name} for at, name in enumerate(NAMES)]}
    ended = new(world, "/api", *model.options, "--ask", "price=the price")
    assert (ended.status, "Leave out --ask" in ended.err, model.log, files(world)) == (2, True, [], [])


def test_nothing_is_written_if_the_endpoint_refuses(world, model):
    model.handler = lambda hit: Reply(status=401)
    ended = new(world, "/shop/", *model.options, "--ask", "price=the price")
    assert (ended.status, "Check model.api_key" in ended.err, files(world)) == (1, True, [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "three options"),
        (["--ask", "price"], "three options"),
        (["--ask", "price=it", "--model-url", "localhost"], "model.url: write the API's address"),
        (["--ask", "price=it", "--model-key-variable", "sk-secret"], "not the key"),
    ],
)
def test_wrong_options_are_refused_before_any_request(world, model, options, message):
    ended = new(world, "/shop/", *model.options, *options)
    assert (ended.status, message in ended.err, "sk-secret" in ended.err) == (2, True, False)
    assert not (world.server.log or model.log)

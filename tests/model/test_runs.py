"""The `model` anchor in runs and commands, against a scripted endpoint."""

import json
import re
import threading

import pytest

from scrapegate.resources.model import client
from tests.model.endpoint import Endpoint, asked
from tests.pipeline.harness import Shop, open_world
from tests.server import Reply, Server

KEY = "sk-test-4f9a8b7c6d5e4f3a"
SOURCE = """\
locale: en_GB
politeness: {requests_per_minute: 6000000}
http: {headers: {X-Site: site-token}, cookies: {session: site-cookie}}
model: {url: ENDPOINT/v1, name: small, api_key: '${MODEL_KEY}', max_calls: 99}
tiles: {boots: {category: boots}}
listing: {url: "URL/c/{category}", detail_links: 'a[href*="/p/"]'}
key: sku
fields:
  sku: {anchors: [{label: Item number}]}
  price: {type: money, anchors: [{css: '[data-testid="price"]'}, {model: the price}]}
  name: {anchors: [{model: the name}]}
"""
COUNTS = (
    "SELECT model_calls, model_prompt_tokens, model_reused, model_unanswered FROM manifest ORDER BY day, tile"
)


def point(text, fields):
    patterns = {"price": r"£[\d.]+", "name": r"(boots|hats) \d+", "sku": r"\b[BH]\d+"}
    return {name: (found := re.search(patterns.get(name, "$^"), text)) and found[0] for name in fields}


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("MODEL_KEY", KEY)
    monkeypatch.setattr(client, "backoff_seconds", lambda _: 0)
    with Server(Endpoint(point)) as model, open_world(tmp_path, monkeypatch, capfd, Shop(6)) as world:
        world.model = model
        world.write(SOURCE.replace("ENDPOINT", model.url))
        yield world


def questions(world):
    """The fields of each call since the last look."""
    fields = [asked(hit)[1] for hit in world.model.hits()]
    world.model.log.clear()
    return fields


def values(result, column):
    return result.day_rows.rows[column].to_pylist()


def test_each_text_and_question_is_paid_for_once(world, monkeypatch):
    first = world.run(1)["boots"]
    assert world.status().verdict == "published"
    assert values(first, "name.text") == [f"boots {n}" for n in range(6)]
    assert {hit.headers["Authorization"] for hit in world.model.hits()} == {f"Bearer {KEY}"}
    assert not any("site-" in f"{hit.headers}{hit.body}" for hit in world.model.hits())
    assert not any(KEY in str(hit.headers) for hit in world.server.log)
    assert questions(world) == [["name"]] * 6

    world.shop.rewrite = lambda _, html: html.replace("<body>", "<body><script>nonce = 2</script>")
    world.run(2)
    assert questions(world) == []

    world.shop.rewrite = lambda _, html: html.replace("data-testid", "title")
    third = world.run(3)["boots"]
    assert questions(world) == [["price"]] * 6
    assert values(third, "price.text")[0] == "20.50"
    assert [each["check"] for each in world.status().warnings] == ["tier_drift"]
    assert world.sql(COUNTS) == [(6, 600, 0, 0), (0, 0, 6, 0), (6, 600, 6, 0)]
    assert "model: the price (tier 5)" in world.cli("explain", "shop", "B0").out

    monkeypatch.delenv("MODEL_KEY")
    world.edit("key: sku", "key: sku\nrules: {priced: price > 0}")
    (again,) = world.reparse(3)
    assert again.day_rows.rows_ref != third.day_rows.rows_ref
    assert again.day_rows.rows == third.day_rows.rows
    assert (
        world.cli("diff", "shop", "B0", "--from", "2026-11-02", "--json").json[0]["fields"][0]["new"]["tier"]
        == 5
    )
    assert questions(world) == []


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(f"Bad key {KEY}", 401), "401 Unauthorized. Check model.api_key"),
        (Reply(f"No quota for {KEY}", 429, {"Retry-After": 3600}), "Check the quota"),
        (Reply("", 307, {"Location": "/elsewhere"}), "Redirects are not followed"),
        (Reply("Too long", 400), "Lower model.max_characters"),
        (Reply("<h1>Welcome</h1>"), "sent no chat completion"),
        (Reply("{}", stall_after=0), "did not answer within 0.05 seconds"),
    ],
)
def test_a_failure_holds_even_a_first_day_and_an_optional_field(world, reply, advice):
    if reply.stall_after is not None:
        world.edit("max_calls: 99", "timeout_seconds: 0.05")
    world.model.handler.script = lambda *_: reply
    assert values(world.run(1)["boots"], "name.status") == ["blocked"] * 6
    (failed,) = world.status().failed
    assert "The model has left 6 questions unanswered." in failed["reason"]
    assert advice in failed["reason"] and "scrapegate reparse shop" in failed["reason"]
    assert KEY not in failed["reason"] and "page was refused" not in failed["reason"]
    assert set(world.model.paths()) == {"/v1/chat/completions"}
    assert not world.project.store.objects("answers")


def test_content_in_parts_and_odd_usage_cost_no_answer_and_an_empty_reply_is_counted(world):
    def script(text, _):
        parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": '{"name": "boots"}'}]
        choice = {"message": {"content": None if "B0" in text else parts}}
        return Reply(
            json.dumps({"choices": [choice], "usage": {"prompt_tokens": 5.0, "completion_tokens": 10**30}})
        )

    world.model.handler.script = script
    result = world.run(1)["boots"]
    assert values(result, "name.status") == ["blocked", *["found"] * 5]
    usage = result.judged.manifest.model
    assert (usage.calls, usage.prompt_tokens, usage.completion_tokens) == (6, 30, 0)


@pytest.mark.slow
def test_an_outage_keeps_the_published_values_and_a_reparse_fills_the_gap(world):
    world.edit("max_calls: 99", "concurrency: 1")
    world.run(1)
    questions(world)
    world.shop.rewrite = lambda _, html: html.replace("</main>", "<p>Sale</p></main>")
    world.model.handler.script = lambda *_: Reply("", 503)
    assert world.run(2)["boots"].held
    assert len(questions(world)) == 3 * 3  # three pages with their retries, and then no more
    assert world.status().failures[0].cause == "null_rates.unanswered"
    assert world.sql("SELECT count(name), max(_day)::TEXT FROM records") == [(6, "2026-11-01")]

    world.model.handler.script = point
    assert "A dry run makes no call" in world.cli("reparse", "shop", "--dry-run").out
    assert questions(world) == []
    assert world.reparse(2)[0].published
    assert world.status().verdict == "published"


def test_the_budget_is_for_all_tiles_and_a_reparse_goes_on(world):
    world.edit("{boots: {category: boots}}", "{boots: {category: boots}, hats: {category: hats}}")
    world.edit("max_calls: 99", "max_calls: 8")
    assert [each.held for each in world.run(1).values()] == [False, True]
    assert "model.max_calls, is used up (8)" in world.status("hats").failed[0]["reason"]
    assert all(each.published for each in world.reparse(1))
    assert len(questions(world)) == 12


def test_calls_go_side_by_side_and_invented_answers_are_archived(world):
    together = threading.Barrier(3, timeout=10)
    world.edit("max_calls: 99", "concurrency: 3")
    world.model.handler.script = lambda *_: {"name": "Wellies", "turn": together.wait()}
    world.run(1)
    assert values(world.run(2)["boots"], "name.status") == ["malformed"] * 6
    assert len(questions(world)) == 6


def test_a_page_that_is_blocked_or_whose_card_has_the_value_is_not_asked(world):
    cards = "".join(f'<li><a href="/p/boots/B{n}">Go</a>{"<b>Card</b>" * (n == 0)}</li>' for n in range(3))
    world.shop.pages |= {"/c/boots": f"<ul>{cards}</ul>", "/p/boots/B1": Reply("No", 401)}
    world.edit("detail_links:", "items: li, detail_links:")
    world.edit("[{model: the name}]", "[{css: b}, {model: the name}]")
    assert values(world.run(1)["boots"], "name.text") == ["Card", None, "boots 2"]
    assert questions(world) == [["name"]]


def test_each_item_of_a_listing_is_asked_about_its_own_text(world):
    cards = "".join(f"<li><i>New</i> B{n} boots {n} £{n}.50</li>" for n in range(1, 4))
    world.shop.pages["/c/boots"] = f"<ul>{cards}</ul>"
    world.edit("""detail_links: 'a[href*="/p/"]'""", "items: li")
    world.edit("[{label: Item number}]}", "[{model: the code}]}\n  badge: {anchors: [{css: i}]}")
    world.model.handler.script = lambda text, fields: point(text, fields) | {"name": "boots 1"}
    result = world.run(1)["boots"]
    assert result.published
    assert values(result, "_key") == ["B1", "B2", "B3"]
    assert values(result, "name.status") == ["found", "malformed", "malformed"]
    assert questions(world) == [["sku", "price", "name"]] * 3


def test_variants_share_a_question_about_their_page(world):
    world.shop.keep_only("boots", 1)
    world.shop.pages["/p/boots/B0"] = "<h1>boots 0</h1><ul><li>B01 £1.00</li><li>B02 £2.00</li></ul>"
    world.edit("detail_links:", "detail_items: li, detail_links:")
    world.edit("{label: Item number}", r"{pattern: 'B\d+'}")
    world.edit("{model: the name}", "{model: the name, scope: page}")
    result = world.run(1)["boots"]
    assert (values(result, "price.text"), values(result, "name.text")) == (["1.00", "2.00"], ["boots 0"] * 2)
    assert sorted(questions(world)) == [["name"], ["price"], ["price"]]


@pytest.mark.slow
def test_answers_outlast_upkeep_and_damage_is_reported(world):
    world.run(1)
    assert world.cli("prune", "shop").status == world.cli("rename", "shop", "store").status == 0
    kept = world.project.store.objects("answers")
    assert [each.key.split("/")[1] for each in kept] == ["store"] * 6
    world.project.store.put(kept[0].key, b"?")
    verified = world.cli("verify", "store")
    assert verified.status and kept[0].key in verified.out + verified.err


def test_extract_asks_and_a_fixture_keeps_the_answers(world, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("<h1>boots 7</h1><p>Now £5.00</p>")
    shown = world.cli("extract", "shop", page, "--why").out
    assert "* model: the price  (tier 5, rendered)\n        '£5.00' -> 5.00 GBP" in shown
    assert not (tmp_path / "data").exists()
    assert world.cli("fixture", "add", "shop", page, "--name", "sale").status == 0
    assert questions(world) == [["price", "name"]] * 2

    assert world.cli("fixture", "test").status == 0
    world.edit("the name", "the title")
    assert "Add the fixture again" in " ".join(world.cli("fixture", "test").out.split())
    assert questions(world) == []

    world.model.handler.script = lambda *_: Reply("", 404)
    ended = world.cli("extract", "shop", page, "--json")
    assert (ended.status, ended.json[0]["fields"]["name"]["status"]) == (1, "blocked")
    assert "Check model.url and model.name" in " ".join(ended.err.split())
    assert world.cli("fixture", "add", "shop", page, "--name", "gap").status == 2


@pytest.mark.slow
def test_a_run_through_dagster_names_an_endpoint_that_is_down(world):
    with Server(None) as stopped:
        world.edit(world.model.url, stopped.url)
    ended = world.cli("run", "shop")
    assert ended.status == 3
    assert "cannot be reached" in ended.out
    world.edit(stopped.url, world.model.url)
    assert world.cli("reparse", "shop").status == 0
    assert world.sql(COUNTS) == [(6, 600, 0, 0)]


def test_a_secret_that_the_site_shows_is_masked_for_the_model(world, monkeypatch, tmp_path):
    monkeypatch.setenv("SITE_TOKEN", token := "tok-9e8d7c6b5a4f3e2d")
    world.edit("site-token", "'${SITE_TOKEN}'")
    world.shop.rewrite = lambda _, html: html.replace("</main>", f"<p>Signed in with {token}</p></main>")
    world.run(1)
    (page := tmp_path / "page.html").write_text(f"<h1>boots 7</h1><p>Signed in with {token}</p>")
    assert world.cli("extract", "shop", page).status == 0
    assert len(world.model.hits()) == 7
    assert {asked(hit)[0].splitlines()[-1] for hit in world.model.hits()} == {
        "Signed in with __secret_SITE_TOKEN__"
    }

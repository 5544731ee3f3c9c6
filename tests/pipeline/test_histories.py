"""Whatever is run, edited or accepted in the life of a tile, the promises hold."""

import random
import shutil

import pytest

from pipeline_assets.review import accept_day, approve_template
from pipeline_assets.stages.run import ALL_STAGES, GATE_STAGES, REPARSE_STAGES, Stage
from resources.ledger import load_ledger
from resources.project import Project
from scrapegate.errors import UsageError
from tests.pipeline.harness import SOURCE, Shop, day

ONE_TILE = SOURCE.replace("  hats: {category: hats}\n", "")
NAME = "  name: {type: text, anchors: [{jsonld: Product.name}, {css: h1}]}\n"
EDITS = {
    "as it was": ONE_TILE,
    "a field less": ONE_TILE.replace(NAME, ""),
    "a field more": ONE_TILE.replace(NAME, NAME + "  title: {anchors: [{css: h1}]}\n"),
    "retyped": ONE_TILE.replace("type: money", "type: text").replace("{jsonld: Product.offers.price}, ", ""),
    "another key": ONE_TILE.replace("key: sku", "key: name"),
    "two keys": ONE_TILE.replace("key: sku", "key: [sku, name]"),
}
FULL = 16
TABLES = ("records", "evidence", "quarantine", "changes", "manifest")


def entries(world):
    return load_ledger(world.project.store, "shop", "boots").days


def contents(world):
    return {table: sorted(map(repr, world.sql(f"SELECT * FROM {table}"))) for table in TABLES}


def redesigned(_, html):
    frame = "<header><nav><ul><li><a>Home</a></li></ul></nav></header><section><article><div>"
    return html.replace("<main>", frame).replace("</main>", "</div></article></section>")


def act_at_random(world, rng, waiting):
    """Returns what it did, and the results."""
    today = world.today.day
    action = rng.choice(
        ["next day"] * 3 + ["again", "stage", "edit", "reparse", "reparse", "accept", "approve"]
    )
    days = rng.sample(range(1, today + 1), rng.randint(1, 3))
    if action in ("next day", "again"):
        world.shop.stock = Shop(rng.choice([FULL] * 3 + [6])).stock
        world.shop.rewrite = rng.choice([Shop().rewrite] * 3 + [redesigned])
        stages = rng.choice([ALL_STAGES] * 3 + [{Stage.RAW_PAGES}, {Stage.RAW_PAGES, Stage.RECORDS}])
        return action, world.run(today + (action == "next day"), stages=stages).values()
    if action == "stage":
        return action, world.stages(days, {rng.choice(sorted(REPARSE_STAGES))})
    if action == "reparse":
        return action, world.reparse(*days)
    if action == "edit":
        world.write(rng.choice(list(EDITS.values())))
        return action, []
    try:
        if action == "accept":
            reviewed = accept_day(world.project, world.source, "boots", day(max(days)), "Ann", "A sale")
        else:
            reviewed = approve_template(world.project, world.source, min(waiting, default=""), "Ann", "")
    except UsageError:
        return "nothing", []
    return action, world.stages([each.day for each in reviewed.days], GATE_STAGES)


def live_at_random(world, rng, steps):
    done, waiting, current = [], set(), day(3)
    for _ in range(steps):
        action, results = act_at_random(world, rng, waiting)
        done.append(action)
        for result in results:
            assert not result.error, done
            if result.judged:
                assert "The check raised" not in repr(result.judged.manifest.verdict.results), done
                waiting |= set(result.judged.manifest.verdict.waiting)
        history = ""
        for _, entry in sorted(entries(world).items()):
            if entry.publication:
                judgement = entry.publication.judgement
                assert (judgement.outcome != "held", judgement.history) == (True, history), done
                assert judgement.rows == FULL or "accept" in done, done
                history = judgement.id
        before, current = current, world.status().published_day
        assert current >= before or "accept" in done, done
        if rng.random() < 0.3:
            assert world.sql("SELECT count(*) FROM records") == [(judgement.rows,)], done


def test_a_random_life_ends_as_an_orderly_one(world, tmp_path):
    world.write(ONE_TILE)
    world.shop.keep_only("boots", FULL)
    world.run(1, 2, 3)
    rng = random.Random(4)
    live_at_random(world, rng, 18)
    today = world.today.day

    kept_up = contents(world)
    world.project.published_file("shop").unlink()
    assert contents(world) == kept_up

    def verdicts(order):
        for number in order:
            world.reparse(number)
        return {when: entry.judgement.outcome for when, entry in entries(world).items()}

    lived = verdicts(rng.sample(range(1, today + 1), today))
    world.project = Project(shutil.copytree(world.project.home, tmp_path / "copy"))
    for derived in ("ledgers", "spare_ledgers", "tables"):
        shutil.rmtree(world.project.home / "data" / "store" / derived)
    assert verdicts(range(1, today + 1)) == lived


@pytest.mark.parametrize("edit", ["retyped", "two keys"])
def test_an_edit_holds_nothing_however_much_of_the_past_is_reparsed(world, edit):
    world.write(ONE_TILE)
    world.run(1, 2, 3, 4)
    world.write(EDITS[edit])
    results = [*world.run(5).values(), *world.reparse(2), *world.reparse(4), *world.run(6).values()]
    assert [(each.day, each.error) for each in results if not each.published] == []
    assert world.sql("SELECT * FROM changes WHERE day > '2026-11-01' AND cause = 'site'") == []


def test_a_repair_of_part_of_the_past_withdraws_none_of_the_rest(world):
    world.write(
        """
        politeness: {requests_per_minute: 6000000}
        tiles: [boots]
        listing: {url: URL/list, items: li.plain}
        key: sku
        fields: {sku: {anchors: [{css: b}]}}
        """
    )
    items = [f'<li class="{"plain" if n % 4 else "sale"}"><b>B{n}</b></li>' for n in range(60)]
    world.shop.pages["/list"] = f"<ul>{''.join(items)}</ul>"
    world.run(1, 2, 3, 4, 5, 6)
    world.edit("li.plain", "li")
    for number in (4, 3, 2):
        assert world.reparse(number)[0].published
        assert world.status().published_day == day(6)
    world.reparse(1, 5, 6)
    assert (world.status().verdict, world.status().published_rows) == ("published", 60)


def test_accepting_the_first_day_of_a_hold_releases_the_rest(world):
    world.write(ONE_TILE)
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 9)
    world.run(4, 5, 6)
    world.write(EDITS["a field less"])
    accept_day(world.project, world.source, "boots", day(4), "Ann", "A sale")
    world.stages([4], GATE_STAGES)
    assert (world.status().verdict, world.status().published_day, world.status().held_days) == (
        "published",
        day(6),
        [],
    )
    assert all(result.published for result in world.reparse(*range(1, 7)))

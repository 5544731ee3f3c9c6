"""`suggest --write`: what reaches the source file, and what is kept from it."""

import errno
import re

import pytest

import scrapegate
from scrapegate.pipeline_assets.repair import source_edit
from tests.pipeline.harness import day
from tests.repair.test_suggest import break_boots, instalments

PAGE = '<html lang="en-GB"><h1>Boot</h1><p class="cost">£24.50</p><p class="was">£30.00</p><b class="count">7</b>'
OLD = "fields:\n  price: {type: money, required: true, anchors: [{css: .old}]}\n"
NEW = OLD.replace(".old}", ".old}, {css: .cost}")


@pytest.fixture
def write(world, tmp_path):
    (page := tmp_path / "page.html").write_text(PAGE, encoding="utf-8")

    def call(*options, source="shop"):
        return world.cli(
            "suggest", *filter(None, [source]), page, "--write", *options or ["-e", "price=24.50"]
        )

    return call


def test_a_repair_is_written_once_and_publishes(world):
    world.shop.keep_only("boots", 8)
    world.shop.keep_only("hats", 3)
    world.edit("type: money\n", "type: money  # with VAT\n")
    break_boots(world, instalments)
    before, old = world.path.read_text(), """{css: '[data-testid="price"]'}"""
    after = before.replace(old, f"{old.replace('price', 'full-price')}, {old}")

    ended = world.cli("suggest", "shop", "--write")
    assert (ended.status, world.path.read_text()) == (0, after)
    assert f"\n-{before.splitlines()[-1]}\n+{after.splitlines()[-1]}\n" in ended.out
    assert f"Wrote price to {world.path}." in ended.out
    again = world.cli("suggest", "shop", "--write")
    assert (again.status, world.path.read_text()) == (0, after)
    assert "There is nothing to write" in again.out
    world.reparse(3)
    assert world.status().published_day == day(3)


def test_a_new_listing_selector_is_written(world):
    world.shop.keep_only("boots", 4)
    world.shop.keep_only("hats", 1)
    world.edit("""'a[href*="/p/"]'""", "a.product  # not the menu")
    links = "".join(f'<a class="CLASS" href="/p/boots/B{n}">B{n}</a>' for n in range(4))
    for number, name in enumerate(["product", "tile"], 1):
        world.shop.pages["/c/boots"] = links.replace("CLASS", name)
        world.run(number)
    (found,) = world.cli("suggest", "shop", "--tile", "boots", "--write", "--json").json
    assert (found["written"], world.source.listing.detail_links) == (True, found["value"])
    assert re.search(r"detail_links: .*tile.*  # not the menu\n", world.path.read_text())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(
            "extends: _base.yaml\n",
            "extends: _base.yaml\nfields:\n  price:\n    anchors:\n      - {css: .cost}\n      - inherited\n",
            id="inherited field",
        ),
        pytest.param(
            "extends: _base.yaml\nfields:\n  price: {anchors: [inherited, {label: Due}]}\n",
            "extends: _base.yaml\nfields:\n  price: {anchors: [{css: .cost}, inherited, {label: Due}]}\n",
            id="inherited anchors",
        ),
        pytest.param(
            "fields:\n  price: {type: money, anchors: [{label: Due}, {css: .was}, {meta: due}]}\n",
            "fields:\n  price: {type: money, anchors: [{label: Due}, {css: .cost}, {css: .was}, {meta: due}]}\n",
            id="the written order stays",
        ),
        pytest.param(
            "fields:\n  price: {type: money}\n",
            "fields:\n  price: {type: money, anchors: [{column: price, loose: true}, {css: .cost}]}\n",
            id="no anchors",
        ),
        pytest.param(
            "fields:\n  name: {anchors: [{css: h1}]}\n",
            "fields:\n  name: {anchors: [{css: h1}]}\n  price:\n    type: money\n    anchors:\n"
            "      - {css: .cost, not_named: '\\b(old|was|compare|normal ?price|list ?price)'}\n",
            id="new field",
        ),
    ],
)
def test_an_example_is_written_to_the_sources_own_file(world, write, before, after):
    parent = OLD.replace(".old", ".was")
    (base := world.path.with_name("_base.yaml")).write_text(parent)
    world.write(before)
    for _ in range(2):
        assert (write().status, world.path.read_text(), base.read_text()) == (0, after, parent)
    assert scrapegate.extract(scrapegate.load_source(world.path), PAGE.encode())["price"].text == "24.50"


def test_a_link_stays_a_link_and_the_mode_stays(world, write, tmp_path):
    (real := tmp_path / "real.yaml").write_text(OLD)
    real.chmod(0o640)
    world.path.unlink()
    world.path.symlink_to(real)
    world.path.with_name("shop_de.yaml").write_text("extends: shop\n")
    assert "That also changes shop_de" in write().out
    assert (world.path.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, NEW, 0o640)


def test_a_doubtful_field_is_left_out_and_a_sound_one_is_written(world, write):
    world.write(OLD)
    ended = write("-e", "price=24.50", "-e", "stock=7", "--json")
    assert (ended.status, world.path.read_text()) == (1, NEW)
    assert [each["written"] for each in ended.json] == [True, False]
    assert re.search("stock was not written, because {.*} may be a coincidence", ended.err)


def test_an_anchor_that_misreads_an_example_is_not_written(world, tmp_path):
    world.write(OLD)
    for number in range(4):
        (tmp_path / f"{number}.html").write_text(PAGE.replace("24.50", f"2{number}.50"), encoding="utf-8")
    examples = (f"--example=price={each}" for each in ("20.50", "21.50", "22.50", "99.00"))
    ended = world.cli("suggest", "shop", *sorted(tmp_path.glob("?.html")), *examples, "--write")
    assert (ended.status, world.path.read_text(), "it misreads an example" in ended.err) == (1, OLD, True)


def test_a_repair_that_would_spoil_the_published_pages_is_not_written(world):
    world.shop.keep_only("boots", 6)
    world.shop.keep_only("hats", 3)
    world.edit(""", {css: '[data-testid="price"]'}""", "")
    world.shop.rewrite = lambda _, html: re.sub("<span.*</span>", "", html)
    world.run(1)
    world.shop.rewrite = lambda _, html: re.sub(r'"price": "[^"]*"', '"price": "9.99"', html)
    world.run(2)
    before = world.path.read_text()
    ended = world.cli("suggest", "shop", "--field", "price", "--write")
    assert (ended.status, world.path.read_text()) == (1, before)
    assert "price was not written, because it does not read the published pages as before" in ended.err


def test_an_edit_that_would_not_load_changes_nothing(world, write):
    world.write(text := OLD + "  due: {type: money, sql: price}\n")
    ended = write("-e", "due=£24.50")
    assert (ended.status, world.path.read_text()) == (1, text)
    assert "due was not written, because the edited file would not load" in ended.err
    assert "reads no page" in ended.err


def test_a_full_disk_changes_nothing(world, write, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    world.write(OLD)
    monkeypatch.setattr(source_edit, "move_into_place", fail)
    ended = write()
    assert (ended.status, world.path.read_text(), "No space left" in ended.err) == (1, OLD, True)
    assert list(world.path.parent.iterdir()) == [world.path]


def test_a_file_that_was_edited_meanwhile_is_not_overwritten(world, write, monkeypatch):
    def read_and_edit(path):
        world.write(OLD + "# mine\n")
        return PAGE.encode()

    world.write(OLD)
    monkeypatch.setattr("scrapegate.pipeline_assets.repair.from_examples.read_body", read_and_edit)
    assert "the file has changed since it was read" in write().err
    assert world.path.read_text() == OLD + "# mine\n"


def test_what_cannot_be_written_to_is_refused(world, write):
    world.write(OLD)
    refusals = {
        "--write needs a source file": write(source=None),
        "`extends: product`": write(source="product"),
        "leave out --items": write("-e", "price=24.50", "--items", "p"),
    }
    world.path.chmod(0o444)
    for message, ended in (refusals | {"is read-only": write()}).items():
        assert (ended.status, message in ended.err) == (2, True)
    assert world.path.read_text() == OLD

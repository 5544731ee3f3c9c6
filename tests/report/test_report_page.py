"""The report in Chromium."""

import json
from datetime import UTC, datetime, timedelta
from html import escape
from urllib.parse import quote

from scrapegate.resources.store.ledger import load_ledger, save_ledger
from tests.pipeline.harness import day, product_page

HOSTILE = '</script><img src=x onerror=alert(1)><!-- "{{7*7}}'
# What is wrong with the visible texts: past the edge of the window or of a box that clips them, small, or faint.
FAULTS = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).reduce((sum, part, index) =>
    sum + [0.2126, 0.7152, 0.0722][index] * ((part / 255 + 0.055) / 1.055) ** 2.4, 0.05);
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const [text, range] = [texts.currentNode, new Range()];
    const element = text.parentElement;
    range.selectNode(text);
    const [box, style] = [range.getBoundingClientRect(), getComputedStyle(element)];
    if (!text.data.trim() || !box.width) continue;
    const frame = (element.closest(".grid, .panel, .totals") ?? document.body).getBoundingClientRect();
    let ground = element;
    while (getComputedStyle(ground).backgroundColor === "rgba(0, 0, 0, 0)") ground = ground.parentElement;
    const ink = element instanceof SVGElement ? style.fill : style.color;
    const contrast = luminance(ink) / luminance(getComputedStyle(ground).backgroundColor);
    if (box.left < frame.left || box.right > frame.right) faults.push(`clipped: ${text.data}`);
    if (parseFloat(style.fontSize) < 12 || box.height < 12) faults.push(`small: ${text.data}`);
    if (Math.max(contrast, 1 / contrast) < 4.5) faults.push(`faint: ${text.data}`);
  }
  return faults;
}"""


def crash(world, tile, number, error):
    ledger = load_ledger(world.project.store, "shop", tile)
    ledger.entry(day(number)).fail(error)
    save_ledger(world.project.store, ledger)


def test_a_held_tile_down_to_one_day_and_all_tiles_together(world, open_report):
    world.run(1, 2, 3, 5)
    world.shop.rewrite = lambda category, html: html.replace("£", "£1") if category == "hats" else html
    world.run(6)
    world.go_to(7)
    world.stages([7], tiles=["hats"])
    crash(world, "boots", 7, "OSError: No space left on device")
    page = open_report(anchor="#shop/hats")

    def price():
        return page.locator(".field", has_text="price").locator("p").first.inner_text()

    assert page.inner_text(".detail h3") == "Rows of hats"
    assert price() == "price 100% null (12 ambiguous), 100% disagree"
    assert page.locator(".field .dates").first.locator("text").all_text_contents() == [
        "1 Nov",
        "4 Nov",
        "7 Nov",
    ]
    assert page.get_attribute("path.line", "d").count("M") == 2, "the line is broken at the gap"
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    assert "2026-11-05: published\n\n12 rows;" in page.inner_text(".account") and price() == "price 0% null"
    page.keyboard.press("ArrowLeft")
    assert "2026-11-04: never ran" in page.inner_text(".account") and price() == "price not read"
    page.keyboard.press("ArrowUp")
    page.keyboard.press("End")
    assert "No space left on device" in page.inner_text(".account")

    bands = [world.status(tile, 6 + (tile == "hats")).checks.figures for tile in ("boots", "hats")]
    together = f"1 crashed, 1 held\n\n0 rows; {sum(each.low for each in bands)} to {sum(each.high for each in bands)} "
    page.click("text=All tiles together")
    assert together in page.inner_text(".account")
    page = open_report("--days", 1)
    page.click("text=All tiles together")
    assert together in page.inner_text(".account"), "a tile is expected though none of the days has its rows"


def test_any_text_stays_text_and_readable_on_a_phone_and_in_the_dark(world, open_report):
    tile = "<img src=x onerror=alert(1)><!--<script>/100%" + "w" * 40
    world.edit("  hats: {", f"  {json.dumps(tile)}: {{")
    world.run(1)
    (world.path.parent / "other.yaml").write_text(world.path.read_text())
    page = product_page("H1", "hats 1", "1.00").replace('"1.00"', "null").replace("£1.00", escape(HOSTILE))
    world.shop.pages["/p/hats/H1"] = page.replace(">H1<", f">{escape(HOSTILE)}<")
    world.shop.pages["/p/hats/H2"] = page.replace("H1", "H2")
    for n in range(6):
        world.shop.stock["boots"][f"B{n}"] = (f"boots {n}", f"{20 + 3 * n}50.00")
    world.run(2)
    crash(world, tile, 2, f"{HOSTILE} at https://user:hunter2@shop.example/?token=s3cret")
    page = open_report()
    assert not page.is_visible(".timeline")
    page.click(f'.causes a[href="#shop/{quote(tile, safe="")}"]')
    page.wait_for_selector(".account")
    assert page.inner_text(".detail h3") == f"Rows of {tile}"
    for place in (".causes .why", ".account"):
        assert HOSTILE in page.inner_text(place)
    assert "</script><img" in page.inner_text(".losses")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert "hunter2" not in page.content() and "s3cret" not in page.content()
    page.click(".causes .command button")
    assert page.evaluate("String(getSelection())") == f"scrapegate run shop --tile '{tile}'"

    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    grounds = set()
    for width, scheme in ((390, "dark"), (1280, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(FAULTS) == []
        grounds.add(
            page.evaluate("Math.round(getComputedStyle(document.body).backgroundColor.match(/\\d+/) / 255)")
        )
    assert grounds == {0, 1}
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "light"


def test_many_tiles_can_be_told_apart_searched_and_walked_by_keyboard(world, open_report):
    world.edit("  hats: {category: hats}\n", "")
    names = [f"england-greater-london-lettings-district-{n}" for n in range(60)]
    world.edit("  boots: {category: boots}\n", "".join(f"  {name}: {{category: boots}}\n" for name in names))
    world.stages([1], tiles=names[:1])
    world.go_to(90)
    page = open_report(anchor=f"#shop/{names[40]}")
    page.set_viewport_size({"width": 390, "height": 700})
    assert page.inner_text("[aria-current] .name") == names[40]
    assert page.inner_text("[aria-current] .shared") == names[40].removesuffix("40")
    for key in ["ArrowDown"] * 8 + ["Home", "End"]:
        page.keyboard.press(key)
    in_view = """() => {
      const { x, y, width, height } = document.querySelector(".grid .cursor").getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2).closest(":focus").id;
    }"""
    assert page.evaluate(in_view) == f"shop/{names[48]}"
    page.fill("input", "T-59")
    assert page.locator("a.tile:visible .name").all_inner_texts() == [names[59]]
    assert page.inner_text(".detail h3") == f"Rows of {names[59]}"

    assert "This report is" not in page.inner_text("header")
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(3))
    page.reload()
    assert "This report is 3 days old" in page.inner_text("header")

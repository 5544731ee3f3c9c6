"""`suggest` after a break: what it prints is pasted, and the archive is read again."""

import json
import re

import pytest
import yaml

from tests.pipeline.harness import day

HEAD = """\
start_date: 2026-11-01
locale: en_GB
politeness: {requests_per_minute: 6000000}
"""


def break_boots(world, change):
    world.run(1, 2)
    world.shop.rewrite = lambda category, html: change(html) if category == "boots" else html
    world.run(3)


def paste(world, *suggestions):
    source = yaml.safe_load(world.path.read_text())
    for each in suggestions:
        source["fields"] |= yaml.safe_load(each["yaml"])
    world.path.write_text(yaml.safe_dump(source, sort_keys=False))


def counts(tally):
    return tally["right"], tally["wrong"], tally["missing"]


def without_data(html):
    return re.sub(r', "offers": \{.*?\}', "", html)


def instalments(html):
    old = '<span data-testid="price">'
    return without_data(html).replace(old, f'{old}£9.99</span> or <span data-testid="full-price">')


def test_a_selector_that_now_reads_another_price(world):
    world.run(1, 2)
    world.shop.stock["boots"]["B3"] = ("boots 3", "31.00")
    world.shop.stock["boots"]["B99"] = ("boots 99", "40.00")
    world.shop.rewrite = lambda category, html: instalments(html) if category == "boots" else html
    world.run(3)
    assert world.status().verdict == "held"
    requests, written = len(world.server.log), world.path.read_text()

    out = world.cli("suggest", "shop").out
    assert """Put {css: '[data-testid="full-price"]'} before {css: '[data-testid="price"]'}""" in out
    assert f"'31.00', not '29.50': {world.server.url}/p/boots/B3" in out
    (found,) = world.cli("suggest", "shop", "--json").json
    assert found["tiles"] == [{"tile": "boots", "day": "2026-11-03", "published_day": "2026-11-02"}]
    assert (counts(found["before"]), counts(found["after"])) == ((0, 20, 0), (19, 1, 0))
    assert (found["after"]["unchecked"], found["removed"], counts(found["earlier"])) == (1, [], (12, 0, 0))
    assert world.path.read_text() == written

    paste(world, found)
    world.reparse(1, 2, 3)
    assert [world.status(tile).published_day for tile in ("boots", "hats")] == [day(3), day(3)]
    assert [
        str(price) for (price,) in world.sql("select price::decimal(9, 2) from records where sku = 'B3'")
    ] == ["31.00"]
    assert len(world.server.log) == requests


def test_an_anchor_that_cannot_be_outranked_goes_and_earlier_days_get_another(world):
    world.edit(""", {css: '[data-testid="price"]'}""", "")
    world.run(1, 2)

    def misleading(category, html):
        return re.sub(r'"price": "[^"]*"', '"price": "9.99"', html).replace(
            'data-testid="price"', 'id="cost"'
        )

    world.shop.rewrite = misleading
    world.run(3)
    (found,) = world.cli("suggest", "shop", "--json").json
    assert found["removed"] == [{"jsonld": "Product.offers.price"}]
    assert found["anchors"] == [{"css": "#cost"}, {"css": '[data-testid="price"]'}]
    assert (counts(found["after"]), counts(found["earlier"])) == ((40, 0, 0), (12, 0, 0))
    assert "Remove {jsonld: Product.offers.price}" in world.cli("suggest", "shop").out


def test_a_broken_key_is_matched_by_url(world):
    break_boots(world, lambda html: html.replace('"sku"', '"mpn"').replace("Item number", "Article"))
    (found,) = world.cli("suggest", "shop", "--json").json
    assert (found["field"], counts(found["before"]), counts(found["after"])) == (
        "sku",
        (0, 0, 20),
        (20, 0, 0),
    )
    assert found["added"][0] == {"jsonld": "Product.mpn"}
    paste(world, found)
    world.reparse(3)
    assert world.status().published_day == day(3)


def test_a_drifting_field_gets_its_tier_back(world):
    def to_meta(html):
        price = re.search(r"£([\d.]+)", html)[1]
        return without_data(html).replace(
            "<head>", f'<head><meta property="og:price:amount" content="{price}">'
        )

    break_boots(world, to_meta)
    assert world.status().verdict == "warned"
    (found,) = world.cli("suggest", "shop", "--json").json
    assert found["added"] == [{"meta": "og:price:amount"}]


def test_a_value_that_left_the_page_gets_no_proposal(world):
    break_boots(world, lambda html: re.sub(r"<p>.*?</p>", "", without_data(html)))
    ended = world.cli("suggest", "shop")
    assert ended.status == 1 and "No sound anchor finds the known values" in ended.out
    assert "fields:" not in ended.out


def test_a_sale_is_not_repaired_by_reading_the_former_price(world):
    def sale(html):
        now = r'<span data-testid="price">£3.00</span> <b class="was-price">\1</b>'
        return re.sub(r'<span data-testid="price">(.*?)</span>', now, without_data(html))

    break_boots(world, sale)
    (found,) = world.cli("suggest", "shop", "--json").json
    cautions = {str(each["anchor"]): each["caution"] for each in found["proposals"]}
    assert cautions[str({"css": ".was-price"})] == "may be a former value"
    assert found["yaml"] == ""


def cards(stock, broken):
    key, price = ("data-ref", "amount") if broken else ("data-sku", "price")
    return "".join(
        f'<li class="card" {key}="{sku}"><h3>{name}</h3><b class="{price}">£{cost}</b></li>'
        for sku, (name, cost) in sorted(stock.items(), reverse=broken)
    )


def api(stock, broken):
    items = [
        {"ref": sku, "pricing": {"now": cost, "vat": 20}} if broken else {"sku": sku, "price": cost}
        for sku, (_, cost) in sorted(stock.items(), reverse=broken)
    ]
    return json.dumps({"hits": items})


@pytest.mark.parametrize(
    ("render", "items", "old", "new"),
    [
        (
            cards,
            ".card",
            ("css: '[data-sku]::attr(data-sku)'", "css: .price"),
            ({"css": "[data-ref]::attr(data-ref)"}, {"css": ".amount"}),
        ),
        (api, "hits", ("json: sku", "json: price"), ({"json": "ref"}, {"json": "pricing.now"})),
    ],
)
def test_items_on_a_listing_whose_key_and_price_both_broke(world, render, items, old, new):
    fields = f"{{sku: {{anchors: [{{{old[0]}}}]}}, price: {{type: money, anchors: [{{{old[1]}}}]}}}}"
    world.write(f"{HEAD}listing: {{url: URL/all, items: {items}}}\nkey: sku\nfields: {fields}\n")
    for number in (1, 2, 3):
        world.shop.pages["/all"] = render(world.shop.stock["boots"], number == 3)
        world.run(number)
    found = world.cli("suggest", "shop", "--json").json
    assert [(each["added"], counts(each["after"])) for each in found] == [
        ([each], (20, 0, 0)) for each in new
    ]
    paste(world, *found)
    world.reparse(1, 2, 3)
    assert world.status("all").published_day == day(3)


@pytest.mark.parametrize(
    ("items", "old", "new", "expected"),
    [(".card", 'class="card"', 'class="tile css-1x2y3z"', ".tile"), ("hits", '"hits"', '"found"', "found")],
)
def test_a_listing_that_lost_its_items(world, items, old, new, expected):
    render, anchor = (api, "json: sku") if items == "hits" else (cards, "css: h3")
    world.write(
        f"{HEAD}listing: {{url: URL/all, items: {items}}}\nkey: sku\nfields: {{sku: {{anchors: [{anchor}]}}}}"
    )
    for number, name in enumerate((old, new), 1):
        world.shop.pages["/all"] = render(world.shop.stock["boots"], False).replace(old, name)
        world.run(number)
    (found,) = world.cli("suggest", "shop", "--json", "--write").json
    assert [found[key] for key in ("setting", "value", "published", "others")] == ["items", expected, 20, 0]
    world.reparse(2)
    assert world.status("all").published_day == day(2)


def test_a_listing_that_lost_its_links(world):
    world.edit('a[href*="/p/"]', ".item")
    for number, name in enumerate(("item", "product"), 1):
        for tile, stock in world.shop.stock.items():
            links = "".join(f'<a class="{name}" href="/p/{tile}/{sku}">{sku}</a>' for sku in stock)
            world.shop.pages[f"/c/{tile}"] = f'<a href="/p/gifts">Gifts</a>{links}'
        world.run(number)
    assert "listing:\n  detail_links: .product\n" in world.cli("suggest", "shop").out


def test_a_healthy_source_and_wrong_calls(world):
    assert "has no archived pages" in world.cli("suggest", "shop").err
    world.run(1)
    ended = world.cli("suggest", "shop")
    assert ended.status == 0 and "No field of shop is held or drifting" in ended.out
    (found,) = world.cli("suggest", "shop", "--field", "sku", "--tile", "hats", "--json").json
    assert (found["yaml"], counts(found["before"])) == ("", (20, 0, 0))
    for options, message in [
        (("--field", "prize"), "Did you mean price?"),
        (("--tile", "socks"), "has no tile 'socks'"),
        (("--day", "2026-12-01"), "no archived pages of 2026-12-01"),
    ]:
        ended = world.cli("suggest", "shop", *options)
        assert ended.status == 2 and message in ended.err


def test_a_hold_that_no_anchor_can_repair(world):
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 5)
    world.run(4)
    ended = world.cli("suggest", "shop")
    assert ended.status == 1 and "no field's anchors are at fault" in ended.err


def test_a_field_of_the_visible_page_gets_a_new_anchor_there_so_that_its_repair_does_not_warn(world):
    world.edit("{jsonld: Product.offers.price}, ", "")
    break_boots(world, lambda html: html.replace('data-testid="price"', 'class="amount"'))
    (found,) = world.cli("suggest", "shop", "--json").json
    paste(world, found)
    world.reparse(1, 2, 3)
    assert (world.status().verdict, world.status().warnings) == ("published", [])


def extend_the_preset(world, fields):
    text = world.path.read_text()
    world.path.write_text(f"extends: product\n{text[: text.index('fields:')]}fields:\n{fields}")


@pytest.mark.parametrize(
    ("own", "change"),
    [
        # The inherited anchors find nothing.
        ("", lambda html: without_data(html).replace('data-testid="price"', 'class="asked"')),
        # They find an instalment, so the new one comes first.
        ("  price: {required: true, anchors: [inherited, {label: Cost}]}\n", instalments),
    ],
    ids=["not mentioned", "with settings and anchors of its own"],
)
def test_a_source_that_extends_a_preset_is_told_to_write_inherited(world, own, change):
    extend_the_preset(world, own)
    break_boots(world, change)
    assert world.status().verdict == "held"
    out = world.cli("suggest", "shop", "--field", "price").out
    assert "      - inherited\n" in out and len(out) < 1_500 and "jsonld" not in out
    (found,) = world.cli("suggest", "shop", "--field", "price", "--json").json
    assert "inherited" in found["anchors"] and len(json.dumps(found)) < 3_000
    assert ("required: true" in found["yaml"], "confirm" in found["yaml"]) == (bool(own), False)
    source = yaml.safe_load(world.path.read_text())
    world.path.write_text(yaml.safe_dump(source | {"fields": yaml.safe_load(found["yaml"])}))
    assert not any(each.held for each in world.reparse(1, 2, 3))
    assert world.sql("SELECT price::TEXT FROM records WHERE sku = 'B1'")[0][0].startswith("23.5")


def test_inherited_anchors_that_cannot_be_outranked_are_dropped_together(world):
    extend_the_preset(world, "")
    break_boots(world, lambda html: re.sub(r'"price": "[\d.]+"', '"price": "1.00"', html))
    (found,) = world.cli("suggest", "shop", "--field", "price", "--json").json
    assert found["removed"] == ["inherited"] and counts(found["after"]) == (20, 0, 0)
    assert yaml.safe_load(found["yaml"]) == {"price": {"anchors": [{"css": '[data-testid="price"]'}]}}


def test_the_words_in_a_preset_s_anchors_do_not_make_a_former_price_look_right(world):
    extend_the_preset(world, "")
    sale = '<span class="now">£9.99</span><span class="was">'
    break_boots(world, lambda html: without_data(html).replace('<span data-testid="price">', sale))
    (found,) = world.cli("suggest", "shop", "--field", "price", "--json").json
    cautions = [each["caution"] for each in found["proposals"] if each["anchor"] == {"css": ".was"}]
    assert cautions == ["may be a former value"] and ".was" not in found["yaml"]

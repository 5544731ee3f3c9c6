"""`suggest` with saved pages and example values."""

import gzip
import json

import pytest

import scrapegate


def page(body, head="", lang="en-GB"):
    return f'<html lang="{lang}"><head>{head}</head><body>{body}</body></html>'


def script(data, attributes='type="application/ld+json"'):
    return f"<script {attributes}>{json.dumps(data)}</script>"


@pytest.fixture
def suggest(world, tmp_path):
    def call(pages, *examples, options=("--json",)):
        paths = [tmp_path / f"{at}.html" for at in range(len(pages))]
        for path, text in zip(paths, pages, strict=True):
            path.write_text(text, encoding="utf-8")
        return world.cli("suggest", *paths, *(f"--example={each}" for each in examples), *options)

    return call


@pytest.fixture
def pasted(tmp_path):
    """What the YAML in a command's output reads from a page."""

    def read(out, text):
        path = tmp_path / "pasted.yaml"
        path.write_text(out[out.index("# For") :], encoding="utf-8")
        fields = scrapegate.extract(scrapegate.load_source(path), text.encode())
        return {name: result.text for name, result in fields.items()}

    return read


FACTS = {"specs": [{"name": "Colour", "value": "Red"}, {"name": "Size", "value": "Large"}]}
SERVES = r"\bServes (\d+(?:[.,]\d+| \d{3}\b)*)"
CASES = [
    (
        "time=90",
        script({"@type": "Recipe", "totalTime": "PT90M"}),
        {"jsonld": "Recipe.totalTime"},
        "duration",
    ),
    ("wait=PT90M", '<p class="total">1 hr 30 mins</p>', {"css": ".total"}, "duration"),
    ("wait=1h30m", "<dl><dt>Ready in</dt><dd>90 minutes</dd></dl>", {"label": "Ready in"}, "duration"),
    (
        "wait:duration=90",
        '<i data-wait="90"></i>',
        {"css": "[data-wait]::attr(data-wait)", "unit": "minutes"},
        "duration",
    ),
    (
        "yields=4",
        '<p id="facts">Serves 4, takes 20</p>',
        {"css": "#facts", "match": SERVES},
        "integer",
    ),
    (
        "yields=4",
        "<div><div>Serves 4, takes 20</div></div><div>Bake 5</div>",
        {"pattern": SERVES},
        "integer",
    ),
    (
        "price=24.50",
        '<meta property="product:price:amount" content="24.5">',
        {"meta": "product:price:amount"},
        "money",
    ),
    (
        "price=24.50",
        '<b class="Price_root__3xK9a css-1x2y3z">£24.50</b>',
        {"css": '[class*="Price_root"]'},
        "money",
    ),
    (
        "sku=00123",
        '<p itemscope itemtype="https://schema.org/Product"><b itemprop="sku">00123</b>',
        {"microdata": "Product.sku"},
        "text",
    ),
    (
        "size=Large",
        script(FACTS, 'id="state"'),
        {"state": {"script": "state", "path": "specs[name=Size].value"}},
        "text",
    ),
    (
        "sku=AB-12",
        '<script>window.__APP__ = {"Product:991": {sku: "AB-12"}}</script>',
        {"state": {"script": "__APP__", "path": "*.sku"}},
        "text",
    ),
    (
        "sku=AB-12",
        """<div data-item='{"sku": "AB-12"}'></div>""",
        {"css": "[data-item]::attr(data-item)", "path": "sku"},
        "text",
    ),
    ("posted=2026-03-04", "<time>4 March 2026</time>", {"css": "time"}, "date"),
    (
        "weight=2.5 kg",
        "<table><tr><th>Size<th>Weight<tr><td>L<td>2.5 kg</table>",
        {"column": "Weight"},
        "quantity",
    ),
    (
        'tags=["a b", "c"]',
        '<ul class="tags"><li>a b<li>c</ul><ul><li>d</ul>',
        {"css": ".tags li"},
        "list[text]",
    ),
]


@pytest.mark.parametrize(("example", "body", "anchor", "kind"), CASES)
def test_the_anchor_and_type_follow_from_the_example(suggest, example, body, anchor, kind):
    (found,) = suggest([page(body)], example).json
    assert (found["proposals"][0]["anchor"], found["type"]) == (anchor, kind)
    assert (found["after"]["right"], found["after"]["wrong"]) == (1, 0)


def book(title, price, stars, related=""):
    data = script({"@type": "Product", "name": title})
    main = f'<h1>{title}</h1><p class="cost">£{price}</p><p class="stars {stars}"></p>'
    return page(f'<div class="main">{main}</div><aside>{related}</aside>', data)


def test_the_printed_yaml_reads_a_page_that_was_not_shown(suggest, pasted):
    pages = [book("Emma", "5.00", "Two"), book("Kim", "7.25", "Five")]
    examples = "title=Emma", "price=5", "rating=2", "title=Kim", "price=7.25", "rating=5"
    ended = suggest(pages, *examples, options=())
    unseen = book("Ulysses", "9.10", "One", related='<p class="cost">£1.00</p><p class="stars Two"></p>')
    assert ended.status == 0
    assert pasted(ended.out, unseen) == {"title": "Ulysses", "price": "9.10", "rating": "1"}


@pytest.mark.parametrize(
    ("example", "shown", "longer", "value"),
    [
        ("reviews=12", "4.5 from 12 reviews", "4.5 from 1,299 reviews", "1299"),
        ("time=20", "Prep 5 mins Total 20 mins", "Prep 5 mins Total 1 hour and 20 mins", "PT1H20M"),
    ],
)
def test_a_regex_takes_the_whole_of_a_longer_value(suggest, pasted, example, shown, longer, value):
    out = suggest([page(f'<p id="facts">{shown}</p>')], example, options=()).out
    assert list(pasted(out, page(f'<p id="facts">{longer}</p>')).values()) == [value]


def test_proposals_go_by_tier_and_the_ladder_has_both_sides(suggest):
    body = '<dl><dt>Price</dt><dd data-testid="price">£24.50</dd></dl>'
    data = script({"@type": "Product", "offers": {"price": "24.50"}})
    (found,) = suggest([page(body, data)], "price=24.50").json
    tiers = [each["tier"] for each in found["proposals"]]
    assert tiers == sorted(tiers) and {1, 2, 3} <= set(tiers)
    assert found["anchors"] == [{"jsonld": "Product.offers.price"}, {"css": '[data-testid="price"]'}]


def test_one_example_finds_its_page_and_the_others_are_checked(suggest):
    pages = [book("Emma", "5.00", "Two"), book("Kim", "7.25", "Five"), page("Gone")]
    (found,) = suggest(pages, "price=7.25").json
    assert [found["after"][name] for name in ("right", "wrong", "unchecked", "blank")] == [1, 0, 1, 1]


@pytest.mark.parametrize(
    "attributes",
    [
        'class="css-1x2y3z"',
        'class="sc-bdVaJa kXyzAb"',
        'id="item-4711"',
        'class="is-teal teal"',
        'class="first mt-2"',
        "",
    ],
)
def test_nothing_positional_generated_or_of_one_page_is_proposed(suggest, attributes):
    ended = suggest([page(f"<div><span {attributes}>Teal</span><span>Large</span></div>")], "colour=Teal")
    assert (ended.status, ended.json[0]["proposals"], ended.json[0]["yaml"]) == (1, [], "")


def test_a_number_that_nothing_names_is_marked(suggest):
    assert "may be a coincidence" in suggest([page('<b class="count">4</b>')], "yields=4", options=()).out
    (found,) = suggest([page('<b class="count">4</b><b class="servings">4</b>')], "yields=4").json
    assert [each["anchor"] for each in found["proposals"]] == [{"css": ".servings"}]


@pytest.mark.parametrize("label", ["No", "a' # b, {c}", "*x* &y [bold]", "Größe\x1b[m\x85"])
def test_scraped_text_stays_text(suggest, pasted, label):
    def sized(size):
        return page(f"<dl><dt>K{label}</dt><dd>{size}</dd><dt>Other</dt><dd>x</dd></dl>".replace("KNo", "No"))

    ended = suggest([sized("Large")], "size=Large", options=())
    assert "\x1b" not in ended.out
    assert pasted(ended.out, sized("Small")) == {"size": "Small"}


def test_items_of_a_gzipped_api_response(world, tmp_path):
    path = tmp_path / "answer.json.gz"
    path.write_bytes(
        gzip.compress(json.dumps({"hits": [{"p": {"cost": n + 0.5}} for n in range(5)]}).encode())
    )
    (found,) = world.cli("suggest", path, "--items", "hits", "-e", "price=3.5", "--json").json
    assert (found["anchors"], found["after"]["unchecked"]) == ([{"json": "p.cost"}], 4)


def test_a_source_gives_its_field_and_locale(world, tmp_path):
    path = tmp_path / "new.html"
    path.write_text('<b class="now">£1,299</b>', encoding="utf-8")
    (found,) = world.cli("suggest", "shop", path, "-e", "price=1299", "--json").json
    assert (found["added"], found["removed"]) == ([{"css": ".now"}], [])
    assert "required: true" in found["yaml"]


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ((), "Saved pages need a value"),
        (("price",), "'price' is no example"),
        (("price=",), "The example for price is empty"),
        (("price:mony=5",), "Did you mean money?"),
        (("price:money=cheap",), "The example for price is no money"),
        (("price=5", "price=6"), "2 examples for price, but only 1"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(suggest, examples, message):
    ended = suggest([page("x")], *examples)
    assert ended.status == 2 and message in ended.err

"""`scrapegate new` against loopback sites, and then a run of the file as it was written."""

import json
import os
from base64 import b64encode

import pytest
import yaml

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.text import source_text
from tests.server import Reply

NAMES = [
    f"{colour} {thing}" for colour in ("Blue", "Red", "Green", "Grey") for thing in ("Mug", "Jug", "Pan")
]
PRICES = {name: f"{12 + 3 * number}.50" for number, name in enumerate(NAMES)}


def path_of(name):
    return f"/product/{name.lower().replace(' ', '-')}/"


def page(main, head=""):
    menu = '<nav><a href="/">Home</a> <a href="/shop/">Shop</a></nav>'
    return f'<html lang="en-GB"><head>{head}</head><body>{menu}<main>{main}</main></body></html>'


def cards(names):
    each = '<li class="product"><a href="{}"><h2>{}</h2></a><span class="price">£{}</span></li>'
    return f"<ul class='products'>{''.join(each.format(path_of(n), n, PRICES[n]) for n in names)}</ul>"


def sitemap(kind, urls):
    entry = "url" if kind == "urlset" else "sitemap"
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return Reply(f"<{kind}>{entries}</{kind}>", headers={"Content-Type": "application/xml"})


@pytest.fixture
def site(world, monkeypatch):
    """A shop's pages by path, and an empty folder."""
    world.path.unlink()
    world.path.parent.rmdir()
    monkeypatch.setattr(os, "environ", dict(os.environ))
    more = '<a rel="next" href="/shop/page/2/">Next</a>'
    pages = {
        "/": page("<h1>Welcome</h1>" + cards(NAMES[:4])),
        "/shop/": page(f"<h1>Shop</h1><p>12 results</p>{cards(NAMES[:6])}{more}"),
        "/shop/page/2/": page(f"<h1>Shop</h1><p>12 results</p>{cards(NAMES[6:])}"),
    }
    for number, (name, price) in enumerate(PRICES.items()):
        data = {"@type": "Product", "name": name, "offers": {"price": price, "priceCurrency": "GBP"}}
        pages[path_of(name)] = page(
            f'<h1>{name}</h1><p class="price">£{price}</p><dl><dt>Kiln</dt><dd>K{number}x7</dd></dl>',
            f'<script type="application/ld+json">{json.dumps(data)}</script>',
        )
    world.server.handler = lambda hit: pages.get(hit.target) or pages.get(hit.path)
    return pages


def new(world, path, *options, name="shop"):
    url = path if "://" in path else world.server.url + path
    return world.cli("new", name, url, "--requests-per-minute", 60000, *options)


def published(world):
    world.run(1)
    return {row["name"]: row["price"] for row in world.cli("export", "shop").json}


def files(world):
    return sorted(world.project.home.rglob("*"))


def test_the_unedited_file_publishes_and_its_fixtures_notice_a_broken_source(world, site):
    ended = new(world, "/shop/")
    assert ended.status == 0, ended.err
    assert "Found 12 items on 2 listing pages" in ended.out and "12.50 GBP" in ended.out
    assert "`scrapegate run shop`" in ended.out
    asked = world.server.paths()
    assert len(asked) == len(set(asked)) <= 12
    assert all("scrapegate" in hit.headers["User-Agent"] for hit in world.server.log)
    assert world.cli("fixture", "test").status == 0
    assert published(world) == PRICES

    text = world.path.read_text()
    assert "requests_per_minute: 60000" in text
    for setting, broken in {"paginate": "none", "detail_links": "h2", "items": ".gone"}.items():
        written = yaml.safe_load(text)
        written["listing"][setting] = broken
        world.path.write_text(yaml.safe_dump(written))
        assert world.cli("fixture", "test").status == 1, setting


def test_nothing_is_overwritten_and_a_bad_call_makes_no_request(world, site):
    (world.project.home / "fixtures" / "old_listing").mkdir(parents=True)
    world.path.parent.mkdir()
    world.path.write_text("mine")
    for name in ("shop", "SHOP", "old"):
        assert "Nothing is overwritten" in new(world, "/shop/", name=name).err
    assert "letters, digits" in new(world, "/shop/", name="../x").err
    assert "in full" in new(world, "ftp://me:hunter2@127.0.0.1/", name="other").err
    assert "above 0" in new(world, "/shop/", "--requests-per-minute", 0, name="other").err
    assert not world.server.log and world.path.read_text() == "mine"


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/product/red-mug/", "Give a page that lists many items"),
        ("/app", "JavaScript probably fills it"),
        ("/nowhere", "404 Not Found"),
        ("/private/", "robots.txt"),
        ("/refused", "does not get round a refusal"),
        ("/moved", "http://127.0.0.1:9/shop/ . If that is the site you want"),
    ],
)
def test_without_a_list_it_says_so_and_writes_nothing(world, site, path, advice):
    site["/app"] = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'
    site["/refused"] = Reply("No", 403)
    site["/moved"] = Reply("", 301, {"Location": "http://127.0.0.1:9/shop/"})
    world.server.robots = "User-agent: *\nDisallow: /private/"
    ended = new(world, path)
    assert ended.status == 1 and advice in ended.err
    assert not files(world) and "/private/" not in world.server.paths()


def test_a_home_page_leads_to_the_catalogue_and_a_dry_run_writes_nothing(world, site):
    (made,) = new(world, "/", "--dry-run", "--json").json
    assert yaml.safe_load(made["yaml"])["listing"]["url"] == f"{world.server.url}/shop/"
    assert made["items"] == 12 and "is a home page" in made["doubts"][0] and not files(world)


def test_dead_detail_pages_and_a_total_that_is_not_met_do_not_hold_the_tile(world, site):
    for name in NAMES[::3]:
        del site[path_of(name)]
    for path in ("/shop/", "/shop/page/2/"):
        site[path] = site[path].replace("12 results", "14 results")
    (made,) = new(world, "/shop/", "--json").json
    assert "Only the listing is read" in " ".join(made["doubts"]) and made["total"] is None
    assert published(world) == PRICES and world.source.key == ("url",)
    assert "  # detail_links: " in world.path.read_text()


@pytest.mark.slow
def test_the_examples_choose_among_a_sitemap_s_folders(world, site):
    posts = [f"/news/story-{number}/" for number in range(4)]
    site |= {path: page(f"<h1>Story {number}</h1>") for number, path in enumerate(posts)}
    paths = ["/", "/news/", *posts, *map(path_of, NAMES)]
    site["/sitemap.xml"] = sitemap("urlset", [world.server.url + path for path in paths])
    assert new(world, "/sitemap.xml", "--json", "--dry-run").json[0]["items"] == 12
    (made,) = new(world, "/sitemap.xml", "--json", "--dry-run", "-e", "headline=Story 2").json
    assert [row["headline"] for row in made["rows"]] == [f"Story {number}" for number in range(4)]
    assert "leaves out /product/" in made["doubts"][0]


@pytest.mark.parametrize(
    ("folders", "other"), [(["mugs", "jugs", "pans"], "/blog/{}"), (["all"], "/all/category/c{}/")]
)
def test_a_sitemap_s_products_may_share_no_folder_or_share_it_with_listings(world, site, folders, other):
    pages = {f"/{folders[n % len(folders)]}/{n}": site[path_of(name)] for n, name in enumerate(NAMES)}
    pages |= dict.fromkeys(["/", "/mugs", "/about", *map(other.format, range(5))], page("<h1>Words</h1>"))
    site |= pages | {"/sitemap.xml": sitemap("urlset", [world.server.url + path for path in pages])}
    assert new(world, "/sitemap.xml", "--json", "--dry-run").json[0]["items"] == 12


@pytest.mark.slow
def test_banners_among_the_cards_are_no_items(world, site):
    banner = '<li class="product"><h2>Spring sale</h2><span class="price">£5.00</span></li>'
    site["/shop/page/2/"] = site["/shop/page/2/"].replace("</ul>", f"{banner * 2}</ul>")
    assert new(world, "/shop/").status == 0
    assert published(world) == PRICES


@pytest.mark.slow
def test_cards_that_lead_to_other_hosts_are_read_on_the_listing(world, site):
    for path in map(path_of, NAMES[7:9]):
        site["/shop/page/2/"] = site["/shop/page/2/"].replace(path, f"http://127.0.0.1:9{path}")
    assert "Only the listing is read" in " ".join(new(world, "/shop/", "--json").json[0]["doubts"])
    assert published(world) == PRICES


@pytest.mark.parametrize("second", ["page/2/", "?after=x"])
@pytest.mark.slow
def test_a_dead_next_link_ends_the_list_and_the_file_says_so(world, site, second):
    first = site["/shop/"].replace("12 results", "Showing 1-6 of 60 results")
    site["/shop/"] = first.replace("page/2/", second)
    last = first.replace(cards(NAMES[:6]), cards(NAMES[6:])).replace("page/2", "page/3")
    site[f"/shop/{second}"] = last
    assert new(world, "/shop/").status == 0
    text = world.path.read_text()
    assert "  # total: " in text and "# - A next link is dead" in text
    assert ("page_number" if second == "page/2/" else "  # paginate: {next_link") in text
    assert published(world) == PRICES


@pytest.mark.slow
@pytest.mark.parametrize(("pages", "status"), [(14, 0), (40, 3)])
def test_a_dead_link_far_down_the_listing_is_mended_or_said_to_hold_it(world, site, pages, status):
    card = '<li class="product"><h2>Mug {0}x</h2><span class="price">£{0}.50</span></li>'
    for n in range(1, pages + 1):
        items = "".join(card.format(4 * n + each) for each in range(4))
        pager = f'<a rel="next" href="/all?page={n + 1}">Next</a> <a href="/all?page=60">60</a>'
        site[f"/all?page={n}" if n > 1 else "/start"] = page(
            f"<ul>{items}</ul><div class=pager>{pager}</div>"
        )
    ended = new(world, "/start", "--dry-run")
    assert ended.status == status and ("page_number" in ended.out) == (not status), ended.out


@pytest.mark.slow
@pytest.mark.parametrize("size", [20, 5])
def test_a_capped_listing_keeps_its_total_and_is_said_to_be_held(world, site, size):
    card = '<li class="product"><h2>Mug {0}x</h2><span class="price">£{0}.50</span></li>'
    last = 100 // size
    for n in range(1, last + 1):
        items = "".join(card.format(size * n + each) for each in range(size))
        pager = f'<a rel="next" href="/all?page={n + 1}">Next</a> <a href="/all?page={last}">{last}</a>'
        site[f"/all?page={n}" if n > 1 else "/start"] = page(
            f"<p>1-{size} of 950</p><ul>{items}</ul><div class=pager>{pager * (n < last)}</div>"
        )
    assert new(world, "/start").status == 3 and world.source.listing.total


@pytest.mark.slow
def test_a_hole_in_the_list_is_not_taken_for_its_end(world, site):
    more = '<a rel="next" href="../3/">Next</a></main>'
    site["/shop/page/2/"] = page(cards(NAMES[6:9])).replace("</main>", more)
    site["/shop/page/4/"] = page(cards(NAMES[9:]))
    site["/shop/"] = site["/shop/"].replace(cards(NAMES[:6]), cards(NAMES[:3])).replace("12 results", "")
    ended = new(world, "/shop/", "--dry-run")
    assert ended.status == 3 and "  paginate: {next_link" in ended.out


@pytest.mark.slow
def test_a_draft_that_will_be_held_says_so_and_ends_with_status_3(world, site):
    more = '<a rel="next" href="../3/">Next</a></main>'
    site |= {"/shop/page/2/": site["/shop/page/2/"].replace("</main>", more), "/shop/page/3/": Reply("", 501)}
    for path in ("/shop/", "/shop/page/2/"):
        site[path] = site[path].replace("12 results", "Showing 1-6 of 60 results")
    ended = new(world, "/shop/")
    assert ended.status == 3 and "publish nothing" in ended.out and "Next:" not in ended.out
    assert "# - A run will probably be held" in world.path.read_text() and world.source.listing.total


@pytest.mark.slow
def test_an_outage_takes_nothing_out_of_the_file(world, site, monkeypatch):
    monkeypatch.setattr("scrapegate.resources.http.retries.FIRST_BACKOFF_SECONDS", 0)
    whole, down = dict(site), Reply("", 503)
    for start, paths in [("/shop/", ["/shop/page/2/"]), ("/", ["/shop/"]), ("/shop/", map(path_of, NAMES))]:
        site |= whole | dict.fromkeys(paths, down)
        ended = new(world, start)
        assert ended.status == 1 and "try again later" in ended.err and not files(world)
    site |= whole | dict.fromkeys(map(path_of, NAMES[::4]), down)
    assert new(world, "/shop/").status == 3 and world.source.listing.detail_links


@pytest.mark.slow
def test_it_goes_through_the_proxy_and_follows_a_redirect_to_www(world, site):
    os.environ["HTTP_PROXY"] = world.server.url
    world.server.handler = lambda hit: (
        site.get(hit.path)
        if hit.headers["Host"] == "www.shop.example"
        else Reply("", 301, {"Location": f"http://www.shop.example{hit.path}"})
    )
    assert new(world, "http://shop.example/shop/").status == 0
    assert world.source.listing.url == "http://www.shop.example/shop/"
    assert published(world) == PRICES


@pytest.mark.slow
def test_an_example_may_be_of_any_item_and_one_of_none_is_refused(world, site):
    ended = new(world, "/shop/", "-e", "oven=Z99y")
    assert ended.status == 2 and "Z99y" in ended.err and not files(world)
    for number in (5, 10):
        (made,) = new(world, "/shop/", "-e", f"oven=K{number}x7", "--json", "--dry-run").json
        assert made["rows"][0]["oven"] == "K0x7"


@pytest.mark.parametrize(
    "names",
    [
        ["post-sitemap.xml", "product_cat-sitemap.xml", "product-sitemap.xml", "product-sitemap2.xml"],
        [
            f"wp-sitemap-{each}.xml"
            for each in ("posts-post-1", "taxonomies-product_cat-1", "posts-product-1", "posts-product-2")
        ],
        [
            "sitemap_blogs_1.xml",
            "fr/sitemap_products_1.xml",
            "sitemap_products_1.xml?from=1&amp;to=6",
            "sitemap_products_2.xml",
        ],
    ],
    ids=["yoast", "wordpress", "shopify"],
)
@pytest.mark.slow
def test_a_sitemap_gives_its_products_only(world, site, names):
    url = world.server.url
    others = [f"/blog/{number}/" for number in range(30)]
    parts = [
        others,
        [f"/fr{path_of(each)}" for each in NAMES],
        ["/", "/shop/", *map(path_of, NAMES[:6])],
        map(path_of, NAMES[6:]),
    ]
    for name, paths in zip(names, parts, strict=True):
        site["/" + name.partition("?")[0]] = sitemap("urlset", [url + path for path in paths])
    site["/sitemap.xml"] = sitemap("sitemapindex", [f"{url}/{name}" for name in names])
    world.server.robots = f"Sitemap: {url}/sitemap.xml"
    ended = new(world, "/robots.txt")
    assert ended.status == 0, ended.err
    assert world.cli("fixture", "test").status == 0
    assert published(world) == PRICES
    assert not [path for path in world.server.paths() if path.startswith(("/blog", "/fr"))]


def test_credentials_and_braces_in_the_url_stay_out_of_the_file(world, site):
    key, login = "9f8e7d6c5b4a3f2e", b64encode(b"ann:hunter2-pw").decode()
    items = [{"name": name, "price": price, "note": f"{key} {name}"} for name, price in PRICES.items()]
    world.server.handler = lambda hit: (
        {"items": items}
        if hit.query.get("api_key") == key and hit.headers["Authorization"] == f"Basic {login}"
        else Reply("", 401)
    )
    ended = new(world, f"http://ann:hunter2-pw@{world.server.host}/api?q={{day}}${{HOME}}&api_key={key}")
    assert ended.status == 0, ended.err
    assert "SHOP_API_KEY" in ended.out and "SHOP_BASIC_AUTH" in ended.out
    everything = ended.out + "".join(each.read_text() for each in files(world) if each.is_file())
    assert not any(secret in everything for secret in (key, "hunter2", login))
    assert published(world) == PRICES
    assert {hit.query["q"] for hit in world.server.hits()} == {"{day}${HOME}"}


def test_page_text_stays_inside_its_value_and_its_comment():
    text = "a: b # c\n\u2028hooks: {x}\x1b'\"" * 4
    settings = {"fields": {"no": {"anchors": [{"label": text}, {"label": "~"}]}}}
    written = source_text(Draft(settings, {("fields", "no"): text}, [text], {("fields", "x"): [text]}))
    assert yaml.safe_load(written) == settings and written.replace("\n", "").isprintable()

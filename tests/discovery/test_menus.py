"""What a day's menu does to the list of tiles."""

import re

import pytest

from scrapegate.errors import SourceConfigError
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.discover import discover_tiles, unknown_tiles
from scrapegate.source import placeholders
from tests.discovery.site import discovering, menu
from tests.server import Reply, Server


def discover(world):
    """The paths of the linked tiles by name, the names of the vanished ones, and the problems."""
    with SourceContext(world.project, world.source, world.project.store) as work:
        discover_tiles(work, world.today)
    source = world.source
    vanished = sorted(filter(source.tile_list.vanished_on, source.tiles))
    paths = {name: tile.values["url"].removeprefix(world.server.url) for name, tile in source.tiles.items()}
    linked = {name: path for name, path in paths.items() if name not in vanished}
    return linked, vanished, " ".join(source.tile_list.problems)


FLAT = {"boots": "/c/boots", "hats": "/c/hats"}
NESTED = {"boots": "/men/boots", "hats": "/women/hats", "socks": "/socks"}


@pytest.fixture
def nested(world):
    world.write(discovering("[nav a, aside a]"))
    world.shop.link("/men", "/women", "/socks")
    world.shop.pages["/men"] = menu("/", "/men", "/women", "/men/boots", tag="aside")
    world.shop.pages["/women"] = menu("/women/hats", "/men/boots", tag="aside")
    assert discover(world) == (NESTED, [], "")
    return world


def test_links_that_lead_to_no_other_page_of_the_site_are_no_tiles(world):
    others = "#", "/", "/index.html", "javascript:void(0)", "mailto:a@b.example", "http://127.0.0.1:1/c/caps"
    world.shop.link("/c/boots", "/c/boots/#top", "c/hats?utm_source=menu", *others)
    assert discover(world) == (FLAT, [], "")
    assert world.server.paths() == ["/"]


@pytest.mark.parametrize(
    ("links", "page"),
    [
        ("'//li/@data-url'", '<li data-url="/c/boots">'),
        ("'$.categories[*].url'", {"categories": [{"url": "/c/boots"}]}),
    ],
)
def test_links_may_be_xpath_or_a_json_path(world, links, page):
    world.write(discovering(links))
    world.shop.pages["/"] = page
    assert discover(world) == ({"boots": "/c/boots"}, [], "")


@pytest.mark.parametrize(
    ("third", "said"), [(menu("/c/hats"), ""), (None, ""), (Reply("No", 500), "page/3 was not read")]
)
def test_a_menu_goes_on_over_its_next_pages(world, third, said):
    for number, page in enumerate([menu("/c/boots"), menu("/c/hats"), menu("/c/socks")], 1):
        path = f"/page/{number}" if number > 1 else "/"
        world.shop.pages[path] = f"{page}<a rel=next href=/page/{number + 1}>More</a>"
    assert set(discover(world)[0]) == {"boots", "hats", "socks"}
    world.shop.pages["/page/3"] = third + "<a href=/page/4>4</a>" if isinstance(third, str) else third
    world.server.log.clear()
    _, vanished, problems = discover(world)
    assert vanished == ([] if said else ["socks"]) and said in problems and bool(problems) == bool(said)
    assert "/page/4" not in world.server.paths()


def test_settings_for_a_tile_that_the_site_never_had_are_warned_of(world):
    world.edit("listing:", "  hat: {checks: {max_row_loss: 0.5}}\nlisting:")
    world.edit("key:", "mutes: [{check: volume, tile: boots, reason: New, until: 2026-12-01}]\nkey:")
    discover(world)
    (warning,) = unknown_tiles(world.source)
    assert "a tile 'hat', which has not been discovered. Did you mean hats?" in warning


def test_a_tile_may_be_called_discover(world):
    world.write(re.sub("discover: .*", "discover: {id: boots}", discovering()).replace("{url}", "URL/c/{id}"))
    assert list(world.source.tiles) == ["discover"]


def test_an_archive_whose_urls_had_two_question_marks_is_still_read(world, monkeypatch):
    world.shop.link("/c/boots?id=5")
    world.edit('"{url}"', '"{url}?size=9"')
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(placeholders, "with_query", lambda url, pairs: "?".join([url, *pairs]))
        world.run(1)
    assert "/c/boots?id=5?size=9" in world.server.paths()
    world.edit("{css: h1}", "{css: main h1}")
    assert world.reparse(1)[0].published


def test_a_name_stays_with_its_page(world):
    discover(world)
    world.shop.link("/sale/boots", "/c/hats/", "/c/boots")
    assert discover(world)[0] == {"boots": "/c/boots", "hats": "/c/hats/", "sale-boots": "/sale/boots"}
    world.shop.link("/kids/boots", "/c/hats", "/sale/boots")
    linked, vanished, _ = discover(world)
    assert (linked["kids-boots"], vanished) == ("/kids/boots", ["boots"])


def test_a_tile_follows_its_page_where_the_old_url_redirects_to_a_namesake(world):
    discover(world)
    world.shop.link("/shop/boots", "/c/hats")
    world.shop.pages["/c/boots"] = Reply("", 301, {"Location": "/shop/boots"})
    assert discover(world) == ({"boots": "/shop/boots", "hats": "/c/hats"}, [], "")


def test_tiles_follow_a_site_to_another_host(world):
    discover(world)
    with Server(world.shop) as moved:
        world.edit(world.server.url, moved.url)
        assert discover(world) == ({name: moved.url + path for name, path in FLAT.items()}, [], "")


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (Reply("No", 403), "was not read (blocked"),
        (None, "was not read (gone"),
        (menu("/c/boots", tag="div"), "`nav a` finds no link"),
        (menu("http://127.0.0.1:1/c/boots"), "`http.hosts` lacks the host of 1 link"),
        (menu(*(f"/p/{n}" for n in range(101))), "101 new tiles beside the 2 known, and none was added"),
    ],
)
def test_a_start_page_that_cannot_be_believed_changes_no_tile(world, page, said):
    discover(world)
    world.shop.pages["/"] = page
    linked, vanished, problems = discover(world)
    assert (linked, vanished) == (FLAT, []) and said in problems


def test_max_tiles_lets_many_in_at_once_and_no_more(world):
    discover(world)
    world.shop.link(*FLAT.values(), *(f"/c/{n}" for n in range(150)))
    world.write(discovering(more=", max_tiles: 151"))
    assert "`max_tiles` is 151" in discover(world)[2]
    world.write(discovering(more=", max_tiles: 152"))
    assert len(discover(world)[0]) == 152


def test_a_branch_that_fails_keeps_its_tiles_while_the_others_change(nested):
    nested.shop.pages["/women"] = None
    nested.shop.pages["/men"] = menu("/men/caps", tag="aside")
    linked, vanished, problems = discover(nested)
    assert (set(linked), vanished) == ({"hats", "socks", "caps"}, ["boots"])
    assert "/women was not read" in problems


def test_a_level_whose_selector_broke_changes_no_tile(nested):
    for path in ("/men", "/women"):
        nested.shop.pages[path] = nested.shop.pages[path].replace("aside", "div")
    linked, vanished, problems = discover(nested)
    assert (linked, vanished) == (NESTED, []) and "`aside a` no longer finds a link" in problems


def test_a_branch_that_loses_its_links_is_a_tile_only_once_its_tiles_are_gone(nested):
    nested.shop.pages["/women"] = "<p>All our hats</p>"
    assert discover(nested) == ({"boots": "/men/boots", "socks": "/socks"}, ["hats"], "")
    nested.shop.pages["/women/hats"] = None
    assert discover(nested) == ({"boots": "/men/boots", "socks": "/socks", "women": "/women"}, ["hats"], "")


def test_a_menu_that_is_on_every_page_hides_no_branch_without_links(world):
    world.write(discovering("[nav a, aside a]"))
    world.shop.link("/men", "/sale", "/men/caps")
    for path in ("/men", "/sale", "/men/caps"):
        world.shop.pages[path] = menu("/men/boots", "/men/caps", "/c/hats", tag="aside")
    assert set(discover(world)[0]) == {"sale", "caps", "boots", "hats"}


def test_a_categorys_key_is_sent_as_the_site_wrote_it(world):
    world.shop.link("/c/boots?key=9f8e7d6c5b")
    assert world.run(1)["boots"].published and world.reparse(1)[0].published
    assert world.server.log[2].target == "/c/boots?key=9f8e7d6c5b"


def test_a_tile_that_gains_links_gives_way_to_them(nested):
    nested.shop.pages["/socks"] = menu("/socks/wool", tag="aside")
    linked, vanished, _ = discover(nested)
    assert (linked["wool"], vanished) == ("/socks/wool", ["socks"])


def test_a_link_to_another_allowed_host_is_sent_no_credential(world, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2hunter2")
    with Server(world.shop) as other:
        http = f'http: {{hosts: ["{other.host}"], headers: {{Authorization: "Bearer ${{TOKEN}}"}}}}\n'
        world.write(discovering() + http)
        world.shop.link(f"{other.url}/c/boots")
        assert world.run(1)["boots"].published
        assert not any("Authorization" in hit.headers for hit in other.log)


def test_a_key_in_the_start_url_is_sent_and_not_stored(world):
    world.edit('/", links', '/?api_key=9f8e7d6c5b4a", links')
    world.shop.link("/c/boots?api_key=9f8e7d6c5b4a")
    assert world.run(1)["boots"].published
    assert [hit.query for hit in world.server.log[1:3]] == [{"api_key": "9f8e7d6c5b4a"}] * 2
    exported = world.cli(
        "export", "shop", "--format", "warc", "--output", path := world.project.home / "a.warc"
    )
    assert exported.status == 0
    assert "9f8e7d6c5b4a" not in repr((world.source.tile_list, path.read_bytes()))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (", links:", ", lnks:", r"tiles.discover.lnks: this is no setting here. Did you mean links"),
        ("nav a", "'nav >> a['", r"tiles.discover.links"),
        ('{url: "http://', '{url: "', r"tiles.discover.url: write it in full"),
        ('"{url}"', '"https://shop.example/all"', r"uses neither \{url\} nor \{tile\}"),
        ('"{url}"', '"{url}/{size}"', r"it uses \{size\}"),
        ("listing:", "  boots: {category: boots}\nlisting:", r"tiles.boots.category: this is no setting"),
    ],
)
def test_mistakes_are_named(world, old, new, said):
    world.edit(old, new)
    with pytest.raises(SourceConfigError, match=said):
        world.project.source("shop")

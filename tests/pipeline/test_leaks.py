"""A credential that is written out reaches the site and nothing else. Ordinary values are never masked."""

import gzip
import io
import json
import re
from urllib.parse import quote

import duckdb
import pyarrow.parquet as pq
import pytest
import zstandard

from scrapegate.crawl import stored_plan
from scrapegate.resources.archive import Archive
from scrapegate.resources.store import tables
from scrapegate.source.definition import Source
from tests.pipeline.harness import day
from tests.server import Reply

KEY, NEW_KEY = "Zq81xv7Tk2/Lm44+w==", "Yp55nb3Rd8Hs66c"
# What every spelling of either key holds.
TRACE = re.compile(rb"Zq81xv7Tk2|Yp55nb3Rd8")
SETTINGS = {
    "start_date": "2026-11-01",
    "politeness": {"requests_per_minute": 6_000_000},
    "key": "link",
    "fields": {
        "link": {"type": "url", "anchors": [{"json": "link"}]},
        "name": {"anchors": [{"json": "name"}]},
        "note": {"anchors": [{"json": "note"}]},
    },
}
PAGES = {"items": "items", "paginate": {"next_link": "next"}}
LOOKALIKES = "key=boots&sort_key=price_asc&keyword=secret&page_token=CiAKGjBpNDd2Nmp2Zml2"
IN_URL = {"listing": PAGES | {"url": f"URL/old?api_key={quote(KEY, safe='')}&{LOOKALIKES}"}}


class Api:
    """Refuses a request without `key`, and repeats it in a redirect, a header, links and a text."""

    def __init__(self, key=KEY):
        self.key = key

    def __call__(self, hit):
        escaped = quote(self.key, safe="")
        if hit.path == "/robots.txt":
            return ""
        if not any(each in f"{hit.target}{hit.body}{hit.headers}" for each in (self.key, escaped)):
            return Reply("", 401)
        if hit.path == "/old":
            return Reply("", 302, {"Location": hit.target.replace("/old", "/items")})
        page = int(hit.query.get("page", 1))
        items = [
            {"link": f"/p/{n}?api_key={escaped}&key=boots", "name": f"Boot {n}", "note": f"For {self.key}"}
            for n in range(3 * page, 3 * page + 3)
        ]
        following = f"/items?page=2&api_key={escaped}" if page == 1 else None
        return Reply({"items": items, "next": following}, headers={"X-Request": hit.target})


def contents(path):
    """A file's bytes, and what they hold once unpacked."""
    data = path.read_bytes()
    if path.suffix == ".parquet":
        return repr(pq.read_table(path).to_pylist()).encode()
    if path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as connection:
            names = connection.execute("SHOW TABLES").fetchall()
            return data + repr([connection.execute(f"FROM {name}").fetchall() for (name,) in names]).encode()
    if path.suffix == ".zst":
        return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True).read()
    return gzip.decompress(data) if path.suffix == ".gz" else data


def leaking(world, *folders):
    home = world.project.home
    files = [path for folder in folders for path in (home / folder).rglob("*") if path.is_file()]
    assert files
    return [str(path.relative_to(home)) for path in files if TRACE.search(contents(path))]


def archived_bodies(world):
    archive = Archive(world.project.store, "shop")
    entries = archive.entries(archive.attempts("all", day(1))[-1])
    return b"".join(archive.body(each.response.body) for each in entries if each.response)


def shown_by_commands(world, key):
    out = world.project.home / "exports"
    commands = [
        *(("export", "shop", "-o", out / f"a.{kind}") for kind in ("csv", "parquet", "warc.gz")),
        ("report", "-o", out / "report.html"),
        ("explain", "shop", key, "--json"),
        ("sql", "shop", "FROM evidence_history", "--json"),
        ("status", "--json"),
        ("fixture", "add", "shop", "--key", key, "--name", "kept"),
    ]
    ended = [world.cli(*command) for command in commands]
    assert [each.status for each in ended] == [0] * len(commands), ended
    return repr(ended).encode()


def expected_rows(world):
    return [(f"{world.server.url}/p/{n}?key=boots", f"Boot {n}", None, "malformed") for n in range(3, 9)]


def rows(world):
    return world.sql("SELECT link, name, note, note_status FROM records ORDER BY name")


def test_a_key_in_the_url_reaches_no_byte_of_the_project_and_can_be_rotated(world):
    world.server.handler = api = Api()
    world.write(json.dumps(SETTINGS | IN_URL))
    ran = world.cli("run")
    assert ran.status == 0 and rows(world) == expected_rows(world)
    assert world.server.hits()[0].target == f"/old?api_key={quote(KEY, safe='')}&{LOOKALIKES}"
    assert (f"{world.server.url}/old?api_key=__secret_api_key__&{LOOKALIKES}",) in world.sql(
        "SELECT _url FROM records"
    )
    assert not TRACE.search(
        repr(ran).encode() + shown_by_commands(world, rows(world)[0][0]) + archived_bodies(world)
    )

    definition, api.key = world.source.definition, NEW_KEY
    assert world.run(2)["all"].held
    world.edit(quote(KEY, safe=""), NEW_KEY)
    assert world.source.definition == definition
    assert world.run(3)["all"].published and world.reparse(1)[0].published
    assert rows(world) == expected_rows(world)
    assert world.sql("SELECT count(*) FROM changes WHERE day > '2026-11-01'") == [(0,)]
    assert leaking(world, "data", "published", "exports", "fixtures") == []


@pytest.mark.parametrize(
    "settings",
    [
        {"listing": PAGES | {"url": "URL/items?api_key={k}"}, "tiles": {"all": {"k": KEY}}},
        {"listing": PAGES | {"url": "{start}"}, "tiles": {"all": {"start": f"URL/items?token={KEY}"}}},
        {"listing": PAGES | {"urls": "urls.txt"}},
        {"listing": PAGES | {"url": "URL/items", "json": {"auth": {"apiKey": KEY}}}},
        {
            "listing": PAGES
            | {"url": "URL/items", "json": {"query": f'{{ items(key: "{KEY}") {{ id name }} }}'}}
        },
        {"listing": PAGES | {"url": "URL/items", "form": {"client_secret": KEY}}},
        {"listing": PAGES | {"url": "URL/items"}, "http": {"headers": {"Cookie": f"a=1; li_at={KEY}"}}},
    ],
    ids=["tile", "tile's URL", "list", "json", "graphql", "form", "cookie"],
)
def test_a_key_is_masked_wherever_it_is_written(world, settings):
    world.server.handler = Api()
    world.write(json.dumps(SETTINGS | settings))
    world.path.with_name("urls.txt").write_text(f"{world.server.url}/items?access_token={KEY}")
    assert world.run(1)["all"].published and rows(world) == expected_rows(world)
    assert leaking(world, "data", "published") == [] and not TRACE.search(archived_bodies(world))


def test_an_archive_with_the_key_in_plain_text_is_reparsed_without_it(world, monkeypatch):
    world.server.handler = Api()
    world.write(
        json.dumps(SETTINGS | IN_URL | {"key": "name", "fields": {"name": SETTINGS["fields"]["name"]}})
    )
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(Source, "with_masks", lambda source: source)
        earlier_version.setattr(stored_plan.Credentials, "in_section", lambda _, section: section)
        earlier_version.setattr(tables, "_MASKED_MARK", b"earlier")
        world.run(1)
    assert any(name.endswith(".parquet") for name in leaking(world, "data"))
    assert world.sql("SELECT count(*) FROM records") == [(6,)] and leaking(world, "published") == []

    world.write(json.dumps(SETTINGS | IN_URL | {"key": "name"}).replace(quote(KEY, safe=""), NEW_KEY))
    world.server.log.clear()
    assert world.reparse(1)[0].published and world.server.log == []
    assert rows(world) == expected_rows(world)
    assert not TRACE.search(shown_by_commands(world, "Boot 3"))
    assert leaking(world, "published", "exports", "fixtures") == []


def test_another_crawlers_pages_are_imported_without_their_key(world, monkeypatch, tmp_path):
    world.server.handler = Api()
    world.write(json.dumps(SETTINGS | IN_URL))
    world.run(1)
    warc = tmp_path / "theirs.warc"
    world.cli("export", "shop", "-o", warc)
    # As long as the mask, so that the records' lengths hold.
    warc.write_bytes(warc.read_bytes().replace(b"__secret_api_key__", NEW_KEY.ljust(18, "x").encode()))
    world.path.rename(world.path.with_name("other.yaml"))
    assert world.cli("import", "other", warc).status == 0
    assert world.cli("export", "other", "-o", warc).status == 0
    assert not TRACE.search(warc.read_bytes()) and b"page=2&api_key=__secret_api_key__" in warc.read_bytes()


def test_a_consent_cookie_changes_no_value_and_an_earlier_mask_is_no_value(world):
    world.edit("key: sku", "key: sku\nhttp: {cookies: {cookie_consent: essential}}")
    world.shop.stock["boots"] = {
        "B0": ("Lavender essential oil", "9.50"),
        "B1": ("Lavender __secret_cookie_consent__ oil", "9.50"),
    }
    world.run(1)
    assert world.sql("SELECT name, name_status FROM records WHERE _tile = 'boots' ORDER BY sku") == [
        ("Lavender essential oil", "found"),
        (None, "malformed"),
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"tiles": [f"URL/items?api_key={NEW_KEY}"], "listing": {"url": "{tile}"}},
        {"tiles": {"a": {"b": f"http://me:{NEW_KEY}@127.0.0.1"}}, "listing": {"url": "URL/"}},
        {"listing": {"url": f"http://me:{NEW_KEY}@127.0.0.1/"}},
        {"listing": {"url": f"127.0.0.1/?api_key={NEW_KEY}"}},
        {"tiles": {"a": f"URL/?api_key={NEW_KEY}"}},
    ],
)
def test_a_mistake_in_the_source_file_does_not_quote_the_key(world, settings):
    world.write(json.dumps(SETTINGS | settings))
    ended = world.cli("status", "shop")
    assert ended.status == 2 and "shop.yaml" in ended.err and NEW_KEY not in ended.err

"""Ten days of a trade shop with a login, nested categories that change and variants, behind a proxy."""

import secrets
from decimal import Decimal
from urllib.parse import parse_qsl

import pytest
import zstandard

from tests.pipeline.harness import open_world
from tests.proxy import Proxy
from tests.server import Reply

PASSWORD = "c0rrect h&rse"
SOURCE = """\
start_date: 2026-11-01
locale: en_GB
politeness: {requests_per_minute: 6000000, concurrency: 4}
http:
  proxy: PROXY
  login: {url: "http://shop.example/login", form: {email: buyer@example.org, password: "${PASSWORD}"}}
tiles:
  discover: {url: "http://shop.example/", links: ['nav.departments a', 'nav.categories a']}
listing:
  url: "{url}"
  paginate: {next_link: 'a[rel="next"]'}
  total: [{pattern: '(\\d+) products'}]
  detail_links: 'a[href*="/p/"]'
  detail_items: li.variant
key: [_url, size]
fields:
  name: {type: text, scope: page, anchors: [{css: h1}]}
  size: {type: text, anchors: [{css: .size}]}
  price: {type: money, required: true, anchors: [{css: .price}]}
  list_price: {type: money, scope: page, anchors: [{label: List price}]}
  saving: {type: money, sql: list_price - price}
where: size <> 'Sample'
rules: {below_list: price <= list_price}
"""
LOGIN_PAGE = """<form action="/search"><input name="q"></form>
<form method="post" action="/session"><input type="hidden" name="csrf" value="{}">
<input name="email"><input type="password" name="password"><button>Log in</button></form>"""


class TradeShop:
    def __init__(self):
        self.departments = {"footwear": ["boots", "sandals"], "outdoor": ["tents"]}
        # By product and size.
        self.prices = {}
        for category in ("boots", "sandals", "tents"):
            self.stock(category)
        self.tokens, self.sessions, self.issued = set(), {}, []
        self.requests_a_session, self.variant_class = 1_000, {}

    def stock(self, category):
        for n in range(10):
            sizes = ["S", "M", "L", "Sample"][: 2 + n % 3]
            self.prices[f"{category}-{n}"] = {size: Decimal(20 + 4 * n + at) for at, size in enumerate(sizes)}

    def truth(self):
        listed = {each for categories in self.departments.values() for each in categories}
        return sorted(
            (product, size, price, 90 - price)
            for product, sizes in self.prices.items()
            for size, price in sizes.items()
            if size != "Sample" and product.partition("-")[0] in listed
        )

    def __call__(self, hit):
        if hit.path == "/login":
            self.tokens.add(token := secrets.token_hex(8))
            return LOGIN_PAGE.format(token)
        if hit.path == "/session":
            form = dict(parse_qsl(hit.body.decode()))
            if form.get("csrf") not in self.tokens or form.get("password") != PASSWORD:
                return LOGIN_PAGE.format("")
            self.issued.append(session := secrets.token_hex(16))
            self.sessions[session] = self.requests_a_session
            return Reply(status=303, headers={"Location": "/", "Set-Cookie": f"sid={session}; Path=/"})
        session = hit.headers.get("Cookie", "").removeprefix("sid=")
        if self.sessions.get(session, 0) <= 0:
            return Reply(status=302, headers={"Location": "/login"})
        self.sessions[session] -= 1
        body = self._page(hit.path.strip("/").split("/"), int(hit.query.get("page", 1)))
        return body and f"<html><body><header>Trade account</header><main>{body}</main></body></html>"

    def _page(self, path, page):
        def links(kind, paths):
            return (
                f'<nav class="{kind}">'
                + "".join(f'<a href="/{each}">{each}</a>' for each in paths)
                + "</nav>"
            )

        match path:
            case [""]:
                return links("departments", (f"c/{each}/" for each in self.departments))
            case ["c", department]:
                return links(
                    "categories", (f"c/{department}/{each}/" for each in self.departments[department])
                )
            case ["c", department, category] if category in self.departments[department]:
                products = [f"p/{each}" for each in self.prices if each.startswith(category)]
                more = f'<a rel="next" href="?page={page + 1}">Next</a>' if page * 6 < len(products) else ""
                return f"<p>{len(products)} products</p>{links('products', products[page * 6 - 6 : page * 6])}{more}"
            case ["p", product] if product in self.prices:
                kind = self.variant_class.get(product.partition("-")[0], "variant")
                variants = "".join(
                    f'<li class="{kind}"><b class="size">{size}</b> <i class="price">£{price}.00</i></li>'
                    for size, price in self.prices[product].items()
                )
                return f"<h1>{product}</h1><dl><dt>List price</dt><dd>£90.00</dd></dl><ul>{variants}</ul>"
        return None


def stored_bytes(world):
    """Every file of the project and every archived page, unpacked."""
    for path in world.project.home.rglob("*"):
        if path.is_file():
            yield (data := path.read_bytes())
            if path.suffix == ".zst":
                yield zstandard.ZstdDecompressor().decompressobj().decompress(data)
    warc = world.project.home.parent / "shop.warc"
    assert world.cli("export", "shop", "--format", "warc", "--output", warc).status == 0
    yield warc.read_bytes()


@pytest.mark.slow
def test_ten_days_with_a_fault_and_a_reparse(tmp_path, monkeypatch, capfd):
    shop = TradeShop()
    with (
        open_world(tmp_path / "home", monkeypatch, capfd, shop) as world,
        Proxy({"shop.example": world.server}) as proxy,
    ):
        world.write(SOURCE.replace("PROXY", proxy.url))
        monkeypatch.setenv("PASSWORD", PASSWORD)

        def live(number, status=0):
            world.go_to(number)
            shop.prices[f"boots-{number - 1}"]["S"] -= 1
            ended = world.cli("run")
            assert ended.status == status, ended.out + ended.err
            return ended

        def published():
            return world.sql("SELECT name, size, price, saving FROM records ORDER BY ALL", fresh=False)

        def verdicts():
            return {each["tile"]: each["verdict"] for each in world.cli("status", "--json").json}

        for number in (1, 2, 3):
            live(number)
            assert published() == shop.truth()
        assert len(shop.issued) == 3

        # A new category joins, and sessions now expire in the middle of a crawl.
        shop.departments["outdoor"].append("stoves")
        shop.stock("stoves")
        shop.requests_a_session = 40
        live(4)
        assert published() == shop.truth()
        assert len(shop.issued) == 5

        # One variant is sold out, and another costs more than its list price.
        del shop.prices["sandals-1"]["L"]
        shop.prices["sandals-2"]["M"] = Decimal(95)
        live(5)
        assert world.sql("SELECT reason FROM quarantine") == [("below_list",)]
        ((removed,),) = world.sql("SELECT key FROM changes WHERE event = 'removed'")
        assert "/p/sandals-1" in removed and '"L"' in removed
        shop.prices["sandals-2"]["M"] = Decimal(29)

        # The fault: the tents' variants get another class, and a price changes meanwhile.
        tents = [each for each in shop.truth() if each[0].startswith("tents")]
        shop.variant_class["tents"] = "option"
        shop.prices["tents-0"]["M"] = Decimal(19)
        for number in (6, 7):
            live(number, status=3)
            assert verdicts() == dict.fromkeys(["boots", "sandals", "stoves"], "published") | {
                "tents": "held"
            }
            assert published() == [each for each in shop.truth() if not each[0].startswith("tents")] + tents

        requests = len(proxy.log)
        monkeypatch.delenv("PASSWORD")
        world.edit("li.variant", "li.variant, li.option")
        assert world.cli("reparse", "shop").status == 0
        assert (published(), len(proxy.log)) == (shop.truth(), requests)
        cut = "SELECT day::VARCHAR FROM changes WHERE tile = 'tents' AND field = 'price'"
        assert world.sql(cut) == [("2026-11-06",)]
        monkeypatch.setenv("PASSWORD", PASSWORD)

        # A category vanishes. Its rows stay until a person retires it.
        shop.departments["footwear"].remove("sandals")
        assert "sandals" in live(8, status=3).out
        assert any(name.startswith("sandals") for name, *_ in published())
        assert world.cli("retire", "shop", "sandals", "--reason", "No longer sold").status == 0
        for number in (9, 10):
            live(number)
            assert published() == shop.truth()

        assert len(proxy.log) == len(world.server.log)
        for data in stored_bytes(world):
            assert not any(each.encode() in data for each in ("c0rrect", *shop.issued))

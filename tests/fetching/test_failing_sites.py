"""Sites that stall, send huge headers or have a bad certificate."""

import ssl
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from scrapegate.checks.judging.reasons import reason
from scrapegate.resources.http.stalls import Stalls
from scrapegate.source.fetching import Http
from tests.fetching.harness import endings
from tests.pipeline.harness import SOURCE
from tests.server import Reply, Server

pytestmark = pytest.mark.usefixtures("quick_backoff")
STALL = Reply("<h1>Boots</h1>", stall_after=3)


def test_detail_pages_that_stall_end_the_crawl_and_each_later_tile_sooner(world, monkeypatch):
    monkeypatch.setattr("scrapegate.resources.http.stalls.MAX_WASTED_TIMEOUTS", 8)
    monkeypatch.setattr("scrapegate.resources.http.stalls.MIN_BODY_SECONDS", 0.05)
    monkeypatch.setattr("scrapegate.resources.http.stalls._RECOVERED_TIMEOUTS", 7)
    links = "".join(f'<a href="/p/X/{n}">{n}</a>' for n in range(500))
    world.server.handler = lambda hit: STALL if "/p/" in hit.path else links.replace("X", hit.path[3:])
    world.write(SOURCE + "http: {timeout_seconds: 0.5, retries: 1}")
    for result in world.run(1).values():
        assert result.held
        assert "500 of 500 detail pages did not arrive" in result.judged.manifest.crawl.reason
        assert "http.timeout_seconds" in result.judged.manifest.crawl.reason
    assert len(world.server.hits()) < 40


@pytest.mark.parametrize(("every", "exceeded"), [(1, True), (2, True), (10, True), (20, False), (100, False)])
def test_only_more_stalls_than_a_tile_may_lose_exceed_the_limit(every, exceeded):
    stalls, seen = Stalls(Http()), set()
    for page in range(5000):
        # A page that is slow and arrives is no stall.
        stalls.count(*((True, 245) if page % every == 0 else (False, 59)))
        seen.add(stalls.exceeded)
    assert (True in seen) == exceeded


@pytest.mark.parametrize(("slowest", "wait"), [(0.1, 5), (8, 24), (45, 60)])
def test_bodies_get_less_time_only_while_the_site_stalls(slowest, wait):
    stalls, waits = Stalls(Http()), []
    for timed_out in [False, True, True, False]:
        stalls.count_body(timed_out, 60 if timed_out else slowest)
        waits.append(stalls.body_seconds)
    assert waits == [60, 60, wait, 60]


def test_a_page_that_stalls_once_is_tried_again(site):
    replies = iter([STALL, "page"])
    _, shop = site(lambda hit: next(replies), http={"timeout_seconds": 0.5})
    assert endings(shop.fetch("/a")) == ["ok"]
    assert shop.responses()[1].body_error == "timeout"


def test_the_body_of_a_redirect_or_an_error_is_not_waited_for(site, monkeypatch):
    monkeypatch.setattr("scrapegate.resources.http.hosts.UNREAD_BODY_SECONDS", 0.01)
    replies = iter(
        [Reply("moved", 302, {"Location": "/b"}, stall_after=1), Reply("none", 404, stall_after=1)]
    )
    _, shop = site(lambda hit: next(replies), http={"timeout_seconds": 3600})
    assert endings(shop.fetch("/a")) == ["gone http_404"]


@pytest.mark.parametrize(
    ("lines", "length", "is_read"),
    [(150, 20, True), (990, 200, True), (1, 250_000, True), (1001, 1, False), (1, 300_000, False), (9, 60_000, False),
     (90, 250_000, False)],
)  # fmt: skip
def test_many_and_long_header_lines(site, lines, length, is_read):
    server, shop = site(lambda hit: Reply("page", headers={f"X-{n}": "x" * length for n in range(lines)}))
    (capture,) = shop.fetch("/a")
    assert endings([capture]) == ["ok" if is_read else "failed headers_too_large"]
    assert is_read or "over the limit of 1,000 lines or 256 KiB" in capture.detail
    assert len(server.hits()) == 1


def self_signed(path):
    key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=shop")
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(key, None)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def advice(result):
    return " ".join(
        reason(result.judged.manifest.verdict, each) for each in result.judged.manifest.verdict.results
    )


def test_a_certificate_that_is_not_trusted_names_its_remedy(world, tmp_path):
    world.run(1)
    server = Server(world.shop)
    server.socket = self_signed(tmp_path / "shop.pem").wrap_socket(server.socket, server_side=True)
    world.edit(world.server.url, f"https://{server.host}")
    with server:
        said = advice(world.run(2)["boots"])
    assert "is not trusted: self-signed certificate. If you trust its issuer, set SSL_CERT_FILE" in said
    assert "Once the cause is gone: `scrapegate run shop --tile boots`" in said
    assert "accept" not in said


@pytest.mark.parametrize(("path", "status"), [("/c/", 500), ("/c/", 401), ("/p/", 500)])
def test_no_check_advises_accepting_pages_that_did_not_arrive(world, path, status):
    world.run(1)
    world.server.handler = lambda hit: Reply("", status) if path in hit.path else world.shop(hit)
    said = advice(world.run(2)["boots"])
    assert "scrapegate run shop" in said and "accept" not in said

"""A company's network: proxies and private certificate authorities."""

import os
import shutil
import socket
import ssl
import subprocess
from base64 import b64encode
from contextlib import ExitStack

import loopback_only
import pytest

from scrapegate.errors import SourceConfigError, UsageError
from scrapegate.resources.alerts.sending import Message, send
from scrapegate.resources.alerts.targets import Target
from scrapegate.resources.http.proxies import is_exempt
from scrapegate.resources.store.s3 import open_bucket
from tests.fetching.harness import Shop, endings
from tests.proxy import Proxy
from tests.server import Reply, Server

PAGE = "<h1>Boots</h1>"
LOGIN = "ann:p@ss w0rd/9"
NO_PROXY = [
    ("shop.example", "shop.example", True),
    ("www.shop.example", "shop.example", True),
    ("shop.example", ".shop.example", True),
    ("shop.example", "other.example , SHOP.example.", True),
    ("shop.example", "other.example shop.example", True),
    ("shop.example", "*", True),
    ("myshop.example", "shop.example", False),
    ("shop.example", "*.example", False),
    ("shop.example", "other.example,*", False),
    ("shop.example", "shop.example:80", False),
    ("shop.example", "", False),
    ("192.0.2.7", "192.0.2.0/24", True),
    ("192.0.2.7", "192.0.2.7", True),
    ("192.0.2.7", "192.0.3.0/24,2.7", False),
]


@pytest.fixture
def lookups():
    """The names that the test has tried to look up."""
    loopback_only.refused.clear()
    return loopback_only.refused


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    path = tmp_path_factory.mktemp("tls") / "shop.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop -addext"
    names = "subjectAltName=DNS:shop.example,IP:127.0.0.1"
    files = ["-keyout", path.with_suffix(".key"), "-out", path]
    subprocess.run(["openssl", *options.split(), names, *files], check=True, capture_output=True)
    return path


def with_tls(server, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = f"https://{server.host}"
    return server


@pytest.fixture(params=["http", "https"])
def office(request, monkeypatch, quick_backoff):
    """A site, a proxy that knows it as shop.example, and its URL under that name."""
    server = Server(lambda hit: Reply("", 302, {"Location": "/b"}) if hit.path == "/a" else PAGE)
    if request.param == "https":
        with_tls(server, path := request.getfixturevalue("certificate"))
        monkeypatch.setenv("SSL_CERT_FILE", str(path))
    with ExitStack() as servers:
        servers.enter_context(server)
        yield (
            server,
            servers.enter_context(Proxy({"shop.example": server})),
            f"{request.param}://shop.example",
        )


def test_everything_goes_through_the_proxy_and_its_password_nowhere_else(
    office, tmp_path, monkeypatch, lookups
):
    server, proxy, url = office
    proxy.login = LOGIN
    monkeypatch.setenv("WORD", LOGIN.partition(":")[2])
    monkeypatch.setenv("NO_PROXY", "*")
    shop = Shop(tmp_path, url, http={"proxy": f"http://ann:${{WORD}}@{proxy.host}"})
    assert endings(shop.fetch("/a", "/c?x=${WORD}&y=__secret_proxy_password__")) == ["ok", "ok"]
    assert [hit.path for hit in server.log] == ["/robots.txt", "/a", "/b", "/c"]
    assert not [hit for hit in server.log if "w0rd" in hit.target or "Proxy-Authorization" in hit.headers]
    assert {hit.method for hit in proxy.log} == {"CONNECT" if url.startswith("https") else "GET"}
    assert lookups == []


def test_http_proxy_is_used_even_for_loopback(office, tmp_path):
    server, proxy, _ = office
    assert endings(Shop(tmp_path, server.url, http={"proxy": proxy.url}).fetch("/")) == ["ok"]
    assert server.host in proxy.targets()[0]


@pytest.mark.parametrize("name", ["{}_proxy", "{}_PROXY", "ALL_PROXY"])
def test_the_environment_names_the_proxy_but_never_for_loopback(office, tmp_path, monkeypatch, name):
    server, proxy, url = office
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    name = name.format(scheme := url.partition(":")[0])
    monkeypatch.setenv(name if name.islower() else name.upper(), proxy.host)
    if name.islower():
        monkeypatch.setenv(f"{scheme.upper()}_PROXY", "127.0.0.1:1")
    assert endings(Shop(tmp_path, server.url).fetch("/")) == ["ok"]
    assert proxy.log == []
    assert endings(Shop(tmp_path, url).fetch("/")) == ["ok"]


@pytest.mark.parametrize("how", ["no_proxy", "false"])
def test_the_environments_proxy_can_be_left_out(office, tmp_path, monkeypatch, lookups, how):
    _, proxy, url = office
    monkeypatch.setenv("all_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", ".example" if how == "no_proxy" else "")
    shop = Shop(tmp_path, url, http={"retries": 0} | ({"proxy": False} if how == "false" else {}))
    assert endings(shop.fetch("/")) == ["failed unreachable"]
    assert (proxy.log, lookups) == ([], ["shop.example"])


@pytest.mark.parametrize(("host", "no_proxy", "exempt"), NO_PROXY)
def test_no_proxy(host, no_proxy, exempt):
    assert is_exempt(host, no_proxy) is exempt


@pytest.mark.parametrize("host", ["localhost", "shop.localhost", "127.8.0.1", "::1"])
def test_loopback_is_always_exempt(host):
    assert is_exempt(host, "")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize(("host", "no_proxy", "exempt"), NO_PROXY)
def test_curl_reads_no_proxy_in_the_same_way(serve, host, no_proxy, exempt):
    """`--connect-to` sends whatever curl does not hand to the proxy to the loopback server."""
    server = serve(lambda hit: PAGE)
    with Proxy({host: server}) as proxy:
        command = [shutil.which("curl"), "-qs", "--connect-to", f"::{server.host}", f"http://{host}/"]
        subprocess.run(command, env={"http_proxy": proxy.url, "no_proxy": no_proxy}, capture_output=True)
    assert (bool(server.log) and not proxy.log) is exempt


@pytest.mark.parametrize("fault", ["down", 403, 407, 502])
def test_a_proxys_fault_names_the_proxy_and_nothing_goes_direct(office, tmp_path, fault):
    server, proxy, _ = office
    address = proxy.host
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        if fault == "down":
            address = f"127.0.0.1:{closed.getsockname()[1]}"
        proxy.status = fault
        shop = Shop(tmp_path, server.url, http={"proxy": f"ann:hunter2w0rd@{address}", "retries": 1})
        captures = shop.fetch("/", "/b")
    assert all(f"proxy {address} (http.proxy)" in each.detail for each in captures)
    assert server.log == []
    assert fault != 407 or len(proxy.log) == 1
    archived = shop.everything_archived()
    assert b"hunter2w0rd" not in archived
    assert b64encode(b"ann:hunter2w0rd") not in archived


@pytest.mark.parametrize("target", ["http://intranet.example/", "http://127.0.0.1:1/"])
def test_a_site_cannot_send_the_proxy_to_another_host(office, tmp_path, target):
    server, proxy, url = office
    away = Reply("", 302, {"Location": target})
    server.handler, shop = lambda hit: away, Shop(tmp_path, url, http={"proxy": proxy.url})
    assert endings(shop.fetch("/")) == ["failed off_site"]
    server.robots = away
    assert "add it to http.hosts" in shop.fetch("/")[0].detail
    assert all("shop.example" in each for each in proxy.targets())


@pytest.mark.parametrize(
    "given", [["a:1", "b:2"], "http://a:1,http://b:2", "a:1 b:2", "socks5://u:hunter2@a:1"]
)
def test_there_is_one_http_proxy(tmp_path, given):
    with pytest.raises(SourceConfigError, match="one fixed HTTP or HTTPS proxy") as raised:
        Shop(tmp_path, "http://shop.example", http={"proxy": given})
    assert "hunter2" not in str(raised.value)


def test_a_variable_that_holds_no_proxy_is_named_and_not_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "socks5://ann:hunter2@127.0.0.1:1")
    [capture] = Shop(tmp_path, "http://shop.example").fetch("/")
    assert capture.detail.startswith("Not requested: HTTP_PROXY is not one HTTP or HTTPS proxy.")
    with pytest.raises(UsageError, match=r"http\.proxy is not one HTTP or HTTPS proxy\. [^@]*$"):
        Shop(tmp_path, "http://shop.example", http={"proxy": "${HTTP_PROXY}"}).fetch("/")


def test_a_private_authority_is_trusted_once_it_is_named(certificate, tmp_path, monkeypatch):
    with with_tls(Server(lambda hit: PAGE), certificate) as server:
        shop = Shop(tmp_path, server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "misspelt.pem"))
        [capture] = shop.fetch("/")
        assert capture.reason == "certificate"
        assert "set SSL_CERT_FILE to a PEM file" in capture.detail
        assert "misspelt.pem, which is no file" in capture.detail
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert endings(shop.fetch("/")) == ["ok"]


def test_a_proxy_with_a_certificate_of_its_own(certificate, serve, tmp_path, monkeypatch):
    with with_tls(Proxy({"shop.example": serve(lambda hit: PAGE)}), certificate) as proxy:
        shop = Shop(tmp_path, "http://shop.example", http={"proxy": proxy.url})
        assert shop.fetch("/")[0].detail.startswith(f"The certificate of the proxy {proxy.host}")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert endings(shop.fetch("/")) == ["ok"]


def test_alerts_and_s3_follow_the_variables_but_not_for_loopback(serve, monkeypatch):
    server = serve(lambda hit: "")
    with Proxy({"far.example": server}) as proxy:
        monkeypatch.setenv("NO_PROXY", "near.example")
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
            monkeypatch.setenv(name, "test")
        server.handler = lambda hit: Reply("", headers={"ETag": '"1"'})
        # S3's client is beyond `loopback_only`, and 0.0.0.0 is this machine under a name that is not exempt.
        other_name = f"0.0.0.0:{server.server_port}"
        proxy.sites[other_name] = server
        for host in (server.host, other_name):
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{host}")
            open_bucket("s3://bucket", os.environ).put("a", b"b")
        for host in (server.host, "far.example"):
            assert send({Target("hook", f"http://{host}/hook"): Message("Held", "boots", "info")}) == {}
    assert proxy.targets() == [f"http://{other_name}/bucket/a", "http://far.example/hook"]
    assert server.paths() == ["/bucket/a"] * 2 + ["/hook"] * 2
    assert (os.environ["NO_PROXY"], os.environ.get("no_proxy")) == ("near.example", None)

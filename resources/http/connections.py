"""aiohttp's connections, set up for a crawl, and what their errors mean."""

import asyncio
import os
import socket
import ssl
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv6Address, ip_address, ip_network
from pathlib import Path

import aiohttp
from aiohttp import http_writer
from aiohttp.connector import Connection
from aiohttp.http_exceptions import LineTooLong
from multidict import CIMultiDict

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.resources.http.proxies import Proxy
from scrapegate.resources.http.responses import FetchError
from scrapegate.resources.http.secrets import Secrets
from scrapegate.wording import one_line

MAX_HEADER_LINES = 1000
# For one line, and for all together. Chromium allows as much.
MAX_HEADER_BYTES = 256 * 1024
# The start of the body may arrive with the headers, so this leaves room for it.
_MAX_BYTES_UNTIL_START = 16 * 1024 * 1024
HEADERS_TOO_LARGE = FetchError(
    FetchOutcome.FAILED,
    "headers_too_large",
    f"The response's headers are over the limit of {MAX_HEADER_LINES:,} lines or {MAX_HEADER_BYTES // 1024} KiB. "
    "Only the site can mend that.",
)
# By OpenSSL's code.
_CERTIFICATE_REMEDIES = {
    9: "Check this machine's clock",
    10: "The site must renew it. If its dates are right, check this machine's clock",
    **dict.fromkeys((62, 64), "Use the host name that the certificate is for"),
}
_TRUST_THE_ISSUER = "If you trust its issuer, set SSL_CERT_FILE to a PEM file with the issuer's certificates"
_NAT64 = ip_network("64:ff9b::/96")
# The task's requests are written within this, once they have a connection.
departure = ContextVar[Callable[[], AbstractAsyncContextManager[None]]]("departure", default=nullcontext)


class _PrivateAddress(OSError):
    pass


def is_public(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        translated = ip_address(parsed.packed[-4:]) if parsed in _NAT64 else None
        parsed = parsed.ipv4_mapped or parsed.sixtofour or translated or parsed
    return parsed.is_global and not parsed.is_multicast


def _public_socket(address_info: aiohttp.AddrInfoType) -> socket.socket:
    """Sees the very address that is about to be connected to, so no answer of a name server gets round it."""
    family, kind, protocol, _, (address, *_) = address_info
    if not is_public(str(address)):
        raise _PrivateAddress("it is not a public address")
    return socket.socket(family, kind, protocol)


async def private_address_error(host: str, proxy: Proxy) -> FetchError | None:
    """A proxy picks the address itself, so `host` passes only if this machine finds it at public addresses alone."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None)
    except (OSError, ValueError):
        found = []
    if found and all(is_public(str(address)) for *_, (address, *_) in found):
        return None
    detail = f"Not requested: the {proxy} might find {host} at a private address. To allow it, add it to http.hosts."
    return FetchError(FetchOutcome.FAILED, "off_site", detail)


class _Request(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        async with departure.get()():
            return await super().send(conn)


class _Response(aiohttp.ClientResponse):
    """aiohttp limits only the number and length of header lines, which together would allow 256 MB."""

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        protocol = connection.protocol
        assert protocol is not None
        receive, bytes_left = protocol.data_received, _MAX_BYTES_UNTIL_START

        def receive_within_limit(data: bytes) -> None:
            nonlocal bytes_left
            bytes_left -= len(data)
            if bytes_left >= 0:
                receive(data)
            else:
                protocol.set_exception(LineTooLong("headers"))

        protocol.data_received = receive_within_limit  # type: ignore[method-assign]
        try:
            return await super().start(connection)
        finally:
            del protocol.data_received


def tls_context() -> ssl.SSLContext:
    """aiohttp's own is made on import, and so misses a certificate authority that a program names later."""
    return _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _tls_context(*_read_by_openssl: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def connect(public_only: bool = False) -> aiohttp.ClientSession:
    """A session that ignores .netrc, and leaves proxies, concurrency, cookies and decoding to us.

    Names are looked up by the system, as curl does, even where aiodns is installed.
    """
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            limit=0,
            resolver=aiohttp.ThreadedResolver(),
            socket_factory=_public_socket if public_only else None,
        ),
        cookie_jar=aiohttp.DummyCookieJar(),
        request_class=_Request,
        response_class=_Response,
        trust_env=False,
        auto_decompress=False,
        read_bufsize=1024 * 1024,
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADER_LINES,
    )


def connection_error_of(error: Exception, host: str, secrets: Secrets, proxy: Proxy | None) -> FetchError:
    """Why no response came from `host`."""
    if proxy and isinstance(error, aiohttp.ClientHttpProxyError):
        return proxy.error_for(error.status, host)
    if isinstance(refusal := getattr(error, "certificate_error", None), ssl.SSLCertVerificationError):
        remedy = _CERTIFICATE_REMEDIES.get(refusal.verify_code, _TRUST_THE_ISSUER)
        if (named := os.environ.get("SSL_CERT_FILE")) and not Path(named).is_file():
            remedy += f". SSL_CERT_FILE is now {named}, which is no file"
        assert isinstance(error, aiohttp.ClientConnectorError)
        if proxy and (error.host, error.port) == (proxy.url.raw_host, proxy.url.port):
            host = f"the {proxy}"
        detail = f"The certificate of {host} is not trusted: {refusal.verify_message.rstrip('.')}. {remedy}."
        return FetchError(FetchOutcome.FAILED, "certificate", detail)
    if isinstance(getattr(error, "os_error", None), _PrivateAddress):
        detail = f"Not requested: {host} is at a private address. To allow it, add it to http.hosts."
        return FetchError(FetchOutcome.FAILED, "off_site", detail)
    cause = str(error)
    if isinstance(error, aiohttp.ClientResponseError):
        if error.message.startswith(("Got more than", "Too many headers")):
            return HEADERS_TOO_LARGE
        cause = "it did not speak HTTP"  # The error's text quotes the URL, with its secrets filled in.
    cause = one_line(secrets.mask(cause))[:200] or type(error).__name__
    if proxy:
        return FetchError(FetchOutcome.FAILED, "proxy", f"No answer came from the {proxy}: {cause}.")
    return FetchError(FetchOutcome.FAILED, "unreachable", f"No answer came from the site: {cause}.")


_serialize_as_utf8 = http_writer._serialize_headers


def _serialize_headers(status_line: str, headers: CIMultiDict[str]) -> bytes:
    """aiohttp drops bytes that are not UTF-8, and has no option for that. A cookie must go back as it came."""
    checked = _serialize_as_utf8(status_line, headers)
    if headers.get("Cookie", "").isascii():
        return checked
    lines = [status_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode(errors="surrogateescape")


http_writer._serialize_headers = _serialize_headers

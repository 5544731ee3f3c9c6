"""A real forward proxy on loopback that keeps its own log. It connects only to the servers that it is given.

with Server(handler) as shop, Proxy({"shop.example": shop}) as proxy:
    ...  # fetch http://shop.example/ or shop.url with `http: {proxy: proxy.url}`
assert proxy.targets() == ["http://shop.example/robots.txt", "http://shop.example/"]
"""

import select
import socket
import time
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.server import Hit, Server, _Handler

_NOT_PASSED_ON = ("proxy-authorization", "proxy-connection", "connection", "transfer-encoding")


class _ProxyHandler(_Handler):
    def do_GET(self):
        if not (port := self._admit(urlsplit(self.path))):
            return
        parts = urlsplit(self.path)
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _NOT_PASSED_ON}
        with closing(HTTPConnection("127.0.0.1", port)) as site:
            site.request(self.command, self.path.partition(parts.netloc)[2], self.sent or None, headers)
            response = site.getresponse()
            self._answer(response.status, response.getheaders(), response.read())

    do_POST = do_PUT = do_HEAD = do_DELETE = do_GET

    def do_CONNECT(self):
        if not (port := self._admit(urlsplit(f"//{self.path}"))):
            return
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", port)) as site:
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            other_end = {site: self.connection, self.connection: site}
            while data := (ready := select.select(list(other_end), [], [])[0][0]).recv(65536):
                other_end[ready].sendall(data)

    def _admit(self, target):
        """The port of the server to pass the request to, or None once the proxy has answered it."""
        proxy = self.server
        self.sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.log.append(Hit(self.command, self.path, self.headers, self.sent, time.time()))
        given = self.headers.get("Proxy-Authorization", "")
        known = {each.host: each for each in proxy.sites.values()} | proxy.sites
        site = known.get(target.netloc) or known.get(target.hostname)
        if proxy.login and given != f"Basic {b64encode(proxy.login.encode()).decode()}":
            self._answer(407, [("Proxy-Authenticate", "Basic")], f"Not known: {given}".encode())
        elif proxy.status or not site:
            self._answer(proxy.status or 502, [], f"The proxy says no to {given}".encode())
        else:
            return site.server_port
        return None

    def _answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in (*_NOT_PASSED_ON, "content-length"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Proxy(Server):
    """`sites` gives each `Server` a made-up name, and its own address works too. Any other host gets 502.

    `login` is the `user:password` that it demands. While `status` is set, that is its answer to everything.
    """

    def __init__(self, sites, login=None):
        super().__init__(None)
        self.RequestHandlerClass = _ProxyHandler
        self.sites, self.login, self.status = sites, login, None

    def targets(self):
        return [hit.target for hit in self.log]

"""A loopback site that lists and serves saved pages, each made distinct by a number of its own."""

import asyncio
import gzip
import multiprocessing
import re
import socket
from contextlib import contextmanager

LINKS_A_PAGE = 100
_HEAD = b"HTTP/1.1 %s\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"


def _halves(path):
    """The page, cut where its number goes."""
    page = gzip.decompress(path.read_bytes())
    cut = re.search(rb"</title>|<head[^>]*>(?!.*</title>)|$", page, re.DOTALL | re.IGNORECASE).end()
    return page[:cut], page[cut:]


class _Shop(asyncio.Protocol):
    """`/list/TILE/PAGE` lists `count` pages for each tile, and `/p/NUMBER` is one of them."""

    def __init__(self, pages, count):
        self.pages, self.count, self.received = pages, count, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        *requests, self.received = (self.received + data).split(b"\r\n\r\n")
        for request in requests:
            parts = self.answer(*request.split()[1].split(b"/")[1:])
            self.transport.write(
                b"".join([_HEAD % (b"200 OK" if parts else b"404 No", sum(map(len, parts))), *parts])
            )

    def answer(self, kind, *numbers):
        if kind == b"p":
            start, end = self.pages[int(numbers[0]) % len(self.pages)]
            return [start, b'<meta name="item" content="%s">' % numbers[0], end]
        if kind != b"list":
            return []
        tile, page = map(int, numbers)
        listed = range(tile * self.count, (tile + 1) * self.count)[page * LINKS_A_PAGE :]
        more = b'<a rel="next" href="%d">Next</a>' % (page + 1) if len(listed) > LINKS_A_PAGE else b""
        return [
            *(b'<a class="item" href="/p/%d">Item</a>' % number for number in listed[:LINKS_A_PAGE]),
            more,
        ]


def _serve(listener, folder, count):
    pages = [_halves(path) for path in sorted(folder.glob("*.html.gz"))]

    async def serve():
        loop = asyncio.get_running_loop()
        await (await loop.create_server(lambda: _Shop(pages, count), sock=listener)).serve_forever()

    asyncio.run(serve())


@contextmanager
def serving(folder, count):
    """Yields the site's address. It runs in a process of its own, whose CPU nobody is charged for."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(listener, folder, count), daemon=True
        )
        server.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.kill()

"""CPU time to read a page, beside lxml's parse of the same page.

python benchmarks/reading_speed.py DATA
"""

import argparse
import gzip
import importlib
import multiprocessing
import time
from collections.abc import Callable
from pathlib import Path

from lxml import etree

from scrapegate import Source, load_source
from scrapegate.extraction.reading import read_detail
from scrapegate.page.response import Page

HERE = Path(__file__).parent
ROUNDS = 5
TYPED = {
    name: {"type": kind, "anchors": [{"jsonld": f"Product.{path}"}, {"microdata": f"Product.{path}"}]}
    for name, kind, path in (
        ("name", "text", "name"),
        ("sku", "text", "sku"),
        ("price", "money", "offers.price"),
    )
}


def milliseconds(work: Callable[[Page], object], pages: list[Page]) -> list[float]:
    """The mean over the pages, in each round."""
    rounds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for page in pages:
            work(page)
        rounds.append((time.process_time() - start) / len(pages) * 1000)
    return rounds


def measure(name: str, source: Source, folder: Path) -> None:
    pages = [Page(gzip.decompress(path.read_bytes())) for path in sorted(folder.glob("*.html.gz"))]
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    parse = min(milliseconds(lambda page: etree.fromstring(page.body, parser), pages))
    first, *later = milliseconds(lambda page: read_detail(source, page), pages)
    read = min(later)
    print(
        f"{name:32} parse {parse:5.2f} ms   read {read:5.2f} ms   {read / parse:.1f}x   first sight {first:5.2f} ms"
    )


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds books/ and products/")
    data = arguments.parse_args().data
    importlib.import_module("scrapegate.page.markup.microdata")  # a cost of the process, and of no page
    for case in (
        ("books, 5 fields", load_source(HERE / "books.yaml"), data / "books" / "detail"),
        (
            "products, 3 schema.org fields",
            Source.model_validate({"fields": TYPED}),
            data / "products" / "pages",
        ),
        ("products, the preset", load_source("product"), data / "products" / "pages"),
    ):
        # In a process of its own, no case finds the caches filled by another.
        process = multiprocessing.get_context("fork").Process(target=measure, args=case)
        process.start()
        process.join()

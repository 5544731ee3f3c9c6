"""How well fingerprints tell real redesigns from pages of one template.

Usage: python benchmarks/templates.py DATA, where DATA has redesigns/ and books/.
"""

import copy
import csv
import gzip
import sys
import time
from collections import Counter
from pathlib import Path

import lxml.html

from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.page.templates import Templates, fingerprint

# What a source's rendered anchors might match.
SOURCES = {
    "typed anchors only": "/*[false()]",
    "title and ingredients": "(//h1)[1] | (//*[contains(@class, 'ingredient')]//li)[position() < 4]",
}
BOOK_FIELDS = "//h1 | //h1/../p[@class='price_color'] | //th[.='UPC']/../td"


def parse(path):
    return Document(Page(gzip.decompress(path.read_bytes()))).root


def count_templates(roots, fields):
    templates = Templates()
    return len({templates.assign(fingerprint(root, root.xpath(fields), root.iter("h1"))) for root in roots})


def relaid(book):
    """The same header, footer and values, with the product in other markup."""
    book = copy.deepcopy(book)
    article = book.find(".//article")
    title, price, upc = (element.text for element in book.xpath(BOOK_FIELDS))
    section = lxml.html.fromstring(
        "<section><div><h1></h1><p class='price_color'></p></div>"
        "<ul><li><dl><dt>UPC</dt><dd></dd></dl></li></ul></section>"
    )
    section.find(".//h1").text, section.find(".//p").text, section.find(".//dd").text = title, price, upc
    article[:] = [section]
    return book


def main(data):
    told_apart, pairs, seconds = Counter(), Counter(), Counter()
    with (data / "redesigns" / "pairs.csv").open(newline="") as file:
        for pair in csv.DictReader(file):
            start = time.process_time()
            roots = [parse(data / "redesigns" / "pages" / f"{pair[side]}.html.gz") for side in "ab"]
            parsed = time.process_time()
            for root in roots:
                fingerprint(root, [], root.iter("h1"))
            seconds.update(parse=parsed - start, fingerprint=time.process_time() - parsed)
            pairs[pair["label"]] += 1
            for name, fields in SOURCES.items():
                told_apart[name, pair["label"]] += count_templates(roots, fields) == 2
    for (name, label), count in sorted(told_apart.items()):
        print(f"{name}: {count} of {pairs[label]} {label} pairs get a new template")
    print(f"a fingerprint costs {seconds['fingerprint'] / seconds['parse']:.0%} of a gunzip and parse")

    books = [parse(path) for path in sorted((data / "books" / "detail").glob("*.html.gz"))]
    for name, fields in (
        ("typed anchors only", SOURCES["typed anchors only"]),
        ("three fields", BOOK_FIELDS),
    ):
        caught = sum(count_templates([book, relaid(book)], fields) == 2 for book in books)
        print(
            f"{name}: {len(books)} books are {count_templates(books, fields)} template; "
            f"{caught} are a second one when relaid"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

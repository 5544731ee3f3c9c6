"""books.yaml and govuk.yaml on their saved pages, against readings that share no code with scrapegate.

python benchmarks/accuracy_sites.py DATA
"""

import argparse
import csv
import gzip
import html
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import scrapegate

HERE = Path(__file__).parent
STARS = ("Zero", "One", "Two", "Three", "Four", "Five")


def first(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.DOTALL)
    assert found, pattern
    return " ".join(html.unescape(found[1]).split())


def books(folder: Path) -> None:
    """The pages have no labels, but one template, which regexes on the raw HTML read."""
    source = scrapegate.load_source(HERE / "books.yaml")
    right = Counter[str]()
    paths = sorted(folder.glob("*.html.gz"))
    for path in paths:
        body = gzip.decompress(path.read_bytes())
        text = body.decode()
        expected = {
            "title": first(r"<h1>(.*?)</h1>", text),
            "upc": first(r"<th>UPC</th><td>(\w+)", text),
            "price": Decimal(first(r"\(incl\. tax\)</th><td>£([\d.]+)", text)),
            "stock": int(first(r"In stock \((\d+) available", text)),
            "rating": STARS.index(first(r'class="star-rating (\w+)', text)),
        }
        right.update(
            name
            for name, result in scrapegate.extract(source, body).items()
            if result.value == expected[name]
        )
    print(f"books, right of {len(paths)} pages: {dict(right)}")


def board_key(name: str) -> str:
    return name.casefold().replace("&", "and").replace("eileanan siar (western isles)", "western isles")


def govuk(folder: Path) -> None:
    source = scrapegate.load_source(HERE / "govuk.yaml")
    outcomes = Counter[str]()
    paths = sorted(folder.glob("*.html.gz"))
    for path in paths:
        labels = path.with_name(path.name.replace(".html.gz", ".expected.csv"))
        items = scrapegate.extract_items(source, gzip.decompress(path.read_bytes()))
        if not labels.exists():
            outcomes["rows on a day without labels"] += len(items)
            continue
        with labels.open(encoding="utf-8") as file:
            expected = {board_key(row["Area"]): row["TotalCases"] for row in csv.DictReader(file)}
        for item in items:
            cases, label = item["cases"], expected.pop(board_key(item["board"].text or ""), None)
            if cases.text is not None and cases.text == label:
                outcomes["right"] += 1
            elif cases.text is None and not (label or "").isdigit():
                outcomes[f"{cases.status}, and labelled as no number"] += 1
            elif cases.raw == "*":
                outcomes[f"'*' is {cases.status}"] += 1
            else:
                outcomes["other"] += 1
                print(f"  {path.name}: {item['board'].text} is {cases.raw!r} on the page, labelled {label!r}")
        for board, label in expected.items():
            if label not in ("0", "", "NaN"):
                outcomes["labelled, but no row"] += 1
                print(f"  {path.name}: {board} is labelled {label}, but has no row")
    print(f"govuk, rows on {len(paths)} days: {dict(outcomes)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds books/ and govuk/")
    data = parser.parse_args().data
    books(data / "books" / "detail")
    govuk(data / "govuk" / "scotland")

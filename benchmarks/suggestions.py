"""How the anchors that `suggest` drafts from three examples read a site's other pages.

python benchmarks/suggestions.py DATA [--only GROUP] [--leave-out-set-aside] [--further] [--show]

Each figure is of the printed YAML, loaded as a source file and read by `scrapegate.extract`.
"""

import argparse
import csv
import gzip
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

import book_shops
import shop_copies
from accuracy_sites import STARS, first

import scrapegate
from scrapegate.pipeline_assets.repair.from_examples import suggest_from_examples
from scrapegate.repair.suggest.examples import parse_examples

# A page, and its true values by field. None says that it has none, and a list that any of these will do.
Labelled = tuple[bytes, dict[str, Any]]
Site = tuple[str, list[Labelled]]

EXAMPLES = 3
FURTHER = 6


def as_example(value: Any) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds() / 60:g}"
    return "" if value is None else str(value[0] if isinstance(value, list) else value)


def suggested(examples: Sequence[Labelled], further: Sequence[Labelled] = ()) -> str:
    """The YAML that `suggest` prints, given no types."""
    names = [name for name in examples[0][1] if any(truth.get(name) is not None for _, truth in examples)]
    given = parse_examples([f"{name}={as_example(truth[name])}" for name in names for _, truth in examples])
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{at}.html") for at in range(len(examples) + len(further))]
        for path, (body, _) in zip(paths, (*examples, *further), strict=True):
            path.write_bytes(body)
        try:
            found = suggest_from_examples(given, list(map(str, paths)), None, None, "", lambda *_: None)
        except scrapegate.errors.UsageError:
            return ""
    return "".join(each.yaml for each in found)


def outcomes(written: str, pages: Sequence[Labelled]) -> Iterator[tuple[str, str]]:
    """A field and `right`, `wrong` or `missing`, for each value that a page has or that is read."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "source.yaml")
        path.write_text(f"fields:\n{written}", encoding="utf-8")
        source = scrapegate.load_source(path) if written else None
    for body, truth in pages:
        read = scrapegate.extract(source, body) if source else {}
        for name, expected in truth.items():
            if (value := read[name].value if name in read else None) is not None:
                accepted = expected if isinstance(expected, list) else [expected]
                yield name, "right" if comparable(value) in map(comparable, accepted) else "wrong"
            elif expected is not None:
                yield name, "missing"


def comparable(value: object) -> object:
    return value if isinstance(value, Decimal) else " ".join(str(value).casefold().split())


def unzipped(paths: Iterator[Path]) -> list[str]:
    return [gzip.decompress(path.read_bytes()).decode() for path in sorted(paths)]


def real_sites(data: Path) -> Iterator[Site]:
    """These pages have no labels, but each site has one template, which regexes on the raw HTML read."""

    def book(text: str) -> dict[str, object]:
        return {
            "title": first(r"<h1>(.*?)</h1>", text),
            "upc": first(r"<th>UPC</th><td>(\w+)", text),
            "price": Decimal(first(r"\(incl\. tax\)</th><td>£([\d.]+)", text)),
            "stock": int(first(r"In stock \((\d+) available", text)),
            "rating": STARS.index(first(r'class="star-rating (\w+)', text)),
            "category": first(r'/category/books/[^"]+">(.*?)</a>', text),
        }

    def card(text: str) -> dict[str, object]:
        return {
            "title": first(r'<h3><a [^>]*title="([^"]*)"', text),
            "price": Decimal(first(r"£([\d.]+)", text)),
            "rating": STARS.index(first(r'class="star-rating (\w+)', text)),
        }

    def post(text: str) -> dict[str, object]:
        return {
            "title": first(r"<article.*?<h1[^>]*>(.*?)</h1>", text),
            "date": first(r'article:published_time"? content="?([\d-]{10})', text),
            "minutes": int(first(r"(\d+) min read", text)),
        }

    yield "books", [(text.encode(), book(text)) for text in unzipped((data / "books/detail").glob("*.gz"))]
    # The listings were saved double-encoded. Each card is cut out as a page of its own.
    listings = (text.encode("latin-1").decode() for text in unzipped((data / "books/listing").glob("*.gz")))
    cards = [each for text in listings for each in re.findall(r"<article.*?</article>", text, re.DOTALL)]
    yield "books' cards", [(text.encode(), card(text)) for text in cards]
    posts = unzipped((data / "keyple/site/post").glob("*/index.html.gz"))
    yield "keyple", [(text.encode(), post(text)) for text in posts if "min read" in text]


def copied_shops(data: Path, set_aside: bool) -> Iterator[Site]:
    for name, copies in shop_copies.shops(data, set_aside):
        if any(value is not None for value in copies[0].truth.values()):
            yield name, [(each.body, each.truth) for each in copies]


def measure(title: str, sites: Iterator[Site], draws: int, further: int, show: bool) -> None:
    """Prints the figures of each site, over several choices of the examples, and then those of all."""
    total, start = Counter[str](), time.process_time()
    for name, pages in sites:
        counts, faults = Counter[str](), Counter[str]()
        for seed in range(draws):
            drawn = Random(seed).sample(pages, len(pages))
            written = suggested(drawn[:EXAMPLES], drawn[EXAMPLES : EXAMPLES + further])
            found = list(outcomes(written, drawn[EXAMPLES:]))
            counts.update(outcome for _, outcome in found)
            faults.update(f"{field} {outcome}" for field, outcome in found if outcome != "right")
            if show:
                print(written, Counter(each for each in found if each[1] != "right"))
        print(f"  {name[:30]}: {shares(counts)} {dict(faults) or ''}", flush=True)
        total += counts
    print(f"{title}: {shares(total)}, in {time.process_time() - start:.0f} CPU seconds")


def shares(counts: Counter[str]) -> str:
    each = (f"{counts[name] / (counts.total() or 1):.1%} {name}" for name in ("right", "wrong", "missing"))
    return f"{', '.join(each)} of {counts.total()}"


def recipe(folder: Path, name: str) -> Labelled:
    path = folder / "pages" / f"{name}.json"
    labels = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    truth: dict[str, object] = {}
    if title := labels.get("title"):
        truth["title"] = title
    if number := re.search(r"\d+", str(labels.get("yields") or "")):
        truth["yields"] = int(number[0])
    if isinstance(minutes := labels.get("total_time"), int | float) and minutes:
        truth["total_time"] = timedelta(minutes=minutes)
    return gzip.decompress((folder / "pages" / f"{name}.html.gz").read_bytes()), truth


def recipes(folder: Path, set_aside: bool, show: bool) -> None:
    """From one example: on its own page, if that is a redesign, and else on another page of its template."""
    with (folder / "pairs.csv").open() as file:
        pairs = list(csv.DictReader(file))
    apart = sorted({pair["site"] for pair in pairs})[2::3]
    found: dict[str, Counter[str]] = {}
    start = time.process_time()
    for pair in (each for each in pairs if (each["site"] in apart) == set_aside):
        page, (body, truth) = recipe(folder, pair["b"]), recipe(folder, pair["a"])
        other = body, {name: value for name, value in truth.items() if name in page[1]}
        title, tried = ("own page", page) if pair["label"] == "redesign" else ("another page", other)
        written = suggested([page]) if page[1] else ""
        for name, outcome in outcomes(written, [tried]):
            found.setdefault(f"{title}, {name}", Counter())[outcome] += 1
            if show and outcome != "right":
                print(pair["site"], title, name, outcome, page[1], written)
    for title, counts in sorted(found.items()):
        print(f"recipes{', set aside' * set_aside}, {title}: {dict(counts.most_common())}")
    print(f"  in {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=["real", "copies", "templates", "recipes"])
    parser.add_argument(
        "--leave-out-set-aside", action="store_true", help="leave out the third that is set aside"
    )
    parser.add_argument("--further", action="store_true", help=f"also give {FURTHER} pages with no values")
    parser.add_argument("--show", action="store_true", help="print each suggestion")
    given = parser.parse_args()
    groups, options = (
        given.only or ["real", "copies", "templates", "recipes"],
        (FURTHER * given.further, given.show),
    )
    if "real" in groups:
        measure("real sites", real_sites(given.data), 5, *options)
    if "templates" in groups:
        measure("book shops' templates", book_shops.shops(), 5, *options)
    for aside in [False] if given.leave_out_set_aside else [False, True]:
        if "copies" in groups:
            measure(f"copied shops{', set aside' * aside}", copied_shops(given.data, aside), 1, *options)
        if "recipes" in groups:
            recipes(given.data / "redesigns", aside, given.show)

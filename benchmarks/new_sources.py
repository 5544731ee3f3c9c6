"""`scrapegate new` on real sites: how much of a written source's records and fields the unedited file gives.

python -m benchmarks.new_sources DATA [--leave-out-set-aside] [--only NAME] [--show]
"""

import argparse
import gzip
import html
import json
import re
import tempfile
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from subprocess import CalledProcessError
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.feeds.feed import RealFeed
from benchmarks.real_site import ORIGIN, scrapegate
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, run_stages
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from tests.server import Reply, Server

HERE = Path(__file__).parent
SET_ASIDE = ("ca_fires", "nist_mip", "openrouter", "whisky", "greenhouse_anthropic")
# A field is recovered if one drafted field has this share of its values.
RECOVERED = 0.9
FAST = "politeness: {requests_per_minute: 60000}\n"
BOOK_PAGES = "url: http://HOST/catalogue/page-1.html, paginate: {next_link: .next a}"
BOOK_CARDS = f"""{FAST}locale: en_GB
listing: {{{BOOK_PAGES}, items: .product_pod}}
key: url
fields:
  url: {{type: url, anchors: [{{css: 'h3 a::attr(href)'}}]}}
  title: {{anchors: [{{css: 'h3 a::attr(title)'}}]}}
  price: {{type: money, anchors: [{{css: .price_color}}]}}
  rating:
    type: integer
    anchors:
      - css: .star-rating::attr(class)
        match: 'star-rating (\\w+)'
        map: {{One: 1, Two: 2, Three: 3, Four: 4, Five: 5}}
"""
_CARD = re.compile(r'<li class="col-xs-6.*?</article>\s*</li>', re.DOTALL)


class Case(NamedTuple):
    name: str
    # The written source, with http://HOST for the origin.
    source: str
    # By path, a content type and a body.
    pages: dict[str, tuple[str, bytes]]
    start: str


def keyple(data):
    site = data / "keyple" / "site"
    kinds = {".txt": "text/plain", ".xml": "application/xml"}
    pages = {
        "/" + str(path.relative_to(site)).removesuffix(".gz").removesuffix("index.html"): (
            kinds.get(Path(path.stem).suffix, "text/html"),
            gzip.decompress(path.read_bytes()).replace(ORIGIN.encode(), b"http://HOST/"),
        )
        for path in site.rglob("*.gz")
    }
    source = (HERE / "keyple.yaml").read_text().replace(ORIGIN, "http://HOST/")
    yield Case("keyple", source, pages, "/post/")


def book_listing(frame, cards):
    """The saved listing pages have gaps, so their cards are dealt out again, with a true pager and total."""
    first, *_, last = _CARD.finditer(frame)
    pages, count = {}, -(-len(cards) // 20)
    for number in range(1, count + 1):
        shown = cards[20 * number - 20 : 20 * number]
        page = frame[: first.start()] + "".join(shown) + frame[last.end() :]
        page = page.replace("<strong>1000<", f"<strong>{len(cards)}<").replace(
            "1 of 50", f"{number} of {count}"
        )
        page = page.replace(
            "<strong>1</strong> to <strong>20<",
            f"<strong>{20 * number - 19}</strong> to <strong>{20 * number - 20 + len(shown)}<",
        )
        more = f'<li class="next"><a href="page-{number + 1}.html">next</a></li>' if number < count else ""
        page = re.sub(r'<li class="next">.*?</li>', more, page)
        pages[f"/catalogue/page-{number}.html"] = "text/html", page.encode()
    return pages


def books(data):
    def read(folder):
        paths = sorted(
            (data / "books" / folder).glob("*.gz"), key=lambda path: int(re.sub(r"\D", "", path.name))
        )
        return [gzip.decompress(path.read_bytes()) for path in paths]

    listings = [body.decode().encode("latin-1").decode() for body in read("listing")]  # saved double-encoded
    cards = [card for page in listings for card in _CARD.findall(page)]
    yield Case("books_listing", BOOK_CARDS, book_listing(listings[0], cards), "/catalogue/page-1.html")
    by_title = {html.unescape(re.search("<h1>(.*?)</h1>", body.decode())[1]): body for body in read("detail")}
    linked, pages = [], {}
    for card in cards:
        link, title = re.search(r'<h3><a href="(.*?)" title="(.*?)"', card).groups()
        if body := by_title.pop(html.unescape(title), None):
            linked.append(card)
            pages[f"/catalogue/{link}"] = "text/html", body
    source = f"{FAST}listing: {{{BOOK_PAGES}, detail_links: h3 a}}\n{(HERE / 'books.yaml').read_text()}"
    yield Case("books_linked", source, pages | book_listing(listings[0], linked), "/catalogue/page-1.html")


def first_days(data, names):
    for name in names:
        feed = RealFeed(data / "history" / name)
        source = (feed.folder / "source.yaml").read_text()
        url = urlsplit(re.search(r"http://HOST[^\s'\"]*", source)[0])
        start = url._replace(scheme="", netloc="").geturl()
        yield Case(name, source, {url.path: next(iter(feed.responses.values()))}, start)


def published(home):
    """The records that a first run of the project's source publishes, and the source."""
    project, today = Project(home), clock.today("UTC")
    source = project.source("site")
    with SourceContext(project, source, project.store) as work:
        list(run_stages(work, list(source.tiles), [today], ALL_STAGES, today))
    with suppress(CalledProcessError):
        return [json.loads(line) for line in scrapegate(home, "export", "site").splitlines()], source
    return [], source


def comparable(value, kind):
    """Numbers compare by value, and a date with the day of a moment."""
    with suppress(ArithmeticError):
        return Decimal(str(value))
    return value if value is None else str(value)[: 10 if kind == "date" else None]


def compare(written, drafted, source):
    """How many written records were recovered, and the drafted field that matches each written one."""
    matches = {}
    for name, spec in source.fields.items():
        wanted = Counter(comparable(row[name], spec.type_name) for row in written if row[name] is not None)
        common = {
            other: (wanted & Counter(comparable(row[other], spec.type_name) for row in drafted)).total()
            for other in (drafted[0] if drafted else ())
        }
        if (
            common
            and (best := max(common, key=common.get))
            and common[best] >= max(1, RECOVERED * wanted.total())
        ):
            matches[name] = best

    # A record is known by its key. If that was not recovered, all the recovered fields must agree.
    own = source.key if set(source.key) <= matches.keys() else list(matches)
    kinds = [source.fields[name].type_name for name in own]

    def identities(rows, names):
        return Counter(tuple(map(comparable, map(row.get, names), kinds)) for row in rows)

    common = identities(written, own) & identities(drafted, [matches[name] for name in own])
    return common.total() if matches else 0, matches


def measure(case, show):
    def answer(path):
        kind, body = case.pages.get(path, (None, None))
        return kind and Reply(
            body.replace(b"http://HOST", server.url.encode()), headers={"Content-Type": kind}
        )

    with Server(lambda hit: answer(hit.path)) as server, tempfile.TemporaryDirectory() as scratch:
        server.robots = answer("/robots.txt")
        ours, theirs = Path(scratch, "drafted"), Path(scratch, "written")
        drafted, made = [], {"requests": "-", "yaml": ""}
        with suppress(CalledProcessError):
            call = ("new", "site", server.url + case.start, "--requests-per-minute", 60000, "--json")
            made = json.loads(scrapegate(ours, *call))
            drafted, _ = published(ours)
        (theirs / "sources").mkdir(parents=True)
        (theirs / "sources" / "site.yaml").write_text(case.source.replace("http://HOST", server.url))
        written, source = published(theirs)
    records, matches = compare(written, drafted, source)
    missed = ", ".join(name for name in source.fields if name not in matches)
    print(
        f"| {case.name} | {records:,} of {len(written):,} | {len(drafted):,} | {len(matches)} of {len(source.fields)} "
        f"| {missed} | {made['requests']} | {len(made['yaml'].splitlines())} |",
        flush=True,
    )
    if show:
        print(made["yaml"], *made.get("doubts", ()), sep="\n")
    return records / len(written), len(matches), len(source.fields)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--leave-out-set-aside", action="store_true")
    parser.add_argument("--only", default="", help="a regex for the names of the cases")
    parser.add_argument("--show", action="store_true", help="print each drafted file")
    given = parser.parse_args()
    data = given.data
    feeds = sorted(each.name for each in (data / "history").iterdir() if re.search(given.only, each.name))
    groups = {
        "Developed on": [
            *keyple(data),
            *books(data),
            *first_days(data, [each for each in feeds if each not in SET_ASIDE]),
        ]
    }
    if not given.leave_out_set_aside:
        groups["Set aside"] = first_days(data, [each for each in feeds if each in SET_ASIDE])
    for title, cases in groups.items():
        print(
            f"\n{title}\n\n| Site | Records | Published | Fields | Missed | Requests | Lines |\n{'| --- ' * 7}|"
        )
        if results := [measure(case, given.show) for case in cases if re.search(given.only, case.name)]:
            records, found, fields = map(sum, zip(*results, strict=True))
            print(f"\nRecords: {records / len(results):.0%} on average. Fields: {found} of {fields}.")


if __name__ == "__main__":
    main()

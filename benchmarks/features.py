"""What each kind of source and of delivery costs, as a whole command, for a small and a large feed.

python -m benchmarks.features [--rows 1000 1000000] [--only WORD ...]
"""

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd

from benchmarks.speed.measuring import SCRAPEGATE, measure
from tests.cluster.services import BUCKET, postgres_server, s3_server
from tests.proxy import Proxy
from tests.server import Reply, Server

ROWS_A_PAGE, VARIANTS_A_PAGE, TILES = 1_000, 100, 10
POLITENESS = "politeness: {requests_per_minute: 60000000, concurrency: 4}\n"
FIELDS = """\
locale: en_GB
key: sku
fields:
  sku: {type: text}
  name: {type: text}
  price: {type: money, currency: GBP, required: true}
  list_price: {type: money, currency: GBP}
  stock: {type: integer}
  listed: {type: date}
"""
API = 'listing: {url: "URL/api/1/0", items: "$.items[*]", paginate: {page_number: page}}\n'
LOGIN = 'http: {proxy: PROXY, login: {url: "URL/token", json: {password: "${PASSWORD}"}, token: token}}\n'
DISCOVERY = 'tiles: {discover: {url: "URL/menu", links: nav a}}\n' + API.replace("URL/api/1/0", "{url}")
SQL = "  saving: {sql: list_price - price}\nwhere: stock > 0\nrules: {below_list: price <= list_price}\n"
VARIANTS = """\
listing: {sitemap: "URL/sitemap.xml", detail_items: "$.variants[*]"}
key: [_url, sku]
fields:
  brand: {type: text, scope: page, anchors: [{json: brand}]}
  sku: {type: text}
  name: {type: text}
  price: {type: money, currency: GBP, minor_units: true, anchors: [{json: pence}]}
  stock: {type: integer}
  listed: {type: date}
"""
PUBLISH = "import sys, pandas, scrapegate; sys.exit(scrapegate.publish('shop', pandas.read_parquet(sys.argv[1])).held)"
SPIDER = """\
import json, scrapy
class Shop(scrapy.Spider):
    name = "shop"
    async def start(self):
        for line in open(self.file):
            yield json.loads(line)
"""


def feed(count):
    n = pd.RangeIndex(count).to_series()
    pence = 500 + n * 7919 % 90_000
    listed = pd.Timestamp("2024-01-01") + pd.to_timedelta(n % 900, "D")
    columns = {"sku": "S" + n.astype(str), "name": "Walking boot, model " + (n * 31).astype(str)}
    columns |= {"price": pence / 100, "list_price": (pence + n % 5 * 100) / 100, "pence": pence}
    return pd.DataFrame(columns | {"stock": n % 40, "listed": listed.dt.strftime("%Y-%m-%d")})


class Site:
    """Serves the feed as files from `folder`, as a paged API, and as products with variants."""

    def __init__(self, frame, folder):
        self.frame, self.folder = frame, folder

    def __call__(self, hit):
        count = len(self.frame)
        match hit.path.strip("/").split("/"):
            case ["token"]:
                return {"token": "5f0c1d9e8b7a6c5d4e3f"}
            case ["menu"]:
                return f"<nav>{''.join(f'<a href=/api/{TILES}/{n}>{n}</a>' for n in range(TILES))}</nav>"
            case ["api", parts, part]:
                rows = self.frame[int(part) * count // int(parts) : (int(part) + 1) * count // int(parts)]
                return self._json("items", rows, int(hit.query.get("page", 1)) - 1, ROWS_A_PAGE)
            case ["sitemap.xml"]:
                pages = (f"http://{hit.headers['Host']}/p/{n}" for n in range(count // VARIANTS_A_PAGE))
                return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in pages)}</urlset>"
            case ["p", number]:
                return self._json("variants", self.frame, int(number), VARIANTS_A_PAGE)
            case [name]:
                return Reply(
                    (self.folder / name).read_bytes(), headers={"Content-Type": "application/octet-stream"}
                )

    def _json(self, name, rows, page, size):
        items = rows[page * size : (page + 1) * size].to_json(orient="records")
        return Reply(
            f'{{"brand": "Make {page % 50}", "{name}": {items}}}',
            headers={"Content-Type": "application/json"},
        )


class Trial:
    def __init__(self, count, folder, only, stack):
        self.count, self.folder, self.only, self.frame = count, folder, only, feed(count)
        self.home = folder / "project"
        self.server = stack.enter_context(Server(Site(self.frame, folder)))
        self.proxy = stack.enter_context(Proxy({"site": self.server}))

    def begin(self, word, source):
        """Starts a new project, if the cases of that `word` are wanted."""
        if self.only and word not in self.only:
            return False
        shutil.rmtree(self.home, ignore_errors=True)
        (self.home / "sources").mkdir(parents=True)
        self.write(source)
        return True

    def write(self, source):
        text = source.replace("URL", self.server.url).replace("PROXY", self.proxy.url)
        (self.home / "sources" / "shop.yaml").write_text(POLITENESS + text)

    def file(self, suffix):
        path, frame = self.folder / f"feed.{suffix}", self.frame
        if suffix == "xlsx":
            sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
            for row in (list(frame), *frame.itertuples(index=False)):
                sheet.append(row)
            book.save(path)
        elif suffix == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        else:
            (frame.to_csv if suffix == "csv" else frame.to_parquet)(path, index=False)
        return path

    def time(self, label, *command, program=SCRAPEGATE, day="2026-11-01", rows=None):
        """Fails unless the published file then has all the `rows`."""
        cost = measure([*program, *command], self.home, day)
        with duckdb.connect(self.home / "published" / "shop.duckdb", read_only=True) as published:
            assert published.execute("SELECT count(*) FROM records").fetchone() == (rows or self.count,)
        print(f"{label:<44}{self.count:>10,} rows{cost}", flush=True)


def download(suffix):
    return f'listing: {{url: "URL/feed.{suffix}", items: {{table: sku}}}}\n{FIELDS}'


def crawls(trial):
    cases = {
        "api": ("A paged JSON API", API + FIELDS),
        "login": ("The API with a login and a proxy", LOGIN + API + FIELDS),
        "discover": (f"The API as {TILES} discovered tiles", DISCOVERY + FIELDS),
        "variants": ("Variants, with `_url` and minor units", VARIANTS),
    }
    for word, (label, source) in cases.items():
        if trial.begin(word, source):
            trial.time(label, "run")


def downloads(trial):
    if trial.begin("xlsx", download("xlsx")):
        trial.file("xlsx")
        trial.time("An Excel download", "run")
    if trial.begin("sql", download("csv") + SQL):
        trial.file("csv")
        trial.time("CSV with `sql`, `where` and a rule", "run", rows=int((trial.frame["stock"] > 0).sum()))
    if trial.begin("csv", download("csv")):
        trial.file("csv")
        trial.time("A CSV download", "run")
        for label, day in {"The next day": "2026-11-02", "A second run on that day": "2026-11-02"}.items():
            trial.frame.loc[::100, "stock"] += 40
            trial.file("csv")
            trial.time(label, "run", day=day)
        deliveries(trial)


def deliveries(trial):
    with postgres_server(trial.folder) as postgres, s3_server(trial.folder) as s3:
        os.environ.update({name: value for name, value in s3.items() if name.startswith("AWS")})
        export = ["export", "shop", "--format", "parquet", "--output"]
        trial.time("`export` to S3", *export, f"s3://{BUCKET}/shop.parquet", day="2026-11-02")
        trial.time(
            "`export` of two days' history", *export, "all.parquet", "--table", "history", day="2026-11-02"
        )
        trial.write(
            download("csv") + f"deliver: {postgres['DAGSTER_POSTGRES_URL'].replace('+psycopg2', '')}\n"
        )
        for label in ("`deliver` to PostgreSQL", "`deliver` with nothing to send"):
            trial.time(label, "deliver", "shop", day="2026-11-02")


def given_rows(trial):
    for suffix in ("jsonl", "csv", "parquet"):
        if trial.begin("rows", FIELDS):
            trial.time(f"`run --rows` of {suffix}", "run", "shop", "--rows", trial.file(suffix))
    if trial.begin("frame", FIELDS):
        trial.time("`publish` of a DataFrame", trial.file("parquet"), program=[sys.executable, "-c", PUBLISH])
    if trial.begin("scrapy", FIELDS):
        (trial.home / "spider.py").write_text(SPIDER)
        scrapy = [
            sys.executable,
            "-m",
            "scrapy",
            "runspider",
            "spider.py",
            "-a",
            f"file={trial.file('jsonl')}",
        ]
        scrapy += ["-L", "WARNING", "-s", "TELNETCONSOLE_ENABLED=0"]
        trial.time("A Scrapy spider", "-s", 'ADDONS={"scrapegate.scrapy.Addon": 0}', program=scrapy)
        trial.time("That spider with Scrapy's own export instead", "-O", "items.jsonl", program=scrapy)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 1_000_000])
    parser.add_argument("--only", nargs="+", default=[], help="such as api, variants, csv, rows or scrapy")
    given = parser.parse_args()
    os.environ["PASSWORD"] = "not a real password"
    for count in given.rows:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            trial = Trial(count, Path(folder), given.only, stack)
            for cases in (crawls, downloads, given_rows):
                cases(trial)


if __name__ == "__main__":
    main()

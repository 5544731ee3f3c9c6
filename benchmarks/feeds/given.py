"""Whether a feed gets the same verdicts through `run --rows` as through a crawl.

python -m benchmarks.feeds.given HISTORY/cars

Each day of the feed must be a JSON array of flat objects. The given source has no listing and no anchors: the file is
written again in each format, with the columns under the fields' names.
"""

import csv
import io
import json
import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from benchmarks.feeds.feed import FeedProject, RealFeed
from scrapegate.pipeline_assets.cli.rows import given_rows
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import run_stages


def as_csv(rows, names):
    writer = csv.DictWriter(out := io.StringIO(), names)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode()


WRITERS = {
    "jsonl": lambda rows, names: "".join(json.dumps(row) + "\n" for row in rows).encode(),
    "csv": as_csv,
    "parquet": lambda rows, names: pd.DataFrame(rows, columns=names).to_parquet(),
}


def give(fed, day, path):
    os.environ["SCRAPEGATE_NOW"] = f"{day}T12:00:00Z"
    source, tile, rows = given_rows(fed.project, fed.source, str(path), None, "")
    with SourceContext(fed.project, source, fed.project.store, rows=rows) as work:
        (result,) = run_stages(work, [tile], [day], requested_on=day)
    if result.error:
        raise result.error
    return result


def outcome(project, result, is_healthy):
    """The verdict, the records and what held them. As in `history.py`, a healthy day that is held is accepted."""
    verdict = result.judged.manifest.verdict
    if is_healthy and result.held:
        project.accept(result.day)
    return str(verdict.outcome), verdict.figures.rows, sorted(each.check for each in verdict.failed)


def compare(home, feed):
    written = yaml.safe_load(feed.source_text)
    del written["listing"]
    columns = {name: field.pop("anchors")[0]["json"] for name, field in written["fields"].items()}
    crawled = FeedProject(home / "crawled", feed)
    crawled.archive(feed.responses)
    expected = {day: outcome(crawled, crawled.run(day), day not in feed.broken) for day in feed.responses}
    print(f"crawl: {dict(Counter(each[0] for each in expected.values()))}")
    for format, write in WRITERS.items():
        fed, path, same = (
            FeedProject(home / format, feed, yaml.safe_dump(written)),
            home / f"items.{format}",
            0,
        )
        for day, (_, body) in feed.responses.items():
            rows = [{name: row.get(column) for name, column in columns.items()} for row in json.loads(body)]
            path.write_bytes(write(rows, list(columns)))
            found = outcome(fed, give(fed, day, path), day not in feed.broken)
            same += found == expected[day]
            if found != expected[day]:
                print(f"  {day}: {found}, and {expected[day]} through a crawl")
        print(
            f"{format}: {same} of {len(expected)} days have the same verdict, record count and failed checks"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        compare(Path(folder), RealFeed(Path(sys.argv[1])))

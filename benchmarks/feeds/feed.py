"""One real feed of the history folder, and a project that replays it through the pipeline."""

import json
import tarfile
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from io import BytesIO
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from scrapegate.pipeline_assets.operations.importing import import_files
from scrapegate.pipeline_assets.operations.review import accept_day
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import GATE_STAGES, REPARSE_STAGES, run_stages
from scrapegate.resources.project import Project

# Nothing is ever requested from it: the days arrive as a WARC file.
HOST = "127.0.0.1:9"
CONTENT_TYPES = {".json": "application/json", ".html": "text/html; charset=utf-8", ".xml": "application/xml"}


@dataclass(frozen=True)
class RealFeed:
    folder: Path

    @property
    def name(self):
        return self.folder.name

    @cached_property
    def source_text(self):
        return (self.folder / "source.yaml").read_text().replace("HOST", HOST)

    @cached_property
    def broken(self):
        """Why each broken day is."""
        labels = json.loads((self.folder / "labels.json").read_text())["broken"]
        return {date.fromisoformat(day): why for day, why in labels.items()}

    @cached_property
    def responses(self):
        """Each day's content type and body, oldest first."""
        with tarfile.open(self.folder / "days.tar.xz") as archive:
            files = {Path(each.name): archive.extractfile(each).read() for each in archive if each.isfile()}
        return {
            date.fromisoformat(path.stem): (CONTENT_TYPES.get(path.suffix, "text/plain"), files[path])
            for path in sorted(files)
        }


class FeedProject:
    """A project with one feed. Days are imported as a WARC file, and then go through the stages one by one."""

    def __init__(self, home, feed, source_text=None):
        (home / "sources").mkdir(parents=True, exist_ok=True)
        text = source_text or feed.source_text
        (home / "sources" / f"{feed.name}.yaml").write_text(text)
        self.project = Project(home)
        self.source = self.project.source(feed.name)
        (self.tile,) = self.source.tiles

    def archive(self, responses):
        path = self.project.home / "days.warc"
        with path.open("wb") as file:
            writer = WARCWriter(file, gzip=False)
            for day, (content_type, body) in responses.items():
                head = StatusAndHeaders("200 OK", [("Content-Type", content_type)], protocol="HTTP/1.1")
                stamp = {"WARC-Date": f"{day}T12:00:00Z"}
                writer.write_record(
                    writer.create_warc_record(
                        self.source.listing.url,
                        "response",
                        BytesIO(body),
                        http_headers=head,
                        warc_headers_dict=stamp,
                    )
                )
        import_files(self.project, self.source, [self.tile], [path])
        path.unlink()

    def run(self, day, stages=REPARSE_STAGES):
        with SourceContext(self.project, self.source, self.project.store) as work:
            result = next(
                each for each in list(run_stages(work, [self.tile], [day], stages)) if each.day == day
            )
        if result.error:
            raise result.error
        return result

    def accept(self, day):
        accept_day(self.project, self.source, self.tile, day, "benchmark", "The day is labelled healthy")
        return self.run(day, GATE_STAGES)

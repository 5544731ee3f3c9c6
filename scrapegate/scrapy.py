"""A Scrapy add-on that puts a spider's items through the gates: `ADDONS = {"scrapegate.scrapy.Addon": 0}`."""

import asyncio
import logging
import os
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.conf import closest_scrapy_cfg
from twisted.internet.threads import deferToThread

from scrapegate.config.did_you_mean import nearest
from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.page.json_rows import json_line
from scrapegate.pipeline_assets.publishing import Result, publish
from scrapegate.resources.given_tiles import tile_for_rows
from scrapegate.resources.project import Project
from scrapegate.wording import command

logger = logging.getLogger("scrapegate")

# These commands of Scrapy's open a spider, but make no crawl.
_TRIALS = ("bench", "check", "fetch", "parse", "shell", "view")
_OTHER_SOURCE = "Set SCRAPEGATE_SOURCE to name another source, or SCRAPEGATE_ENABLED to False to use none."


class Addon:
    """Writes each item that has passed the pipelines to a file, and publishes the file when the spider closes."""

    def __init__(self, crawler: Crawler, spider: Spider) -> None:
        def setting(name: str) -> Any:
            """A spider's attribute or argument, or else a setting."""
            return getattr(spider, name.lower(), None) or crawler.settings.get(name)

        self._crawler = crawler
        home = setting("SCRAPEGATE_HOME") or os.environ.get("SCRAPEGATE_HOME")
        self._project = Project.at(home or Path(closest_scrapy_cfg()).parent)
        if not (name := setting("SCRAPEGATE_SOURCE")) and self._is_not_gated_yet(spider.name):
            logger.warning(
                f"The items of {spider.name} are not checked or published, since there is no "
                f"sources/{spider.name}.yaml. {_OTHER_SOURCE}"
            )
            raise NotConfigured
        try:
            source = self._project.source(name or spider.name)
        except UsageError as error:
            raise UsageError(f"{error}\n{_OTHER_SOURCE}") from None
        self._source = source.name
        tile = setting("SCRAPEGATE_TILE")
        self._tile = tile_for_rows(source, str(tile) if tile else None, "the setting SCRAPEGATE_TILE")
        self._job = crawler.settings.get("JOBDIR")
        self._unwritten = 0
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._write, signals.item_scraped)
        crawler.signals.connect(self._close, signals.spider_closed)
        # A crawl that is paused and resumed gives its items in parts, so they are gathered in its job's folder.
        folder = Path(self._job) if self._job else self._new_folder()
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder.absolute() / f"{self._source}.jsonl"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Raises `UsageError` for a wrong source or tile, which stops the crawl before its first request."""
        is_trial = "scrapy.cmdline" in sys.modules and any(each in _TRIALS for each in sys.argv[1:2])
        if is_trial or crawler.spider is None or not crawler.settings.getbool("SCRAPEGATE_ENABLED", True):
            raise NotConfigured
        return cls(crawler, crawler.spider)

    def _is_not_gated_yet(self, spider: str) -> bool:
        """Whether other spiders have sources, and nothing shows that this one's is misnamed or has been lost."""
        sources = set(self._project.source_files())
        if spider in sources or self._project.is_gone(spider):
            return False
        spiders = get_spider_loader(self._crawler.settings).list()
        return not sources.isdisjoint(spiders) and not nearest(spider, sources.difference(spiders))

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self._project.local("scrapy")))

    def _open(self) -> None:
        self._file = self._path.open("ab")

    def _write(self, item: Any) -> None:
        try:
            self._file.write(json_line(ItemAdapter(item).asdict()))
        except Exception:
            self._unwritten += 1  # Scrapy logs the error, and goes on.
            raise

    async def _close(self, reason: str) -> None:
        """Other spiders of the process go on meanwhile."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            await deferToThread(self._publish, reason)
        else:
            await asyncio.to_thread(self._publish, reason)

    def _publish(self, reason: str) -> None:
        incomplete = "" if reason == "finished" else f"Scrapy closed the spider with the reason {reason}"
        if self._unwritten:
            incomplete = f"{self._unwritten:,} of its items could not be saved, and Scrapy's log says why"
        if self._job and reason != "finished":
            self._file.close()
            logger.warning(f"The items wait in {self._path} until the job is resumed and finishes.")
            return
        try:
            self._file.close()
            if self._job:  # so that the folder's next job does not add to them
                self._path = Path(shutil.move(self._path, self._new_folder()))
            result = publish(
                self._source, self._path, tile=self._tile, incomplete=incomplete, home=self._project.home
            )
        except (ScrapegateError, OSError) as error:
            options = ["--incomplete", incomplete] if incomplete else []
            again = command("run", self._source, "--rows", self._path, "--tile", self._tile, *options)
            logger.error(f"{error}\nThe items are kept. Once that is mended: {again}")
            self._set_stats({"scrapegate/verdict": "crashed", "finish_reason_error": True})
            return
        self._path.unlink()
        self._path.parent.rmdir()
        self._report(result)

    def _report(self, result: Result) -> None:
        level = logging.ERROR if not result else logging.WARNING if result.warnings else logging.INFO
        logger.log(level, str(result))
        counts = {"verdict": result.verdict, "rows": result.rows, "filtered": result.filtered, **result.lost}
        self._set_stats({f"scrapegate/{name}": value for name, value in counts.items()})
        if not result:
            # With this, `scrapy crawl` ends with status 1.
            self._set_stats({"finish_reason_error": True})

    def _set_stats(self, values: dict[str, object]) -> None:
        assert self._crawler.stats
        for name, value in values.items():
            self._crawler.stats.set_value(name, value)

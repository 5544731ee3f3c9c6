"""The document that is stored for each verdict."""

from msgspec import Struct, field, json
from msgspec.structs import replace

from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.verdict import FieldFigures, Verdict
from scrapegate.config.credentials import with_keys_masked
from scrapegate.crawl.summary import CrawlSummary
from scrapegate.extraction.questions import ModelUsage


class Manifest(Struct, frozen=True):
    """Which attempt was judged, how its crawl ended, and what the checks made of it."""

    attempt: str
    crawl: CrawlSummary = field(name="walk")
    verdict: Verdict
    model: ModelUsage | None = None

    def with_keys_masked(self) -> "Manifest":
        """An earlier version stored URLs with the source's keys. The baseline is never shown, and stays as it is."""
        shown = json.encode(replace(self, verdict=replace(self.verdict, baseline=Baseline()))).decode()
        if (text := with_keys_masked(shown)) == shown:
            return self
        masked = json.decode(text, type=Manifest)
        return replace(masked, verdict=replace(masked.verdict, baseline=self.verdict.baseline))


class _Figures(Struct):
    fields: dict[str, FieldFigures] = {}


class _Verdict(Struct):
    figures: _Figures


class ManifestFields(Struct):
    """Of a stored `Manifest`, only the figures of its fields, which are much quicker to decode."""

    verdict: _Verdict

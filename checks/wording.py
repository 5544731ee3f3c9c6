"""The figures and commands that reasons are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from scrapegate.wording import command, counted


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def part_of(part: int, whole: int, noun: str) -> str:
    return f"{part:,} of {counted(whole, noun)} ({percent(part / whole if whole else 0)})"


def quoted(text: str) -> str:
    """Scraped text, short and with its control characters spelt out."""
    return repr(text if len(text) <= 40 else f"{text[:39]}…")


def pages_to_open(urls: Sequence[str]) -> str:
    """Spaces keep the punctuation out of the links."""
    return f"See {' , '.join(urls)} ." if urls else ""


@dataclass(frozen=True)
class Remedies:
    """What to run about a finding in one tile's day."""

    source: str
    tile: str
    day: date
    # The tile's last published day. A repair starts after it, since a hold may have lasted.
    published: date | None = None

    def accept(self) -> str:
        """Names the day, since a reason is still read after later days have run."""
        accept = command("accept", self.source, self.tile).removesuffix("`")
        return f'If the change is real: {accept} --reason "..." --day {self.day}`.'

    def run_again(self) -> str:
        run = command("run", self.source, "--tile", self.tile)
        return f"If the site has recovered: {run}. {self.accept()}"

    def verify(self) -> str:
        return f"{command('verify', self.source)} names all that is damaged, and says what to do."

    def mend(self, *fields: str) -> str:
        options = (word for field in fields for word in ("--field", field))
        suggest = command("suggest", self.source, *options, "--tile", self.tile)
        return f"If the page changed: {suggest}, then {self.reparse()}. {self.accept()}"

    def approve(self, template: str) -> str:
        return f"If its records are right: {command('approve', self.source, template)}."

    def reparse(self) -> str:
        since = ("--from", str(self.published + timedelta(days=1))) if self.published else ()
        return command("reparse", self.source, *since)

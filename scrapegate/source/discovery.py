"""`tiles.discover`, which finds tiles among a site's links, and the list of those that it has found."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Self
from urllib.parse import urlsplit

from msgspec import Struct
from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from scrapegate.anchors.selector_checks import Selector
from scrapegate.config.section import Section
from scrapegate.source.credentials import Credentials
from scrapegate.source.placeholders import names_in_url
from scrapegate.source.thresholds import Thresholds
from scrapegate.source.tiles import MAX_TILES, is_discovering

# Stands where a tile's name would, in the archive, in locks and in `status`. No tile can be called this.
DISCOVERY = "[discovery]"


class Discover(Section):
    url: str
    # A selector for each level. Each is applied to the pages that the one before it found.
    links: tuple[Selector, ...] = Field(min_length=1, max_length=10)
    max_tiles: int | None = Field(None, ge=1, le=MAX_TILES)

    @field_validator("url")
    @classmethod
    def _is_a_page(cls, url: str) -> str:
        if (
            not re.match(r"https?://[^/?#@$]+(?:[/?#]|$)", url)
            or names_in_url(url)
            or urlsplit(url).port == 0
        ):
            raise ValueError("write it in full, as https://HOST/PATH, with no placeholder, user or password.")
        return url

    @field_validator("links", mode="before")
    @classmethod
    def _one_or_several(cls, links: object) -> object:
        return [links] if isinstance(links, str) else links


class _OwnChecks(Section):
    checks: Thresholds


class DiscoveredTiles(Section):
    """The `tiles` section of a source that discovers them. Beside `discover`, a tile may be given its own `checks`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, _OwnChecks] = Field(init=False)

    discover: Discover

    def with_masks(self, credentials: Credentials) -> Self:
        discover = self.discover.model_copy(update={"url": credentials.in_url(self.discover.url)})
        return self.model_copy(update={"discover": discover})

    @property
    def names(self) -> list[str]:
        """The tiles that have their own `checks`."""
        return list(self.__pydantic_extra__)

    def checks_of(self, tile: str) -> Thresholds:
        own = self.__pydantic_extra__.get(tile)
        return own.checks if own else Thresholds()


MaybeDiscoveredTiles = Annotated[
    DiscoveredTiles | None, BeforeValidator(lambda written: written if is_discovering(written) else None)
]


class FoundTile(Struct, frozen=True, omit_defaults=True):
    url: str
    # What it is known by, however its link is spelt: see `address_of`.
    address: str
    first_day: date
    # The last day on which its link was seen.
    last_day: date
    # The pages that led to it, from the start page's link down, each by its address.
    parents: tuple[str, ...] = ()
    # The day on which its link was first missed. It is still crawled, until it is retired.
    vanished_on: date | None = None
    # It is kept only so that no other link gets its name.
    retired: bool = False


class TileList(Struct, frozen=True, omit_defaults=True):
    """Every tile that a source has ever found, by name, and how its last discovery went."""

    tiles: dict[str, FoundTile] = {}
    day: date | None = None
    # Why that discovery may have missed some tiles.
    problems: tuple[str, ...] = ()

    def vanished_on(self, tile: str) -> date | None:
        found = self.tiles.get(tile)
        return found.vanished_on if found and not found.retired else None

    def first_day(self, tile: str, ran: Iterable[date]) -> date:
        """No run of the tile is expected before this day. It `ran` earlier if the source file used to name it."""
        return min([self.tiles[tile].first_day, *ran]) if tile in self.tiles else date.min

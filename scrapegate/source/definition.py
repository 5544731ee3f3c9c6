"""A source: one site, as its file declares it."""

import hashlib
import json
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator
from w3lib.encoding import http_content_type_encoding, resolve_encoding

from scrapegate.config.did_you_mean import nearest
from scrapegate.config.secrets import Secret
from scrapegate.config.section import Section
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.source.alerts import Alerts
from scrapegate.source.credentials import Credentials
from scrapegate.source.cron import check_cron
from scrapegate.source.deliver import Deliver
from scrapegate.source.discovery import Discover, MaybeDiscoveredTiles, TileList
from scrapegate.source.fetching import Http, Politeness, Render
from scrapegate.source.field_info import FieldInfo
from scrapegate.source.fields import FieldSpec, with_own_column
from scrapegate.source.incremental import Incremental
from scrapegate.source.items import Items
from scrapegate.source.listing import Listing
from scrapegate.source.model_settings import ModelSettings
from scrapegate.source.sql import SourceSql
from scrapegate.source.thresholds import Mute, Thresholds
from scrapegate.source.tiles import DEFAULT_TILES, Tile, Tiles
from scrapegate.values.locales import find_locale
from scrapegate.values.parsing import parse_value
from scrapegate.values.spec import ScalarText, ValueSpec
from scrapegate.values.value import ParseContext


class Source(Section):
    """Get one from `load_source`, which also checks that its sections fit together."""

    description: str = ""
    start_date: date | None = None
    schedule: Annotated[str, AfterValidator(check_cron)] | None = None
    locale: str | None = None
    timezone: str = "UTC"
    encoding: str | None = None
    politeness: Politeness = Field(default_factory=Politeness)
    http: Http = Field(default_factory=Http)
    render: Render = "http"
    model: ModelSettings | None = None
    tiles: Tiles = Field(default_factory=DEFAULT_TILES.copy)
    # The same section, if it has `discover`. `tiles` is then empty until `with_tiles` fills it.
    discovered_tiles: MaybeDiscoveredTiles = Field(default=None, alias="tiles")
    written_overlap: bool | None = Field(default=None, alias="overlap")
    listing: Listing | None = None
    incremental: Incremental | None = None
    key: tuple[str, ...] = ()
    fields: dict[str, FieldSpec] = Field(min_length=1)
    where: ScalarText | None = None
    rules: dict[str, ScalarText] = Field(default_factory=dict)
    checks: Thresholds = Field(default_factory=Thresholds)
    mutes: tuple[Mute, ...] = ()
    alerts: Alerts = Field(default_factory=Alerts)
    deliver: Deliver | None = None

    _path: Path = PrivateAttr(Path("source.yaml"))
    _credentials: tuple[Secret, ...] = PrivateAttr(())
    _has_tiles_section: bool = PrivateAttr(False)
    _tile_list: TileList = PrivateAttr(TileList())

    @cached_property
    def path(self) -> Path:
        return self._path

    @cached_property
    def name(self) -> str:
        return self.path.stem

    @property
    def credentials(self) -> tuple[Secret, ...]:
        """Those that the file writes out in its requests. The sections have their masks in their place."""
        return self._credentials

    @property
    def discover(self) -> Discover | None:
        return self.discovered_tiles.discover if self.discovered_tiles else None

    @cached_property
    def takes_any_tile(self) -> bool:
        """With neither `listing` nor `tiles`, a tile comes to be when it is given rows."""
        return not self.listing and not self._has_tiles_section

    @property
    def has_stored_tiles(self) -> bool:
        """Whether the store knows its tiles, and not its file."""
        return bool(self.discover) or self.takes_any_tile

    @property
    def tile_list(self) -> TileList:
        """The tiles that were discovered or given rows. It is empty for a source whose file names its tiles."""
        return self._tile_list

    @property
    def written_tiles(self) -> dict[str, Tile]:
        """The tiles that the file spells out. The start page of `discover` stands for those that it finds."""
        start = self.discover and {"url": self.discover.url}
        return {"discover": Tile.model_construct(values=start)} if start else self.tiles

    def with_tiles(self, found: TileList) -> Self:
        """The source with the tiles that the store knows. A `Project` hands it out so."""
        section = self.discovered_tiles
        tiles = {
            name: Tile.model_construct(values={"url": tile.url}, checks=section.checks_of(name))
            if section
            else Tile.model_construct()
            for name, tile in found.tiles.items()
            if not tile.retired
        }
        source = self.model_copy(update={"tiles": tiles})
        source._tile_list = found
        return source

    def with_masks(self) -> Self:
        """The source with a mask in place of each credential in its URLs, bodies and tile values."""
        if not self.listing:
            return self
        incremental = self.incremental.model_dump_json(exclude_defaults=True) if self.incremental else ""
        credentials = Credentials(taken=f"{self.listing.definition}{incremental}{self.http}")
        listing, incremental = map(credentials.in_section, (self.listing.definition, incremental))
        values = {name: credentials.in_tile(tile.values) for name, tile in self.tiles.items()}
        discovered = self.discovered_tiles and self.discovered_tiles.with_masks(credentials)
        if not credentials.found:
            return self
        context = {"folder": self._path.parent.resolve()}
        sections = {
            "listing": Listing.model_validate(json.loads(listing), context=context),
            "incremental": Incremental.model_validate_json(incremental) if incremental else None,
            "discovered_tiles": discovered,
            "tiles": {
                name: tile.model_copy(update={"values": values[name]}) for name, tile in self.tiles.items()
            },
        }
        masked = self.model_copy(update=sections)
        masked._credentials = credentials.found
        return masked

    @property
    def detail_items(self) -> Items | None:
        return self.listing.detail_items if self.listing else None

    @property
    def can_probe(self) -> bool:
        """Whether items have pages of their own, and can vanish from a listing that should have them all."""
        listing = self.listing
        has_pages = listing and (listing.detail_links or listing.detail_url or listing.sitemap)
        return bool(has_pages) and not self.incremental

    @property
    def overlap(self) -> bool:
        """Whether several tiles may list one item, as the cells of a grid do."""
        if self.written_overlap is None:
            return any(tile.grid for tile in islice(self.tiles.values(), 1))
        return self.written_overlap

    @cached_property
    def sql(self) -> SourceSql:
        return SourceSql(self.fields, self.where, self.rules)

    def with_inferred_types(self) -> Self:
        """The source, in which each derived field that names no type has that of its expression."""
        return self.model_copy(update={"fields": self.sql.fields}) if self.sql.derived else self

    @cached_property
    def read_fields(self) -> dict[str, FieldSpec]:
        """The fields that are read from pages, and not derived."""
        return {name: spec for name, spec in self.fields.items() if spec.sql is None}

    def fields_on(self, kind: Literal["listing", "detail"]) -> dict[str, FieldSpec]:
        """The fields that are read from this kind of page."""
        return {name: spec for name, spec in self.read_fields.items() if spec.read_from in (kind, "both")}

    @cached_property
    def asked_fields(self) -> dict[str, FieldSpec]:
        """The fields that have a `model` anchor."""
        return {name: spec for name, spec in self.fields.items() if spec.asked}

    def inputs_of(self, names: Iterable[str]) -> tuple[str, ...]:
        """The `names`, with each derived field replaced by the read fields that it comes from."""
        inputs: list[str] = []
        for name in names:
            inputs += self.inputs_of(self.sql.derived[name].fields) if name in self.sql.derived else [name]
        return tuple(dict.fromkeys(inputs))

    @cached_property
    def field_info(self) -> dict[str, FieldInfo]:
        """Each field's type and definition: a digest of exactly those settings that can change its value."""
        encoding = [resolve_encoding(self.encoding)] if self.encoding else []  # unset, it changes no digest
        digests = {
            name: _hash(_reading_options(spec), self.locale, self._zone_for(spec), *encoding)
            for name, spec in self.fields.items()
        }
        if model := self.model:
            for name in self.asked_fields:
                digests[name] = _hash(digests[name], model.identity, model.max_characters)
        for name, expression in self.sql.derived.items():
            digests[name] = _hash(digests[name], [digests.get(each) for each in expression.fields])
        return {
            name: FieldInfo(spec.type_name, digests[name], spec.required)
            for name, spec in self.fields.items()
        }

    @cached_property
    def definition(self) -> str:
        """A digest of all the settings that affect how a page is read."""
        fields = [(name, info.definition, info.required) for name, info in self.field_info.items()]
        conditions = [self.where, list(self.rules.items())] if self.where or self.rules else []
        listing = self.listing and self.listing.definition
        return _hash(fields, self.key, self.locale, self.timezone, listing, *conditions)

    def parse(self, page: Page) -> Document:
        """The page, read with this source's locale, time zone and encoding."""
        return Document(page, self.locale, self.timezone, self.encoding)

    def _zone_for(self, spec: FieldSpec) -> str | None:
        return self.timezone if spec.element_type.is_temporal else None

    @model_validator(mode="after")
    def _remember_file(self, info: ValidationInfo) -> Self:
        self._path = (info.context or {}).get("path", self._path)
        self._has_tiles_section = "tiles" in self.model_fields_set
        return self

    @field_validator("fields", mode="before")
    @classmethod
    def _read_own_columns(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {name: with_own_column(name, field) for name, field in given.items()}

    @field_validator("fields")
    @classmethod
    def _variants_ignore_the_card(
        cls, fields: dict[str, FieldSpec], info: ValidationInfo
    ) -> dict[str, FieldSpec]:
        """A card's "from" price is no variant's, so with `detail_items` only `from` has a field read on the listing."""
        if not ((listing := info.data.get("listing")) and listing.items and listing.detail_items):
            return fields
        return {
            name: spec
            if "read_from" in spec.model_fields_set
            else spec.model_copy(update={"read_from": "detail"})
            for name, spec in fields.items()
        }

    @field_validator("key", mode="before")
    @classmethod
    def _one_or_several(cls, key: object) -> object:
        return [key] if isinstance(key, str) else key

    @field_validator("start_date", mode="before")
    @classmethod
    def _is_a_day(cls, given: object) -> object:
        try:
            return parse_value(str(given), ValueSpec(type="date"), ParseContext()).text
        except ValueError:
            raise ValueError(f"{given!r} is not one certain day. Write it like 2026-11-01.") from None

    @field_validator("locale")
    @classmethod
    def _is_a_locale(cls, given: str) -> str:
        if not (locale := find_locale(given)):
            raise ValueError(f"{given!r} is no locale. Write a language and a country, like en_GB or de_CH.")
        return str(locale)

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, given: str | None) -> str | None:
        if given is not None and not http_content_type_encoding(f"text/html; charset={given}"):
            raise ValueError(
                f"{given!r} is no encoding that browsers know. Write its name, like utf-8, windows-1251 or shift_jis."
            )
        return given

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, given: str) -> str:
        try:
            return ZoneInfo(given).key
        except (KeyError, ValueError, OSError):
            zones = sorted(available_timezones())
            city = given.replace(" ", "_").casefold()
            near = next(
                (zone for zone in zones if zone.casefold().endswith(f"/{city}")), nearest(given, zones)
            )
            hint = f"Did you mean {near}?" if near else "Write its IANA name, like Europe/London."
            raise ValueError(f"{given!r} is no time zone. {hint}") from None


def _reading_options(spec: FieldSpec) -> dict[str, Any]:
    """The settings that affect a value. Defaults are left out, so a newly added option changes no digest."""
    return spec.model_dump(mode="json", exclude={"checks", "description", "required"}, exclude_defaults=True)


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]

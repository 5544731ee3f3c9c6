"""The warehouse that a source's published rows are loaded into: its `deliver` section."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from scrapegate.config.section import Section

# dlt's destinations in which a DELETE and an INSERT can be one transaction, and decimals are exact.
DESTINATIONS = ("postgres", "duckdb", "motherduck", "redshift", "snowflake", "bigquery", "mssql")


def _is_a_name(given: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", given):
        raise ValueError(f"{given!r} is no name. Write up to 63 letters, digits and _, with a letter first.")
    return given


Name = Annotated[str, AfterValidator(_is_a_name)]


class Deliver(Section):
    """A URL is short for `{credentials: ...}`."""

    destination: str = "postgres"
    credentials: str | dict[str, str | int] = Field(repr=False)
    dataset: Name = "scrapegate"
    table: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _url_alone(cls, given: object) -> object:
        return {"credentials": given} if isinstance(given, str) else given

    @field_validator("destination")
    @classmethod
    def _is_atomic(cls, given: str) -> str:
        if given not in DESTINATIONS:
            raise ValueError(
                f"scrapegate cannot replace a tile atomically there. Choose from: "
                f"{', '.join(DESTINATIONS)}. For files, use `scrapegate export`."
            )
        return given

    @field_validator("credentials", mode="before")
    @classmethod
    def _is_text_or_mapping(cls, given: object) -> object:
        """No error quotes them."""
        values = given.values() if isinstance(given, dict) else ()
        if not (given and isinstance(given, str | dict) and all(isinstance(v, str | int) for v in values)):
            raise ValueError('write a URL such as "${WAREHOUSE_URL}", or names and values such as `host`.')
        return given

    @model_validator(mode="after")
    def _credentials_fit(self) -> Self:
        if self.destination == "duckdb" and isinstance(self.credentials, dict):
            raise ValueError("write the file's path, as in `credentials: warehouse.duckdb`.")
        is_url = self.destination == "postgres" and isinstance(self.credentials, str)
        if is_url and not str(self.credentials).startswith(("postgres", "${")):
            raise ValueError(
                "the credentials are no postgresql:// URL. For another warehouse, name its `destination`."
            )
        return self

    def table_for(self, source: str) -> str:
        return self.table or source.lower().replace("-", "_")

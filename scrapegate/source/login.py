"""`http.login`: how a source logs in."""

import re
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from scrapegate.config.section import Section
from scrapegate.page.jsonpath import JsonPath

_HEADER = re.compile(r"[\w-]+(?:: *[ -~]*\{token\}[ -~]*)?", re.ASCII)


class Login(Section):
    """A form to fill or a JSON body to send. The session is held by cookies, or by a token in the answer."""

    url: str = Field(repr=False)
    form: dict[str, str] | None = Field(None, min_length=1, repr=False)
    json_body: dict[str, Any] | None = Field(None, alias="json", repr=False)
    token: JsonPath | None = None
    header: str = "Authorization"
    # Text in the markup of every page that is served to a logged-in visitor.
    logged_in: str | None = Field(None, min_length=4)

    @property
    def host(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"

    def header_with(self, token: str) -> tuple[str, str]:
        """The name and value of the header that carries `token`."""
        name, _, value = self.header.partition(":")
        usual = "Bearer {token}" if name.lower() == "authorization" else "{token}"
        return name, (value.strip() or usual).replace("{token}", token)

    @field_validator("url")
    @classmethod
    def _a_whole_url(cls, url: str) -> str:
        if not re.match(r"https?://[^\s/?#@${}]+(?:[/?#]|$)", url) or urlsplit(url).port == 0:
            raise ValueError(
                "it must be a URL with its host written out and no user:password@. "
                "Write it like https://shop.example/login."
            )
        return url

    @field_validator("form", mode="before")
    @classmethod
    def _as_texts(cls, form: object) -> object:
        """YAML reads `remember: 1` as a number and `remember: true` as a boolean."""
        if not isinstance(form, dict):
            return form
        return {name: str(each).lower() if isinstance(each, int) else each for name, each in form.items()}

    @field_validator("header")
    @classmethod
    def _a_header(cls, header: str) -> str:
        if not _HEADER.fullmatch(header):
            raise ValueError(
                "it is no header. Write a name like X-Api-Token, or a line like 'Authorization: Token {token}'."
            )
        return header

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if (self.form is None) == (self.json_body is None):
            raise ValueError("a login sends one body. Give either `form` or `json`.")
        return self


def named_values(data: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text and whole number of a form or a JSON value, with its key."""
    if isinstance(data, dict):
        for key, each in data.items():
            yield from named_values(each, key)
    elif isinstance(data, list):
        for each in data:
            yield from named_values(each, name)
    elif type(data) in (str, int):
        yield name, str(data)

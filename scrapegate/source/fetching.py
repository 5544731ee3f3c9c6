"""How a source is fetched: its `politeness`, `http` and `render` settings."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from scrapegate.config.section import Section
from scrapegate.source.login import Login

Render = Literal["http", "browser"]

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HOST = re.compile(r"(\*\.)?([\w-]+(\.[\w-]+)*|\[[0-9a-f:]+\])(:\d{1,5})?")
_CONTACT = re.compile(r"https?://[\w.~/:?=&%#-]+|[\w.+-]+@[\w.-]+", re.ASCII)
_PROXY = re.compile(r"(?:https?://)?(?!.*://)(?:\S*@)?[^\s,;/@]+/?", re.IGNORECASE)
_IDENTITY_HEADERS = ("user-agent", "sec-ch-ua", "x-forwarded-for", "x-real-ip", "forwarded")
_MANAGED_HEADERS = frozenset(
    {"host", "content-length", "transfer-encoding", "accept-encoding", "connection", "range"}
    | {"if-none-match", "if-modified-since"}
)


def _as_text(value: object) -> object:
    """YAML reads `DNT: 1` as a number and `consent: true` as a boolean."""
    return str(value).lower() if isinstance(value, int) else value


_Text = Annotated[str, BeforeValidator(_as_text)]


class Politeness(Section):
    """The rate and concurrency are each host's. `max_requests` is the source's, in one run."""

    requests_per_minute: float = Field(default=60, gt=0)
    concurrency: int = Field(default=2, ge=1, le=256)
    max_requests: int = Field(default=1_000_000, ge=1)
    # How many pages of vanished items a run may ask for, in each tile.
    max_probes: int = Field(default=12, ge=0, le=1000)


class Http(Section):
    """What is sent with each request, where requests may go, and when to give up."""

    headers: dict[str, _Text] = Field(default_factory=dict)
    cookies: dict[str, _Text] = Field(default_factory=dict)
    login: Login | None = None
    # `false` is for a direct connection, whatever the environment says.
    proxy: str | Literal[False] | None = Field(default=None, repr=False)
    contact: str | None = None
    hosts: tuple[str, ...] = ()
    robots: bool = True
    conditional: bool = True
    blocked_text: tuple[Annotated[str, Field(min_length=4)], ...] = ()
    retries: int = Field(default=3, ge=0, le=20)
    timeout_seconds: float = Field(default=60, gt=0, allow_inf_nan=False)
    max_wait_seconds: float = Field(default=300, ge=0)
    max_body_megabytes: float = Field(default=256, gt=0, le=1024)

    @property
    def max_body_bytes(self) -> int:
        return int(self.max_body_megabytes * 1_000_000)

    @field_validator("headers", "cookies")
    @classmethod
    def _fit_for_a_header(cls, given: dict[str, str]) -> dict[str, str]:
        for name, value in given.items():
            if not _TOKEN.fullmatch(name):
                raise ValueError(f"{name!r} is not a valid name. Remove its spaces, colons and the like.")
            if not value.strip().isprintable():
                raise ValueError(f"the value of {name} has a line break or a control character. Remove it.")
        return {name: value.strip() for name, value in given.items()}

    @field_validator("headers")
    @classmethod
    def _ours_to_set(cls, headers: dict[str, str]) -> dict[str, str]:
        for name in headers:
            if name.lower().startswith(_IDENTITY_HEADERS):
                raise ValueError(
                    f"{name} cannot be set, because scrapegate always says who it is. Remove it. "
                    "To add your address to the user agent, set http.contact."
                )
            if name.lower() == "proxy-authorization":
                raise ValueError(f"{name} would reach the site. Put the user and password in http.proxy.")
            if name.lower() in _MANAGED_HEADERS:
                raise ValueError(f"{name} is set for each request by scrapegate. Remove it.")
        return headers

    @field_validator("proxy", mode="before")
    @classmethod
    def _one_proxy(cls, given: object) -> object:
        if given in (False, "", "none", "off", "no"):
            return False
        if given is not None and not (isinstance(given, str) and _PROXY.fullmatch(given)):
            raise ValueError(
                "it must be one fixed HTTP or HTTPS proxy, since scrapegate does not rotate proxies. "
                "Write one URL, like http://proxy.example:3128, or `false` for none."
            )
        return given

    @field_validator("contact")
    @classmethod
    def _an_address(cls, contact: str | None) -> str | None:
        if contact is not None and not _CONTACT.fullmatch(contact):
            raise ValueError(f"{contact!r} is not an address. Give one URL or one e-mail address.")
        return contact

    @field_validator("hosts", "blocked_text", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("hosts")
    @classmethod
    def _host_names(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        for host in hosts:
            if not _HOST.fullmatch(host.lower()):
                raise ValueError(
                    f"{host!r} is not a host. Write it without scheme or path, like cdn.shop.example, "
                    "shop.example:8443 or *.shop.example."
                )
        return tuple(host.lower() for host in hosts)

"""A source's secrets: the credentials that its file writes out, and the environment variables that it names."""

import os
import re
from collections.abc import Iterator

from scrapegate.config.credentials import (
    CREDENTIAL_HEADER,
    SECRET,
    is_credential,
    is_opaque,
    is_secret_variable,
)
from scrapegate.config.secrets import Secret, SecretSet
from scrapegate.errors import UsageError
from scrapegate.source.fetching import Http
from scrapegate.source.model import Source
from scrapegate.source.pagination import Cursor

# A parameter, or a key of a mapping as `repr` writes it, whose value is a variable.
_CARRIER = re.compile(r"(?<![\w.-])([\w.-]+)(?:=|': '(?:\w+ )?)" + SECRET.pattern, re.ASCII)
# A shorter value that looks random is more likely a product's or a branch's code.
_MIN_OPAQUE_COOKIE = 16


class Secrets(SecretSet):
    """Only the variables that the source file names are read, so a page cannot ask for others.

    A variable that holds a plain setting, such as a market, is filled in and never masked.
    """

    def __init__(self, source: Source, *, required: bool = True) -> None:
        """Raises `UsageError` if a variable is `required` and not set."""
        super().__init__(source.credentials)
        paginator = source.listing and source.listing.paginate
        # The response header that the source pages by. It is archived even if it is named like a credential.
        self.cursor_header = (paginator.header or "").lower() if isinstance(paginator, Cursor) else ""
        http = source.http
        written = repr(
            (http.headers, http.cookies, source.listing, source.incremental, source.discover or source.tiles)
        )
        uses = set(_CARRIER.findall(written))
        # Every name that is in use, with its value if that is masked.
        names = {each.name: each.value for each in source.credentials}
        for name in dict.fromkeys(SECRET.findall(written)):
            value = os.environ.get(name, "").strip()
            if required and not (value and value.isprintable()):
                problem = "holds a line break or a control character" if value else "is not set, or is empty"
                raise UsageError(
                    f"{source.path} uses ${{{name}}}, but the environment variable {name} {problem}. "
                    "Set it where scrapegate runs."
                )
            carriers = tuple(sorted(carrier for carrier, used in uses if used == name))
            is_secret = is_secret_variable(name, value) or any(
                is_credential(carrier, value) for carrier in carriers
            )
            if value:
                self.add(Secret(name, value, carriers), masked=is_secret)
            names[name] = value if is_secret else ""
        for carrier, value in list(self._in_headers(http)):
            if value not in names.values():
                name = re.sub(r"\W", "_", carrier)
                while name in names:
                    name += "_2"
                names[name] = value
                self.add(Secret(name, value, (carrier,)))

    def _in_headers(self, http: Http) -> Iterator[tuple[str, str]]:
        """The name and value of each header and cookie that holds a credential."""
        cookies = [f"{name}={value}" for name, value in http.cookies.items()]
        for name, text in http.headers.items():
            if name.lower() == "cookie":
                cookies.append(text)
                continue
            token = self.fill_header(text).rpartition(" ")[2]
            if is_credential(name, token) or (CREDENTIAL_HEADER.search(name) and is_opaque(name, token)):
                yield name, token
        for cookie in self.fill_header(";".join(cookies)).split(";"):
            name, _, value = cookie.strip().partition("=")
            if is_credential(name, value) or (len(value) >= _MIN_OPAQUE_COOKIE and is_opaque(name, value)):
                yield name, value.strip('"')

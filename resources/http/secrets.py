"""A source's secrets: the credentials that its file writes out, and the environment variables that it names."""

import os
import re
from base64 import b64encode
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import TypeVar, cast

from scrapegate.config.credentials import (
    CREDENTIAL_HEADER,
    PARAMETER,
    SECRET,
    is_credential,
    is_distinctive,
    is_login_secret,
    is_opaque,
    is_secret_variable,
    is_session_secret,
    is_written_out,
    mask_name,
    may_be_setting,
    may_hold_session,
)
from scrapegate.config.secrets import Secret, SecretSet
from scrapegate.errors import UsageError
from scrapegate.source.definition import Source
from scrapegate.source.fetching import Http
from scrapegate.source.login import Login, named_values
from scrapegate.source.pagination import Cursor

# A parameter, or a key of a mapping as `repr` writes it, whose value is a variable.
_CARRIER = re.compile(r"(?<![\w.-])([\w.-]+)(?:=|': '(?:\w+ )?)" + SECRET.pattern, re.ASCII)
# A shorter value that looks random is more likely a product's or a branch's code.
_MIN_OPAQUE_COOKIE = 16

T = TypeVar("T")


def variable(source: Source, name: str, *, required: bool = True) -> str:
    """The value of a `${NAME}` of the source. Raises `UsageError` if it is `required` and not set."""
    value = os.environ.get(name, "").strip()
    if required and not (value and value.isprintable()):
        problem = "holds a line break or a control character" if value else "is not set, or is empty"
        raise UsageError(
            f"{source.path} uses ${{{name}}}, but the environment variable {name} {problem}. "
            "Set it where scrapegate runs."
        )
    return value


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
        written += repr(http.login.url) if http.login else ""
        uses = set(_CARRIER.findall(written))
        # Every name that is in use, with its value if that is masked.
        names = {each.name: each.value for each in source.credentials}
        for name in dict.fromkeys(SECRET.findall(written)):
            value = variable(source, name, required=required)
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
        # A page repeats the cookie of its own request or response, so older values need no mask.
        self._learnt: dict[str, deque[Secret]] = defaultdict(deque)
        self._values_kept = source.politeness.concurrency + 2
        self._hidden: set[Secret] = set()
        self._login_variables: dict[str, str] = {}
        if http.login:
            self._add_login(source, http.login, required)

    def _add_login(self, source: Source, login: Login, required: bool) -> None:
        self.learn_all(each for each in PARAMETER.findall(login.url) if is_written_out(*each))
        for name, written in named_values(login.form or login.json_body):
            used = {each: variable(source, each, required=required) for each in SECRET.findall(written)}
            self._login_variables |= used
            value = self.login_value(written)
            if is_credential(name, value) or any(is_secret_variable(*each) for each in used.items()):
                self.hide(name, value)

    def login_value(self, written: T) -> T:
        """A value of `http.login`, with its variables filled in. No other request can name those."""
        if not isinstance(written, str):
            return written
        return cast(T, SECRET.sub(lambda found: self._login_variables[found[1]], written))

    def hide(self, name: str, value: str) -> None:
        """Masks a value that the login sends as `name`. A link may need the user's name, but never the password."""
        secret = Secret(f"login_{mask_name(name)}", value, (name,))
        if value and secret not in self._hidden:
            self._hidden.add(secret)
            self.add(secret, filled=not is_login_secret(name, value))
            if is_distinctive(value):
                in_base64 = b64encode(value.encode()).decode().rstrip("=")
                self.add(secret._replace(value=in_base64), filled=False)

    def learn(self, name: str, value: str, carriers: tuple[str, ...], is_doubtful: bool = False) -> None:
        """Masks a value that the site has handed out. Its mask is filled in with the newest value of that `name`."""
        secret = Secret(name, value, carriers, is_escaped="%" in value, is_doubtful=is_doubtful)
        known = self._learnt[name]
        if known and known[-1] == secret:
            return
        known.append(secret)
        self.add(secret)
        if len(known) > self._values_kept and (oldest := known.popleft()) not in known:
            self.stop_masking(oldest)

    def learn_cookie(self, name: str, value: str, in_login: bool) -> bool:
        """Whether the cookie may hold the session. Outside the login, one with a random value may be an item's id."""
        value, key = value.strip('"'), f"cookie_{mask_name(name)}"
        is_secret = is_session_secret(name, value) or (
            (in_login or key in self._learnt) and may_hold_session(name, value)
        )
        if is_secret:
            self.learn(key, value, (name,), is_doubtful=may_be_setting(name, value))
        return is_secret

    def learn_all(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Learns those that may be credentials, of the names and values that a login was given."""
        for name, value in pairs:
            if is_session_secret(name, value):
                self.learn(f"site_{mask_name(name)}", value, (name,))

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

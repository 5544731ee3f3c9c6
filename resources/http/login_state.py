"""What a site has handed out to keep a source logged in: cookies, or a token. It is held in memory only."""

from scrapegate.resources.http.cookies import CookieJar
from scrapegate.resources.http.secrets import Secrets


class LoginState:
    def __init__(self, jar: CookieJar, secrets: Secrets) -> None:
        self._jar, self._secrets = jar, secrets
        # The names of the cookies that were set while logging in, and of those among them that may hold the session.
        self._names: set[str] = set()
        self._session_names: set[str] = set()
        self.token_header: tuple[str, str] | None = None

    def note_cookie(self, name: str, value: str, in_login: bool) -> None:
        is_secret = value.isascii() and self._secrets.learn_cookie(name, value, in_login)
        if in_login:
            self._names.add(name)
            if is_secret:
                self._session_names.add(name)

    def cookies(self) -> set[tuple[str, str]]:
        return self._jar.named(self._names)

    def settle(self) -> None:
        """Call it while the session is known to be new: the cookies that have gone by then did not hold it."""
        self._session_names &= {name for name, _ in self.cookies() if not self.token_header}

    @property
    def has_lost_cookie(self) -> bool:
        """Whether a cookie that may hold the session has expired or been deleted."""
        return not self._session_names.issubset(name for name, _ in self.cookies())

    def clear(self) -> None:
        self._jar.forget(self._names)
        self.token_header, self._session_names = None, set()

"""What a page shows of its visitor. A session that ends in a guest's pages is noticed by a change in that."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scrapegate.page.response import Request

# These are matched against lower-case markup. Those for a whole page start with plain text, which is quick to find.
_LOGOUT_WORDS = (
    re.compile(rb"log(?:(?<![a-z]log)[ _-])?o(?:ut|ff)(?!let|door|er|ice)"),
    re.compile(rb"sign(?:(?<![a-z]sign)[ _-])?o(?:ut|ff)(?!let|door|er|ice)"),
    re.compile(rb"abmelden"),
)
_LOGIN_WORDS = (re.compile(rb"log(?<![a-z]log)[ -]?[io]n\b"), re.compile(rb"sign(?<![a-z]sign)[ -]?in\b"))
_GREETINGS = ("logged in as", "signed in as")
# What comes before a word in a link's address, in a button's text or in any text, and not in a script or a style.
_IN_A_LINK = re.compile(rb"\s(?:href|action)=[\"']?[^\"'<>\s]*\Z")
_IN_A_REDIRECT = re.compile(rb"\b(?:url|location|href) ?= ?[\"']?[^\"'<>\s]*\Z")
_IN_A_BUTTON = re.compile(rb"<(?:a|button|span)\b[^<>]*>[\w\s-]{0,40}\Z")
_IN_TEXT = re.compile(rb"(?<!=)>[^<>{}=]*\Z")
_PASSWORD_INPUT = re.compile(rb"type=[\"']?password(?![\"']?\])")
_CHANGES_PASSWORD = re.compile(rb"name=[\"']?(?:new|old)(?!s)|change (?:your |my )?password")
# A shorter name is part of too many pages.
_MIN_USER_LENGTH = 3


class Look(NamedTuple):
    offers_logout: bool = False
    greets_user: bool = False
    has_login_form: bool = False
    links_to_login: bool = False
    mentions_login: bool = False
    is_html: bool = True

    @property
    def invites_login(self) -> bool:
        return self.has_login_form or self.links_to_login or self.mentions_login


class LookReader:
    """`login_paths` are those of the login's pages, and `user` is the name that was typed there, if any.

    Some sites have the link to log out in every page, and hide it from guests by a script. There it tells nothing.
    """

    def __init__(self, login_paths: Iterable[str], user: str, guests_have_logout: bool) -> None:
        self._logout_words = () if guests_have_logout else _LOGOUT_WORDS
        self._paths = [path.lower().encode() for path in login_paths if path]
        self._path_ends = [
            re.compile(re.escape(name) + rb"(?=/?[\"'?#\s>])")
            for name in {path.rpartition(b"/")[2] for path in self._paths}
        ]
        greetings = (*_GREETINGS, user.lower()) if len(user) >= _MIN_USER_LENGTH else _GREETINGS
        self._greetings = [re.compile(re.escape(each.encode()) + rb"\b") for each in greetings]

    def look_of(self, body: bytes) -> Look:
        markup = body.lower()
        return Look(
            offers_logout=any(_found(markup, self._logout_words, _IN_A_LINK, _IN_A_BUTTON)),
            greets_user=any(_found(markup, self._greetings, _IN_TEXT)),
            has_login_form=_has_login_form(markup),
            links_to_login=any(
                map(self._is_login_link, _found(markup, self._path_ends, _IN_A_LINK, _IN_A_REDIRECT))
            ),
            mentions_login=any(_found(markup, _LOGIN_WORDS, _IN_TEXT)),
        )

    def _is_login_link(self, attribute: bytes) -> bool:
        link = attribute.partition(b"=")[2].lstrip(b" \"'./")
        return any(path.endswith(b"/" + link) or link.endswith(path) for path in self._paths)


def _found(markup: bytes, words: Iterable[re.Pattern[bytes]], *places: re.Pattern[bytes]) -> Iterator[bytes]:
    """Each of the `words` that stands in one of the `places`, from the start of that place."""
    for word in (each for pattern in words for each in pattern.finditer(markup)):
        for place in places:
            if before := place.search(markup, max(0, word.start() - 300), word.start()):
                yield before[0] + word[0]


def _has_login_form(markup: bytes) -> bool:
    """A form in which a member changes their password is none."""
    if not _PASSWORD_INPUT.search(markup):
        return False
    forms = re.split(rb"</?form\b", markup)
    return any(
        len(_PASSWORD_INPUT.findall(each)) == 1 and not _CHANGES_PASSWORD.search(each) for each in forms
    )


class Witness(NamedTuple):
    """A page that was served before. If it still looks the same, the session is alive."""

    request: Request
    look: Look

    @property
    def strength(self) -> tuple[bool, ...]:
        """The more it would lose with the session, the better it tells."""
        return self.look.offers_logout, self.look.greets_user


class KnownLooks:
    """How the pages of a session have looked. A kind of page is known by the start and the depth of its path."""

    def __init__(self) -> None:
        self.after_login = Look()
        # The looks that a new session has shown too, and those that have turned out to be a guest's.
        self.of_members: set[Look | None] = set()
        self.of_guests: set[Look | None] = set()
        self._by_kind: dict[tuple[str, int], set[Look]] = defaultdict(set)
        self._all: set[Look] = set()
        # By kind, and under None for the whole site.
        self._witnesses: dict[tuple[str, int] | None, Witness] = {}

    def add(self, request: Request, url: str, look: Look) -> None:
        """Notes a page that was served. `url` is where its redirects ended."""
        kind, witness = _kind(url), Witness(request, look)
        for key in (kind, None):
            if witness.strength >= self._witnesses.get(key, witness).strength:
                self._witnesses[key] = witness
        if look.is_html:
            self._by_kind[kind].add(look)
            self._all.add(look)

    def witness(self, url: str = "") -> Witness | None:
        """One of the same kind as `url`, if there is one."""
        return (self._witnesses.get(_kind(url)) if url else None) or self._witnesses.get(None)

    def knows(self, url: str) -> bool:
        return _kind(url) in self._by_kind

    def is_new(self, url: str, look: Look) -> bool:
        if not self._all:
            first = self.after_login
            return look.has_login_form > first.has_login_form or (
                first.offers_logout and look.links_to_login > first.links_to_login
            )
        return look.is_html and look not in self._by_kind.get(_kind(url), self._all)


def _kind(url: str) -> tuple[str, int]:
    folders = url.partition("?")[0].rstrip("/").split("/")[3:-1]
    return folders[0] if folders else "", len(folders)

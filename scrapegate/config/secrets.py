"""Swaps secrets for their masks in what is stored, and masks for their secrets in what is sent."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import product
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote

from scrapegate.config.credentials import MASK, MASK_START, is_distinctive

# From this length on, a distinctive value is masked even inside a longer word.
_MASK_ANYWHERE_LENGTH = 12
# With more spellings than this, as for a list of signed URLs, it is quicker to look up each word of a page.
_MAX_SEARCHES = 200
_WORD = re.compile(rb"%[0-9A-Fa-f]{2}|\\u00[0-9A-Fa-f]{2}|([A-Za-z0-9]+)")
_WORD_START = rb"(?:(?<![A-Za-z0-9])|(?<=%..)|(?<=\\u00..))"
_ASSIGNMENT = rb"""(?:=|%3[Dd]|\\u003[Dd]|(?:\\?["']|&quot;)\s?:\s?(?:\\?["']|&quot;))"""


class Secret(NamedTuple):
    """A value, and the name in its mask."""

    name: str
    value: str
    # The parameters, headers and cookies in which it is sent.
    carriers: tuple[str, ...] = ()
    # The value was written in a URL, so it has its escapes already.
    is_escaped: bool = False
    # The value was written without quotes.
    is_number: bool = False
    # The value may be no secret but a setting, which a page can hold in its own right.
    is_doubtful: bool = False


def _in_url(value: str) -> str:
    return quote(value, safe="")


def _in_json(value: str) -> str:
    return json.dumps(value)[1:-1]


def spellings(secret: Secret) -> set[str]:
    """The ways in which a site may send the secret back."""
    value = unquote(secret.value) if secret.is_escaped else secret.value
    # A server reads a `+` in a query as a space.
    read = value.replace("+", " ") if secret.is_escaped else value
    escaped = {_in_url(value), quote(value), quote_plus(value), _in_url(read), quote_plus(read)}
    escaped |= {re.sub(r"%..", lambda found: found[0].lower(), each) for each in escaped}
    escaped |= {_in_url(_in_url(value)), _in_json(value), _in_json(value).replace("/", r"\/")}
    escaped |= {json.dumps(value, ensure_ascii=False)[1:-1], html.escape(value, quote=False)}
    for apostrophe, quotes in product(("&#x27;", "&#39;", "&#039;"), ("&quot;", "&#34;")):
        escaped.add(html.escape(value).replace("&#x27;", apostrophe).replace("&quot;", quotes))
    return {secret.value, value, read, *escaped}


@lru_cache(256)
def _after(carriers: tuple[str, ...]) -> re.Pattern[bytes]:
    """Matches a text that ends where a carrier's value begins, as `pin=` and `"pin": "` do."""
    names = b"|".join(re.escape(each.encode()) for each in carriers) or rb"(?!)"
    return re.compile(rb"%s(?:(?:%s)%s|Bearer )\Z" % (_WORD_START, names, _ASSIGNMENT), re.IGNORECASE)


def _mask(data: bytes, text: bytes, secret: Secret) -> bytes:
    """A value that could also be a word or a number of the page is masked only after its carrier."""
    mask = MASK.format(secret.name).encode()
    if secret.is_doubtful or not is_distinctive(secret.value):
        before = _after(secret.carriers)
    elif len(secret.value) < _MASK_ANYWHERE_LENGTH or secret.value.isdigit() or secret.value.isalpha():
        before = re.compile(_WORD_START + rb"\Z")
    else:
        return data.replace(text, mask)

    def masked(found: re.Match[bytes]) -> bytes:
        return mask if before.search(data, max(0, found.start() - 80), found.start()) else text

    return re.sub(re.escape(text) + rb"(?![A-Za-z0-9])", masked, data)


def _longest_word(text: bytes) -> bytes:
    word: bytes = max(_WORD.findall(text), key=len, default=b"")
    return word


class SecretSet:
    """Fills in and masks a set of secrets. A text with none of them stays exactly as it is."""

    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        self._by_reference: dict[str, Secret] = {}
        self._references: re.Pattern[str] | None = None
        self._names: dict[str, str] = {}
        # Each spelling with its secret, by its longest word.
        self._spellings: dict[bytes, list[tuple[bytes, Secret]]] = defaultdict(list)
        for secret in secrets:
            self.add(secret)

    def add(self, secret: Secret, *, masked: bool = True, filled: bool = True) -> None:
        """Without `masked`, the value is left alone where a site sends it back. Without `filled`, it is never sent."""
        if filled:
            self._by_reference |= dict.fromkeys((f"${{{secret.name}}}", MASK.format(secret.name)), secret)
            self._references = None
        for carrier in secret.carriers if masked else ():
            self._names.setdefault(carrier, secret.name)
        for text in map(str.encode, spellings(secret) if masked else ()):
            self._spellings[_longest_word(text)].append((text, secret))

    def stop_masking(self, secret: Secret) -> None:
        for word in {_longest_word(text.encode()) for text in spellings(secret)}:
            if others := [each for each in self._spellings.get(word, ()) if each[1] != secret]:
                self._spellings[word] = others
            else:
                self._spellings.pop(word, None)

    def __bool__(self) -> bool:
        """Whether there is anything to mask."""
        return bool(self._spellings)

    @property
    def values(self) -> dict[str, str]:
        """All that is filled in, by name."""
        return {secret.name: secret.value for secret in self._by_reference.values()}

    def name_in(self, carrier: str) -> str | None:
        """The name of the first secret that is sent in `carrier`."""
        return self._names.get(carrier)

    def _fill(self, text: str, spell: Callable[[Secret], str]) -> str:
        if not self._by_reference or (MASK_START not in text and "${" not in text):
            return text
        if not self._references:
            longest_first = sorted(self._by_reference, key=len, reverse=True)
            self._references = re.compile("|".join(map(re.escape, longest_first)))
        return self._references.sub(lambda found: spell(self._by_reference[found[0]]), text)

    def fill_header(self, value: str) -> str:
        return self._fill(value, lambda secret: secret.value)

    def fill_url(self, url: str) -> str:
        return self._fill(url, lambda secret: secret.value if secret.is_escaped else _in_url(secret.value))

    def fill_body(self, body: str, content_type: str) -> str:
        if "json" not in content_type:
            return self._fill(body, lambda secret: _in_url(secret.value))
        for reference, secret in self._by_reference.items():
            if secret.is_number:
                body = body.replace(f'"{reference}"', reference)
        return self._fill(body, lambda secret: _in_json(secret.value))

    def mask_bytes(self, data: bytes) -> bytes:
        """It may run in a thread while secrets come and go."""
        if len(self._spellings) > _MAX_SEARCHES:
            words = tuple(self._spellings.keys() & _WORD.findall(data))
        else:
            words = tuple(self._spellings)
        found = [each for word in words if word in data for each in self._spellings.get(word, ())]
        if not found:
            return data
        # Longest first, since one secret may contain another.
        for text, secret in sorted(found, key=lambda each: (-len(each[0]), each)):
            if text in data:
                data = _mask(data, text, secret)
        return data

    def mask(self, text: str) -> str:
        return self.mask_bytes(text.encode(errors="replace")).decode() if self._spellings else text

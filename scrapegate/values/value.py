"""A parsed value, what is needed to parse one, and the two ways in which parsing fails."""

from collections.abc import Callable
from datetime import datetime
from hashlib import blake2b

from msgspec import Struct

from scrapegate.values import links

# A copy of it is a quarter faster than a new hash.
_NO_BYTES = blake2b(digest_size=8)


class Malformed(ValueError):
    """The text is no value of this type. The message is the field's note."""


class Ambiguous(ValueError):
    """The text could be more than one value. The message is the field's note."""


class ParseContext(Struct, frozen=True, gc=False):
    """What the page and the source say about a text."""

    # Such as `de_CH` or a page's `pt-br`. One that is unknown counts as none.
    locale: str | None = None
    timezone: str = "UTC"
    base_url: str = ""
    # Relative dates count from here.
    fetched_at: datetime | None = None
    # Machine data, whose decimal mark is a dot in every locale.
    typed: bool = False
    # A currency or unit that another anchor or a sibling property gave.
    unit: str | None = None
    # Makes a link absolute against `base_url`, in the page's way.
    resolve: Callable[[str, str], str] = links.resolve
    # Whether `locale` is only the page's `lang`, which a shop may have left as its theme had it.
    locale_is_guessed: bool = False
    # The decimal places of an amount in minor units, if the data states them beside it.
    minor_digits: int | None = None


class ParseOptions(Struct, frozen=True):
    """What a field's settings say about how its values are written."""

    # Both come from `number_format`, which always gives the decimal mark.
    decimal_mark: str | None = None
    group_mark: str | None = None
    date_format: str | None = None
    # The unit or currency of a text that names none.
    unit: str | None = None
    # An enum's value for each of its spellings, by `enum_key`.
    spellings: dict[str, str] = {}
    # Both come from `minor_units`, which may leave the decimal places to the currency.
    in_minor_units: bool = False
    minor_digits: int | None = None


class Value(Struct, frozen=True, gc=False):
    """A value as its canonical text, such as `24.50` or `2026-11-01`, with its unit."""

    text: str
    unit: str | None
    # Equal for equal values, however they were spelt.
    hash: str
    # Whether the value counted from the fetch time.
    timed: bool = False
    # A sign that several currencies share, such as `$`. `unit` is then a guess from the locale.
    sign: str | None = None


def value_of(
    text: str, unit: str | None = None, *, normal: str = "", timed: bool = False, sign: str | None = None
) -> Value:
    """Builds a value. Give `normal` to be hashed in place of `text`, where equal values can differ in text."""
    return Value(text, unit, hash_of(normal or text, unit), timed, sign)


def hash_of(normal: str, unit: str | None = None) -> str:
    digest = _NO_BYTES.copy()
    digest.update(f"{normal}\0{unit or ''}".encode("utf-8", "replace"))
    return digest.hexdigest()

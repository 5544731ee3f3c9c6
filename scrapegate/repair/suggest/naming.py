"""Judges a page's class names and ids: which will survive the site's next build, and which suggest a field."""

import re
from functools import lru_cache

from scrapegate.anchors.selector_checks import is_generated

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")
# `Price_root__3xK9a` and `Price-sc-1x2y`, whose beginning outlives a build.
_HASHED = re.compile(r"([A-Za-z][A-Za-z_-]{3,}?[A-Za-z])(?:_{2,3}|--|-sc-|[_-])(?=[\w-]*[\dA-Z])[\w-]{5,10}")
_STYLING_CLASS = re.compile(
    r"""(?:col|row|container|wrapper|inner|clearfix|flex|grid|block|inline|relative|absolute|bold|italic
        |uppercase|capitalize|truncate|underline|small|large|left|right|center|rounded|shadow|border|group
        |pull|float|font|bg|gap|justify|items|align|leading|tracking|overflow|whitespace|space|max|min|not
        |object|cursor|transition|self|[mp][trblxyse]?|[whdz]|xs|sm|md|lg|xl)(?:-.*)?
      | text-(?:[a-z]{2,4}|center|right|white|black|muted|primary|secondary)(?:-.*)?""",
    re.VERBOSE,
)
# Classes that come and go with a value or a position.
STATE_CLASS = re.compile(
    r"(?:.*[-_])?(?:active|selected|current|open|first|last|odd|even|loaded|in-?stock|out-?of-?stock)"
    r"|(?:is|has|no|category|tag|product[_-](?:cat|tag|type|brand))-.*|(?:on-?)?sale|featured"
)
NAMING_ATTRIBUTE = re.compile(r"itemprop|data-(?:test|qa|cy|e2e|auto|hook)[a-z-]*")
# Words that name one thing, as fields, schema.org and pages use them.
_SYNONYMS = [
    frozenset(words.split())
    for words in (
        "title name headline heading",
        "price cost amount",
        "yield serve serving servings portion makes persons people personen personnes porzioni porciones",
        "time duration minutes",
        "stock available availability inventory quantity",
        "rating stars score",
        "sku id code mpn number reference",
        "gtin ean upc isbn barcode",
        "author byline creator writer by",
        "date published posted",
        "image photo picture img thumbnail",
        "description summary",
        "brand manufacturer manufactured vendor publisher",
        "binding format cover",
        "year published publication copyright",
        "page pp",
    )
]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=16384)
def stable_part(name: str) -> str:
    """A class or id without its build hash. Empty for a name that is only a hash, a number or styling."""
    # `grid-product__title` begins like styling, but names a part of a block.
    if _STYLING_CLASS.fullmatch(name) and "__" not in name:
        return ""
    if _is_pronounceable(name):
        return name
    hashed = _HASHED.fullmatch(name)
    return (
        hashed[1]
        if hashed and is_generated(name) and _is_pronounceable(hashed[1]) and len(hashed[1]) > 7
        else ""
    )


def _is_pronounceable(name: str) -> bool:
    if not _PLAIN_NAME.fullmatch(name) or is_generated(name) or re.match(r"(?:css|sc|jsx|svelte)-", name):
        return False
    for part in re.split(r"[-_]+", name):
        words = words_of(part)
        without_vowels = [word for word in words if not re.search(r"[aeiouy]", word)]
        if len(words) > 1 and len(part) < 8 and (without_vowels or min(map(len, words)) < 2):
            return False
        if any(len(word) > 4 for word in without_vowels):
            return False
    return len(name) > 1


def letters_and_digits(text: str) -> str:
    """The form that `In stock`, `in-stock` and `inStock` share."""
    return "".join(filter(str.isalnum, text)).casefold()


def embeds(name: str, value: str) -> bool:
    """Whether the name contains the value, so that it would match only on this record's page."""
    short = letters_and_digits(value)
    return (
        short in letters_and_digits(name)
        if len(short) > 3
        else short in re.findall(r"[^\W_]+", name.casefold())
    )


def affinity(field: str, text: str) -> int:
    """How well a text fits a field's name: two points for each shared word, and one for each synonym."""
    present, score = words_of(text), 0
    for word in words_of(field):
        stem = word.removesuffix("s")
        synonyms = {each for group in _SYNONYMS if word in group or stem in group for each in group}
        score += 2 if _among({stem}, present) else _among(synonyms, present)
    return score


def _among(wanted: set[str], words: list[str]) -> bool:
    return any(each == word or (len(each) > 3 and each in word) for each in wanted for word in words)

"""The classes and attributes that say what an element is, and that its like on other pages will have too."""

import re
from functools import lru_cache

from scrapegate.anchors.selector_checks import is_generated
from scrapegate.page.markup import Element
from scrapegate.repair.suggest.naming import NAMING_ATTRIBUTE, STATE_CLASS, stable_part, words_of

# Nouns for an item, and for what holds items.
_OF_AN_ITEM = "product|post|article|job|event|listing|result|entry|story|book|recipe|teaser"
_ITEM_NOUNS = frozenset(_OF_AN_ITEM.split("|"))
_NOUNS = _ITEM_NOUNS | {"item", "card", "tile", "products", "posts", "results", "list"}
# Classes that come and go with an item's state, subject or place, or with the theme's settings or build.
_PASSING = re.compile(
    STATE_CLASS.pattern
    + r"""
      | (?:.*[-_])?(?:(?:in|out-?of)_stock|(?:on)?sale
          |sold-?out|(?:un)?available|featured|new|sticky|purchasable|taxable|virtual|downloadable|visible
          |half|whole|third|quarter|fifth|left|right|center|hover|lazy\w*|clearfix)
      | (?:is|has|no|category|tag|status|format|product[-_](?:cat|tag|type|brand|shipping)|pa|author)[-_].*
      | (?:aos|wow|animat|fade|scroll-trigger|reveal|hover|columns?|cell|span|large|medium|small|uk)(?:e|ed|[-_A-Z].*)?
      | (?:aspect|ring|size|opacity|divide|place|basis|order|inset|line-clamp|duration|ease|snap)-.*
      | (?=.{4,7}$)[A-Za-z]+[A-Z].*
      | .*(?:--|[-_](?:has|with|without|no|not)[-_]).*""",
    re.VERBOSE,
)
_MARKING = re.compile(r"class|item|data-")
_ITEM_ID = re.compile(rf"data-(?:{_OF_AN_ITEM}|item)(?:[-_]?(?:id|handle))?")


@lru_cache(maxsize=16384)
def _class_mark(name: str) -> str:
    part = stable_part(name)
    if part and part != name:
        return f'[class*="{name[: len(name) - len(name[len(part) :].lstrip("_-"))]}"]'
    # `grid-product` begins like a class for styling.
    is_named = part or (re.fullmatch(r"[a-z_-]+[a-z]", name) and not _NOUNS.isdisjoint(words_of(name)))
    return f".{name}" if is_named and not _PASSING.fullmatch(name) and not is_generated(name) else ""


def marks_of(element: Element) -> tuple[str, ...]:
    """Simple selectors for the element, without its id."""
    return _marks(str(element.tag), tuple([each for each in element.items() if _MARKING.match(each[0])]))


@lru_cache(maxsize=16384)
def _marks(tag: str, attributes: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    marks: list[str] = []
    for attribute, text in attributes:
        if attribute == "class":
            marks += filter(None, map(_class_mark, text.split()))
        elif NAMING_ATTRIBUTE.fullmatch(attribute) and text and stable_part(text) == text:
            marks.append(f'[{attribute}="{text}"]')
        elif attribute == "itemtype" and (kind := text.rpartition("/")[2]).isalpha():
            marks.append(f'[itemtype$="/{kind}"]')
        elif _ITEM_ID.fullmatch(attribute):
            marks.append(f"[{attribute}]")
    if re.fullmatch(r"[a-z]+(?:-[a-z]+)+", tag):
        marks.append(tag)
    return tuple(dict.fromkeys(marks))


def id_of(element: Element) -> list[str]:
    """The selector for the element's id, unless it has none or a generated one."""
    name = element.get("id", "")
    return [f"#{name}"] if name and stable_part(name) == name else []


def tag_of(element: Element) -> str:
    return tag if re.fullmatch(r"[\w-]+", tag := str(element.tag)) else "*"


def meaning(mark: str) -> int:
    """2 for a name such as `.product`, 1 for one such as `.card`, and 0 for any other."""
    words = words_of(mark)
    return 2 if not _ITEM_NOUNS.isdisjoint(words) else int(not _NOUNS.isdisjoint(words))

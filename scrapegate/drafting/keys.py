"""The key: the fields that tell the records apart today, and are likely to name the same ones tomorrow."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum

from scrapegate.crawl.endings import TOLERANCE
from scrapegate.drafting.draft import Draft
from scrapegate.repair.suggest.naming import words_of
from scrapegate.repair.suggest.type_guesses import meaning_of
from scrapegate.source.url_key import URL_KEY
from scrapegate.wording import counted

_MAX_FIELDS = 4
_MAX_LENGTH = 300
# An id that tells this share of the records apart is theirs, and needs only a second field.
_NEARLY_ALL = 0.9
_OWN_IDS = {"id", "guid", "uuid", "uid"}
# A short list may have each of these once, though they belong to something else.
_OF_OTHERS = re.compile(r"\b(?:user|author|owner|parent|category|brand|group|type|currency|variant)\b")
_CHANGING = re.compile(
    r"\b(?:rank|ranking|position|pos|index|row|cursor|status|availability|price|updated|modified|seen|ago"
    r"|description|summary|body|content|excerpt|images?|thumbnail|photo|picture|icon|logo|avatar)\b|\bstock$"
)


class _Rank(IntEnum):
    OWN_ID = 0
    ID = 1
    LINK = 2
    NAME = 3
    TEXT = 4
    # Only a series has nothing better than its dates, and then they do not change.
    DATE = 5
    NUMBER = 6


Column = Sequence[str | None]


def find_key(
    columns: Mapping[str, Column], types: Mapping[str, str] | None = None, *, has_pages: bool = False
) -> Draft:
    """`columns` has each field's text in each record, or None. A field that `types` lacks is text.

    With `has_pages`, each record has a page of its own. Its URL is then the key, since an id that a few pages have
    may be missing or shared on others. The draft has no key if no field could be one.
    """
    if has_pages:
        return Draft({"key": URL_KEY}, {("key",): "each record's own page"})
    # Records that are the same in every field are merged, and do not collide.
    rows = dict.fromkeys(zip(*columns.values(), strict=True))
    columns = dict(zip(columns, zip(*rows, strict=True), strict=False))
    ranks = _ranks(columns, types or {})
    if not (key := _lasting_key(columns, ranks)):
        return Draft()
    # A key with a price or a status in it is still better than a tile that is always held.
    if _lost(columns, key) > TOLERANCE * len(rows):
        whole = [name for name in columns if None not in columns[name] and not counts_rows(columns[name])]
        key = min([key, *_extended(columns, key, whole)], key=lambda each: _lost(columns, each))
    draft = Draft({"key": key[0] if len(key) == 1 else key})
    if fewest := _lost(columns, key):
        draft.doubts.append(
            f"No fields tell all the records apart. With the key {', '.join(key)}, {fewest:,} of "
            f"{counted(len(rows), 'record')} would collide or lack it, and be quarantined."
        )
    elif len(key) > 1 or ranks[key[0]] > _Rank.LINK:
        draft.doubts.append(
            f"No single id or link tells the records apart, so the key is {', '.join(key)}. "
            "If that changes, the record counts as removed and added."
        )
    return draft


def tells_apart(columns: Mapping[str, Column], types: Mapping[str, str]) -> bool:
    """Whether fields that are likely to last tell all the records apart, even those that look the same."""
    key = _lasting_key(columns, _ranks(columns, types))
    return bool(key) and not _lost(columns, key)


def _ranks(columns: Mapping[str, Column], types: Mapping[str, str]) -> dict[str, _Rank]:
    ranked = ((name, _rank(name, types.get(name, "text"), texts)) for name, texts in columns.items())
    # A table of only figures has its subject, such as an age or a week, in the first column.
    first = [name for name in list(columns)[:1] if types.get(name) == "integer" and not meaning_of(name)]
    return {name: rank for name, rank in ranked if rank is not None} or dict.fromkeys(first, _Rank.NUMBER)


def _lasting_key(columns: Mapping[str, Column], ranks: dict[str, _Rank]) -> list[str]:
    """The first choice of those that lose the fewest records."""
    return min(_choices(columns, ranks) if ranks else (), key=lambda key: _lost(columns, key), default=[])


def _choices(columns: Mapping[str, Column], ranks: dict[str, _Rank]) -> Iterator[list[str]]:
    """Possible keys, the most stable first: one field, then an id or a name with others, then any combination."""
    names = sorted(ranks, key=ranks.__getitem__)
    enough = _NEARLY_ALL * len(columns[names[0]])
    own = [name for name in names if ranks[name] <= _Rank.NAME and _told_apart(columns, [name]) >= enough]
    yield from ([name] for name in own)
    start = own[:1] or [name for name in names if ranks[name] is _Rank.NAME and all(columns[name])][:1]
    for worst in sorted({max(rank, _Rank.TEXT) for rank in ranks.values()}):
        yield from filter(None, [start])
        yield from _extended(columns, start, [name for name in names if ranks[name] <= worst])


def _extended(columns: Mapping[str, Column], key: list[str], names: list[str]) -> Iterator[list[str]]:
    """The key with ever more of these fields, each time the one that tells the most records apart."""
    count = _told_apart(columns, key)
    while names and len(key) < _MAX_FIELDS and count < len(columns[names[0]]):
        counts = {name: _told_apart(columns, [*key, name]) for name in names}
        if counts[best := max(counts, key=counts.__getitem__)] <= count:
            break
        key, count = [*key, best], counts[best]
        yield key


def _told_apart(columns: Mapping[str, Column], key: list[str]) -> int:
    return sum(None not in texts for texts in set(zip(*(columns[name] for name in key), strict=True)))


def _lost(columns: Mapping[str, Column], key: list[str]) -> int:
    """How many records would be quarantined, since they lack the key or share it."""
    counts = Counter(zip(*(columns[name] for name in key), strict=True))
    return sum(count for texts, count in counts.items() if count > 1 or None in texts)


def counts_rows(texts: Column) -> bool:
    """Whether the texts are 1, 2, 3 and so on, with any ties."""
    numbers = [
        int(text) for each in texts if (text := (each or "").strip("#.=")).isdecimal() and len(text) < 9
    ]
    is_rising = len(numbers) == len(texts) > 1 and numbers == sorted(numbers)
    return is_rising and numbers[0] <= 1 and len(texts) / 2 < numbers[-1] + 1 <= len(texts) + 1


def _rank(name: str, kind: str, texts: Column) -> _Rank | None:
    """None for a field that is unlikely to last."""
    words, meaning = words_of(name), meaning_of(name)
    if name in _OWN_IDS and kind in ("text", "url", "integer"):
        return _Rank.OWN_ID
    may_count = meaning != "id" or words[-1] in ("no", "nr", "number")
    if (may_count and counts_rows(texts)) or any(len(text or "") > _MAX_LENGTH for text in texts):
        return None
    if _CHANGING.search(" ".join(words)):
        return None
    if kind in ("date", "datetime"):
        return _Rank.DATE
    if kind == "integer" and meaning != "count":
        return _Rank.NUMBER if 2 * len(set(texts)) <= len(texts) else None
    if kind not in ("text", "url", "enum"):
        return None
    if _OF_OTHERS.search(" ".join(words)):
        return _Rank.TEXT
    return _Rank.LINK if kind == "url" else {"id": _Rank.ID, "name": _Rank.NAME}.get(meaning, _Rank.TEXT)

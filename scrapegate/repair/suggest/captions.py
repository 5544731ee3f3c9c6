"""Tells a page's captions, which all of a site's records share, from the texts that belong to one record."""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import NamedTuple

from scrapegate.page.document import Scope
from scrapegate.page.markup.label_values import LabelValue
from scrapegate.page.markup.labels import Labels
from scrapegate.page.markup.visible import TextFilter
from scrapegate.repair.suggest.fragility import regex_words
from scrapegate.repair.suggest.naming import affinity
from scrapegate.repair.suggest.trials import AnchorDraft
from scrapegate.values.text import clean

_CAPTION = re.compile(r"[^\W\d_](?:[^\d:：|]|(?<!\d)\d\d?(?!\d)){1,39}")
_CAPTION_WORDS = 5
# A longer text beside a label is prose, which may have any word in it.
_LONGEST_FACT = 100
# The folders of a link lead to the value, and are no value themselves.
_LINK_FOLDERS = re.compile(r"\[href[^]]*\]")
_PARTS = re.compile(r"[,;|/()]|\s[–—-]\s")


class Labelled(NamedTuple):
    label: str
    value: LabelValue
    # Whether a colon or its element shows it to be a label. Any other text merely has something beside it.
    is_marked: bool


def is_caption(text: str) -> bool:
    return bool(_CAPTION.fullmatch(text)) and len(text.split()) <= _CAPTION_WORDS


def _labels(scope: Scope) -> Labels:
    element = scope.element
    assert element is not None
    return scope.once(Labels, lambda: Labels(element))


def labelled(scope: Scope) -> list[Labelled]:
    """Everything that a `label` anchor can read in the scope."""

    def read() -> list[Labelled]:
        if scope.element is None or scope.document.kind != "html":
            return []
        labels, text_filter = _labels(scope), TextFilter(scope.document.styles)
        return [
            Labelled(label, value, is_marked)
            for label, is_marked in labels.names().items()
            if is_caption(label)
            for value in labels.values(label, text_filter)
        ]

    return scope.once(Labelled, read)


def kept_to_its_line(anchor: AnchorDraft, scopes: Iterable[Scope]) -> AnchorDraft:
    """The anchor, with `same_line` if it is a label that would read the text below on a page with no value."""
    is_at_risk = "label" in anchor and any(_reads_on_if_empty(scope, anchor["label"]) for scope in scopes)
    return anchor | {"same_line": True} if is_at_risk else anchor


def _reads_on_if_empty(scope: Scope, label: str) -> bool:
    """Whether the label would take some other text for its value, were its own left out."""
    values = [clean(each.value.text) for each in labelled(scope) if each.label == label]
    if scope.element is None or not (value := next(filter(None, values), "")):
        return False

    def without_value(text: str | None) -> str:
        return "" if clean(text or "") in value else "".join(clean(text or "").rsplit(value, 1))

    emptied = deepcopy(scope.element)
    for element in emptied.iter():
        element.text, element.tail = without_value(element.text), without_value(element.tail)
    left = Labels(emptied).values(label, TextFilter(scope.document.styles))
    return any(clean(each.text) not in ("", *values) and not each.problem for each in left)


def _facts(scope: Scope) -> Iterator[str]:
    """What the scope's labels give. In `Imprint: London: Penguin` that includes `London`, which looks like a label."""
    for label, value, is_marked in labelled(scope):
        text = clean(value.text)
        if is_marked and not value.problem:
            yield text
        if (
            is_marked
            and ": " in text
            and _labels(scope).values(label, TextFilter(scope.document.styles), same_line=True)
        ):
            yield text.partition(": ")[0]


def _phrase(text: str) -> str:
    """The words in lower case, each between spaces, so that `in` finds whole words only."""
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", text.casefold())))


class RecordTexts:
    """The texts that another record will not have: its known values, its heading, and what its labels give."""

    def __init__(self, scope: Scope, field: str, known: Iterable[str]) -> None:
        self._field = field
        texts = [*known, *scope.document.select("h1"), *_facts(scope)]
        parts = (part for text in texts if len(text) <= _LONGEST_FACT for part in (text, *_PARTS.split(text)))
        self._phrases = {_phrase(part) for part in parts if any(map(str.isalpha, part))}
        self._words = {word for phrase in self._phrases for word in phrase.split()}

    def are_in(self, anchor: AnchorDraft) -> bool:
        """Whether the anchor's label, selector or regex is built on one of the texts."""
        for word in regex_words(anchor):
            # `by` and `pages` may stand in a value and still be captions.
            is_own = _phrase(word) in self._phrases or (not word.islower() and word.casefold() in self._words)
            if is_own and not affinity(self._field, word):
                return True
        caption = anchor.get("label") or anchor.get("column")
        if isinstance(caption, str) and _phrase(caption) in self._phrases:
            return not affinity(self._field, caption)
        # A shorter word, such as `new` or `book`, is in many a name by chance.
        names = _phrase(_LINK_FOLDERS.sub("", str(caption or anchor.get("css", ""))))
        return any(
            len(each.strip()) > 4 and each in names and not affinity(self._field, each)
            for each in self._phrases
        )

"""The records that fields are learnt from: which cards to open, and how an anchor reads the sample."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapegate.extraction.results import FieldResult
from scrapegate.extraction.site_wide import own_landmarks
from scrapegate.page.document import Scope
from scrapegate.page.markup import Element
from scrapegate.repair.suggest.naming import stable_part
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialRecord

# A card's classes for its category, its tags and its place in the row say nothing of its markup.
_INCIDENTAL = re.compile(r"cat|tag|brand|first|last|odd|even|rating|star")
_AN_AMOUNT = re.compile(r"(?:\w+ )?[^\w ] ?9[9., ]*|(?:\w+ )?9[9., ]*[^\w ]")
_LONGEST_BADGE = 20
_MOST_RECORDS = 120
# Fields that may be the same in all of a few records today, and differ tomorrow.
MAY_BE_CONSTANT = ("availability", "employment_type", "salary_period", "country")


def telling_cards(cards: Sequence[Scope], count: int) -> list[int]:
    """The indexes of the cards whose pages teach the most.

    Those are a card of each shape, such as on sale or sold out, the one with the longest text, and others from all
    over the list.
    """
    traits = [_traits(card) for card in cards]
    counts = Counter(trait for each in traits for trait in each)
    # Words that one card has are its name.
    unseen = {trait for trait in counts if counts[trait] > 1 or _weight(trait) > 1}
    chosen = [0, max(range(len(cards)), key=lambda at: len(cards[at].text))] if cards else []
    while cards and len(chosen) < count:
        unseen -= set().union(*(traits[at] for at in chosen))
        if not unseen:
            break
        chosen.append(max(range(len(cards)), key=lambda at: sum(map(_weight, traits[at] & unseen))))
    spread = [*range(len(cards) - 1, 0, -max(len(cards) // max(count, 1), 1)), *range(len(cards))]
    return sorted(list(dict.fromkeys([*chosen, *spread]))[:count])


def _weight(trait: str) -> int:
    """Markup and the form of an amount say more than words, which may be a brand."""
    return 10 if trait[0] == "<" or _AN_AMOUNT.fullmatch(trait) else 1


def _traits(card: Scope) -> set[str]:
    """Its tags and classes, and the form of its short texts, such as `From $9,9.9`."""
    traits = set()
    for element in () if card.element is None else card.element.iter():
        names = [name for name in element.get("class", "").split() if not _INCIDENTAL.search(name)]
        traits |= {f"<{element.tag!s} {name}" for name in ("", *filter(stable_part, names))}
        text = (element.text or "").strip()
        if len(text) <= _LONGEST_BADGE and element.tag != "a":
            traits.add(re.sub(r"\d+", "9", text) or "9")
    return traits


class Sample:
    """Records, and the same records with only their cards and with only their pages."""

    def __init__(self, records: Sequence[TrialRecord]) -> None:
        if len(records) > _MOST_RECORDS and all(each.card for each in records):
            telling = set(telling_cards([each.card for each in records if each.card], _MOST_RECORDS))
            records = [each for at, each in enumerate(records) if each.page or at in telling]
        self.records = list(records)
        self.cards = [TrialRecord(each.place, card=each.card) for each in records]
        self.pages = [TrialRecord(each.place, page=each.page) for each in records]
        self.card_count = sum(each.card is not None for each in records)
        self.opened = [each for each in records if each.page]
        self.page_count = len(self.opened)
        pages = [each.page.document for each in self.opened if each.page]
        # By page, its heading, or else the first line that the other pages lack.
        self.landmarks: dict[Scope, list[Element]] = {}
        if pages:
            self.landmarks.update(zip(pages, own_landmarks(pages), strict=True))
        self.scopes = [scope for each in records for scope in (each.card, each.page) if scope]

    def frame(self, scope: Scope) -> list[Element]:
        """A page's landmark and the elements around it, from the inside out. A card has none."""
        return [
            each for first in self.landmarks.get(scope, [])[:1] for each in (first, *first.iterancestors())
        ]


@dataclass
class FieldDraft:
    """A field of the file that is being drafted."""

    name: str
    settings: dict[str, Any]
    anchors: list[AnchorDraft]
    comment: str = ""
    doubts: list[str] = field(default_factory=list)

    def read(self, records: Sequence[TrialRecord]) -> list[FieldResult]:
        trial = Trial(FieldDefinition(self.name, self.settings), self.anchors)
        return [trial.read(record) for record in records]

    def texts(self, records: Sequence[TrialRecord]) -> list[str | None]:
        return [result.text for result in self.read(records)]


def own_text(element: Element) -> str:
    return "".join([element.text or "", *(child.tail or "" for child in element)])


def is_constant(texts: Sequence[object]) -> bool:
    """Whether several records have a value, and all the same one."""
    present = [text for text in texts if text is not None]
    return len(present) > 1 and len(set(present)) == 1

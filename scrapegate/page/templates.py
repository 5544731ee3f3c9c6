"""Tells page layouts apart by their tags alone, so that text, classes and repetition do not count.

A fingerprint holds three sets of tag paths: the frame (from the root), the content (around the heading) and
the landmarks (the elements that fields were read from). A banner or an optional block only adds paths or only
removes them. Another layout does both.
"""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import islice
from zlib import crc32

from lxml.etree import Comment, Entity, ProcessingInstruction

from scrapegate.page.fingerprint import Fingerprint
from scrapegate.page.markup import Element

FRAME_DEPTH = 8
CONTENT_DEPTH = 5
# How far above the heading the main content may begin.
CONTENT_CLIMB = 3
MAX_LANDMARKS = 40
MIN_SHARED_PATHS = 5

_NOT_TAGS: frozenset[object] = frozenset({Comment, Entity, ProcessingInstruction})
_UNSEEN = _NOT_TAGS | frozenset(
    {"head", "script", "style", "noscript", "template", "link", "meta", "svg", "iframe", "br"}
)
_INLINE = frozenset(
    {
        "a",
        "b",
        "bdi",
        "del",
        "em",
        "font",
        "i",
        "ins",
        "mark",
        "s",
        "small",
        "span",
        "strong",
        "sub",
        "sup",
        "u",
    }
)
_AROUND_CONTENT = frozenset({"header", "footer", "nav", "aside"})
_NOT_CONTENT = _UNSEEN | _INLINE | _AROUND_CONTENT - {"header"}


def fingerprint(root: Element, elements: Iterable[Element], h1: Iterable[Element]) -> Fingerprint:
    """The structure of a page with these `h1`, and where the `elements` that fields were read from stand."""
    landmarks = list(islice(elements, MAX_LANDMARKS))
    heading = next(filter(_is_in_content, h1), None)
    if heading is not None:
        landmarks.insert(0, heading)
    region = _content_region(root, heading)
    skipped = _NOT_CONTENT | _AROUND_CONTENT if region.tag in ("body", "html") else _NOT_CONTENT
    known: dict[Element, str] = {}
    return _hashed(
        _paths_under(root, "", FRAME_DEPTH, _UNSEEN),
        _paths_under(region, _path_to(region, known), CONTENT_DEPTH, skipped),
        frozenset([_path_to(landmark, known) for landmark in landmarks]),
    )


@lru_cache(maxsize=256)
def _hashed(frame: frozenset[str], content: frozenset[str], landmarks: frozenset[str]) -> Fingerprint:
    """Hashes the paths. Landmarks are stored among the content's paths, as negative numbers."""

    def hashes(paths: Iterable[str]) -> list[int]:
        return sorted({crc32(path.encode()) for path in paths})

    def marked(content: Iterable[str], landmarks: Iterable[str]) -> tuple[int, ...]:
        return (*(~each for each in reversed(hashes(landmarks))), *hashes(content))

    def unwrapped(paths: Iterable[str]) -> list[str]:
        return [path.replace("/div", "") for path in paths]

    bare = unwrapped(path for path in content if not path.endswith("/div"))
    return Fingerprint(tuple(hashes(frame)), marked(content, landmarks), marked(bare, unwrapped(landmarks)))


def _is_in_content(heading: Element) -> bool:
    """False for the `h1` that some sites put around their logo."""
    above = {ancestor.tag for ancestor in heading.iterancestors()}
    return "main" in above or "article" in above or above.isdisjoint(_AROUND_CONTENT)


def _content_region(root: Element, heading: Element | None) -> Element:
    if heading is None:
        return next((found for tag in ("main", "body") for found in root.iter(tag)), root)
    region = heading
    for region in islice(heading.iterancestors(), CONTENT_CLIMB):
        if region.tag in ("main", "article", "body"):
            break
    return region


def _path_to(element: Element, known: dict[Element, str]) -> str:
    """An element's tag path. Inline tags are left out, so an `ins` around a price changes nothing."""
    unknown = []
    above: Element | None = element
    while above is not None and above not in known:
        unknown.append(above)
        above = above.getparent()
    path = "" if above is None else known[above]
    for each in reversed(unknown):
        path = known[each] = path if (tag := each.tag) in _INLINE else f"{path}/{tag!s}"
    return path


def _paths_under(top: Element, path: str, depth: int, skipped: frozenset[object]) -> frozenset[str]:
    paths: set[str] = set()
    _add_paths(paths, top, path, depth, skipped)
    return frozenset(paths)


def _add_paths(paths: set[str], parent: Element, path: str, depth: int, skipped: frozenset[object]) -> None:
    # A slice is built in one call, which is much quicker than iterating.
    for child in parent[:]:
        if (tag := child.tag) not in skipped:
            paths.add(below := f"{path}/{tag!s}")
            if depth > 1 and len(child):
                _add_paths(paths, child, below, depth - 1, skipped)


class Layout:
    """A fingerprint, ready to be compared."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        self.frame = set(fingerprint.frame)
        self.content = {path for path in fingerprint.content if path >= 0}
        self.landmarks = {path for path in fingerprint.content if path < 0}
        self.unwrapped = set(fingerprint.unwrapped)

    def matches(self, other: "Layout") -> bool:
        if not self.frame or not other.frame:
            return self.frame == other.frame
        return self._is_alike(other) or self._is_rewrapped(other)

    def _is_rewrapped(self, other: "Layout") -> bool:
        """Whether the two differ only in wrapping `div`s. Content with few other tags is too little to tell."""
        shared = self.unwrapped & other.unwrapped
        return sum(path >= 0 for path in shared) >= MIN_SHARED_PATHS and len(shared) >= 0.8 * len(
            self.unwrapped | other.unwrapped
        )

    def _is_alike(self, other: "Layout") -> bool:
        shared = len(self.frame & other.frame)
        if shared < 0.45 * len(self.frame | other.frame) and _overlap(self.frame, other.frame) < 0.9:
            return False
        # The more landmarks have moved, the less of the content around them may differ.
        return _overlap(self.content, other.content) >= 0.95 - 0.5 * _overlap(self.landmarks, other.landmarks)


def _overlap(ours: set[int], theirs: set[int]) -> float:
    """The share of the smaller set that is in the larger one."""
    if not ours or not theirs:
        return float(ours == theirs)
    return len(ours & theirs) / min(len(ours), len(theirs))


class Templates:
    """Gives pages of one layout one id. `known` has the fingerprint of the first page of each layout."""

    def __init__(self) -> None:
        self.known: dict[str, Fingerprint] = {}
        self._layouts: dict[str, Layout] = {}
        self._assigned: dict[int, str] = {}

    def assign(self, fingerprint: Fingerprint) -> str:
        seen = hash(fingerprint)
        if seen not in self._assigned:
            layout = Layout(fingerprint)
            match = next((name for name, known in self._layouts.items() if known.matches(layout)), None)
            self._assigned[seen] = match or self._add(fingerprint, layout)
        return self._assigned[seen]

    def _add(self, fingerprint: Fingerprint, layout: Layout) -> str:
        # The places of the fields are what varies least among one layout's pages, and so from day to day.
        name = _short_hash(sorted(layout.landmarks) if len(layout.landmarks) > 1 else fingerprint)
        while name in self.known:
            name = _short_hash((name, fingerprint))
        self.known[name], self._layouts[name] = fingerprint, layout
        return name


def _short_hash(parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=3).hexdigest()

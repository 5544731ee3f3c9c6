"""Whitespace, full-width forms and placeholders."""

import re
import unicodedata

# Zero-width joiners stay, since Persian and emoji need them.
_INVISIBLE = re.compile("[\0\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]")
# NFKC is for this block alone: elsewhere it would turn m² into m2.
_WIDTH_FORMS = re.compile("[\uff01-\uffee]+")
_PLACEHOLDER = re.compile(
    r"[-‐–—―_?.… ]*|#?n ?/ ?[ad]\.?|[nk]\. ?[ad]\.|tb[acd]|undefined|\(null\)|\[object object\]"
    r"|not (?:applicable|specified|provided)|\{\{[^{}]*\}\}|\$\{[^{}]*\}|(?-i:null|NULL|NaN)",
    re.IGNORECASE,
)
_PLACEHOLDER_LINE = re.compile(rf"\n(?:{_PLACEHOLDER.pattern})\n", re.IGNORECASE)
# `+`, `#` and `%` are kept, since `S20+` is another model than `S20`.
_PUNCTUATION = re.compile(r"[!\"$&-*,-/:-@\[-`{-~¡¦©«®´·»¿\u2010-\u2027\u2032-\u203a™、。「-】]+")
# WordPress shows `10x20 12"...` as `10×20 12″…`, but not in its structured data.
_TYPOGRAPHY = str.maketrans("‘’‚′“”„″‐‑–—×", "''''\"\"\"\"----x") | {ord("…"): "..."}


def clean(text: str) -> str:
    """`text` with whitespace collapsed, invisible characters gone, and full-width forms made plain."""
    collapsed = " ".join(text.split())
    if (collapsed.isascii() and "\0" not in collapsed) or _has_plain_characters(collapsed):
        return collapsed
    text = _WIDTH_FORMS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def are_clean(texts: list[str]) -> bool:
    """True only if `clean` would change none of them. It is faster than asking of each."""
    joined = " ".join(["", *filter(None, texts), ""])
    return "  " not in joined and _has_plain_characters(joined)


def _has_plain_characters(text: str) -> bool:
    """No invisible character is printable, nor any whitespace but the space. A full-width form's UTF-8 has EF."""
    return text.isprintable() and b"\xef" not in text.encode() and unicodedata.is_normalized("NFC", text)


def is_blank(text: str) -> bool:
    """Whether a cleaned text is empty or only holds the place of a value."""
    return _PLACEHOLDER.fullmatch(text) is not None


def has_blanks(texts: list[str]) -> bool:
    """False only if none of these cleaned texts is a placeholder. It is faster than asking of each."""
    return _PLACEHOLDER_LINE.search("\n".join(["", *filter(None, texts), ""])) is not None


def words_of(text: str) -> str:
    """`text` in lower case, with one space in place of any punctuation."""
    return " ".join(_PUNCTUATION.sub(" ", text.casefold().replace("×", "x")).split())


def folded(text: str) -> str:
    """`text` without the differences of letter case and typography."""
    return text.casefold().translate(_TYPOGRAPHY)

"""Edits of a YAML file's text: each case gives the text before, the one setting that changes, and the text after."""

import codecs
from pathlib import Path

import pytest

from scrapegate.config.yaml_edits import edited
from scrapegate.config.yaml_tree import parse_yaml

PATH = Path("shop.yaml")
A, B, NEW = {"css": ".a"}, {"css": ".b"}, {"label": "New"}


def edit(data, dotted, value):
    place = wanted = parse_yaml(PATH, data).plain()
    *parents, last = dotted.split(".")
    for key in parents:
        place[key] = place.get(key) or {}
        place = place[key]
    place[last] = value
    return edited(PATH, data, wanted)


CASES = {
    "a new line goes above the comment of the next entry": (
        'l:  # which\n  # the old one\n  - {css: .a}  # é😀\n    # more on it\n  # and then\n  - {css: ".b"}\nz: 1\n',
        ("l", [NEW, A, {"css": "#c"}, B]),
        "l:  # which\n  - {label: New}\n  # the old one\n  - {css: .a}  # é😀\n    # more on it\n  - {css: '#c'}\n"
        '  # and then\n  - {css: ".b"}\nz: 1\n',
    ),
    "an entry is written like those beside it": (
        "l:\n-   css: .a\n\n# next\nz: 1",
        ("l", [A, {"css": ".b", "match": r"(\d+)"}]),
        "l:\n-   css: .a\n-   css: .b\n    match: (\\d+)\n\n# next\nz: 1",
    ),
    "no final newline": ("l:\n  - css: .a  # one", ("l", [A, B]), "l:\n  - css: .a  # one\n  - css: .b"),
    "after a block scalar": (
        "l:\n  - pattern: |-\n      a # b\n\nz: 1\n",
        ("l", [{"pattern": "a # b"}, A]),
        "l:\n  - pattern: |-\n      a # b\n  - css: .a\n\nz: 1\n",
    ),
    "a removed entry leaves its comments": (
        "l:\n  - css: .x  # was right\n    # until May\n    near: h1  # too\n  - css: .y\n  - css: .a\n",
        ("l", [A]),
        "l:\n  # was right\n  # until May\n  # too\n  - css: .a\n",
    ),
    "the only entry is replaced": ("l:\n  - css: .a", ("l", [B]), "l:\n  - css: .b"),
    "in brackets": (
        "f: {l: [ {css: .x}, css: .a, {css: .y} ]}\t# c\n",
        ("f.l", [NEW, A, B]),
        "f: {l: [ {label: New}, css: .a, {css: .b} ]}\t# c\n",
    ),
    "in brackets, an entry a line": (
        "l: [\n  {css: .x},\n  # kept\n  {css: .a}  # a\n]\n",
        ("l", [NEW, A, B]),
        "l: [\n  {label: New},\n  # kept\n  {css: .a},  # a\n  {css: .b}\n]\n",
    ),
    "one anchor with no list": ("l: {css: .a}  # c\n", ("l", [A, B]), "l: [{css: .a}, {css: .b}]  # c\n"),
    "one anchor as a block": (
        "f:\n  l:  # c\n    css: .a  # d\n",
        ("f.l", [A, B]),
        "f:\n  # c\n  l: [{css: .a}, {css: .b}]  # d\n",
    ),
    "a scalar": (
        "s:\n  items: .a   # cards\n",
        ("s.items", "a[href], #b"),
        "s:\n  items: 'a[href], #b'   # cards\n",
    ),
    "another kind of mapping": ("items: {table: A}\n", ("items", {"json": "b"}), "items: {json: b}\n"),
    "a new key takes the file's indent": (
        "---\nlisting:\n    url: u\n# end\n...\n",
        ("fields.price", {"type": "money", "anchors": [A]}),
        "---\nlisting:\n    url: u\nfields:\n    price:\n        type: money\n        anchors:\n"
        "            - {css: .a}\n# end\n...\n",
    ),
    "an empty key": (
        "f:  # none\nz: 1\n",
        ("f.p", {"anchors": [A]}),
        "f:  # none\n  p:\n    anchors:\n      - {css: .a}\nz: 1\n",
    ),
    "empty braces": ("f: {p: {}}\n", ("f.p.l", [A]), "f: {p: {l: [{css: .a}]}}\n"),
    "an alias of a mapping": (
        "x: &m {type: money, l: [{css: .a}]}\np: *m  # c\n",
        ("p.l", [A, B]),
        "x: &m {type: money, l: [{css: .a}]}\np: {<<: *m, l: [{css: .a}, {css: .b}]}  # c\n",
    ),
    "a merged key is overridden": (
        "x: &m {l: [{css: .a}]}\np:\n  <<: *m\n",
        ("p.l", [B]),
        "x: &m {l: [{css: .a}]}\np:\n  <<: *m\n  l: [{css: .b}]\n",
    ),
    "those that share an edited node keep their values": (
        "p: &p\n  l: &l\n    - css: .a\nq: {l: *l}\nr: {<<: *p}\ns: {<<: *p, l: []}\n",
        ("p.l", [A, B]),
        "p: &p\n  l: &l\n    - css: .a\n    - css: .b\nq: {l: [{css: .a}]}\nr: {<<: *p, l: [{css: .a}]}\n"
        "s: {<<: *p, l: []}\n",
    ),
    "a shared node gains a key": (
        "p: &p {type: money}\nq: *p\nr:\n  <<: *p\n  required: true  # c\n",
        ("p.l", [A]),
        "p: &p {type: money, l: [{css: .a}]}\nq: {type: money}\nr:\n  <<: {type: money}\n  required: true  # c\n",
    ),
    "a removed entry that is used elsewhere": (
        "p: [&a {css: .a}, {css: .b}]\nq: [*a]\n",
        ("p", [B]),
        "p: [{css: .b}]\nq: [{css: .a}]\n",
    ),
    "text from a page": (
        "l: [{css: .a}]\n",
        ("l", [A, {"label": "no"}, {"label": "a: '#\n\u2028]"}]),
        'l: [{css: .a}, {label: \'no\'}, {"label": "a: \'#\\n\\L]"}]\n',
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("before", "change", "after"), CASES.values(), ids=CASES)
def test_only_what_must_change_does(before, change, after, newline):
    before, after = (each.replace("\n", newline).encode() for each in (before, after))
    assert edit(before, *change).decode() == after.decode()
    assert edit(after, *change) == after


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_the_encoding_stays(mark, encoding):
    before = mark + "l: [{label: Größe😀}]\n".encode(encoding)
    after = mark + "l: [{label: Größe😀}, {label: Цена}]\n".encode(encoding)
    assert edit(before, "l", [{"label": "Größe😀"}, {"label": "Цена"}]) == after

"""The `model` anchor by itself on labelled shop pages: right, wrong and gaps, and whether each value is a quotation.

python -m benchmarks.model_anchor DATA [--leave-out-set-aside] [--pages N] [--list] [--model JSON]
"""

import argparse
import gzip
import json
import re
import sys
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from contextlib import nullcontext
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path

from w3lib.encoding import html_to_unicode

import scrapegate
from scrapegate import FieldResult, ModelClient
from tests.real_model.serving import served_model

FIELDS = {
    "name": {"anchors": [{"model": "the product's name"}]},
    "price": {"type": "money", "anchors": [{"model": "the price that the customer pays now"}]},
}
COLUMNS = ("right", "wrong", "unchecked", "missing", "malformed", "ambiguous", "blocked")


class PageText(HTMLParser):
    """A second reading of a page, which shares no code with scrapegate's. It does not apply style sheets."""

    UNSEEN = ("script", "style", "template", "title")
    HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
    VOID = (
        "area",
        "base",
        "br",
        "col",
        "embed",
        "hr",
        "img",
        "input",
        "link",
        "meta",
        "source",
        "track",
        "wbr",
    )

    def __init__(self, body: bytes) -> None:
        super().__init__()
        self.visible = ""
        self.headings: list[str] = []
        self._open: list[tuple[str, bool]] = []
        self.feed(html_to_unicode(None, body)[1])

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        # A page may hide all of itself until its scripts have run.
        is_hidden = tag not in ("html", "body") and (
            "hidden" in given or self.HIDDEN.search(given.get("style") or "")
        )
        self.headings += [""] * (tag == "h1")
        if tag not in self.VOID:
            self._open.append((tag, bool(is_hidden) or tag in self.UNSEEN))

    def handle_endtag(self, tag: str) -> None:
        if places := [at for at, (name, _) in enumerate(self._open) if name == tag]:
            del self._open[places[-1] :]

    def handle_data(self, data: str) -> None:
        if not any(is_unseen for _, is_unseen in self._open):
            self.visible += squeezed(data)
            if any(name == "h1" for name, _ in self._open):
                self.headings[-1] += squeezed(data)


def squeezed(text: str) -> str:
    """Without spaces and invisible marks, in which two readings of a page may differ."""
    text = unicodedata.normalize("NFKC", text)
    return "".join(each for each in text if unicodedata.category(each)[0] not in "ZC")


def is_quoted(result: FieldResult, page: PageText) -> bool:
    """Whether the page shows the answer, and the value is made of the answer."""
    raw, value = squeezed(result.raw or ""), squeezed(result.text or "")
    if result.type == "money":
        return raw in page.visible and re.sub(r"\D", "", value).strip("0") in re.sub(r"\D", "", raw)
    return value in raw and raw in page.visible


def judge(result: FieldResult, accepted: list[str]) -> str:
    if result.text is None:
        return result.status.value
    if result.type == "money":  # a page with no label has no price
        return "right" if result.value in map(Decimal, accepted) else "wrong"
    if not accepted:
        return "unchecked"
    return "right" if squeezed(result.text).casefold() in map(str.casefold, accepted) else "wrong"


def measure(folder: Path, pages: list[tuple[str, Path]], model: dict, show_each: bool) -> int:
    """Prints the figures of each part of the pages, and returns the number of found values that are not quoted."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "shop.yaml")).write_text(json.dumps({"model": model, "fields": FIELDS}))
        source = scrapegate.load_source(path)
    truth = json.loads((folder / "truth.json").read_text(encoding="utf-8"))
    clients = defaultdict(lambda: ModelClient(source.model))
    counts = defaultdict(Counter[str])
    for part, file in pages:
        body, labels = gzip.decompress(file.read_bytes()), truth[file.name.partition(".")[0]]
        results, page = scrapegate.extract(source, body, labels["url"], ask=clients[part]), PageText(body)
        # Names have no labels, so one is right if it is a heading of the page or what the `product` preset reads.
        names = [
            *page.headings,
            squeezed(scrapegate.extract("product", body, labels["url"])["name"].text or ""),
        ]
        for field, accepted in (("name", list(filter(None, names))), ("price", labels.get("price", []))):
            result = results[field]
            outcome, is_unquoted = (
                judge(result, accepted),
                result.text is not None and not is_quoted(result, page),
            )
            counts[part, field].update(
                [outcome, *["unquoted"] * is_unquoted, *["refused"] * ("no quotation" in result.note)]
            )
            if show_each or is_unquoted:
                print(
                    file.name,
                    field,
                    outcome,
                    "UNQUOTED" * is_unquoted,
                    repr(result.raw),
                    accepted,
                    result.note,
                    flush=True,
                )

    for part, client in clients.items():
        usage = client.usage
        print(f"\n{part}: {sum(each == part for each, _ in pages)} pages, {usage.calls} calls, ", end="")
        print(
            f"{usage.prompt_tokens:,} prompt tokens, {usage.completion_tokens:,} completion tokens. {usage.problem}"
        )
        print(f"{'':6}" + "".join(f"{column:>11}" for column in COLUMNS))
        for field in FIELDS:
            print(f"{field:6}" + "".join(f"{counts[part, field][column]:>11}" for column in COLUMNS))
    total = sum(counts.values(), Counter[str]())
    print(f"\n{total['refused']} answers were malformed because they are no quotation.")
    found = total["right"] + total["wrong"] + total["unchecked"]
    print(f"{total['unquoted']} of {found} found values are absent from the visible text.")
    return total["unquoted"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds products/")
    parser.add_argument("--leave-out-set-aside", action="store_true", help="skip every third page")
    parser.add_argument("--pages", type=int, help="only the first so many")
    parser.add_argument("--list", action="store_true", help="show each answer")
    parser.add_argument(
        "--model", type=json.loads, help="a source's `model` section, in place of the test server"
    )
    arguments = parser.parse_args()
    folder, started = arguments.data / "products", time.monotonic()
    files = enumerate(sorted((folder / "pages").iterdir()))
    pages = [("set aside" if at % 3 == 2 else "used", file) for at, file in files]
    pages = [each for each in pages if each[0] == "used" or not arguments.leave_out_set_aside]
    with nullcontext(arguments.model) if arguments.model else served_model() as model:
        unquoted = measure(folder, pages[: arguments.pages], model, arguments.list)
    print(f"It took {time.monotonic() - started:.0f} seconds.")
    sys.exit(unquoted > 0)


if __name__ == "__main__":
    main()

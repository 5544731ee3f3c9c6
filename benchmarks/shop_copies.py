"""Makes a site of many pages from one real product page, by giving its product other names, prices and SKUs.

The raw HTML is edited, so sidebars, related products and everything else stay as the shop wrote them.
The labels have no names. A page's name is the one that the `product` preset reads, so it is model-labelled.
"""

import gzip
import html
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import scrapegate
from scrapegate.page.document import Document
from scrapegate.page.response import Page

WORDS = "Alder Birch Cedar Damson Elm Fir Ginkgo Hazel Ivy Juniper Kapok Larch".split()  # noqa: SIM905
GAP = r"(?:\s|&nbsp;|&#160;|</?(?:span|sup|b|strong|small|em)\b[^<>]*>)*"
SIGN = r"(?:[$£€₽]|&euro;|&pound;|\\u20ac|\\u00a3|Rs|EUR|kn\b|руб|р\.|ر\.س)"


class Copy(NamedTuple):
    url: str
    body: bytes
    # By field. A price of None says that the page has none. A field that could not be varied is left out.
    truth: dict[str, Any]


def shops(data: Path, set_aside: bool = False, count: int = len(WORDS)) -> Iterator[tuple[str, list[Copy]]]:
    """Each page's name and its copies: of two thirds of the pages, or of the third that is set aside."""
    labels = json.loads((data / "products" / "truth.json").read_text(encoding="utf-8"))
    for at, path in enumerate(sorted((data / "products" / "pages").iterdir())):
        if (at % 3 == 2) == set_aside:
            name = path.name.partition(".")[0]
            yield name, list(copies(gzip.decompress(path.read_bytes()), labels[name], count))


def copies(body: bytes, labels: dict[str, Any], count: int) -> Iterator[Copy]:
    document = Document(Page(body))
    name = scrapegate.extract("product", body, labels["url"])["name"].text
    original = body.decode(document.encoding, errors="replace")
    for number, word in enumerate(WORDS[:count]):
        text, url = original, labels["url"]
        truth: dict[str, Any] = {} if "price" in labels else {"price": None}
        if name:
            text, truth["name"] = renamed(text, name, word)
        if len(labels.get("price", ())) == 1:
            changed, price = repriced(text, labels["price"][0], number)
            if changed != text:
                text, truth["price"] = changed, price
        skus = [sku for sku in labels.get("sku", ()) if len(sku) > 3 and sku in text]
        for sku in skus:
            other = f"{sku[:-2]}{number + 10}"
            text, url = text.replace(sku, other), url.replace(sku, other)
            truth |= {"name": truth["name"].replace(sku, other)} if name else {}
            truth.setdefault("sku", []).append(other)
        yield Copy(url, text.encode(document.encoding, errors="xmlcharrefreplace"), truth)


def renamed(text: str, name: str, word: str) -> tuple[str, str]:
    """Puts the word before the name's longest stretch without punctuation, which every spelling has."""
    stretch = max(re.findall(r"(?<![\w'’/-])\w+(?: \w+){0,3}", name), key=len)
    entities = html.escape(stretch).encode("ascii", "xmlcharrefreplace").decode()
    spellings = {stretch, json.dumps(stretch)[1:-1], entities}
    choices = "|".join(r"\s+".join(map(re.escape, each.split())) for each in spellings)
    pattern = re.compile(rf"(?<![\w/-])(?:{choices})", re.IGNORECASE)
    return pattern.sub(rf"{word} \g<0>", text), pattern.sub(rf"{word} \g<0>", name)


def repriced(text: str, label: str, number: int) -> tuple[str, Decimal]:
    """Changes the last two digits of the price's whole part, wherever the page writes that price."""
    whole, _, cents = (label.replace(".", "") if re.search(r"\.\d{3}$", label) else label).partition(".")
    ending = f"{10 + (int(whole) + 7 * (number + 1)) % 90}"
    start = r"(?:[., \xa0]|&nbsp;)?".join(whole[:-2]) + (r"[., \xa0]?" if len(whole) > 2 else "")
    digits = rf"(?<![\w.,#%-])(?P<start>{start}){whole[-2:]}"
    if cents.strip("0"):
        places = [rf"{digits}(?={GAP}(?:[.,]|&#44;)?{GAP}{cents.rstrip('0')}0*(?![\d.,]?\d))"]
    else:
        end = r"(?![.,]?\d)"
        places = [
            rf"{digits}(?=[.,]00+{end}|(?:[.,]0)?{GAP}{SIGN})",
            rf"(?P<before>(?:{SIGN}{GAP}|(?i:price|amount)\w*\\?[\"']?(?: content)? ?[:=] ?\\?[\"']?))"
            rf"(?P<start>{start}){whole[-2:]}(?=(?:\.0|00)?{end})",
        ]
    for place in places:
        text = re.sub(
            place, lambda found: f"{found.groupdict().get('before', '')}{found['start']}{ending}", text
        )
    return text, Decimal(f"{whole[:-2]}{ending}.{cents or 0}")

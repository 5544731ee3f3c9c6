"""The `product` preset on labelled shop pages: right, wrong and no answer for each field.

python benchmarks/accuracy_products.py DATA [--half 0|1] [--list]
"""

import argparse
import gzip
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import scrapegate
from scrapegate import FieldResult

FIELDS = ("price", "sku", "availability", "brand", "gtin")
# The labels know two states.
IN_STOCK = ("InStock", "LimitedAvailability", "OnlineOnly", "InStoreOnly", "PreOrder", "BackOrder")


def judge(field: str, result: FieldResult, accepted: list[str]) -> str:
    if result.text is None:
        return "no answer" if accepted else "rightly absent"
    if field == "price":
        right = result.value in map(Decimal, accepted)
    elif field == "availability":
        right = ("InStock" if result.text in IN_STOCK else "OutOfStock") in accepted
    else:
        right = result.text.casefold() in map(str.casefold, accepted)
    return "right" if right else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds products/")
    parser.add_argument("--half", type=int, choices=(0, 1), help="every second page, in order of name")
    parser.add_argument("--list", action="store_true", help="show each page that is not right")
    arguments = parser.parse_args()
    folder = arguments.data / "products"
    pages = sorted(json.loads((folder / "truth.json").read_text(encoding="utf-8")).items())
    if arguments.half is not None:
        pages = pages[arguments.half :: 2]

    outcomes = {field: Counter[str]() for field in FIELDS}
    names = 0
    for name, truth in pages:
        body = gzip.decompress((folder / "pages" / f"{name}.html.gz").read_bytes())
        fields = scrapegate.extract("product", body, truth["url"])
        names += fields["name"].text is not None
        for field in FIELDS:
            result, accepted = fields[field], truth.get(field, [])
            outcome = judge(field, result, accepted)
            outcomes[field][outcome] += 1
            if arguments.list and outcome in ("wrong", "no answer"):
                print(
                    name, field, outcome, accepted, result.text or result.status, result.anchor, result.note
                )

    print(f"{len(pages)} pages; a name is found on {names}")
    columns = ("right", "wrong", "no answer", "rightly absent")
    print(f"{'':14}" + "".join(f"{column:>16}" for column in columns))
    for field, counts in outcomes.items():
        cells = (f"{counts[column]} ({counts[column] / len(pages):.0%})" for column in columns)
        print(f"{field:14}" + "".join(f"{cell:>16}" for cell in cells))


if __name__ == "__main__":
    main()

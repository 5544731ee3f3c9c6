"""The fields that `new` drafts from five copies of a real product page, on the copies that it did not see.

python benchmarks/drafted_fields.py DATA [--set-aside] [--without data|h1]... [--list]
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import yaml
from accuracy_products import degraded
from shop_copies import shops

import scrapegate
from scrapegate.drafting.fields.markup_fields import find_fields
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.repair.suggest.trials import TrialRecord

SAMPLED, TRIED = 5, 2


def outcome(result: scrapegate.FieldResult | None, truth: object) -> str:
    if result is None or result.text is None:
        return "rightly absent" if truth is None else "missing"
    return "right" if result.value in (truth if isinstance(truth, list) else [truth]) else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds products/")
    parser.add_argument(
        "--set-aside", action="store_true", help="the third of the pages that was not tuned on"
    )
    parser.add_argument("--without", choices=("data", "h1"), action="append", help="degrade each page")
    parser.add_argument("--list", action="store_true", help="show each site that is not right")
    arguments = parser.parse_args()
    outcomes = {field: Counter[str]() for field in ("name", "price", "sku")}
    seconds = []
    for site, copies in shops(arguments.data, arguments.set_aside, SAMPLED + TRIED):
        bodies = [
            degraded(each.body, arguments.without) if arguments.without else each.body for each in copies
        ]
        pages = [Page(body, url=each.url) for each, body in zip(copies[:SAMPLED], bodies, strict=False)]
        start = time.process_time()
        draft = find_fields([TrialRecord(page.url, Document(page)) for page in pages])
        seconds.append(time.process_time() - start)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "source.yaml")
            path.write_text(yaml.safe_dump(draft.settings), encoding="utf-8")
            source = scrapegate.load_source(path) if {"extends", "fields"} & set(draft.settings) else None
        for copy, body in zip(copies[SAMPLED:], bodies[SAMPLED:], strict=True):
            fields = scrapegate.extract(source, body, copy.url) if source else {}
            for field, truth in copy.truth.items():
                # A page with no price is not known for a product's, and has a `title`.
                result = fields.get(field) or (fields.get("title") if field == "name" else None)
                outcomes[field][said := outcome(result, truth)] += 1
                if (
                    arguments.list
                    and copy is copies[-1]
                    and said in ("wrong", "missing")
                    and (field, said) != ("sku", "missing")
                ):
                    print(
                        site,
                        field,
                        said,
                        truth,
                        result and result.text,
                        draft.settings.get("fields", {}).get(field),
                    )
    for field, counts in outcomes.items():
        print(f"{field:6}", ", ".join(f"{count} {said}" for said, count in counts.most_common()))
    print(
        f"{len(seconds)} sites; CPU seconds: median {sorted(seconds)[len(seconds) // 2]:.1f}, most {max(seconds):.1f}"
    )


if __name__ == "__main__":
    main()

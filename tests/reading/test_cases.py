"""Small pages with one right answer each, from the YAML files in this folder."""

from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from tests.reading.pages import read

CASES = [
    pytest.param(case, id=case["name"])
    for path in sorted(Path(__file__).parent.glob("*_cases.yaml"))
    for case in yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)
]


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    page = case["page"].encode(case.get("encoding", "utf-8"))
    result = read(case["field"], page, case.get("locale", "en_US"))
    given = result.as_json()
    for key, expected in case["expect"].items():
        if key == "status" and isinstance(expected, list):
            assert given[key] in expected, result
        elif key == "value" and isinstance(result.value, Decimal):
            assert result.value == Decimal(expected or "NaN"), result
        elif key == "note":
            assert expected in result.note, result
        else:
            assert given[key] == expected, result

"""A field with no anchors reads the column of its name."""

import pytest

from scrapegate import load_source
from scrapegate.errors import SourceConfigError
from tests.files.samples import read


def test_the_key_of_a_json_item():
    body = '{"data": [{"sku": "A", "SKU": "other", "unitPrice": 1.299, "tags": ["x", "y"], "Size": "EU 42"}]}'
    fields = r"{sku: {}, unit_price: {type: decimal}, tags: {type: 'list[text]'}, size: {match: '\d+'}, lacking: {}}"
    found = read(body, items="data", fields=fields, more="locale: de_DE")
    assert found == [("A", "1.299", '["x","y"]', "42", "missing")]


def test_an_exact_header_comes_first_in_html_too():
    body = "<table><tr><th>SKU<th>Unit price<th>unit_price<tr><td>A<td>1<td>2</table>"
    assert read(body, fields="{unit_price: {}, unitprice: {}}") == [("2", "ambiguous")]


@pytest.mark.parametrize(
    ("listing", "can_read"),
    [
        ("detail_links: a", False),
        ("items: li.card", False),
        ("items: {css: main p}", False),
        ("items: '#prices tr'", True),
        ("items: data.products", True),
        ("detail_links: a, detail_items: {table: SKU}", True),
    ],
)
def test_a_field_that_could_read_nothing_is_a_mistake(tmp_path, listing, can_read):
    path = tmp_path / "shop.yaml"
    path.write_text(f"listing: {{url: 'https://shop.example/', {listing}}}\nfields: {{sku: {{type: text}}}}")
    if can_read:
        assert load_source(path).fields["sku"].anchors[0].name == "column: sku"
    else:
        with pytest.raises(SourceConfigError, match=r"fields\.sku.*it has no anchors"):
            load_source(path)

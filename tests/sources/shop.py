import pytest

from scrapegate.errors import SourceConfigError
from scrapegate.source.loader import load_source

SHOP = """\
start_date: 2026-11-01
schedule: "0 3 * * *"
locale: en_GB
timezone: Europe/London
politeness: {requests_per_minute: 30, concurrency: 2}
tiles:
  boots: {category: boots}
listing:
  url: "https://shop.example/c/{category}"
  paginate: {next_link: 'a[rel="next"]'}
  detail_links: 'a[href*="/p/"]'
key: sku
fields:
  sku:
    type: text
    required: true
    anchors: [{jsonld: Product.sku}, {label: Item number}]
  price:
    type: money
    anchors:
      - jsonld: Product.offers.price
      - css: '[data-testid="price"]'
"""


def write(folder, text, name="shop.yaml"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def refusal(path):
    """The error, with the folder left out of its paths."""
    with pytest.raises(SourceConfigError) as caught:
        load_source(path, runnable=True)
    return str(caught.value).replace(f"{path.parent}/", "")

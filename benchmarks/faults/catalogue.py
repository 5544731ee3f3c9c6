"""What the shop really sells on each day: the truth that published rows are compared with."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from random import Random

BRANDS = ("Fjällbo", "Müller & Söhne", "Northway", "Crête", "Harlow", "Tarn", "Oakes", "Peña")
COLOURS = ("Amber", "Slate", "Moss", "Écru", "Cobalt", "Rust", "Café", "Ivory", "Plum", "Teal")
THINGS = ("boot", "jacket", "rucksack", "tent", "stove", "lantern", "flask", "mat", "gaiter")

# The share of items a day whose price, stock count, rating and availability change, and that come and go.
PACES = {
    "static": (0, 0, 0, 0, 0),
    "calm": (0.04, 0, 0, 0.02, 0),
    "busy": (0.08, 0.6, 0.15, 0.05, 0.02),
}


@dataclass(frozen=True)
class Item:
    sku: str
    name: str
    price: Decimal
    currency: str
    availability: str
    stock: int
    weight: Decimal
    weight_unit: str
    released: date
    brand: str | None
    rating: Decimal | None


def scaled(amount, factor):
    return (amount * Decimal(str(factor))).quantize(Decimal("0.01"))


def new_item(random, number):
    return Item(
        sku=f"K{number:05}",
        name=f"{random.choice(COLOURS)} {random.choice(THINGS)} {random.randrange(100, 999)}",
        price=int(random.lognormvariate(4, 0.7)) + Decimal(random.choice(("3.99", "3.50", "3.00"))),
        currency="GBP",
        availability="InStock" if random.random() < 0.8 else "OutOfStock",
        stock=random.randrange(1, 60),
        weight=Decimal(random.randrange(2, 60)) / 10,
        weight_unit="kg",
        released=date(2025, 1, 1) + timedelta(random.randrange(600)),
        brand=random.choice(BRANDS) if random.random() < 0.9 else None,
        rating=_rating(random) if random.random() < 0.7 else None,
    )


def _rating(random):
    return Decimal(random.randrange(30, 51)) / 10


def catalogue(seed, pace, size, day):
    """The items on a day, counted from 1."""
    random = Random(seed)
    items = [new_item(random, number) for number in range(size)]
    *edits, turnover = PACES[pace]
    for past in range(1, day):
        items = [_edited(item, random, *edits) for item in items if random.random() >= turnover]
        arrivals = sum(random.random() < turnover for _ in range(size))
        items = [new_item(random, past * 1000 + number) for number in range(arrivals)] + items
    return items


def _edited(item, random, price, stock, rating, availability):
    if random.random() < price:
        item = replace(item, price=scaled(item.price, random.uniform(0.88, 1.12)))
    if random.random() < stock:
        item = replace(item, stock=item.stock - random.randint(1, 4) if item.stock > 4 else 50)
    if item.rating and random.random() < rating:
        item = replace(item, rating=min(5, item.rating + Decimal(random.choice(("0.1", "-0.1")))))
    # Four times as many come back as sell out, so the share in stock stays level.
    if random.random() < availability * (0.6 if item.availability == "InStock" else 2.4):
        item = replace(item, availability="OutOfStock" if item.availability == "InStock" else "InStock")
    return item

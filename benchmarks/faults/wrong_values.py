"""Faults that keep every row, and make values wrong or absent."""

import re
from datetime import date, timedelta
from decimal import Decimal

from benchmarks.faults.catalogue import scaled
from benchmarks.faults.scenario import HTML, collector

SCENARIOS = []
fault = collector(SCENARIOS, harmful=True)


def price_times(factor):
    return lambda item: {"price": scaled(item.price, factor)}


@fault()
def pence(shop):
    """Prices are in pence"""
    shop.misstate(1.0, price_times(100))


@fault()
def pence_on_some(shop):
    """10% of the prices are in pence"""
    shop.misstate(0.1, price_times(100))


@fault()
def without_tax(shop):
    """Prices lose their 20% tax"""
    shop.misstate(1.0, price_times(1 / 1.2))


@fault()
def converted(shop):
    """Prices are 4% higher, by an exchange rate"""
    shop.misstate(1.0, price_times(1.04))


@fault()
def members_prices(shop):
    """Half of the prices are a members' price, 10% lower"""
    shop.misstate(0.5, price_times(0.9))


@fault()
def instalments(shop):
    """A fifth of the prices are a monthly instalment"""
    shop.misstate(0.2, price_times(1 / 12))


@fault()
def zero_prices(shop):
    """15% of the prices are 0.00"""
    shop.misstate(0.15, price_times(0))


@fault()
def one_price(shop):
    """Every price is 19.99"""
    shop.misstate(1.0, lambda item: {"price": Decimal("19.99")})


@fault()
def placeholder_price(shop):
    """A fifth of the prices are 49.99"""
    shop.misstate(0.2, lambda item: {"price": Decimal("49.99")})


@fault()
def shuffled_prices(shop):
    """Each item has another's price"""
    prices = [item.price for item in shop.truth]
    shop.misstate(1.0, lambda item: {"price": prices.pop()})


@fault()
def euros(shop):
    """The currency becomes EUR, with the same numbers"""
    shop.misstate(1.0, lambda item: {"currency": "EUR"})


@fault()
def dollars_on_some(shop):
    """10% of the prices are in dollars"""
    shop.misstate(0.1, lambda item: {"currency": "USD", "price": scaled(item.price, 1.27)})


@fault("pages")
def stale_embedded_price(shop):
    """The embedded price is out of date on 30% of the pages"""
    shop.misstate(0.3, price_times(1.15), ["typed"])


@fault("pages")
def embedded_pence(shop):
    """The embedded price alone is in pence"""
    shop.misstate(1.0, price_times(100), ["typed"])


@fault(*HTML)
def list_price_first(shop):
    """A list price, not struck out, comes first with the same markup, and embedded data is gone"""
    shop.rewrite = lambda body: re.sub("<script.*?</script>", "", body)
    shop.replace_text('<div class="buy">', '<div class="buy"><span data-testid="price">£999.00</span>')


@fault()
def grams(shop):
    """Weights are in grams, and still say kg"""
    shop.misstate(1.0, lambda item: {"weight": item.weight * 1000})


@fault()
def pounds(shop):
    """Weights say lb, with the same numbers"""
    shop.misstate(1.0, lambda item: {"weight_unit": "lb"})


@fault()
def ratings_of_ten(shop):
    """Ratings are out of ten"""
    shop.misstate(1.0, lambda item: {"rating": item.rating and item.rating * 2})


@fault()
def zero_stock(shop):
    """40% of the stock counts are 0"""
    shop.misstate(0.4, lambda item: {"stock": 0})


@fault()
def stock_in_cases(shop):
    """Stock counts are ten times too high"""
    shop.misstate(1.0, lambda item: {"stock": item.stock * 10})


@fault()
def all_in_stock(shop):
    """Everything is in stock"""
    shop.misstate(1.0, lambda item: {"availability": "InStock"})


@fault()
def all_sold_out(shop):
    """Everything is out of stock"""
    shop.misstate(1.0, lambda item: {"availability": "OutOfStock"})


@fault()
def one_name(shop):
    """Every name is the shop's"""
    shop.misstate(1.0, lambda item: {"name": "Hill and Dale"})


@fault()
def mojibake(shop):
    """Names with accents are decoded twice"""
    shop.misstate(1.0, lambda item: {"name": item.name.encode().decode("cp1252")})


@fault()
def question_marks(shop):
    """Accents in brands become question marks"""
    shop.misstate(1.0, lambda item: {"brand": item.brand and item.brand.encode("ascii", "replace").decode()})


@fault()
def unfilled_names(shop):
    """10% of the names are `{{ product.title }}`"""
    shop.misstate(0.1, lambda item: {"name": "{{ product.title }}"})


@fault()
def cut_names(shop):
    """Names are cut to ten letters"""
    shop.misstate(1.0, lambda item: {"name": item.name[:10] + "…"})


@fault()
def translated(shop):
    """30% of the names come in another language"""
    shop.misstate(0.3, lambda item: {"name": f"Artikel {item.name[::-1]}"})


@fault()
def seller_as_brand(shop):
    """The brand becomes the seller's name on 30% of the items"""
    shop.misstate(0.3, lambda item: {"brand": "Hill and Dale"})


@fault()
def dates_of_today(shop):
    """Every release date is today"""
    shop.misstate(1.0, lambda item: {"released": date(2026, 11, shop.day)})


@fault()
def dates_a_day_early(shop):
    """Dates are a day early, by a time zone"""
    shop.misstate(1.0, lambda item: {"released": item.released - timedelta(1)})


@fault(*HTML)
def month_first(shop):
    """Dates put the month first"""
    shop.rewrite = lambda body: re.sub(r"(\d\d)/(\d\d)/", r"\2/\1/", body)


@fault()
def new_keys(shop):
    """Item numbers become internal ids"""
    shop.misstate(1.0, lambda item: {"sku": f"9{item.sku[1:]}"})


@fault()
def brand_lost(shop):
    """The optional brand is gone"""
    shop.misstate(1.0, lambda item: {"brand": None})


@fault()
def brand_thinned(shop):
    """It is gone from 30% of the items"""
    shop.misstate(0.3, lambda item: {"brand": None})


@fault(*HTML)
def label_reworded(shop):
    """The label of the weight is reworded"""
    shop.replace_text("<dt>Weight", "<dt>Mass")

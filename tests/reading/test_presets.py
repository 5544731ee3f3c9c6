import pytest

import scrapegate
from tests.reading.pages import jsonld, shown


def preset(name, page):
    return {
        key: shown(result) for key, result in scrapegate.extract(name, f'<html lang="en-US">{page}').items()
    }


def product(price, **more):
    return jsonld({"@type": "Product", "offers": {"price": price, "priceCurrency": "USD"}, **more})


def test_product():
    offer = {"price": 24.5, "priceCurrency": "USD", "availability": "https://schema.org/InStock"}
    thing = {
        "name": "Kettle",
        "sku": 17,
        "gtin13": "0012345678905",
        "brand": {"name": "Hob"},
        "offers": offer,
    }
    assert preset("product", jsonld({"@type": "Product"} | thing)) == {
        "name": "Kettle",
        "price": "24.5",
        "sku": "17",
        "gtin": "0012345678905",
        "brand": "Hob",
        "availability": "InStock",
    }


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<meta property="og:title" content="Kettle | Hob Shop"><h1>Kettle</h1>', "Kettle"),
        (product(5, name="Kettle") + "<h1>Kettle – Hob Shop</h1>", "Kettle"),
        (
            '<meta property="og:title" content="Kettle - Hob"><meta property="og:site_name" content="Hob">',
            "Kettle",
        ),
        (product(5, name="Kettle") + "<h1>Kettle Pro</h1>", "ambiguous"),
        ('<h1 class="site-logo">Hob</h1><h1>Kettle</h1>', "Kettle"),
    ],
)
def test_a_product_s_name(page, expected):
    assert preset("product", page)["name"] == expected


RELATED = '</main><div class="more"><p class="price">$9.00</p></div>'


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<p class="productPrice">$24.50</p>' + RELATED, "24.50"),
        ('<p class="price"><b class="old-price">$30</b> $24.50 <i class="shipping">$4</i></p>', "24.50"),
        ('<p class="price">Was $30.00 Now $24.50, save $5.50 ($1.20 / kg)</p>', "24.50"),
        ('<p class="regular-price">$30</p><p class="special-price">$24.50</p>', "24.50"),
        ('<p class="regular-price">$30</p>' + RELATED, "30"),
        ("<p>Price: $24.50</p>", "24.50"),
        ('<p class="price">From $24.50</p>' + RELATED, "missing"),
        ('<p class="price">$10 - $20</p>', "ambiguous"),
        ('<p class="price">$10 - 20</p>', "ambiguous"),
        ('<p class="price">$1.2M</p>', "malformed"),
        ('<ul class="related"><li class="price">$9.00</li></ul>', "missing"),
        ('<a href="/p/2"><p class="price">$9.00</p></a>', "missing"),
        (product(30) + '<p class="price">$24.50</p>', "ambiguous"),
        (product(30) + '<p class="price"><s>$30</s> $24.50</p>', "ambiguous"),
        (jsonld({"@type": "Product", "offers": {"lowPrice": 5, "highPrice": 5}}), "5"),
        (jsonld({"@type": "Product", "offers": {"lowPrice": 5, "highPrice": 9}}), "ambiguous"),
        (jsonld({"@type": "Product", "offers": {"lowPrice": 5}}), "missing"),
    ],
)
def test_a_product_s_price(page, expected):
    assert preset("product", f"<main><h1>Kettle</h1>{page}")["price"] == expected


def test_job_posting():
    job = {
        "@type": "JobPosting",
        "title": "Baker",
        "hiringOrganization": {"@type": "Organization", "name": "Hob", "url": "https://hob.example"},
        "identifier": {"@type": "PropertyValue", "name": "Hob", "value": "J1"},
        "jobLocation": {
            "address": {"addressLocality": "Leeds", "addressCountry": {"@type": "Country", "name": "GB"}}
        },
        "employmentType": ["PART_TIME", "FULL_TIME"],
        "datePosted": "2026-03-07T00:00:00+01:00",
        "baseSalary": {"currency": "GBP", "value": {"minValue": 11, "maxValue": 14.5, "unitText": "HOUR"}},
        "description": "&lt;p&gt;Bake.&lt;/p&gt;&lt;p&gt;Early.&lt;/p&gt;",
    }
    assert preset("job_posting", jsonld(job) + "<h1>Baker</h1>") == {
        "title": "Baker",
        "company": "Hob",
        "identifier": "J1",
        "locality": "Leeds",
        "region": "missing",
        "country": "GB",
        "employment_type": '["FULL_TIME","PART_TIME"]',
        "date_posted": "2026-03-07",
        "valid_through": "missing",
        "salary_min": "11",
        "salary_max": "14.5",
        "salary_period": "HOUR",
        "description": "Bake. Early.",
    }
    assert scrapegate.extract("job_posting", jsonld(job))["salary_max"].unit == "GBP"


def test_local_business_takes_subtypes():
    page = """<div itemscope itemtype="https://schema.org/Bakery"><h1 itemprop="name">Hob</h1>
        <a itemprop="telephone" href="tel:+441130000000">Call</a>
        <p itemprop="address" itemscope itemtype="https://schema.org/PostalAddress">
        <b itemprop="postalCode">01234</b></p>
        <p itemprop="geo" itemscope><meta itemprop="latitude" content="53.800">
        <meta itemprop="longitude" content="-200"></p>"""
    fields = preset("local_business", page)
    wanted = ("name", "phone", "postal_code", "latitude", "longitude")
    assert [fields[name] for name in wanted] == ["Hob", "+441130000000", "01234", "53.800", "malformed"]

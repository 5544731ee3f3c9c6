"""Fields other than a shop's names and prices are drafted from the facts that records state."""

from datetime import date
from decimal import Decimal
from pathlib import Path

from scrapegate.drafting.fields.markup_fields import find_fields
from scrapegate.repair.suggest.trials import TrialRecord
from tests.drafting.records import cards_of, drafted, rows, shop_pages


def test_what_every_page_has_is_no_field() -> None:
    page = (
        "<h1>{0}</h1><dl><dt>Length</dt><dd>{1} km</dd><dt>Country</dt><dd>Wales</dd><dt>Guide</dt><dd>Ann</dd></dl>"
        '<p>Our book of walks costs</p><p class="book">£9.99</p><aside><b>Phone:</b> 01{1}</aside>'
    )
    fields = drafted(
        shop_pages(*(page.format(name, len(name)) for name in ("Ridge walk", "Lake loop", "Moor")))
    )
    assert fields.keys() - {"country"} == {"title", "length"}
    assert fields["length"] == {"type": "quantity", "anchors": [{"label": "Length"}]}


def test_cards_of_posts_have_named_fields_and_no_price(tmp_path: Path) -> None:
    card = (
        '<li><h3><a href="/{0}">Part {0} is out</a></h3><time datetime="2026-01-0{0}">today</time>'
        '<span class="post-card__author">Ann {0}</span><span class="score">4.{0}0</span>'
        '<a class="tag" href="/t">news</a><a class="tag" href="/t">t{0}</a><a class="btn">More {0}</a></li>'
    )
    records = [TrialRecord("", card=each) for each in cards_of([card.format(at) for at in (1, 2, 3)])]
    assert rows(find_fields(records), records, tmp_path)[0] == {
        "title": "Part 1 is out",
        "date": date(2026, 1, 1),
        "author": "Ann 1",
        "score": Decimal("4.10"),
        "tags": ["news", "t1"],
        "url": "https://shop.example/1",
    }


def test_a_fact_that_is_stated_twice_is_anchored_twice() -> None:
    page = '<meta name="author" content="{0}"><h1>By the {0}</h1><p><span class="author">{0}</span></p>'
    fields = drafted(shop_pages(*map(page.format, ("Ann Lee", "Bo Chen", "Cy Diaz"))))
    assert fields["author"]["anchors"] == [{"meta": "author"}, {"css": ".author", "near": "heading"}]


def test_a_label_that_is_empty_on_a_later_page_does_not_read_the_next_line(tmp_path: Path) -> None:
    page = "<h1>Book {0}</h1><p><b>Author:</b> {1}<br>A story of the year 190{0}</p>"
    records = shop_pages(*(page.format(*each) for each in enumerate(("Ann Lee", "Bo Chen", "Cy Diaz", ""))))
    found = rows(find_fields(records[:3]), records, tmp_path)
    assert [row["author"] for row in found] == ["Ann Lee", "Bo Chen", "Cy Diaz", None]


def test_a_rating_that_only_a_class_states_is_a_number(tmp_path: Path) -> None:
    page = '<h1>Book {0}</h1><p class="star-rating {0}"></p>'
    records = shop_pages(*map(page.format, ("Two", "Five", "Three", "Zero")))
    assert [row["rating"] for row in rows(find_fields(records[:3]), records, tmp_path)] == [2, 5, 3, 0]


def test_a_box_around_a_card_s_name_and_price_is_no_field() -> None:
    card = '<li><div class="thumbnail"><h6>{}</h6><div>On sale: <span class="price">${}.50</span></div></div></li>'
    names = ("Jug", "Mug", "A rather long name for a pot", "Another long name for a large pan")
    cards = cards_of([card.format(name, 10 + at) for at, name in enumerate(names)])
    assert list(drafted([TrialRecord("", card=each) for each in cards])) == ["name", "price"]


def test_job_adverts_extend_their_preset(tmp_path: Path) -> None:
    page = (
        '<h1>{0}</h1><p class="salary">£3{1},000</p><script type="application/ld+json">'
        '{{"@type": "JobPosting", "title": "{0}", "datePosted": "2026-01-0{1}"}}</script>'
    )
    records = shop_pages(page.format("Cook", 1), page.format("Baker", 2))
    draft = find_fields(records)
    assert draft.settings["extends"] == "job_posting"
    assert rows(draft, records, tmp_path)[0] == {
        "title": "Cook",
        "date_posted": date(2026, 1, 1),
        "salary": 31000,
    }

"""What `suggest` drafts from a few examples must hold on a site's other pages."""

import pytest

from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.repair.suggest.examples import parse_examples, suggest_fields
from scrapegate.repair.suggest.trials import FieldDefinition, Trial, TrialRecord


def record(body):
    return TrialRecord("", Document(Page(f'<html lang="en-GB"><meta charset="utf-8">{body}'.encode())))


def suggested(bodies, *examples):
    return suggest_fields(parse_examples(examples), {}, list(map(record, bodies)))[0]


def read(suggestion, body):
    field = FieldDefinition(suggestion.field, {"type": suggestion.type})
    return Trial(field, suggestion.anchors).read(record(body)).text


LONG = "A story that goes on. " * 20


@pytest.mark.parametrize(
    "form",
    [
        f"<table><tr><td>{LONG}<b>Year:</b> 2004<br><b>Vendor:</b> @<br><b>Pages:</b> 320</table>",
        f"<div>{LONG}<br>Year: 2004<br>Vendor: @<br>Pages: 320</div>",
        "<p>Year: 2004 | Vendor: @ | Pages: 320</p>",
        "<p><b>Vendor</b>: <a href='/find?vendor=@'>@</a><br><b>Year</b>: 2004</p>",
        "<p><font><b>Vendor:&nbsp;</b></font><font>@</font><br><font><b>Year:</b></font> 2004</p>",
        "<table><tr><th>Year<td>2004<tr><th>Vendor<td>@</table>",
        "<table><tr><td>Year<td>:<td>2004<tr><td>Vendor<td>:<td><a href='/v'>@</a></table>",
        "<dl><dt>Year<dd>2004<dt>Vendor<dd>@</dl>",
        "<div><span>Year</span><span>2004</span></div><div><span>Vendor</span><span>@</span></div>",
        "<ul><li>Year : 2004<li>Vendor : <i>@</i></ul>",
        "<h4>Vendor</h4><p>@</p><h4>Year</h4><p>2004</p>",
    ],
)
@pytest.mark.parametrize("field", ["vendor", "house"])
def test_every_form_of_label_is_drafted(form, field):
    found = suggested([form.replace("@", "Penguin")], f"{field}=Penguin")
    assert found.anchors == [{"label": "Vendor"}]
    assert read(found, form.replace("@", "Faber and Faber")) == "Faber and Faber"


@pytest.mark.parametrize(
    ("example", "shown", "other", "value"),
    [
        (
            "isbn=9780141439587",
            "<b>ISBN-13:</b> 9780141439587 (pbk)",
            "<b>ISBN-13:</b> 9781111111111",
            "9781111111111",
        ),
        (
            "publisher=Penguin",
            "Publisher: Penguin (2004)",
            "Publisher: Farrar, Straus (1999)",
            "Farrar, Straus",
        ),
        ("publisher=Penguin", "Publisher: Penguin (UK)", "Publisher: Faber", "Faber"),
        ("year=2004", "Publisher: Penguin (4 May 2004)", "Publisher: 4th Estate (1999)", "1999"),
        (
            "author=Homer",
            "Author: <a href=/a>Homer</a>",
            "Authors: <a href=/a>Ann</a>, <a href=/b>Bo</a>",
            "Ann, Bo",
        ),
        ("price=5.50", "Price: £5.50", "Price: <s>£9.00</s><br>Sale price: £7.25", "7.25"),
        ("author=Homer", "<p class=byline>by Homer</p>", "<p class=byline>by C. S. Lewis</p>", "C. S. Lewis"),
        ('authors=["Ann", "Bo"]', "<b>Authors:</b> Ann, Bo", "<b>Authors:</b> Cy", '["Cy"]'),
        (
            "title=Emma",
            "<h1>Emma <small>[B1]</small></h1>",
            "<h1>Kim: A Tale <small>[B2]</small></h1>",
            "Kim: A Tale",
        ),
        (
            "title=Emma",
            "<title>Emma - Shop</title>",
            "<title>Birds - A Guide - Shop</title>",
            "Birds - A Guide",
        ),
        (
            "price=5.50",
            "<p class=price-box><b class=regular-price>£5.50</b></p>",
            "<p class=price-box><b class=old-price>£9.00</b> <b class=special-price>£7.25</b></p>",
            "7.25",
        ),
        (
            "price=5.50",
            "List price: £5.50<br>Our price: £5.50",
            "List price: £9.00<br>Our price: £7.25",
            "7.25",
        ),
    ],
)
def test_one_example_holds_on_a_page_of_another_shape(example, shown, other, value):
    assert read(suggested([shown], example), other) == value


@pytest.mark.parametrize(
    "form",
    [
        "<p>Paperback, @ pages</p>",
        "<p class=details>Paperback @</p>",
        "<p><b>Paperback:</b> @ pages</p>",
        "<p>Format: Paperback<br>Extent: @</p>",
        "<p><span>Paperback</span><span class=extent>@</span></p>",
        "<p>Format: Paperback</p><p class='paperback-facts facts'>@</p>",
    ],
)
def test_nothing_is_built_on_a_value_that_all_the_examples_share(form):
    counts = ("320", "96", "411")
    found = suggested([form.replace("@", each) for each in counts], *(f"pages={each}" for each in counts))
    assert read(found, form.replace("@", "77").replace("aperback", "amphlet")) == "77"


@pytest.mark.parametrize("line", ["<p class=about>by {}</p>", "<p><b>Author:</b> {}</p>"])
def test_an_author_is_read_from_the_line_that_would_name_co_authors(line):
    def page(*names):
        links = ", ".join(f"<a class=author itemprop=author href=/a>{name}</a>" for name in names)
        return f'<div itemscope itemtype="https://schema.org/Book">{line.format(links)}</div>'

    assert read(suggested([page("Jane Austen")], "author=Jane Austen"), page("Ann", "Bo")) == "Ann, Bo"


def test_no_proposal_has_another_example_in_it():
    found = suggested(["<p><b>Penguin:</b> <i class=extent>320</i></p>"], "pages=320", "publisher=Penguin")
    assert found.proposals and "Penguin" not in str(found.proposals)


def test_further_pages_choose_among_anchors_that_tie():
    def page(first, second):
        return f"<p class=price-a>£{first}</p><p class=price-b>£{second}</p>"

    for pages, chosen in [
        ([page("5.50", "5.50"), page("5.50", "7.25"), page("5.50", "8.00")], ".price-b"),
        ([page("5.50", "5.50"), page("7.25", "5.50"), page("8.00", "5.50")], ".price-a"),
        ([page("5.50", "5.50"), page("", "7.25"), page("6.00", "6.00")], ".price-b"),
    ]:
        found = suggested(pages, "price=5.50")
        assert [each["css"] for each in found.anchors] == [chosen]
        assert (found.further.records, found.further.found, found.further.different) == (2, 2, 2)


def test_an_anchor_that_would_fill_a_gap_may_not_overrule_a_better_one():
    both = "<p>Price: £{}</p><p class=list-price>£{}</p>".format
    found = suggested(
        [both("5.50", "5.50"), both("7.25", "9.00"), "<p class=list-price>£3.00</p>", both("6.00", "6.00")],
        "price=5.50",
    )
    assert found.further.some == ["7.25", "6.00"]


def test_a_row_that_a_further_page_lacks_is_a_gap():
    rows = "<h1>Emma</h1><p>Year: 2004</p>", "<h1>Kim</h1><p>Pages: 1999</p>"
    found = suggested(rows, "year=2004")
    assert (found.anchors, found.further.found) == ([{"label": "Year"}], 0)


def test_examples_go_to_their_own_pages_and_not_to_those_that_link_there():
    books = [("Emma", "5.50"), ("Kim", "7.25"), ("Dune", "8.00"), ("Salt", "9.75"), ("Walden", "7.25")]
    pages = [
        f"<aside><a class=title>{other}</a><b class=price>£{cost}</b></aside><h1>{title}</h1><p id=due>£{price}</p>"
        for (title, price), (other, cost) in zip(books, books[1:] + books[:1], strict=True)
    ]
    found = suggested(pages, "price=7.25", "title=Walden", "price=8.00", "title=Dune")
    assert [each["css"] for each in found.anchors] == ["#due"]
    assert (found.after.right, found.further.some) == (2, ["5.50", "7.25", "9.75"])


def test_one_small_number_is_not_taken_from_a_link_or_a_position():
    found = suggested(["<h1>Emma</h1><p>4</p><a class=next href='/list?cat=4'>More</a>"], "stock=4")
    assert (found.proposals, found.yaml) == ([], "")


def test_a_source_s_archived_pages_are_further_pages(world, tmp_path):
    world.run(1)
    (path := tmp_path / "a.html").write_text("<h1>Emma</h1>", encoding="utf-8")
    out = world.cli("suggest", "shop", path, "-e", "heading=Emma").out
    assert "a value in 12 of 12" in out and "12 different" in out


def test_a_fixture_is_a_further_page(world, tmp_path):
    (folder := world.path.parent.parent / "fixtures" / "kim").mkdir(parents=True)
    (folder / "page.html").write_text("<h1>Kim</h1>", encoding="utf-8")
    (folder / "incident.yaml").write_text("source: shop\nrecords: []\n", encoding="utf-8")
    (path := tmp_path / "a.html").write_text("<h1>Emma</h1>", encoding="utf-8")
    (found,) = world.cli("suggest", "shop", path, "-e", "heading=Emma", "--json").json
    assert found["further"]["some"] == ["Kim"]


@pytest.mark.parametrize(
    "form",
    [
        "<div><b>Vendor:</b> @<br>A fine copy.<br><b>Pages:</b> 3</div>",
        "<p>Vendor: @</p><p>A fine copy.</p>",
        "<p>Vendor: @ | Pages: 320</p>",
        "<p><span>Vendor: <b>@</b></span><br><span>Model: <b>X</b></span></p>",
        "<div id=book><p>Vendor: @</p></div><div class=also><p>Vendor: Tor</p></div>",
    ],
)
def test_a_page_that_leaves_a_label_empty_gives_no_value(form):
    found = suggested([form.replace("@", "Penguin")], "vendor=Penguin")
    assert (found.anchors[0]["label"], read(found, form.replace("@", ""))) == ("Vendor", None)
    assert read(found, form.replace("@", "Faber")) == "Faber"


def test_a_value_before_a_colon_is_no_label():
    found = suggested(["<p><b>Imprint:</b> London: Penguin, 2004</p>"], "publisher=Penguin")
    assert read(found, "<p><b>Imprint:</b> New York: Farrar, Straus, 1999</p>") == "Farrar, Straus"


def test_a_year_is_an_integer_and_is_cut_out_of_a_date():
    found = suggested(["<p>Published: March 2019</p>"], "year=2019")
    assert (found.type, read(found, "<p>Published: 3 May 2010</p>")) == ("integer", "2010")

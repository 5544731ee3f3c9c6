import pytest

from tests.reading.pages import read, shown

PRICE = "{type: money, anchors: [{css: .price}]}"
STRUCK = [
    '<s class="price">$30</s>',
    '<strike><b class="price">$30</b></strike>',
    '<b class="price" style="TEXT-DECORATION: line-through">$30</b>',
    '<b class="price text-decoration-line-through">$30</b>',
    '<style>.a{color:red} .was, .b{text-decoration:line-through}</style><b class="price was">$30</b>',
    '<style>.box .was{text-decoration:line-through}</style><i class="box"><b class="price was">$30</b></i>',
]
HIDDEN = [
    '<b class="price" hidden>$30</b>',
    '<div style="color:red; display : none"><b class="price">$30</b></div>',
    '<b class="price" style="visibility:hidden">$30</b>',
    '<template><b class="price">$30</b></template>',
    '<dialog><b class="price">$30</b></dialog>',
    '<b class="price d-none">$30</b>',
    '<style>.off{display:none}</style><b class="price off">$30</b>',
]


@pytest.mark.parametrize("old", STRUCK + HIDDEN)
def test_struck_and_hidden_text_is_no_candidate(old):
    assert shown(read(PRICE, f'{old}<b class="price">$24</b>')) == "24"


@pytest.mark.parametrize("old", STRUCK)
def test_struck_reads_only_struck_text(old):
    assert (
        shown(read("{type: money, struck: true, anchors: [{css: .price}]}", f'{old}<b class="price">$24</b>'))
        == "30"
    )


@pytest.mark.parametrize("anchor", ["css: p", "label: Price", r"pattern: '\$\d+'"])
def test_both_prices_in_one_element(anchor):
    page = "<p>Price: <del>$30</del><ins>$24</ins><span hidden>$19</span></p>"
    assert read(f"{{type: money, anchors: [{{{anchor}}}]}}", page).text == "24"
    assert read(f"{{type: money, anchors: [{{{anchor}, struck: true}}]}}", page).text == "30"


@pytest.mark.parametrize(
    "page",
    [
        '<b class="price hidden md:block">$24</b>',
        '<b class="price hidden-xs" aria-hidden="true">$24</b>',
        '<noscript><style>.price{display:none}</style></noscript><b class="price">$24</b>',
        '<body style="display:none"><b class="price">$24</b></body>',
        '<style>@media print{.price{display:none}}</style><b class="price">$24</b>',
        '<style>.tab{display:none}.tab.on{display:block}</style><p class="tab on"><b class="price">$24</b></p>',
        '<style>.box .price{text-decoration:line-through}</style><b class="price">$24</b>',
        '<p class="price"><span class="sr-only">Was $30, now</span>$24</p>',
        '<p class="price"><span class="sr-only">$24</span></p>',
    ],
)
def test_text_that_only_looks_hidden(page):
    assert shown(read(PRICE, page)) == "24"


def test_a_gap_names_the_option_that_reads_what_was_passed_over():
    page = '<b class="price" hidden>$30</b>'
    assert read(PRICE, page).note == "passed over '$30': hidden; `hidden: true` reads it"
    assert read("{type: money, hidden: true, anchors: [{css: .price}]}", page).text == "30"


def test_attributes_of_hidden_elements_are_read():
    assert read("anchors: [{css: 'input::attr(value)'}]", '<div hidden><input value="7"></div>').text == "7"


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        ("<sup>$</sup>24<sup>99</sup>", "24.99"),
        ("$24<sup>.99</sup>", "24.99"),
        ("$24<sup><span>99</span></sup>", "24.99"),
        ("$1,024.<sup>99</sup>", "1024.99"),
        ("$24<small>99</small>", "24.99"),
        ('$<b class="whole">24</b><b class="cents">99</b>', "24.99"),
        ("<b>$</b><b>24</b><b>.</b><b>99</b>", "24.99"),
        ("<b>$24</b><b>99</b>", None),
        ("<b>$24</b>99", None),
        ('<b class="old">30</b><b class="new">24</b>', None),
        ("<div>30</div><div>24</div>", None),
    ],
)
def test_digits_in_separate_elements_never_run_together(inner, expected):
    assert read(PRICE, f'<div class="price">{inner}</div>').text == expected


def test_a_footnote_is_no_digit_but_an_editor_s_span_is():
    field = "{type: integer, anchors: [{css: p}]}"
    assert read(field, "<p>123<sup>1</sup></p>").text in ("123", None)
    assert read(field, "<p><span>1</span><span>23</span></p>").text == "123"

import lxml.html
import pytest

from scrapegate.page.fingerprint import Fingerprint
from scrapegate.page.templates import Templates, fingerprint

PRODUCT = (
    '<article><h1>Boot</h1><p><span class="f">£24</span></p><dl><dt>Item</dt><dd class="f">B1</dd></dl>'
    "<section><h2>Reviews</h2>{reviews}</section>{extra}</article>"
)
REVIEW = "<div><h3>Good</h3><blockquote><p>Dry feet.</p></blockquote></div>"
HEADER = (
    "<header><div><h1>Shop</h1><form><input><button></button></form></div>"
    "<nav><ul><li><a>Home</a></li></ul></nav></header>"
)
FOOTER = "<footer><div><ul><li><a>Terms</a></li></ul><p><small>Shop</small></p></div></footer>"


def page(main=PRODUCT, banner="", reviews=REVIEW, extra=""):
    main = main.format(reviews=reviews, extra=extra)
    return f"<html><body>{banner}{HEADER}<main>{main}</main>{FOOTER}</body></html>"


def ids(*pages, fields="//*[@class='f']"):
    templates = Templates()
    roots = map(lxml.html.fromstring, pages)
    return [templates.assign(fingerprint(root, root.xpath(fields), root.iter("h1"))) for root in roots]


SAME = {
    "banner": page(
        banner="<div><div><p><strong>Sale</strong></p><button>Close</button></div></div><!-- x -->"
    ),
    "more_reviews": page(reviews=REVIEW * 30),
    "no_reviews": page(reviews=""),
    "optional_block": page(
        extra="<table><thead><tr><th>Size</th></tr></thead><tbody><tr><td>9</td></tr></tbody></table>"
    ),
    "one_block_for_another": page(reviews="", extra="<ul><li><figure><img></figure></li></ul>"),
    "sale_markup": page(
        PRODUCT.replace('<span class="f">£24</span>', '<del>£30</del><ins><b class="f">£24</b></ins>')
    ),
}
OTHER = {
    "same_header_and_footer": page(
        '<div><h2>Boot</h2><table><tr><td class="f">£24</td><td class="f">B1</td></tr></table></div>'
    ),
    "same_heading": page(
        '<article><h1>Boot</h1><div><ul><li class="f">£24</li><li class="f">B1</li></ul></div>'
        "<figure><img><figcaption>Boot</figcaption></figure></article>"
    ),
    "redesign": '<html><body><div><div><section><h1>Boot</h1><p class="f">£24</p></section></div></div></body></html>',
}


@pytest.mark.parametrize("fields", ["//*[@class='f']", "//nothing"])
def test_pages_of_one_layout_get_one_id(fields):
    for name, other in SAME.items():
        assert len(set(ids(page(), other, fields=fields))) == 1, name
        assert len(set(ids(other, page(), fields=fields))) == 1, name


@pytest.mark.parametrize("fields", ["//*[@class='f']", "//nothing"])
def test_another_layout_gets_another_id(fields):
    for name, other in OTHER.items():
        assert len(set(ids(page(), other, fields=fields))) == 2, name


def test_wrappers_are_no_new_template_unless_there_is_little_else_to_go_by():
    wrapped = page(PRODUCT.replace("<dl>", "<div><dl>").replace("</dl>", "</dl></div>"))
    wrapped = wrapped.replace("<body>", "<body><div>").replace("</body>", "</div></body>")
    assert len(set(ids(page(), wrapped))) == 1
    plain = '<div><h1>Boot</h1><div><div class="f">£24</div></div></div>'
    nested = '<div><div><div><h1>Boot</h1></div></div></div><div class="f">£24</div>'
    assert len(set(ids(page(plain), page(nested)))) == 2


def test_an_id_does_not_depend_on_which_page_came_first():
    assert {ids(each)[0] for each in SAME.values()} == set(ids(page()))


def test_other_anchors_on_the_same_page_are_no_new_template():
    root, templates = lxml.html.fromstring(page()), Templates()
    anchors = ("//*[@class='f']", "//dt | //h2 | //h3", "//nothing")
    assert (
        len({templates.assign(fingerprint(root, root.xpath(each), root.iter("h1"))) for each in anchors}) == 1
    )


def test_responses_that_are_not_html_share_one_id():
    templates = Templates()
    assert templates.assign(Fingerprint()) == templates.assign(Fingerprint()) != ids(page())[0]

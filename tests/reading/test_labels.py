import pytest

from tests.reading.pages import read, shown

FOUND = [
    "<dl><dt>Vendor</dt><dd>Acme Ltd</dd><dt>Type</dt><dd>Boots</dd></dl>",
    "<dl><div><dt><span>VENDOR :</span></dt><dd>Acme <b>Ltd</b></dd></div></dl>",
    "<table><tr><td>Vendor</td><td>Acme Ltd</td><td>Type</td><td>Boots</td></tr></table>",
    "<table><tr><td><b>Vendor:</b></td><td><p>Acme Ltd</p></td></tr></table>",
    "<table><tr><th><a href='/wiki'>Vendor</a></th><td>Acme Ltd</td></tr></table>",
    "<table><tr><th>Vendor <i class='tip'></i><span></span></th><td>Acme Ltd</td></tr></table>",
    "<table><tr><th>Vendor</th><th>Type</th></tr><tr><td>Acme Ltd</td><td>Boots</td></tr></table>",
    "<p><b>Vendor:</b> Acme Ltd<br><b>Type:</b> Boots</p>",
    "<p><b>Type:</b> Boots <b>Vendor:</b> Acme Ltd <b>Size:</b> L</p>",
    "<p><b>Vendor</b>: Acme Ltd, <b>Type</b>: Boots</p>",
    "<p><b>Vendor</b> Acme Ltd <b>Type</b> Boots</p>",
    "<p><b>Vendor:</b> Acme Ltd | Type: Boots</p>",
    "<p><b>Vendor:</b><br>Acme Ltd<br>Type: Boots</p>",
    "<p><strong>Vendor:</strong> <a href='/v'>Acme</a> Ltd</p><p>More</p>",
    "<p><b>Vendor:</b> Acme Ltd <b>Type</b> Boots</p>",
    "<p><b>Type</b> Boots <b>Vendor</b> Acme Ltd</p>",
    "<p><span>Vendor</span><span>:</span><span>Acme Ltd</span></p>",
    "<p>Vendor: Acme Ltd</p><p>Type: Boots</p>",
    "<p>Vendor: <b>Acme Ltd</b><br>Type: <b>Boots</b></p>",
    "<p>Type: Boots<br>Vendor: Acme Ltd<br>Size: L</p>",
    "<p>Type: Boots | Vendor: Acme Ltd | Size: L</p>",
    "<p>Type: Boots Vendor: Acme Ltd</p>",
    "<p>Vendor：Acme Ltd</p>",
    "<p>Vendor:&nbsp;Acme Ltd <span>Type: Boots</span></p>",
    "<div><span>Vendor</span><span>Acme Ltd</span><span>Type</span><span>Boots</span></div>",
    "<div class='row'><div class='col'><b>Vendor</b></div><div class='col'>Acme Ltd</div></div>",
    "<h3>Vendor</h3><p>Acme Ltd</p><p>More</p>",
    "<nav><a href='/v'>Vendor</a><a href='/t'>Type</a></nav><p>Vendor: Acme Ltd</p>",
    "<p hidden>Vendor: Old</p><p>Vendor: <del>Old</del> Acme Ltd</p>",
    "<p>Former vendor: Old</p><p>Vendor: Acme Ltd</p>",
    "<table><tr><td>Vendor</td><td>: Acme Ltd</td></tr></table>",
    "<table><tr><td>Vendor:<td>&nbsp;<td>Acme Ltd<tr><td>Type:<td>&nbsp;<td>Boots</table>",
    "<p><b>Type: </b>Boots<b><br>Vendor: </b>Acme Ltd<b><br>Size: </b>L</p>",
    "<p><b>Vendor:</b> <font>Acme Ltd<br><b>Type:</b> Boots</font></p>",
]
EMPTY = [
    "<table><tr><td>Vendor:<td><td>Edit<tr><td>Type:<td>Boots<td>Edit</table>",
    "<p><b>Type: </b>Boots<b><br>Vendor: </b><b><br>Size: </b>L</p>",
    "<p><b>Vendor:</b> <font><br><b>Type:</b> Boots</font></p>",
    "<dl><dt>Vendor</dt><dt>Type</dt><dd>Boots</dd></dl>",
    "<table><tr><th>Vendor</th><td></td></tr><tr><th>Type</th><td>Boots</td></tr></table>",
    "<table><tr><th>Vendor</th></tr><tr><th>Type</th><td>Boots</td></tr></table>",
    "<table><tr><td>Vendor:</td><td>Type:</td><td>Boots</td></tr></table>",
    "<table><tr><th>Vendor</th><th>Type</th><td>Boots</td></tr></table>",
    "<p><b>Vendor:</b><br><b>Type:</b> Boots</p>",
    "<p><b>Vendor:</b> <b>Type:</b> Boots</p>",
    "<p><b>Vendor:</b><br>Type: Boots</p>",
    "<p><b>Vendor:</b></p><p><b>Type:</b> Boots</p>",
    "<p>Vendor:<br>Type: Boots</p>",
    "<p>Vendor: Type: Boots</p>",
    "<ul><li>Vendor:</li><li>Type: Boots</li></ul>",
    "<ul><li>Vendor</li><li>Type</li></ul>",
    "<ul><li><span>Vendor</span></li><li><span>Type</span><span>Boots</span></li></ul>",
    "<div><span>Vendor</span><span></span></div><div><span>Type</span><span>Boots</span></div>",
    "<div><span>Vendor</span><span></span><span>Type</span><span>Boots</span></div>",
    "<div><span>Vendor:</span><span></span><span>Type</span><span>Boots</span></div>",
    "<div class='label'>Vendor</div><div class='label'>Type</div><div>Boots</div>",
    "<div class='k'>Vendor</div><div class='v'></div><div class='k'>Type</div><div class='v'>Boots</div>",
    "<h3>Vendor</h3><h3>Type</h3><p>Boots</p>",
    "<p>Ask the <b>vendor</b> about sizes.</p>",
    "<p>Vendor code: 12</p>",
]


@pytest.mark.parametrize("page", FOUND)
def test_the_value_beside_a_label(page):
    assert shown(read("anchors: [{label: Vendor}]", page)) == "Acme Ltd"


@pytest.mark.parametrize("page", EMPTY)
def test_a_label_without_a_value_takes_no_other(page):
    assert read("anchors: [{label: Vendor}]", page).status in ("missing", "malformed")


@pytest.mark.parametrize(
    ("label", "page", "expected"),
    [
        ("Price", "<p>Price: $7.63 Unit Weight: 2 kg</p>", "$7.63"),
        ("Vendor", "<p>Vendor: Acme Type: Boots</p>", "Acme"),
        ("Vendor", "<p>Vendor: Acme Product Type: Boots</p>", "malformed"),
        ("Vendor", "<p>Vendor: J. Smith Type: Boots</p>", "malformed"),
        ("Vendor", "<p>Vendor: Acme, Inc, Shoe size: 9</p>", "Acme, Inc"),
        ("Price", "<p>SKU: 1 List Price: $9</p>", "missing"),
        ("Opens", "<p>Opens: 10:30 at https://a.example</p>", "10:30 at https://a.example"),
        ("Title", "<p><b>Title:</b> Dune: Part Two<br><b>Year:</b> 2024</p>", "Dune: Part Two"),
        ("Price (incl. tax)", "<dl><dt>Price <small>(incl. tax)</small></dt><dd>5</dd></dl>", "5"),
        ("Price", "<dl><dt>Price <small>(incl. tax)</small></dt><dd>5</dd></dl>", "missing"),
        (["Colour", "Color"], "<p>Color: Red</p>", "Red"),
        ("Colour", "<dl><dt>Colour</dt><dd>Red</dd><dd>Blue</dd></dl>", "ambiguous"),
    ],
)
def test_where_a_value_ends(label, page, expected):
    assert shown(read({"anchors": [{"label": label}]}, page)) == expected


@pytest.mark.parametrize(
    ("inner", "expected"),
    [
        ("<span>$</span><span>80.00</span>", "80.00"),
        ("<span>$80</span><sup>99</sup>", "80.99"),
        ("<span><del>$90</del></span><span>$80</span>", "80"),
        ("<span>$80</span> - <span>$90</span>", "ambiguous"),
        ("<span>$80</span><span>- $90</span>", "ambiguous"),
        ("<em>per night</em><em>$80</em>", "malformed"),
    ],
)
def test_a_value_over_several_elements(inner, expected):
    assert (
        shown(read("{type: money, anchors: [{label: Price}]}", f"<div><span>Price</span>{inner}</div>"))
        == expected
    )


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("<p>Title: The Road: A Novel<br>Year: 2006</p>", "The Road: A Novel"),
        ("<ul><li>Title: Salt: A World History</li></ul>", "Salt: A World History"),
        ("<p>Title: Emma Author: Austen<br>Year: 1815</p>", "Emma"),
        ("<ul><li>Title: Dune, Publisher: Ace</li></ul>", "Dune"),
        ("<ul><li>Title: Dune; Shelf: B</li></ul>", "Dune"),
        ("<p>Title: Dune Copies: 3<br>Year: 1965</p>", "Dune"),
        ("<p>Title: Emma | Year: 1815<br>Pages: 474</p>", "Emma"),
    ],
)
def test_a_title_on_a_line_of_its_own_keeps_its_subtitle(body, title):
    assert read("anchors: [{label: Title}]", body).text == title


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("<p>Size: L</p>", "L"),
        ("<p><i><b>Size</b>:</i> <a><img><span>L</span></a><br>Soft</p>", "L"),
        ("<p><b>Size:</b><br>Soft</p>", None),
        ("<p>Size: <span></span></p><p>Soft</p>", None),
        ("<p>Fit: slim<br>Size: <br>Soft</p>", None),
        ("<span>Size: </span><div>Share</div>", None),
    ],
)
def test_same_line_keeps_a_label_from_reading_on(body, value):
    assert read("anchors: [{label: Size, same_line: true}]", body).text == value

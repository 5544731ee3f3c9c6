"""A CSV file reads the same however it was saved, and a damaged one is never read quietly."""

import gzip

import pytest

from scrapegate.errors import UnreadablePage
from scrapegate.page.files import document, sheets
from tests.files.samples import CSV, ROWS, read, results, zipped

HEAD, *LINES = CSV.splitlines(keepends=True)
BODY = "".join(LINES)
HTML = (
    "<table><tr><th>SKU<th>Name<th>Unit price<th>Stock<tr><td>00123<td>Café crème<td>24.50<td>3"
    "<tr><td>B2<td>Boot, tall<td>1299.00<td>0<tr><td>B3<td>Hat<td>9.99<td></table>"
)


def separated(mark):
    return CSV.replace(",", mark).replace(f"Boot{mark}", "Boot,")


SAVED = {
    "plain": CSV,
    "bom": CSV.encode("utf-8-sig"),
    "unicode_text": separated("\t").replace("\n", "\r\n").encode("utf-16"),
    "utf16_without_bom": CSV.encode("utf-16-be"),
    "windows_1252": CSV.encode("cp1252"),
    "mac_line_ends": CSV.replace("\n", "\r"),
    "doubled_line_ends": CSV.replace("\n", "\r\r\n"),
    "no_last_line_end": CSV.rstrip(),
    "semicolons": separated(";"),
    "pipes": separated("|"),
    "sep_line": "sep=~\r\n" + separated("~"),
    "untidy_headers": ' sku , "NAME" ,UNIT_PRICE,Stock*\n' + BODY,
    "blank_rows": f"\n,,,\n{HEAD} , ,,\n\n{BODY},,,\n\u3000,,,\n",
    "titles": f"Price list, winter\nSKU,all of them\n\n{CSV}",
    "title_like_json": f"[1] Price list\n{CSV}",
    "line_break": CSV.replace("Boot, tall", "Boot,\r\ntall"),
    "space_after_quote": CSV.replace('Boot, tall"', 'Boot,\ntall" '),
    "trailing_separators": CSV.replace("\n", ",,\n"),
    "trailing_separators_in_rows": HEAD + BODY.replace("\n", ",\n"),
    "trailing_separator_in_header": HEAD.replace("\n", ",\n") + BODY,
    "trailing_separator_in_one_row": CSV.replace(",3\n", ",3,\n"),
    "last_separator_left_out": CSV.replace("9.99,", "9.99"),
    "remark_in_unnamed_column": CSV.replace("\n", ",\n").replace(",3,", ",3,ask Ann"),
    "empty_first_column": "," + CSV.replace("\n", "\n,"),
    "text_formula": CSV.replace("00123", '="00123"'),
    "quoted_text_formula": CSV.replace("00123", '"=""00123"""'),
    "repeated_header": f"{HEAD}{LINES[0]}\ufeff{HEAD.upper()}{LINES[1]}{LINES[2]}",
    "joined_in_another_order": f"{HEAD}{LINES[0]}{LINES[1]}Stock,SKU,Name,Unit price\n,B3,Hat,9.99\n",
    "footers": f"{CSV}Total,,1333.49,3\n\n* Prices exclude VAT,,,\nSource: Acme, 2026\n(3 rows)",
    "notes_with_commas": f"{CSV}TOTAL,3 products,1333.49,3\nPrices exclude VAT, and delivery\nMade on,2026-11-01,,\n",
    "subtotals": CSV.replace("B3", "Subtotal Boots,,1323.50,3\nB3")
    + "Total (3 items),,1333.49,3\nAverage,,444.50,\nEOF",
    "comment_line": CSV.replace("B3", "# Hats come next\nB3"),
    "dos_end": CSV + "\x1a",
    "gzip": gzip.compress(CSV.encode()),
    "zip": zipped({"prices.csv": CSV, "readme.txt": "Prices of the day"}),
    "html": HTML,
    "html_after_a_warning": f"Warning: no cache\n{HTML}",
}


@pytest.mark.parametrize("how", SAVED)
def test_the_table_reads_the_same(how):
    assert read(SAVED[how]) == ROWS


@pytest.mark.parametrize(
    "content_type",
    [
        "text/html",
        "text/csv; charset=utf-8",
        "text/plain; charset=iso-8859-1",
        "application/json",
        "application/vnd.ms-excel",
    ],
)
@pytest.mark.parametrize("how", ["plain", "windows_1252", "unicode_text"])
def test_any_content_type(how, content_type):
    assert read(SAVED[how], content_type) == ROWS


def test_other_encodings_are_declared():
    body = "SKU,Name\nA,Сапоги\n".encode("cp1251")
    assert read(body, "text/csv; charset=windows-1251")[0][1] == "Сапоги"
    assert read(body, more="encoding: windows-1251")[0][1] == "Сапоги"


def test_a_broken_byte_spoils_only_its_cell():
    assert [row[1] for row in read(CSV.encode().replace(b"Hat", b"H\xfft"))] == [
        "Café crème",
        "Boot, tall",
        "malformed",
    ]


@pytest.mark.parametrize(
    ("locale", "cells", "values"),
    [
        ("de_DE", ["24,50", "1.299,00", "1.299"], ["24.50", "1299.00", "1299"]),
        ("de_DE", ["24.50", "1.299"], ["24.50", "ambiguous"]),
        ("en_GB", ["24,50", "1,299"], ["malformed", "1299"]),
        ("", ["24,50", "1,299", "1.299", "1e-05"], ["24.50", "ambiguous", "ambiguous", "0.00001"]),
    ],
)
def test_decimal_marks(locale, cells, values):
    body = "SKU;Weight\n" + "".join(f"A;{cell}\n" for cell in cells)
    found = read(body, fields="{weight: {type: decimal}}", more=locale and f"locale: {locale}")
    assert [value for (value,) in found] == values


@pytest.mark.parametrize("cell", ["4.00638E+12", "#REF!"])
def test_what_a_spreadsheet_has_destroyed_is_no_value(cell):
    assert read(CSV.replace("B3", cell))[2] == ("malformed", *ROWS[2][1:])


def test_duplicate_headers_are_ambiguous_unless_one_is_the_fields_exact_name():
    body = "SKU,Price,price\nA,1,2\nB,3,3\n"
    assert read(body, fields="{price: {anchors: [{column: price}]}}") == [("ambiguous",), ("3",)]
    assert read(body, fields="{price: {}}") == [("2",), ("3",)]


def test_two_header_rows():
    body = "SKU,Price,,Cost,\n,Net,Gross,Net,Gross\nA,1,2,3,4\n"
    fields = "{sku: {}, price_gross: {}, cost_net: {}, net: {}}"
    assert read(body, fields=fields) == [("A", "2", "3", "ambiguous")]


@pytest.mark.parametrize(
    "line",
    ["B9,Boot, tall,5.00,1", "B9,Boot,5,00,1", "B9,Boot, tall,5.00,", "B9,5.00,1", "B9,Boot,1", "Boots"],
)
def test_a_ragged_row_has_no_values(line):
    found = results(f"{HEAD}{line}\n{BODY}")
    assert {each.status for each in found[0].values()} == {"malformed"}
    assert "row 2 has" in found[0]["sku"].note
    assert [row["sku"].text for row in found[1:]] == ["00123", "B2", "B3"]


@pytest.mark.parametrize("total", ["1.323,50", "2 items"])
def test_a_total_below_nothing_but_figures(total):
    assert read(f"SKU;Price\nA;24,50\nB;1.299\nTotal;{total}\n", fields="{sku: {}}") == [("A",), ("B",)]


def test_a_last_row_with_only_its_key_is_an_item():
    assert read(f"{CSV}B4,,,\n")[3] == ("B4", "missing", "missing", "missing")


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (CSV.replace("Hat", '"Hat'), "a quote in line 4 is not closed"),
        (CSV.replace("Hat", '"Hat').rstrip(), "a quote in line 4 is not closed"),
        (CSV.replace("Café", '"Café'), "a quote in line 2 is not closed"),
        (f'{HEAD}A1,"Pipe,1.00,1\nA2,Pipe 5",2.00,2\n', "a quote in line 2 is not closed"),
        (CSV[:-3], "cut off: it ends in the middle of row 4"),
        (CSV[: CSV.index("B3") + 1], "cut off: it ends in the middle of row 4"),
        (gzip.compress(CSV.encode())[:-9], "damaged or cut off"),
        ("Service unavailable", "the file begins 'Service unavailable', and lacks the header 'SKU'"),
        (CSV.replace("SKU", "Code"), "lacks the header 'SKU'"),
    ],
)
def test_a_damaged_file_is_unreadable(body, problem):
    with pytest.raises(UnreadablePage, match=problem):
        read(body)


def test_limits(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 2)
    with pytest.raises(UnreadablePage, match="over the limit of 2 rows"):
        read(CSV)
    monkeypatch.setattr(document, "MAX_FILE_BYTES", 1000)
    for bomb in (gzip.compress(b"0" * 2000), zipped({"xl/workbook.xml": b"0" * 2000})):
        with pytest.raises(UnreadablePage, match="too large"):
            read(bomb)


def test_rows_with_equal_cells_keep_their_own_evidence_and_units():
    fields = "{price: {type: money, currency: {column: Currency}}}"
    found = [
        row["price"]
        for row in results("Prices\nSKU,Price,Currency\nA,5,EUR\nB,5,GBP\nC,5,EUR\n", fields=fields)
    ]
    assert [(each.unit, each.element) for each in found] == [
        ("EUR", "row 3, column B"),
        ("GBP", "row 4, column B"),
        ("EUR", "row 5, column B"),
    ]


@pytest.mark.parametrize("body", ["<table><tr><td>Try later</table>", '{"message": "Try later"}'])
def test_a_page_in_place_of_the_file_is_no_empty_table(body):
    with pytest.raises(UnreadablePage, match=r"Try later.* in place of the file"):
        read(body, "text/csv")


@pytest.mark.parametrize(
    "rows",
    [
        ["Boot 1,5,,,,", "Boot 2,5,,,,", "Tall boot 3,5,,,,"],
        ["Boot,,,,,", "Hat,,,,,", "Tall red boot,,,,,"],
        ["A1,a,b,c,d,e", "A2,a,b,c,d,e", "A 3,a,,,,"],
        ["Shell,a,b,c,d,e", "Total,Engine oil,b,c,d,e"],
        ["Boot 1,5", "Tall boot 2,5"],
        ["Shell,1.50,,,,", "Esso,1.60,,,,", "Total,1.62,,,,"],
        ["A1,Rum,20,,,", "A2,Port,30,,,", "SUM,Gin,25,,,"],
        ["A1,Boot,5,1,d,e", "A2,Hat,5,1,d,e", "Gift card,,5,,,"],
        ["A1,Boot,5,1,d,e", "A2,Hat,5,1,d,e", "*A3,Cap,,,,", "Z: 4,Cap,5,,,"],
    ],
)
def test_sparse_items_are_no_footers(rows):
    body = "SKU,B,C,D,E,F\n" + "\n".join(rows) + "\n"
    assert read(body, fields="{sku: {}}") == [(row.split(",")[0],) for row in rows]

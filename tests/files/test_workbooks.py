"""Excel and OpenDocument workbooks."""

import io
from datetime import date, datetime, timedelta
from zipfile import ZipFile

import pytest
import xlwt

from scrapegate.errors import UnreadablePage
from tests.files.samples import HEADER, read, results, workbook, zipped

PRICES = [HEADER, [12345, "Boot", 0.1 + 0.2, 3], [4006381333931, "Hat", 1.299, 1000]]
ROWS = [("12345", "Boot", "0.3", "3"), ("4006381333931", "Hat", "1.299", "1000")]


def xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Prices")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def ods(rows):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    table = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = f'<office:document-content><table:table table:name="A">{table}</table:table></office:document-content>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


@pytest.mark.parametrize("locale", ["", "locale: de_DE", "locale: en_GB"])
@pytest.mark.parametrize(
    "save",
    [lambda rows: workbook(Prices=rows), xls, ods],
    ids=["xlsx", "xls", "ods"],
)
def test_numbers_are_exact_in_any_locale(save, locale):
    assert read(save([["Price list"], *PRICES]), more=locale) == ROWS


def test_dates_booleans_and_durations():
    rows = [
        ["SKU", "Day", "At", "Sold", "Takes", 2026],
        ["A", date(2026, 3, 4), datetime.fromisoformat("2026-03-04T05:06:07"), True, timedelta(hours=30), 1],
        ["B", date(2026, 4, 3), datetime.fromisoformat("2026-03-05T00:00:00"), False, None, True],
    ]
    fields = (
        "{day: {type: date, date_format: '%m/%d/%Y'}, at: {type: datetime}, sold: {type: boolean}, "
        "takes: {type: duration}, '2026': {}}"
    )
    first, second = results(workbook(A=rows), fields=fields)
    assert [each.value for each in first.values()] == [*rows[1][1:5], "1"]
    assert [each.value for each in second.values()] == [*rows[2][1:5], "true"]


def test_error_cells_and_formulas_with_no_result():
    body = workbook(A=[HEADER, ["A", "#REF!", "=1+1", "#N/A"], ["B", "Hat", 2, "=C3"]])
    assert read(body) == [("A", "malformed", "malformed", "missing"), ("B", "Hat", "2", "malformed")]
    assert len(read(workbook(A=[*PRICES, ["Total", None, "=SUM(C2:C3)"]]))) == 2
    assert "its result was not saved" in results(body)[0]["unit_price"].note


@pytest.mark.parametrize(("saved", "values"), [((0, 0), ["malformed"] * 2), ((0, 4), ["0", "4"])])
def test_formulas_that_are_all_zero_were_never_calculated(saved, values):
    package = ZipFile(io.BytesIO(workbook(A=[HEADER, ["A", "Hat", 2, "=1"], ["B", "Hat", 2, "=2"]])))
    members = {name: package.read(name) for name in package.namelist()}
    for result in saved:
        sheet = "xl/worksheets/sheet1.xml"
        members[sheet] = members[sheet].replace(b"<v></v>", b"<v>%d</v>" % result, 1)
    assert [row[3] for row in read(zipped(members))] == values


def test_every_visible_sheet_with_the_header_is_read_unless_one_is_chosen():
    def hide(book):
        book["Old"].sheet_state = "hidden"

    body = workbook(
        hide, About=[["Hello"]], Empty=[], Boots=PRICES[:2], Old=[HEADER, ["X"]], Hats=PRICES[::2]
    )
    assert read(body) == ROWS
    assert results(body)[1]["stock"].element == "sheet Hats, row 2, column D"
    assert read(body, items="{table: SKU, sheet: hats}") == ROWS[1:]
    assert read(body, items="{table: SKU, sheet: Old}")[0][0] == "X"
    with pytest.raises(UnreadablePage, match=r"no sheet 'Bags'\. It has: About, Empty"):
        read(body, items="{table: SKU, sheet: Bags}")


def test_merged_cells():
    def merge(book):
        for cells in ("B1:E1", "B2:B3", "C2:C3", "D2:E2", "B4:E4", "C5:C6"):
            book["A"].merge_cells(cells)

    rows = [
        ["Prices"],
        ["SKU", "Brand", "Price"],
        [None, None, "Net", "Gross"],
        ["Boots"],
        ["A", "Acme", 1, 2],
    ]
    body = workbook(merge, A=[[None, *row] for row in [*rows, ["B", None, 3, 4], ["Total", None, 4, 6]]])
    assert read(body, fields="{sku: {}, brand: {}, price_net: {}, gross: {}}") == [
        ("A", "Acme", "1", "2"),
        ("B", "Acme", "3", "4"),
    ]
    assert [row["brand"].element for row in results(body, fields="{brand: {}}")] == [
        "sheet A, row 5, column C",
        "sheet A, row 6, column C",
    ]


def endless_duration(book):
    book["A"]["D2"], book["A"]["D2"].number_format = 1e13, "[h]:mm"


def stray_cell(book):
    book["A"]["XFD1048576"] = 1


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (workbook(A=PRICES)[:-300], "damaged or cut off"),
        (xls(PRICES)[:1500], "damaged or cut off"),
        # A number's record becomes one of another kind that is too short, which makes calamine panic.
        (xls(PRICES).replace(b"\x7e\x02\x0a\x00", b"\xe5\x00\x01\x00"), "damaged"),
        (workbook(endless_duration, A=PRICES), "damaged"),
        (xls(PRICES)[:512] + "EncryptedPackage".encode("utf-16-le"), "protected by a password"),
        (workbook(stray_cell, A=PRICES), "over the limit of 50,000,000 cells"),
        (workbook(A=PRICES[1:]), "no visible sheet has the header 'SKU'"),
    ],
    ids=["cut_xlsx", "cut_xls", "panic", "overflow", "encrypted", "sparse", "no_header"],
)
def test_a_workbook_that_cannot_be_read_says_why(body, problem):
    with pytest.raises(UnreadablePage, match=problem):
        read(body)

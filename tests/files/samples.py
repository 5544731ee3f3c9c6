"""One small table, the source that reads it, and ways to save it."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import yaml

from scrapegate import extract_items
from scrapegate.source.definition import Source

FIELDS = "{sku: {type: text}, name: {type: text}, unit_price: {type: money, currency: EUR}, stock: {type: integer}}"
CSV = 'SKU,Name,Unit price,Stock\n00123,Café crème,24.50,3\nB2,"Boot, tall",1299.00,0\nB3,Hat,9.99,\n'
ROWS = [
    ("00123", "Café crème", "24.50", "3"),
    ("B2", "Boot, tall", "1299.00", "0"),
    ("B3", "Hat", "9.99", "missing"),
]
HEADER = ["SKU", "Name", "Unit price", "Stock"]


def source(fields=FIELDS, items="{table: SKU}", more=""):
    text = f"listing: {{url: 'https://shop.example/a', items: {items}}}\nfields: {fields}\n{more}"
    return Source.model_validate(yaml.safe_load(text))


def results(body, content_type="", **settings):
    body = body.encode() if isinstance(body, str) else body
    return extract_items(source(**settings), body, "https://shop.example/a", content_type=content_type)


def read(body, content_type="", **settings):
    """Each row's values, with the status in place of a value that was not found."""
    rows = results(body, content_type, **settings)
    return [tuple(each.text or each.status.value for each in row.values()) for row in rows]


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def zipped(members):
    with ZipFile(saved := io.BytesIO(), "w", ZIP_DEFLATED) as package:
        for name, body in members.items():
            package.writestr(name, body)
    return saved.getvalue()

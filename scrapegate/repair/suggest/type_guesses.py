"""Which types a field may be of, by its name and by how its values are written."""

import re

from scrapegate.repair.suggest.naming import words_of
from scrapegate.values.currencies import beginning, ending
from scrapegate.values.numerals import NUMBER, plain_digits, readings
from scrapegate.values.quantities import unit_at_start

_MEANINGS = {
    word: meaning
    for meaning, words in {
        "id": "id uid guid uuid sku upc ean gtin isbn issn mpn asin vin doi barcode code ref reference slug handle "
        "key identifier symbol ticker appid objectid artikelnummer código codigo référence артикул код",
        "label": "zip zipcode postcode postal plz fips phone telephone tel fax mobile version year",
        "name": "name title headline nom nombre nome naam titel titre título titulo bezeichnung название "
        "наименование 名称 名前 商品名",
        "price": "price prices cost fee fare salary rent msrp rrp precio preis prix prezzo preço preco prijs pris "
        "cena цена 价格 価格",
        "count": "count quantity qty stock inventory reviews votes views population cases rank position index",
        "measure": "lat latitude lon lng longitude rating score stars rate ratio percent percentage pct average avg "
        "mean weight height width length depth size area distance amount value temperature bathrooms baths",
        "duration": "duration runtime",
        "moment": "date time timestamp datetime at published updated created modified posted expires datum fecha",
        "link": "url link href uri permalink src image thumbnail",
    }.items()
    for word in words.split()
}
_BARE_NUMBER = re.compile(rf"[-+]?{NUMBER.pattern}")
# A leading zero or plus, or more digits than a spreadsheet keeps.
_CODE = re.compile(r"0\d.*|\+\d[\d ]{6,}|\d{16,}")
_DATE = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\ )?
        (?:\d{4}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/]\d\d?[-/]\d\d(?:\d\d)? | \d\d?\.\ ?\d\d?\.\ ?\d{4} | \d{4}[年년].{4,9}
          | \d\d?\S{0,2}[ -](?:de\ )?[^\W\d]+\.?,?[ -](?:de\ )?\d{4} | [^\W\d]+\.?\ \d\d?\w{0,2},?\ \d{4})
        (?:\D{1,5}\d\d?:\d\d.{0,24})?""",
    re.IGNORECASE | re.VERBOSE,
)
_TYPES_BY_FORM = {
    "url": re.compile(r"(?:https?:)?//\S+"),
    "boolean": re.compile(r"true|false|[Yy]es|[Nn]o|True|False|TRUE|FALSE|YES|[✓✔✗✘]"),
    "duration": re.compile(
        r"P[\dT][\dTDHMS.]*[DHMS]|(?i:(?:\d+ ?(?:h|hrs?|hours?|mins?|minutes?|secs?|seconds?) ?)+(?:\d+ ?m?)?)"
    ),
}


def meaning_of(name: str) -> str:
    """What a field's name says that it holds, such as `price` or `id`. The last word that says anything decides."""
    words = words_of(name)
    if words[:2] in (["number", "of"], ["no", "of"]) or words[:1] == ["num"]:
        return "count"
    if words[-1:] in (["number"], ["no"], ["nr"]):
        return "id"
    meanings = [_MEANINGS[word] for word in words if word in _MEANINGS]
    if "price" in meanings and words[-1] in ("amount", "value", "year"):
        return "price"
    return meanings[-1] if meanings else ""


def type_by_form(meaning: str, text: str, locale: str | None = None) -> str:
    """The type that reads the whole of a cleaned text, and so loses nothing of it. It may still fail to parse."""
    text = plain_digits(text)
    if form := next((kind for kind, form in _TYPES_BY_FORM.items() if form.fullmatch(text)), None):
        return "text" if meaning in ("id", "name") and form != "url" else form
    if meaning == "link" and re.fullmatch(r"\.{0,2}/\S*", text):
        return "url"
    if meaning in ("id", "label", "name") or len(text) > 60:
        return "text"
    if _DATE.fullmatch(text) or (meaning == "moment" and re.search(r"\D\d{4}\b|^(?:19|20)\d{6}$", text)):
        return "datetime" if re.search(r"\d:\d\d", text) else "date"
    if meaning == "duration" and re.fullmatch(r"\d+:\d\d:\d\d", text):
        return "duration"
    if bare := _BARE_NUMBER.fullmatch(text):
        if _CODE.fullmatch(text) or not readings(bare[1]):
            return "text"
        if meaning == "price":
            return "money"
        return "integer" if re.fullmatch(r"[-+]?\d+", text) and meaning != "measure" else "decimal"
    return _type_with_unit(meaning, text, locale)


def _type_with_unit(meaning: str, text: str, locale: str | None) -> str:
    before, *rest = (part.strip(" -") for part in NUMBER.split(text))
    if not rest:
        return "text"
    after = rest[-1].lstrip(",.–- ")
    (leading, before), (trailing, beyond) = ending(before, locale), beginning(after, locale)
    is_alone = len(rest) == 2 and not before
    if (leading or trailing or text.endswith(",-")) and ((is_alone and not beyond) or meaning == "price"):
        return "money"
    return "quantity" if is_alone and " " not in after and unit_at_start(after, locale) else "text"

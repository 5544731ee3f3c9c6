"""Chooses the locale in which a site's amounts can be read. A page's `lang` is often only its theme's default."""

import re
from collections import Counter

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.fields.sampling import Sample
from scrapegate.drafting.fields.shown_prices import amounts
from scrapegate.values.locales import find_locale, locale_of
from scrapegate.values.numerals import THOUSANDS_LIKE, marks_of


def find_locale_of(sample: Sample) -> Draft:
    pages = dict.fromkeys(scope.document for scope in sample.scopes)
    langs = (page.locale or "".join(page.select('[property="og:locale"]::attr(content)')) for page in pages)
    stated = Counter(map(str, filter(None, map(locale_of, langs))))
    lang = max(stated, key=stated.__getitem__, default="")
    language = lang.partition("_")[0]
    shown = [each for scope in sample.scopes for each in amounts(scope, sample) if each.rank]
    # `1.799` alone may be the price of fuel or of a sofa.
    if all(THOUSANDS_LIKE.search(each.text) and "," not in each.text for each in shown):
        shown = [each for each in shown if re.search(r"\.\d\d0", each.text)]
    marks = Counter(mark for each in shown for mark in re.findall(r"\d([.,])\d\d(?![\d.,])", each.text))

    def fit(name: str) -> tuple[int, bool, int]:
        written = marks_of(name)
        read = sum(each.number(name) is not None for each in shown)
        return read, name.partition("_")[0] == language, marks[written.decimal] if written else 0

    # The first of those that fit equally well is taken. `en_DE` is English with a decimal comma.
    names = [lang, language, f"{language}_DE", f"{language}_ES", *(("en", "de") if shown else ())]
    known = [name for name in names if str(find_locale(name)) == name]
    if not (best := max(known, key=fit, default=None)):
        return Draft()
    if best == lang:
        return Draft({"locale": best}, {("locale",): "the pages' own language"})
    example = next((each for each in shown if each.number(lang or None) is None), shown[0]).text
    doubt = f"The pages say that they are in {lang}" if lang else "The pages name no language"
    return Draft(
        {"locale": best},
        {("locale",): "fits the way that prices are written"},
        [
            f"{doubt}, and write prices like {example}. The locale {best} reads those; check its dates and currency."
        ],
    )

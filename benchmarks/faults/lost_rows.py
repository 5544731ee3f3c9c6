"""Faults that lose rows, or serve another page in place of the right one."""

import re

from benchmarks.faults import markup
from benchmarks.faults.catalogue import catalogue
from benchmarks.faults.scenario import HTML, collector
from tests.server import Reply

SCENARIOS = []
fault = collector(SCENARIOS, harmful=True)

CHALLENGE = (
    "<html><head><title>Just a moment...</title></head><body><h1>Checking your browser</h1>"
    "<p>Enable JavaScript and cookies to continue</p></body></html>"
)


def serve(shop, share, answer):
    shop.details = {item.sku: answer for item in shop.some(share)}


@fault()
def page_one_again(shop):
    """Every page number serves page one"""
    shop.served_page = lambda asked: 1


@fault(*HTML)
def next_link_lost(shop):
    """The next link loses its `rel`"""
    shop.replace_text('rel="next"', "")


@fault()
def capped(shop):
    """The last seventh of the results is cut off"""
    shop.listed = shop.truth[: len(shop.truth) * 6 // 7]


@fault()
def capped_total(shop):
    """Results stop at 40, and so does the stated total"""
    shop.listed, shop.total = shop.truth[:40], 40


@fault(needs_total=True)
def few_unlisted(shop):
    """8% of the items are left off the listing"""
    shop.listed = shop.some(0.92)


@fault()
def fifth_unlisted(shop):
    """20% of the items are left off the listing"""
    shop.listed = shop.some(0.8)


@fault()
def overlapping_pages(shop):
    """The second page has 8 items of the first in place of its own"""
    whole = shop.truth
    shop.listed = whole[:24] + whole[24:40] + whole[:8] + whole[48:]


@fault()
def emptied(shop):
    """The search index is empty, and says 0 results"""
    shop.listed, shop.total = [], 0


@fault(*HTML)
def script_shell(shop):
    """The listing becomes an empty shell for a script"""
    shop.listings[1] = markup.frame('<div id="app"></div>')


@fault()
def listing_gone(shop):
    """The last listing page is 404"""
    shop.listings[3] = Reply("Not found", 404)


@fault(refuses=True)
def listing_challenged(shop):
    """The second listing page is a challenge, with status 200"""
    shop.listings[2] = CHALLENGE


@fault("api")
def api_errors(shop):
    """The API answers page two with `errors` and status 200"""
    shop.listings[2] = {"errors": [{"message": "upstream timeout"}], "items": [], "next": None}


@fault()
def other_category(shop):
    """The listing shows another category's items"""
    others = catalogue(shop.site.seed + 1000, "static", len(shop.truth) + 500, 1)
    shop.listed = others[500:]


@fault("pages", refuses=True)
def throttled(shop):
    """A third of the pages answer 429, however often they are asked"""
    serve(shop, 0.33, Reply("Slow down", 429, {"Retry-After": 0}))


@fault("pages", refuses=True)
def forbidden(shop):
    """A fifth of the pages answer 403"""
    serve(shop, 0.2, Reply("Forbidden", 403))


@fault("pages", refuses=True)
def challenged(shop):
    """15% of the pages are a challenge, with status 200"""
    serve(shop, 0.15, CHALLENGE)


@fault("pages", refuses=True)
def login_wall(shop):
    """30% of the pages are a login form"""
    form = '<h1>Sign in</h1><form><input name="email"><input type="password"></form>'
    serve(shop, 0.3, markup.frame(form))


@fault("pages")
def soft_404(shop):
    """10% of the pages say "not found", with status 200"""
    serve(shop, 0.1, markup.frame("<h1>Sorry, we could not find that</h1>"))


@fault("pages")
def false_404(shop):
    """10% of the listed pages are 404"""
    serve(shop, 0.1, Reply("Not found", 404))


@fault("pages")
def losses_add_up(shop):
    """Three pages are 404, and three more have no price"""
    chosen = shop.some(6)
    shop.details = {item.sku: Reply("Not found", 404) for item in chosen[:3]}
    shop.details |= {item.sku: lambda body: re.sub("price", "cost", body) for item in chosen[3:]}


@fault("pages", needs_total=True)
def unlisted_and_lost(shop):
    """Three items are left off the listing, and three pages are 404"""
    shop.listed = shop.some(len(shop.truth) - 3)
    shop.details = {item.sku: Reply("Not found", 404) for item in shop.listed[:3]}


@fault("pages")
def one_page_for_many(shop):
    """A cache serves one product's page for 12% of the links"""
    serve(shop, 0.12, markup.detail(shop.truth[0], shop.truth[0]))


@fault("pages")
def half_pages(shop):
    """A fifth of the pages end before their facts"""
    serve(shop, 0.2, lambda body: body.partition("<dl")[0])


@fault("pages")
def second_template_on_few(shop):
    """Three pages use a second template, with the price of a pack"""
    shop.details = {item.sku: markup.marketplace_detail(item) for item in shop.some(3)}


@fault("pages")
def second_template_on_many(shop):
    """40% of the pages use that template"""
    shop.details = {item.sku: markup.marketplace_detail(item) for item in shop.some(0.4)}


@fault(paces=("busy",))
def frozen(shop):
    """A cache serves yesterday's site"""
    shop.listed = catalogue(shop.site.seed, shop.site.pace, shop.site.size, shop.day - 1)
    shop.total = len(shop.listed)


@fault(paces=("busy",))
def old_snapshot(shop):
    """The site is restored from a copy that is seven days old"""
    shop.listed = catalogue(shop.site.seed, shop.site.pace, shop.site.size, shop.day - 7)
    shop.total = len(shop.listed)

"""The loopback shop with a menu, and a source that discovers its tiles there."""

from tests.pipeline.harness import SOURCE, Shop


def discovering(links="nav a", more=""):
    tiles = "  boots: {category: boots}\n  hats: {category: hats}\n"
    text = SOURCE.replace(tiles, f'  discover: {{url: "URL/", links: {links}{more}}}\n')
    return text.replace('"URL/c/{category}"', '"{url}"')


def menu(*links, tag="nav"):
    return f"<{tag}>{''.join(f'<a href={link!r}>x</a>' for link in links)}</{tag}>"


class MenuShop(Shop):
    """Any path that ends in a category's name lists it. The home page links to `/c/boots` and `/c/hats`."""

    def __init__(self):
        super().__init__(size=2)
        self.stock["socks"] = {"S1": ("socks 1", "4.50")}
        self.link("/c/boots", "/c/hats")

    def link(self, *links):
        self.pages["/"] = menu(*links)

    def __call__(self, hit):
        if hit.path in self.pages or hit.path.startswith("/p/"):
            return super().__call__(hit)
        name = hit.path.rstrip("/").rpartition("/")[2]
        return (
            menu(*(f"/p/{name}/{sku}" for sku in self.stock[name]), tag="main")
            if name in self.stock
            else None
        )

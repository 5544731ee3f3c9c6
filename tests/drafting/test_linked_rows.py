"""`scrapegate new` on a table whose rows link to pages, and then a run of its file."""

import pytest

PRICES = {"Mug": "12.50", "Jug": "15.50", "Pan": "18.00"}
KILNS = {"Mug": 4, "Jug": 7, "Pan": 9}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "options", "is_read"),
    [(["Kiln"], [], False), (["Kiln", "Glaze"], [], True), (["Kiln"], ["--example", "kiln=K7x"], True)],
)
def test_the_pages_are_read_if_they_add_enough(world, labels, options, is_read):
    rows = "".join(f"<tr><td><a href=/p/{name}>{name}</a><td>£{price}" for name, price in PRICES.items())
    pages = {"/list": f"<html lang=en><table><tr><th>Name<th>Price{rows}</table>"}
    for name, price in PRICES.items():
        facts = "".join(f"<dt>{label}<dd>{label[0]}{KILNS[name]}x" for label in labels)
        pages[f"/p/{name}"] = f"<html lang=en><h1>{name}</h1><p class=price>£{price}</p><dl>{facts}</dl>"
    world.server.handler = lambda hit: pages.get(hit.path)
    world.path.unlink()
    world.cli("new", "shop", f"{world.server.url}/list", "--requests-per-minute", 60000, *options)
    world.run(1)
    published = {row["name"]: (row["price"], row.get("kiln")) for row in world.cli("export", "shop").json}
    assert published == {
        name: (price, f"K{KILNS[name]}x" if is_read else None) for name, price in PRICES.items()
    }

"""Gives a world's source a file of rows, as `run --rows` does, but without Dagster."""

import json

from scrapegate.pipeline_assets.cli.rows import given_rows
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, run_stages

FED = """\
schedule: "0 3 * * *"
start_date: 2026-11-01
locale: en_GB
key: sku
fields:
  sku: {type: text}
  name: {type: text}
  price: {type: money, currency: GBP, required: true}
"""


def products(count=20, **changes):
    return [
        {"sku": f"B{n}", "name": f"boots {n}", "price": f"{20 + 3 * n}.50"} | changes for n in range(count)
    ]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def give(world, number, rows, name="items.jsonl", tile=None, incomplete=""):
    """`rows` is a list of dicts or a file's bytes. The file is deleted before the run."""
    world.go_to(number)
    path = world.project.home.parent / name
    path.write_bytes(rows if isinstance(rows, bytes) else lines(rows))
    source, tile, given = given_rows(world.project, world.source, str(path), tile, incomplete)
    path.unlink()
    with SourceContext(world.project, source, world.project.store, rows=given) as work:
        (result,) = run_stages(work, [tile], [world.today], ALL_STAGES, world.today)
    if result.error:
        raise result.error
    return result


def read(world, fields, rows, name="items.jsonl", settings=""):
    """Each field's value in each row, or else its status."""
    world.write(f"{settings}\nkey: id\nfields: {{id: {{type: text}}, {fields}}}")
    table = give(world, 1, rows, name).day_rows.rows.to_pylist()
    return [
        {
            field: " ".join(filter(None, [row[f"{field}.text"], row[f"{field}.unit"]]))
            or row[f"{field}.status"]
            for field in world.source.fields
        }
        for row in table
    ]

import shutil
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import pytest

import scrapegate
from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.stages.run import REPARSE_STAGES
from scrapegate.resources.project import Project
from tests.delivery.kinds import FIELDS, FULL, publish
from tests.pipeline.harness import day


def types_of(world):
    return {name: kind for name, kind, *_ in world.sql("DESCRIBE records")}


def test_every_type_in_the_file_and_in_pandas(world):
    publish(world, [FULL, {"sku": "B", "seen": "2026-03-01T09:00:00"}])
    types = types_of(world)
    expected = {
        "name": ("VARCHAR", FULL["name"]),
        "count": ("BIGINT", 9007199254740993),
        "rating": ("DECIMAL(18,9)", Decimal("-0.000000125")),
        "price": ("DECIMAL(18,4)", Decimal("24.50")),
        "sold": ("BOOLEAN", False),
        "since": ("DATE", date(2026, 3, 1)),
        "seen": ("TIMESTAMP", datetime.fromisoformat("2026-02-28T23:30")),
        "takes": ("INTERVAL", timedelta(hours=49.5, seconds=1.5)),
    }
    frame = scrapegate.published("shop")
    for name, (kind, value) in expected.items():
        assert (types[name], types[f"{name}s_list"]) == (kind, f"{kind}[]")
        assert world.sql(f"SELECT {name}, {name}s_list FROM records WHERE sku = 'A'") == [(value, [value])]
        assert frame[name][0] == frame[f"{name}s_list"][0][0] == value
    assert [str(frame[name].dtype) for name in ("count", "sold", "takes")] == [
        "Int64",
        "boolean",
        "timedelta64[us]",
    ]
    assert frame["count"].isna().tolist() == [False, True]
    assert world.sql("SELECT hour(seen), seen_zone FROM records WHERE sku = 'B'") == [(9, "unknown")]


@pytest.mark.parametrize(
    ("numbers", "kind"),
    [
        (["12345678901234567890.5", "0.125"], "DECIMAL(38,4)"),
        (["0.123456789012345678901234567", "1"], "DECIMAL(38,27)"),
        (["12345678901234567890123", "0.12345678901234567891"], "VARCHAR"),
    ],
)
def test_no_decimal_is_rounded(world, numbers, kind):
    publish(world, [{"sku": each, "rating": each} for each in numbers], {"sku": "text", "rating": "decimal"})
    assert types_of(world)["rating"] == kind
    assert [Decimal(value) for (value,) in world.sql("SELECT rating FROM records")] == list(
        map(Decimal, numbers)
    )


def test_a_duration_is_exact_to_the_microsecond_however_long(world):
    texts = ["PT0.0000019S", "PT2000000H0.999999S"]
    publish(world, [{"sku": each, "takes": each} for each in texts], {"sku": "text", "takes": "duration"})
    assert world.sql("SELECT epoch_us(takes) FROM records") == [(1,), (7_200_000_000_999_999,)]


def test_field_names_stay_names(world):
    names = ['x"); DROP TABLE records; --', "select", "prix €", "a b%s{0}"]
    publish(world, [{"sku": "A", "name": "v", "select": "v"}], dict.fromkeys(["sku", *names], "text"))
    refresh(world.project, world.source)
    assert scrapegate.published("shop").loc[0, names].tolist() == ["v"] * 4
    assert scrapegate.published("shop", "evidence")["field"].tolist() == ["sku", *names]


def test_the_files_evidence_is_the_stores(world):
    odd = {"name": "é" * 9_000, "count": "1,200", "rating": "soon", "price": None, "weight": ["1 kg", "2 kg"]}
    publish(world, [FULL | {"sku": f"S{n}"} for n in range(30)] + [FULL | odd, {"sku": "B"}], FIELDS)
    query = "FROM evidence ORDER BY ALL"
    from_store = world.cli("sql", "shop", query, "--json").json
    assert {"found", "missing", "malformed"} <= {each["status"] for each in from_store}
    refresh(world.project, world.source)
    assert world.cli("sql", "shop", query, "--json").json == from_store


def test_overlap_shows_each_key_once_from_its_newest_day(world):
    world.shop.stock["hats"]["B1"] = ("boots 1", "23.50")
    world.run(1)
    assert world.sql("SELECT count(*) FROM records WHERE sku = 'B1'") == [(2,)]
    world.edit("key: sku", "key: sku\noverlap: true")
    where = "SELECT _tile, (SELECT count(*) FROM records) FROM records WHERE sku = 'B1'"
    assert world.sql(where) == [("boots", 40)]
    world.go_to(2)
    world.stages([2], tiles=["hats"])
    assert world.sql(where) == [("hats", 40)]


def test_an_edit_that_reached_only_one_tile_blanks_nothing(world):
    world.run(1)
    world.edit("  name: {type: text,", "  Name: {type: integer, match: '(\\d+)',")
    world.edit("type: money", "type: text")
    world.edit("{jsonld: Product.offers.price}, ", "")
    assert types_of(world)["price"] == "DECIMAL(18,4)"
    world.accept_edit()
    assert world.stages([1], REPARSE_STAGES, ["hats"])[0].published
    assert world.sql(
        "SELECT Name, Name_status, name_old, price, price_unit FROM records WHERE sku LIKE '_2'"
    ) == [
        (None, "missing", "boots 2", "26.50", "GBP"),
        (2, "found", None, "£26.50", None),
    ]
    world.reparse(1)
    assert list(types_of(world))[:6] == ["sku", "sku_status", "Name", "Name_status", "price", "price_status"]


def test_an_integer_that_becomes_a_decimal_stays_a_number(world):
    world.edit("name: {type: text,", "name: {type: integer, match: '(\\d+)',")
    world.run(1)
    world.edit("type: integer", "type: decimal")
    world.stages([1], REPARSE_STAGES, ["hats"])
    assert world.sql("SELECT sum(name) FROM records") == [(380,)]


def test_the_manifest_shows_tiles_and_days_that_never_ran(world):
    world.stages([1], tiles=["boots"])
    assert world.sql("SELECT tile, verdict FROM manifest ORDER BY 1") == [
        ("boots", "published"),
        ("hats", "never_ran"),
    ]
    world.run(3)
    assert world.sql("SELECT tile, day FROM manifest WHERE NOT crawled ORDER BY ALL") == [
        ("boots", day(2)),
        ("hats", day(1)),
        ("hats", day(2)),
    ]


def everything(world):
    return [
        world.sql(f"FROM {name} ORDER BY ALL")
        for name in ("records", "evidence", "quarantine", "changes", "manifest")
    ]


def zeroed(data):
    return data[:20_000] + bytes(len(data) - 20_000)


@pytest.mark.parametrize("damage", [None, lambda data: b"", lambda data: data[:20_000], zeroed])
def test_a_lost_or_damaged_file_is_made_again(world, damage):
    world.run(1)
    refresh(world.project, world.source)
    world.shop.stock["boots"]["B3"] = ("boots 3", "soon")
    world.run(2)
    updated, path = everything(world), world.project.published_file("shop")
    data = path.read_bytes()
    path.unlink()
    if damage:
        path.write_bytes(damage(data))
    with pytest.raises(ScrapegateError, match="scrapegate rebuild shop"):
        scrapegate.published("shop")
    assert world.cli("rebuild", "--json").json[0]["rebuilt"]
    assert everything(world) == updated
    assert "up to date" in world.cli("rebuild", "shop").out


def test_rebuild_finds_damage_in_any_block(world):
    world.run(1)
    sound, path = everything(world), world.project.published_file("shop")
    data = bytearray(path.read_bytes())
    data[-1000] ^= 1
    path.unlink()
    path.write_bytes(data)
    assert "rebuilt" in world.cli("rebuild").out
    assert everything(world) == sound


def test_pandas_sees_each_new_file_wherever_the_project_is(world, tmp_path):
    world.run(1)
    refresh(world.project, world.source)
    with duckdb.connect(world.project.published_file("shop"), read_only=True) as notebook:
        assert set(scrapegate.published("shop")["_day"]) == {day(1)}
        world.run(2)
        refresh(world.project, world.source)
        assert set(scrapegate.published("shop")["_day"]) == {day(2)}
        assert notebook.execute("SELECT max(_day) FROM records").fetchall() == [(day(1),)]
    moved = shutil.move(world.project.home, tmp_path / "it's moved [1]*")
    assert len(scrapegate.published("shop", home=moved)) == 40
    shutil.rmtree(moved / "published")
    refresh(Project(moved), Project(moved).source("shop"))
    assert len(scrapegate.published("shop", home=moved)) == 40
    assert "_batch" not in scrapegate.published("shop", "manifest", home=moved)


def test_pandas_refuses_to_pass_off_nothing_as_a_table(world):
    world.shop.pages = {"/c/boots": None, "/c/hats": None}
    world.run(1)
    refresh(world.project, world.source)
    with pytest.raises(ScrapegateError, match="No tile of shop is published yet"):
        scrapegate.published("shop")
    with pytest.raises(ScrapegateError, match="It has: shop"):
        scrapegate.published("shpo")
    with pytest.raises(ScrapegateError, match="The tables are"):
        scrapegate.published("shop", "rows")

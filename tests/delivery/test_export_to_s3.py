import hashlib
import json
import os

import obstore
import pytest

from scrapegate.resources.published.export_file import S3File, write_export_file
from scrapegate.resources.store.s3 import open_bucket
from tests.cluster.services import BUCKET, s3_server


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as environment:
        yield {name: value for name, value in environment.items() if name.startswith("AWS_")}


@pytest.fixture(autouse=True)
def no_aws_settings(monkeypatch):
    for name in [each for each in os.environ if each.startswith("AWS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def bucket(moto, monkeypatch):
    for name, value in moto.items():
        monkeypatch.setenv(name, value)
    return open_bucket(f"s3://{BUCKET}", moto)


def read(bucket, key):
    """The object and its manifest, which must describe it."""
    data, manifest = (bytes(obstore.get(bucket, each).bytes()) for each in (key, f"{key}.manifest.json"))
    assert json.loads(manifest)["sha256"] == hashlib.sha256(data).hexdigest()
    return data, json.loads(manifest)


@pytest.mark.slow
def test_every_format_arrives_with_its_manifest(world, bucket, tmp_path):
    world.run(1, 2)
    for name in ("a b+é.jsonl", "a.csv", "a.parquet"):
        ended = world.cli("export", "shop", "-o", f"s3://{BUCKET}/feeds/{name}", "--json")
        assert (ended.status, ended.json[0]["file"]) == (0, f"s3://{BUCKET}/feeds/{name}")
        world.cli("export", "shop", "-o", tmp_path / name)
        assert read(bucket, f"feeds/{name}")[0] == (tmp_path / name).read_bytes()
    world.cli("export", "shop", "--format", "warc", "-o", f"s3://{BUCKET}")
    assert read(bucket, "shop.warc.gz")[1]["table"] == "raw_pages"
    world.cli("export", "shop", "--table", "history", "-o", f"s3://{BUCKET}/past/")
    assert read(bucket, "past/shop-history.jsonl")[1]["rows"] == 80


@pytest.mark.slow
def test_a_large_file_goes_in_parts_and_a_failure_leaves_the_earlier_one(bucket):
    file, data = S3File.at(f"s3://{BUCKET}/large.csv"), os.urandom(17 << 20)
    write_export_file(file, lambda out: out.write(data), {})
    assert obstore.head(bucket, "large.csv")["e_tag"].endswith('-3"')

    def stops_half_way(out):
        out.write(b"half")
        raise OSError("No space left")

    with pytest.raises(OSError, match="No space"):
        write_export_file(file, stops_half_way, {})
    assert read(bucket, "large.csv")[0] == data


@pytest.mark.slow
def test_a_missing_bucket_is_named(world, bucket):
    ended = world.cli("export", "shop", "-o", "s3://nowhere/a.csv")
    assert ended.status == 1
    assert "s3://nowhere/a.csv: its bucket does not exist. Create it, or correct --output." in ended.err


def test_missing_credentials_are_refused_before_any_request(world):
    ended = world.cli("export", "shop", "-o", "s3://feeds/a.csv")
    assert ended.status == 2 and "--output is on S3, and there are no credentials" in ended.err

import pytest

from tests.cluster.services import postgres_server
from tests.warehouse.harness import DuckDb, Postgres


@pytest.fixture(scope="package")
def postgres_url(tmp_path_factory):
    with postgres_server(tmp_path_factory.mktemp("postgres")) as environment:
        yield environment["DAGSTER_POSTGRES_URL"].replace("+psycopg2", "")


@pytest.fixture
def postgres(world, postgres_url, monkeypatch):
    return Postgres(world, postgres_url, monkeypatch)


@pytest.fixture
def duck(world):
    return DuckDb(world)


@pytest.fixture(params=["duck", "postgres"])
def warehouse(request):
    return request.getfixturevalue(request.param)

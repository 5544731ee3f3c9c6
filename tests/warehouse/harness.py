"""The world's source with a warehouse, which a test can read and tamper with."""

from contextlib import closing

import duckdb
import psycopg2

from scrapegate.pipeline_assets.delivery.delivering import deliver

PASSWORD = "s3cr3t-Pa55"


class Warehouse:
    def add_to_source(self):
        self.world.path.write_text(f"{self.world.path.read_text()}\ndeliver: {self.section}\n")

    def deliver(self):
        """The rows that each changed tile now has. The table must then equal `records`."""
        done = deliver(self.world.project, self.world.source)
        assert not done.error, done.error
        self.assert_equals_records()
        return done.sent.tiles

    def assert_equals_records(self, table="feeds.shop"):
        names = [row[0] for row in self.world.sql("DESCRIBE records")]
        columns = ", ".join('"' + name.replace('"', '""') + '"' for name in names)
        delivered, published = (
            f"SELECT {columns} FROM {each} ORDER BY _tile, sku" for each in (table, "records")
        )
        assert self.sql(delivered) == self.world.sql(published)
        assert sorted(self.columns()) == sorted(names)

    def columns(self):
        query = "SELECT column_name FROM information_schema.columns WHERE table_name = 'shop'"
        return [name for (name,) in self.sql(f"{query} ORDER BY ordinal_position")]

    def tables(self):
        """Apart from dlt's own."""
        query = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'feeds'"
        return {name for (name,) in self.sql(query)} - {"_dlt_loads", "_dlt_version"}

    def datasets(self):
        query = "SELECT DISTINCT table_schema FROM information_schema.tables"
        return {name for (name,) in self.sql(query)} - {"pg_catalog", "information_schema"}


class DuckDb(Warehouse):
    section = "{destination: duckdb, credentials: warehouse.duckdb, dataset: feeds}"

    def __init__(self, world):
        self.world = world
        self.add_to_source()

    def sql(self, query):
        with duckdb.connect(self.world.project.home / "warehouse.duckdb") as connection:
            return connection.execute(query).fetchall()


class Postgres(Warehouse):
    section = '{credentials: "${WAREHOUSE}", dataset: feeds}'

    def __init__(self, world, url, monkeypatch):
        self.world, self.url = world, url.replace("@", f":{PASSWORD}@")
        monkeypatch.setenv("WAREHOUSE", self.url)
        self.add_to_source()
        for name in self.datasets():
            self.sql(f"DROP SCHEMA {name} CASCADE")

    def sql(self, query):
        with closing(psycopg2.connect(self.url)) as connection, connection, connection.cursor() as cursor:
            cursor.execute(query)
            return cursor.fetchall() if cursor.description else []

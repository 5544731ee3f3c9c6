"""Tables that are made of batches, so that the published file can be updated without reading all of the store."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from scrapegate.resources.published.database import literal_list
from scrapegate.resources.published.reader import StoreReader

Input = TypeVar("Input")


# DuckDB writes into the blocks of deleted rows only after a checkpoint, which for fewer rows is not worth its time.
_ROWS_FOR_CHECKPOINT = 20_000


def delete(reader: StoreReader, *rows: str) -> None:
    """Each of `rows` is a table with a WHERE clause."""
    if sum(reader.fetch(f"DELETE FROM {each}")[0][0] for each in rows) >= _ROWS_FOR_CHECKPOINT:
        reader.fetch("CHECKPOINT")


@dataclass(frozen=True)
class BatchedTable(Generic[Input]):
    """A published table. Nothing is read until its rows are asked for."""

    # What each batch is made from, such as a stored table. A batch's name changes whenever its rows could.
    batches: Mapping[str, Input]
    # Writes the query for some of the batches. Its last column is `_batch`.
    query: Callable[[StoreReader, Sequence[Input]], str]

    def select(self, reader: StoreReader) -> str:
        """A query for all the rows, without `_batch`."""
        return f"SELECT * EXCLUDE (_batch) FROM ({self.query(reader, list(self.batches.values()))})"

    def create(self, reader: StoreReader, name: str) -> None:
        reader.fetch(f"CREATE TABLE {name} AS {self.query(reader, [])}")
        self._insert(reader, name, list(self.batches.values()))

    def update(self, reader: StoreReader, name: str, tiles: Collection[str] | None) -> None:
        """Makes the DuckDB table `name` hold these batches, reading only those that it lacks.

        Any other batch is deleted, or with `tiles` any other batch of theirs.
        """
        rows = f"{name} WHERE {'true' if tiles is None else f'tile IN {literal_list(tiles)}'}"
        present = {batch for (batch,) in reader.fetch(f"SELECT DISTINCT _batch FROM {rows}")}
        if outdated := present - self.batches.keys():
            delete(reader, f"{rows} AND _batch IN (SELECT unnest({literal_list(outdated)}))")
        self._insert(reader, name, [each for batch, each in self.batches.items() if batch not in present])

    def _insert(self, reader: StoreReader, name: str, inputs: Sequence[Input]) -> None:
        if inputs:
            reader.fetch(f"INSERT INTO {name} {self.query(reader, inputs)}")

"""Makes the Arrow arrays of a day's table. Most columns hold one value throughout, and those share their memory."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.extraction.results import FieldColumn
from scrapegate.table.rows import FIELD_PARTS


class Arrays:
    def __init__(self) -> None:
        self._uniform: dict[tuple[object, pa.DataType], pa.Array] = {}

    def repeat(self, value: object, count: int, kind: pa.DataType) -> pa.Array:
        if len(self._uniform.get((value, kind), ())) < count:
            self._uniform[value, kind] = pa.repeat(pa.scalar(value, kind), count + count // 4)
        return self._uniform[value, kind][:count]

    def of(self, values: Sequence[object], kind: pa.DataType, taken: pa.Array | None = None) -> pa.Array:
        """The `values`, or those at the indexes in `taken`."""
        if values[0] == values[-1] and values.count(values[0]) == len(values):
            return self.repeat(values[0], len(values if taken is None else taken), kind)
        array = pa.array(values, kind)
        return array if taken is None else array.take(taken)

    def parts(self, column: FieldColumn, places: pa.Array) -> Iterator[tuple[str, pa.Array]]:
        """Each part of a field's results. Where a row has a place in a file, its elements begin with that."""
        texts, form_of = self.of(column.texts, pa.string()), pa.array(column.form_of, pa.int32())
        yield "text", texts
        yield "raw", texts if column.raws == column.texts else self.of(column.raws, pa.string())
        yield "hash", self.of(column.hashes, pa.string())
        for part in FIELD_PARTS.keys() - {"text", "raw", "hash"}:
            array = self.of(values := list(map(attrgetter(part), column.forms)), FIELD_PARTS[part], form_of)
            if part == "element" and any(values) and places.null_count < len(places):
                named = self.of([each or None for each in values], pa.string(), form_of)
                array = pc.coalesce(pc.binary_join_element_wise(places, named, ", "), array)
            yield part, array

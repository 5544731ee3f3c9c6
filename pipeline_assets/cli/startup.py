"""Keeps commands that launch no run quick to start."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _NoPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is left out of this command", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Arrow and DuckDB import pandas, which takes most of a second, only to see that a value is no frame.

    Not for code that runs a user's hooks, which may need it.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)

"""Digests of the code that reads and judges, so that an upgrade counts as a change."""

import hashlib
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from scrapegate.resources.store.objects import digest

_READING_PACKAGES = tuple(
    f"scrapegate.{name}"
    for name in ("anchors", "config", "extraction", "page", "source", "sql", "values", "wording")
)
_READING_LIBRARIES = ("babel", "chompjs", "cssselect", "duckdb", "extruct", "lxml", "w3lib")


@cache
def code_version(*modules: str) -> str:
    """Changes when any Python file of these modules or packages does."""
    total = hashlib.sha256()
    for module in modules:
        spec = find_spec(module)
        assert spec and spec.origin, module
        origin = Path(spec.origin)
        for path in sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]:
            total.update(path.read_bytes())
    return total.hexdigest()


@cache
def extractor_version() -> str:
    return digest(code_version(*_READING_PACKAGES), [version(name) for name in _READING_LIBRARIES])

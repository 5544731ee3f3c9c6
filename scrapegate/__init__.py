"""The library: source files, pages read into fields, and rows into and out of a project. It imports no Dagster."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapegate.api import extract as extract
    from scrapegate.api import extract_items as extract_items
    from scrapegate.errors import ScrapegateError as ScrapegateError
    from scrapegate.errors import SourceConfigError as SourceConfigError
    from scrapegate.errors import UnreadablePage as UnreadablePage
    from scrapegate.errors import UsageError as UsageError
    from scrapegate.extraction.results import Agreement as Agreement
    from scrapegate.extraction.results import FieldResult as FieldResult
    from scrapegate.extraction.results import Status as Status
    from scrapegate.page.document import Scope as Scope
    from scrapegate.pipeline_assets.publishing import Result as Result
    from scrapegate.pipeline_assets.publishing import publish as publish
    from scrapegate.resources.model.client import ModelClient as ModelClient
    from scrapegate.resources.published.frames import published as published
    from scrapegate.source.definition import Source as Source
    from scrapegate.source.loader import load_source as load_source
else:
    # Importing any module of scrapegate runs this file. Importing these here would add a quarter of a second,
    # and pandas, to every command and worker process.
    _HOMES = {
        "Agreement": "extraction.results",
        "FieldResult": "extraction.results",
        "ModelClient": "resources.model.client",
        "Result": "pipeline_assets.publishing",
        "ScrapegateError": "errors",
        "Scope": "page.document",
        "Source": "source.definition",
        "SourceConfigError": "errors",
        "Status": "extraction.results",
        "UnreadablePage": "errors",
        "UsageError": "errors",
        "extract": "api",
        "extract_items": "api",
        "load_source": "source.loader",
        "publish": "pipeline_assets.publishing",
        "published": "resources.published.frames",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"scrapegate.{_HOMES[name]}"), name)
        return globals()[name]

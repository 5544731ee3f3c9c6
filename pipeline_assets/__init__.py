"""What people run: the stages, their Dagster definitions, the command line, the report and the demo."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapegate.pipeline_assets.defs.builder import build_definitions

__all__ = ["build_definitions"]

# Arrow's own allocator keeps what one stage has freed from the next, which costs a large tile 150 MB.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def __getattr__(name: str) -> Any:
    """Dagster takes a second to import, and most commands do without it."""
    if name in __all__:
        return getattr(import_module(f"{__name__}.defs.builder"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

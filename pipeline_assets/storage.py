"""A project's default Dagster instance, whose SQLite files stay open and are written in batches.

Users' dagster.yaml files name `Instance` in this module, so neither can be renamed without a step in `defs.instance`.
"""

from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster._core.instance import InstanceRef
from dagster._serdes import ConfigurableClassData

from scrapegate.pipeline_assets.defs.pooled_storage import PooledStorage


class Instance(dg.DagsterInstance):
    """Chosen in `dagster.yaml`, which then needs no absolute path and can move with the project."""

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, ConfigurableClassData | None]:
        defaults = InstanceRef.config_defaults(base_dir)
        assert defaults["storage"]
        storage = ConfigurableClassData(
            PooledStorage.__module__, PooledStorage.__name__, defaults["storage"].config_yaml
        )
        return {**defaults, "storage": storage}

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

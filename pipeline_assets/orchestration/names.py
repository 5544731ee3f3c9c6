"""What a source's definitions are called in Dagster."""

import re

import dagster as dg

from pipeline_assets.stages.run import Stage

# On the runs that were sent to a cluster's workers.
CELERY_TASK_TAG = "dagster-celery/task_id"


def identifier(source: str) -> str:
    """Dagster's names have no hyphens. Two underscores keep `a-b` apart from `a_b`."""
    return re.sub(r"[^A-Za-z0-9_]", "__", source)


def asset_key(source: str, stage: Stage) -> dg.AssetKey:
    return dg.AssetKey([identifier(source), stage.value])


def job_name(source: str, purpose: str) -> str:
    return f"{identifier(source)}_{purpose}"

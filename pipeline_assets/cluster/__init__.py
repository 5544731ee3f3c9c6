"""Runs on Celery workers. Only a cluster's `dagster.yaml` and `scrapegate worker` load this package."""

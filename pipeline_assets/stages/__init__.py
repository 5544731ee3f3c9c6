"""The five stages as plain functions. Nothing here imports Dagster."""

"""The Dagster code location: every source of the project in `SCRAPEGATE_HOME`, or else of the current folder."""

from pipeline_assets.orchestration.project import project_definitions
from resources.project import Project

defs = project_definitions(Project.current())

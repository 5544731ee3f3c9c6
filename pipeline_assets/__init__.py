"""What people run: the stages, their Dagster definitions, the command line, the report and the demo."""

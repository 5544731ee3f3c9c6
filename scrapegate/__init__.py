"""Source files, and pages read into fields. No Dagster and no network."""

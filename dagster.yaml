# For `dagster dev` in this checkout, with no DAGSTER_HOME. It shares the runs of `make demo`.
telemetry:
  enabled: false
nux:
  enabled: false
storage:
  sqlite:
    base_dir: scrapegate-demo/data/dagster

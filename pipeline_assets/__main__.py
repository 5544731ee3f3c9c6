"""`python -m pipeline_assets` is the `scrapegate` command."""

from pipeline_assets.cli.main import main

main()

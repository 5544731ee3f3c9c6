"""The peer for JSON: dlt's REST source, loaded into DuckDB through Parquet.

python dlt_pipeline.py URL, in a folder that keeps its state and its database.
"""

import os
import sys

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
from dlt.sources.rest_api import rest_api_source

if __name__ == "__main__":
    paginator = {"type": "page_number", "base_page": 1, "total_path": None}
    endpoint = {"path": "items", "data_selector": "items", "paginator": paginator}
    source = rest_api_source(
        {
            "client": {"base_url": sys.argv[1]},
            "resources": [{"name": "items", "endpoint": endpoint, "write_disposition": "replace"}],
        }
    )
    destination = dlt.destinations.duckdb("peer.duckdb")
    pipeline = dlt.pipeline("peer", pipelines_dir="state", destination=destination, dataset_name="feed")
    pipeline.run(source, loader_file_format="parquet")

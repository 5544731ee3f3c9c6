"""What people run: the stages, their Dagster definitions, the command line, the report and the demo."""

import os

# Arrow's own allocator keeps what one stage has freed from the next, which costs a large tile 150 MB.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

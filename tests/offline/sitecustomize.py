"""Each Python that a test starts imports this, since `conftest.py` puts this folder on `PYTHONPATH`."""

import loopback_only  # noqa: F401

import os
import signal

import pytest

from tests.cluster.services import redis_server, s3_server


@pytest.fixture(scope="module")
def shared_services(tmp_path_factory):
    """The settings for a Redis and an S3 server. Nothing of the developer's own AWS settings applies."""
    folder = tmp_path_factory.mktemp("services")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(("AWS_", "CELERY_")) or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        # So that the services are stopped when the tests are.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        with redis_server(folder) as redis, s3_server(folder) as s3:
            yield redis | s3
        signal.signal(signal.SIGTERM, before)

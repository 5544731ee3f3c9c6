"""Keeps the libraries that read the proxy variables, for alerts and S3, from using a proxy for this machine."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LOOPBACK = "localhost,127.0.0.1,127.0.0.0/8,::1"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_environment_lock = threading.RLock()


@contextmanager
def loopback_exempt_from_proxies() -> Iterator[None]:
    """If a proxy is set, adds loopback to both spellings of `NO_PROXY`, and then puts back what they were."""
    if not any(value for name, value in os.environ.items() if name.lower() in _PROXY_VARIABLES):
        yield
        return
    with _environment_lock:
        before = {name: os.environ[name] for name in ("no_proxy", "NO_PROXY") if name in os.environ}
        listed = next(filter(None, before.values()), "")
        exempt = "*" if listed == "*" else f"{listed},{_LOOPBACK}".lstrip(",")
        os.environ.update(no_proxy=exempt, NO_PROXY=exempt)
        try:
            yield
        finally:
            del os.environ["no_proxy"], os.environ["NO_PROXY"]
            os.environ.update(before)

"""Keeps the libraries that read the proxy variables, for alerts and S3, from using a proxy for this machine."""

import os

_LOOPBACK = "localhost,127.0.0.1,127.0.0.0/8,::1"


def exempt_loopback_from_proxies() -> None:
    """Adds loopback to `NO_PROXY`, in both of its spellings, if a proxy is set."""
    variables = {name.lower() for name, value in os.environ.items() if value}
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if variables & {"http_proxy", "https_proxy", "all_proxy"} and listed != "*" and _LOOPBACK not in listed:
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{listed},{_LOOPBACK}".lstrip(",")

"""The settings of an S3 store, checked before anything is sent."""

import re
from collections.abc import Mapping
from datetime import timedelta

from obstore.store import S3Store

from scrapegate.errors import UsageError
from scrapegate.resources.loopback import loopback_exempt_from_proxies

_LOCATION = re.compile(r"s3://[A-Za-z0-9][\w.-]*(/[^?#]*)?")
# With none of these, the client would spend minutes looking for a cloud's metadata service.
_CREDENTIALS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
    "AWS_SKIP_SIGNATURE",
)
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
# Shorter than a lock's lease, so that a write is not tried again once another process may hold the lock.
_RETRY_TIME = timedelta(seconds=10)


def check_settings(location: str, environment: Mapping[str, str], setting: str = "SCRAPEGATE_STORE") -> None:
    """No message repeats a setting, since a wrong one may hold a secret."""
    if not _LOCATION.fullmatch(location):
        raise UsageError(
            f"{setting} must be a folder, or a URL like s3://bucket/prefix. "
            "The server goes in AWS_ENDPOINT_URL, and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    if not any(environment.get(name) for name in _CREDENTIALS):
        raise UsageError(
            f"{setting} is on S3, and there are no credentials. Set AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or AWS_METADATA_ENDPOINT to use the role of an EC2 instance."
        )
    if bool(environment.get("AWS_ACCESS_KEY_ID")) != bool(environment.get("AWS_SECRET_ACCESS_KEY")):
        raise UsageError("Only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both.")
    for name in _ENDPOINTS:
        if name in environment and not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", environment[name]):
            raise UsageError(f"{name} is no server's URL. Write it like https://s3.example:9000.")


def describe_error(error: Exception, setting: str = "SCRAPEGATE_STORE") -> str:
    cause = str(error).split("\n\nDebug source")[0]
    return (
        f"its bucket does not exist. Create it, or correct {setting}." if "NoSuchBucket" in cause else cause
    )


@loopback_exempt_from_proxies()
def open_bucket(location: str, environment: Mapping[str, str]) -> S3Store:
    check_settings(location, environment)
    plain = any(environment.get(name, "").startswith("http://") for name in _ENDPOINTS)
    return S3Store.from_url(
        location,
        client_options={"allow_http": True} if plain else None,
        retry_config={"retry_timeout": _RETRY_TIME},
    )

"""A warehouse's credentials, filled in from the environment, and kept out of error messages."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from scrapegate.config.credentials import SECRET
from scrapegate.config.environment import filled_url
from scrapegate.errors import UsageError
from scrapegate.source.deliver import Deliver

Credentials = str | dict[str, str | int]

# An error may name these, and is of little use without them.
_NO_SECRETS = (
    "host",
    "port",
    "database",
    "dbname",
    "username",
    "user",
    "project_id",
    "warehouse",
    "role",
    "sslmode",
)


def credentials_of(deliver: Deliver, home: Path) -> Credentials:
    """A DuckDB file's path counts from the project's folder `home`, and its own folder is created."""
    written = deliver.credentials
    for name in SECRET.findall(str(written)):
        if not os.environ.get(name, "").strip():
            raise UsageError(f"The environment variable {name} is not set. Set it where scrapegate runs.")
    if isinstance(written, dict):
        return {
            name: SECRET.sub(lambda found: os.environ[found[1]], each) if isinstance(each, str) else each
            for name, each in written.items()
        }
    url = filled_url(written)
    if deliver.destination == "duckdb":
        file = home / Path(url.removeprefix("duckdb:///")).expanduser()
        if file.stem.lower() == deliver.dataset.lower():
            raise UsageError(
                "DuckDB cannot tell a file from a schema of the same name. Set another `dataset`."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        return str(file)
    return url


def masked(text: str, credentials: Credentials) -> str:
    """`text` without passwords and tokens, even those of a URL that a driver has cut up in the wrong places."""
    secrets = {each for secret in _secrets(credentials) for each in (secret, unquote(secret)) if each}
    for secret in sorted(secrets, key=len, reverse=True):
        # A short one may well be part of an ordinary word.
        pattern = re.escape(secret) if len(secret) > 7 else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
        text = re.sub(pattern, "***", text)
    return text


def _secrets(credentials: Credentials) -> Iterator[str]:
    if isinstance(credentials, dict):
        yield from (str(each) for name, each in credentials.items() if name not in _NO_SECRETS)
        return
    if password := re.search(r":(?!//)(.*)@", credentials, re.DOTALL):
        yield from (password[1], *re.split(r"[@/:?#&]", password[1]))
    yield from (
        each for name, each in re.findall(r"(\w+)=([^&;\s]+)", credentials) if name not in _NO_SECRETS
    )

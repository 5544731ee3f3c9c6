"""One request to an OpenAI-compatible endpoint. It shares nothing with the requests to the site."""

import asyncio
import os
from typing import Any, NamedTuple
from urllib.request import getproxies_environment

import aiohttp
import msgspec
from msgspec import Struct
from yarl import URL

from scrapegate.config.credentials import SECRET
from scrapegate.config.secrets import Secret, SecretSet
from scrapegate.resources.http.connections import tls_context
from scrapegate.resources.http.proxies import is_exempt
from scrapegate.resources.http.responses import RawResponse, describe_status
from scrapegate.resources.http.retries import RETRY_STATUSES, retry_after_seconds
from scrapegate.source.model_settings import ModelSettings
from scrapegate.wording import one_line, printable, truncated

_CONNECT_SECONDS = 5
_MAX_REPLY_BYTES = 2_000_000
_MAX_TOKENS = 10**9
# With these, an endpoint refuses one request, and may well take the next.
_BAD_REQUESTS = (400, 413, 422)


class CallFailed(Exception):
    """Its text gives the cause and the next step."""

    def __init__(self, reason: str, *, retry_after: float | None = None, of_page: bool = False) -> None:
        """`retry_after` is None where sending it again would not help. `of_page` is no fault of the endpoint's."""
        super().__init__(reason)
        self.retry_after, self.of_page = retry_after, of_page


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    # Mistral's reasoning models, among others, give a list of parts.
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: Any = None


class Reply(NamedTuple):
    text: str
    prompt_tokens: int
    completion_tokens: int
    # The endpoint's reason for ending the text, or for refusing to write one.
    ending: str


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        """Raises `CallFailed` if a variable that the settings name is not set."""
        self._settings, key = settings, _filled(settings.api_key or "")
        self._url = f"{_filled(settings.url).rstrip('/')}/chat/completions"
        if not (key.isascii() and key.isprintable()):
            raise CallFailed("model.api_key has a character that no key has. Copy it again.")
        self._headers = {"User-Agent": "scrapegate"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._secrets = SecretSet([Secret("api_key", key, ("Authorization",))] if key else ())
        self._key = key

    def complete(self, messages: list[dict[str, str]]) -> Reply:
        """Raises `CallFailed`. Call it in a thread that has no event loop."""
        settings = self._settings
        # Servers differ in which other parameters they refuse, as with `max_tokens` and `response_format`.
        body = {"model": settings.name, "messages": messages, "temperature": 0, "stream": False}
        body = {name: value for name, value in (body | settings.parameters).items() if value is not None}
        try:
            response, content = asyncio.run(self._post(body))
        except aiohttp.ClientConnectorError as error:
            cause = self._shown(error.os_error.strerror or type(error.os_error).__name__)
            reason = f"{settings.url} cannot be reached ({cause}). Start the endpoint, or correct model.url."
            raise CallFailed(reason, retry_after=0) from None
        except TimeoutError as error:
            if isinstance(error, aiohttp.ConnectionTimeoutError):
                raise CallFailed(f"{settings.url} takes no connection. Check it, and model.url.") from None
            raise CallFailed(
                f"{settings.url} did not answer within {settings.timeout_seconds:g} seconds. "
                "Raise model.timeout_seconds, or lower model.concurrency."
            ) from None
        except (aiohttp.ClientError, ValueError) as error:
            # Only its type is shown, since its text may quote a proxy's password.
            reason = f"The call to {settings.url} failed ({type(error).__name__}). Check it, and model.url."
            raise CallFailed(reason, retry_after=0) from None
        if response.status != 200:
            raise self._refusal(response, content)
        try:
            completion = msgspec.json.decode(content, type=_Completion)
            choice = completion.choices[0]
        except (ValueError, IndexError, RecursionError):
            said = self._shown(content.decode(errors="replace"))
            raise CallFailed(f"{settings.url} sent no chat completion ({said}). Check model.url.") from None
        written = choice.message.content or ""
        return Reply(
            self._secrets.mask(
                written if isinstance(written, str) else "".join(each.text for each in written)
            ),
            _tokens(completion.usage, "prompt_tokens"),
            _tokens(completion.usage, "completion_tokens"),
            self._shown(choice.message.refusal or f"finish_reason: {choice.finish_reason}"),
        )

    async def _post(self, body: dict[str, object]) -> tuple[aiohttp.ClientResponse, bytes]:
        url, proxies = URL(self._url), getproxies_environment()
        # A proxy could read a request that is not encrypted.
        is_direct = url.scheme != "https" or is_exempt(url.host or "", proxies.get("no", ""))
        timeout = aiohttp.ClientTimeout(self._settings.timeout_seconds, sock_connect=_CONNECT_SECONDS)
        async with aiohttp.ClientSession(headers=self._headers, timeout=timeout) as session:
            response = await session.post(
                url,
                json=body,
                allow_redirects=False,
                proxy=None if is_direct else proxies.get("https"),
                ssl=tls_context() if url.scheme == "https" else True,
            )
            content = b""
            async with response:
                while len(content) <= _MAX_REPLY_BYTES and (part := await response.content.readany()):
                    content += part
            return response, content

    def _refusal(self, response: aiohttp.ClientResponse, content: bytes) -> CallFailed:
        status, retry_after = response.status, None
        if status in RETRY_STATUSES:
            headers = {name.lower(): value for name, value in response.headers.items()}
            retry_after = retry_after_seconds(RawResponse(status, [], headers)) or 0
            step = "Check the quota, or lower model.concurrency" if status == 429 else "Check the endpoint"
        elif status in _BAD_REQUESTS:
            step = "Lower model.max_characters, or correct model.name or model.parameters"
        elif status < 400:
            step = "Redirects are not followed, so put the endpoint's own address in model.url"
        else:
            step = "Check model.api_key" if status in (401, 402, 403) else "Check model.url and model.name"
        # A refusal of a key tends to quote a part of it.
        said = "" if status in (401, 403) else self._shown(content.decode(errors="replace"))
        reason = f"{self._settings.url} answered {describe_status(status)}{said and f' ({said})'}. {step}."
        return CallFailed(reason, retry_after=retry_after, of_page=status in _BAD_REQUESTS)

    def _shown(self, text: str) -> str:
        text = text.replace(self._key, "…") if self._key else text
        return truncated(printable(one_line(self._secrets.mask(text))), 200)


def _tokens(usage: object, name: str) -> int:
    """A count that is absent or absurd is 0, and costs no answer."""
    count = usage.get(name) if isinstance(usage, dict) else None
    return int(count) if isinstance(count, int | float) and 0 < count < _MAX_TOKENS else 0


def _filled(text: str) -> str:
    for name in SECRET.findall(text):
        if not os.environ.get(name, "").strip():
            raise CallFailed(
                f"The environment variable {name}, which the `model` section names, is not set. Set it."
            )
    return SECRET.sub(lambda found: os.environ[found[1]].strip(), text)

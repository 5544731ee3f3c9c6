"""Sends plain text through Apprise, which escapes it for each service. Nothing here raises or waits for long."""

import logging
import re
import threading
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import urlsplit

from scrapegate.resources.alerts.targets import Target
from scrapegate.resources.loopback import loopback_exempt_from_proxies
from scrapegate.wording import one_line, printable

if TYPE_CHECKING:
    from apprise import NotifyBase

TIMEOUT_SECONDS = 20.0

# Chat services find mentions and labelled links even in plain text. An invisible space breaks them up.
_CHAT_MARKUP = re.compile(r"(?<![\w/])@(?=[\w&])|@(?=everyone|here)|<(?=[!@#])|\](?=\()")


class Message(NamedTuple):
    title: str
    body: str
    tone: Literal["info", "success", "warning", "failure"]


@loopback_exempt_from_proxies()
def send(messages: Mapping[Target, Message]) -> dict[Target, str]:
    """Sends the messages in parallel. Returns the reason for each one that failed."""
    failures = {target: target.problem for target in messages}
    outcomes: dict[Target, str] = {}
    waits: list[tuple[threading.Thread, float]] = []

    def attempt(target: Target, service: "NotifyBase", deadline: float) -> None:
        reason = _notify(target, service, messages[target])
        # Past the deadline, Apprise's timeout has struck, which it reports as a connection error.
        if not reason or time.monotonic() < deadline:
            outcomes[target] = reason

    for target in messages:
        if not target.problem and (service := _service(target.url)):
            seconds = max(service.request_timeout)
            failures[target], deadline = f"no answer in {seconds:g} seconds.", time.monotonic() + seconds
            # Daemon threads, unlike Apprise's own, let the process end while a server is still stalling.
            thread = threading.Thread(target=attempt, args=(target, service, deadline), daemon=True)
            thread.start()
            waits.append((thread, deadline))
        elif not target.problem:
            failures[target] = "Apprise cannot read its URL. Check its scheme and parts in Apprise's manual."
    for thread, deadline in waits:
        thread.join(max(0, deadline - time.monotonic()))
    return {target: reason for target, reason in (failures | outcomes).items() if reason}


def _service(url: str) -> "NotifyBase | None":
    # Imported here, since most runs and checks send nothing.
    from apprise import Apprise, AppriseAsset, OverflowMode
    from apprise.plugins import url_to_dict

    # Its log can quote a URL.
    logging.getLogger("apprise").propagate = False
    # A redirect turns a POST into a GET, whose success would count as a delivery.
    asset = AppriseAsset(
        app_id="scrapegate", app_desc="scrapegate", async_mode=False, service_timeout=0, http_redirects=False
    )

    def instantiate(url: str) -> "NotifyBase | None":
        # Apprise waits only 4 seconds to connect and to read, unless the URL has its own `cto` and `rto`.
        options = url_to_dict(url)  # type: ignore[no-untyped-call]
        timeouts = dict.fromkeys(("cto", "rto"), TIMEOUT_SECONDS)
        return Apprise.instantiate(timeouts | options, asset) if options else None

    try:
        service = instantiate(url)
        if service is None and (parts := urlsplit(url)).scheme in ("http", "https"):
            # A webhook of no known service gets JSON. Its query is its own, and not a list of Apprise's options.
            service = instantiate(f"{parts.scheme.replace('http', 'json')}://{parts.netloc}")
            if service:
                service.fullpath = f"{parts.path}?{parts.query}" if parts.query else parts.path
    except ValueError:
        return None
    if service and service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.TRUNCATE
    return service


def _notify(target: Target, service: "NotifyBase", message: Message) -> str:
    """Returns why the message was not delivered, or nothing if it was."""
    from apprise import Apprise

    title, body = one_line(_inert(message.title)), _inert(message.body)
    with Apprise(service).notify(body, title, message.tone, body_format="text") as result:
        if result:
            return ""
        said = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
    return one_line(printable(target.masked(said), " "))[:300] or "it refused the message."


def _inert(text: str) -> str:
    """`text` with no control characters, mentions or labelled links."""
    return _CHAT_MARKUP.sub("\\g<0>\u200b", printable(text, " ").replace("\t", " "))

"""Locks in Redis. Each is a lease that its process keeps renewing, so a dead holder's lock comes free."""

import secrets
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from redis import Redis, RedisError
from redis.lock import Lock

from scrapegate.resources.locks.redis_url import checked_redis_url
from scrapegate.resources.store.objects import StorageError

LEASE_SECONDS = 15
RENEW_EVERY_SECONDS = LEASE_SECONDS / 5
_TIMEOUT_SECONDS = 5
_PREFIX = "scrapegate:lock:"


@contextmanager
def redis_errors() -> Iterator[None]:
    """Turns an error from Redis into a `StorageError` that names the setting."""
    try:
        yield
    except RedisError as error:
        # A server that lacks a command quotes its arguments, and those of a login are the password.
        cause = str(error).partition(", with args")[0]
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            cause += (
                " Use the host name on its certificate, and name a private authority with ?ssl_ca_certs=FILE."
            )
        raise StorageError(f"Could not use the Redis server in SCRAPEGATE_REDIS: {cause}") from None


class Leases:
    """The locks that this process holds on one Redis server. One background thread renews them all."""

    def __init__(self, url: str) -> None:
        self._redis = Redis.from_url(
            checked_redis_url(url), socket_timeout=_TIMEOUT_SECONDS, socket_connect_timeout=_TIMEOUT_SECONDS
        )
        self._locks_by_token: dict[str, Lock] = {}
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def ping(self) -> None:
        with redis_errors():
            self._redis.ping()

    def is_held(self, name: str) -> bool:
        """Whether any process holds the lock."""
        with redis_errors():
            return self._lock(name).locked()

    @contextmanager
    def hold(self, name: str) -> Iterator[str]:
        """Waits for the lock, and yields a token to pass to `confirm`."""
        lock, token = self._lock(name), secrets.token_hex(16)
        with redis_errors():
            lock.acquire(token=token)
        self._locks_by_token[token] = lock
        try:
            yield token
        finally:
            del self._locks_by_token[token]
            # A lock that cannot be released was lost already, or will expire.
            with suppress(RedisError):
                lock.release()

    def confirm(self, tokens: Collection[str]) -> None:
        """Renews these leases to their full time. Raises `StorageError` if one of them has been lost."""
        held = self._locks_by_token.copy()
        if lost := self._renew({token: held[token] for token in tokens if token in held}):
            raise StorageError(
                f"The lock on {lost[0].removeprefix(_PREFIX)} was lost, so this process stopped writing. It was "
                f"out of touch with Redis for {LEASE_SECONDS} seconds, or Redis restarted. Run it again."
            )

    def _lock(self, name: str) -> Lock:
        # The token is not thread-local, because other threads renew the lock.
        return Lock(self._redis, _PREFIX + name, timeout=LEASE_SECONDS, thread_local=False)

    def _renew(self, locks_by_token: dict[str, Lock]) -> list[str]:
        """Returns the names of the locks that this process no longer holds."""
        # This is `Lock.reacquire`, but in one pipeline. An import holds the lock of every tile and confirms
        # them all before each write, so a round trip for each lock would slow it badly.
        pipeline = self._redis.pipeline(transaction=False)
        for token, lock in locks_by_token.items():
            pipeline.eval(Lock.LUA_REACQUIRE_SCRIPT, 1, lock.name, token, LEASE_SECONDS * 1000)
        with redis_errors():
            renewed = pipeline.execute()
        return [
            lock.name
            for (token, lock), was_renewed in zip(locks_by_token.items(), renewed, strict=True)
            # Another thread may have released its lock meanwhile.
            if not was_renewed and token in self._locks_by_token
        ]

    def _keep_renewing(self) -> None:
        while True:
            time.sleep(RENEW_EVERY_SECONDS)
            # A holder learns of a failure when it next calls `confirm`.
            with suppress(StorageError):
                self._renew(self._locks_by_token.copy())


@cache
def leases_at(url: str) -> Leases:
    return Leases(url)

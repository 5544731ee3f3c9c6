"""Keeps a host's rate limit in Redis, for several machines. Times are those of the Redis server's clock."""

import asyncio
import time
from contextlib import suppress
from itertools import count

from redis.asyncio import Redis

from scrapegate.resources.http.rate_limit import rules
from scrapegate.resources.http.rate_limit.rules import Change, HostState, Requester, Wait
from scrapegate.resources.locks.leases import LEASE_SECONDS, RENEW_EVERY_SECONDS, redis_errors
from scrapegate.resources.locks.redis_url import checked_redis_url
from scrapegate.resources.store.objects import StorageError

# Redis forgets a host that has had no request for this long.
_STATE_EXPIRY_SECONDS = 30 * 24 * 3600
# Stores a new state and takes a slot, but only if the caller's view of the state and of the free slots was
# right. Either way it returns what is there now. WATCH and MULTI would do the same at nearly three times the cost.
_COMPARE_AND_SET = f"""
local state_key, slots_key = unpack(KEYS)
local expected_state, expected_free_slot, concurrency, new_state, new_slot, callers_now = unpack(ARGV)
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
redis.call('ZREMRANGEBYSCORE', slots_key, '-inf', now)
local free_slot = redis.call('ZCARD', slots_key) < tonumber(concurrency) and 'yes' or 'no'
local matches = (redis.call('GET', state_key) or '') == expected_state and free_slot == expected_free_slot
if matches then
    if new_slot ~= '' then
        redis.call('ZADD', slots_key, now + {LEASE_SECONDS}, new_slot)
        -- The caller's clock lags if it read a reply late. `last_request_at`, the first field, must not.
        local started_at = struct.unpack('<d', new_state) + math.max(0, now - callers_now)
        new_state = struct.pack('<d', started_at) .. string.sub(new_state, 9)
    end
    redis.call('SET', state_key, new_state, 'EX', {_STATE_EXPIRY_SECONDS})
end
return {{matches and 1 or 0, redis.call('GET', state_key) or '', redis.call('ZCARD', slots_key), time}}
"""


class RedisBackend:
    """Applies the rules to the state that it last saw, and starts again if the state has changed since.

    The slots are a sorted set of leases, scored by when they expire, so a killed worker's slots come free.
    """

    def __init__(self, url: str, host: str) -> None:
        self._redis = Redis.from_url(checked_redis_url(url), socket_timeout=LEASE_SECONDS)
        self._script = self._redis.register_script(_COMPARE_AND_SET)
        self._state_key = f"scrapegate:host:{{{host}}}:rate"
        self._slots_key = f"scrapegate:host:{{{host}}}:slots"
        self._requester = Requester.new()
        self._slot_numbers = count()
        self._held: set[int] = set()
        # What the server's last reply showed. The offset turns this machine's monotonic clock into the server's.
        self._stored_state = b""
        self._slots_in_use = 0
        self._clock_offset: float | None = None
        self._renewer = asyncio.create_task(self._keep_renewing())

    async def try_acquire(self, interval: float, concurrency: int) -> int | Wait:
        slot = next(self._slot_numbers)
        while True:
            if self._clock_offset is None:
                now = await self._server_time()
            else:
                now = time.monotonic() + self._clock_offset
            state, has_free_slot = HostState.decode(self._stored_state), self._slots_in_use < concurrency
            state, wait = rules.try_start(state, self._requester, now, interval, has_free_slot)
            if await self._compare_and_set(
                state, now, concurrency, new_slot="" if wait else self._lease(slot)
            ):
                break
        if wait:
            return wait
        self._held.add(slot)
        return slot

    async def release(self, slot: int) -> None:
        self._held.remove(slot)
        self._slots_in_use = max(0, self._slots_in_use - 1)
        with redis_errors():
            await self._redis.zrem(self._slots_key, self._lease(slot))

    async def change(self, rule: Change) -> None:
        now = await self._server_time()
        while True:
            state = rule(HostState.decode(self._stored_state), self._requester, now)
            if await self._compare_and_set(state, now):
                return

    async def close(self) -> None:
        self._renewer.cancel()
        await self._redis.aclose()

    async def _compare_and_set(
        self, state: HostState, now: float, concurrency: int = 0, new_slot: str = ""
    ) -> bool:
        """Whether `state` was stored. Nothing may be awaited between computing `state` and calling this."""
        free_slot = "yes" if self._slots_in_use < concurrency else "no"
        with redis_errors():
            matched, self._stored_state, self._slots_in_use, (seconds, microseconds) = await self._script(
                [self._state_key, self._slots_key],
                [self._stored_state, free_slot, concurrency, state.encode(), new_slot, now],
            )
        self._clock_offset = int(seconds) + int(microseconds) / 1e6 - time.monotonic()
        return bool(matched)

    async def _server_time(self) -> float:
        with redis_errors():
            seconds, microseconds = await self._redis.time()
        return float(seconds + microseconds / 1e6)

    def _lease(self, slot: int) -> str:
        return f"{self._requester.id:x}:{slot}"

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(RENEW_EVERY_SECONDS)
            # If Redis is down, the next request reports it.
            with suppress(StorageError), redis_errors():
                expires_at = await self._server_time() + LEASE_SECONDS
                if leases := {self._lease(slot): expires_at for slot in self._held}:
                    await self._redis.zadd(self._slots_key, leases, xx=True)

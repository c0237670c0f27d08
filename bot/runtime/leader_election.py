"""Lease-based leader election among the processes of one bot on one Redis."""

import asyncio
import logging
from collections.abc import Callable
from uuid import uuid4

from bot.framework.services import Services
from worker.jobs.connection import execute_with_reconnect
from worker.jobs.job_store import LEASE_RENEWAL_FRACTION

log = logging.getLogger(__name__)

_ACQUIRE_LEASE_SCRIPT = """
local leader = redis.call('GET', KEYS[1])
if not leader then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
elseif leader ~= ARGV[1] then
  return 0
elseif redis.call('PTTL', KEYS[1]) < tonumber(ARGV[3]) then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return 1
"""
_RELEASE_LEASE_SCRIPT = """
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
"""


class LeadershipLostError(Exception):
    """This process's lease expired and another process acquired it."""


class LeaderElection:
    def __init__(self, services: Services, on_redis_reply: Callable[[], None]) -> None:
        self._services = services
        self._on_redis_reply = on_redis_reply
        self._key = services.keys("leader")
        self._process_token = uuid4().hex
        self._lease_seconds = services.settings.lease_seconds / 2

    async def acquire_leadership(self) -> None:
        if not await self._try_acquire_lease():
            log.info("Another process leads this bot; standing by")
            while not await self._try_acquire_lease():
                await asyncio.sleep(self._lease_seconds / 12)

    async def run_renewal_loop(self) -> None:
        while await self._try_acquire_lease():
            await asyncio.sleep(self._lease_seconds / 6)
        raise LeadershipLostError

    async def confirm_leadership(self) -> None:
        """Raise `LeadershipLostError` unless this process holds the lease, as after a stall."""
        leader = await self._services.redis.get(self._key)
        if leader != self._process_token and not await self._try_acquire_lease():
            raise LeadershipLostError

    async def release_leadership(self) -> None:
        command = ("EVAL", _RELEASE_LEASE_SCRIPT, 1, self._key, self._process_token)
        await execute_with_reconnect(self._services.redis, command)

    async def _try_acquire_lease(self) -> bool:
        ttl_milliseconds = round(self._lease_seconds * 1000)
        command = (
            "EVAL",
            _ACQUIRE_LEASE_SCRIPT,
            1,
            self._key,
            self._process_token,
            ttl_milliseconds,
            ttl_milliseconds * LEASE_RENEWAL_FRACTION,
        )
        is_acquired = await execute_with_reconnect(self._services.redis, command)
        self._on_redis_reply()
        return bool(is_acquired)

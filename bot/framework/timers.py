"""Durable timers. They are stored in Redis and survive a process restart."""

import asyncio
from collections.abc import Callable

from bot.framework.events import EventEnvelope, EventOrigin, InternalEvent
from bot.framework.services import Services
from bot.storage.records import KeyBuilder
from worker.jobs.connection import Command, execute_command_async
from worker.jobs.job_store import KEY_TTL_SECONDS

_POLL_INTERVAL_SECONDS = 0.1

_FIRE_TIMERS_SCRIPT = """
for _, key in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], 0, ARGV[1], 'LIMIT', 0, 500)) do
  redis.call('ZREM', KEYS[1], key)
  local address = redis.call('GET', key)
  if address then
    redis.call('XADD', KEYS[2], '*', 'v', 1, 'kind', 'signal', 'timer', key, 'address', address)
    redis.call('EXPIRE', KEYS[2], ARGV[2])
  end
end
"""


class Timers:
    """A chat's named timers. A cancelled or reset timer never fires for its old due time."""

    def __init__(
        self, keys: KeyBuilder, origin: EventOrigin, now: float, commands: list[Command]
    ) -> None:
        self._keys = keys
        self._origin = origin
        self._now = now
        self._commands = commands

    def set(self, name: str, event: InternalEvent, *, after: float) -> None:
        key, due_time = self._build_key(name), self._now + after
        envelope = EventEnvelope.from_event(event, self._origin, due_time).model_dump_json()
        self._commands += [
            ("SET", key, envelope, "EX", KEY_TTL_SECONDS),
            ("ZADD", self._keys("timers"), due_time, key),
            ("EXPIRE", self._keys("timers"), KEY_TTL_SECONDS),
        ]

    def cancel(self, name: str) -> None:
        key = self._build_key(name)
        self._commands += [("DEL", key), ("ZREM", self._keys("timers"), key)]

    def _build_key(self, name: str) -> str:
        return self._keys("timer", self._origin.chat_id, name)


async def fire_due_timers(services: Services) -> None:
    """Atomically append the event of each due timer to the inbox."""
    keys = services.keys
    command = (
        "EVAL",
        _FIRE_TIMERS_SCRIPT,
        2,
        keys("timers"),
        keys.inbox,
        services.clock(),
        KEY_TTL_SECONDS,
    )
    await execute_command_async(services.redis, command)


async def run_timer_loop(services: Services, heartbeat: Callable[[], None]) -> None:
    while True:
        await fire_due_timers(services)
        heartbeat()
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)

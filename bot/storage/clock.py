"""The time source for timers and rate limits."""

import time
from collections.abc import Callable

from redis.asyncio import Redis

from worker.jobs.connection import Command
from worker.jobs.job_store import KEY_TTL_SECONDS


class Clock:
    """A monotonic clock, in seconds since the epoch, that never pauses.

    It follows the system clock until that is set back, then continues from its previous value.
    Durations are therefore accurate, but the value may be ahead of the wall clock.
    """

    def __init__(
        self,
        system_time: Callable[[], float] = time.time,
        monotonic_time: Callable[[], float] = time.monotonic,
    ) -> None:
        self._system_time = system_time
        self._monotonic_time = monotonic_time
        self._offset = system_time() - monotonic_time()

    def __call__(self) -> float:
        return self._advance_to(self._system_time())

    def get_wall_time(self) -> float:
        return self._system_time()

    def build_save_command(self, key: str) -> Command:
        return ("SET", key, self(), "EX", KEY_TTL_SECONDS)

    async def load(self, redis: Redis, key: str) -> None:
        """Advance to the timestamp stored at `key`, if the system clock is behind it."""
        if saved := await redis.get(key):
            self._advance_to(float(saved))

    def _advance_to(self, timestamp: float) -> float:
        monotonic_now = self._monotonic_time()
        self._offset = max(self._offset, timestamp - monotonic_now)
        return monotonic_now + self._offset

"""Stable chat ids across a group's migration to a supergroup, which changes its Bot API id."""

from redis.asyncio import Redis

from bot.storage.records import KeyBuilder
from worker.jobs.connection import execute_command_async


class ChatIdMap:
    """Maps original and current chat ids. Data is keyed by the original, so it is never moved."""

    def __init__(self, redis: Redis, keys: KeyBuilder) -> None:
        self._redis = redis
        self._key = keys("settings", "moved")
        self._current_by_original: dict[int, int] = {}
        self._original_by_current: dict[int, int] = {}

    async def load(self) -> None:
        migrations = await execute_command_async(self._redis, ("HGETALL", self._key))
        self._current_by_original = {
            int(old_id): int(new_id) for old_id, new_id in migrations.items()
        }
        self._original_by_current = {
            new_id: old_id for old_id, new_id in self._current_by_original.items()
        }

    def get_original_id(self, chat_id: int) -> int:
        return self._original_by_current.get(chat_id, chat_id)

    def get_current_id(self, chat_id: int) -> int:
        return self._current_by_original.get(chat_id, chat_id)

    async def record_migration(self, old_id: int, new_id: int) -> None:
        self._current_by_original[old_id], self._original_by_current[new_id] = new_id, old_id
        await execute_command_async(self._redis, ("HSET", self._key, old_id, new_id))

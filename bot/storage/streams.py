"""Consumes a Redis stream as keyed queues: sequential per key, concurrent across keys."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from typing import Any

from redis.asyncio import Redis

_BLOCK_MILLISECONDS = 2000


async def tail_stream(
    redis: Redis, stream: str, on_read: Callable[[], None]
) -> AsyncIterator[tuple[str, dict[str, str]]]:
    """Yield every existing and future entry of `stream`. The caller deletes handled entries."""
    last_id = "0"
    while True:
        streams: Any = await redis.xread({stream: last_id}, count=200, block=_BLOCK_MILLISECONDS)
        for _, entries in streams:
            for last_id, fields in entries:
                yield last_id, fields
        on_read()


class ChatQueues[T]:
    def __init__(
        self, task_group: asyncio.TaskGroup, handler: Callable[[T], Awaitable[None]]
    ) -> None:
        self._task_group = task_group
        self._handler = handler
        self._queues: dict[Hashable, deque[T]] = {}

    def enqueue_item(self, queue_key: Hashable, item: T) -> None:
        if queue_key not in self._queues:
            self._queues[queue_key] = deque()
            self._task_group.create_task(self._drain_queue(queue_key))
        self._queues[queue_key].append(item)

    def get_pending_items(self, queue_key: Hashable) -> Sequence[T]:
        """Return the items of `queue_key`, starting with the one being handled."""
        return self._queues.get(queue_key, ())

    async def _drain_queue(self, queue_key: Hashable) -> None:
        items = self._queues[queue_key]
        while items:
            await self._handler(items[0])
            items.popleft()
        del self._queues[queue_key]

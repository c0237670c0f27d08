"""Appends raw updates to the inbox, deduplicated by `update_id`.

Callers acknowledge an update to Telegram only after it is enqueued.
"""

import json
from typing import Any

from bot.framework.services import Services
from bot.storage.records import DAY
from worker.jobs.connection import execute_command_async
from worker.jobs.job_store import KEY_TTL_SECONDS

# Update ids restart at a random value after an idle week, so a high-water mark cannot deduplicate
# them. Each id gets a key whose TTL covers Telegram's redelivery period.
_ENQUEUE_SCRIPT = """
for i = 3, #ARGV, 2 do
  if redis.call('SET', ARGV[i], 1, 'NX', 'EX', ARGV[1]) then
    redis.call('XADD', KEYS[1], '*', 'v', 1, 'kind', 'update', 'body', ARGV[i + 1])
  end
end
redis.call('EXPIRE', KEYS[1], ARGV[2])
"""


async def enqueue_updates(services: Services, updates: list[dict[str, Any]]) -> None:
    keys = services.keys
    pairs = [(keys("seen", update["update_id"]), json.dumps(update)) for update in updates]
    arguments = (item for pair in pairs for item in pair)
    await execute_command_async(
        services.redis, ("EVAL", _ENQUEUE_SCRIPT, 1, keys.inbox, DAY, KEY_TTL_SECONDS, *arguments)
    )

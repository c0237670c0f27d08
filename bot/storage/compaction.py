"""Rewrites Redis's append-only file (AOF) after a deletion, to erase deleted text from disk."""

import asyncio
import logging
import time
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import ResponseError

from bot.storage.records import MINUTE, KeyBuilder
from worker.jobs.connection import Command, execute_command_async
from worker.jobs.job_store import KEY_TTL_SECONDS

log = logging.getLogger(__name__)

_POLL_INTERVAL_SECONDS = 0.5
_MIN_REWRITE_INTERVAL_SECONDS = 2 * MINUTE
_MAX_REWRITE_TIME_FRACTION = 0.2

_DELETE_IF_EQUAL_SCRIPT = """
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
"""


def build_compaction_request(keys: KeyBuilder, request_id: str) -> Command:
    return ("SET", keys("compaction"), request_id, "EX", KEY_TTL_SECONDS)


async def run_compaction_loop(redis: Redis, keys: KeyBuilder) -> None:
    """Rewrite the AOF after each compaction request, coalescing those made during a rewrite."""
    key = keys("compaction")
    while True:
        is_requested = await redis.exists(key)
        # The delay also lets a deletion complete in the user's other chats, so that one AOF rewrite
        # covers them all.
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)
        if not is_requested:
            continue
        request_id, start_time = await redis.get(key) or "", time.monotonic()
        if await _rewrite_append_only_file(redis):
            await execute_command_async(
                redis, ("EVAL", _DELETE_IF_EQUAL_SCRIPT, 1, key, request_id)
            )
        rewrite_seconds = time.monotonic() - start_time
        await asyncio.sleep(
            max(_MIN_REWRITE_INTERVAL_SECONDS, rewrite_seconds / _MAX_REWRITE_TIME_FRACTION)
        )


async def _rewrite_append_only_file(redis: Redis) -> bool:
    """Rewrite the AOF, if the server has one. Return False if that failed."""
    try:
        # A rewrite that is already running may have started before the deletion.
        if not (await _wait_for_running_rewrite(redis))["aof_enabled"]:
            return True
        await redis.bgrewriteaof()
        status = (await _wait_for_running_rewrite(redis))["aof_last_bgrewrite_status"]
    except ResponseError as error:
        status = str(error)
    if status != "ok":
        log.warning("BGREWRITEAOF failed (%s). Deleted text is still in Redis's AOF.", status)
    return bool(status == "ok")


async def _wait_for_running_rewrite(redis: Redis) -> dict[str, Any]:
    """Return the server's persistence info, once no rewrite is running or scheduled."""
    while True:
        info: dict[str, Any] = await redis.info("persistence")
        if not (info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]):
            return info
        await asyncio.sleep(_POLL_INTERVAL_SECONDS)

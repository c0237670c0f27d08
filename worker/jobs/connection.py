"""Redis clients that retry through a restart or a full disk. Every command must be idempotent."""

import asyncio
import logging
import re
import time
from functools import lru_cache
from typing import Any

import redis
import redis.asyncio
import redis.asyncio.retry
import redis.retry
from redis.backoff import ConstantBackoff
from redis.exceptions import NoPermissionError, ResponseError, WatchError

log = logging.getLogger(__name__)

Command = tuple[str | bytes | int | float, ...]

_UNLIMITED_RETRIES = -1
_MAX_CONNECTIONS = 1 << 30  # effectively unlimited: a worker has one thread per job
_RESP_VERSION = 2  # callers of `execute_command` parse RESP2 replies
_RETRY_DELAY_SECONDS = 0.2
_BACKOFF = ConstantBackoff(_RETRY_DELAY_SECONDS)
_TIMEOUT_SECONDS = 15
_MIN_REDIS_VERSION = (6, 2)  # RQ dequeues with BLMOVE
_RETRYABLE_ERROR_CODES = {
    "MISCONF": "cannot write to its disk, which is most likely full. Free some of it",
    "OOM": "is out of memory. Raise its maxmemory",
    "READONLY": "is a read-only replica. If that lasts, correct C2T_REDIS_URL",
    "BUSY": "is busy with a long script, such as a restore",
}
_RETRY_ON = (redis.ConnectionError, redis.TimeoutError, OSError, ResponseError)
# The code of an error that is nested in EXECABORT, or on Redis 6 in "ERR Error running script".
_NESTED_ERROR_CODE = re.compile(r"(?:discarded because of: |: -)([A-Z]+) ")


class RedisUnavailableError(Exception):
    """Redis is unusable. The message states the cause and the fix, and never the password."""


def _is_retryable(error: BaseException) -> bool:
    """Return whether `error` is a connection error, or a reply in `_RETRYABLE_ERROR_CODES`."""
    if not isinstance(error, ResponseError):
        return True
    # A pipeline's error message starts with the failed command, which may contain user text.
    nested_codes = _NESTED_ERROR_CODE.findall(str(error).rpartition("caused error: ")[2])
    for code in (error.status_code, *nested_codes):
        if code in _RETRYABLE_ERROR_CODES:
            _log_throttled_warning(_RETRYABLE_ERROR_CODES[code], minute=time.monotonic() // 60)
            return True
    return False


@lru_cache(len(_RETRYABLE_ERROR_CODES))
def _log_throttled_warning(cause: str, minute: float) -> None:
    log.warning("Waiting for Redis, which %s.", cause)


def create_client(url: str) -> redis.Redis:
    return redis.Redis.from_url(
        url,
        retry=redis.retry.Retry(_BACKOFF, _UNLIMITED_RETRIES, _RETRY_ON, _is_retryable),
        socket_timeout=_TIMEOUT_SECONDS,
        max_connections=_MAX_CONNECTIONS,
        protocol=_RESP_VERSION,
    )


def create_async_client(url: str) -> redis.asyncio.Redis:
    """Return an async client without a socket timeout, since blocking reads may be long.

    `execute_with_reconnect` detects an unresponsive server.
    """
    pool = redis.asyncio.BlockingConnectionPool.from_url(
        url,
        max_connections=32,
        timeout=None,
        retry=redis.asyncio.retry.Retry(_BACKOFF, _UNLIMITED_RETRIES, _RETRY_ON, _is_retryable),
        socket_timeout=None,
        decode_responses=True,
        protocol=_RESP_VERSION,
    )
    return redis.asyncio.Redis.from_pool(pool)


def execute_command(client: redis.Redis, command: Command) -> Any:
    match command:
        # Use EVALSHA: a busy worker calls the job store script hundreds of times per second.
        case ("EVAL", str(script), 0, *arguments):
            return client.register_script(script)(args=arguments)
    return client.execute_command(*command)


async def execute_command_async(client: redis.asyncio.Redis, command: Command) -> Any:
    return await client.execute_command(*command)


async def wait_to_retry_transaction(error: WatchError) -> None:
    """Back off after `error`, or raise its cause if that is permanent.

    While a key is watched, redis-py reports every failure as `WatchError`, with no backoff.
    """
    if error.__context__ and not _is_retryable(error.__context__):
        raise error.__context__ from None
    await asyncio.sleep(_RETRY_DELAY_SECONDS)


async def execute_with_reconnect(client: redis.asyncio.Redis, command: Command) -> Any:
    """Execute `command`. On timeout, close all connections so that every pending call retries."""
    while True:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                return await execute_command_async(client, command)
        except TimeoutError:
            log.warning(
                "Redis has taken nothing for %d s; still trying. Is it up, with room on its disk?",
                _TIMEOUT_SECONDS,
            )
            await client.connection_pool.disconnect()


def check_connection(url: str) -> None:
    """Raise `RedisUnavailableError` unless `url` is a reachable non-cluster Redis 6.2 or later."""
    try:
        with redis.Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5) as client:
            server_info = client.info()
    except redis.AuthenticationError:
        raise RedisUnavailableError(
            "Redis refused the password. Correct it in C2T_REDIS_URL."
        ) from None
    # The server is reachable; an ACL may deny INFO.
    except redis.BusyLoadingError, NoPermissionError:
        return
    except redis.RedisError as error:
        raise RedisUnavailableError(
            f"Redis does not answer ({str(error).rstrip('.')}). Start it, or correct C2T_REDIS_URL."
        ) from None
    version = str(server_info["redis_version"])
    if tuple(map(int, version.split(".")[:2])) < _MIN_REDIS_VERSION:
        raise RedisUnavailableError(f"Redis {version} is too old. Use 6.2 or later, or Valkey.")
    if server_info.get("cluster_enabled"):
        raise RedisUnavailableError("Redis is a cluster. Name a single server in C2T_REDIS_URL.")

"""Reads or replaces the data of all bots in Redis.

A snapshot is consistent without blocking Redis: keys are read in small batches, and keys that
changed during the read are read again until no change remains.
"""

import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from importlib.resources import files
from itertools import batched
from typing import Any

from redis.asyncio import Connection, Redis

from bot.framework.telegram import FatalError
from bot.runtime.backup.files import KeyEntry, KeySpool
from worker.jobs.connection import Command

_SCRIPT = files(__package__).joinpath("snapshot.lua").read_text(encoding="utf-8")
_KEY_PREFIXES = ("c2t:", "rq:queue:c2t-", "rq:wip:c2t-")
# Other applications share RQ's job key prefix. An RQ job of this bot changes only together with its
# job store key.
_JOB_PREFIX, _RQ_JOB_PREFIX = b"c2t:job:", b"rq:job:"
_BATCH_SIZE = 200
_MAX_BATCH_BYTES = 1 << 20
_CONVERGENCE_TIMEOUT_SECONDS = 120
_WRITE_COMMAND_BY_TYPE = {
    "string": "SET",
    "list": "RPUSH",
    "set": "SADD",
    "hash": "HSET",
    "zset": "ZADD",
    "stream": "XADD",
}


async def read_snapshot(client: Redis, spool: KeySpool) -> None:
    """Write a point-in-time snapshot of every data key to `spool`."""
    async with _open_connection(client) as tracker:
        await _subscribe_to_changes(tracker)
        changed_keys: set[bytes] = set()
        async for keys in _scan_keys(client):
            await _read_keys(client, keys, spool)
            changed_keys |= await _receive_changed_keys(tracker)
        deadline = time.monotonic() + _CONVERGENCE_TIMEOUT_SECONDS
        while changed_keys:
            if time.monotonic() > deadline:
                raise FatalError(
                    "The data changes faster than it can be read. Run this on Redis's own host, "
                    "or stop the bot first. Nothing was changed."
                )
            await _read_keys(client, changed_keys, spool)
            changed_keys = await _receive_changed_keys(tracker)


async def replace_data(client: Redis, spool: KeySpool, final_command: Command) -> None:
    """Replace all data keys with those in `spool` and run `final_command`, in one transaction.

    A redis-py pipeline would hold every command in memory.
    """
    async with _open_connection(client) as connection:
        await _execute_commands(connection, [("MULTI",)])
        for commands in _batch_commands(spool):
            await _execute_commands(connection, commands)
        _, results = await _execute_commands(connection, [final_command, ("EXEC",)])
    for result in results:
        if isinstance(result, Exception):
            raise result


def _batch_commands(spool: KeySpool) -> Iterator[list[Command]]:
    commands: list[Command] = [("EVAL", _SCRIPT, 0, "delete", *_KEY_PREFIXES)]
    byte_count = 0
    for entry in spool:
        for row in entry.rows:
            commands.append((_WRITE_COMMAND_BY_TYPE[entry.type], entry.name, *row))
            byte_count += sum(map(len, row))
        if entry.expires_at:
            commands.append(("PEXPIREAT", entry.name, entry.expires_at))
        if len(commands) >= _BATCH_SIZE or byte_count >= _MAX_BATCH_BYTES:
            yield commands
            commands, byte_count = [], 0
    yield commands


@asynccontextmanager
async def _open_connection(client: Redis) -> AsyncIterator[Connection]:
    """Yield a dedicated connection. Closing it discards its transaction and its subscriptions."""
    connection = await client.connection_pool.get_connection()
    try:
        yield connection
    finally:
        await connection.disconnect()
        await client.connection_pool.release(connection)


async def _execute_commands(connection: Connection, commands: list[Command]) -> list[Any]:
    await connection.send_packed_command(connection.pack_commands(commands))
    return [await connection.read_response() for _ in commands]


async def _subscribe_to_changes(tracker: Connection) -> None:
    (client_id,) = await _execute_commands(tracker, [("CLIENT", "ID")])
    prefixes = (argument for prefix in _KEY_PREFIXES for argument in ("PREFIX", prefix))
    tracking = ("CLIENT", "TRACKING", "ON", "REDIRECT", client_id, "BCAST", *prefixes)
    await _execute_commands(tracker, [tracking, ("SUBSCRIBE", "__redis__:invalidate")])


async def _receive_changed_keys(tracker: Connection) -> set[bytes]:
    """Return the data keys that changed since the previous call."""
    keys: set[bytes] = set()
    # Redis sends change notifications at the end of an event loop iteration, so they may arrive
    # after the first PING reply.
    for _ in range(2):
        await tracker.send_command("PING")
        reply: Any
        while (reply := await tracker.read_response())[0] == b"message":
            if reply[2] is None:
                raise FatalError("Redis was flushed meanwhile. Nothing was changed. Try again.")
            keys.update(reply[2])
    job_ids = [key.removeprefix(_JOB_PREFIX) for key in keys if key.startswith(_JOB_PREFIX)]
    return keys | {_RQ_JOB_PREFIX + job_id for job_id in job_ids}


async def _scan_keys(client: Redis) -> AsyncIterator[list[bytes]]:
    for prefix in _KEY_PREFIXES:
        cursor = None
        while cursor != 0:
            cursor, keys = await client.scan(cursor or 0, f"{prefix}*", count=1000)
            if keys:
                yield keys  # type: ignore[misc]
    yield [_RQ_JOB_PREFIX + job_id for job_id in await client.zrange("c2t:jobs", 0, -1)]  # type: ignore[operator]


async def _read_keys(client: Redis, keys: Iterable[bytes], spool: KeySpool) -> None:
    for batch in batched(keys, _BATCH_SIZE, strict=False):
        while batch:
            values = await client.execute_command(
                "EVAL", _SCRIPT, 0, "read", _MAX_BATCH_BYTES, *batch
            )
            for name, (key_type, expires_at, rows) in zip(batch, values, strict=False):
                if rows:
                    spool.put_entry(KeyEntry(name, key_type.decode(), expires_at, rows))
                else:
                    spool.remove_entry(name)
            batch = batch[len(values) :]

"""The backup and restore commands, and the running bot's detection of a restore."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from uuid import uuid4

import redis.asyncio

from bot.framework.telegram import FatalError
from bot.runtime.backup.files import open_spool, read_backup_file, write_backup_file
from bot.runtime.backup.snapshot import read_snapshot, replace_data
from bot.runtime.embedded.server import run_embedded_server
from bot.settings import BotSettings
from worker.jobs.connection import check_connection
from worker.jobs.job_store import KEY_TTL_SECONDS

_RESTORE_MARKER_KEY = "c2t:restored"


class BackupRestoredError(Exception):
    """A restore replaced the data, so the running bot's in-memory state is stale."""


async def create_backup(settings: BotSettings, file: Path) -> None:
    with open_spool() as backup:
        async with _connect_redis(settings) as client:
            await read_snapshot(client, backup)
        if not backup:  # an empty backup must not overwrite a valid one
            setting_name = (
                "C2T_REDIS_URL" if settings.redis_url else f"C2T_DATA_DIR ({settings.data_dir})"
            )
            raise FatalError(
                f"There is no data to back up. Is {setting_name} the same as the bot's?"
            )
        write_backup_file(backup, file)
    print(f"Saved {len(backup)} keys to {file}.", file=sys.stderr)


async def restore_backup(settings: BotSettings, file: Path) -> None:
    with open_spool() as backup, open_spool() as replaced:
        read_backup_file(file, backup)
        async with _connect_redis(settings, restoring=True) as client:
            await read_snapshot(client, replaced)
            if replaced:
                name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{uuid4().hex[:4]}.gz"
                write_backup_file(replaced, undo_path := settings.data_dir / "replaced" / name)
                print(f"To undo this, restore {undo_path}.", file=sys.stderr)
            set_marker = ("SET", _RESTORE_MARKER_KEY, uuid4().hex, "EX", KEY_TTL_SECONDS)
            await replace_data(client, backup, set_marker)
    print(f"Restored {len(backup)} keys from {file}.", file=sys.stderr)


async def create_restore_watcher(
    client: redis.asyncio.Redis,
) -> Callable[[], Coroutine[None, None, None]]:
    """Return a coroutine function that raises `BackupRestoredError` after the next restore."""
    initial_marker = await client.get(_RESTORE_MARKER_KEY)

    async def watch_for_restore() -> None:
        while await client.get(_RESTORE_MARKER_KEY) in (initial_marker, None):
            await asyncio.sleep(0.5)
        raise BackupRestoredError

    return watch_for_restore


@asynccontextmanager
async def _connect_redis(
    settings: BotSettings, *, restoring: bool = False
) -> AsyncIterator[redis.asyncio.Redis]:
    """Yield a Redis client that fails on the first error, unlike the bot's retrying client."""
    async with AsyncExitStack() as stack:
        if settings.redis_url is None:
            server = run_embedded_server(
                settings, lambda _: None, reuse_existing=True, restoring=restoring
            )
            await stack.enter_async_context(server)
        check_connection(settings.redis_address)
        try:
            # No socket timeout: restoring a large database exceeds redis-py's default.
            client = redis.asyncio.from_url(settings.redis_address, protocol=2, socket_timeout=None)
            yield await stack.enter_async_context(client)
        except redis.RedisError as error:
            cause = str(error).rstrip(".")
            raise FatalError(f"Redis failed: {cause}. Fix that, and try again.") from None

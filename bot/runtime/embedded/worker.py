"""The single worker process of a bot in embedded mode."""

import asyncio
import logging
import os
import subprocess
import sys
from contextlib import suppress

from redis.asyncio import Redis

from bot.framework.telegram import FatalError
from bot.runtime.embedded.supervisor import SupervisedProcess
from bot.settings import BotSettings
from worker.jobs.job_store import get_live_workers
from worker.jobs.settings import ServiceSettings

log = logging.getLogger(__name__)


class WorkerProcess(SupervisedProcess):
    def __init__(self, *, auto_restart: bool = True) -> None:
        self._auto_restart = auto_restart

    async def _start_process(self) -> None:
        bot_only_fields = BotSettings.model_fields.keys() - ServiceSettings.model_fields.keys()
        excluded_variables = {f"C2T_{name.upper()}" for name in bot_only_fields}
        self._spawn_process(
            [sys.executable, "-P", "-m", "worker", "--child"],
            # The pipe closes when this process exits for any reason, which stops the worker.
            stdin=subprocess.PIPE,
            env={
                name: value
                for name, value in os.environ.items()
                if name.upper() not in excluded_variables
            },
        )

    def _handle_exit(self, status: int) -> None:
        if status == os.EX_CONFIG:
            raise FatalError(
                f"c2t-worker exited with status {status} (EX_CONFIG). Fix the error logged above."
            )
        if not self._auto_restart:
            cause = "It was killed, perhaps for want of memory" if status < 0 else "See above"
            raise FatalError(f"The worker died (status {status}). {cause}.")
        log.warning("The worker died (status %d); starting it again", status)


async def wait_for_worker(redis: Redis, *, timeout_seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_seconds):
            while not await get_live_workers(redis):
                await asyncio.sleep(0.05)

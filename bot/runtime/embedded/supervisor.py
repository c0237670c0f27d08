"""Supervises a child process and restarts it with exponential backoff."""

import asyncio
import subprocess
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic
from typing import Any

from bot.framework.telegram import get_backoff_seconds

FatalErrorCallback = Callable[[Exception], None]

_STOP_TIMEOUT_SECONDS = 10
_BACKOFF_RESET_SECONDS = 30


class SupervisedProcess(ABC):
    _process: subprocess.Popen[bytes] | None = None

    @asynccontextmanager
    async def supervise_process(self, on_fatal: FatalErrorCallback) -> AsyncIterator[None]:
        """Start the process, restart it whenever it exits, and stop it on context exit."""
        restart_task = None
        try:
            await self._start_process()
            restart_task = asyncio.create_task(self._run_restart_loop(on_fatal))
            yield
        finally:
            if restart_task:
                restart_task.cancel()
            await asyncio.to_thread(self._stop_process)

    @abstractmethod
    async def _start_process(self) -> None: ...

    @abstractmethod
    def _handle_exit(self, status: int) -> None:
        """Log the exit `status`, or raise if a restart cannot succeed."""

    def _spawn_process(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
        # A separate process group, or Ctrl-C would stop the server before the worker has finished.
        self._process = subprocess.Popen(command, process_group=0, **options)
        return self._process

    async def _run_restart_loop(self, on_fatal: FatalErrorCallback) -> None:
        failure_count = 0
        try:
            while process := self._process:
                start_time = monotonic()
                while process.poll() is None:
                    await asyncio.sleep(0.1)
                self._stop_process()
                self._handle_exit(process.returncode)
                failure_count = (
                    1 if monotonic() - start_time > _BACKOFF_RESET_SECONDS else failure_count + 1
                )
                await asyncio.sleep(get_backoff_seconds(failure_count))
                await self._start_process()
        except Exception as error:
            on_fatal(error)

    def _stop_process(self) -> None:
        if not (process := self._process):
            return
        if process.stdin:
            process.stdin.close()
        process.terminate()
        try:
            process.wait(_STOP_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

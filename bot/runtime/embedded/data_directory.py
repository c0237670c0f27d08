"""The embedded server's data directory: disk space checks, and AOF repair after power loss."""

import asyncio
import errno
import logging
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from bot.framework.telegram import FatalError

log = logging.getLogger(__name__)


_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MIN_FREE_BYTES = 256 * 1024


async def retry_while_disk_full[T](directory: Path, write: Callable[[], T]) -> T:
    """Run `write` in a thread, retrying indefinitely while the disk of `directory` is full."""
    has_waited = False
    while True:
        try:
            result = await asyncio.to_thread(write)
        except OSError as error:
            if error.errno not in _DISK_FULL_ERRNOS:
                fix = "Set C2T_DATA_DIR to a folder of your own."
                raise FatalError(f"Cannot use {directory} ({error.strerror}). {fix}") from None
            if not has_waited:
                log.error(
                    "The disk that holds %s is full (%s). Free some of it, and the bot will go on.",
                    directory,
                    error.strerror,
                )
            has_waited = True
            await asyncio.sleep(1)
        else:
            if has_waited:
                log.warning("There is room on the disk again")
            return result


def probe_disk_space(directory: Path) -> None:
    """Write a test file in `directory`. Free space figures do not reflect disk quotas."""
    probe_path = directory / "room"
    try:
        with probe_path.open("wb") as file:
            file.write(os.urandom(_MIN_FREE_BYTES))
            os.fsync(file.fileno())
    finally:
        probe_path.unlink(missing_ok=True)


class AppendOnlyFiles:
    """The server's append-only files (AOF), the only data that it loads at startup."""

    def __init__(self, directory: Path, server_executable: str) -> None:
        self.path = directory / "appendonlydir"
        self._manifest = self.path / "appendonly.aof.manifest"
        self._quarantine_directory = directory / "damaged"
        self._executable = server_executable

    def repair_latest_file(self) -> None:
        """Truncate the latest incremental AOF at its first corrupt command, and save a copy."""
        file = self._find_latest_file()
        if file is None or self._run_aof_check(file):
            return
        copy_path, truncated_bytes = self._create_quarantine_path(file), 0
        try:
            shutil.copyfile(file, copy_path)
            self._run_aof_check(file, "--fix")
            truncated_bytes = copy_path.stat().st_size - file.stat().st_size
        finally:
            if not truncated_bytes:
                copy_path.unlink(missing_ok=True)
        if truncated_bytes:
            log.error(
                "The data file was damaged, as a power cut leaves it. Going on without its last "
                "%d bytes; the file as it was is kept as %s",
                truncated_bytes,
                copy_path,
            )

    def quarantine_files(self) -> Path:
        return self.path.rename(self._create_quarantine_path(self.path))

    def restore_quarantined_files(self, quarantine_path: Path) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        quarantine_path.rename(self.path)

    def _find_latest_file(self) -> Path | None:
        if not self._manifest.exists():
            return None
        names = re.findall(r"[\w.]+\.incr\.aof", self._manifest.read_text(errors="replace"))
        return file if names and (file := self.path / names[-1]).exists() else None

    def _create_quarantine_path(self, path: Path) -> Path:
        self._quarantine_directory.mkdir(exist_ok=True)
        return self._quarantine_directory / f"{time.time_ns()}-{path.name}"

    def _run_aof_check(self, file: Path, *options: str) -> bool:
        # The server binary runs as the AOF checker when argv[0] is `valkey-check-aof`. It is given
        # one file, since with the manifest Valkey 9.1 reports every snapshot as corrupt.
        command = ["valkey-check-aof", *options, str(file)]
        result = subprocess.run(
            command, executable=self._executable, input=b"y\n", capture_output=True
        )
        return result.returncode == 0

"""The liveness check: detects a stalled loop from its heartbeats."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

_HEARTBEAT_TIMEOUT_SECONDS = 90


class HealthMonitor:
    """Touches `file` as long as every registered loop has a recent heartbeat."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._last_heartbeats: dict[str, float] = {}

    def register_loop(self, loop_name: str) -> Callable[[], None]:
        """Register `loop_name` and return the heartbeat callback to call on each iteration."""

        def record_heartbeat() -> None:
            self._last_heartbeats[loop_name] = monotonic()

        record_heartbeat()
        return record_heartbeat

    def unregister_all_loops(self) -> None:
        self._last_heartbeats.clear()

    def report_health(self) -> None:
        now = monotonic()
        if self._file and all(
            now - timestamp < _HEARTBEAT_TIMEOUT_SECONDS
            for timestamp in self._last_heartbeats.values()
        ):
            with suppress(OSError):  # a full disk must not stop the health check loop
                self._file.touch()

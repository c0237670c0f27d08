"""Restores torch's process-wide thread count, which engine threads change while they run."""

import threading

import torch


class _ThreadCountGuard:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._user_count = 0
        self._original_count = 0

    def acquire(self) -> int:
        """Return the application's thread count, which the last `release` restores."""
        with self._lock:
            if not self._user_count:
                self._original_count = torch.get_num_threads()
            self._user_count += 1
            return self._original_count

    def release(self) -> None:
        with self._lock:
            self._user_count -= 1
            if not self._user_count:
                torch.set_num_threads(self._original_count)


TORCH_THREAD_COUNT = _ThreadCountGuard()

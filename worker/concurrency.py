"""Limits the number of jobs that a worker runs concurrently."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from c2t.engine.scheduler import estimate_token_cost, is_large_cost
from worker.jobs.schemas import Job, WriteJob

_MAX_BATCH_COUNT = 3
"""Running jobs are limited to this multiple of `batch_size`; other workers can dequeue the rest."""


class ConcurrencyLimiter:
    """Admits up to `batch_size` regular jobs concurrently, or one exclusive job.

    Large jobs do not count toward `batch_size`, since the scheduler gives regular jobs priority.
    """

    def __init__(self, batch_size: int) -> None:
        self._batch_size = batch_size
        # With `batch_size` 1, jobs run strictly sequentially.
        self._max_job_count = batch_size * _MAX_BATCH_COUNT if batch_size > 1 else 1
        self._condition = threading.Condition()
        # Includes waiting exclusive jobs, so that new jobs cannot starve them.
        self._exclusive_job_count = 0
        self._regular_job_count = 0
        self.running_count = 0

    def wait_for_capacity(self, timeout: float) -> bool:
        with self._condition:
            return self._condition.wait_for(self._has_capacity, timeout)

    @contextmanager
    def acquire_slot(self, *, exclusive: bool, is_large: bool = False) -> Iterator[None]:
        with self._condition:
            self._exclusive_job_count += exclusive
            self._condition.wait_for(
                (lambda: self.running_count == 0) if exclusive else self._has_capacity
            )
            self.running_count += 1
            self._regular_job_count += not is_large
        try:
            yield
        finally:
            with self._condition:
                self._exclusive_job_count -= exclusive
                self.running_count -= 1
                self._regular_job_count -= not is_large
                self._condition.notify_all()

    def _has_capacity(self) -> bool:
        has_slot = (
            self._regular_job_count < self._batch_size and self.running_count < self._max_job_count
        )
        return self._exclusive_job_count == 0 and has_slot


def is_large_job(job: Job) -> bool:
    requests = job.passages if isinstance(job, WriteJob) else []
    return is_large_cost(
        sum(estimate_token_cost(request.storyline, request.options) for request in requests)
    )

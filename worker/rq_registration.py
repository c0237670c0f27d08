"""Registers a queue's consumer as an RQ worker, so that `rq info` and dashboards show its state."""

import math
import os
import socket
import time
from typing import NamedTuple

from rq import Queue, SimpleWorker, worker_registration
from rq.suspension import is_suspended
from rq.worker import WorkerStatus

from worker.jobs.job_store import KEY_TTL_SECONDS, LEASE_RENEWAL_FRACTION

_FULL_UPDATE_INTERVAL_SECONDS = 60


class JobCounts(NamedTuple):
    """One worker's job counts for one queue."""

    running: int = 0
    finished: int = 0
    failed: int = 0


class RQRegistration:
    """An RQ worker record that expires `lease_seconds` after its last renewal."""

    def __init__(self, queue: Queue, *, name: str, lease_seconds: float) -> None:
        self._queue = queue
        self._redis = queue.connection
        self._ttl_seconds = math.ceil(lease_seconds)
        self._worker = SimpleWorker(
            [queue],
            name=name,
            connection=self._redis,
            # RQ raises the client's socket timeout to about `worker_ttl`.
            worker_ttl=1,
            # `prepare_for_work=True` would send CLIENT INFO, whose reply redis-py cannot parse if
            # the socket path contains a space.
            prepare_for_work=False,
        )
        self._worker.hostname, self._worker.pid = socket.gethostname(), os.getpid()
        self._published_counts = JobCounts()
        self._updated_at = -math.inf

    def publish_status(self, job_counts: JobCounts) -> None:
        """Write the record if it has changed, else only renew it: each write is a disk sync."""
        state = self._get_state(job_counts)
        if (
            (state, job_counts) == (self._worker.get_state(), self._published_counts)
            and time.monotonic() < self._updated_at + _FULL_UPDATE_INTERVAL_SECONDS
            and self._try_renew_record()
        ):
            return
        while not self._try_update_record(state, job_counts):
            self._redis.delete(self._worker.key)
            self._worker.register_birth()
        worker_registration.clean_worker_registry(self._queue)

    def unregister(self) -> None:
        self._worker.register_death()

    def _get_state(self, job_counts: JobCounts) -> WorkerStatus:
        if job_counts.running:
            return WorkerStatus.BUSY
        return WorkerStatus.SUSPENDED if is_suspended(self._redis) else WorkerStatus.IDLE

    def _try_renew_record(self) -> bool:
        key, ttl_seconds = self._worker.key, self._ttl_seconds
        is_fresh = self._redis.pttl(key) > 1000 * ttl_seconds * LEASE_RENEWAL_FRACTION
        return is_fresh or bool(self._redis.expire(key, ttl_seconds))

    def _try_update_record(self, state: WorkerStatus, job_counts: JobCounts) -> bool:
        """Update the RQ worker record. Return False if it did not exist or had expired."""
        worker, queue = self._worker, self._queue
        with self._redis.pipeline() as transaction:
            transaction.exists(worker.key)
            worker.set_state(state, transaction)
            # RQ's increment methods are not idempotent, and the transaction may be retried.
            transaction.hset(worker.key, "successful_job_count", job_counts.finished)
            transaction.hset(worker.key, "failed_job_count", job_counts.failed)
            worker.heartbeat(self._ttl_seconds, transaction)
            worker_registration.register(worker, transaction)
            transaction.sadd(queue.redis_queues_keys, queue.key)
            for key in (
                worker.redis_workers_keys,
                worker_registration.WORKERS_BY_QUEUE_KEY % queue.name,
                queue.redis_queues_keys,
            ):
                transaction.expire(key, KEY_TTL_SECONDS)
            if not transaction.execute()[0]:
                return False
        self._published_counts, self._updated_at = job_counts, time.monotonic()
        return True

"""Dequeues jobs from one RQ queue, in a process that shares one engine among all its queues."""

import logging
import threading
from collections.abc import Callable

from rq import Queue
from rq.exceptions import DequeueTimeout
from rq.job import Job as RQJob
from rq.suspension import is_suspended

log = logging.getLogger(__name__)

_POLL_INTERVAL_SECONDS = 1


def consume_queue(
    queue: Queue,
    *,
    on_job: Callable[[RQJob], None],
    can_dequeue: Callable[[], bool],
    stop_event: threading.Event,
) -> None:
    """Pass each job of `queue` to `on_job` until `stop_event` is set. `can_dequeue` must block.

    RQ's work loop is not used: it runs one job at a time, and would import any function, callback
    or webhook that the job names.
    """
    while not stop_event.is_set():
        try:
            if is_suspended(queue.connection):
                stop_event.wait(_POLL_INTERVAL_SECONDS)
            elif can_dequeue() and not stop_event.is_set() and (job := _dequeue_job(queue)):
                on_job(job)
        except Exception:
            log.exception("Dequeuing from %s failed", queue.name)
            stop_event.wait(_POLL_INTERVAL_SECONDS)


def _dequeue_job(queue: Queue) -> RQJob | None:
    """Dequeue a job from `queue`. RQ moves it atomically to an intermediate queue."""
    try:
        dequeued = Queue.dequeue_any(
            [queue], _POLL_INTERVAL_SECONDS, queue.connection, serializer=queue.serializer
        )
    except DequeueTimeout:
        return None
    return dequeued[0] if dequeued else None

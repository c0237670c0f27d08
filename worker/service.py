"""One worker process: a consumer per queue, one engine, and a heartbeat that renews job leases."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from uuid import uuid4

import c2t
from c2t.errors import DeviceUnusable, ModelsUnavailable
from worker.consumer import consume_queue
from worker.executor import JobExecutor
from worker.jobs import job_store
from worker.jobs.connection import create_client, execute_command
from worker.jobs.schemas import OUTLINE_QUEUE, RemoteModelStatus, WorkerInfo
from worker.jobs.settings import ServiceSettings
from worker.model_registry import ModelRegistry, get_configured_pairs
from worker.rq_registration import RQRegistration

log = logging.getLogger(__name__)

SHUTDOWN_GRACE_SECONDS = 4
STALL_TIMEOUT_SECONDS = 15 * 60
_UNHEALTHY_STALL_SECONDS = 2 * 60


class EngineDeadError(Exception):
    """A fatal engine error that restarting the process may clear."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"{cause} Start the worker again.")


class WorkerService:
    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._redis = create_client(settings.redis_address)
        self._worker_info = WorkerInfo(
            name=uuid4().hex[:12], host=socket.gethostname(), pairs=get_configured_pairs(settings)
        )
        if settings.llm_model:
            self._worker_info.remote = RemoteModelStatus(model=settings.llm_model)
        else:
            self._worker_info.pairs[settings.languages[0]].state = "loading"
        self._writer: c2t.Writer | None = None
        self._executor: JobExecutor | None = None
        self._threads: list[threading.Thread] = []
        self._rq_registrations: dict[str, RQRegistration] = {}
        self._stopping = threading.Event()
        self._unregistered = threading.Event()
        self._error: Exception | None = None

    def stop(self, error: Exception | None = None) -> None:
        self._error = self._error or error
        self._stopping.set()

    def run(self) -> None:
        """Process jobs until `stop`, finish or requeue active jobs, and raise any fatal error."""
        self._start_thread(self._run_heartbeat_loop)
        self._start_thread(self._start_consumers)
        self._stopping.wait()
        # The join has a timeout because Redis may be down; the leases then expire.
        self._start_thread(self._shut_down).join(SHUTDOWN_GRACE_SECONDS + 3)
        if self._error:
            raise self._error

    def _start_consumers(self) -> None:
        writer = self._writer = c2t.Writer(self._settings)
        model_registry = ModelRegistry(writer, self._worker_info.pairs)
        executor = JobExecutor(
            self._redis,
            writer,
            model_registry,
            worker_name=self._worker_info.name,
            lease_seconds=self._settings.lease_seconds,
            on_fatal=lambda error: self.stop(EngineDeadError(error)),
        )
        self._executor = executor
        first_language, *other_languages = self._settings.languages
        for queue in (*other_languages, OUTLINE_QUEUE):
            self._threads.append(self._start_thread(partial(self._consume_queue, queue, executor)))
        if not writer.remote:
            with suppress(ModelsUnavailable):
                model_registry.load(first_language)
        self._threads.append(
            self._start_thread(partial(self._consume_queue, first_language, executor))
        )

    def _consume_queue(self, queue: str, executor: JobExecutor) -> None:
        def can_dequeue() -> bool:
            if self._should_defer_to_other_worker(queue):
                self._stopping.wait(1)
                return False
            if not executor.limiter.wait_for_capacity(1):
                return False
            # Requeued jobs run exclusively, so a job dequeued now would delay them.
            if execute_command(self._redis, job_store.is_requeue_imminent()):
                self._stopping.wait(0.2)
                return False
            return True

        rq_queue = job_store.get_rq_queue(queue, self._redis)
        self._rq_registrations[rq_queue.name] = RQRegistration(
            rq_queue,
            name=f"{self._worker_info.name}-{queue}",
            lease_seconds=self._settings.lease_seconds,
        )
        consume_queue(
            rq_queue, on_job=executor.start_job, can_dequeue=can_dequeue, stop_event=self._stopping
        )

    def _should_defer_to_other_worker(self, queue: str) -> bool:
        if (
            queue not in self._worker_info.pairs
            or self._worker_info.pairs[queue].state != "unavailable"
        ):
            return False
        workers = job_store.QueueStats.from_reply(
            execute_command(self._redis, job_store.get_queue_stats())
        ).workers
        return any(
            worker_info.name != self._worker_info.name
            and worker_info.pairs[queue].state != "unavailable"
            for worker_info in workers
            if queue in worker_info.pairs
        )

    def _run_heartbeat_loop(self) -> None:
        lease_seconds = self._settings.lease_seconds
        interval, stall_seconds = min(1, lease_seconds / 6), 0.0
        while not self._unregistered.is_set():
            if executor := self._executor:
                executor.renew_leases()
                # Sum heartbeat intervals, not wall-clock time: time blocked on Redis does not
                # indicate an engine stall.
                stall_seconds = stall_seconds + interval if executor.has_stalled() else 0
                if stall_seconds > STALL_TIMEOUT_SECONDS:
                    executor.fail_running_jobs()
                    self.stop(
                        EngineDeadError("No job has moved for 15 minutes: the engine is stuck.")
                    )
            if not self._stopping.is_set():
                self._send_heartbeat(lease_seconds)
            for job_id in execute_command(
                self._redis, job_store.requeue_expired_jobs(lease_seconds)
            ):
                log.warning("Requeued job %s: its lease expired", job_id.decode())
            if self._settings.health_file and stall_seconds < _UNHEALTHY_STALL_SECONDS:
                with suppress(OSError):  # the disk may be full
                    self._settings.health_file.touch()
            self._unregistered.wait(interval)

    def _send_heartbeat(self, lease_seconds: float) -> None:
        if writer := self._writer:
            self._worker_info.device, self._worker_info.batch = writer.device, writer.batch
            if writer.remote and (status := self._worker_info.remote):
                status.problem = writer.remote.last_error
                status.fallback_count = writer.remote.fallback_count
        execute_command(self._redis, job_store.register_worker(self._worker_info, lease_seconds))
        if self._executor:
            for queue_name, registration in list(self._rq_registrations.items()):
                registration.publish_status(self._executor.get_job_counts(queue_name))

    def _shut_down(self) -> None:
        deadline = time.monotonic() + SHUTDOWN_GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        if self._executor:
            while self._executor.job_ids and time.monotonic() < deadline:
                time.sleep(0.05)
        self._unregistered.set()
        execute_command(self._redis, job_store.unregister_worker(self._worker_info.name))
        for registration in list(self._rq_registrations.values()):
            registration.unregister()
        if self._executor:
            self._executor.close()

    def _start_thread(self, target: Callable[[], None]) -> threading.Thread:
        def run_target() -> None:
            try:
                target()
            except Exception as error:
                if not isinstance(error, DeviceUnusable):
                    log.exception("Fatal error in a worker thread")
                self.stop(error)

        thread = threading.Thread(target=run_target, daemon=True)
        thread.start()
        return thread

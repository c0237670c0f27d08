"""Executes dequeued jobs, each in a thread that blocks on the shared engine."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from redis import Redis
from rq.job import Job as RQJob

from c2t.errors import DeviceUnusable, ModelsUnavailable, Refusal
from worker.concurrency import ConcurrencyLimiter, is_large_job
from worker.jobs import job_store
from worker.jobs.connection import execute_command
from worker.jobs.schemas import (
    JOB_ADAPTER,
    JOB_FUNCTION,
    Job,
    JobFailure,
    JobProgress,
    JobResult,
    OutlineJob,
    WriteJob,
)
from worker.model_registry import ModelRegistry
from worker.rq_registration import JobCounts
from worker.tasks import load_parser, perform

if TYPE_CHECKING:
    from c2t import Writer

log = logging.getLogger(__name__)

MAX_CRASH_COUNT = 1


@dataclass
class _ActiveJob:
    id: str
    queue: str
    crash_count: int
    inbox: str
    address: str
    is_streaming: bool = False
    # None until the job starts; it may first block on a free slot or on a model download.
    texts: list[str] | None = None


class JobExecutor:
    def __init__(
        self,
        redis: Redis,
        writer: Writer,
        model_registry: ModelRegistry,
        *,
        worker_name: str,
        lease_seconds: float,
        on_fatal: Callable[[Exception], None],
    ) -> None:
        self._redis = redis
        self._writer = writer
        self._model_registry = model_registry
        self._worker_name = worker_name
        self._lease_seconds = lease_seconds
        self._on_fatal = on_fatal
        self._active_jobs: dict[str, _ActiveJob] = {}
        self._finished_counts: Counter[str] = Counter()
        self._failed_counts: Counter[str] = Counter()
        self._is_closing = False
        self._has_progressed = False
        self.limiter = ConcurrencyLimiter(writer.batch)

    @property
    def job_ids(self) -> list[str]:
        return list(self._active_jobs)

    def get_job_counts(self, queue: str) -> JobCounts:
        running_count = sum(
            active_job.queue == queue for active_job in list(self._active_jobs.values())
        )
        return JobCounts(running_count, self._finished_counts[queue], self._failed_counts[queue])

    def renew_leases(self) -> None:
        """Renew the active jobs' leases, and finish those that were stopped before they started."""
        execute_command(self._redis, job_store.renew_leases(self.job_ids, self._lease_seconds))
        for active_job in list(self._active_jobs.values()):
            if active_job.texts is None and not execute_command(
                self._redis, job_store.is_job_active(active_job.id)
            ):
                self._finish_job(active_job, JobResult(stopped=True))

    def has_stalled(self) -> bool:
        """Return whether jobs are running but none has progressed or ended since the last call."""
        has_progressed, self._has_progressed = self._has_progressed, False
        # Remote requests have their own timeouts, and their fallback may first download models.
        is_exempt = self._writer.remote and (
            self._writer.remote.is_waiting_for_server
            or any(status.state == "loading" for status in self._model_registry.statuses.values())
        )
        return not has_progressed and not is_exempt and bool(self._get_running_jobs())

    def start_job(self, rq_job: RQJob) -> None:
        """Claim `rq_job` and start its thread. Blocks until its models load and a slot is free."""
        claim_reply = execute_command(
            self._redis, job_store.claim_job(rq_job.id, self._lease_seconds, self._worker_name)
        )
        if claim_reply is None:
            log.warning("Dropped job %s: it is closed or not in the job store", rq_job.id)
            self._redis.delete(rq_job.key)
            return
        if rq_job.id in self._active_jobs:
            return  # the job was requeued during a Redis outage, but still runs in this process
        crash_count, inbox, address = (value.decode() for value in claim_reply)
        active_job = self._active_jobs[rq_job.id] = _ActiveJob(
            rq_job.id, rq_job.origin, int(crash_count), inbox, address
        )
        if active_job.crash_count > MAX_CRASH_COUNT:
            log.error(
                "Job %s was running during two worker crashes; it will not be retried", rq_job.id
            )
            self._finish_job(active_job, JobResult(failure=JobFailure(reason="crashed")))
            return

        with self._handle_job_errors(active_job), ExitStack() as slot:
            job = _parse_job(rq_job)
            # Model loading may have caused the crash, so it runs exclusively too.
            if active_job.crash_count:
                slot.enter_context(self.limiter.acquire_slot(exclusive=True))
                self._load_models(job, active_job)
            else:
                self._load_models(job, active_job)
                slot.enter_context(
                    self.limiter.acquire_slot(exclusive=False, is_large=is_large_job(job))
                )
            thread = threading.Thread(
                target=self._execute_job, args=(active_job, job, slot.pop_all())
            )
            thread.daemon = True
            thread.start()

    def close(self) -> None:
        """Requeue every unfinished job at the front, without incrementing its `crash_count`."""
        self._is_closing = True
        for active_job in list(self._active_jobs.values()):
            execute_command(
                self._redis, job_store.requeue_job(active_job.id, active_job.crash_count)
            )
            log.info("Handed back job %s", active_job.id)
        self._writer.close()

    def fail_running_jobs(self) -> None:
        for active_job in self._get_running_jobs():
            self._finish_job(active_job, JobResult(failure=JobFailure(reason="timeout")))

    def _get_running_jobs(self) -> list[_ActiveJob]:
        return [
            active_job
            for active_job in list(self._active_jobs.values())
            if active_job.texts is not None
        ]

    def _load_models(self, job: Job, active_job: _ActiveJob) -> None:
        if isinstance(job, OutlineJob):
            load = load_parser
        elif self._model_registry.requires_model_load(job):
            load = partial(self._model_registry.load, job.language)
        else:
            return
        execute_command(
            self._redis, job_store.set_crash_count(active_job.id, active_job.crash_count + 1)
        )
        load()
        execute_command(
            self._redis, job_store.set_crash_count(active_job.id, active_job.crash_count)
        )

    def _execute_job(self, active_job: _ActiveJob, job: Job, slot: ExitStack) -> None:
        with slot, self._handle_job_errors(active_job):
            if self._is_closing:
                return
            # Increment `crash_count` beforehand, since a crashed process cannot record it.
            execute_command(
                self._redis, job_store.set_crash_count(active_job.id, active_job.crash_count + 1)
            )
            active_job.is_streaming = isinstance(job, WriteJob) and job.stream
            self._finish_job(
                active_job, perform(job, self._writer, partial(self._report_progress, active_job))
            )

    def _report_progress(self, active_job: _ActiveJob, texts: list[str]) -> bool:
        previous_texts, active_job.texts = active_job.texts, texts
        if previous_texts is not None and previous_texts != texts:
            self._has_progressed = True
            if active_job.is_streaming:
                progress = JobProgress(
                    job_id=active_job.id, address=active_job.address, texts=texts
                )
                self._redis.publish(
                    job_store.get_progress_channel(active_job.inbox), progress.model_dump_json()
                )
        return not self._is_closing and bool(
            execute_command(self._redis, job_store.is_job_active(active_job.id))
        )

    @contextmanager
    def _handle_job_errors(self, active_job: _ActiveJob) -> Iterator[None]:
        try:
            yield
        except DeviceUnusable as error:
            # The job is requeued with a crash counted, since it may have caused the device error.
            active_job.crash_count += 1
            self._on_fatal(error)
        except ModelsUnavailable as error:
            log.error("Job %s failed, models unavailable: %s", active_job.id, error)
            self._finish_job(active_job, JobResult(failure=JobFailure(reason="unavailable")))
        except Refusal as refusal:
            failure = JobFailure(reason="refused", refusal=refusal.reason, details=refusal.details)
            self._finish_job(active_job, JobResult(failure=failure))
        except Exception:
            if not self._is_closing:
                log.exception("Job %s failed", active_job.id)
            self._finish_job(active_job, JobResult(failure=JobFailure(reason="error")))

    def _finish_job(self, active_job: _ActiveJob, result: JobResult) -> None:
        if self._is_closing or active_job.id not in self._active_jobs:
            return
        execute_command(self._redis, job_store.finish_job(active_job.id, result))
        if self._active_jobs.pop(active_job.id, None):
            (self._failed_counts if result.failure else self._finished_counts)[
                active_job.queue
            ] += 1
        self._has_progressed = True
        log.info("Job %s: %s", active_job.id, result.failure.reason if result.failure else "done")


def _parse_job(rq_job: RQJob) -> Job:
    if rq_job.func_name != JOB_FUNCTION:
        raise ValueError(f"the job's func_name is not {JOB_FUNCTION}")
    return JOB_ADAPTER.validate_python(rq_job.args[0])

"""The job store: builds Redis commands that the bot (async) and the worker (sync) execute.

RQ stores and queues the jobs. job_store.lua adds guarantees that RQ lacks when a process is killed:
exactly one result per job, fast requeueing after a crash, and at most one queued job per owner.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from itertools import chain
from typing import Any, Literal, Self, get_args

import redis.asyncio
from pydantic import ValidationError
from redis import Redis
from rq import Queue
from rq.serializers import JSONSerializer

from worker.jobs.connection import Command, execute_command_async
from worker.jobs.schemas import JOB_FUNCTION, Job, JobFailure, JobResult, WorkerInfo

JobState = Literal["closed", "waiting", "running"]

KEY_TTL_SECONDS = 7 * 24 * 3600
JOB_TTL_SECONDS = 24 * 3600
HEARTBEAT_TIMEOUT_SECONDS = 3  # a live worker renews its leases every second
# A registration or a leader's lease is renewed once this fraction of its TTL remains, since each
# renewal is a disk sync.
LEASE_RENEWAL_FRACTION = 2 / 3
_REQUEUE_LOOKAHEAD_SECONDS = 10

_STATES: tuple[JobState, ...] = get_args(JobState)
_SCRIPT = files(__package__).joinpath("job_store.lua").read_text(encoding="utf-8")
_STOPPED_RESULT_JSON = JobResult(stopped=True).model_dump_json()
_EXPIRED_RESULT_JSON = JobResult(failure=JobFailure(reason="expired")).model_dump_json()
# RQ requires a client even to serialize a job. This client never connects.
_UNCONNECTED_CLIENT = Redis()


def get_rq_queue(name: str, connection: Redis = _UNCONNECTED_CLIENT) -> Queue:
    return Queue(f"c2t-{name}", connection=connection, serializer=JSONSerializer)


def get_progress_channel(inbox: str) -> str:
    return f"{inbox}:progress"


def _build_script_call(*arguments: str | float) -> Command:
    return ("EVAL", _SCRIPT, 0, *arguments)


def submit_job(
    job_id: str, job: Job, *, owner: str, chat: str, inbox: str, address: str
) -> list[Command]:
    """Enqueue `job`. Its result is added to the `inbox` stream, with `address` unchanged."""
    queue = get_rq_queue(job.queue)
    # RQ's default description would contain the user's text, and RQ logs it.
    rq_job = queue.create_job(
        JOB_FUNCTION, args=[job.model_dump(mode="json")], job_id=job_id, description=job.kind
    )
    rq_job.enqueued_at = datetime.now(UTC)
    fields = {
        "job": rq_job.key,
        "queue": queue.key,
        "taken": queue.intermediate_queue_key,
        "inbox": inbox,
        "address": address,
    }
    return [
        ("HSET", rq_job.key, *chain.from_iterable(rq_job.to_dict().items())),
        ("EXPIRE", rq_job.key, KEY_TTL_SECONDS),
        ("SADD", queue.redis_queues_keys, queue.key),
        ("EXPIRE", queue.redis_queues_keys, KEY_TTL_SECONDS),
        _build_script_call("submit_job", job_id, owner, chat, *chain.from_iterable(fields.items())),
    ]


def finish_job(job_id: str, result: JobResult) -> Command:
    """Close a job and enqueue its owner's next job. Only the first `result` is recorded."""
    registry_name = "failed" if result.failure else "finished"
    return _build_script_call("finish_job", job_id, result.model_dump_json(), registry_name)


def stop_job(job_id: str) -> Command:
    """Close a waiting job as stopped, or set the stop flag of a running job."""
    return _build_script_call("stop_job", job_id, _STOPPED_RESULT_JSON)


def discard_jobs(owner: str) -> Command:
    """Close all jobs of `owner` as stopped, without waiting for their workers."""
    return _build_script_call("discard_jobs", owner, _STOPPED_RESULT_JSON)


def claim_job(job_id: str, lease_seconds: float, worker_name: str) -> Command:
    """Acquire a job's lease. The reply is [crash count, inbox, address], or nil if it is closed."""
    return _build_script_call("claim_job", job_id, lease_seconds, worker_name)


def renew_leases(job_ids: list[str], lease_seconds: float) -> Command:
    return _build_script_call("renew_leases", lease_seconds, *job_ids)


def set_crash_count(job_id: str, crash_count: int) -> Command:
    return _build_script_call("set_crash_count", job_id, crash_count)


def requeue_job(job_id: str, crash_count: int) -> Command:
    return _build_script_call("requeue_job", job_id, crash_count)


def is_job_active(job_id: str) -> Command:
    """Build the command that replies 1 if the job is open and not stopped, otherwise 0."""
    return _build_script_call("is_job_active", job_id)


def requeue_expired_jobs(lease_seconds: float) -> Command:
    """Requeue jobs with expired leases, and fail jobs older than `JOB_TTL_SECONDS`.

    The reply lists the ids of the requeued jobs.
    """
    return _build_script_call(
        "requeue_expired_jobs",
        lease_seconds,
        JOB_TTL_SECONDS,
        _STOPPED_RESULT_JSON,
        _EXPIRED_RESULT_JSON,
    )


def is_requeue_imminent() -> Command:
    """Build the command that replies 1 if a worker's leases are about to expire."""
    return _build_script_call(
        "is_requeue_imminent", HEARTBEAT_TIMEOUT_SECONDS, _REQUEUE_LOOKAHEAD_SECONDS
    )


def register_worker(worker_info: WorkerInfo, lease_seconds: float) -> Command:
    return _build_script_call(
        "register_worker",
        worker_info.name,
        worker_info.model_dump_json(),
        round(lease_seconds * 1000),
        LEASE_RENEWAL_FRACTION,
    )


def unregister_worker(worker_name: str) -> Command:
    return _build_script_call("unregister_worker", worker_name)


def list_chat_jobs(chat: str) -> Command:
    """Build the command that lists the id and owner of each open job in `chat`."""
    return _build_script_call("list_chat_jobs", chat)


def get_queue_stats(
    queue: str = "", *, owner: str = "", chat: str = "", job_id: str = ""
) -> Command:
    """Build the command whose reply `QueueStats.from_reply` parses."""
    return _build_script_call("get_queue_stats", get_rq_queue(queue).key, owner, chat, job_id)


@dataclass(frozen=True)
class QueueStats:
    """Queue statistics relative to one job. An unsubmitted job counts as last in its queues."""

    workers: list[WorkerInfo]
    running_count: int
    open_job_count: int
    queue_index: int
    owner_queue_index: int
    chat_job_count: int
    state: JobState

    @classmethod
    def from_reply(cls, reply: list[Any]) -> Self:
        (
            serialized_workers,
            running_count,
            open_job_count,
            queue_index,
            owner_queue_index,
            chat_job_count,
            state_index,
        ) = reply
        workers = []
        for worker_info in serialized_workers:
            with suppress(ValidationError):  # the `WorkerInfo` is corrupt, or from a newer release
                workers.append(WorkerInfo.model_validate_json(worker_info))
        return cls(
            workers,
            running_count,
            open_job_count,
            queue_index,
            owner_queue_index,
            chat_job_count,
            _STATES[state_index],
        )


async def get_live_workers(client: redis.asyncio.Redis) -> list[WorkerInfo]:
    return QueueStats.from_reply(await execute_command_async(client, get_queue_stats())).workers

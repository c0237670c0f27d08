"""The job queue client: admission control, submission, status and cancellation."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bot.framework.events import EventEnvelope, EventOrigin, InternalEvent
from bot.framework.services import Services
from bot.storage.records import MINUTE, Record, RecordStore
from bot.text.i18n import LANGUAGES, Translator
from c2t.errors import UserError
from worker.jobs import job_store
from worker.jobs.connection import Command, execute_command_async
from worker.jobs.job_store import QueueStats
from worker.jobs.schemas import OUTLINE_QUEUE, Job

_RETRY_AFTER_SECONDS = 10


class RateLimitWindow(Record):
    """Admission timestamps of the last minute. Stored under chat id 0; /forget retains it."""

    kind = "usage"
    ttl_seconds = MINUTE

    times: tuple[float, ...] = ()


class AdmissionRejection(UserError):
    """The reason that admission control rejected a job. `t(reason, **details)` renders it.

    `retry_after` is the delay in seconds before a retry can succeed, or None if the rejection is
    permanent.
    """

    def __init__(self, reason: str, number: int = 0, retry_after: int | None = None) -> None:
        super().__init__(reason, number=number)
        self.retry_after = retry_after


@dataclass(frozen=True)
class JobStatus:
    """A job's state, rendered by `t(f"standing-{kind}", place=queue_position)`."""

    kind: Literal["writing", "reading", "queued", "behind-own", "loading", "no-worker", "closed"]
    queue_position: int = 0


def get_shared_owner(user_id: int) -> str:
    """Return the `owner` for jobs that `user_id` triggers for a group, such as game rounds.

    These jobs count against the user's limits and are enqueued one at a time across all chats.
    /cancel and /forget do not affect them.
    """
    return f"shared{user_id}"


class JobClient:
    """Submits and queries jobs. Each `owner` (default: the user) has one job enqueued at a time."""

    def __init__(
        self,
        services: Services,
        origin: EventOrigin,
        records: RecordStore,
        generate_id: Callable[[], str],
        commands: list[Command],
    ) -> None:
        self._services = services
        self._origin = origin
        self._records = records
        self._generate_id = generate_id
        self._commands = commands
        self._keys = services.keys
        self._chat_key = self._keys.add_bot_prefix(origin.chat_id)
        self._admission_lock: asyncio.Lock | None = None
        self._has_inherited_admission = False

    def inherit_admission(self) -> None:
        """Exempt the next job from admission control, since it replaces the finished job."""
        self._has_inherited_admission = True

    async def check_admission(
        self, queue: str, *, user_id: int | None = None
    ) -> AdmissionRejection | None:
        """Return the limit that rejects a job, or count it against the user and chat rate limits.

        Pass `user_id` if it differs from the context's user, as when a timer ends a round of that
        user's game. The user's admissions in other chats block until this context is committed, so
        concurrent requests cannot exceed a limit.
        """
        settings, origin = self._services.settings, self._origin
        user_id = user_id or origin.user_id
        if queue != OUTLINE_QUEUE and queue not in settings.languages:
            message_key = f"denied-language-{queue}"  # optional in each locale
            is_translated = all(Translator(code).has_message(message_key) for code in LANGUAGES)
            return AdmissionRejection(message_key if is_translated else "denied-language")
        if user_id in settings.operators:
            return None
        ids = {user_id, origin.chat_id, origin.telegram_chat_id}
        if settings.allowed and not ids & settings.allowed:
            return AdmissionRejection("denied-guest")
        if self._has_inherited_admission:
            self._has_inherited_admission = False
            return None

        await self._acquire_admission_lock(user_id)
        stats = await self.get_queue_stats(queue, owner=str(user_id))
        shared_stats = await self.get_queue_stats(queue, owner=get_shared_owner(user_id))
        if (
            user_jobs := stats.owner_queue_index + shared_stats.owner_queue_index
        ) >= settings.user_jobs:
            return AdmissionRejection("denied-user-jobs", user_jobs, _RETRY_AFTER_SECONDS)
        if origin.chat_id < 0 and stats.chat_job_count >= settings.chat_jobs:
            return AdmissionRejection(
                "denied-chat-jobs", stats.chat_job_count, _RETRY_AFTER_SECONDS
            )
        if stats.open_job_count >= settings.queue_limit:
            return AdmissionRejection("denied-queue-full", retry_after=_RETRY_AFTER_SECONDS)
        return await self._apply_rate_limits(user_id)

    def release_admission_lock(self) -> None:
        """Release the per-user admission lock. `Inbox` calls this after handling the event."""
        if self._admission_lock:
            self._admission_lock.release()
            self._admission_lock = None

    def submit_job(self, job: Job, on_result: InternalEvent, *, owner: str | None = None) -> str:
        """Enqueue an admitted `job` and return its id. The result goes to `on_result`."""
        job_id = self._generate_id()
        self._commands += job_store.submit_job(
            self._keys.add_bot_prefix(job_id),
            job,
            owner=self._get_owner_key(owner),
            chat=self._chat_key,
            inbox=self._keys.inbox,
            address=EventEnvelope.from_event(on_result, self._origin).model_dump_json(),
        )
        return job_id

    def stop_job(self, job_id: str) -> None:
        """Request a stop. Unless the job has finished, a result marked as stopped follows soon."""
        self._commands.append(job_store.stop_job(self._keys.add_bot_prefix(job_id)))

    def discard_user_jobs(self) -> None:
        """Close the user's jobs in every chat at once, each with an empty, stopped result."""
        self._commands.append(job_store.discard_jobs(self._get_owner_key(None)))

    async def list_chat_job_ids(self, *, current_user_only: bool = False) -> list[str]:
        """Return the ids of this chat's open jobs, or only the user's if `current_user_only`."""
        owners = await self._get_owners_by_job_id()
        return [
            job
            for job, owner in owners.items()
            if not current_user_only or owner == self._get_owner_key(None)
        ]

    async def get_requester_id(self, job_id: str) -> int | None:
        """Return the id of the user who requested `job_id`, or None if it is shared or closed."""
        owner = self._keys.remove_bot_prefix((await self._get_owners_by_job_id()).get(job_id, ""))
        return int(owner) if owner.lstrip("-").isdecimal() else None

    async def get_queue_stats(
        self, queue: str = "", job_id: str = "", owner: str | None = None
    ) -> QueueStats:
        command = job_store.get_queue_stats(
            queue,
            owner=self._get_owner_key(owner),
            chat=self._chat_key,
            job_id=self._keys.add_bot_prefix(job_id),
        )
        return QueueStats.from_reply(await execute_command_async(self._services.redis, command))

    async def get_job_status(
        self, queue: str, job_id: str = "", owner: str | None = None
    ) -> JobStatus:
        """Return the status of `job_id`, or if it is empty, of a job about to be submitted."""
        stats = await self.get_queue_stats(queue, job_id, owner)
        if job_id and stats.state == "closed":
            return JobStatus("closed")
        eligible_workers = [
            worker_info
            for worker_info in stats.workers
            if queue == OUTLINE_QUEUE or queue in worker_info.pairs
        ]
        if not eligible_workers:
            return JobStatus("no-worker")
        if stats.owner_queue_index:
            return JobStatus("behind-own", stats.owner_queue_index)
        if queue != OUTLINE_QUEUE and all(
            worker_info.is_loading(queue) for worker_info in eligible_workers
        ):
            return JobStatus("loading")
        free_slot_count = (
            sum(worker_info.batch for worker_info in eligible_workers) - stats.running_count
        )
        if stats.state == "running" or stats.queue_index < free_slot_count:
            return JobStatus("reading" if queue == OUTLINE_QUEUE else "writing")
        return JobStatus("queued", stats.queue_index - max(0, free_slot_count) + 1)

    async def _get_owners_by_job_id(self) -> dict[str, str]:
        jobs = await execute_command_async(
            self._services.redis, job_store.list_chat_jobs(self._chat_key)
        )
        return {self._keys.remove_bot_prefix(job_id): owner for job_id, owner in jobs}

    async def _acquire_admission_lock(self, user_id: int) -> None:
        if self._admission_lock is None:  # at most one lock per context, which rules out deadlock
            lock = self._services.admission_locks.setdefault(user_id, asyncio.Lock())
            await lock.acquire()
            self._admission_lock = lock

    async def _apply_rate_limits(self, user_id: int) -> AdmissionRejection | None:
        settings, now = self._services.settings, self._services.clock()
        rate_limits = {f"user{user_id}": ("denied-user-rate", settings.user_rate)}
        if self._origin.chat_id < 0:
            rate_limits[f"chat{self._origin.chat_id}"] = ("denied-chat-rate", settings.chat_rate)
        updated_windows = {}
        for name, (message_key, rate) in rate_limits.items():
            window = await self._records.load(RateLimitWindow, name, chat_id=0) or RateLimitWindow()
            times = [time for time in window.times if time > now - MINUTE]
            if len(times) >= rate:
                seconds = math.ceil(times[-rate] + MINUTE - now)
                return AdmissionRejection(message_key, seconds, seconds)
            updated_windows[name] = RateLimitWindow(times=(*times, now))
        for name, window in updated_windows.items():
            self._records.save(window, name, chat_id=0)
        return None

    def _get_owner_key(self, owner: str | None) -> str:
        return self._keys.add_bot_prefix(owner or self._origin.user_id)

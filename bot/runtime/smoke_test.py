"""An end-to-end smoke test: generates one story through the production job queue."""

import asyncio
from contextlib import suppress
from time import monotonic
from typing import Any
from uuid import uuid4

from redis.asyncio import Redis

from bot.text.suggestions import sample_opening, sample_phrases
from c2t.options import Options
from c2t.parsing.storyline import Storyline
from worker.jobs import job_store
from worker.jobs.check_result import CheckResult
from worker.jobs.connection import execute_command_async
from worker.jobs.schemas import JobResult, StoryRequest, WriteJob

_TIMEOUT_SECONDS = 180


async def run_smoke_test(redis: Redis, language: str) -> CheckResult:
    storyline = Storyline(sample_opening(language), sample_phrases(language, 1))
    request = StoryRequest(storyline=storyline, options=Options(max_tokens=20))
    job = WriteJob(language=language, passages=[request])
    name = f"check_{uuid4().hex}"
    inbox = f"c2t:{name}"
    try:
        async with redis.pipeline() as transaction:
            for command in job_store.submit_job(
                name, job, owner=name, chat=name, inbox=inbox, address=""
            ):
                transaction.execute_command(*command)
            await transaction.execute()
        error = await _wait_for_job_error(redis, language, name, inbox)
    finally:
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                await execute_command_async(redis, job_store.discard_jobs(name))
                await redis.delete(inbox)
    return CheckResult(not error, f"Story in '{language}'", error or "written through the queue")


async def _wait_for_job_error(redis: Redis, language: str, job_id: str, inbox: str) -> str | None:
    deadline = monotonic() + _TIMEOUT_SECONDS
    initially_loading: set[str] = set()
    while not (entries := await redis.xrange(inbox)):
        reply = await execute_command_async(
            redis, job_store.get_queue_stats(language, job_id=job_id)
        )
        stats = job_store.QueueStats.from_reply(reply)
        loading = {
            worker_info.name
            for worker_info in stats.workers
            if language in worker_info.pairs and worker_info.pairs[language].state == "loading"
        }
        # Extend the deadline during a model download, which may take hours. Only the workers first
        # observed loading count, since a crash-looping worker is always loading too.
        initially_loading = initially_loading or loading
        if loading & initially_loading:
            deadline = monotonic() + _TIMEOUT_SECONDS
        elif monotonic() > deadline:
            return (
                f"it is still {stats.state} after {_TIMEOUT_SECONDS} s, among "
                f"{stats.open_job_count} open jobs. See the workers' logs, or add a worker."
            )
        await asyncio.sleep(0.2)
    fields: Any = entries[0][1]
    failure = JobResult.model_validate_json(fields["body"]).failure
    return f"it failed ({failure.reason}). The worker's log says why." if failure else None

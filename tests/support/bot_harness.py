"""Test harness that runs the bot in-process with fake users and a controllable clock."""

import asyncio
import itertools
import signal
import time
from contextlib import AsyncExitStack, contextmanager

from redis import Redis
from rq.job import Job as RQJob
from rq.serializers import JSONSerializer

from bot.features import FEATURES
from bot.framework.services import Services
from bot.framework.telegram import connect_bot
from bot.framework.timers import fire_due_timers
from bot.runtime.app import App
from bot.settings import BotSettings
from bot.storage.clock import Clock
from tests.support.fake_bot_api import FakeBotApi
from tests.support.fake_users import UserFactory
from tests.support.processes import wait_until
from worker.jobs import job_store
from worker.jobs.connection import create_async_client
from worker.jobs.schemas import (
    JOB_ADAPTER,
    JobFailure,
    JobProgress,
    JobResult,
    ModelPairStatus,
    WorkerInfo,
)

# Each harness has a unique bot id, which isolates harnesses that share a Redis and a worker.
_BOT_IDS = itertools.count(100)


class BotHarness(UserFactory):
    """Async context manager that runs the bot. On exit, asserts that no API limit was violated."""

    def __init__(self, redis_url, worker=None, *, speed=200, features=FEATURES, **settings):
        """`speed` scales client and server rate limits. `settings` are `BotSettings` fields."""
        super().__init__(FakeBotApi(settings.pop("bot_id", None) or next(_BOT_IDS), speed=speed))
        self.redis = create_async_client(redis_url)
        self._worker = worker
        self._features = features
        self._settings = {"redis_url": redis_url, "telegram_rate": speed, "lease_seconds": 600}
        self._settings |= settings
        self._is_worker_running = worker is not None
        self._advanced_seconds = 0
        self._rewound_seconds = 0

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.telegram)
            await stack.enter_async_context(self.redis)
            await self.start()
            stack.push_async_callback(self._close_jobs)
            stack.push_async_callback(self.stop)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()
        assert not self.telegram.api_violations

    async def start(self, **overrides):
        self._settings |= overrides
        settings = BotSettings(_env_file=None, telegram_url=self.telegram.url, **self._settings)
        bot = connect_bot(settings, self.telegram.token)
        clock = Clock(
            system_time=lambda: time.time() + self._advanced_seconds - self._rewound_seconds,
            monotonic_time=lambda: time.monotonic() + self._advanced_seconds,
        )
        self.services = Services(settings, self.redis, bot, clock)
        app = App(self.services, self._features)
        self._stopping = asyncio.Event()
        self.running = asyncio.create_task(app.run(self._stopping))
        await wait_until(lambda: app.is_serving.is_set() or self.running.done())

    async def stop(self):
        self._stopping.set()
        try:
            await self.running
        finally:
            # Bypasses aiogram's `session.close()`, which sleeps for 0.25 s.
            await (await self.services.bot.session.create_session()).close()

    async def restart(self, **overrides):
        """Restart the bot on the same Redis, with `overrides` applied to its settings."""
        await self.stop()
        await self.start(**overrides)

    def get_clock_time(self):
        return self.services.clock()

    def rewind_wall_clock(self, seconds):
        """Move the wall clock back by `seconds`, as an operator or NTP could."""
        self._rewound_seconds += seconds

    async def advance_clock(self, seconds):
        """Advance the bot's clock by `seconds`, fire due timers and wait until the bot is idle."""
        self._advanced_seconds += seconds
        await fire_due_timers(self.services)
        await self.wait_until_idle()

    async def wait_until_idle(self):
        """Wait until the inbox, outbox, due timers and running jobs are all processed."""
        await wait_until(self._is_idle, poll_interval=0.002)

    @contextmanager
    def pause_worker(self):
        """Suspend the worker with SIGSTOP. Call `wait_until_idle` after the block.

        Inside the block, jobs stay open and the idle check ignores them.
        """
        self._worker.popen.send_signal(signal.SIGSTOP)
        self._is_worker_running = False
        try:
            yield
        finally:
            self._is_worker_running = True
            self._worker.popen.send_signal(signal.SIGCONT)

    async def get_open_job_ids(self):
        job_id_prefix = self.services.keys.add_bot_prefix("")
        return [
            job
            for job in await self.redis.zrange("c2t:jobs", 0, -1)
            if job.startswith(job_id_prefix)
        ]

    async def fail_jobs(self, reason="error"):
        """Complete all open jobs with a `JobFailure` for `reason`."""
        await self.finish_jobs(JobResult(failure=JobFailure(reason=reason)))

    async def finish_jobs(self, result):
        for job_id in await self.get_open_job_ids():
            await self.redis.execute_command(*job_store.finish_job(job_id, result))
        await self.wait_until_idle()

    async def _close_jobs(self):
        for job_id in await self.get_open_job_ids():
            await self.redis.execute_command(*job_store.finish_job(job_id, JobResult(stopped=True)))

    async def _is_idle(self):
        if self.running.done():
            raise self.running.exception() or AssertionError("the bot has stopped")
        if self.telegram.unconfirmed_updates:
            return False
        keys = self.services.keys
        async with self.redis.pipeline() as transaction:
            transaction.zrange("c2t:jobs", 0, -1).xlen(keys.inbox).xlen(keys.outbox)
            jobs, *pending_counts = await transaction.zcount(
                keys("timers"), 0, self.get_clock_time()
            ).execute()
        job_id_prefix = keys.add_bot_prefix("")
        return not any(pending_counts) and not (
            self._is_worker_running and any(job_id.startswith(job_id_prefix) for job_id in jobs)
        )

    async def get_job_payloads(self):
        """Return the payloads of the open jobs, oldest first, deserialized as in a worker."""
        with Redis.from_url(self._settings["redis_url"]) as redis:
            jobs = RQJob.fetch_many(await self.get_open_job_ids(), redis, serializer=JSONSerializer)
        return [JOB_ADAPTER.validate_python(job.args[0]) for job in jobs]

    async def register_fake_worker(self, *, batch=1, state="ready", problem="", seconds=600):
        """Register a fake worker that consumes no jobs, with a TTL of `seconds`."""
        pair = ModelPairStatus(lm="/models/causal", mlm="org/masked", state=state, problem=problem)
        pairs = {"ru": pair, "en": pair}
        worker_info = WorkerInfo(
            name="pretend", host="gpu-box", device="cpu", batch=batch, pairs=pairs
        )
        await self.redis.execute_command(*job_store.register_worker(worker_info, seconds))

    async def publish_progress(self, text):
        """Publish `text` as the partial output of each open job, as a worker would."""
        channel = job_store.get_progress_channel(self.services.keys.inbox)
        for job_id in await self.get_open_job_ids():
            address = await self.redis.hget(f"c2t:job:{job_id}", "address")
            progress = JobProgress(job_id=job_id, address=address, texts=[text])
            await self.redis.publish(channel, progress.model_dump_json())

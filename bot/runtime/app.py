"""The application: starts and supervises the loops between Telegram and Redis."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from aiogram.exceptions import TelegramBadRequest
from aiogram.types import (
    Message,
    Update,
)
from redis.exceptions import RedisError

from bot.delivery.sender import OutboxSender
from bot.features.stories.retention import apply_retention_policy
from bot.framework.router import FeatureDispatcher
from bot.framework.services import Services
from bot.framework.telegram import FatalError, call_with_retries, get_bot_username
from bot.framework.timers import run_timer_loop
from bot.ingress.inbox import Inbox
from bot.ingress.polling import poll_updates
from bot.ingress.progress import ProgressSubscriber
from bot.ingress.webhook import serve_webhook
from bot.runtime.backup import BackupRestoredError, create_restore_watcher
from bot.runtime.bot_profile import configure_bot_profile
from bot.runtime.health import HealthMonitor
from bot.runtime.leader_election import LeaderElection, LeadershipLostError
from bot.storage.compaction import run_compaction_loop
from worker.jobs import job_store
from worker.jobs.connection import execute_command_async

log = logging.getLogger(__name__)

_SHUTDOWN_TIMEOUT_SECONDS = 3


class App:
    """Runs the bot's loops. All state is in Redis, so restarting them recovers from any error."""

    def __init__(self, services: Services, features: FeatureDispatcher) -> None:
        self._services = services
        self._features = features
        self._health_monitor = HealthMonitor(services.settings.health_file)
        self._election = LeaderElection(services, self._health_monitor.report_health)
        self._sender: OutboxSender | None = None
        self.is_serving = asyncio.Event()

    async def run(self, stop_event: asyncio.Event) -> None:
        """Serve until `stop_event` is set. Raises `FatalError` if operator action is required."""
        serve_task = asyncio.create_task(self._run_election_loop())
        serve_task.add_done_callback(lambda _: stop_event.set())
        try:
            await stop_event.wait()
            if self._sender and not serve_task.done():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._sender.close(), _SHUTDOWN_TIMEOUT_SECONDS)
        finally:
            serve_task.cancel()
            await asyncio.wait([serve_task])
            with suppress(TimeoutError, RedisError):
                await asyncio.wait_for(self._election.release_leadership(), 1)
        if not serve_task.cancelled():
            serve_task.result()

    async def _run_election_loop(self) -> None:
        services = self._services
        for model in (Update, Message):
            # Build the pydantic schema now, or aiogram would build it while handling the first
            # update.
            model.model_rebuild()
        services.username = await get_bot_username(services.bot)
        while True:
            fatal_error = None
            try:
                await self._election.acquire_leadership()
                await self._run_leader_tasks()
            except* FatalError as errors:
                # Raised after the `except*` block, where Python before 3.11.4 would wrap it in a
                # group.
                fatal_error = _get_first_exception(errors)
            except* LeadershipLostError:
                log.warning("Another process has taken over")
            except* BackupRestoredError:
                log.warning("A backup was restored; going on from it")
            except* RedisError as errors:
                log.warning(
                    "Redis failed (%s); starting over", type(_get_first_exception(errors)).__name__
                )
            if fatal_error:
                raise fatal_error
            self.is_serving.clear()
            self._health_monitor.unregister_all_loops()
            await asyncio.sleep(0.5)

    async def _run_leader_tasks(self) -> None:
        watch_for_restore = await create_restore_watcher(self._services.redis)
        services, register_loop = self._services, self._health_monitor.register_loop
        await services.load_state()
        async with asyncio.TaskGroup() as task_group:
            sender = self._sender = OutboxSender(
                services, task_group, self._election.confirm_leadership
            )
            task_group.create_task(self._election.run_renewal_loop())
            task_group.create_task(watch_for_restore())
            task_group.create_task(self._receive_updates())
            task_group.create_task(self._consume_inbox(register_loop("inbox")))
            task_group.create_task(run_compaction_loop(services.redis, services.keys))
            task_group.create_task(run_timer_loop(services, register_loop("timers")))
            task_group.create_task(sender.run(register_loop("outbox")))
            task_group.create_task(ProgressSubscriber(services, self._features, sender).run())
            task_group.create_task(self._run_sweep_loop())
            task_group.create_task(configure_bot_profile(services, self._features))

    async def _consume_inbox(self, heartbeat: Callable[[], None]) -> None:
        await apply_retention_policy(self._services, heartbeat)
        await Inbox(self._services, self._features).run(heartbeat)

    async def _receive_updates(self) -> None:
        services, settings = self._services, self._services.settings
        update_types = self._features.dispatcher.resolve_used_update_types()
        if not (settings.webhook_url and settings.webhook_secret):
            await call_with_retries(services.bot.delete_webhook)
            self._set_serving_event()
            await poll_updates(services, update_types, self._health_monitor.register_loop("poll"))
            return
        url, secret = settings.webhook_url, settings.webhook_secret.get_secret_value()
        request = partial(
            services.bot.set_webhook, url, secret_token=secret, allowed_updates=update_types
        )
        async with serve_webhook(services, url, secret):
            try:
                await call_with_retries(request)
            except TelegramBadRequest as error:
                raise FatalError(f"Telegram refused C2T_WEBHOOK_URL: {error.message}") from None
            self._set_serving_event()
            await asyncio.Future()

    def _set_serving_event(self) -> None:
        log.info("Serving as @%s", self._services.username)
        self.is_serving.set()

    async def _run_sweep_loop(self) -> None:
        """Sweep the job store, so stopped and expired jobs are closed even with no live worker."""
        lease_seconds = self._services.settings.lease_seconds
        while True:
            await execute_command_async(
                self._services.redis, job_store.requeue_expired_jobs(lease_seconds)
            )
            await asyncio.sleep(lease_seconds / 2)


def _get_first_exception(error: BaseException) -> BaseException:
    return (
        _get_first_exception(error.exceptions[0])
        if isinstance(error, BaseExceptionGroup)
        else error
    )

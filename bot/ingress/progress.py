"""Streams partial job output to chats. Progress is the only best-effort delivery in the bot."""

import asyncio
import logging
from contextlib import suppress

from redis.asyncio.client import PubSub

from bot.delivery.sender import OutboxSender
from bot.framework.context import HandlerContext
from bot.framework.events import EventEnvelope
from bot.framework.router import FeatureDispatcher
from bot.framework.services import Services
from bot.storage.outbox_entries import OutboxEntry
from worker.jobs import job_store
from worker.jobs.connection import execute_command_async
from worker.jobs.schemas import JobProgress

log = logging.getLogger(__name__)

_MIN_RETRY_SECONDS = 0.1  # minimum retry delay, since each attempt renders the text again
_DRAFT_RENEWAL_SECONDS = 10  # Telegram hides a draft after 30 s


class ProgressSubscriber:
    def __init__(
        self, services: Services, features: FeatureDispatcher, sender: OutboxSender
    ) -> None:
        self._services = services
        self._features = features
        self._sender = sender
        self._latest_progress: dict[str, JobProgress] = {}
        self._update_events: dict[str, asyncio.Event] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as task_group, self._services.redis.pubsub() as channel:
            await channel.subscribe(job_store.get_progress_channel(self._services.keys.inbox))
            while True:
                if progress := await _receive_progress(channel):
                    if progress.job_id not in self._update_events:
                        self._update_events[progress.job_id] = asyncio.Event()
                        task_group.create_task(self._show_progress(progress.job_id))
                    self._latest_progress[progress.job_id] = progress
                    self._update_events[progress.job_id].set()

    async def _show_progress(self, job_id: str) -> None:
        """Send the latest progress of `job_id` as the rate limit allows, and renew its draft."""
        update_event = self._update_events[job_id]
        try:
            while update_event.is_set() or await self._is_job_active(job_id):
                update_event.clear()
                entry = await self._render_progress(self._latest_progress[job_id])
                if entry and (delay := self._sender.try_enqueue_preview(entry, job_id)):
                    await asyncio.sleep(max(delay, _MIN_RETRY_SECONDS))
                elif entry and entry.method == "sendMessageDraft":
                    with suppress(TimeoutError):
                        await asyncio.wait_for(update_event.wait(), _DRAFT_RENEWAL_SECONDS)
                elif not update_event.is_set():
                    break
        except Exception:
            log.exception("Showing the progress of job %s failed", job_id)
        finally:
            del self._latest_progress[job_id], self._update_events[job_id]

    async def _is_job_active(self, job_id: str) -> bool:
        command = job_store.is_job_active(job_id)
        return bool(await execute_command_async(self._services.redis, command))

    async def _render_progress(self, progress: JobProgress) -> OutboxEntry | None:
        envelope = EventEnvelope.model_validate_json(progress.address)
        context = await HandlerContext(
            self._services, envelope.origin, "preview"
        ).load_preferences()
        context.job_id = self._services.keys.remove_bot_prefix(progress.job_id)
        await self._features.dispatch_event("progress", envelope, progress.texts, context)
        return next(iter(context.outbox.entries), None)


async def _receive_progress(channel: PubSub) -> JobProgress | None:
    try:
        message = await channel.get_message(ignore_subscribe_messages=True, timeout=5)
        return JobProgress.model_validate_json(message["data"]) if message else None
    except ValueError:  # invalid payload; includes UnicodeDecodeError
        log.warning("Ignored a malformed progress message")
        return None

"""The inbox consumer: handles each update, job result and internal event exactly once."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aiogram.types import Update
from redis.exceptions import RedisError, WatchError

from bot.framework.context import HandlerContext
from bot.framework.events import EventEnvelope, EventOrigin
from bot.framework.router import EventType, FeatureDispatcher
from bot.framework.services import Services
from bot.ingress.allowlist import check_allowlist
from bot.ingress.chat_migration import DeferredJoin, handle_migration_update, is_migration_join
from bot.ingress.languages import get_fallback_language, save_last_language
from bot.ingress.updates import IncomingUpdate, parse_update
from bot.storage.records import build_stream_append_commands
from bot.storage.streams import ChatQueues, tail_stream
from bot.text.formatted_text import FormattedText
from worker.jobs.connection import Command, wait_to_retry_transaction
from worker.jobs.schemas import JobResult

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _InboxEntry:
    id: str
    fields: dict[str, str]
    payload: IncomingUpdate | EventEnvelope

    @property
    def origin(self) -> EventOrigin:
        return self.payload.origin

    @property
    def event_type(self) -> EventType:
        return "outcome" if self.fields["kind"] == "outcome" else "signal"


class Inbox:
    def __init__(self, services: Services, features: FeatureDispatcher) -> None:
        self._services = services
        self._features = features
        self._redis = services.redis
        self._stream = services.keys.inbox
        self._dead_letter_stream = services.keys("unclaimed")

    async def run(self, heartbeat: Callable[[], None]) -> None:
        await self._requeue_dead_letters()
        async with asyncio.TaskGroup() as task_group:
            queues = ChatQueues(task_group, self._handle_entry)
            async for entry_id, fields in tail_stream(self._redis, self._stream, heartbeat):
                if payload := await self._parse_entry(entry_id, fields):
                    queues.enqueue_item(
                        payload.origin.chat_id, _InboxEntry(entry_id, fields, payload)
                    )
                else:
                    await self._redis.xdel(self._stream, entry_id)

    async def _requeue_dead_letters(self) -> None:
        """Requeue the dead-letter events for which this release has a handler."""
        entries: Any = await self._redis.xrange(self._dead_letter_stream)
        for entry_id, fields in entries:
            payload = await self._parse_entry(entry_id, fields)
            if payload and self._has_handler(_InboxEntry(entry_id, fields, payload)):
                async with self._redis.pipeline() as transaction:
                    transaction.xadd(self._stream, fields)
                    transaction.xdel(self._dead_letter_stream, entry_id)
                    await transaction.execute()

    def _has_handler(self, entry: _InboxEntry) -> bool:
        return (
            isinstance(entry.payload, IncomingUpdate)
            or entry.payload.signal == DeferredJoin.stored_as
            or self._features.has_handler(entry.event_type, entry.payload)
        )

    async def _parse_entry(
        self, entry_id: str, fields: dict[str, str]
    ) -> IncomingUpdate | EventEnvelope | None:
        try:
            if fields["kind"] == "update":
                return await parse_update(self._services, fields["body"])
            return EventEnvelope.model_validate_json(fields["address"])
        except RedisError:
            raise
        except Exception:
            log.exception("Dropped inbox entry %s: parsing failed", entry_id)
            return None

    async def _handle_entry(self, entry: _InboxEntry) -> None:
        timer_cleanup: list[Command] = []
        if timer_key := entry.fields.get("timer"):
            if await self._redis.get(timer_key) != entry.fields["address"]:
                # The timer was cancelled or reset after it fired.
                await self._commit_entry(entry.id, [])
                return
            timer_cleanup.append(("DEL", timer_key))

        context = self._create_context(entry)
        if not self._has_handler(entry):
            await self._move_to_dead_letter(entry, await context.load_preferences())
            return
        try:
            try:
                context = await self._load_context(entry)
                await self._dispatch_entry(entry, context)
                commands = context.build_commands()
            except RedisError:
                raise
            except Exception:
                log.exception("Handling event %s failed", entry.id)
                commands = self._create_error_context(entry, context.t("error")).build_commands()
            await self._commit_entry(entry.id, [*timer_cleanup, *commands])
        finally:
            context.jobs.release_admission_lock()

    async def _move_to_dead_letter(self, entry: _InboxEntry, context: HandlerContext) -> None:
        assert isinstance(entry.payload, EventEnvelope)
        log.error(
            "No handler for %s %r. Moved it to %s until a release handles it.",
            *(entry.event_type, entry.payload.signal, self._dead_letter_stream),
        )
        if entry.event_type == "outcome":  # a job result, which a user is waiting for
            context.outbox.send_message(context.t("error"))
        fields = {name: value for name, value in entry.fields.items() if name != "v"}
        await self._commit_entry(
            entry.id,
            [
                *build_stream_append_commands(self._dead_letter_stream, **fields),
                *context.build_commands(),
            ],
        )

    def _create_context(self, entry: _InboxEntry) -> HandlerContext:
        milliseconds, sequence_number = map(int, entry.id.split("-"))
        actor = entry.payload.actor if isinstance(entry.payload, IncomingUpdate) else None
        return HandlerContext(
            self._services, entry.origin, f"{milliseconds:x}-{sequence_number}", actor
        )

    async def _load_context(self, entry: _InboxEntry) -> HandlerContext:
        origin, services = entry.origin, self._services
        if isinstance(entry.payload, IncomingUpdate) and not entry.payload.language:
            records = services.create_record_store(origin.chat_id, [])
            origin.language = (
                await get_fallback_language(records, origin.user_id) or origin.language
            )
        return await self._create_context(entry).load_preferences()

    async def _dispatch_entry(self, entry: _InboxEntry, context: HandlerContext) -> None:
        if isinstance(entry.payload, IncomingUpdate):
            if entry.payload.update is None:
                context.outbox.send_message(context.t("unreadable"))
            elif not await handle_migration_update(entry.payload.update, context):
                await self._dispatch_update(entry.payload.update, context, entry.payload.language)
        elif entry.event_type == "outcome":
            context.job_id = self._services.keys.remove_bot_prefix(entry.fields["job"])
            result = JobResult.model_validate_json(entry.fields["body"])
            await self._features.dispatch_event("outcome", entry.payload, result, context)
        else:
            await self._dispatch_internal_event(entry.payload, context)

    async def _dispatch_internal_event(
        self, envelope: EventEnvelope, context: HandlerContext
    ) -> None:
        if envelope.signal == DeferredJoin.stored_as:
            original_chat_id = self._services.chat_ids.get_original_id(context.chat_id)
            if not await is_migration_join(context, original_chat_id, envelope.due or 0):
                raw_update = DeferredJoin.model_validate(envelope.fields).update
                join_update = Update.model_validate(raw_update, context={"bot": self._services.bot})
                await self._dispatch_update(join_update, context, None)
            return
        await self._features.dispatch_event("signal", envelope, context)

    async def _dispatch_update(
        self, update: Update, context: HandlerContext, language: str | None
    ) -> None:
        context.is_callback_query = update.callback_query is not None
        if await check_allowlist(update, context):
            if language:
                await save_last_language(context, language)
            await self._features.dispatcher.feed_update(self._services.bot, update, context=context)
        # The client shows a spinner until the callback query is answered.
        if update.callback_query and not context.outbox.has_query_answer:
            context.outbox.answer_callback_query(update.callback_query)

    def _create_error_context(self, entry: _InboxEntry, text: FormattedText) -> HandlerContext:
        context = self._create_context(entry)
        update = entry.payload.update if isinstance(entry.payload, IncomingUpdate) else None
        if update and update.callback_query:
            context.outbox.answer_callback_query(update.callback_query, text, alert=True)
        elif update is None or update.message:
            context.outbox.send_message(text)
        return context

    async def _commit_entry(self, entry_id: str, commands: list[Command]) -> None:
        """Run `commands` and delete `entry_id` in one transaction, unless it is already deleted.

        It is already deleted if an earlier attempt succeeded but its reply was lost, or if another
        process became leader while this one was stalled.
        """
        if not commands:
            await self._redis.xdel(self._stream, entry_id)
            return
        handled_key = self._services.keys("handled", entry_id)
        while True:
            try:
                async with self._redis.pipeline() as transaction:
                    await transaction.watch(handled_key)
                    if not await transaction.xrange(self._stream, entry_id, entry_id):
                        return
                    transaction.multi()
                    for command in commands:
                        transaction.execute_command(*command)
                    transaction.xdel(self._stream, entry_id)
                    transaction.set(handled_key, 1, ex=10)
                    await transaction.execute()
                    return
            except WatchError as error:
                await wait_to_retry_transaction(error)

"""Sends outbox entries. An entry is deleted only after delivery or a permanent failure."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import Any

from aiogram.exceptions import (
    TelegramAPIError,
    TelegramBadRequest,
    TelegramForbiddenError,
    TelegramMigrateToChat,
    TelegramRetryAfter,
)
from aiogram.types import BufferedInputFile

from bot.delivery.rate_limiter import RateLimiter
from bot.delivery.substitutes import build_substitutes, get_fallback_entry
from bot.framework.services import Services
from bot.framework.telegram import (
    TRANSIENT_ERRORS,
    InternalServerError,
    MessageDeletedError,
    RawMethod,
    call_with_retries,
)
from bot.storage.outbox_entries import OutboxEntry, SentMessage
from bot.storage.records import DAY, MINUTE, RecordStore
from bot.storage.streams import ChatQueues, tail_stream
from worker.jobs import job_store
from worker.jobs.connection import Command, execute_command_async

log = logging.getLogger(__name__)

_ANSWER_TTL_SECONDS = 15
_DRAFT_TIMEOUT_SECONDS = 3
_COALESCE_LOOKAHEAD = 100
# After this duration of HTTP 500 errors, the entry's substitutes are tried too.
_HTTP_500_TIMEOUT_SECONDS = 5 * MINUTE
# After this duration of failures, the entry is dropped to unblock its queue.
_SUBSTITUTE_TIMEOUT_SECONDS = DAY

_EMIT_EVENT_SCRIPT = """
if redis.call('XDEL', KEYS[1], ARGV[1]) == 0 then return end
redis.call('XADD', KEYS[2], '*', 'v', 1, 'kind', 'signal', 'address', ARGV[2])
redis.call('EXPIRE', KEYS[2], ARGV[3])
"""


@dataclass(frozen=True)
class _QueuedCall:
    """The outbox entry with id `entry_id`, or a preview of the job `job_id`."""

    entry: OutboxEntry
    entry_id: str = ""
    job_id: str = ""
    # Not the timestamp in `entry_id`: the Redis clock may differ from the local one.
    read_at: float = field(default_factory=time.monotonic)


class _MessageNotFoundError(Exception):
    """The target message was never sent, or its id predates the group's migration."""


def _get_retry_timeout(entries: list[OutboxEntry], error: Exception) -> float:
    if not isinstance(error, InternalServerError):
        return math.inf
    return _HTTP_500_TIMEOUT_SECONDS if len(entries) == 1 else _SUBSTITUTE_TIMEOUT_SECONDS


class OutboxSender:
    def __init__(
        self,
        services: Services,
        task_group: asyncio.TaskGroup,
        confirm_leadership: Callable[[], Awaitable[None]],
    ) -> None:
        self._services = services
        self._confirm_leadership = confirm_leadership
        self._rate_limiter = RateLimiter(services.settings.telegram_rate)
        self._queues = ChatQueues(task_group, self._process_call)
        self._in_flight_ids: set[str] = set()
        self._is_closing = False

    async def run(self, heartbeat: Callable[[], None]) -> None:
        services = self._services
        async for entry_id, fields in tail_stream(services.redis, services.keys.outbox, heartbeat):
            try:
                entry = OutboxEntry.model_validate_json(fields.get("body", ""))
            except ValueError:
                log.exception("Skipped outbox entry %s: parsing failed", entry_id)
            else:
                self._queues.enqueue_item(entry.queue_key, _QueuedCall(entry, entry_id))

    async def close(self) -> None:
        """Stop starting requests, and wait until the in-flight ones are recorded."""
        self._is_closing = True
        while self._in_flight_ids:
            await asyncio.sleep(0.02)

    def try_enqueue_preview(self, entry: OutboxEntry, job_id: str) -> float:
        """Enqueue the preview `entry` and return 0, or return the seconds until the next attempt.

        A preview is accepted only if its chat's queue is empty and has unused rate limit capacity.
        """
        delay = (
            0.05
            if self._queues.get_pending_items(entry.queue_key)
            else self._rate_limiter.get_preview_delay(entry)
        )
        if delay <= 0:
            self._queues.enqueue_item(entry.queue_key, _QueuedCall(entry, job_id=job_id))
        return max(0, delay)

    async def _process_call(self, queued: _QueuedCall) -> None:
        if queued.job_id:
            await self._send_preview(queued.entry, queued.job_id)
        elif queued.entry.signal:
            await self._emit_event(queued.entry.signal, queued.entry_id)
        elif not await self._send_with_retries(queued):
            await self._services.redis.xdel(self._services.keys.outbox, queued.entry_id)

    async def _emit_event(self, envelope: str, entry_id: str) -> None:
        keys = self._services.keys
        arguments = (keys.outbox, keys.inbox, entry_id, envelope, job_store.KEY_TTL_SECONDS)
        await execute_command_async(
            self._services.redis, ("EVAL", _EMIT_EVENT_SCRIPT, 2, *arguments)
        )

    async def _send_with_retries(self, queued: _QueuedCall) -> bool:
        """Send `queued` with retries. Return whether it or a fallback entry was delivered."""
        entries = [queued.entry]
        while entries:
            try:
                return await call_with_retries(
                    partial(self._send_first_accepted, entries, queued),
                    get_timeout=partial(_get_retry_timeout, entries),
                )
            except (TelegramAPIError, _MessageNotFoundError) as error:
                entries = await self._get_fallback_entries(entries, error)
            except ValueError, LookupError, TypeError:
                log.exception("Dropped outbox entry %s to unblock its chat", queued.entry_id)
                break
        return False

    async def _send_first_accepted(self, entries: list[OutboxEntry], queued: _QueuedCall) -> bool:
        """Try `entries` in order until one is accepted. Return whether it was delivered.

        Each retry starts from `entries[0]`, so that an outage does not cause a substitute to be
        sent.
        """
        for entry in entries[:-1]:
            try:
                return await self._attempt_send(entry, queued)
            except MessageDeletedError:
                raise
            except (InternalServerError, TelegramBadRequest) as error:
                log.warning("%s in chat %s failed: %s", entry.method, entry.chat_id, error.message)
        return await self._attempt_send(entries[-1], queued)

    async def _attempt_send(self, entry: OutboxEntry, queued: _QueuedCall) -> bool:
        await self._rate_limiter.wait_for_chat_capacity(entry)
        if self._is_obsolete(queued):
            return False
        try:
            await self._send_entry(entry, queued.entry_id)
        except TelegramRetryAfter as error:
            self._rate_limiter.block_chat(entry, error.retry_after)
            raise
        return True

    def _is_obsolete(self, queued: _QueuedCall) -> bool:
        entry = queued.entry
        age = time.monotonic() - queued.read_at
        later_entries = (
            later.entry
            for later in islice(
                self._queues.get_pending_items(entry.queue_key), 1, _COALESCE_LOOKAHEAD
            )
        )
        # An event entry asserts that all earlier entries were delivered, so edits are not coalesced
        # across it.
        return (entry.is_query_answer and age > _ANSWER_TTL_SECONDS) or any(
            map(entry.is_superseded_by, takewhile(lambda later: not later.signal, later_entries))
        )

    async def _send_entry(self, entry: OutboxEntry, entry_id: str) -> None:
        request = await self._build_request(entry)
        try:
            async with self._rate_limiter.track_request(entry):
                await self._confirm_leadership()
                if self._is_closing:
                    # Block until cancelled. The next leader sends the entry.
                    await asyncio.Future()
                self._in_flight_ids.add(entry_id)
                result = await self._services.bot(request)
            await self._record_delivery(entry, result, entry_id)
        finally:
            self._in_flight_ids.discard(entry_id)

    async def _send_preview(self, entry: OutboxEntry, job_id: str) -> None:
        # Drop the preview of a closed job: its result may already be in the chat and must not be
        # overwritten.
        if not await execute_command_async(self._services.redis, job_store.is_job_active(job_id)):
            return
        # No short timeout for edits: a timed-out edit could still be applied and overwrite the
        # result.
        timeout = _DRAFT_TIMEOUT_SECONDS if entry.method == "sendMessageDraft" else None
        try:
            request = await self._build_request(entry)
            async with self._rate_limiter.track_request(entry, preview=True):
                await self._services.bot(request, request_timeout=timeout)
        except TelegramRetryAfter as error:
            self._rate_limiter.block_chat(entry, error.retry_after)
        except (*TRANSIENT_ERRORS, TelegramAPIError, _MessageNotFoundError):
            pass

    async def _get_fallback_entries(
        self, entries: list[OutboxEntry], error: Exception
    ) -> list[OutboxEntry]:
        """Return the alternatives to try after `entries` failed with `error`, best first."""
        entry = entries[0]
        reason = (
            error.message if isinstance(error, TelegramAPIError) else "target message not found"
        )
        match error:
            case MessageDeletedError():
                log.info("A sent message in chat %s was deleted immediately", entry.chat_id)
                return []
            case TelegramMigrateToChat() if entry.chat_id:
                await self._services.chat_ids.record_migration(
                    entry.chat_id, error.migrate_to_chat_id
                )
                return entries
            case TelegramForbiddenError():
                log.info("Chat %s has blocked or removed the bot", entry.chat_id)
                return []
        if "message is not modified" in reason:
            return []
        if fallback := get_fallback_entry(entry, reason):
            return [fallback]
        level = logging.INFO if entry.target or entry.is_query_answer else logging.ERROR
        log.log(level, "%s in chat %s was rejected: %s", entry.method, entry.chat_id, reason)
        if len(entries) > 1:
            return []
        substitutes = build_substitutes(entry, self._services.settings.languages[0])
        is_possible_outage = substitutes and isinstance(error, InternalServerError)
        return [entry, *substitutes] if is_possible_outage else substitutes

    async def _build_request(self, entry: OutboxEntry) -> RawMethod:
        params = dict(entry.params)
        if entry.chat_id is not None:
            params["chat_id"] = self._services.chat_ids.get_current_id(entry.chat_id)
        if entry.target is not None:
            params["message_id"] = await self._resolve_message_id(entry, entry.target)
            if params["message_id"] is None:
                raise _MessageNotFoundError
        else:
            thread_field = (
                "direct_messages_topic_id" if entry.is_direct_messages else "message_thread_id"
            )
            params[thread_field] = entry.thread_id
            params["reply_parameters"] = await self._build_reply_parameters(entry)
        if attachment := entry.attachment:
            params[attachment.field] = BufferedInputFile(attachment.content, attachment.filename)
        return RawMethod(api_method=entry.method, **params)

    async def _build_reply_parameters(self, entry: OutboxEntry) -> dict[str, Any] | None:
        """Build `reply_parameters` for `entry`.

        In a thread, a reply to a deleted message must fail, so that it is retried as a reply to
        `thread_root`.
        """
        if entry.reply_to and (replied_id := await self._resolve_message_id(entry, entry.reply_to)):
            return {"message_id": replied_id, "allow_sending_without_reply": not entry.thread_root}
        if entry.thread_root:
            return {"message_id": entry.thread_root, "allow_sending_without_reply": True}
        return None

    async def _resolve_message_id(self, entry: OutboxEntry, message: int | str) -> int | None:
        """Return the id of `message`, or None if it is unknown or predates a chat migration."""
        current_chat_id = self._services.chat_ids.get_current_id(entry.chat_id or 0)
        if isinstance(message, int):
            return message if entry.telegram_chat_id == current_chat_id else None
        sent = await self._create_record_store(entry, []).load(SentMessage, message)
        return sent.message_id if sent and sent.telegram_chat_id == current_chat_id else None

    async def _record_delivery(self, entry: OutboxEntry, result: Any, entry_id: str) -> None:
        commands: list[Command] = [("XDEL", self._services.keys.outbox, entry_id)]
        if entry.name and entry.target is None:
            chat_id, message_id = result["chat"]["id"], result["message_id"]
            sent = SentMessage(name=entry.name, telegram_chat_id=chat_id, message_id=message_id)
            records = self._create_record_store(entry, commands)
            records.save(sent, entry.name)
            records.save(sent, SentMessage.build_id_name(chat_id, message_id))
        async with self._services.redis.pipeline() as transaction:
            for command in commands:
                transaction.execute_command(*command)
            await transaction.execute()

    def _create_record_store(self, entry: OutboxEntry, commands: list[Command]) -> RecordStore:
        return self._services.create_record_store(entry.chat_id or 0, commands)

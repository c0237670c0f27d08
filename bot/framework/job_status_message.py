"""The status message that acknowledges a job, shows its state and has a Stop button."""

import zlib
from dataclasses import asdict

from aiogram.filters import LEAVE_TRANSITION, ChatMemberUpdatedFilter
from aiogram.filters.callback_data import CallbackData
from aiogram.types import CallbackQuery, ChatMemberUpdated, Message, MessageGenerationStopped

from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.jobs import JobStatus
from bot.framework.outbox import Keyboard, Text, build_button
from bot.framework.router import FeatureRouter
from bot.storage.records import Record
from bot.text.formatted_text import FormattedText
from worker.jobs.schemas import ClassifyJob, Job

router = FeatureRouter("job_status_message")

_WARNING_COOLDOWN_SECONDS = 30
_REFRESH_SECONDS = 8
# Refresh interval beyond `_MAX_NEAR_POSITION`, where hundreds of jobs may be queued.
_DISTANT_REFRESH_SECONDS = 20
_MAX_NEAR_POSITION = 10
# Position updates use at most half of a group's 20 messages a minute.
_GROUP_EDIT_INTERVAL_SECONDS = 6


class StopCallback(CallbackData, prefix="stop"):
    job_id: str


class RefreshJobStatus(InternalEvent, stored_as="Watch"):
    """Timer event that updates the status message if it differs from the job's status."""

    job_id: str
    queue: str
    kind: str
    queue_position: int = 0
    seconds_since_edit: float = 0
    # An inline message shows the status after `inline_prefix`, in place of a status message.
    inline_message_id: str = ""
    inline_prefix: FormattedText = FormattedText()


class WarningCooldown(Record):
    kind = "warned"
    ttl_seconds = _WARNING_COOLDOWN_SECONDS

    until: float = 0


async def start_job(
    context: HandlerContext,
    job: Job,
    on_result: InternalEvent,
    trigger_event: Message | CallbackQuery,
) -> str | None:
    """Submit `job`, send its status message and return its id.

    If admission control rejects it, reports the limit to the user and returns None.
    """
    if rejection := await context.jobs.check_admission(job.queue):
        await report_rejection(
            context, context.t(rejection.reason, **rejection.details), trigger_event
        )
        return None
    status = await context.jobs.get_job_status(job.queue)
    job_id = context.jobs.submit_job(job, on_result)
    text, keyboard = format_job_status(context, status), build_stop_keyboard(context, job_id)
    if status.kind == "writing" and isinstance(job, ClassifyJob):
        text = context.t("standing-classifying")
    context.outbox.send_message(
        text,
        keyboard,
        name=get_status_message_name(job_id),
        reply_to=get_trigger_message_id(trigger_event),
    )
    schedule_refresh(context, RefreshJobStatus(job_id=job_id, queue=job.queue, **asdict(status)))
    return job_id


def show_progress(context: HandlerContext, text: Text) -> None:
    """Show partial `text`: a draft in private chats, a status message edit in groups.

    Call it only from a job progress handler.
    """
    if context.is_private:
        context.outbox.send_draft(_get_draft_id(context.job_id), text)
    else:
        context.outbox.edit_message(
            get_status_message_name(context.job_id),
            text + " …",
            build_stop_keyboard(context, context.job_id),
        )


def show_result(
    context: HandlerContext, text: Text, keyboard: Keyboard, reply_to: int | None
) -> None:
    """Replace the status message with `text`. Call it only from a job result handler."""
    if context.is_private:
        # A draft is cleared only by a new message, not by an edit.
        context.outbox.send_message(
            text, keyboard, name=f"result:{context.job_id}", reply_to=reply_to
        )
        delete_status_message(context)
    else:
        cancel_refresh(context)
        context.outbox.edit_message(
            get_status_message_name(context.job_id), text, keyboard, resend=True, reply_to=reply_to
        )


def delete_status_message(context: HandlerContext) -> None:
    """Delete the status message and cancel its timer. Call it only from a job result handler."""
    cancel_refresh(context)
    context.outbox.delete_message(get_status_message_name(context.job_id))


def get_trigger_message_id(trigger_event: Message | CallbackQuery) -> int | None:
    """Return the id of the user's message to reply to, or None for a callback query."""
    return trigger_event.message_id if isinstance(trigger_event, Message) else None


def get_status_message_name(job_id: str) -> str:
    return f"job:{job_id}"


def format_job_status(context: HandlerContext, status: JobStatus) -> FormattedText:
    return context.t(f"standing-{status.kind}", place=status.queue_position)


def build_stop_keyboard(context: HandlerContext, job_id: str) -> Keyboard:
    return [[build_button(context.t("button-stop"), StopCallback(job_id=job_id))]]


@router.on_event(RefreshJobStatus)
async def handle_status_refresh(refresh: RefreshJobStatus, context: HandlerContext) -> None:
    status = await context.jobs.get_job_status(refresh.queue, refresh.job_id)
    # The job was closed at two consecutive refreshes without a result, so no result will arrive.
    if status.kind == refresh.kind == "closed":
        context.outbox.delete_message(get_status_message_name(refresh.job_id))
        return
    if await _is_edit_due(context, refresh, status):
        text = format_job_status(context, status)
        keyboard = build_stop_keyboard(context, refresh.job_id)
        if refresh.inline_message_id:
            context.outbox.edit_inline_message(
                refresh.inline_message_id, refresh.inline_prefix + text, keyboard
            )
        else:
            context.outbox.edit_message(get_status_message_name(refresh.job_id), text, keyboard)
        refresh.queue_position, refresh.seconds_since_edit = status.queue_position, 0
    refresh.kind = status.kind
    schedule_refresh(context, refresh)


async def _is_edit_due(
    context: HandlerContext, refresh: RefreshJobStatus, status: JobStatus
) -> bool:
    # Except in a private chat, the partial text replaces the status and must not be overwritten.
    shows_partial_text = not context.is_private or refresh.inline_message_id
    if status.kind == "closed" or (status.kind == "writing" and shows_partial_text):
        return False
    if status.kind != refresh.kind:
        return True
    if status.queue_position == refresh.queue_position:
        return False
    # Position N is updated at most every N seconds, so 500 jobs cost under 5 edits a second.
    group_job_count = 0 if context.is_private else len(await context.jobs.list_chat_job_ids())
    return refresh.seconds_since_edit >= max(
        status.queue_position, group_job_count * _GROUP_EDIT_INTERVAL_SECONDS
    )


@router.callback_query(StopCallback.filter())
async def handle_stop_callback(
    callback_query: CallbackQuery, callback_data: StopCallback, context: HandlerContext
) -> None:
    job_id = callback_data.job_id
    if job_id not in await context.jobs.list_chat_job_ids():
        context.outbox.answer_callback_query(callback_query, context.t("nothing-to-stop"))
    elif await context.is_owner_or_admin(
        requester_id := await context.jobs.get_requester_id(job_id) or 0
    ):
        context.jobs.stop_job(job_id)
    else:
        key = "anonymous-button" if context.is_anonymous_admin(requester_id) else "not-your-button"
        context.outbox.answer_callback_query(callback_query, context.t(key), alert=True)


@router.stopped_message_generation()
async def handle_draft_stopped(stopped: MessageGenerationStopped, context: HandlerContext) -> None:
    for job_id in await context.jobs.list_chat_job_ids():
        if _get_draft_id(job_id) == stopped.draft_id:
            context.jobs.stop_job(job_id)


@router.my_chat_member(ChatMemberUpdatedFilter(LEAVE_TRANSITION))
async def handle_bot_removed(_: ChatMemberUpdated, context: HandlerContext) -> None:
    for job_id in await context.jobs.list_chat_job_ids():
        context.jobs.stop_job(job_id)


async def report_rejection(
    context: HandlerContext, text: FormattedText, trigger_event: Message | CallbackQuery
) -> None:
    cooldown = await context.records.load(WarningCooldown, context.user.id) or WarningCooldown()
    if isinstance(trigger_event, CallbackQuery):
        context.outbox.answer_callback_query(trigger_event, text, alert=True)
    elif not context.is_private and context.now < cooldown.until:
        # A group's limit of 20 messages a minute is shared, so one member's repeated rejections
        # must not exhaust it.
        context.outbox.set_reaction(trigger_event.message_id, "😴")
    else:
        context.records.save(
            WarningCooldown(until=context.now + _WARNING_COOLDOWN_SECONDS), context.user.id
        )
        context.outbox.send_message(text, reply_to=trigger_event.message_id)


def schedule_refresh(context: HandlerContext, refresh: RefreshJobStatus) -> None:
    is_distant = refresh.queue_position > _MAX_NEAR_POSITION
    delay_seconds = _DISTANT_REFRESH_SECONDS if is_distant else _REFRESH_SECONDS
    refresh.seconds_since_edit += delay_seconds
    context.timers.set(get_status_message_name(refresh.job_id), refresh, after=delay_seconds)


def cancel_refresh(context: HandlerContext) -> None:
    """Stop updating the status of the context's job. Call it only from a job result handler."""
    context.timers.cancel(get_status_message_name(context.job_id))


def _get_draft_id(job_id: str) -> int:
    return zlib.crc32(job_id.encode()) >> 1 or 1

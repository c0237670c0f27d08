"""Deletes a user's indexed records and jobs after /forget. Each chat deletes its own records."""

from bot.framework.context import HandlerContext
from bot.framework.events import DeleteChatUserData, DeleteUserData, InternalEvent
from bot.framework.router import FeatureRouter
from bot.storage.outbox_entries import SentMessage
from bot.storage.preferences import Preferences

router = FeatureRouter("data-deletion")


class DeleteMessageIds(InternalEvent, stored_as="ForgetMessages"):
    """Deletes the `SentMessage` records `names` of a private chat.

    They are deleted last, because the outbox needs them to delete the status messages of the
    discarded jobs. `is_outbox_flushed` is true once those deletions have been sent.
    """

    names: list[str]
    is_outbox_flushed: bool = False


@router.on_event(DeleteUserData)
async def handle_delete_user_data(event: DeleteUserData, context: HandlerContext) -> None:
    """Emit `DeleteChatUserData` in each of the user's chats, then discard the user's jobs."""
    user_id, records = event.user_id, context.records
    records.delete(Preferences, chat_id=user_id)
    for chat_id in await records.list_user_chat_ids(user_id):
        context.emit_event(DeleteChatUserData(user_id=user_id), chat_id=chat_id)
    context.jobs.discard_user_jobs()
    sent_messages = await records.list_user_records(SentMessage, owner_user_id=user_id)
    context.emit_event(DeleteMessageIds(names=[name for _, name in sent_messages]), chat_id=user_id)


@router.on_event(DeleteChatUserData)
async def handle_delete_chat_user_data(event: DeleteChatUserData, context: HandlerContext) -> None:
    # A handler of this chat may have submitted a job concurrently with `DeleteUserData`.
    for job_id in await context.jobs.list_chat_job_ids(current_user_only=True):
        context.jobs.stop_job(job_id)
    await context.records.delete_user_records(event.user_id, exclude=SentMessage)
    context.request_compaction()


@router.on_event(DeleteMessageIds)
async def handle_delete_message_ids(event: DeleteMessageIds, context: HandlerContext) -> None:
    if not event.is_outbox_flushed:
        context.emit_event_after_delivery(event.model_copy(update={"is_outbox_flushed": True}))
        return
    for name in event.names:
        context.records.delete(SentMessage, name, owner_user_id=context.chat_id)
    context.request_compaction()  # The flushed outbox entries may have contained the user's text.

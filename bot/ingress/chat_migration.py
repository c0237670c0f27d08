"""Group to supergroup migration. Telegram sends a join update before the migration message."""

from typing import Any

from aiogram.filters import JOIN_TRANSITION, ChatMemberUpdatedFilter
from aiogram.types import Update

from bot.framework.context import HandlerContext
from bot.framework.events import ChatMigrated, InternalEvent
from bot.storage.records import MINUTE, Record

_JOIN_DELAY_SECONDS = 3
_JOIN_FILTER = ChatMemberUpdatedFilter(JOIN_TRANSITION)


class DeferredJoin(InternalEvent, stored_as="HeldJoin"):
    """The bot's join to a supergroup, dispatched after a delay unless a migration caused it."""

    update: dict[str, Any]


class ChatMigration(Record):
    kind = "upgraded"

    at: float


async def handle_migration_update(update: Update, context: HandlerContext) -> bool:
    """Handle `update` if it is or may be part of a migration, and return whether it was."""
    message, member_update = update.message, update.my_chat_member
    if message and (message.migrate_from_chat_id or message.migrate_to_chat_id):
        context.records.save(ChatMigration(at=context.now))
        if message.migrate_from_chat_id:
            context.emit_event(ChatMigrated())
        return True
    if (
        member_update
        and member_update.chat.type == "supergroup"
        and await _JOIN_FILTER(member_update)
    ):
        deferred_join = DeferredJoin(
            update=update.model_dump(mode="json", exclude_unset=True, by_alias=True)
        )
        context.timers.set("join", deferred_join, after=_JOIN_DELAY_SECONDS)
        return True
    return False


async def is_migration_join(
    context: HandlerContext, original_chat_id: int, due_time: float
) -> bool:
    """Return whether the join deferred until `due_time` was caused by a chat migration."""
    migration = await context.records.load(ChatMigration, chat_id=original_chat_id)
    return migration is not None and migration.at > due_time - MINUTE

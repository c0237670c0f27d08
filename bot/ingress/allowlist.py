"""The user and chat allowlist (`C2T_ALLOWED`)."""

from aiogram.types import Update

from bot.framework.context import HandlerContext
from bot.storage.records import DAY, Record


class GuestAccess(Record):
    """Lets a member of an allowed group submit game moves in private, but not request stories."""

    kind = "guest"
    ttl_seconds = DAY


async def check_allowlist(update: Update, context: HandlerContext) -> bool:
    """Return whether `update` is allowed. A rejected sender is told how to get access."""
    allowed = context.settings.allowed
    if not allowed or context.is_operator or context.user.id in allowed:
        return True
    if {context.chat_id, context.origin.telegram_chat_id} & allowed:
        context.records.save(GuestAccess(), chat_id=context.user.id)
        return True
    if context.is_private and await context.records.load(GuestAccess):
        return True

    text = update.message.text if update.message else None
    if text and (context.is_private or text.startswith("/")):
        context.outbox.send_message(
            context.t("not-allowed", id=str(context.origin.telegram_chat_id))
        )
    return False

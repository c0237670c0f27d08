"""Fallback handlers that respond to unknown commands, message types and callback queries."""

from aiogram import F
from aiogram.filters import or_f
from aiogram.types import CallbackQuery, Message

from bot.framework.context import HandlerContext
from bot.framework.router import FeatureRouter

router = FeatureRouter("fallback")

_MEDIA_CONTENT_TYPES = {
    *("photo", "video", "video_note", "animation", "sticker", "voice", "audio", "document"),
    *("contact", "location", "venue", "poll", "dice", "story", "rich_message"),
    *("live_photo", "paid_media", "game", "invoice", "giveaway", "giveaway_winners", "widget"),
    "unknown",  # a content type that is newer than aiogram or the Bot API server
}


async def _has_bot_mention(message: Message, context: HandlerContext) -> bool:
    """Return whether the command ends with this bot's `@username`.

    In a group, a command without that suffix may be addressed to another bot.
    """
    return (message.text or "").split()[0].lower().endswith(f"@{context.username.lower()}")


@router.message(F.text.startswith("/"), or_f(F.chat.type == "private", _has_bot_mention))
async def handle_unknown_command(_: Message, context: HandlerContext) -> None:
    context.outbox.send_message(context.t("unknown-command"))


@router.message(F.chat.type == "private", F.content_type.in_(_MEDIA_CONTENT_TYPES))
async def handle_non_text_message(message: Message, context: HandlerContext) -> None:
    context.outbox.send_message(context.t("only-text"), reply_to=message.message_id)


@router.callback_query()
async def handle_unknown_callback(callback_query: CallbackQuery, context: HandlerContext) -> None:
    context.outbox.answer_callback_query(callback_query, context.t("stale-button"), alert=True)

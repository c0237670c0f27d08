"""Handlers for /forget, which asks for confirmation and then deletes a user's stored data."""

from typing import Literal

from aiogram.filters.callback_data import CallbackData
from aiogram.types import CallbackQuery, Message

from bot.framework.callback_data import ExportAllCallback
from bot.framework.context import HandlerContext
from bot.framework.events import DeleteUserData
from bot.framework.filters import build_command_filter
from bot.framework.outbox import Keyboard, build_button, build_link_button
from bot.framework.router import FeatureRouter
from bot.storage.stories import list_story_keys
from bot.text.formatted_text import FormattedText

router = FeatureRouter("privacy", private_commands=["forget"])

_DEEP_LINK_PAYLOAD = "forget"


class ForgetCallback(CallbackData, prefix="forget"):
    action: Literal["confirm", "cancel"]
    user_id: int
    story_count: int = 0  # the count that the confirmation message displayed


@router.message(build_command_filter("forget"))
@router.message(
    build_command_filter("start"), lambda _, command: command.args == _DEEP_LINK_PAYLOAD
)
async def handle_forget_command(message: Message, context: HandlerContext) -> None:
    if context.user.id < 0:
        context.outbox.send_message(context.t("forget-anonymous"), reply_to=message.message_id)
        return
    story_count = len(await list_story_keys(context.records, context.user.id))
    context.outbox.send_message(
        *_render_confirmation(story_count, context), reply_to=message.message_id
    )


@router.callback_query(ForgetCallback.filter())
async def handle_forget_callback(
    callback_query: CallbackQuery, callback_data: ForgetCallback, context: HandlerContext
) -> None:
    t, user_id = context.t, context.user.id
    if callback_data.user_id != user_id or not callback_query.message:
        context.outbox.answer_callback_query(callback_query, t("forget-not-yours"), alert=True)
        return
    story_count = len(await list_story_keys(context.records, user_id))
    keyboard: Keyboard = ()
    if callback_data.action == "cancel":
        text = t("forget-cancelled")
    elif story_count > callback_data.story_count:
        text, keyboard = _render_confirmation(story_count, context)
        context.outbox.answer_callback_query(callback_query, t("forget-outdated"), alert=True)
    else:
        context.emit_event(DeleteUserData(user_id=user_id), chat_id=user_id)
        text = t("forgotten")
    context.outbox.edit_message(callback_query.message.message_id, text, keyboard, resend=True)


def _render_confirmation(
    story_count: int, context: HandlerContext
) -> tuple[FormattedText, Keyboard]:
    t, user_id = context.t, context.user.id
    # The export contains stories from every chat, so it is sent only in private.
    export_button = (
        build_button(t("button-export-all"), ExportAllCallback())
        if context.is_private
        else build_link_button(t("button-export-all"), context.build_deep_link(_DEEP_LINK_PAYLOAD))
    )
    confirm_callback = ForgetCallback(action="confirm", user_id=user_id, story_count=story_count)
    return t("forget-confirm", count=story_count), [
        [export_button] if story_count else [],
        [
            build_button(t("button-forget"), confirm_callback),
            build_button(
                t("button-forget-cancel"), ForgetCallback(action="cancel", user_id=user_id)
            ),
        ],
    ]

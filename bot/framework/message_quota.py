"""Rate limits for actions that send messages without a job, such as an export or a menu.

Telegram limits a group to 20 messages a minute, edits included, so each member has a lower quota.
"""

import math
from collections.abc import Awaitable, Callable

from aiogram.types import CallbackQuery, Message
from pydantic import Field

from bot.framework.context import HandlerContext
from bot.framework.job_status_message import report_rejection
from bot.storage.records import MINUTE, Record

# Quotas, in messages per minute.
_GROUP_LIMIT = 10
_GROUP_MEMBER_LIMIT = 6
_PRIVATE_CHAT_LIMIT = 30
_GROUP_MEMBER_MENU_LIMIT = 8

_MENU_WINDOW_NAME = "menus"

_CountedMessage = tuple[int, float]  # (user_id, timestamp)


class MessageQuotaWindow(Record):
    """The messages counted against a chat's quota in the last 60 seconds, oldest first."""

    kind = "message-quota"
    ttl_seconds = MINUTE

    messages: list[_CountedMessage] = Field(default_factory=list)

    def get_user_messages(self, user_id: int) -> list[_CountedMessage]:
        return [message for message in self.messages if message[0] == user_id]


async def run_with_message_quota(
    action: Callable[[], Awaitable[None]],
    trigger_event: Message | CallbackQuery,
    context: HandlerContext,
    *,
    min_cost: int = 1,
) -> None:
    """Await `action()`, or report the retry delay if the user's or the chat's quota is exhausted.

    It needs capacity for `min_cost` messages, and is also charged for any more that it sends.
    """
    window = await _load_window("", context)
    quotas = (
        [(window.messages, _PRIVATE_CHAT_LIMIT)]
        if context.is_private
        else [
            (window.messages, _GROUP_LIMIT),
            (window.get_user_messages(context.user.id), _GROUP_MEMBER_LIMIT),
        ]
    )
    if not await _check_quotas(quotas, min_cost, trigger_event, context):
        return
    previous_entry_count = len(context.outbox.entries)
    await action()
    cost = max(min_cost, len(context.outbox.entries) - previous_entry_count)
    window.messages += [(context.user.id, context.now)] * cost
    context.records.save(window)


async def acquire_menu_quota(
    trigger_event: Message | CallbackQuery, context: HandlerContext
) -> bool:
    """Charge a group member for one menu, or report the retry delay and return False."""
    window = await _load_window(_MENU_WINDOW_NAME, context)
    quota = (window.get_user_messages(context.user.id), _GROUP_MEMBER_MENU_LIMIT)
    if not await _check_quotas([quota], 1, trigger_event, context):
        return False
    window.messages.append((context.user.id, context.now))
    context.records.save(window, _MENU_WINDOW_NAME)
    return True


async def _load_window(name: str, context: HandlerContext) -> MessageQuotaWindow:
    window = await context.records.load(MessageQuotaWindow, name) or MessageQuotaWindow()
    window.messages = [message for message in window.messages if message[1] > context.now - MINUTE]
    return window


async def _check_quotas(
    quotas: list[tuple[list[_CountedMessage], int]],
    cost: int,
    trigger_event: Message | CallbackQuery,
    context: HandlerContext,
) -> bool:
    """Return whether each `(messages, limit)` has capacity for `cost`, or report the delay."""
    timestamps = [
        messages[cost - limit - 1][1] for messages, limit in quotas if len(messages) + cost > limit
    ]
    if timestamps:
        seconds = math.ceil(max(timestamps) + MINUTE - context.now)
        text = context.t("denied-message-rate", number=seconds)
        await report_rejection(context, text, trigger_event)
    return not timestamps

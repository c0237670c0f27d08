"""The sender of an update and their role in the chat."""

import unicodedata
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from aiogram import Bot
from aiogram.exceptions import TelegramBadRequest, TelegramForbiddenError, TelegramRetryAfter
from aiogram.types import Chat, User

from bot.framework.telegram import RawMethod, call_with_retries
from bot.text.formatted_text import truncate_text

# `hidden` is an anonymous admin, whom the Bot API reports as a non-member.
Role = Literal["admin", "member", "hidden"]

_ROLE_BY_STATUS: dict[str, Role] = {"creator": "admin", "administrator": "admin", "left": "hidden"}
_QUERY_TIMEOUT_SECONDS = 5
_MAX_NAME_LENGTH = 32
# Code points that Unicode classifies as letters or symbols but that render as blank.
_BLANK_CHARACTERS = "\u115f\u1160\u2800\u3164\uffa0"
_ZERO_WIDTH_JOINER = "\u200d"


@dataclass(frozen=True)
class Actor:
    """A user, or the `sender_chat` of a message from an anonymous admin or a channel."""

    id: int
    name: str

    @classmethod
    def from_sender(cls, sender: User | Chat) -> Actor:
        name = _sanitize_name(sender.full_name) or _sanitize_name(sender.username or "")
        return cls(sender.id, name or f"№{abs(sender.id) % 10_000:04}")


async def get_chat_role(bot: Bot, chat_id: int, user_id: int) -> Role:
    # getChatAdministrators may omit anonymous admins, and getChatMember is reliable only if the bot
    # is an admin, so both are queried.
    admins = await _query_bot_api(
        bot, RawMethod(api_method="getChatAdministrators", chat_id=chat_id)
    )
    if any(admin["user"]["id"] == user_id for admin in admins or ()):
        return "admin"
    member = await _query_bot_api(
        bot, RawMethod(api_method="getChatMember", chat_id=chat_id, user_id=user_id)
    )
    role = _ROLE_BY_STATUS.get(member["status"], "member") if member else "hidden"
    return (
        "member" if role == "hidden" and await _is_readable_by_non_members(bot, chat_id) else role
    )


async def _is_readable_by_non_members(bot: Bot, chat_id: int) -> bool:
    """Return whether the chat is a public group or a channel's discussion group.

    Non-members can press buttons there, and have the same status as anonymous admins.
    """
    chat = await _query_bot_api(bot, RawMethod(api_method="getChat", chat_id=chat_id))
    return not chat or "username" in chat or "linked_chat_id" in chat


async def _query_bot_api(bot: Bot, method: RawMethod) -> Any:
    """Return the result of `method`, or None on HTTP 400 or 403.

    Timeouts are short because the chat's other updates are blocked meanwhile.
    """
    try:
        return await call_with_retries(
            partial(bot, method, request_timeout=_QUERY_TIMEOUT_SECONDS),
            get_timeout=lambda error: (
                _QUERY_TIMEOUT_SECONDS if isinstance(error, TelegramRetryAfter) else 1
            ),
        )
    except TelegramBadRequest, TelegramForbiddenError:
        return None


def _sanitize_name(name: str) -> str:
    """Strip control and bidi characters from `name`. Return "" if nothing visible remains."""
    sanitized = "".join(
        " " if character in _BLANK_CHARACTERS or character.isspace() else character
        for character in name
        if character == _ZERO_WIDTH_JOINER or unicodedata.category(character) not in ("Cf", "Cc")
    )
    is_visible = any(unicodedata.category(character)[0] in "LNPS" for character in sanitized)
    return truncate_text(sanitized, _MAX_NAME_LENGTH) if is_visible else ""

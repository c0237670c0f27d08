"""Parses a raw update and resolves its chat, thread and sender."""

import json
from dataclasses import dataclass
from typing import Any

from aiogram.dispatcher.middlewares.user_context import UserContextMiddleware
from aiogram.types import Message, Update
from pydantic import BaseModel

from bot.framework.events import EventOrigin
from bot.framework.services import Services
from bot.framework.users import Actor
from bot.ingress.structured_text import convert_to_text_message
from bot.text.i18n import resolve_locale


@dataclass(frozen=True)
class IncomingUpdate:
    """A parsed update and its origin.

    `update` is None if aiogram cannot parse a message whose sender expects a reply. `language` is
    None if the update has no language code; `origin.language` is then the first of
    `settings.languages`.
    """

    origin: EventOrigin
    actor: Actor | None
    update: Update | None
    language: str | None


class _MinimalChat(BaseModel):
    id: int


class _MinimalMessage(BaseModel):
    """The minimum fields needed to send a parse error reply to a message's chat."""

    chat: _MinimalChat
    text: Any = None


async def parse_update(services: Services, body: str) -> IncomingUpdate | None:
    """Parse the JSON `body`. Returns None for an ignored update; raises ValueError if invalid."""
    raw_json = json.loads(body)
    try:
        convert_to_text_message(raw_json.get("message") or {})
        update = Update.model_validate(raw_json, context={"bot": services.bot})
    except ValueError, LookupError, TypeError, AttributeError:
        return _parse_minimal_message(services, raw_json.get("message"))

    event_context = UserContextMiddleware.resolve_event_context(update)
    message = update.message
    sender = (message and message.sender_chat) or event_context.user or event_context.chat
    if sender is None or (
        getattr(sender, "is_bot", False) and not _is_membership_change_or_migration(update)
    ):
        return None
    # a reply in a channel would be sent to every subscriber
    if event_context.chat and event_context.chat.type == "channel":
        return None
    if message and message.migrate_to_chat_id:
        await services.chat_ids.record_migration(message.chat.id, message.migrate_to_chat_id)
    if message and message.migrate_from_chat_id:
        await services.chat_ids.record_migration(message.migrate_from_chat_id, message.chat.id)

    chat_id = event_context.chat.id if event_context.chat else sender.id
    language = resolve_locale(event_context.user.language_code if event_context.user else None)
    topic_id = _get_direct_messages_topic_id(update)
    origin = EventOrigin(
        chat_id=services.chat_ids.get_original_id(chat_id),
        telegram_chat_id=chat_id,
        thread_id=topic_id or event_context.thread_id,  # aiogram sets it only for topic messages
        is_direct_messages=topic_id is not None,
        thread_root=_get_thread_root(update),
        user_id=sender.id,
        language=language or services.settings.languages[0],
    )
    return IncomingUpdate(origin, Actor.from_sender(sender), update, language)


def _is_membership_change_or_migration(update: Update) -> bool:
    """Return whether `update` is a membership change or migration, handled even from bots."""
    if message := update.message:
        members = message.left_chat_member or message.new_chat_members
        return bool(members or message.migrate_to_chat_id or message.migrate_from_chat_id)
    return bool(update.chat_member or update.my_chat_member)


def _get_message(update: Update) -> Message | None:
    message = update.callback_query.message if update.callback_query else update.message
    return message if isinstance(message, Message) else None


def _get_direct_messages_topic_id(update: Update) -> int | None:
    topic = message.direct_messages_topic if (message := _get_message(update)) else None
    return topic.topic_id if topic else None


def _get_thread_root(update: Update) -> int | None:
    message = _get_message(update)
    if not message or message.chat.type != "supergroup":
        return None
    if message.is_topic_message or message.chat.is_forum or message.direct_messages_topic:
        return None
    # A channel post is forwarded automatically to its discussion group, where it is a thread root.
    return message.message_id if message.is_automatic_forward else message.message_thread_id


def _parse_minimal_message(services: Services, raw_json: Any) -> IncomingUpdate:
    message = _MinimalMessage.model_validate(raw_json)
    if message.chat.id < 0 and not str(message.text).startswith("/"):
        raise ValueError(f"cannot parse a non-command message in group {message.chat.id}")
    sender = raw_json.get("from")
    language_code = sender.get("language_code") if isinstance(sender, dict) else None
    language = resolve_locale(language_code if isinstance(language_code, str) else None)
    origin = EventOrigin(
        chat_id=services.chat_ids.get_original_id(message.chat.id),
        telegram_chat_id=message.chat.id,
        language=language or services.settings.languages[0],
    )
    return IncomingUpdate(origin, None, None, language)

"""aiogram filters shared by several features."""

import re

from aiogram.filters import Command
from aiogram.types import Message

from c2t.parsing.storyline import has_pipe

_COMMAND = re.compile(r"/\w")


def build_command_filter(*names: str) -> Command:
    """Build a case-insensitive filter: mobile keyboards capitalise the letter after a slash."""
    return Command(*names, ignore_case=True)


def get_replied_message(message: Message) -> Message | None:
    """Return the message that `message` replies to, or None.

    Ignores a forum topic's creation message, which Telegram sets as the default `reply_to_message`
    of every message in the topic.
    """
    replied = message.reply_to_message
    return replied if replied and not replied.forum_topic_created else None


async def is_addressed_to_bot(message: Message) -> bool:
    """Return whether `message` is in a private chat or replies to a message from the bot."""
    assert message.bot
    if message.via_bot and message.via_bot.id == message.bot.id:
        return False  # an inline result from this bot
    if message.chat.type == "private":
        return True
    replied = get_replied_message(message)
    return bool(replied and replied.from_user and replied.from_user.id == message.bot.id)


async def match_plain_text(message: Message) -> dict[str, str] | bool:
    """Match non-command text addressed to the bot, and inject it as the `text` argument."""
    text = message.text or message.caption
    if not text or _COMMAND.match(text) or not await is_addressed_to_bot(message):
        return False
    return {"text": text}


def is_not_request_or_setting(_: Message, text: str) -> bool:
    """Reject story requests and settings in `text`, which take precedence over pending input."""
    return not has_pipe(text) and "=" not in text

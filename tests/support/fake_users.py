"""Fake Telegram users. By default, each action waits until the bot is idle."""

import itertools
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from tests.support.chats import Chat, FakeMessage
from tests.support.fake_bot_api import USERNAME

_ANONYMOUS_ADMIN = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
_CHANNEL_USER = {"id": 136817688, "is_bot": True, "first_name": "Channel"}


@dataclass(frozen=True)
class CallbackAnswer:
    """The bot's answer to a callback query, as displayed to the user."""

    text: str = ""
    alert: bool = False
    url: str | None = None


class UserFactory:
    """Creates users, groups and channels on a `FakeBotApi`."""

    def __init__(self, telegram):
        self.telegram = telegram
        self._ids = itertools.count(1001)

    def create_user(self, name="Anna", language="en", *, is_bot=False):
        return User(self, next(self._ids), name, language, is_bot=is_bot)

    def create_group(self, *members, admins=(), privacy=True, forum=False, supergroup=False):
        chat_type = "supergroup" if forum or supergroup else "group"
        chat = Chat(-next(self._ids), chat_type, [*members, *admins], [*admins], privacy, forum)
        self.telegram.chats[chat.id] = chat
        return chat

    def create_channel(self):
        chat = Chat(-next(self._ids), "channel")
        self.telegram.chats[chat.id] = chat
        return chat

    def create_direct_messages_chat(self, *subscribers):
        """Create a channel's direct messages chat, which has one topic per subscriber."""
        chat = self.create_group(*subscribers, supergroup=True)
        chat.is_direct_messages = chat.bot_is_admin = True
        return chat

    def create_channel_post(self, group, text="News of the day."):
        """Add an automatically forwarded channel post to `group`. Replies to it are comments."""
        return group.append_message(text, sender=self.create_channel_owner(), from_channel=True)

    def create_channel_owner(self):
        """Create a user who sends messages as a channel and callback queries as a user."""
        return ChannelOwner(self, next(self._ids), "Channel", None)

    def create_anonymous_admin(self):
        """Create a user who sends messages as the group and callback queries as a user.

        The caller must include the user in the group's `admins`.
        """
        return AnonymousAdmin(self, next(self._ids), "Anonymous", None)

    async def migrate_to_supergroup(self, group, *, announce=True):
        """Migrate `group` to a supergroup with a new chat id, invalidating earlier message ids."""
        old = {"message_id": next(group.message_ids), "date": 1, "chat": group.to_chat_json()}
        old_id, group.id = group.id, -(10**12) + group.id
        group.type, group.messages_by_id, group.message_ids = "supergroup", {}, itertools.count(1)
        self.telegram.chats[group.id] = group
        if announce:
            sender = group.members[0].build_sender_fields(group)
            new = {"message_id": next(group.message_ids), "date": 1, "chat": group.to_chat_json()}
            self.telegram.enqueue_update(
                "my_chat_member", group.members[0].build_bot_status_update(group, "member")
            )
            self.telegram.enqueue_update("message", old | sender | {"migrate_to_chat_id": group.id})
            self.telegram.enqueue_update("message", new | sender | {"migrate_from_chat_id": old_id})
        await self.wait_until_idle()

    async def wait_until_idle(self):
        """Do nothing: the idle state of a bot in another process is not observable."""


class User:
    is_anonymous = False

    def __init__(self, factory, user_id, name, language, *, is_bot=False):
        self._factory = factory
        self._telegram = factory.telegram
        self.id = user_id
        self.name = name
        self.user_json = {"id": user_id, "is_bot": is_bot, "first_name": name}
        self.user_json |= {"language_code": language} if language else {}
        self.chat = self._telegram.chats[user_id] = Chat(user_id, members=[self])

    def build_sender_fields(self, chat):
        return {"from": self.user_json}

    async def send_text(self, text, chat=None, *, reply_to=None, topic=None, wait=True, **fields):
        """Send `text` to `chat` (default: private chat). `fields` are merged into the message."""
        chat = chat or (reply_to.chat if reply_to else self.chat)
        topic = topic or (reply_to.topic if reply_to else None)
        topic = self.id if chat.is_direct_messages else topic
        message = chat.append_message(text, sender=self, reply_to=reply_to, topic=topic)
        if _is_delivered_to_bot(message):
            self._telegram.enqueue_update(
                "message", self._telegram.serialize_message(message) | fields
            )
        await self._wait_if_requested(wait)
        return message

    async def click_button(self, label, target=None, *, wait=True):
        """Click the button whose text contains `label`, and follow any deep link to the bot.

        `target` is a message, or a chat whose messages are searched from newest to oldest. A deep
        link may be in the button or in the callback answer.
        """
        target = target or self.chat
        messages = [target] if isinstance(target, FakeMessage) else reversed(target.bot_messages)
        matches = [
            (message, button)
            for message in messages
            for button in message.buttons
            if label in button["text"]
        ]
        assert matches, (
            f"no button text contains {label!r} in "
            f"{target if isinstance(target, FakeMessage) else target.format_transcript()}"
        )
        message, button = matches[0]
        answer = CallbackAnswer(url=button.get("url"))
        if "callback_data" in button:
            answer = await self.send_callback_query(button["callback_data"], message, wait=wait)
        if answer.url:
            (payload,) = parse_qs(urlsplit(answer.url).query)["start"]
            assert len(payload) <= 64 and payload.replace("-", "").replace("_", "").isalnum()
            await self.send_text(f"/start {payload}", wait=wait)
        return answer

    async def send_callback_query(self, data, message, *, wait=True):
        """Send a callback query with arbitrary `data`, to simulate a stale or forged button."""
        callback_query = {
            "id": f"q{next(self._telegram.ids)}",
            "from": self.user_json,
            "data": data,
        }
        source = (
            {"message": self._telegram.serialize_message(message)}
            if message.chat
            else {"inline_message_id": message.id}
        )
        self._telegram.enqueue_update(
            "callback_query", callback_query | source | {"chat_instance": "1"}
        )
        await self._wait_if_requested(wait)
        answer = self._telegram.answers.get(callback_query["id"], {})
        return CallbackAnswer(
            answer.get("text", ""), answer.get("show_alert", False), answer.get("url")
        )

    async def confirm_forget(self, chat=None):
        await self.send_text("/forget", chat)
        await self.click_button("🗑", (chat or self.chat).last_bot_message)

    async def stop_draft(self, *, wait=True):
        stopped = {"chat": self.chat.to_chat_json(), "draft_id": self.chat.drafts[-1].id}
        self._telegram.enqueue_update("stopped_message_generation", stopped)
        await self._wait_if_requested(wait)

    async def send_inline_query(self, query):
        """Send the inline query `query` and return the parameters of `answerInlineQuery`."""
        inline_query = {
            "id": f"q{next(self._telegram.ids)}",
            "from": self.user_json,
            "query": query,
        }
        self._telegram.enqueue_update("inline_query", inline_query | {"offset": ""})
        await self._wait_if_requested(True)
        return self._telegram.answers[inline_query["id"]]

    async def choose_inline_result(self, query, *, feedback=True, wait=True):
        """Send `query` and select the first result. `feedback` is BotFather's inline feedback."""
        result = (await self.send_inline_query(query))["results"][0]
        keyboard = result.get("reply_markup", {}).get("inline_keyboard", [])
        text = result["input_message_content"]["message_text"]
        message = FakeMessage(None, f"inline{next(self._telegram.ids)}", text, keyboard=keyboard)
        self._telegram.inline_messages[message.id] = message
        if feedback:
            chosen = {"result_id": result["id"], "from": self.user_json, "query": query}
            chosen |= {"inline_message_id": message.id} if keyboard else {}
            self._telegram.enqueue_update("chosen_inline_result", chosen)
        await self._wait_if_requested(wait)
        return message

    async def leave_group(self, group):
        group.members.remove(self)
        await self.send_text("", group, left_chat_member=self.user_json)

    async def remove_group_member(self, member, group):
        """Remove `member` from `group`, as an administrator or a moderation bot would."""
        group.members.remove(member)
        await self.send_text("", group, left_chat_member=member.user_json)

    async def set_bot_status(self, chat, status):
        """Set the bot's `status` in `chat`: "member" adds it, "kicked" blocks or removes it."""
        chat.blocked = status == "kicked"
        self._telegram.enqueue_update("my_chat_member", self.build_bot_status_update(chat, status))
        await self._wait_if_requested(True)

    def build_bot_status_update(self, chat, status):
        old, new = (
            {"status": member_status, "user": self._telegram.me, "until_date": 0}
            for member_status in ("member" if status == "kicked" else "left", status)
        )
        change = {"chat": chat.to_chat_json(), "from": self.user_json, "date": 1}
        return change | {"old_chat_member": old, "new_chat_member": new}

    async def _wait_if_requested(self, wait):
        if wait:
            await self._factory.wait_until_idle()


class ChannelOwner(User):
    def build_sender_fields(self, chat):
        return {"from": _CHANNEL_USER, "sender_chat": {"id": -self.id, "type": "channel"}}


class AnonymousAdmin(User):
    is_anonymous = True

    def build_sender_fields(self, chat):
        return {"from": _ANONYMOUS_ADMIN, "sender_chat": chat.to_chat_json()}


def _is_delivered_to_bot(message):
    """Return whether Telegram delivers `message` to the bot.

    In privacy mode it delivers service messages (no text), replies to the bot, commands addressed
    to the bot, and unaddressed commands unless another bot sent the latest bot message.
    """
    chat = message.chat
    if chat.type == "private" or not chat.privacy or chat.bot_is_admin or not message.text:
        return True
    if message.reply_to and message.reply_to.sender is None:
        return True
    if not message.text.startswith("/"):
        return False
    if addressee := message.text.split()[0].partition("@")[2]:
        return addressee == USERNAME
    previous_senders = (
        previous.sender for previous in reversed(chat.message_history[:-1]) if previous.text
    )
    return (
        next((bot for bot in previous_senders if bot is None or bot.user_json["is_bot"]), None)
        is None
    )

"""State of the fake Bot API server: chats and messages as displayed to their members."""

import itertools
import re
import time
from dataclasses import dataclass, field

# Text that Telegram clients auto-link. Written independently of the bot's own regex.
AUTO_LINK_PATTERN = re.compile(
    r"(?<!\w)@\w{3,}|(?<!\w)#[^\W\d]\w*|(?<![\w/<>])/[A-Za-z0-9_]+|\w+://\S+"
    r"|(?<![\w-])[\w-]+\.(?:com|org|net|ru|io|me|рф)(?!\w)"
    r"|(?<![\w.,+-])(?:\d[ -]?){12,18}\d(?![\w-])|(?<![\w-])[EU]Q[A-Za-z0-9_-]{46}(?![\w-])"
)


@dataclass(eq=False)
class FakeMessage:
    """A chat message. `sender` is None if the bot sent it."""

    chat: "Chat | None"
    id: int | str
    text: str
    sender: object = None
    entities: list = field(default_factory=list)
    keyboard: list = field(default_factory=list)
    topic: int | None = None
    reply_to: "FakeMessage | None" = None
    from_channel: bool = False
    force_reply: bool = False
    file: tuple[str, bytes] | None = None
    reaction: str | None = None
    deleted: bool = False
    edit_history: list = field(default_factory=list)
    time: float = field(default_factory=time.monotonic)

    def __repr__(self):
        return f"<{getattr(self.sender, 'name', 'bot')}: {self.text!r} {self.button_labels}>"

    @property
    def thread_root(self):
        """The root of this message's reply chain, such as the channel post that it comments on."""
        return self.reply_to and (self.reply_to.thread_root or self.reply_to)

    @property
    def buttons(self):
        return [button for row in self.keyboard for button in row]

    @property
    def button_labels(self):
        return [button["text"] for button in self.buttons]

    @property
    def bold_texts(self):
        return self.get_entity_texts("bold")

    def get_entity_texts(self, entity_type):
        return [self.text[start:end] for start, end in self._get_entity_ranges(entity_type)]

    @property
    def auto_linked_texts(self):
        """The auto-linked mentions, hashtags, commands, URLs and accounts outside code entities."""
        code = self._get_entity_ranges("code")
        return [
            match[0]
            for match in AUTO_LINK_PATTERN.finditer(self.text)
            if not any(start < match.end() and match.start() < end for start, end in code)
        ]

    def _get_entity_ranges(self, entity_type):
        encoded = self.text.encode("utf-16-le")
        return [
            tuple(
                len(encoded[: 2 * offset].decode("utf-16-le"))
                for offset in (entity["offset"], entity["offset"] + entity["length"])
            )
            for entity in self.entities
            if entity["type"] == entity_type
        ]


@dataclass(eq=False)
class Chat:
    id: int
    type: str = "private"
    members: list = field(default_factory=list)
    admins: list = field(default_factory=list)
    privacy: bool = True
    forum: bool = False
    blocked: bool = False
    is_direct_messages: bool = False
    public: bool = False
    bot_is_admin: bool = False
    message_history: list[FakeMessage] = field(default_factory=list)
    drafts: list[FakeMessage] = field(default_factory=list)
    # Messages by id, limited to those sent since the last chat migration.
    messages_by_id: dict[int, FakeMessage] = field(default_factory=dict)
    message_ids: itertools.count = field(default_factory=lambda: itertools.count(1))

    def append_message(self, text, **fields):
        message = FakeMessage(self, next(self.message_ids), text, **fields)
        self.message_history.append(message)
        self.messages_by_id[message.id] = message
        return message

    @property
    def bot_messages(self):
        """The bot's undeleted messages, oldest first."""
        return [
            message
            for message in self.message_history
            if message.sender is None and not message.deleted
        ]

    @property
    def last_bot_message(self):
        return self.bot_messages[-1]

    def find_bot_message(self, substring):
        """Return the bot's latest undeleted message that contains `substring`."""
        matches = [message for message in self.bot_messages if substring in message.text]
        assert matches, f"no bot message contains {substring!r}:\n{self.format_transcript()}"
        return matches[-1]

    def format_transcript(self):
        lines = []
        for message in (message for message in self.message_history if not message.deleted):
            text = message.text
            for start, end in reversed(message._get_entity_ranges("bold")):
                text = f"{text[:start]}**{text[start:end]}**{text[end:]}"
            extras = [f"<{message.file[0]}>"] if message.file else []
            extras += [message.reaction] if message.reaction else []
            lines.append(" ".join([f"{getattr(message.sender, 'name', 'bot')}: {text}", *extras]))
            lines += (
                "    " + " ".join(f"[{button['text']}]" for button in row)
                for row in message.keyboard
            )
        return "\n".join(lines)

    def to_chat_json(self):
        title = {} if self.type == "private" else {"title": "Group", "is_forum": self.forum}
        name = {"username": "open_group"} if self.public else {}
        name |= {"is_direct_messages": True} if self.is_direct_messages else {}
        return {"id": self.id, "type": self.type, **title, **name}

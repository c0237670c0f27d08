"""The stored form of an outbox entry and of a sent message."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from bot.storage.records import Record
from worker.jobs.schemas import VersionedModel


class Attachment(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    field: str
    filename: str
    content: bytes


class OutboxEntry(VersionedModel):
    """A Bot API request. Its numeric message ids are valid only for `telegram_chat_id`."""

    method: str
    params: dict[str, Any] = Field(default_factory=dict)
    chat_id: int | None = None
    telegram_chat_id: int | None = None
    thread_id: int | None = None
    is_direct_messages: bool = False  # whether `thread_id` is a direct messages topic
    language: str | None = None
    # Outside forums, the id of the message to reply to, so that the entry stays in its thread.
    thread_root: int | None = None
    reply_to: int | str | None = None
    target: int | str | None = None  # id or name of the message to modify
    name: str | None = None  # name to store the sent message's id under
    instead: dict[str, Any] | None = None  # sendMessage params to use if this is rejected
    attachment: Attachment | None = None
    prompted: bool = False  # whether it is a direct response to a user's update
    signal: str | None = None  # an `EventEnvelope` to emit instead of sending a request

    @property
    def queue_key(self) -> int | str:
        """The key of the entry's FIFO queue. Reactions use a separate queue from messages."""
        if self.chat_id is None:
            ids = ("inline_message_id", "callback_query_id", "inline_query_id")
            return "".join(self.params.get(name, "") for name in ids)
        return f"{self.chat_id}:reactions" if self.method == "setMessageReaction" else self.chat_id

    @property
    def is_query_answer(self) -> bool:
        """Whether it answers a callback or inline query, which expires within seconds."""
        return self.method.startswith("answer")

    def is_superseded_by(self, later: OutboxEntry) -> bool:
        return (
            self.method == later.method == "editMessageText"
            and self.target == later.target
            and (later.instead is not None or self.instead is None)
        )


class SentMessage(Record):
    """Stored under the message's `name`, and under `build_id_name()` to resolve replies."""

    kind = "message"

    name: str
    telegram_chat_id: int
    message_id: int

    @staticmethod
    def build_id_name(telegram_chat_id: int, message_id: int) -> str:
        return f"#{telegram_chat_id}/{message_id}"

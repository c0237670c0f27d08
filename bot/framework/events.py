"""Internal events, delivered by a timer, with a job result, or from another chat."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel

from worker.jobs.schemas import VersionedModel


class InternalEvent(BaseModel):
    """Base class of internal events. Subclasses declare the fields that the handler needs.

    Timers and jobs persist across upgrades, so a released event's `stored_as` must never change.
    """

    stored_as: ClassVar[str]

    def __init_subclass__(cls, *, stored_as: str) -> None:
        super().__init_subclass__()
        cls.stored_as = stored_as


class ChatMigrated(InternalEvent, stored_as="Moved"):
    """The group migrated to a supergroup. Records remain valid; old messages are not editable."""


class DeleteUserData(InternalEvent, stored_as="Forget"):
    """`user_id` confirmed /forget. Dispatched to every feature, in that user's private chat."""

    user_id: int


class DeleteChatUserData(InternalEvent, stored_as="ForgetInChat"):
    """Follows `DeleteUserData` in each chat that has a record indexed under `user_id`."""

    user_id: int


class EventOrigin(BaseModel):
    """The chat, thread, user and language of an event.

    `chat_id` is stable across migrations. `telegram_chat_id` is the Bot API id when the event was
    created, and so determines whether message ids from that time are still valid.
    """

    chat_id: int
    telegram_chat_id: int
    thread_id: int | None = None  # forum topic id, or direct messages topic id
    is_direct_messages: bool = False  # whether the chat is a channel's direct messages
    thread_root: int | None = None  # outside forums, the id of the thread's first message
    user_id: int = 0
    language: str

    def copy_for_chat(self, chat_id: int, telegram_chat_id: int, thread_id: int | None) -> Self:
        destination = {
            "chat_id": chat_id,
            "telegram_chat_id": telegram_chat_id,
            "thread_id": thread_id,
            "is_direct_messages": self.is_direct_messages and chat_id == self.chat_id,
        }
        return self.model_copy(update=destination | {"thread_root": None})


class EventEnvelope(VersionedModel):
    """A serialized `InternalEvent` and the `origin` to dispatch it in."""

    origin: EventOrigin
    signal: str
    fields: dict[str, Any]
    due: float | None = None

    @classmethod
    def from_event(
        cls, event: InternalEvent, origin: EventOrigin, due: float | None = None
    ) -> Self:
        fields = event.model_dump(mode="json")
        return cls(origin=origin, signal=event.stored_as, fields=fields, due=due)

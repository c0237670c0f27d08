"""The unit of work for one event: its writes and outbox entries are committed atomically."""

from typing import Self

from bot.framework.events import EventEnvelope, EventOrigin, InternalEvent
from bot.framework.jobs import JobClient
from bot.framework.outbox import Outbox
from bot.framework.services import Services
from bot.framework.timers import Timers
from bot.framework.users import Actor, Role, get_chat_role
from bot.storage.compaction import build_compaction_request
from bot.storage.outbox_entries import OutboxEntry
from bot.storage.preferences import Preferences
from bot.storage.records import build_stream_append_commands
from bot.text.i18n import Translator
from worker.jobs.connection import Command


class HandlerContext:
    """A handler's access to records, timers, jobs and the outbox.

    Events are handled sequentially within a chat and concurrently across chats.

    Key all data by `context.chat_id`, never by an update's `chat.id`, which changes when a group
    migrates. An inline query is handled in its user's private chat. `context.now` is monotonic even
    if the system clock is set back, so use it only for durations; see `Clock`.
    """

    def __init__(
        self, services: Services, origin: EventOrigin, event_id: str, actor: Actor | None = None
    ) -> None:
        self._services = services
        self._commands: list[Command] = []
        self._event_id = event_id
        self._is_user_initiated = actor is not None
        self._id_count = 0
        self._role: Role | None = None
        self.settings = services.settings
        self.username = services.username
        self.now = services.clock()
        self.chat_id = origin.chat_id
        self.thread_id = origin.thread_id
        self.user = actor or Actor(origin.user_id, "")
        self.job_id = ""  # set for job result and job progress events
        self.is_callback_query = False  # whether the update is a callback query
        self.is_large_input_counted = False  # set by `parsing.count_large_input`
        self.preferences = Preferences()
        self.t = Translator(origin.language)

        current_origin = origin.model_copy(
            update={"telegram_chat_id": services.chat_ids.get_current_id(origin.chat_id)}
        )
        self.origin = current_origin
        self.records = services.create_record_store(self.chat_id, self._commands)
        self.outbox = Outbox(origin, self.records, self.username)
        self.timers = Timers(services.keys, current_origin, self.now, self._commands)
        self.jobs = JobClient(
            services, current_origin, self.records, self.generate_id, self._commands
        )

    async def load_preferences(self) -> Self:
        self.preferences = await self.records.load(Preferences) or Preferences()
        if self.preferences.language:
            self.t = Translator(self.preferences.language)
            self.outbox.set_language(self.preferences.language)
        return self

    @property
    def wall_time(self) -> float:
        """The system clock's Unix timestamp, for dates that are displayed to users."""
        return self._services.clock.get_wall_time()

    @property
    def is_private(self) -> bool:
        return self.chat_id > 0

    @property
    def is_operator(self) -> bool:
        return self.user.id in self.settings.operators

    @property
    def thread_root(self) -> int | None:
        """Outside forums, the id of the thread's first message, such as a channel post.

        All messages sent from this context, and from its timers and jobs, go to that thread.
        `thread_id` is only used for forum topics.
        """
        return self.origin.thread_root

    def set_thread_root(self, thread_root: int | None) -> None:
        """Route subsequent messages, timers and jobs to `thread_root`, saved by an earlier event.

        Games use this to post in their original thread, wherever in the chat a move is made.
        """
        self.origin.thread_root = thread_root  # `self.timers` and `self.jobs` share `self.origin`
        self.outbox.set_thread_root(thread_root)

    def clear_origin_user(self) -> None:
        """Omit the user id from subsequent timers, events and jobs, so /forget cannot miss it."""
        self.origin.user_id = 0

    def generate_id(self) -> str:
        """Return a short unique id derived from the event id, so a redelivery gets the same ids."""
        self._id_count += 1
        return f"{self._event_id}-{self._id_count}"

    def build_deep_link(self, payload: str) -> str:
        """Return a URL that sends `/start PAYLOAD`. `payload` must match `[A-Za-z0-9_-]{1,64}`."""
        return f"https://t.me/{self.username}?start={payload}"

    def emit_event(
        self, event: InternalEvent, *, chat_id: int | None = None, thread_id: int | None = None
    ) -> None:
        """Enqueue `event` for this chat, or for `chat_id` and `thread_id` if given."""
        origin = self.origin
        if chat_id is not None:
            origin = origin.copy_for_chat(
                chat_id, self._services.chat_ids.get_current_id(chat_id), thread_id
            )
        envelope = EventEnvelope.from_event(event, origin).model_dump_json()
        self._commands += build_stream_append_commands(
            self._services.keys.inbox, kind="signal", address=envelope
        )

    def emit_event_after_delivery(
        self, event: InternalEvent, *, chat_id: int | None = None
    ) -> None:
        """Emit `event` in this chat once all earlier entries for `chat_id` are delivered.

        `chat_id` defaults to this chat. The event is delayed with those entries by HTTP 429 or an
        outage, so it can start a round's timer. It is emitted exactly once, even if Telegram
        rejects them permanently.
        """
        envelope = EventEnvelope.from_event(event, self.origin).model_dump_json()
        self.outbox.entries.append(
            OutboxEntry(method="", chat_id=chat_id or self.chat_id, signal=envelope)
        )

    def request_compaction(self) -> None:
        """Request an AOF rewrite, which removes the deleted records from Redis's disk files."""
        self._commands.append(build_compaction_request(self._services.keys, self._event_id))

    async def is_admin(self) -> bool:
        """Return whether the user is a chat admin. An anonymous admin has the chat's own id."""
        return await self._get_user_role() == "admin"

    async def is_owner(self, owner: int) -> bool:
        """Return whether the user is `owner`, the `context.user.id` of an earlier event.

        A user who posts as a chat sends callback queries with their personal id, and the API does
        not link the two. So any admin may press an anonymous admin's buttons, and anyone a
        channel's.
        """
        get_original_id = self._services.chat_ids.get_original_id
        if get_original_id(owner) == get_original_id(self.user.id):
            return True
        if owner >= 0 or not self.is_callback_query:
            return False
        return not self.is_anonymous_admin(owner) or await self._get_user_role() != "member"

    def is_anonymous_admin(self, user_id: int) -> bool:
        return (
            not self.is_private and self._services.chat_ids.get_original_id(user_id) == self.chat_id
        )

    def is_channel(self, user_id: int) -> bool:
        return user_id < 0 and not self.is_anonymous_admin(user_id)

    async def is_owner_or_admin(self, owner: int) -> bool:
        return await self.is_owner(owner) or await self.is_admin()

    async def _get_user_role(self) -> Role:
        chat_ids = self._services.chat_ids
        if chat_ids.get_original_id(self.user.id) == self.chat_id:
            return "admin"
        if self.user.id < 0:  # a negative id is a channel's
            return "member"
        self._role = self._role or await get_chat_role(
            self._services.bot, chat_ids.get_current_id(self.chat_id), self.user.id
        )
        return self._role

    def build_commands(self) -> list[Command]:
        """Return the Redis commands for all effects of this context, for `Inbox` to commit."""
        commands = list(self._commands)
        for entry in self.outbox.entries:
            entry.prompted = self._is_user_initiated
            commands += build_stream_append_commands(
                self._services.keys.outbox, body=entry.model_dump_json()
            )
        if commands:
            commands.append(self._services.clock.build_save_command(self._services.keys("clock")))
        return commands

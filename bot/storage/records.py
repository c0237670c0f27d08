"""Per-chat records in Redis, and their key layout."""

from dataclasses import dataclass
from importlib import resources
from itertools import batched, chain
from typing import Any, ClassVar, Literal, Self, get_args

from redis.asyncio import Redis

from worker.jobs.connection import Command, execute_command_async
from worker.jobs.job_store import KEY_TTL_SECONDS
from worker.jobs.schemas import VersionedModel

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

IndexName = Literal["about", "library"]

_SCRIPT = resources.files(__package__).joinpath("records.lua").read_text("utf-8")


class Record(VersionedModel):
    """Base class of stored records. Subclasses set `kind` and `ttl_seconds`.

    Each save resets the TTL. If `index_name` is "library", the TTL is `C2T_STORY_DAYS` instead. Any
    other record with no expiry (None) is not indexed, so its feature must handle `DeleteUserData`.
    """

    kind: ClassVar[str]
    ttl_seconds: ClassVar[int | None] = 3 * DAY
    index_name: ClassVar[IndexName] = "about"

    def to_stored_value(self) -> str | dict[str, str]:
        """Serialize the record. A dict is stored as a hash, and only changed fields are written."""
        return self.model_dump_json()

    @classmethod
    def from_stored_value(cls, value: str | dict[str, str]) -> Self:
        assert isinstance(value, str)
        return cls.model_validate_json(value)


@dataclass(frozen=True)
class KeyBuilder:
    """Builds keys prefixed with `bot_id`, so the terminal chat and bots can share one Redis."""

    bot_id: int

    def __call__(self, *parts: str | int) -> str:
        return ":".join(map(str, ("c2t", self.bot_id, *parts)))

    def parse_record_key(self, key: str) -> tuple[str, int, str]:
        """Return the `(kind, chat_id, name)` of a record's `key`."""
        kind, chat_id, name = key.removeprefix(self("")).split(":", 2)
        return kind, int(chat_id), name

    def add_bot_prefix(self, name: str | int) -> str:
        """Prefix a job, owner or chat `name` for the job store, which all bots on a Redis share."""
        return f"{self.bot_id}_{name}"

    def remove_bot_prefix(self, name: str) -> str:
        return name.removeprefix(self.add_bot_prefix(""))

    @property
    def inbox(self) -> str:
        return self("inbox")

    @property
    def outbox(self) -> str:
        return self("outbox")


def build_stream_append_commands(stream: str, **fields: str) -> list[Command]:
    pairs = (item for pair in fields.items() for item in pair)
    return [("XADD", stream, "*", "v", 1, *pairs), ("EXPIRE", stream, KEY_TTL_SECONDS)]


class RecordStore:
    """A chat's records. Writes are buffered in `commands` and are visible to later loads.

    A record may be modified only by a handler of its own chat, since other chats' handlers run
    concurrently. To modify another chat's record, emit an event to that chat.
    """

    def __init__(
        self,
        redis: Redis,
        keys: KeyBuilder,
        chat_id: int,
        commands: list[Command],
        library_ttl_seconds: int | None,
    ) -> None:
        self._redis = redis
        self._keys = keys
        self._chat_id = chat_id
        self._commands = commands
        self._library_ttl_seconds = library_ttl_seconds
        # The pending writes, and the loaded hashes of this chat. None marks a deleted record.
        self._cached_values: dict[str, str | dict[str, str] | None] = {}

    async def load[R: Record](
        self, model: type[R], name: str | int = "", *, chat_id: int | None = None
    ) -> R | None:
        key = self._build_key(model, name, chat_id)
        if key in self._cached_values:
            value = self._cached_values[key]
        elif model.index_name == "library":
            reply = await execute_command_async(self._redis, _build_script_call("load", key))
            value = dict(batched(reply, 2, strict=True)) if isinstance(reply, list) else reply
            if isinstance(value, dict) and chat_id in (None, self._chat_id):
                self._cached_values[key] = value
        else:
            value = await execute_command_async(self._redis, ("GET", key))
        return None if value is None else model.from_stored_value(value)

    def save(
        self,
        record: Record,
        name: str | int = "",
        *,
        owner_user_id: int | None = None,
        chat_id: int | None = None,
        is_most_recent: bool = True,
    ) -> None:
        """Save `record`, indexed for deletion by the /forget of `owner_user_id`.

        In a private chat, `owner_user_id` defaults to the chat's user. Unless `is_most_recent` is
        true, an indexed record retains its position in `list_user_records`.
        """
        key, value = self._build_key(type(record), name, chat_id), record.to_stored_value()
        is_in_library = record.index_name == "library"
        ttl_seconds = self._library_ttl_seconds if is_in_library else record.ttl_seconds
        if isinstance(value, str):
            self._commands.append(
                ("SET", key, value, *(("EX", ttl_seconds) if ttl_seconds else ()))
            )
        else:
            self._write_hash(key, value)
            self._commands.append(("EXPIRE", key, ttl_seconds) if ttl_seconds else ("PERSIST", key))
        self._cached_values[key] = value
        owner_user_id = owner_user_id or max(0, self._chat_id if chat_id is None else chat_id)
        if owner_user_id and (ttl_seconds or is_in_library):
            index_key = self._keys(record.index_name, owner_user_id)
            self._commands.append(
                _build_script_call(
                    "add_to_index", index_key, key, ttl_seconds or 0, int(is_most_recent)
                )
            )

    def delete(
        self,
        model: type[Record],
        name: str | int = "",
        *,
        owner_user_id: int | None = None,
        chat_id: int | None = None,
    ) -> None:
        """Delete a record. Pass its `owner_user_id` to remove it from that user's index too."""
        key = self._build_key(model, name, chat_id)
        self._cached_values[key] = None
        self._commands.append(("DEL", key))
        if owner_user_id:
            self.remove_from_index(model, name, owner_user_id=owner_user_id, chat_id=chat_id)

    def remove_from_index(
        self, model: type[Record], name: str | int, *, owner_user_id: int, chat_id: int | None
    ) -> None:
        """Remove a record from `list_user_records`, ahead of its deletion by its own chat."""
        key = self._build_key(model, name, chat_id)
        self._cached_values[key] = None
        self._commands.append(("ZREM", self._keys(model.index_name, owner_user_id), key))

    async def move_to_library_index(
        self, model: type[Record], name: str, *, owner_user_id: int
    ) -> None:
        """Move a record from the legacy user index to the "library" index, retaining its score."""
        key, index_key = self._build_key(model, name, None), self._keys("about", owner_user_id)
        score = await self._redis.zscore(index_key, key) or 0
        self._commands += [
            ("ZADD", self._keys("library", owner_user_id), "NX", score, key),
            ("ZREM", index_key, key),
        ]

    async def list_user_records(
        self, model: type[Record], *, owner_user_id: int
    ) -> list[tuple[int, str]]:
        """Return `(chat_id, name)` of the user's committed `model` records, newest first."""
        command = _build_script_call(
            "list_index", self._keys(model.index_name, owner_user_id), self._keys(model.kind, "")
        )
        return [
            self._keys.parse_record_key(key)[1:]
            for key in await execute_command_async(self._redis, command)
            if self._cached_values.get(key, "") is not None
        ]

    async def list_user_chat_ids(self, user_id: int) -> set[int]:
        """Return the ids of all chats that have a record indexed under `user_id`."""
        entries = await self._list_index_entries(user_id)
        return {self._keys.parse_record_key(key)[1] for _, key in entries}

    async def delete_user_records(self, user_id: int, *, exclude: type[Record]) -> None:
        """Delete this chat's records indexed under `user_id`, except existing `exclude` records."""
        excluded = set(await self.list_user_records(exclude, owner_user_id=user_id))
        for index_key, key in await self._list_index_entries(user_id):
            kind, chat_id, name = self._keys.parse_record_key(key)
            if chat_id == self._chat_id and not (
                kind == exclude.kind and (chat_id, name) in excluded
            ):
                self._cached_values[key] = None
                self._commands += [("DEL", key), ("ZREM", index_key, key)]

    async def _list_index_entries(self, user_id: int) -> list[tuple[str, str]]:
        """Return `(index_key, record_key)` pairs, including those of expired records."""
        entries = []
        for index_key in (self._keys(name, user_id) for name in get_args(IndexName)):
            record_keys: Any = await self._redis.zrange(index_key, 0, -1)
            entries += [(index_key, key) for key in record_keys]
        return entries

    def _write_hash(self, key: str, fields: dict[str, str]) -> None:
        previous = self._cached_values.get(key)
        if not isinstance(previous, dict):
            self._commands += [("DEL", key), ("HSET", key, *chain(*fields.items()))]
            return
        self._commands += [
            _build_script_call("update_field", key, name, value)
            for name, value in fields.items()
            if previous.get(name) != value
        ]
        if removed_names := previous.keys() - fields.keys():
            self._commands.append(("HDEL", key, *removed_names))

    def _build_key(self, model: type[Record], name: str | int, chat_id: int | None) -> str:
        return self._keys(model.kind, self._chat_id if chat_id is None else chat_id, name)


def _build_script_call(operation: str, key: str, *arguments: str | int) -> Command:
    return ("EVAL", _SCRIPT, 1, key, operation, *arguments)

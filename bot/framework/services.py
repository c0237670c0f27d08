"""The dependencies shared by all components of a running bot."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakValueDictionary

from aiogram import Bot
from redis.asyncio import Redis

from bot.settings import BotSettings
from bot.storage.chats import ChatIdMap
from bot.storage.clock import Clock
from bot.storage.records import DAY, KeyBuilder, RecordStore
from worker.jobs.connection import Command


@dataclass
class Services:
    settings: BotSettings
    redis: Redis
    bot: Bot
    clock: Clock = field(default_factory=Clock)
    username: str = ""  # set from getMe at startup
    # Keyed by user id. Only the leader handles events, so in-process locks are sufficient.
    admission_locks: WeakValueDictionary[int, asyncio.Lock] = field(
        default_factory=WeakValueDictionary
    )

    @cached_property
    def keys(self) -> KeyBuilder:
        return KeyBuilder(self.bot.id)

    @cached_property
    def chat_ids(self) -> ChatIdMap:
        return ChatIdMap(self.redis, self.keys)

    def create_record_store(self, chat_id: int, commands: list[Command]) -> RecordStore:
        story_days = self.settings.story_days
        library_ttl_seconds = story_days * DAY if story_days else None
        return RecordStore(self.redis, self.keys, chat_id, commands, library_ttl_seconds)

    async def load_state(self) -> None:
        """Load the chat id map and the clock value that the previous leader saved."""
        await self.chat_ids.load()
        await self.clock.load(self.redis, self.keys("clock"))

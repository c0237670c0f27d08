"""Per-chat settings."""

from typing import Any

from pydantic import Field

from bot.storage.records import Record
from c2t.options import Options


class Preferences(Record):
    kind = "settings"
    ttl_seconds = None

    # Only overridden options are stored, so the chat gets the defaults of later releases.
    changed: dict[str, Any] = Field(default_factory=dict)
    language: str | None = None

    @property
    def options(self) -> Options:
        return Options(**self.changed)

"""Redis records for the games."""

from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from bot.features.games.callback_data import GameLocation
from bot.features.games.rules.state import DELETED_AUTHOR, Game
from bot.storage.records import DAY, MINUTE, Record


class StoredGame(Record):
    """The active game of a chat or topic, keyed by topic id. Deleted when the game ends."""

    kind = "game"

    v: Literal[2] = 2  # type: ignore[assignment]
    game: Game
    # In non-forum chats, the thread in which the game started.
    thread_root: int | None = None
    job_id: str = ""  # Empty if there is no job, or admission control has deferred it.
    status_step: int = 0  # Value of `Game.step` when the status message was sent.
    drawn_at: float = 0

    @model_validator(mode="before")
    @classmethod
    def _migrate_from_version_1(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Migrate a version 1 record, whose `banned` list holds phrases without authors."""
        if fields.get("v") != 1:
            return fields
        banned = [
            {"author": DELETED_AUTHOR, "phrase": phrase} for phrase in fields["game"]["banned"]
        ]
        return fields | {"v": 2, "game": fields["game"] | {"banned": banned}}


class ActiveGameTopics(Record):
    """Ids of the chat's topics that have an active game."""

    kind = "game-topics"
    ttl_seconds = 7 * DAY

    ids: list[int | None] = Field(default_factory=list)


class PendingGameInput(Record):
    """Per private chat: the game that last requested a phrase, and receives the next one."""

    kind = "game-seat"
    ttl_seconds = DAY

    place: GameLocation


class HintRateWindow(Record):
    """User id and timestamp of each hint sent to a group in the last minute."""

    kind = "game-hints"
    ttl_seconds = MINUTE

    given: list[tuple[int, float]] = Field(default_factory=list)


class PlayerTotals(BaseModel):
    name: str
    games: int = 0
    wins: int = 0
    points: int = 0


class Leaderboard(Record):
    kind = "scores"
    ttl_seconds = None

    players: dict[int, PlayerTotals] = Field(default_factory=dict)


class UserLeaderboardIndex(Record):
    """Per private chat: the groups whose leaderboards /forget must delete the user from."""

    kind = "scores-in"
    ttl_seconds = None

    chat_ids: list[int] = Field(default_factory=list)

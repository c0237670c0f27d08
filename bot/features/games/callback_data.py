"""Callback data, deep-link payloads and outbox message names for the games."""

import re
from typing import Literal, Self

from aiogram.filters.callback_data import CallbackData
from pydantic import BaseModel

from bot.features.games.rules.state import Game, GameMode

MESSAGE_NAME_PREFIX = "game:"
_LINK_PATTERN = re.compile(r"game_(-[0-9]{1,19})_([0-9]{1,10})_([0-9a-f-]{1,30})")


class StatusCallback(CallbackData, prefix="game"):
    game: str
    action: Literal["join", "random", "ready", "extend"]
    step: int


class BallotCallback(CallbackData, prefix="ballot"):
    """A vote or guess. `option` is a list index, so the payload does not reveal its author."""

    game: str
    round: int
    option: int | None


class PrivateMoveCallback(CallbackData, prefix="secret"):
    """Private-chat callback: submit a random phrase to the game that `link` identifies."""

    link: str


class RematchCallback(CallbackData, prefix="rematch"):
    kind: GameMode
    language: str
    rounds: int
    seconds: int
    style: str | None = None

    @classmethod
    def unpack(cls, value: str) -> Self:
        """Parse `value`, padding the `style` field that first-release buttons in chats lack."""
        return super().unpack(value + ":" * (len(cls.model_fields) - value.count(":")))


class GameLocation(BaseModel):
    """The chat, topic and game id by which a private chat refers to a game."""

    chat_id: int
    thread_id: int | None
    game: str

    @property
    def link(self) -> str:
        return f"game_{self.chat_id}_{self.thread_id or 0}_{self.game}"

    @classmethod
    def from_link(cls, link: str) -> GameLocation | None:
        if not (match := _LINK_PATTERN.fullmatch(link)):
            return None
        return cls(chat_id=int(match[1]), thread_id=int(match[2]) or None, game=match[3])


def build_message_name(game: Game, part: str, number: int = 0) -> str:
    return f"{MESSAGE_NAME_PREFIX}{game.id}:{part}:{number}"


def is_status_message(name: str, game: Game) -> bool:
    return name.startswith(build_message_name(game, "status").rpartition(":")[0])

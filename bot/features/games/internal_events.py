"""Internal events that a game sends to its own chat and to its players' private chats."""

from bot.features.games.callback_data import GameLocation
from bot.framework.events import InternalEvent


class GamePhaseEvent(InternalEvent, stored_as="GameStep"):
    """Base for events scoped to one `step` of one `game`. Ignored if that phase has ended."""

    game: str
    step: int


class PhaseDelivered(GamePhaseEvent, stored_as="GameShown"):
    """The phase's messages were delivered to the chat, so its countdown can start."""


class GameDeadline(GamePhaseEvent, stored_as="GameDeadline"):
    """The phase's deadline has passed."""


class RetryGameJob(GamePhaseEvent, stored_as="GameHeld"):
    """The retry delay of a job that admission control deferred has elapsed."""


class GameJobFinished(GamePhaseEvent, stored_as="GameWritten"):
    """The phase's generation job has finished."""


class GameRedraw(InternalEvent, stored_as="GameRedraw"):
    """Timer event that triggers a redraw of the game's status message."""


class GameInputRequested(InternalEvent, stored_as="GameBriefed"):
    """Sent to a private chat: route its next phrase to the game at `place`."""

    place: GameLocation


def build_timer_name(purpose: str, topic_id: int | None) -> str:
    return f"game-{purpose}-{topic_id or ''}"

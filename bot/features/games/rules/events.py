"""Input events of the game state machine."""

from dataclasses import dataclass

from c2t.errors import UserError
from c2t.story import Story


@dataclass(frozen=True)
class Join:
    player: int
    name: str


@dataclass(frozen=True)
class OpenPrivateChat:
    player: int


@dataclass(frozen=True)
class Move:
    """A phrase submission. `text=None` requests a random phrase."""

    player: int
    name: str
    text: str | None


@dataclass(frozen=True)
class SelectOption:
    """A vote or a guess. `option=None` means that the player has finished guessing."""

    player: int
    name: str
    round: int
    option: int | None


@dataclass(frozen=True)
class ExtendDeadline:
    player: int
    step: int


@dataclass(frozen=True)
class Ready:
    """A request to close the first round or its vote early, because all players have acted."""

    player: int
    step: int
    is_starter_or_admin: bool


@dataclass(frozen=True)
class ClosePhase:
    player: int


@dataclass(frozen=True)
class EndGame:
    player: int


@dataclass(frozen=True)
class RemovePhrase:
    """Remove a phrase. `text` is the phrase, or its option number in the latest ballot."""

    text: str


@dataclass(frozen=True)
class Leave:
    player: int


@dataclass(frozen=True)
class DeletePlayer:
    player: int


@dataclass(frozen=True)
class PhaseDisplayed:
    """The messages of phase `step` were delivered to the chat."""

    step: int


@dataclass(frozen=True)
class PhaseTimeout:
    step: int


@dataclass(frozen=True)
class GenerationFinished:
    """The result of the generation job for `step`. Empty `stories` means that the job failed."""

    step: int
    stories: tuple[Story, ...]


PlayerEvent = (
    Join
    | OpenPrivateChat
    | Move
    | SelectOption
    | ExtendDeadline
    | Ready
    | ClosePhase
    | EndGame
    | Leave
    | DeletePlayer
)
Event = PlayerEvent | RemovePhrase | PhaseDisplayed | PhaseTimeout | GenerationFinished


class RuleViolationError(UserError):
    """The event violates the rules; the state is unchanged. `reason` selects the message."""

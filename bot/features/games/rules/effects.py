"""Side effects that the state machine returns for the controller to apply."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class RegisterParticipant:
    """The game state now holds data about `user`, so their /forget must be routed to it."""

    user: int


@dataclass(frozen=True)
class SendPrivatePrompt:
    """Send `player` the prompt for their next move in their private chat."""

    player: int


@dataclass(frozen=True)
class ShowRound:
    number: int


@dataclass(frozen=True)
class RedrawBallot:
    number: int


@dataclass(frozen=True)
class ShowResult:
    number: int


@dataclass(frozen=True)
class Acknowledgement:
    """Message key and arguments of the response to the user who triggered the event."""

    key: str
    details: dict[str, str | int] = field(default_factory=dict)


Effect = (
    RegisterParticipant
    | SendPrivatePrompt
    | ShowRound
    | RedrawBallot
    | ShowResult
    | Acknowledgement
)

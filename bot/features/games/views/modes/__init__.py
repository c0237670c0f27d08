"""Mode-specific round views, keyed by `GameMode`."""

from bot.features.games.rules.state import Game, GameMode
from bot.features.games.views.modes.base import RoundView
from bot.features.games.views.modes.duel import DuelView
from bot.features.games.views.modes.relay import RelayView
from bot.features.games.views.modes.smuggler import SmugglerView

_VIEW_BY_MODE: dict[GameMode, type[RoundView]] = {
    "relay": RelayView,
    "smuggler": SmugglerView,
    "duel": DuelView,
}


def create_round_view(game: Game, round_number: int) -> RoundView:
    return _VIEW_BY_MODE[game.setup.kind](game, game.rounds[round_number - 1])

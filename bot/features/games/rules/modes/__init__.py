"""Mode-specific rules, keyed by `GameMode`."""

from bot.features.games.rules.modes.base import Rules
from bot.features.games.rules.modes.duel import Duel
from bot.features.games.rules.modes.relay import Relay
from bot.features.games.rules.modes.smuggler import Smuggler
from bot.features.games.rules.state import GameMode

RULES_BY_MODE: dict[GameMode, Rules] = {"relay": Relay(), "smuggler": Smuggler(), "duel": Duel()}

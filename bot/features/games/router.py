"""Root router that includes all game handlers."""

from bot.features.games import leaderboard
from bot.features.games.handlers import chat, events, new_game, private
from bot.framework.router import FeatureRouter

router = FeatureRouter("games")
router.include_routers(
    leaderboard.router, private.router, chat.router, new_game.router, events.router
)

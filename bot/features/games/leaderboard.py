"""/top: each chat's leaderboard, the only game data that is stored without a TTL."""

from aiogram.types import Message

from bot.features.games.callback_data import MESSAGE_NAME_PREFIX
from bot.features.games.records import Leaderboard, PlayerTotals, UserLeaderboardIndex
from bot.features.games.rules.scores import compute_scores
from bot.features.games.rules.state import Game
from bot.features.games.views.results import render_leaderboard
from bot.framework.context import HandlerContext
from bot.framework.events import InternalEvent
from bot.framework.filters import build_command_filter
from bot.framework.router import FeatureRouter

router = FeatureRouter("leaderboard", group_commands=["top"])


class GameJoined(InternalEvent, stored_as="GameJoined"):
    """Sent to a private chat: its user has participated in a game in group `chat_id`."""

    chat_id: int


@router.message(build_command_filter("top"))
async def handle_top_command(_: Message, context: HandlerContext) -> None:
    leaderboard = await context.records.load(Leaderboard) or Leaderboard()
    text = (
        context.t("game-top-private")
        if context.is_private
        else render_leaderboard(context.t, leaderboard.players.values())
    )
    context.outbox.send_message(text, name=f"{MESSAGE_NAME_PREFIX}top")


def register_participant(context: HandlerContext, player_id: int) -> None:
    """Record the group in the user's private chat, so /forget can find its scores and games."""
    if player_id > 0 and not context.is_private:
        context.emit_event(GameJoined(chat_id=context.chat_id), chat_id=player_id)


@router.on_event(GameJoined)
async def handle_game_joined(event: GameJoined, context: HandlerContext) -> None:
    leaderboard_index = await context.records.load(UserLeaderboardIndex) or UserLeaderboardIndex()
    context.records.save(
        UserLeaderboardIndex(chat_ids=sorted({*leaderboard_index.chat_ids, event.chat_id}))
    )


async def record_scores(context: HandlerContext, game: Game) -> None:
    """Add the final scores of `game` to the chat's leaderboard.

    A win counts only if the game finished; otherwise the leading player could force a win with
    /end.
    """
    if not (scores := compute_scores(game)):
        return
    leaderboard = await context.records.load(Leaderboard) or Leaderboard()
    for score in scores:
        totals = leaderboard.players.setdefault(score.player, PlayerTotals(name=score.name))
        totals.name = score.name
        totals.games += 1
        totals.wins += score.is_winner and game.ending == "finished"
        totals.points += score.points
    context.records.save(leaderboard)


async def delete_player_scores(context: HandlerContext, player_id: int) -> None:
    leaderboard = await context.records.load(Leaderboard)
    if leaderboard and leaderboard.players.pop(player_id, None):
        if leaderboard.players:
            context.records.save(leaderboard)
        else:
            context.records.delete(Leaderboard)

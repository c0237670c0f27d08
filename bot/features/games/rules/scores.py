"""Computes player scores from the rounds on demand; no running total is stored."""

from dataclasses import dataclass

from bot.features.games.rules.modes import RULES_BY_MODE
from bot.features.games.rules.state import Game


@dataclass(frozen=True)
class PlayerScore:
    player: int
    name: str
    points: int
    compensation: int  # The part of `points` that compensates for an unassigned turn.
    is_winner: bool


def compute_scores(game: Game) -> list[PlayerScore]:
    """Return scores in descending order; empty with no closed ballot or fewer than 2 players."""
    # Exclude anonymous admins (negative ids): their callback queries carry their user id, so they
    # could vote for their own phrase.
    players = {
        player_id: player for player_id, player in game.present_players.items() if player_id > 0
    }
    if len(players) < 2 or not any(round.ballot == "closed" for round in game.rounds):
        return []
    compensations = {player_id: _compute_compensation(game, player_id) for player_id in players}
    points = {
        player_id: compensations[player_id]
        + sum(
            game_round.earned.get(player_id, 0) + game_round.judged.get(player_id, 0)
            for game_round in game.rounds
        )
        for player_id in players
    }
    max_points = max(points.values()) if any(points.values()) else None
    return [
        PlayerScore(
            player_id,
            players[player_id].name,
            points[player_id],
            compensations[player_id],
            points[player_id] == max_points,
        )
        for player_id in sorted(players, key=lambda player_id: -points[player_id])
    ]


def _compute_compensation(game: Game, player_id: int) -> int:
    """Return the points for one extra turn if `player_id` had fewer turns than the maximum.

    Turns rarely divide evenly. The value is the player's mean points per turn, or the mean over all
    players if the player was active and had no turn.
    """
    turn_counts = {user_id: game.count_turns(user_id) for user_id in game.players}
    rules = RULES_BY_MODE[game.setup.kind]
    has_turn_rotation = rules.has_secret_moves or len(game.players) > rules.seat_count
    if (
        not has_turn_rotation
        or game.ending != "finished"
        or turn_counts[player_id] == max(turn_counts.values())
    ):
        return 0
    if not turn_counts[player_id] and not game.players[player_id].awake:
        return 0
    reference_ids = [player_id] if turn_counts[player_id] else list(turn_counts)
    earned_points = sum(
        game_round.earned.get(user_id, 0) for game_round in game.rounds for user_id in reference_ids
    )
    return round(earned_points / sum(turn_counts[user_id] for user_id in reference_ids))

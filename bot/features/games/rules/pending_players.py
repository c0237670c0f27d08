"""Computes the players that a phase or a ballot is waiting for."""

from bot.features.games.rules.modes import RULES_BY_MODE
from bot.features.games.rules.state import Game, Round


def get_pending_players(game: Game) -> list[int]:
    """Return the ids of the players who have not yet moved or voted in the current phase."""
    if game.phase == "collecting":
        return [user_id for user_id in game.round.seats if user_id not in game.moves]
    return [
        user_id
        for user_id in get_expected_voters(game, game.round)
        if user_id not in game.round.done
    ]


def get_expected_voters(game: Game, round: Round) -> list[int]:
    """Return the ids that `round`'s ballot waits for: active players and recent voters."""
    active_ids = [
        user_id for user_id, player in game.present_players.items() if player.awake and user_id > 0
    ]
    previous_voter_ids = list(game.rounds[round.number - 2].picks) if round.number > 1 else []
    departed_ids = game.players.keys() - game.present_players.keys()
    return [
        user_id
        for user_id in dict.fromkeys([*active_ids, *previous_voter_ids, *round.picks])
        if user_id not in departed_ids
        and RULES_BY_MODE[game.setup.kind].get_max_picks(round, user_id)
    ]

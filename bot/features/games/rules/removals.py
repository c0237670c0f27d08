"""Removes a phrase or a player from a game."""

from bot.features.games.rules.effects import Acknowledgement, RedrawBallot
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.phrases import is_duplicate_phrase
from bot.features.games.rules.state import BOT, DELETED_AUTHOR, Round
from bot.features.games.rules.text import redact_phrases
from bot.features.games.rules.transitions import GameTransition


def remove_phrase(transition: GameTransition, text: str) -> None:
    game = transition.game
    for player_id, move in game.moves.items():
        # Secret moves cannot be removed, because the response would confirm a guessed phrase.
        if not transition.rules.has_secret_moves and is_duplicate_phrase(
            move.phrase, [text], game.setup.language
        ):
            game.banned.append(game.moves.pop(player_id))
            transition.effects.append(
                Acknowledgement("struck-move", {"author": game.players[player_id].name})
            )
            return
    _remove_option(transition, *_find_option(transition, text))
    transition.effects.append(Acknowledgement("struck-option"))


def remove_player(transition: GameTransition, player_id: int) -> None:
    _deactivate_player(transition, player_id)
    transition.close_completed_phases()


def delete_player(transition: GameTransition, player_id: int) -> None:
    """Delete all data of `player_id`, and restart any job that contains their phrase or id."""
    game = transition.game
    is_in_job = player_id == game.starter or any(
        entry.author == player_id for entry in game.used_submissions
    )
    _deactivate_player(transition, player_id)
    game.players.pop(player_id, None)
    # A phrase with no recorded author may belong to this player, so delete it too.
    game.banned = [
        entry for entry in game.banned if entry.author not in (player_id, DELETED_AUTHOR)
    ]
    if game.phase == "writing":
        game.round.entries = [entry for entry in game.round.entries if entry.author != player_id]
    for round in game.rounds:
        _delete_player_from_round(transition, round, player_id)
    if game.is_writing and is_in_job:
        transition.restart_generation()
    transition.close_completed_phases()


def _delete_player_from_round(transition: GameTransition, round: Round, player_id: int) -> None:
    for index, entry in enumerate(round.entries):
        if entry.author == player_id:
            _remove_option(transition, round, index)
            redact_phrases(round)  # Must run while the text spans still carry the player's id.
            entry.author = DELETED_AUTHOR
    redact_phrases(round)
    round.seats = [other_id for other_id in round.seats if other_id != player_id]
    round.done = [other_id for other_id in round.done if other_id != player_id]
    for values_by_player in (round.picks, round.earned, round.judged):
        values_by_player.pop(player_id, None)


def _find_option(transition: GameTransition, text: str) -> tuple[Round, int]:
    game = transition.game
    ballots = game.open_ballots
    if ballots and text.isdecimal() and len(text) < 3 and int(text) - 1 in ballots[-1].options:
        return ballots[-1], int(text) - 1
    generating_rounds = (
        [game.round] if game.phase == "writing" and not transition.rules.has_secret_moves else []
    )
    for round in reversed([*ballots, *generating_rounds]):
        for index, entry in round.options.items():
            if is_duplicate_phrase(text, [entry.written, entry.phrase], game.setup.language):
                return round, index
    raise RuleViolationError("strike-what")


def _remove_option(transition: GameTransition, round: Round, index: int) -> None:
    """Remove option `index` from the ballot and refund the picks that selected it."""
    round.entries[index].struck = True
    for voter in round.get_voter_ids(index):
        round.picks[voter].remove(index)
        round.done = [voter_id for voter_id in round.done if voter_id != voter]
    if not transition.rules.has_secret_moves:
        redact_phrases(round)
    if round.ballot == "open":
        transition.effects.append(RedrawBallot(round.number))


def _deactivate_player(transition: GameTransition, player_id: int) -> None:
    game = transition.game
    if player_id in game.players:
        game.players[player_id].left = True
    game.moves.pop(player_id, None)
    if game.starter == player_id:
        game.starter = next(iter(game.present_players), BOT)
    if game.phase == "collecting" and player_id in game.round.seats:
        game.round.seats.remove(player_id)
        transition.send_private_prompts(transition.fill_seats())

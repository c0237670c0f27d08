"""Entry points of the state machine: `create_game`, then `apply_event` for each event."""

from typing import assert_never

from bot.features.games.rules import events, removals
from bot.features.games.rules.effects import (
    Acknowledgement,
    Effect,
    RegisterParticipant,
    SendPrivatePrompt,
)
from bot.features.games.rules.events import Event, RuleViolationError
from bot.features.games.rules.pending_players import get_pending_players
from bot.features.games.rules.phrases import get_rejection_reason, is_duplicate_phrase, parse_phrase
from bot.features.games.rules.state import Game, GameConfig, Player, Submission
from bot.features.games.rules.transitions import GameTransition

MAX_PLAYERS = 20
EXTENSION_SECONDS = 30
MAX_EXTENSIONS = 3
_FINALE_EVENT_TYPES = (
    events.EndGame
    | events.Leave
    | events.DeletePlayer
    | events.PhaseDisplayed
    | events.PhaseTimeout
    | events.GenerationFinished
)


def create_game(game_id: str, config: GameConfig, *, starter: int, seed: int, now: float) -> Game:
    transition = GameTransition(Game(id=game_id, setup=config, starter=starter, seed=seed), now)
    transition.open_round()
    return transition.game


def apply_event(game: Game, event: Event, now: float) -> tuple[Game, list[Effect]]:
    """Return the new state and the effects of `event`, without mutating `game`.

    Raises `RuleViolationError` if the rules do not allow `event`.
    """
    if game.phase == "over":
        raise RuleViolationError("stale")
    if game.phase == "finale" and not isinstance(event, _FINALE_EVENT_TYPES):
        raise RuleViolationError("finale")
    handler = _EventHandler(game.model_copy(deep=True), now)
    handler.handle_event(event)
    return handler.game, handler.effects


class _EventHandler(GameTransition):
    def handle_event(self, event: Event) -> None:
        game = self.game
        match event:
            case events.Join():
                self._join_game(event.player, event.name)
            case events.OpenPrivateChat():
                self._handle_private_chat_opened(event.player)
            case events.Move():
                self._handle_move(event)
            case events.SelectOption():
                self._handle_selection(event)
            case events.ExtendDeadline():
                self._extend_deadline(event)
            case events.Ready():
                self._handle_ready(event)
            case events.ClosePhase():
                self._close_phase_early(event.player)
            case events.EndGame() if game.phase == "finale":
                self.handle_generation_failure()
            case events.EndGame():
                is_final_vote = game.is_last_round and game.phase == "voting"
                self.end_game("finished" if is_final_vote else "stopped", closed_by=event.player)
            case events.RemovePhrase():
                removals.remove_phrase(self, event.text)
            case events.Leave():
                removals.remove_player(self, event.player)
            case events.DeletePlayer():
                removals.delete_player(self, event.player)
            case events.PhaseDisplayed() if event.step == game.step:
                game.deadline, game.paused_at = (
                    self.now + game.get_remaining_seconds(self.now),
                    None,
                )
            case events.PhaseTimeout() if event.step == game.step and game.is_writing:
                self.handle_generation_failure()
            case events.PhaseTimeout() if event.step == game.step:
                self.close_phase()
            case events.GenerationFinished() if event.step == game.step and game.is_writing:
                self.handle_generated_stories(event.stories)
            case events.PhaseDisplayed() | events.PhaseTimeout() | events.GenerationFinished():
                pass  # Stale event: its phase has ended.
            case _:
                assert_never(event)

    def _require_player(self, player_id: int) -> Player:
        if player_id not in self.game.present_players:
            raise RuleViolationError("not-playing")
        return self.game.players[player_id]

    def _admit_player(self, player_id: int, name: str) -> Player:
        game = self.game
        if player_id not in game.present_players and len(game.present_players) >= MAX_PLAYERS:
            raise RuleViolationError("full", limit=MAX_PLAYERS)
        if player_id not in game.players:
            game.players[player_id] = Player(name=name, awake=False)
            self.effects.append(RegisterParticipant(player_id))
        game.players[player_id].left = False
        return game.players[player_id]

    def _join_game(self, player_id: int, name: str) -> None:
        self._admit_player(player_id, name).awake = True
        self.fill_seats()

    def _handle_private_chat_opened(self, player_id: int) -> None:
        self._require_player(player_id).reachable = True
        self.effects.append(SendPrivatePrompt(player_id))

    def _handle_move(self, event: events.Move) -> None:
        game, round, player_id = self.game, self.game.round, event.player
        if self.rules.has_secret_moves:
            # A player is admitted only through the group's join button.
            self._require_player(player_id)
        self._join_game(player_id, event.name)
        if self._replace_entry(event):
            return
        is_for_current_round = game.phase == "collecting" and player_id in round.seats
        if game.is_last_round and not is_for_current_round:
            raise RuleViolationError("no-more-turns")

        move = game.moves[player_id] = self._create_submission(event, game.moves.get(player_id))
        if (
            player_id in round.seats
            and round.entries
            and all(entry.author != player_id for entry in round.entries)
        ):
            # The move arrived after generation started, so defer the turn instead of counting it.
            round.seats.remove(player_id)
        self.effects.append(
            Acknowledgement("moved" if is_for_current_round else "kept", {"phrase": move.phrase})
        )
        self.close_completed_phases()

    def _replace_entry(self, event: events.Move) -> bool:
        """Replace the player's entry in a round that has just closed, and restart its generation.

        The last move of a round closes it at once, so its author could not otherwise correct it.
        """
        game, entries = self.game, self.game.round.entries
        indices = [
            index for index, entry in game.round.options.items() if entry.author == event.player
        ]
        if game.phase != "writing" or self.now >= game.replacement_deadline or not indices:
            return False
        previous = entries.pop(indices[0])  # Excluded from the duplicate check of the new phrase.
        replacement = self._create_submission(event, previous)
        entries.insert(indices[0], replacement)
        self.effects.append(Acknowledgement("moved", {"phrase": replacement.phrase}))
        if replacement.phrase != previous.phrase:
            self.restart_generation()
        return True

    def _create_submission(self, event: events.Move, previous: Submission | None) -> Submission:
        game, player_id = self.game, event.player
        if event.text is None:
            phrase = self.rules.suggest_phrase(game, player_id)
        else:
            phrase = self.rules.validate_phrase(
                game, player_id, parse_phrase(event.text, game.setup.language)
            )
            if reason := get_rejection_reason(
                game.setup.opening, phrase, in_group=not game.setup.solo
            ):
                raise RuleViolationError(reason)
            self._check_phrase_unused(player_id, phrase)
        is_suggested = event.text is None or bool(previous and previous.borrowed)
        return Submission(author=player_id, phrase=phrase, borrowed=is_suggested)

    def _check_phrase_unused(self, player_id: int, phrase: str) -> None:
        game = self.game
        # Rejecting a duplicate of another player's current phrase would reveal that phrase.
        if self.rules.has_secret_moves:
            closed_rounds = (round for round in game.rounds if round.ballot == "closed")
            used_entries = [
                *game.banned,
                *(entry for round in closed_rounds for entry in round.entries),
            ]
        else:
            used_entries = [
                *game.used_submissions,
                *(move for move in game.moves.values() if move.author != player_id),
            ]
        if is_duplicate_phrase(
            phrase, (entry.phrase for entry in used_entries), game.setup.language
        ):
            raise RuleViolationError("repeated")

    def _handle_selection(self, event: events.SelectOption) -> None:
        game, player_id = self.game, event.player
        round = next((ballot for ballot in game.open_ballots if ballot.number == event.round), None)
        if round is None:
            raise RuleViolationError("vote-closed")
        if event.option not in (*round.options, *([None] if self.rules.has_guessing else [])):
            raise RuleViolationError("stale")
        if self.rules.has_guessing:
            self._admit_player(player_id, event.name)
        elif player_id not in game.players and player_id not in round.picks:
            self.effects.append(RegisterParticipant(player_id))

        round.done = [voter for voter in round.done if voter != player_id]
        if event.option is None:
            self.effects.append(Acknowledgement("finished"))
        elif round.entries[event.option].author == player_id:
            raise RuleViolationError("own-guess" if self.rules.has_guessing else "own-vote")
        else:
            self.effects.append(self.rules.record_pick(round, player_id, event.option))
        picked_indices = round.picks.setdefault(player_id, [])
        if event.option is None or len(picked_indices) == self.rules.get_max_picks(
            round, player_id
        ):
            round.done.append(player_id)
        self.close_completed_phases()

    def _extend_deadline(self, event: events.ExtendDeadline) -> None:
        game = self.game
        if event.step != game.step or game.phase == "writing":
            raise RuleViolationError("stale")
        if game.round.number > 1 and event.player != game.starter:
            self._require_player(event.player)
        if game.extensions == MAX_EXTENSIONS:
            raise RuleViolationError("no-more-time")
        game.extensions += 1
        game.deadline += EXTENSION_SECONDS
        self.effects.append(Acknowledgement("extended", {"seconds": EXTENSION_SECONDS}))

    def _handle_ready(self, event: events.Ready) -> None:
        """Close the phase early. Allowed for the starter, an admin, or if no player is pending."""
        game = self.game
        if event.step != game.step:
            raise RuleViolationError("stale")
        if not event.is_starter_or_admin:
            self._require_player(event.player)
            if get_pending_players(game) or len(game.present_players) < 2:
                raise RuleViolationError("not-everyone")
        self._close_phase_early(event.player)

    def _close_phase_early(self, player_id: int) -> None:
        if self.game.phase == "writing":
            raise RuleViolationError("go-writing")
        if self.game.phase == "collecting" and (blocking_reason := self.get_blocking_reason()):
            raise RuleViolationError("go-solo" if self.game.setup.solo else f"go-{blocking_reason}")
        self.close_phase(closed_by=player_id)

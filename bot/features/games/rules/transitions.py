"""Transitions between the game phases: collecting, writing, voting and finale."""

from collections.abc import Sequence

from bot.features.games.rules.effects import Effect, SendPrivatePrompt, ShowResult, ShowRound
from bot.features.games.rules.modes import RULES_BY_MODE
from bot.features.games.rules.pending_players import get_expected_voters, get_pending_players
from bot.features.games.rules.state import BOT, EndReason, Game, Phase, Round, Submission
from bot.features.games.rules.text import (
    GenerationPlan,
    build_next_storyline,
    parse_passage,
    redact_phrases,
)
from c2t.story import Story

_GENERATION_TIMEOUT_SECONDS = 15 * 60
_SOLO_TIMEOUT_SECONDS = 30 * 60
REPLACEMENT_WINDOW_SECONDS = 20
_FINALE_TOKENS = 60
_MAX_ATTEMPTS = 2


def build_generation_plan(game: Game) -> GenerationPlan:
    """Return the generation plan for the current phase. Requires `game.is_writing`."""
    if game.phase == "finale":
        return GenerationPlan(((build_next_storyline(game, is_finale=True), _FINALE_TOKENS),))
    return RULES_BY_MODE[game.setup.kind].plan_generation(game)


class GameTransition:
    """Mutates `game` in place and accumulates the resulting side effects in `effects`."""

    def __init__(self, game: Game, now: float) -> None:
        self.game = game
        self.now = now
        self.rules = RULES_BY_MODE[game.setup.kind]
        self.effects: list[Effect] = []

    def open_round(self) -> None:
        game = self.game
        game.rounds.append(Round(number=len(game.rounds) + 1))
        self._start_collecting()
        self.close_completed_phases()

    def fill_seats(self) -> list[int]:
        """Assign free seats to the active players with the fewest turns, and return their ids."""
        game = self.game
        if game.phase != "collecting":
            return []
        seats = game.round.seats
        candidate_ids = [
            player_id
            for player_id, player in game.present_players.items()
            if player.awake and player_id not in seats
        ]
        candidate_ids.sort(
            key=lambda player_id: (game.count_turns(player_id), player_id not in game.moves)
        )
        candidate_ids = candidate_ids[: max(0, self.rules.seat_count - len(seats))]
        seats += candidate_ids
        for player in (game.players[player_id] for player_id in candidate_ids):
            player.word = player.word or self.rules.assign_secret_word(game)
        return candidate_ids

    def send_private_prompts(self, player_ids: Sequence[int]) -> None:
        game = self.game
        self.effects += (
            SendPrivatePrompt(player_id)
            for player_id in player_ids
            if game.players[player_id].reachable and player_id not in game.moves
        )

    def close_completed_phases(self) -> None:
        """Close each ballot and phase that has no pending players."""
        game = self.game
        if game.is_waiting_for_new_players:
            return
        for round in game.open_ballots:
            if set(get_expected_voters(game, round)) <= set(round.done):
                if round is game.round:
                    self.close_phase()
                    return
                self._close_ballot(round)
        seats = game.round.seats
        has_quorum = len(seats) >= (
            2 if self.rules.has_secret_moves or len(game.present_players) > 1 else 1
        )
        if game.phase == "collecting" and has_quorum and not get_pending_players(game):
            self._start_generation()

    def close_phase(self, closed_by: int | None = None) -> None:
        """Close the current phase.

        `closed_by` is the user who closed it early, or None on a timeout. An early close does not
        penalize pending players.
        """
        game = self.game
        if closed_by is None or game.phase == "voting":
            for round in game.open_ballots:
                self._close_ballot(round, closed_by)
        if game.phase == "voting":
            self._advance_round()
            return
        if closed_by is None:
            self._replace_timed_out_players()
        if self.get_blocking_reason():
            self._handle_stalled_round()
        else:
            for player_id in get_pending_players(game):
                if closed_by is None:
                    game.players[player_id].awake = False
                else:
                    game.round.seats.remove(player_id)
            self._start_generation()

    def get_blocking_reason(self) -> EndReason | None:
        """Return the reason that the round cannot be generated yet, or None if it can."""
        game = self.game
        if self.rules.has_secret_moves and len(game.present_players) < 2:
            return "too-few"
        return None if any(player_id in game.moves for player_id in game.round.seats) else "idle"

    def handle_generated_stories(self, stories: Sequence[Story]) -> None:
        game, round = self.game, self.game.round
        if not stories:
            self.handle_generation_failure()
            return
        if game.phase == "finale":
            game.finale = parse_passage(stories[0]) if stories[0].text.strip() else []
            game.title = stories[0].title
            self._enter_phase("over", 0)
            return
        game.failures = 0
        self.rules.apply_stories(game, stories)
        redact_phrases(round)
        has_choice = any(
            self.rules.get_max_picks(round, player_id) for player_id in game.present_players
        )
        round.ballot = "open" if self.rules.has_secret_moves or has_choice else "none"
        self.effects.append(ShowRound(round.number))
        if round.ballot == "open" and (self.rules.has_secret_moves or game.is_last_round):
            self._enter_phase("voting", game.setup.seconds)
            self.close_completed_phases()
        else:
            self._advance_round()

    def handle_generation_failure(self) -> None:
        """Restore the phrases as pending moves and retry the round, up to `_MAX_ATTEMPTS`."""
        game, round = self.game, self.game.round
        if game.phase == "finale":  # A failed finale must not delay the final scores.
            self._enter_phase("over", 0)
            return
        entries = (
            entry for entry in round.options.values() if entry.author in game.present_players
        )
        game.moves = {entry.author: entry for entry in entries} | game.moves
        round.entries = []
        round.seats = [player_id for player_id in round.seats if player_id in game.present_players]
        game.failures += 1
        if game.failures == _MAX_ATTEMPTS:
            self.end_game("failed")
        else:
            self._start_collecting()

    def end_game(self, end_reason: EndReason, closed_by: int = BOT) -> None:
        game = self.game
        for round in game.open_ballots:
            self._close_ballot(round, closed_by)
        game.ending, game.moves = end_reason, {}
        if game.passages and end_reason != "failed":
            self._enter_phase("finale", _GENERATION_TIMEOUT_SECONDS)
        else:
            self._enter_phase("over", 0)

    def restart_generation(self) -> None:
        """Restart generation, or return to collecting if no player's phrase remains."""
        game = self.game
        if game.phase == "writing" and all(entry.author == BOT for entry in game.round.entries):
            game.round.entries = []
            self._start_collecting()
        else:
            self._enter_phase(game.phase, _GENERATION_TIMEOUT_SECONDS)

    def _start_collecting(self) -> None:
        config = self.game.setup
        self._enter_phase("collecting", _SOLO_TIMEOUT_SECONDS if config.solo else config.seconds)
        self.send_private_prompts(self.fill_seats())

    def _replace_timed_out_players(self) -> None:
        """Reassign the seats of timed-out players to players who have a pending move."""
        game, seats = self.game, self.game.round.seats
        ready_ids = sorted(
            (player_id for player_id in game.moves if player_id not in seats), key=game.count_turns
        )
        for timed_out_id, substitute_id in zip(get_pending_players(game), ready_ids, strict=False):
            game.players[timed_out_id].awake = False
            seats[seats.index(timed_out_id)] = substitute_id

    def _handle_stalled_round(self) -> None:
        game = self.game
        game.stalls += 1
        blocking_reason = self.get_blocking_reason()
        if blocking_reason and (game.stalls == _MAX_ATTEMPTS or game.setup.solo):
            self.end_game(blocking_reason)
            return
        seats = game.round.seats
        if any(
            player.awake and player_id not in seats
            for player_id, player in game.present_players.items()
        ):
            for player_id in seats:
                game.players[player_id].awake = False
            seats.clear()
        self._start_collecting()
        self.close_completed_phases()

    def _start_generation(self) -> None:
        game, round = self.game, self.game.round
        game.stalls = 0
        game.replacement_deadline = self.now + REPLACEMENT_WINDOW_SECONDS
        round.entries = [
            game.moves.pop(player_id) for player_id in round.seats if player_id in game.moves
        ]
        phrases = self.rules.generate_bot_phrases(game)
        round.entries += (Submission(author=BOT, phrase=phrase) for phrase in phrases)
        game.create_rng().shuffle(round.entries)
        self._enter_phase("writing", _GENERATION_TIMEOUT_SECONDS)

    def _close_ballot(self, round: Round, closed_by: int | None = None) -> None:
        pending_voter_ids = [
            player_id
            for player_id in get_expected_voters(self.game, round)
            if player_id not in round.done
        ]
        self.rules.score_round(
            self.game, round, round.done + (pending_voter_ids if closed_by is None else [])
        )
        # Without this check, the starter or an admin could vote first, close every ballot early and
        # be the only player to score.
        if (
            closed_by is not None
            and set(pending_voter_ids) - {closed_by}
            and round.judged.get(closed_by, 0) > 0
        ):
            del round.judged[closed_by]
        round.ballot = "closed"
        redact_phrases(round)
        self.effects.append(ShowResult(round.number))

    def _advance_round(self) -> None:
        if self.game.is_last_round:
            self.end_game("finished")
        else:
            self.open_round()

    def _enter_phase(self, phase: Phase, timeout_seconds: float) -> None:
        game = self.game
        game.phase, game.deadline, game.extensions = phase, self.now + timeout_seconds, 0
        game.paused_at = self.now if phase in ("collecting", "voting") else None
        game.step += 1

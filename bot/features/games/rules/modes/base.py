"""Base class for mode-specific rules, with default implementations of the hooks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from bot.features.games.rules.effects import Acknowledgement
from bot.features.games.rules.phrases import is_duplicate_phrase
from bot.features.games.rules.state import BOT, Game, Round
from bot.features.games.rules.text import GenerationPlan
from bot.text import suggestions
from c2t.story import Story


class Rules(ABC):
    """Mode-specific hooks. They may mutate `game`, which is the state machine's private copy."""

    seat_count: int
    """Maximum number of players with a turn per round. Bounds a round's generation time."""
    has_secret_moves: bool
    """If true, moves are private only, and a round's ballot closes before the next round opens."""
    has_guessing = False
    """If true, voters compete against the authors and may select several options."""

    def assign_secret_word(self, game: Game) -> str:
        """Return the secret word for a newly seated player, or "" if the mode has none."""
        return ""

    def validate_phrase(self, game: Game, player_id: int, phrase: str) -> str:
        """Return the normalized `phrase`, or raise `RuleViolationError` if it is invalid."""
        return phrase

    def check_move_preconditions(self, game: Game, player_id: int) -> None:  # noqa: B027
        """Raise `RuleViolationError` if `player_id` does not meet a precondition for moving."""

    def suggest_phrase(self, game: Game, player_id: int) -> str:
        phrases = list(suggestions.load_lines(game.setup.language, "phrases"))
        game.create_rng().shuffle(phrases)
        used_phrases = [entry.phrase for entry in (*game.used_submissions, *game.moves.values())]
        unused_phrases = (
            phrase
            for phrase in phrases
            if not is_duplicate_phrase(phrase, used_phrases, game.setup.language)
        )
        return next(unused_phrases, phrases[0])

    def generate_bot_phrases(self, game: Game) -> list[str]:
        """Return one bot phrase if the round has fewer than 3, so that voters have a choice."""
        is_needed = len(game.round.entries) < 3 and len(game.present_players) > 1
        return [self.suggest_phrase(game, BOT)] if is_needed else []

    @abstractmethod
    def plan_generation(self, game: Game) -> GenerationPlan:
        """Return the round's `GenerationPlan`, limited to the tokens of two default stories."""

    @abstractmethod
    def apply_stories(self, game: Game, stories: Sequence[Story]) -> None:
        """Store the generated `stories`, and arrange the round's entries in ballot order."""

    def get_max_picks(self, round: Round, voter: int) -> int:
        """Return the maximum number of options that `voter` may select."""
        return min(1, sum(entry.author != voter for entry in round.options.values()))

    def record_pick(self, round: Round, voter: int, option: int) -> Acknowledgement:
        round.picks[voter] = [option]
        return Acknowledgement("voted", {"phrase": round.entries[option].phrase})

    def score_round(self, game: Game, round: Round, voter_ids: Sequence[int]) -> None:
        """Award 1 point per vote to the author, and 1 to each voter as an incentive to vote."""
        for index, entry in round.options.items():
            voters = round.get_voter_ids(index)
            round.earned[entry.author] = len(voters)
            round.judged |= dict.fromkeys(voters, 1)

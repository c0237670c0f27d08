"""Smuggler mode: each player hides a secret word in a phrase and guesses the others' phrases."""

from collections.abc import Sequence
from functools import cache
from random import Random

from bot.features.games.rules.effects import Acknowledgement
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.modes.base import Rules
from bot.features.games.rules.modes.decoys import OPTION_WORD_COUNTS, find_decoys
from bot.features.games.rules.state import BOT, DECOY, Game, Round, Submission
from bot.features.games.rules.text import GenerationPlan, build_next_storyline, parse_passage
from bot.text import suggestions
from c2t import languages
from c2t.languages.matching import find_occurrences
from c2t.languages.text import WORD, normalize_for_matching
from c2t.story import Story

_OPTION_COUNT = 8
MAX_GUESSES = 3
# At most half of a full ballot is players' phrases, so random guessing has no positive expected
# score.
CORRECT_GUESS_POINTS = 2
WRONG_GUESS_POINTS = -2
_TOKENS_PER_PHRASE = 15
_MIN_TOKENS = 75  # A shorter passage has too few noun phrases for decoys.


@cache
def load_secret_words(language: str) -> dict[str, list[str]]:
    """Map each secret word of `language` to the bot's phrases for it, one per allowed length."""
    lines = (line.split("; ") for line in suggestions.load_lines(language, "contraband"))
    return {word: phrases for word, *phrases in lines}


class Smuggler(Rules):
    seat_count = 4
    has_secret_moves = True
    has_guessing = True

    def assign_secret_word(self, game: Game) -> str:
        """Return a word that the game has not used, or "" if none is left."""
        words = list(load_secret_words(game.setup.language))
        Random(game.seed).shuffle(words)
        # A game stored by an earlier release has assigned words that are not in `dealt_words`.
        used_words = {*game.dealt_words, *(player.word for player in game.players.values())}
        word = next((word for word in words if word not in used_words), "")
        game.dealt_words += [word] if word else []
        return word

    def validate_phrase(self, game: Game, player_id: int, phrase: str) -> str:
        word, language = _get_secret_word(game, player_id), game.setup.language
        words = phrase.split()
        if not find_occurrences(phrase, word, languages.get_language(language)):
            raise RuleViolationError("word-missing", word=word)
        if len(words) not in OPTION_WORD_COUNTS or not all(
            WORD.fullmatch(token) and languages.detect_language(token, "") == language
            for token in words
        ):
            raise RuleViolationError("wrong-shape", word=word)
        # Undo keyboard auto-capitalization, which would identify the phrase in mid-sentence.
        is_title_or_upper_case = phrase.istitle() or any(
            token.isupper() and len(token) > 1 for token in words
        )
        return phrase.lower() if is_title_or_upper_case else phrase[0].lower() + phrase[1:]

    def check_move_preconditions(self, game: Game, player_id: int) -> None:
        _get_secret_word(game, player_id)

    def suggest_phrase(self, game: Game, player_id: int) -> str:
        return game.create_rng().choice(
            load_secret_words(game.setup.language)[_get_secret_word(game, player_id)]
        )

    def generate_bot_phrases(self, game: Game) -> list[str]:
        """Return distractor phrases with secret words, so that rare words identify no player."""
        entries = game.round.entries
        reference_entries = game.create_rng().sample(entries, 1 if len(entries) < 3 else 2)
        return [
            load_secret_words(game.setup.language)[word][OPTION_WORD_COUNTS.index(len(words))]
            for words in (entry.phrase.split() for entry in reference_entries)
            if (word := self.assign_secret_word(game))
        ]

    def plan_generation(self, game: Game) -> GenerationPlan:
        entries = game.round.entries
        max_tokens = max(_MIN_TOKENS, _TOKENS_PER_PHRASE * len(entries))
        return GenerationPlan(((build_next_storyline(game, entries), max_tokens),))

    def apply_stories(self, game: Game, stories: Sequence[Story]) -> None:
        round = game.round
        round.passages = [parse_passage(story, round.entries) for story in stories]
        for entry in round.entries:
            if entry.author in game.players:
                game.players[entry.author].word = ""
        options = [entry for entry in round.entries if entry.written]
        passage = [span for round_passage in round.passages for span in round_passage]
        language = languages.get_language(game.setup.language)
        decoys = find_decoys(passage, _OPTION_COUNT - len(options), language, game.create_rng())
        options += (Submission(author=DECOY, phrase="", written=text) for text in decoys)
        round.entries = sorted(options, key=lambda entry: normalize_for_matching(entry.written))

    def get_max_picks(self, round: Round, voter: int) -> int:
        # Removed phrases are included, or a removal would reveal whether a player submitted the
        # phrase.
        return min(
            MAX_GUESSES, sum(entry.author != voter for entry in get_player_submissions(round))
        )

    def record_pick(self, round: Round, voter: int, option: int) -> Acknowledgement:
        picked_indices, max_picks = (
            round.picks.setdefault(voter, []),
            self.get_max_picks(round, voter),
        )
        if option in picked_indices:
            picked_indices.remove(option)
        elif len(picked_indices) >= max_picks:
            raise RuleViolationError("no-guesses-left")
        else:
            picked_indices.append(option)
        selected_text = ", ".join(round.entries[index].written.lower() for index in picked_indices)
        remaining_count = max_picks - len(picked_indices)
        return Acknowledgement(
            "guessed" if picked_indices else "no-guesses",
            {"chosen": selected_text, "left": remaining_count},
        )

    def score_round(self, game: Game, round: Round, voter_ids: Sequence[int]) -> None:
        for index, entry in round.options.items():
            is_player_phrase = entry.author not in (BOT, DECOY)
            guesser_ids = round.get_voter_ids(index)
            for voter in guesser_ids:
                round.judged[voter] = round.judged.get(voter, 0) + (
                    CORRECT_GUESS_POINTS if is_player_phrase else WRONG_GUESS_POINTS
                )
            if is_player_phrase:
                undetected_count = len(set(voter_ids) - {entry.author, *guesser_ids})
                # A suggested phrase is indistinguishable from the distractors, so it scores half.
                round.earned[entry.author] = (
                    undetected_count // 2 if entry.borrowed else undetected_count
                )


def _get_secret_word(game: Game, player_id: int) -> str:
    """Return the player's unused secret word, or raise `RuleViolationError`.

    `Player.word` is cleared only after generation succeeds, because the job may fail.
    """
    word = game.players[player_id].word
    if not word or any(entry.author == player_id for entry in game.round.entries):
        raise RuleViolationError("no-word")
    return word


def get_player_submissions(round: Round) -> list[Submission]:
    return [entry for entry in round.entries if entry.author not in (BOT, DECOY)]

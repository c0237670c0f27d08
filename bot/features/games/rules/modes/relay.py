"""Relay mode: the story includes one phrase per player, and a vote selects the best phrase."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

from bot.features.games.rules.modes.base import Rules
from bot.features.games.rules.state import Game
from bot.features.games.rules.text import GenerationPlan, build_next_storyline, parse_passage
from c2t.story import Story

_MAX_PASSAGE_PHRASES = 5  # Maximum phrases per passage. More reduce coherence.
_TOKENS_PER_PHRASE = 14
_MIN_TOKENS = 40


class Relay(Rules):
    seat_count = 10
    has_secret_moves = False

    def plan_generation(self, game: Game) -> GenerationPlan:
        entries = game.round.entries
        passage_count = ceil(len(entries) / _MAX_PASSAGE_PHRASES)
        boundaries = [len(entries) * index // passage_count for index in range(passage_count + 1)]
        passages = (
            (build_next_storyline(game, group), max(_MIN_TOKENS, _TOKENS_PER_PHRASE * len(group)))
            for group in (entries[start:end] for start, end in pairwise(boundaries))
        )
        return GenerationPlan(tuple(passages), chained=True)

    def apply_stories(self, game: Game, stories: Sequence[Story]) -> None:
        game.round.passages = [parse_passage(story, game.round.entries) for story in stories]

"""Duel mode: one continuation per secret phrase, and a vote selects which joins the story."""

from collections.abc import Sequence

from bot.features.games.rules.modes.base import Rules
from bot.features.games.rules.state import Game, Round
from bot.features.games.rules.text import GenerationPlan, build_next_storyline, parse_passage
from c2t.story import Story

_CONTINUATION_TOKENS = 30


class Duel(Rules):
    seat_count = 4
    has_secret_moves = True

    def plan_generation(self, game: Game) -> GenerationPlan:
        passages = (
            (build_next_storyline(game, [entry]), _CONTINUATION_TOKENS)
            for entry in game.round.entries
        )
        return GenerationPlan(tuple(passages))

    def apply_stories(self, game: Game, stories: Sequence[Story]) -> None:
        for entry, story in zip(game.round.entries, stories, strict=True):
            entry.passage = parse_passage(story, [entry])

    def score_round(self, game: Game, round: Round, voter_ids: Sequence[int]) -> None:
        super().score_round(game, round, voter_ids)
        if top_indices := get_top_voted_indices(round):
            round.winner = game.create_rng().choice(top_indices)
            round.passages = [round.entries[round.winner].passage]


def get_top_voted_indices(round: Round) -> list[int]:
    """Return the indices of the entries with the most votes. The caller breaks ties at random."""
    vote_counts = {index: len(round.get_voter_ids(index)) for index in round.options}
    return [index for index, count in vote_counts.items() if count == max(vote_counts.values())]

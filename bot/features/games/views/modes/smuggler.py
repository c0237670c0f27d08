"""Smuggler round view: the passage without highlighting, then with its phrases revealed."""

from collections import Counter

from bot.features.games.rules.modes.smuggler import MAX_GUESSES, get_player_submissions
from bot.features.games.rules.state import BOT, Submission
from bot.features.games.views.common import (
    format_player_names,
    format_points,
    get_author_name,
    join_lines,
    join_paragraphs,
    render_passages,
    translate,
)
from bot.features.games.views.modes.base import RoundView
from bot.text.formatted_text import FormattedText, format_bold, join_text


class SmugglerView(RoundView):
    ballot_close_action = "deleted"  # The result message repeats the ballot's passage.

    def render_result(self) -> FormattedText:
        game, round = self.game, self.round
        player_entries = get_player_submissions(round)
        rows = [
            self._render_entry_result(index, entry)
            for index, entry in round.options.items()
            if entry in player_entries
        ]
        if distractors := [entry.phrase for entry in round.options.values() if entry.author == BOT]:
            rows.append(
                translate(
                    game, "reveal-herrings", phrases=join_text(map(format_bold, distractors), ", ")
                )
            )
        decoy_indices = (
            index for index, entry in round.options.items() if entry not in player_entries
        )
        if miss_counts := Counter(
            voter for index in decoy_indices for voter in round.get_voter_ids(index)
        ):
            miss_labels = (
                get_author_name(game, player_id) + f" ×{count}" * (count > 1)
                for player_id, count in miss_counts.most_common()
            )
            rows.append(translate(game, "reveal-misses", names=", ".join(miss_labels)))
        return join_paragraphs(
            translate(game, "result-smuggler", number=round.number),
            render_passages(round.passages, highlight=True),
            join_lines(*rows),
            self._render_round_points(),
        )

    def _render_ballot_text(self) -> FormattedText:
        count = len(get_player_submissions(self.round))
        question = translate(
            self.game, "ballot-smuggler", count=count, guesses=min(MAX_GUESSES, count)
        )
        return join_paragraphs(render_passages(self.round.passages, highlight=False), question)

    def _build_option_labels(self) -> dict[int | None, str]:
        options = {index: entry.written.lower() for index, entry in self.round.options.items()}
        return options | {None: str(translate(self.game, "button-finished"))}

    def _render_entry_result(self, index: int, entry: Submission) -> FormattedText:
        guesser_ids = self.round.get_voter_ids(index)
        return translate(
            self.game,
            "reveal-caught" if guesser_ids else "reveal-uncaught",
            phrase=entry.phrase,
            author=get_author_name(self.game, entry.author) + (" 🎲" if entry.borrowed else ""),
            catchers=format_player_names(self.game, guesser_ids),
        )

    def _render_round_points(self) -> FormattedText:
        game, earned, judged = self.game, self.round.earned, self.round.judged
        scorer_ids = (player_id for player_id in earned | judged if player_id in game.players)
        totals = Counter(
            {
                player_id: earned.get(player_id, 0) + judged.get(player_id, 0)
                for player_id in scorer_ids
            }
        )
        line = " · ".join(
            f"{get_author_name(game, player_id)} {format_points(points, show_plus_sign=True)}"
            for player_id, points in totals.most_common()
        )
        return translate(game, "round-points", points=line) if line else FormattedText()

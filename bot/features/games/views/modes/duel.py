"""Duel round view: the numbered continuations, then the winning one."""

from bot.features.games.rules.modes.duel import get_top_voted_indices
from bot.features.games.views.common import (
    get_author_name,
    highlight_phrases,
    join_paragraphs,
    render_passages,
    render_recap,
    translate,
)
from bot.features.games.views.modes.base import RoundView
from bot.text.formatted_text import FormattedText, format_bold


class DuelView(RoundView):
    ballot_close_action = "kept"  # The ballot holds the only copy of the losing continuations.

    def render_result(self) -> FormattedText:
        game, round = self.game, self.round
        if round.winner is None:
            return translate(game, "result-duel-empty")
        if not round.get_voter_ids(round.winner):
            result_key = "no-votes"
        else:
            result_key = "tie" if len(get_top_voted_indices(round)) > 1 else "won"
        winner = get_author_name(game, round.entries[round.winner].author)
        heading = translate(game, f"result-duel-{result_key}", number=round.number, name=winner)
        return join_paragraphs(
            heading, render_passages(round.passages, highlight=True), self._render_author_list()
        )

    def _render_ballot_text(self) -> FormattedText:
        continuations = (
            format_bold(f"{index + 1}.") + " " + highlight_phrases(entry.passage)
            for index, entry in self.round.options.items()
        )
        return join_paragraphs(
            render_recap(self.game), *continuations, translate(self.game, "ballot-duel")
        )

    def _build_option_labels(self) -> dict[int | None, str]:
        return {index: str(index + 1) for index in self.round.options}

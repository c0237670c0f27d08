"""Relay round view: a passage, and a ballot that is later edited into the list of authors."""

from bot.features.games.views.common import join_lines, render_passages, translate
from bot.features.games.views.modes.base import RoundView
from bot.text.formatted_text import FormattedText


class RelayView(RoundView):
    # The ballot message is edited in place, because the next round is already in progress.
    ballot_close_action = "becomes-result"

    def render_passage(self) -> FormattedText:
        return render_passages(self.round.passages, highlight=True)

    def render_result(self) -> FormattedText:
        key = "result-relay" if any(self.round.picks.values()) else "result-no-votes"
        return join_lines(
            translate(self.game, key, number=self.round.number), self._render_author_list()
        )

    def _render_ballot_text(self) -> FormattedText:
        return translate(self.game, "ballot-relay", number=self.round.number)

    def _build_option_labels(self) -> dict[int | None, str]:
        return {index: entry.phrase for index, entry in self.round.options.items()}

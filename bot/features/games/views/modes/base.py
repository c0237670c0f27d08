"""Base view for a generated round: its passage, ballot and result."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from bot.features.games.callback_data import BallotCallback
from bot.features.games.rules.state import Game, Round
from bot.features.games.views.common import get_author_name, join_lines, translate
from bot.framework.outbox import Keyboard, build_button
from bot.text.formatted_text import FormattedText, format_bold, join_text

_MAX_ROW_LENGTH = 40  # Characters that fit in one keyboard row on a phone.


class RoundView(ABC):
    ballot_close_action: ClassVar[Literal["becomes-result", "deleted", "kept"]]
    """How the ballot message is updated when the result is sent."""

    def __init__(self, game: Game, round: Round) -> None:
        self.game = game
        self.round = round

    def render_passage(self) -> FormattedText | None:
        """Return the text to send before the ballot, or None if the ballot includes it."""
        return None

    def render_ballot(self) -> tuple[FormattedText, Keyboard]:
        labels = self._build_option_labels()
        buttons = [
            build_button(
                label, BallotCallback(game=self.game.id, round=self.round.number, option=option)
            )
            for option, label in labels.items()
        ]
        max_label_length = max(map(len, labels.values()), default=1)
        column_count = min(4, _MAX_ROW_LENGTH // max_label_length) or 1
        rows = [
            buttons[start : start + column_count] for start in range(0, len(buttons), column_count)
        ]
        return self._render_ballot_text(), rows

    @abstractmethod
    def render_result(self) -> FormattedText: ...

    @abstractmethod
    def _render_ballot_text(self) -> FormattedText:
        """Return the ballot's text. Like the button labels, it must not reveal any author."""

    @abstractmethod
    def _build_option_labels(self) -> dict[int | None, str]:
        """Return the ballot's button labels, keyed by option index."""

    def _render_author_list(self) -> FormattedText:
        """Render each phrase with its author, in descending order of vote count."""
        game, round = self.game, self.round
        vote_counts = {index: len(round.get_voter_ids(index)) for index in round.options}
        rows = []
        for index in sorted(vote_counts, key=lambda index: -vote_counts[index]):
            entry = round.entries[index]
            bullet = "🏅" if 0 < vote_counts[index] == max(vote_counts.values()) else "•"
            row = join_text(
                [bullet, format_bold(entry.phrase), "—", get_author_name(game, entry.author)], " "
            )
            notes = (
                [translate(game, "votes", count=vote_counts[index])] if vote_counts[index] else []
            )
            notes += [] if entry.written else [translate(game, "not-placed")]
            rows.append(join_text([row, *notes], " · "))
        return join_lines(*rows)

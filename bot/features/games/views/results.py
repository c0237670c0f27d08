"""Renders a game's finale and final scores, and the chat's leaderboard."""

from collections.abc import Iterable

from bot.features.games.callback_data import RematchCallback
from bot.features.games.records import PlayerTotals
from bot.features.games.rules.scores import PlayerScore, compute_scores
from bot.features.games.rules.state import Game
from bot.features.games.views.common import (
    format_points,
    get_title,
    highlight_phrases,
    join_lines,
    join_paragraphs,
    translate,
)
from bot.framework.outbox import Keyboard, build_button
from bot.text.formatted_text import FormattedText
from bot.text.i18n import Translator

_MEDALS = {1: "🥇", 2: "🥈", 3: "🥉"}
_MAX_LEADERBOARD_ROWS = 20


def render_finale(game: Game) -> FormattedText:
    return join_paragraphs(
        translate(game, "finale", title=get_title(game)), highlight_phrases(game.finale)
    )


def render_final_scores(game: Game) -> tuple[FormattedText, Keyboard]:
    scores = compute_scores(game)
    winners = [score.name for score in scores if score.is_winner]
    winner_names = f" {translate(game, 'and')} ".join(
        filter(None, [", ".join(winners[:-1]), *winners[-1:]])
    )
    text = join_paragraphs(
        join_lines(
            translate(game, f"ending-{game.ending}"),
            translate(game, "winners", count=len(winners), names=winner_names) if scores else "",
        ),
        join_lines(*(_render_score_line(game, score, scores) for score in scores)),
        translate(game, "unfinished-wins") if winners and game.ending != "finished" else "",
    )
    rematch_callback = RematchCallback(**game.setup.model_dump(exclude={"opening", "solo"}))
    return text, [
        [
            build_button(
                translate(game, "button-rematch" if scores else "button-again"), rematch_callback
            )
        ]
    ]


def render_leaderboard(
    translator: Translator, player_totals: Iterable[PlayerTotals]
) -> FormattedText:
    ranked = sorted(player_totals, key=lambda totals: (-totals.wins, -totals.points, totals.games))
    results = [(totals.wins, totals.points) for totals in ranked]
    rows = (
        _format_rank(results.index(result) + 1, is_earned=max(result) > 0)
        + translator(
            "game-top-line", **totals.model_dump() | {"points": format_points(totals.points)}
        )
        for totals, result in zip(ranked[:_MAX_LEADERBOARD_ROWS], results, strict=False)
    )
    return join_lines(translator("game-top"), *rows) if ranked else translator("game-top-empty")


def get_rank(score: PlayerScore, scores: list[PlayerScore]) -> int:
    return 1 + sum(other.points > score.points for other in scores)


def _render_score_line(game: Game, score: PlayerScore, scores: list[PlayerScore]) -> FormattedText:
    rank_label = _format_rank(
        get_rank(score, scores), is_earned=score.points > 0 or score.is_winner
    )
    compensation_note = (
        " " + translate(game, "makeup", points=score.compensation)
        if score.compensation
        else FormattedText()
    )
    return f"{rank_label}{score.name}: {format_points(score.points)}" + compensation_note


def _format_rank(rank: int, *, is_earned: bool) -> str:
    return f"{_MEDALS[rank]} " if is_earned and rank in _MEDALS else f"{rank}. "

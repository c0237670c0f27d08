"""Renders the complete story as a self-contained HTML page."""

from datetime import UTC, datetime
from functools import partial

from bot.features.games.rules.scores import compute_scores
from bot.features.games.rules.state import Game, MarkedText, TextSpan, to_plain_text
from bot.features.games.views.common import format_points, get_author_name, get_title, translate
from bot.features.games.views.results import get_rank
from bot.text.i18n import Translator
from bot.text.page import render_page
from c2t import languages

# Stepping by the golden angle keeps hues distinct for any number of players.
_HUE_STEP = 137.508


def render_game_page(game: Game, now: float) -> tuple[str, bytes]:
    """Return the file name and content of the story's HTML page."""
    scores = compute_scores(game)
    content = render_page(
        "features/games/views/page.html",
        Translator(game.setup.language),
        title=get_title(game),
        now=now,
        game=game,
        translate=partial(translate, game),
        get_author_name=partial(get_author_name, game),
        format_points=format_points,
        hues={
            player_id: round(40 + index * _HUE_STEP) % 360
            for index, player_id in enumerate(game.players)
        },
        paragraphs=_split_paragraphs(game),
        scores=[(get_rank(score, scores), score) for score in scores],
    )
    return f"{game.setup.kind}-{datetime.fromtimestamp(now, UTC):%Y-%m-%d}.html", content


def _split_paragraphs(game: Game) -> list[MarkedText]:
    """Group the story's spans into paragraphs, with the opening as the first span.

    A passage starts a new paragraph only if it starts a sentence.
    """
    language = languages.get_language(game.setup.language)
    paragraphs = [[TextSpan(text=game.setup.opening)]]
    for passage in game.passages:
        if language.is_sentence_start(to_plain_text(paragraphs[-1])):
            paragraphs.append([])
        paragraphs[-1] += passage
    return paragraphs

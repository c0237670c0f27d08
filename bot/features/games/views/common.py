"""Formatting helpers shared by the game views."""

from collections.abc import Iterable

from bot.features.games.rules.state import BOT, Game, MarkedText, to_plain_text
from bot.text.formatted_text import (
    FormattedText,
    format_bold,
    format_italic,
    join_text,
    truncate_text,
)
from bot.text.i18n import MessageArgument, Translator
from bot.text.render import truncate_prompt
from c2t import languages

_MAX_TITLE_LENGTH = 80


def translate(game: Game, key: str, /, **arguments: MessageArgument) -> FormattedText:
    """Translate `game-{key}` into the opening's language, ignoring each player's locale."""
    return Translator(game.setup.language)(f"game-{key}", **arguments)


def get_author_name(game: Game, author: int) -> str:
    if author in game.players:
        return game.players[author].name
    return str(translate(game, "bot" if author == BOT else "somebody"))


def format_player_names(game: Game, player_ids: Iterable[int]) -> str:
    return ", ".join(get_author_name(game, player_id) for player_id in player_ids)


def highlight_phrases(passage: MarkedText) -> FormattedText:
    return join_text(
        span.text if span.author is None else format_bold(span.text) for span in passage
    ).strip()


def render_passages(passages: Iterable[MarkedText], *, highlight: bool) -> FormattedText:
    return join_text(
        (
            highlight_phrases(passage) if highlight else to_plain_text(passage).strip()
            for passage in passages
        ),
        "\n\n",
    )


def render_recap(game: Game) -> FormattedText:
    """Render the end of the story as an italic excerpt."""
    story = " ".join(game.story.split())
    return "📖 " + format_italic(truncate_prompt(FormattedText(story), story))


def get_title(game: Game) -> str:
    """Return the generated title, or else (with a base model) the opening's first sentence."""
    opening = game.setup.opening
    (start, end), *_ = languages.get_language(game.setup.language).find_sentence_spans(opening)
    return game.title or truncate_text(opening[start:end].rstrip(".") or opening, _MAX_TITLE_LENGTH)


def format_points(points: int, *, show_plus_sign: bool = False) -> str:
    return (f"{points:+}" if show_plus_sign and points else str(points)).replace("-", "−")


def join_lines(*parts: FormattedText | str) -> FormattedText:
    return join_text(filter(None, parts), "\n")


def join_paragraphs(*parts: FormattedText | str) -> FormattedText:
    return join_text(filter(None, parts), "\n\n")

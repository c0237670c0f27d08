"""Renders the rules message, the status message and a player's private prompt."""

from math import ceil

from bot.features.games.callback_data import GameLocation, PrivateMoveCallback, StatusCallback
from bot.features.games.rules.events import RuleViolationError
from bot.features.games.rules.modes import RULES_BY_MODE
from bot.features.games.rules.pending_players import get_pending_players
from bot.features.games.rules.scores import compute_scores
from bot.features.games.rules.state import Game
from bot.features.games.rules.state_machine import EXTENSION_SECONDS, MAX_EXTENSIONS
from bot.features.games.views.common import (
    format_player_names,
    format_points,
    join_lines,
    join_paragraphs,
    render_recap,
    translate,
)
from bot.framework.jobs import JobStatus
from bot.framework.outbox import Keyboard, build_button
from bot.text.formatted_text import FormattedText, format_italic
from bot.text.i18n import Translator

_MAX_DISPLAYED_SCORES = 5


def render_introduction(game: Game) -> FormattedText:
    config = game.setup
    style = Translator(config.language)(f"option-style-{config.style}")
    if config.solo:
        heading = translate(game, "title-solo", rounds=config.rounds, style=style)
    else:
        name = translate(game, f"name-{config.kind}")
        heading = translate(
            game, "title", name=name, rounds=config.rounds, seconds=config.seconds, style=style
        )
    return join_paragraphs(
        join_lines(heading, translate(game, f"rules-{config.name}")),
        "📖 " + format_italic(config.opening),
    )


def render_prompt(game: Game, now: float) -> tuple[FormattedText, Keyboard]:
    """Render the status message for the collecting and voting phases."""
    heading = _render_heading(game)
    if not game.setup.solo:
        heading += " · " + _render_countdown(game, game.get_remaining_seconds(now))
    body = (
        _render_collecting_body(game) if game.phase == "collecting" else _render_voting_body(game)
    )
    return join_lines(heading, body, _render_top_scores(game)), _build_keyboard(game)


def render_progress(game: Game, job_status: JobStatus | None) -> FormattedText:
    """Render the status message during generation. `job_status` is None for a deferred job."""
    if job_status is None or job_status.kind == "behind-own":
        status_text = translate(game, "standing-held")
    elif job_status.kind in ("queued", "loading", "no-worker"):
        status_text = translate(
            game, f"standing-{job_status.kind}", place=job_status.queue_position
        )
    else:
        return join_lines(_render_heading(game), translate(game, "standing-writing"))
    return join_lines(
        _render_heading(game),
        status_text,
        translate(game, "finale-skip") if game.phase == "finale" else "",
    )


def render_private_prompt(
    game: Game, player_id: int, location: GameLocation
) -> tuple[FormattedText, Keyboard]:
    has_current_turn = game.phase == "collecting" and player_id in game.round.seats
    if game.is_last_round and not has_current_turn:
        return translate(game, "foul-no-more-turns"), ()
    try:
        RULES_BY_MODE[game.setup.kind].check_move_preconditions(game, player_id)
    except RuleViolationError as error:
        return translate(game, f"foul-{error.reason}"), ()
    word, move = game.players[player_id].word, game.moves.get(player_id)
    text = join_paragraphs(
        translate(
            game, "private-due" if has_current_turn else "private-ahead", number=game.round.number
        ),
        render_recap(game),
        join_lines(
            translate(game, f"private-{game.setup.kind}", word=word),
            translate(game, "private-moved", phrase=move.phrase) if move else "",
        ),
    )
    label = translate(game, "button-borrow" if word else "button-random")
    return text, [[build_button(label, PrivateMoveCallback(link=location.link))]]


def _render_heading(game: Game) -> FormattedText:
    if game.phase == "finale":
        return translate(game, "finale-heading")
    return translate(game, "round", number=game.round.number, rounds=game.setup.rounds)


def _render_countdown(game: Game, seconds: float) -> FormattedText:
    if seconds > 150:
        return translate(game, "minutes-left", minutes=round(seconds / 60))
    return translate(game, "seconds-left", seconds=max(5, 5 * ceil((seconds - 2) / 5)))


def _render_collecting_body(game: Game) -> FormattedText:
    seats, rules = game.round.seats, RULES_BY_MODE[game.setup.kind]
    if game.failures:
        notice = translate(game, "notice-failed")
    elif game.stalls:
        is_too_few = rules.has_secret_moves and len(game.present_players) < 2
        notice = translate(game, "notice-too-few" if is_too_few else "notice-idle")
    else:
        notice = FormattedText()
    unseated_ids = [
        player_id
        for player_id, player in game.present_players.items()
        if player.awake and player_id not in seats
    ]
    return join_lines(
        notice,
        translate(game, f"ask-{game.setup.name}", free=max(0, rules.seat_count - len(seats))),
        _render_player_list(
            game, "moved", [player_id for player_id in seats if player_id in game.moves]
        ),
        _render_player_list(game, "awaited", [] if game.setup.solo else get_pending_players(game)),
        _render_player_list(game, "bench", unseated_ids),
    )


def _render_voting_body(game: Game) -> FormattedText:
    return join_lines(
        translate(game, f"ask-vote-{game.setup.kind}"),
        _render_player_list(
            game,
            "voted",
            [player_id for player_id in game.present_players if player_id in game.round.done],
        ),
        _render_player_list(
            game,
            "awaited",
            [player_id for player_id in get_pending_players(game) if player_id in game.players],
        ),
    )


def _render_player_list(game: Game, key: str, player_ids: list[int]) -> FormattedText:
    return (
        translate(game, f"roll-{key}", names=format_player_names(game, player_ids))
        if player_ids
        else FormattedText()
    )


def _render_top_scores(game: Game) -> FormattedText:
    scores = [f"{score.name} {format_points(score.points)}" for score in compute_scores(game)]
    displayed_scores = [
        *scores[:_MAX_DISPLAYED_SCORES],
        *(["…"] if scores[_MAX_DISPLAYED_SCORES:] else []),
    ]
    return (
        translate(game, "leaders", scores=" · ".join(displayed_scores))
        if displayed_scores
        else FormattedText()
    )


def _build_keyboard(game: Game) -> Keyboard:
    is_collecting, is_in_group = game.phase == "collecting", not game.setup.solo
    move_labels, timer_labels = {}, {}
    if is_collecting and is_in_group:
        move_labels["join"] = translate(game, f"button-join-{game.setup.kind}")
    if is_collecting and not RULES_BY_MODE[game.setup.kind].has_secret_moves:
        move_labels["random"] = translate(game, "button-random")
    if game.is_waiting_for_new_players:
        timer_labels["ready"] = translate(game, f"button-ready-{game.phase}")
    if is_in_group and game.extensions < MAX_EXTENSIONS:
        timer_labels["extend"] = translate(game, "button-extend", seconds=EXTENSION_SECONDS)
    return [
        [
            build_button(label, StatusCallback(game=game.id, action=action, step=game.step))
            for action, label in row.items()
        ]
        for row in (move_labels, timer_labels)
    ]

"""The game's status message: sending, throttled redraws and deletion."""

from bot.features.games import jobs
from bot.features.games.callback_data import build_message_name
from bot.features.games.internal_events import GameRedraw, PhaseDelivered, build_timer_name
from bot.features.games.records import StoredGame
from bot.features.games.views import status
from bot.framework.context import HandlerContext
from bot.framework.outbox import Keyboard
from bot.text.formatted_text import FormattedText

# Minimum interval between status message edits. Telegram limits a group to 20 messages a minute,
# edits included, and passages and ballots need most of them.
_MIN_REDRAW_INTERVAL_SECONDS = 8
_COUNTDOWN_REFRESH_SECONDS = 15


class StatusMessage:
    def __init__(self, context: HandlerContext, stored_game: StoredGame) -> None:
        self._context = context
        self._stored_game = stored_game
        self._timer_name = build_timer_name("redraw", context.thread_id)

    async def send(self) -> None:
        """Delete the status message and send a new one, so that it is the chat's latest."""
        context, game = self._context, self._stored_game.game
        if self._stored_game.status_step:
            context.outbox.delete_message(self._message_name)
        self._stored_game.status_step = game.step
        context.outbox.send_message(*await self._render_content(), name=self._message_name)
        if game.paused_at is not None:
            context.emit_event_after_delivery(PhaseDelivered(game=game.id, step=game.step))
        self._record_redraw()

    async def redraw(self) -> None:
        self._context.outbox.edit_message(
            self._message_name, *await self._render_content(), resend=True
        )
        self._record_redraw()

    async def schedule_redraw(self) -> None:
        """Redraw at most once per `_MIN_REDRAW_INTERVAL_SECONDS`, coalescing consecutive moves."""
        delay_seconds = (
            self._stored_game.drawn_at + _MIN_REDRAW_INTERVAL_SECONDS - self._context.now
        )
        if delay_seconds > 0:
            self._context.timers.set(self._timer_name, GameRedraw(), after=delay_seconds)
        else:
            await self.redraw()

    def delete(self) -> None:
        self._context.timers.cancel(self._timer_name)
        self._context.outbox.delete_message(self._message_name)

    @property
    def _message_name(self) -> str:
        return build_message_name(self._stored_game.game, "status", self._stored_game.status_step)

    async def _render_content(self) -> tuple[FormattedText, Keyboard]:
        game = self._stored_game.game
        if game.is_writing:
            return status.render_progress(
                game, await jobs.get_job_status(self._context, self._stored_game)
            ), ()
        return status.render_prompt(game, self._context.now)

    def _record_redraw(self) -> None:
        game = self._stored_game.game
        self._stored_game.drawn_at = self._context.now
        if game.is_writing or not game.setup.solo:
            self._context.timers.set(
                self._timer_name, GameRedraw(), after=_COUNTDOWN_REFRESH_SECONDS
            )
        else:  # A solo game displays no countdown.
            self._context.timers.cancel(self._timer_name)

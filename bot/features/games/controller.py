"""Controller for one chat's or topic's game: dispatches events and applies their effects."""

import secrets
from typing import Self, assert_never

from bot.features.games import jobs, leaderboard
from bot.features.games.callback_data import MESSAGE_NAME_PREFIX, GameLocation, build_message_name
from bot.features.games.internal_events import GameDeadline, GameInputRequested, build_timer_name
from bot.features.games.records import ActiveGameTopics, StoredGame
from bot.features.games.rules import effects, state_machine
from bot.features.games.rules.effects import Acknowledgement, Effect
from bot.features.games.rules.events import Event
from bot.features.games.rules.state import Game, GameConfig
from bot.features.games.status_message import StatusMessage
from bot.features.games.views import results, status
from bot.features.games.views.common import get_title, translate
from bot.features.games.views.modes import create_round_view
from bot.features.games.views.page import render_game_page
from bot.framework.context import HandlerContext
from bot.framework.input_state import PendingInput
from bot.storage.records import HOUR

# A phase whose messages stay undelivered times out this many seconds after its deadline.
_MAX_PAUSE_SECONDS = HOUR


class GameController:
    def __init__(self, context: HandlerContext, stored_game: StoredGame) -> None:
        self._context = context
        self._stored_game = stored_game
        self._status_message = StatusMessage(context, stored_game)

    @classmethod
    async def find_game(cls, context: HandlerContext, game_id: str | None = None) -> Self | None:
        """Load this topic's game, or return None if there is none or `game_id` does not match."""
        stored_game = await context.records.load(StoredGame, context.thread_id or "")
        return (
            cls(context, stored_game)
            if stored_game and game_id in (None, stored_game.game.id)
            else None
        )

    @classmethod
    async def start_game(cls, context: HandlerContext, config: GameConfig) -> None:
        seed = secrets.randbits(62)
        game = state_machine.create_game(
            context.generate_id(), config, starter=context.user.id, seed=seed, now=context.now
        )
        controller = cls(context, StoredGame(game=game, thread_root=context.thread_root))
        controller._bind_context_to_game()
        leaderboard.register_participant(context, game.starter)
        context.outbox.send_message(
            status.render_introduction(game), name=build_message_name(game, "rules")
        )
        await controller._update_active_topics(is_active=True)
        await controller._begin_phase()
        controller._save_game()

    @property
    def game(self) -> Game:
        return self._stored_game.game

    @property
    def job_id(self) -> str:
        return self._stored_game.job_id

    @property
    def location(self) -> GameLocation:
        return GameLocation(
            chat_id=self._context.chat_id, thread_id=self._context.thread_id, game=self.game.id
        )

    async def dispatch_event(self, event: Event) -> Acknowledgement | None:
        """Run `event` through the state machine, apply its effects and save the game.

        Raises `RuleViolationError` before any side effect if `event` is not allowed.
        """
        previous_state = self.game
        self._stored_game.game, pending_effects = state_machine.apply_event(
            previous_state, event, self._context.now
        )
        game = self.game
        self._bind_context_to_game()
        if previous_state.is_writing and game.step != previous_state.step:
            jobs.cancel_job(self._context, self._stored_game)
        for effect in pending_effects:
            self._apply_effect(effect)

        if game.phase == "over":
            await self._finish_game()
        else:
            if game.step != previous_state.step:
                await self._begin_phase()
            elif game.extensions != previous_state.extensions:
                await self._status_message.redraw()
            elif game != previous_state and game.paused_at == previous_state.paused_at:
                await self._status_message.schedule_redraw()
            self._save_game()
        return next(
            (effect for effect in pending_effects if isinstance(effect, Acknowledgement)), None
        )

    async def redraw_status(self) -> None:
        self._bind_context_to_game()
        await self._status_message.redraw()
        self._save_game()

    def delete_status_message(self) -> None:
        self._status_message.delete()

    async def resubmit_job(self) -> None:
        self._bind_context_to_game()
        await jobs.submit_job(self._context, self._stored_game)
        self._save_game()

    async def resend_messages(self) -> None:
        """Resend the open ballots and the status message, which a chat migration does not move."""
        for round in self.game.open_ballots:
            self._redraw_round(round.number)
        await self.redraw_status()

    def _bind_context_to_game(self) -> None:
        """Route output to the game's thread, and in a group clear the origin's user id."""
        self._context.set_thread_root(self._stored_game.thread_root)
        if not self.game.setup.solo:
            self._context.clear_origin_user()

    async def _begin_phase(self) -> None:
        if self.game.is_writing:
            await jobs.submit_job(self._context, self._stored_game)
        elif self.game.setup.solo:
            # The game's prompt supersedes any pending input prompt.
            self._context.records.delete(PendingInput)
        await (
            self._status_message.redraw()
            if self.game.phase == "writing"
            else self._status_message.send()
        )

    def _apply_effect(self, effect: Effect) -> None:
        context, game = self._context, self.game
        match effect:
            case effects.RegisterParticipant():
                leaderboard.register_participant(context, effect.user)
            case effects.SendPrivatePrompt():
                context.emit_event(GameInputRequested(place=self.location), chat_id=effect.player)
                text, keyboard = status.render_private_prompt(game, effect.player, self.location)
                context.outbox.bind_chat(effect.player).send_message(
                    text, keyboard, name=MESSAGE_NAME_PREFIX + self.location.link
                )
            case effects.ShowRound():
                self._show_round(effect.number)
            case effects.RedrawBallot():
                self._redraw_round(effect.number)
            case effects.ShowResult():
                self._show_result(effect.number)
            case effects.Acknowledgement():
                pass  # The caller sends the `Acknowledgement`, as a reply or a callback answer.
            case _:
                assert_never(effect)

    def _show_round(self, round_number: int) -> None:
        outbox, view = self._context.outbox, create_round_view(self.game, round_number)
        if passage := view.render_passage():
            outbox.send_message(
                passage, name=build_message_name(self.game, "passage", round_number)
            )
        if view.round.ballot != "none":
            outbox.send_message(
                *view.render_ballot(), name=build_message_name(self.game, "ballot", round_number)
            )

    def _redraw_round(self, round_number: int) -> None:
        outbox, view = self._context.outbox, create_round_view(self.game, round_number)
        if passage := view.render_passage():
            outbox.edit_message(build_message_name(self.game, "passage", round_number), passage)
        outbox.edit_message(
            build_message_name(self.game, "ballot", round_number),
            *view.render_ballot(),
            resend=True,
        )

    def _show_result(self, round_number: int) -> None:
        outbox, view = self._context.outbox, create_round_view(self.game, round_number)
        ballot_name = build_message_name(self.game, "ballot", round_number)
        if view.ballot_close_action == "becomes-result":
            outbox.edit_message(ballot_name, view.render_result(), resend=True)
            return
        outbox.send_message(
            view.render_result(), name=build_message_name(self.game, "result", round_number)
        )
        if view.ballot_close_action == "deleted":
            outbox.delete_message(ballot_name)
        else:
            outbox.set_keyboard(ballot_name)

    def _save_game(self) -> None:
        context, game = self._context, self.game
        context.records.save(self._stored_game, context.thread_id or "")
        due_time = game.deadline if game.paused_at is None else game.deadline + _MAX_PAUSE_SECONDS
        deadline = GameDeadline(game=game.id, step=game.step)
        context.timers.set(
            build_timer_name("deadline", context.thread_id), deadline, after=due_time - context.now
        )

    async def _finish_game(self) -> None:
        context, game = self._context, self.game
        context.records.delete(StoredGame, context.thread_id or "")
        context.timers.cancel(build_timer_name("deadline", context.thread_id))
        self._status_message.delete()
        await self._update_active_topics(is_active=False)
        await leaderboard.record_scores(context, game)
        if game.finale:
            context.outbox.send_message(
                results.render_finale(game), name=build_message_name(game, "finale")
            )
        if game.passages:
            caption = translate(game, "page", title=get_title(game))
            context.outbox.send_document(
                *render_game_page(game, context.wall_time),
                caption,
                name=build_message_name(game, "page"),
            )
        context.outbox.send_message(
            *results.render_final_scores(game), name=build_message_name(game, "scores")
        )

    async def _update_active_topics(self, *, is_active: bool) -> None:
        context = self._context
        topics = await context.records.load(ActiveGameTopics) or ActiveGameTopics()
        topics.ids = [topic_id for topic_id in topics.ids if topic_id != context.thread_id] + [
            context.thread_id
        ] * is_active
        if topics.ids:
            context.records.save(topics)
        else:
            context.records.delete(ActiveGameTopics)

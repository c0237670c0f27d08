"""aiogram routers that also handle internal events, job results and job progress."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

from aiogram import Dispatcher, Router

from bot.framework.context import HandlerContext
from bot.framework.events import ChatMigrated, DeleteUserData, EventEnvelope, InternalEvent
from worker.jobs.schemas import JobResult

EventType = Literal["signal", "outcome", "progress"]
type EventHandler[S: InternalEvent] = Callable[[S, HandlerContext], Awaitable[None]]
type JobResultHandler[S: InternalEvent] = Callable[[S, JobResult, HandlerContext], Awaitable[None]]
type ProgressHandler[S: InternalEvent] = Callable[[S, list[str], HandlerContext], Awaitable[None]]
_Handler = Callable[..., Awaitable[None]]


class FeatureRouter(Router):
    """The router of one feature.

    Update handlers receive `context` by name and send only through `context.outbox`.
    `private_commands` and `group_commands` populate Telegram's command menu, and
    `operator_commands` that of operators only. Each needs a `command-NAME` Fluent message.
    """

    def __init__(
        self,
        name: str,
        *,
        private_commands: Sequence[str] = (),
        group_commands: Sequence[str] = (),
        operator_commands: Sequence[str] = (),
    ) -> None:
        super().__init__(name=name)
        self.private_commands = private_commands
        self.group_commands = group_commands
        self.operator_commands = operator_commands
        self.event_handlers: list[tuple[EventType, type[InternalEvent], _Handler]] = []

    def on_event[S: InternalEvent](
        self, event_class: type[S]
    ) -> Callable[[EventHandler[S]], EventHandler[S]]:
        """Register a handler for timer, cross-chat, `ChatMigrated` or `DeleteUserData` events."""
        return self._create_handler_decorator("signal", event_class)

    def on_job_result[S: InternalEvent](
        self, event_class: type[S]
    ) -> Callable[[JobResultHandler[S]], JobResultHandler[S]]:
        """Register a handler for the single result of each job submitted with `event_class`."""
        return self._create_handler_decorator("outcome", event_class)

    def on_job_progress[S: InternalEvent](
        self, event_class: type[S]
    ) -> Callable[[ProgressHandler[S]], ProgressHandler[S]]:
        """Register a handler for the partial text of a streaming job.

        The handler may send one draft or edit. All its other effects are discarded.
        """
        return self._create_handler_decorator("progress", event_class)

    def _create_handler_decorator(
        self, event_type: EventType, event_class: type[InternalEvent]
    ) -> Callable[[Any], Any]:
        def register_handler(handler: _Handler) -> _Handler:
            self.event_handlers.append((event_type, event_class, handler))
            return handler

        return register_handler


class FeatureDispatcher:
    """Dispatches updates and internal events to `features`, in the order given."""

    def __init__(self, *features: FeatureRouter) -> None:
        self.dispatcher = Dispatcher(disable_fsm=True)
        self.dispatcher.include_routers(*features)
        routers = [
            router for router in self.dispatcher.chain_tail if isinstance(router, FeatureRouter)
        ]
        # The most general features are last in dispatch order and first in the command menu.
        self.private_commands = [
            name for router in routers[::-1] for name in router.private_commands
        ]
        self.group_commands = [name for router in routers[::-1] for name in router.group_commands]
        self.operator_commands = [name for router in routers for name in router.operator_commands]
        self._event_handlers = [
            registration for router in routers for registration in router.event_handlers
        ]
        event_classes = {event_class for _, event_class, _ in self._event_handlers}
        if len({event_class.stored_as for event_class in event_classes}) < len(event_classes):
            raise TypeError("two InternalEvent subclasses have the same stored_as value")

    def has_handler(self, event_type: EventType, envelope: EventEnvelope) -> bool:
        """Return whether the event in `envelope` has a handler.

        Always true for `ChatMigrated` and `DeleteUserData`, whose handlers are optional.
        """
        return envelope.signal in (ChatMigrated.stored_as, DeleteUserData.stored_as) or any(
            (handler_event_type, event_class.stored_as) == (event_type, envelope.signal)
            for handler_event_type, event_class, _ in self._event_handlers
        )

    async def dispatch_event(
        self, event_type: EventType, envelope: EventEnvelope, *arguments: object
    ) -> None:
        for handler_event_type, event_class, handler in self._event_handlers:
            if handler_event_type == event_type and event_class.stored_as == envelope.signal:
                await handler(event_class.model_validate(envelope.fields), *arguments)

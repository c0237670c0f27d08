"""Per-member rate limit for menu and list commands, which share a group's message limit."""

from aiogram import F
from aiogram.dispatcher.event.bases import SkipHandler
from aiogram.types import CallbackQuery, Message

from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter
from bot.framework.message_quota import acquire_menu_quota
from bot.framework.router import FeatureRouter

router = FeatureRouter("flood-control")

_READ_ONLY_COMMANDS = ("start", "help", "status", "stories", "top", "forget", "words", "quiz")
_MENU_CALLBACK_PATTERN = (
    "list:page:|story:(more|less|part|choose|continue|replace|rewrite|sentences?"
    "|notes|edit-notes|title|rename):"
)


@router.message(build_command_filter(*_READ_ONLY_COMMANDS))
@router.message(build_command_filter("settings"), lambda _, command: not command.args)
@router.callback_query(F.data.regexp(_MENU_CALLBACK_PATTERN))
async def handle_menu_request(event: Message | CallbackQuery, context: HandlerContext) -> None:
    """Propagate `event` to the next router, unless the member's menu quota is exhausted."""
    if context.is_private or await acquire_menu_quota(event, context):
        raise SkipHandler

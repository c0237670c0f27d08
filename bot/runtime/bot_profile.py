"""Configures the bot on Telegram at startup: its command menus, description and inline mode."""

import logging
from functools import partial
from typing import Any

from aiogram.exceptions import TelegramAPIError, TelegramNotFound

from bot.framework.router import FeatureDispatcher
from bot.framework.services import Services
from bot.framework.telegram import RawMethod, call_with_retries
from bot.text.i18n import Translator, get_locales_by_language_code

log = logging.getLogger(__name__)


async def configure_bot_profile(services: Services, features: FeatureDispatcher) -> None:
    translators = {
        None if telegram_code == "*" else telegram_code: Translator(language)
        for telegram_code, language in get_locales_by_language_code().items()
    }
    await _set_command_menus(services, features, translators)
    await _set_descriptions(services, translators)
    if services.settings.enable_inline:
        await _enable_inline_mode(services)


async def _set_command_menus(
    services: Services, features: FeatureDispatcher, translators: dict[str | None, Translator]
) -> None:
    operator_commands = [*features.private_commands, *features.operator_commands]
    menus = [
        ({"type": "default"}, features.private_commands),
        ({"type": "all_group_chats"}, features.group_commands),
        *(
            ({"type": "chat", "chat_id": user_id}, operator_commands)
            for user_id in services.settings.operators
        ),
    ]
    for code, t in translators.items():
        for scope, names in menus:
            commands = [
                {"command": name, "description": str(t(f"command-{name}"))} for name in names
            ]
            await _call_method(
                services, "setMyCommands", commands=commands, scope=scope, language_code=code
            )


async def _set_descriptions(services: Services, translators: dict[str | None, Translator]) -> None:
    """Set the bot's description in each locale, unless the operator has set a custom one."""
    default_descriptions = {None, "", *(str(t("bot-description")) for t in translators.values())}
    for code in translators:
        current = await _fetch_result_field(
            services, "getMyDescription", "description", language_code=code
        )
        if current not in default_descriptions:
            return
    for code, t in translators.items():
        description = str(t("bot-description"))
        await _call_method(
            services, "setMyDescription", description=description, language_code=code
        )


async def _enable_inline_mode(services: Services) -> None:
    """Enable inline mode with feedback on every result. An operator's placeholder is retained."""
    is_enabled = await _fetch_result_field(services, "getMe", "supports_inline_queries")
    placeholder = str(Translator(services.settings.languages[0])("inline-placeholder"))
    await _call_method(
        services,
        "setMySettings",
        supports_inline_queries=True,
        inline_feedback_share_denominator=1,
        inline_query_placeholder=None if is_enabled else placeholder,
    )


async def _fetch_result_field(
    services: Services, method: str, field_name: str, **params: Any
) -> Any:
    result = await _call_method(services, method, **params)
    return result.get(field_name) if isinstance(result, dict) else None


async def _call_method(services: Services, method: str, **params: Any) -> Any:
    """Return the result of `method`, or None if the server rejects or does not implement it."""
    try:
        return await call_with_retries(
            partial(services.bot, RawMethod(api_method=method, **params))
        )
    except TelegramNotFound:
        log.info("Skipped %s, which this Bot API server does not implement", method)
    except TelegramAPIError as error:
        log.warning("%s failed: %s", method, error.message)
    return None

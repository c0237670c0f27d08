"""Receives updates by long polling, and acknowledges each only after it is in the inbox."""

from collections.abc import Callable
from typing import Any

from aiogram.exceptions import TelegramAPIError

from bot.framework.services import Services
from bot.framework.telegram import RawMethod, call_with_retries
from bot.ingress.enqueue import enqueue_updates

_POLL_TIMEOUT_SECONDS = 25


async def poll_updates(
    services: Services, update_types: list[str], heartbeat: Callable[[], None]
) -> None:
    offset = None

    async def get_updates() -> Any:
        heartbeat()
        method = RawMethod(
            api_method="getUpdates",
            offset=offset,
            timeout=_POLL_TIMEOUT_SECONDS,
            allowed_updates=update_types,
        )
        request_timeout = _POLL_TIMEOUT_SECONDS + services.settings.telegram_timeout
        return await services.bot(method, request_timeout=request_timeout)

    while True:
        updates = await call_with_retries(get_updates, extra_retry_on=(TelegramAPIError,))
        if updates:
            await enqueue_updates(services, updates)
        # Reset `offset` after an empty reply: a week-old value could skip restarted update ids.
        offset = updates[-1]["update_id"] + 1 if updates else None

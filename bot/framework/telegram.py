"""The Bot API client, and the retry policy for all its requests."""

import asyncio
import logging
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramAPIError,
    TelegramBadRequest,
    TelegramConflictError,
    TelegramNetworkError,
    TelegramNotFound,
    TelegramRetryAfter,
    TelegramServerError,
    TelegramUnauthorizedError,
)
from aiogram.methods import Response, TelegramMethod
from aiogram.methods.base import TelegramType
from aiogram.types import BotFullInfo
from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError
from pydantic import Field

from bot.settings import BotSettings

log = logging.getLogger(__name__)


# Retryable errors. A gateway's HTML error page raises ClientDecodeError, or UnicodeDecodeError if
# it is not UTF-8. aiogram does not wrap proxy errors.
TRANSIENT_ERRORS = (
    TelegramNetworkError,
    TelegramServerError,
    ClientDecodeError,
    UnicodeDecodeError,
    ProxyError,
    ProxyConnectionError,
    ProxyTimeoutError,
    EOFError,
    OSError,
)
_INVALID_TOKEN_MESSAGE = (
    "Telegram refused the token. Copy it again from @BotFather into C2T_BOT_TOKEN."
)
_UNREACHABLE_HINT = "Where Telegram is blocked, set C2T_TELEGRAM_PROXY or C2T_TELEGRAM_URL."
_CONFLICT_MESSAGE = (
    "Another program is reading this bot's updates, or has set a webhook. "
    "Stop it, or give each bot its own token."
)


class FatalError(Exception):
    """An error that requires operator action. The message describes the fix."""


class InternalServerError(TelegramServerError):
    """HTTP 500. Unlike a gateway error, it may be caused by the request and so be permanent."""


class MessageDeletedError(TelegramBadRequest):
    """The sent message was deleted, as by a moderation bot, before the API could return it."""


class RawMethod(TelegramMethod[Any]):
    """Any Bot API method. The result stays raw JSON, so fields unknown to aiogram are safe."""

    __returning__ = Any

    api_method: str = Field(exclude=True)

    @property
    def __api_method__(self) -> str:  # type: ignore[override]
        return self.api_method


class _Session(AiohttpSession):
    """Corrects aiogram's classification of HTTP errors as transient or permanent."""

    def check_response(
        self, bot: Bot, method: TelegramMethod[TelegramType], status_code: int, content: str
    ) -> Response[TelegramType]:
        # aiogram classifies HTTP 413 as a network error.
        if status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise TelegramBadRequest(method, "Request Entity Too Large")
        if status_code == HTTPStatus.INTERNAL_SERVER_ERROR:
            if "immediately deleted" in content:
                raise MessageDeletedError(method, "sent message was immediately deleted")
            raise InternalServerError(method, f"HTTP {status_code}")
        # aiogram requires a `description` field, which gateways omit.
        if status_code > HTTPStatus.INTERNAL_SERVER_ERROR:
            raise TelegramServerError(method, f"HTTP {status_code}")
        try:
            return super().check_response(bot, method, status_code, content)
        except TelegramAPIError as error:
            if type(error) is TelegramAPIError:  # unknown status, or 429 without retry_after
                raise TelegramServerError(method, f"HTTP {status_code}") from None
            raise


class CompatibleBot(Bot):
    async def get_me(self, request_timeout: int | None = None) -> BotFullInfo:
        """Call getMe without validation: older Bot API servers omit required fields."""
        fields = await self(RawMethod(api_method="getMe"), request_timeout)
        return BotFullInfo.model_construct(**fields)


def connect_bot(settings: BotSettings, token: str) -> Bot:
    url, proxy = settings.telegram_url, settings.telegram_proxy
    session = _Session(
        api=TelegramAPIServer.from_base(url) if url else PRODUCTION,
        proxy=proxy.get_secret_value() if proxy else None,
        timeout=settings.telegram_timeout,
    )
    return CompatibleBot(token, session=session)


async def call_with_retries[T](
    request: Callable[[], Awaitable[T]],
    *,
    get_timeout: Callable[[Exception], float] = lambda _: math.inf,
    extra_retry_on: tuple[type[Exception], ...] = (),
) -> T:
    """Await `request()`, retrying on HTTP 429, `TRANSIENT_ERRORS` and `extra_retry_on`.

    Re-raises an error once the total backoff for its type would exceed `get_timeout(error)`
    seconds. Raises `FatalError` on HTTP 401.
    """
    retryable_errors: tuple[type[Exception], ...] = (
        *TRANSIENT_ERRORS,
        TelegramRetryAfter,
        *extra_retry_on,
    )
    failure_count = 0
    total_backoff: dict[type, float] = defaultdict(float)
    while True:
        try:
            return await request()
        except TelegramUnauthorizedError:
            raise FatalError(_INVALID_TOKEN_MESSAGE) from None
        except retryable_errors as error:
            failure_count += 1
            delay = (
                error.retry_after
                if isinstance(error, TelegramRetryAfter)
                else get_backoff_seconds(failure_count)
            )
            total_backoff[type(error)] += delay
            if total_backoff[type(error)] > get_timeout(error):
                raise
            log.warning("%s Trying again in %g s.", _describe_error(error), delay)
        await asyncio.sleep(delay)


async def get_bot_username(bot: Bot, *, retry_timeout: float = math.inf) -> str:
    """Return the bot's username from getMe.

    Raises `FatalError` if Telegram rejects the bot or is unreachable for `retry_timeout` seconds.
    """
    try:
        return (
            await call_with_retries(bot.get_me, get_timeout=lambda _: retry_timeout)
        ).username or ""
    except TelegramNotFound:  # HTTP 404 means a malformed token
        raise FatalError(_INVALID_TOKEN_MESSAGE) from None
    except (*TRANSIENT_ERRORS, TelegramRetryAfter) as error:
        raise FatalError(_describe_error(error)) from None
    except TelegramAPIError as error:  # such as "Logged out", after switching servers
        raise FatalError(f"Telegram refused the bot: {error.message}") from None


def _describe_error(error: Exception) -> str:
    """Describe `error` by its type only, since its message may contain the bot token."""
    match error:
        case TelegramRetryAfter():
            return "Telegram asks to slow down."
        case TelegramConflictError():
            return _CONFLICT_MESSAGE
    return f"Telegram is out of reach ({type(error).__name__}). {_UNREACHABLE_HINT}"


def get_backoff_seconds(failure_count: int) -> float:
    """Return the exponential backoff after `failure_count` consecutive failures, at most 15 s."""
    return min(15, 0.25 * 2.0 ** min(failure_count - 1, 6))

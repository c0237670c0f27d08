"""Downloads the files that users send.

A self-hosted Bot API server serves no files. It stores them in `WORKING_DIRECTORY/TOKEN/`, and
returns a path that is absolute with its --local flag, and otherwise relative to that directory.
"""

import asyncio
import io
import logging
from http import HTTPStatus
from pathlib import Path

from aiogram import Bot
from aiogram.exceptions import TelegramAPIError
from aiohttp import ClientError, ClientResponseError

from bot.framework.telegram import TRANSIENT_ERRORS
from bot.settings import BotSettings
from c2t.errors import UserError

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10  # Short, because a download blocks its chat's other updates.


class DownloadError(UserError):
    """A failed download. `reason` is the Fluent message id of the user-facing error."""


async def download_file(bot: Bot, settings: BotSettings, file_id: str, max_bytes: int) -> bytes:
    """Return at most `max_bytes` of the file `file_id`. Raises `DownloadError`."""
    try:
        file_path = (await bot.get_file(file_id, request_timeout=_TIMEOUT_SECONDS)).file_path or ""
        if settings.telegram_files_dir or Path(file_path).is_absolute():
            return await asyncio.to_thread(
                _read_server_file, Path(file_path), bot.token, settings, max_bytes
            )
        content = io.BytesIO()
        await bot.download_file(file_path, content, timeout=_TIMEOUT_SECONDS)
    except (*TRANSIENT_ERRORS, TelegramAPIError, ClientError) as error:
        is_not_found = (
            isinstance(error, ClientResponseError) and error.status == HTTPStatus.NOT_FOUND
        )
        if is_not_found and settings.telegram_url:
            raise _report_inaccessible_file("HTTP 404") from None
        raise DownloadError("file-not-fetched") from None
    return content.getvalue()[:max_bytes]


def _read_server_file(path: Path, token: str, settings: BotSettings, max_bytes: int) -> bytes:
    # The server replaces the token's colon on file systems that forbid it.
    directory_names = (token, token.replace(":", "~"))
    working_directory = settings.telegram_files_dir
    if path.is_absolute():
        # Reject paths outside the bot's directory, or the server could disclose this host's files
        # in a chat.
        bot_directory = next((p for p in path.parents if p.name in directory_names), None)
        if bot_directory is None:
            raise _report_inaccessible_file("its path is outside the bot's directory")
        working_directory = working_directory or bot_directory.parent
        path = path.relative_to(bot_directory)
    assert working_directory
    try:
        for name in directory_names:
            directory = (working_directory.expanduser() / name).resolve()
            if (file := (directory / path).resolve()).is_relative_to(directory) and file.is_file():
                with file.open("rb") as stream:
                    return stream.read(max_bytes)
    except OSError as error:
        raise _report_inaccessible_file(str(error.strerror)) from None
    raise _report_inaccessible_file(f"it is not in {working_directory}, or not readable")


def _report_inaccessible_file(cause: str) -> DownloadError:
    log.error(
        "Cannot get a file from the Bot API server (%s). Set C2T_TELEGRAM_FILES_DIR to the "
        "server's working directory (its --dir), and let the bot read it.",
        cause,
    )
    return DownloadError("file-inaccessible")

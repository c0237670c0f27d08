"""The terminal chat: an aiogram session that emulates the Bot API on stdin and stdout."""

import asyncio
import io
import itertools
import logging
import os
import re
import sys
import time
from collections.abc import AsyncGenerator, Callable
from functools import partial
from pathlib import Path
from typing import Any

from aiogram import Bot
from aiogram.client.session.base import BaseSession
from aiogram.methods import TelegramMethod
from aiogram.types import BufferedInputFile, File
from rich.console import Console
from rich.live import Live
from rich.text import Text

from bot.features.stories.callback_data import StoryCallback
from bot.framework.services import Services
from bot.runtime.terminal_input import StdinReader, parse_file_arguments
from bot.text.i18n import LANGUAGES, Translator, resolve_locale
from c2t.parsing import MAX_FILE_SIZE
from worker.jobs import job_store

TOKEN = "1:terminal"
USER_ID = 1
_STYLES = {"bold": "bold", "italic": "italic", "code": "cyan"}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

Json = dict[str, Any]

_BOT_USER: Json = {"id": 1, "is_bot": True, "first_name": "c2t", "username": "terminal_bot"}
_FILE_INFO: Json = {"file_id": "sent", "file_unique_id": "sent", "file_path": "sent"}


class TerminalSession(BaseSession):
    """Prints the bot's messages and converts input lines to updates.

    A number presses that button, `> TEXT` replies to the last displayed story, and `/file PATH`
    sends a file.
    """

    def __init__(self, output_directory: Path) -> None:
        super().__init__()
        self.language = _get_system_language()
        self._t = Translator(self.language)
        self._output_directory = output_directory
        # Suppress the app's INFO logs, which would interleave with the chat output.
        logging.getLogger("bot.runtime.app").setLevel(logging.WARNING)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        self._console = Console(highlight=False)
        self._draft = Live(console=self._console, transient=True, auto_refresh=False)
        self._updates: asyncio.Queue[Json] = asyncio.Queue()
        self._ids = itertools.count(time.time_ns() // 1000)  # unique across restarts
        self._user: Json = {"id": USER_ID, "is_bot": False, "language_code": self.language}
        self._user["first_name"] = str(self._t("terminal-name"))
        self._button_actions: list[Callable[[], None]] = []
        self._last_story_message: Json | None = None  # the last message that displayed a story
        self._sent_file = Path()
        self._has_unacknowledged_update = False

    async def run_input_loop(self, services: Services) -> None:
        """Send /start, then forward input until EOF and wait for the remaining replies."""
        self._handle_line("/start")
        reader = StdinReader(lambda key: self._print_notice(str(self._t(key))))
        while True:
            if not sys.stdin.isatty():
                # Piped input cannot wait for a reply before sending its next line.
                await self._wait_until_idle(services)
            if (text := await reader.read_message()) is None:
                return await self._wait_until_idle(services)
            if text:
                self._handle_line(text)

    async def make_request(
        self, bot: Bot, method: TelegramMethod[Any], timeout: int | None = None
    ) -> Any:
        params = {name: value for name, value in method if value is not None}
        match method.__api_method__:
            case "getMe":
                return _BOT_USER
            case "getFile":
                return File(**_FILE_INFO)
            case "editMessageReplyMarkup":
                self._print_buttons(params["message_id"], params)
            case "getUpdates":
                return await self._get_updates(params["timeout"])
            case "sendMessageDraft" if self._console.is_terminal:
                self._draft.start()
                self._draft.update(_render_text(params), refresh=True)
            case "answerCallbackQuery" if params["text"]:
                self._print_notice(params["text"])
            case "sendMessage" | "editMessageText" | "sendPhoto" | "sendDocument":
                return self._print_message(params)
        return True

    async def close(self) -> None:
        self._draft.stop()

    async def stream_content(self, *args: Any, **kwargs: Any) -> AsyncGenerator[bytes]:
        """Yield the last file sent to the bot, truncated to `MAX_FILE_SIZE` + 1 bytes."""
        with self._sent_file.open("rb") as file:
            yield file.read(MAX_FILE_SIZE + 1)

    async def _get_updates(self, timeout: float) -> list[Json]:
        self._has_unacknowledged_update = False
        try:
            async with asyncio.timeout(timeout):
                update = await self._updates.get()
                self._has_unacknowledged_update = True
                return [update]
        except TimeoutError:
            return []

    def _print_notice(self, text: str) -> None:
        self._console.print(_sanitize_text(text, "yellow"))

    def _print_message(self, params: Json) -> Json:
        self._draft.update("")
        self._draft.stop()
        message_id = params.get("message_id") or next(self._ids)
        self._console.print()
        self._console.print(_render_text(params))
        for file in params.values():
            if isinstance(file, BufferedInputFile):
                self._output_directory.mkdir(parents=True, exist_ok=True)
                path = self._output_directory / f"{message_id}-{Path(file.filename or '').name}"
                path.write_bytes(file.data)
                self._console.print(_sanitize_text(str(path), "underline"), soft_wrap=True)

        self._print_buttons(message_id, params)
        if any(entity["type"] == "spoiler" for entity in params.get("entities", ())):
            self._button_actions.append(partial(self._reveal_spoilers, params))
            label = f"  [{len(self._button_actions)}] {self._t('terminal-reveal')}"
            self._console.print(_sanitize_text(label, "green"))
        return self._build_message(message_id)

    def _print_buttons(self, message_id: int, params: Json) -> None:
        keyboard = params.get("reply_markup", {}).get("inline_keyboard", ())
        if not (
            rows := [row for row in keyboard if all("callback_data" in button for button in row)]
        ):
            return
        self._button_actions = []
        for row in rows:
            labels = []
            for button in row:
                self._button_actions.append(
                    partial(self._enqueue_callback_query, message_id, button["callback_data"])
                )
                labels.append(f"[{len(self._button_actions)}] {button['text']}")
            self._console.print(_sanitize_text("  " + "   ".join(labels), "green"))
        if rows[0][0]["callback_data"].startswith(f"{StoryCallback.__prefix__}:"):
            self._last_story_message = self._build_message(message_id) | {"from": _BOT_USER}
            self._last_story_message["reply_markup"] = params["reply_markup"]

    def _reveal_spoilers(self, params: Json) -> None:
        for style, start, end in _get_entity_spans(params):
            if style == "spoiler":
                self._console.print(_sanitize_text(params["text"][start:end]))

    def _handle_line(self, line: str) -> None:
        actions = {str(number): action for number, action in enumerate(self._button_actions, 1)}
        command, _, rest = line.partition(" ")
        if line in actions:
            actions[line]()
        elif line.isdecimal() and len(line) == 1:
            self._print_notice(str(self._t("terminal-no-button", number=line)))
        elif command.lower() == "/file":
            self._send_file(rest.strip())
        elif not (line[0] == ">" and line[1:].strip()):
            self._enqueue_message(text=line)
        elif self._last_story_message:
            self._enqueue_message(text=line[1:].strip(), reply_to_message=self._last_story_message)
        else:
            self._print_notice(str(self._t("terminal-no-story")))

    def _send_file(self, arguments: str) -> None:
        if not (parsed := parse_file_arguments(arguments)):
            self._print_notice(str(self._t("terminal-no-file")))
            return
        self._sent_file, caption = parsed
        self._enqueue_message(
            document=_FILE_INFO | {"file_name": self._sent_file.name}, caption=caption or None
        )

    def _enqueue_message(self, **content: Any) -> None:
        message = self._build_message(next(self._ids)) | {"from": self._user, **content}
        self._updates.put_nowait({"update_id": next(self._ids), "message": message})

    def _enqueue_callback_query(self, message_id: int, data: str) -> None:
        callback_query = {
            "id": str(next(self._ids)),
            "from": self._user,
            "chat_instance": "0",
            "data": data,
        }
        callback_query["message"] = self._build_message(message_id)
        self._updates.put_nowait({"update_id": next(self._ids), "callback_query": callback_query})

    def _build_message(self, message_id: int) -> Json:
        chat = {"id": USER_ID, "type": "private"}
        return {"message_id": message_id, "date": int(time.time()), "chat": chat}

    async def _wait_until_idle(self, services: Services) -> None:
        while (
            not self._updates.empty()
            or self._has_unacknowledged_update
            or await is_busy(services, USER_ID)
        ):
            await asyncio.sleep(0.05)


async def is_busy(services: Services, chat_id: int) -> bool:
    """Return whether `chat_id` has an open job, or the inbox or outbox is not empty."""
    keys = services.keys
    async with services.redis.pipeline() as transaction:
        transaction.execute_command(*job_store.list_chat_jobs(keys.add_bot_prefix(chat_id)))
        transaction.xlen(keys.inbox)
        transaction.xlen(keys.outbox)
        return any(await transaction.execute())


def _sanitize_text(text: str, style: str = "") -> Text:
    """Replace control characters in `text` one for one, which preserves entity offsets."""
    return Text(_CONTROL_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", text), style)


def _render_text(params: Json) -> Text:
    plain_text, spans = params.get("text") or params.get("caption", ""), _get_entity_spans(params)
    for style, start, end in spans:
        if style == "spoiler":
            plain_text = (
                plain_text[:start] + re.sub(".", "▒", plain_text[start:end]) + plain_text[end:]
            )
    text = _sanitize_text(plain_text)
    for style, start, end in spans:
        text.stylize(_STYLES.get(style, ""), start, end)
    return text


def _get_entity_spans(params: Json) -> list[tuple[str, int, int]]:
    """Return a message's entities as `(type, start, end)`, with offsets in code points."""
    utf16_bytes = (params.get("text") or params.get("caption", "")).encode("utf-16-le")

    def to_code_point_offset(offset: int) -> int:
        return len(utf16_bytes[: 2 * offset].decode("utf-16-le"))

    return [
        (
            entity["type"],
            to_code_point_offset(entity["offset"]),
            to_code_point_offset(entity["offset"] + entity["length"]),
        )
        for entity in params.get("entities") or params.get("caption_entities", ())
    ]


def _get_system_language() -> str:
    names = (os.environ.get(name, "") for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    return resolve_locale(re.split("[_.@]", next(filter(None, names), "C"))[0]) or LANGUAGES[0]

"""Reads interactive, pasted or piped stdin input for the terminal chat."""

import asyncio
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_ESCAPE_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # CSI: arrow keys, colours, bracketed paste
    r"|\x1b[]PX^_][^\a\x1b]*(?:\a|\x1b\\)"  # OSC and other strings: titles, hyperlinks
    r"|\x1bO[@-~]|\x1b[ -/]*[0-~]?"  # SS3 function keys and other escape sequences
)
# Terminals quote the path of a dropped file, or escape each space with a backslash.
_PATH = re.compile(r"""'([^']+)'|"([^"]+)"|((?:\\ |\S)+)""")
_PASTE_INTERVAL_SECONDS = 0.05  # lines that arrive within this interval are one paste


class StdinReader:
    """Groups stdin lines into messages. `notify` receives the Fluent key of each user notice."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._is_at_eof = False
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read_stdin, args=(loop,), daemon=True).start()

    async def read_message(self) -> str | None:
        """Return one line, backslash-continued lines or a multi-line paste, or None at EOF."""
        text = await self._read_line()
        while text and text.endswith("\\"):
            text = f"{text[:-1]}\n{await self._read_line() or ''}"
        if not text or text[0] == "/" or text.isdecimal() or not await self._is_pasting():
            return text and text.strip()
        while await self._is_pasting():
            text += f"\n{await self._read_line() or ''}"
        # The terminal buffers the last line of a paste until the next Enter.
        self._notify("terminal-pasted")
        return f"{text}\n{await self._read_line() or ''}".strip()

    async def _is_pasting(self) -> bool:
        if not sys.stdin.isatty() or self._is_at_eof:
            return False
        if self._lines.empty():
            await asyncio.sleep(_PASTE_INTERVAL_SECONDS)
        return not self._lines.empty()

    async def _read_line(self) -> str | None:
        if self._is_at_eof or (line := await self._lines.get()) is None:
            self._is_at_eof = True
            return None
        if (text := _decode_line(line)) is None:
            self._notify("terminal-not-utf8")
        return text or ""

    def _read_stdin(self, loop: asyncio.AbstractEventLoop) -> None:
        # Unbuffered, since a thread blocked on sys.stdin would hold its lock at interpreter exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
            for line in stdin:
                loop.call_soon_threadsafe(self._lines.put_nowait, line)
        loop.call_soon_threadsafe(self._lines.put_nowait, None)


def parse_file_arguments(arguments: str) -> tuple[Path, str] | None:
    """Parse `arguments` as `PATH CAPTION`. Return None if the file does not exist."""
    match = _PATH.match(arguments)
    if not match:
        return None
    split_arguments = (
        match[1] or match[2] or match[3].replace("\\ ", " "),
        arguments[match.end() :].strip(),
    )
    for name, caption in (split_arguments, (arguments, "")):
        with suppress(OSError, RuntimeError):  # name too long, or unknown ~user
            if (path := Path(name).expanduser()).is_file():
                return path, caption
    return None


def _decode_line(line: bytes) -> str | None:
    # In some terminals Backspace erases one byte of a multibyte character, so invalid bytes from a
    # TTY are ignored.
    try:
        text = line.decode("utf-8-sig", "ignore" if sys.stdin.isatty() else "strict")
    except UnicodeDecodeError:
        return None
    if "\0" in text:  # UTF-16 may decode without an error
        return None
    return _ESCAPE_CODE.sub("", text).strip()

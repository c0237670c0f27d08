import logging
import os
import sys

import pytest
from aiogram import Bot
from aiogram.types import BufferedInputFile

from bot.framework.telegram import RawMethod
from bot.runtime import terminal
from bot.runtime.terminal_input import StdinReader


@pytest.fixture
def pipe_input(tmp_path, monkeypatch, capsys):
    """A function that pipes bytes to a terminal chat and returns `(update_texts, stdout)`."""

    async def run_session(raw_input):
        (tmp_path / "stdin").write_bytes(raw_input)
        session, texts = terminal.TerminalSession(tmp_path), []

        async def drain_updates(_):
            while updates := await session._get_updates(0):
                texts.append(updates[0]["message"]["text"])

        monkeypatch.setattr(session, "_wait_until_idle", drain_updates)
        with (tmp_path / "stdin").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            await session.run_input_loop(None)
        return texts[1:], capsys.readouterr().out

    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    yield run_session
    logging.getLogger("bot.runtime.app").setLevel(logging.NOTSET)


async def test_input_ignores_bom_crlf_and_surrounding_whitespace(pipe_input):
    raw_input = "/help \r\n\r\n Кот | снег\r\n".encode("utf-8-sig")
    assert await pipe_input(raw_input) == (["/help", "Кот | снег"], "")


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-16-le"])
async def test_non_utf8_input_prints_encoding_notice(pipe_input, encoding):
    texts, output = await pipe_input("Кот | снег\n".encode(encoding))
    assert texts == [] and "not UTF-8" in output


async def test_digit_without_button_is_not_sent_as_message(pipe_input):
    texts, output = await pipe_input(b"7\n1984\n")
    assert texts == ["1984"] and "no button 7" in output


async def test_terminal_user_name_uses_system_language(pipe_input, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "ru_RU.UTF-8")
    session = terminal.TerminalSession(tmp_path)
    session._handle_line("/story")
    (update,) = await session._get_updates(0)
    assert update["message"]["from"]["first_name"] == "Вы"


@pytest.mark.parametrize(
    "raw_input",
    [
        "Кот\x1b[D\x1b[C | снег\x1bOA",  # arrow keys
        "\x1b[200~Кот | снег\x1b[201~",  # bracketed paste
        "\x1b[1;31mКот\x1b(B\x1b[m | \x9b4mснег\x1b",
        "\x1b]0;title\aКот | \x1b]8;;file:///a\x1b\\снег\x1b]8;;\x1b\\",
    ],
)
async def test_input_strips_escape_sequences(pipe_input, raw_input):
    assert await pipe_input(f"{raw_input}\n".encode()) == (["Кот | снег"], "")


async def test_output_replaces_control_characters(pipe_input, tmp_path, capsys):
    text, session = "a\x1b[2Jb\x9b2J\r\bc", terminal.TerminalSession(tmp_path)
    keyboard = {"inline_keyboard": [[{"text": text, "callback_data": "press"}]]}
    file = BufferedInputFile(b"story", f"up/{text}")
    for method in (
        RawMethod(api_method="sendMessage", text=text, reply_markup=keyboard),
        RawMethod(api_method="answerCallbackQuery", text=text),
        RawMethod(api_method="sendDocument", caption=text, document=file),
    ):
        await Bot(terminal.TOKEN, session)(method)
    output = capsys.readouterr().out
    assert output.count("a�[2Jb�2J��c") == 5
    assert output.replace("\n", "").isprintable()


async def test_trailing_backslash_joins_lines(pipe_input):
    assert await pipe_input(b"It rained.\\\nsnow\\\nwind\n") == (["It rained.\nsnow\nwind"], "")


async def test_pasted_lines_form_one_message(pipe_input, monkeypatch):
    master_fd, slave_fd = os.openpty()
    os.write(master_fd, "It rained.\nsnow\tснег\n".encode())
    notices = []

    def press_enter(key):
        notices.append(key)
        os.write(master_fd, "wind\tветер\n\x04".encode())

    with os.fdopen(slave_fd) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        reader = StdinReader(press_enter)
        assert await reader.read_message() == "It rained.\nsnow\tснег\nwind\tветер"
        assert await reader.read_message() is None
    os.close(master_fd)
    assert notices == ["terminal-pasted"]


async def test_reply_targets_last_story_and_spoiler_is_revealed_by_number(
    pipe_input, tmp_path, capsys
):
    session = terminal.TerminalSession(tmp_path)
    session._handle_line("> longer")
    keyboard = {"inline_keyboard": [[{"text": "Again", "callback_data": "story:again:1:1:0"}]]}
    spoiler = [{"type": "spoiler", "offset": 3, "length": 4}]
    for content in (
        {"text": "A story.", "reply_markup": keyboard},
        {"text": "🐈 snow", "entities": spoiler},
    ):
        await Bot(terminal.TOKEN, session)(RawMethod(api_method="sendMessage", **content))
    output = capsys.readouterr().out
    assert "no story on the screen" in output and "🐈 ▒▒▒▒" in output

    session._handle_line("2")
    assert capsys.readouterr().out == "snow\n"
    session._handle_line("> longer")
    (update,) = await session._get_updates(0)
    assert update["message"]["text"] == "longer"
    assert update["message"]["reply_to_message"]["reply_markup"] == keyboard


@pytest.mark.parametrize("template", ["'{}' It rained.", '"{}" It rained.', "{}"])
async def test_file_command_sends_file_by_path(pipe_input, tmp_path, template):
    (path := tmp_path / "my words.csv").write_bytes(b"snow")
    session = terminal.TerminalSession(tmp_path)
    session._handle_line("/file " + template.format(path))
    (update,) = await session._get_updates(0)
    assert update["message"]["caption"] == ("It rained." if "It" in template else None)
    content = await Bot(terminal.TOKEN, session).download(update["message"]["document"]["file_id"])
    assert content.read() == b"snow"

"""The `c2t-bot` command."""

import argparse
import asyncio
import gc
import logging
import os
import sys
from pathlib import Path

from bot.settings import BotSettings
from c2t.errors import SettingsError
from worker.jobs.connection import RedisUnavailableError
from worker.jobs.logs import configure_logging

log = logging.getLogger(__name__)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="c2t-bot",
        description="Run the Telegram bot. Without C2T_REDIS_URL it also runs an embedded Redis "
        "and one worker; without C2T_BOT_TOKEN it opens as a chat in the terminal. Settings come "
        "from C2T_* variables or a .env file.",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="test the token and Redis, have a worker write a story in each language, then exit",
    )
    commands = parser.add_subparsers(dest="command", title="commands, safe while the bot runs")
    for name, description in (
        ("backup", "save all of the bot's data to FILE (- for standard output)"),
        ("restore", "replace all of the bot's data with that in FILE (- for standard input)"),
    ):
        command = commands.add_parser(name, help=description, description=description)
        command.add_argument("file", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    try:
        settings = BotSettings.load()
    except SettingsError as error:
        print(f"c2t-bot: {error}", file=sys.stderr)
        sys.exit(os.EX_CONFIG)
    configure_logging(settings.secrets)
    try:
        sys.exit(_run_command(settings, arguments))
    except KeyboardInterrupt, asyncio.CancelledError:
        # An interrupt is the normal way to stop serving. A check, backup or restore exits with 1,
        # so that scripts do not treat a partial run as complete.
        sys.exit(1 if arguments.check or arguments.command else 0)


def _run_command(settings: BotSettings, arguments: argparse.Namespace) -> int:
    # Deferred imports: aiogram takes seconds to load, which would delay --help and settings errors.
    gc.disable()
    from bot.framework.parsing import start_preloading
    from bot.framework.telegram import FatalError
    from bot.runtime.backup import create_backup, restore_backup
    from bot.runtime.check import run_checks
    from bot.runtime.launch import cancel_on_signals, run_bot

    async def dispatch_command() -> bool:
        cancel_on_signals()
        if arguments.command == "backup":
            await create_backup(settings, arguments.file)
        elif arguments.command == "restore":
            await restore_backup(settings, arguments.file)
        elif arguments.check:
            return await run_checks(settings)
        else:
            start_preloading()
            await run_bot(settings)
        return True

    # aiogram's model classes are never freed, and scanning them in a GC pass would delay replies.
    gc.freeze()
    gc.enable()
    try:
        return 0 if asyncio.run(dispatch_command()) else 1
    except (FatalError, RedisUnavailableError) as error:
        print(f"c2t-bot: {error}", file=sys.stderr)
        return 1
    except Exception:
        log.exception("The bot stopped")
        return 1

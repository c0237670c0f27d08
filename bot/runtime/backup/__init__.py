"""`c2t-bot backup` and `c2t-bot restore`. A bot may be running during either."""

from bot.runtime.backup.commands import (
    BackupRestoredError,
    create_backup,
    create_restore_watcher,
    restore_backup,
)

__all__ = ["BackupRestoredError", "create_backup", "create_restore_watcher", "restore_backup"]

"""Logging configuration that redacts secrets and omits user text."""

import logging
import os
import sys
import traceback
from collections.abc import Iterable
from typing import Any


class RedactingFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = [secret for secret in secrets if secret]

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler may have cached the unredacted text
        line = super().format(record)
        for secret in self._secrets:
            line = line.replace(secret, "***")
        return line

    def formatException(self, ei: Any) -> str:
        """Format only the traceback and type, since the exception message may contain user text."""
        return _format_traceback(ei[1])


def _format_traceback(error: BaseException) -> str:
    causes = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    frames = "".join(traceback.format_tb(error.__traceback__))
    formatted = f"{frames}{type(error).__module__}.{type(error).__qualname__}"
    return "\n".join([*(_format_traceback(cause) for cause in causes if cause), formatted])


def configure_logging(secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # The TTY may be in use by the terminal chat; then only downloads log at INFO level.
    logger_names = ["c2t.models.download"] if _is_background_process() else ["bot", "worker", "c2t"]
    for name in logger_names:
        logging.getLogger(name).setLevel(logging.INFO)


def _is_background_process() -> bool:
    """Return whether stderr is a TTY owned by another process group, as under `c2t-bot`."""
    try:
        return sys.stderr.isatty() and os.tcgetpgrp(sys.stderr.fileno()) != os.getpgrp()
    except OSError:  # stderr is not this session's controlling terminal
        return True

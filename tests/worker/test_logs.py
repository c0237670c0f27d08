import logging
import os
import subprocess
import sys

import pytest

from worker.jobs.logs import RedactingFormatter
from worker.jobs.settings import ServiceSettings


def test_formatter_redacts_password_and_omits_exception_message():
    settings = ServiceSettings(_env_file=None, redis_url="redis://:p%40ss@localhost:1")
    user_text = "".join(reversed("emaseS"))
    try:
        raise ExceptionGroup(user_text, [ValueError(user_text)]) from KeyError(user_text)
    except ExceptionGroup:
        record = logging.LogRecord("bot", 40, "", 0, "at %s", ("p@ss p%40ss",), sys.exc_info())
    line = RedactingFormatter(settings.secrets).format(record)
    assert "at *** ***" in line
    assert "ValueError" in line
    assert user_text not in line


SCRIPT = """
import fcntl, logging, sys, termios
from worker.jobs.logs import configure_logging
if sys.argv[1] == "foreground":
    fcntl.ioctl(2, termios.TIOCSCTTY, 0)
configure_logging([])
for name in ("worker.model_registry", "c2t.models.precision", "c2t.models.download"):
    print(logging.getLogger(name).isEnabledFor(logging.INFO))
"""


@pytest.mark.parametrize(
    ("stderr_mode", "expected"),
    [
        ("foreground", "True True True"),
        ("file", "True True True"),
        ("background", "False False True"),
    ],
)
def test_background_process_logs_only_downloads_at_info_level(stderr_mode, expected):
    master_fd, slave_fd = os.openpty()
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, stderr_mode],
        stderr=subprocess.DEVNULL if stderr_mode == "file" else slave_fd,
        start_new_session=True,
        text=True,
    )
    os.close(master_fd)
    os.close(slave_fd)
    assert output.split() == expected.split()

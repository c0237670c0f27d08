"""A script that calls `snapshot_download`, with the JSON keyword arguments in its first argument.

The Hub client's endpoint, proxies and timeouts are process-wide, so `hub.py` runs it in a
subprocess, and leaves those of the host application unchanged. It imports nothing from c2t.
"""

import json
import os
import signal
import sys
import threading

import httpx2
import huggingface_hub
from huggingface_hub import constants
from tqdm import tqdm

_MAX_CONNECT_TIMEOUT_SECONDS = 60


def main() -> None:
    """Print `{"directory": …}` or `{"error": …}`."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_on_stdin_close, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # tqdm's default lock starts a resource tracker process.
    try:
        huggingface_hub.get_session().event_hooks["request"].append(_apply_timeouts)
        result = {"directory": huggingface_hub.snapshot_download(**json.loads(sys.argv[1]))}
    except Exception as error:
        # The client reports an HTTP error as a cache miss, with the real error as `__cause__`.
        cause = error.__cause__ or error
        result = {"error": str(cause).strip() or type(cause).__name__}
    print(json.dumps(result), flush=True)
    os._exit(0)  # Otherwise the parent could close stdin during interpreter shutdown.


def _exit_on_stdin_close() -> None:
    """Exit at EOF on stdin, which occurs when the parent process exits for any reason."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _apply_timeouts(request: httpx2.Request) -> None:
    """Default each unset timeout to HF_HUB_ETAG_TIMEOUT, and cap the connect timeout.

    The Hub client lists files with no timeout. Mirrors recommend HF_HUB_ETAG_TIMEOUT=1500000000,
    which overflows epoll as a connect timeout.
    """
    timeouts = request.extensions["timeout"]
    timeouts |= {key: constants.HF_HUB_ETAG_TIMEOUT for key in timeouts if timeouts[key] is None}
    timeouts["connect"] = min(timeouts["connect"], _MAX_CONNECT_TIMEOUT_SECONDS)


if __name__ == "__main__":
    main()

"""The `c2t-worker` command."""

import argparse
import logging
import os
import signal
import sys
import threading

from tqdm import tqdm

from c2t.errors import DeviceUnusable, SettingsError
from worker.check import run_checks
from worker.jobs.connection import RedisUnavailableError, check_connection
from worker.jobs.logs import configure_logging
from worker.jobs.settings import ServiceSettings
from worker.service import EngineDeadError, WorkerService

log = logging.getLogger(__name__)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="c2t-worker",
        description="Write the stories that the bot queues. Settings come from C2T_* variables "
        "or a .env file; C2T_REDIS_URL names the bot's Redis.",
    )
    parser.add_argument(
        "--child", action="store_true", help="stop when standard input closes, as under c2t-bot"
    )
    parser.add_argument(
        "--check", action="store_true", help="test the device and load every pair, then exit"
    )
    arguments = parser.parse_args()
    # By default torch's idle OpenMP threads busy-wait, so two workers on one host starve each
    # other.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # transformers reads it at import
    # The default lock starts a resource tracker process, which outlives a killed parent.
    tqdm.set_lock(threading.RLock())
    exit_status = _run_worker(is_child=arguments.child, check_only=arguments.check)
    logging.shutdown()
    # Skip thread joins: a download or a forward pass in progress cannot be interrupted.
    os._exit(exit_status)


def _run_worker(*, is_child: bool, check_only: bool) -> int:
    try:
        settings = ServiceSettings.load()
        if is_child:
            settings.health_file = None  # the parent process owns the health file
        configure_logging(settings.secrets)
        if check_only:
            return 0 if run_checks(settings) else 1
        if not is_child:
            check_connection(settings.redis_address)
        # Lower the CPU priority so that generation does not delay the bot's replies.
        os.nice(settings.worker_nice)
        service = WorkerService(settings)
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: service.stop())
        if is_child and sys.stderr.isatty():  # the TTY may be in use by the terminal chat
            logging.getLogger("worker.executor").setLevel(logging.WARNING)
        if is_child:
            threading.Thread(target=_stop_on_stdin_close, args=(service,), daemon=True).start()
        service.run()
    except (SettingsError, DeviceUnusable) as error:
        print(f"c2t-worker: {error}", file=sys.stderr)
        return os.EX_CONFIG  # tells a supervisor not to restart the process
    except (RedisUnavailableError, EngineDeadError) as error:
        print(f"c2t-worker: {error}", file=sys.stderr)
        return 1
    except Exception:
        log.exception("The worker stopped")
        return 1
    return 0


def _stop_on_stdin_close(service: WorkerService) -> None:
    os.read(sys.stdin.fileno(), 1)
    service.stop()

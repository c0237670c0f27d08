"""Runs a parser in a child process, where it cannot hold the caller's GIL or crash the caller."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from c2t.errors import Refusal

_CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()


def run_isolated[T](parse: Callable[[], T], timeout_seconds: float) -> T:
    """Return the result of the picklable `parse`, or re-raise its exception. Blocks the thread.

    Raises `Refusal` if the child process dies or exceeds `timeout_seconds`.
    """
    context: Any = multiprocessing.get_context("forkserver" if _CAN_FORK else "spawn")
    context.set_forkserver_preload(["__main__", "c2t.parsing.preload"])
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send_result, args=(parse, sender), daemon=True)
    with receiver:
        with sender:
            process.start()
        try:
            outcome: T | Exception = (
                receiver.recv() if receiver.poll(timeout_seconds) else Refusal("parse-failed")
            )
        except EOFError:
            outcome = Refusal("parse-failed")
        finally:
            process.kill()
            process.join()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _send_result(parse: Callable[[], object], sender: Connection) -> None:
    try:
        sender.send(parse())
    except Exception as error:
        sender.send(error)

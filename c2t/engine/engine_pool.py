"""The engine pool: one engine per model pair, and the background thread that steps them."""

import atexit
import threading
import time
from math import inf
from typing import Any
from weakref import WeakSet

import torch

from c2t import languages
from c2t.decoding.model_calls import DecodingGenerator
from c2t.engine.engine import Engine, step_engines
from c2t.engine.handle import RequestHandle
from c2t.engine.scheduler import Scheduler
from c2t.engine.torch_threads import TORCH_THREAD_COUNT
from c2t.errors import Refusal
from c2t.models.loader import ModelLoader
from c2t.models.precision import BITS_BY_PRECISION, WeightPatch

_THREAD_NAME = "c2t-engine"
# Shared by all pools, so that none starts a thread during interpreter shutdown.
_LOCK = threading.Lock()
_EXITING = threading.Event()
_TIME_SLICE_SECONDS = 5
"""Time slice of an engine when the active engines' models do not fit on the GPU together."""


@atexit.register
def _join_engine_threads() -> None:
    """Join the engine threads at exit.

    Native code must not run during interpreter shutdown, and an idle thread may still be freeing
    models.
    """
    with _LOCK:
        _EXITING.set()
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join()


class EnginePool:
    """Creates engines lazily and steps them on one thread. Thread-safe."""

    def __init__(self, loader: ModelLoader) -> None:
        self.loader = loader
        self._engines: dict[tuple[str, str | None], Engine] = {}
        self._load_locks = {language: threading.Lock() for language in loader.settings.languages}
        self._scheduler = Scheduler()
        self._slice_start_times: dict[Engine, float] = {}
        self._handles: WeakSet[RequestHandle[Any]] = WeakSet()
        self._thread: threading.Thread | None = None

    def get(self, language: str, adapter: WeightPatch | None = None) -> Engine:
        """Return the engine for `language` and `adapter`, loading its models on first use."""
        if language not in self._load_locks:
            raise Refusal("language-off", language=language)
        key = language, adapter.name if adapter else None
        if key not in self._engines:
            with self._load_locks[language]:
                if key not in self._engines:
                    pair = self.loader.load_pair(language, adapter)
                    # Preload the lazily loaded dictionary.
                    languages.get_language(language).get_lemmas("я")
                    self._engines[key] = Engine(
                        pair,
                        self.loader.memory_manager,
                        self.loader.max_batch_size,
                        self._scheduler,
                    )
        return self._engines[key]

    def submit(
        self,
        engine: Engine,
        handle: RequestHandle[Any],
        generator: DecodingGenerator[None],
        estimated_cost: int,
    ) -> None:
        with _LOCK:
            # The caller is a daemon thread; SystemExit terminates it without a traceback.
            if _EXITING.is_set():
                raise SystemExit("Cannot submit a request during interpreter shutdown.")
            self._handles.add(handle)
            engine.add_request(handle, generator, estimated_cost)
            if not self._thread:
                self._thread = threading.Thread(
                    target=self._run_step_loop, name=_THREAD_NAME, daemon=True
                )
                self._thread.start()

    def close(self) -> None:
        """Stop all unfinished requests and join the engine thread."""
        with _LOCK:
            thread = self._thread
            self._stop_requests()
        if thread:
            thread.join()

    def _stop_requests(self) -> None:
        for handle in self._handles:
            handle.stop()

    def _run_step_loop(self) -> None:
        """Step the engines round-robin until no request is unfinished."""
        default_thread_count = TORCH_THREAD_COUNT.acquire()
        while engines := self._poll_active_engines():
            # The torch and ONNX Runtime thread pools would contend for the same cores.
            is_quantized = any(
                precision in BITS_BY_PRECISION
                for engine in engines
                for precision in engine.pair.precisions
            )
            if torch.get_num_threads() != (
                thread_count := 1 if is_quantized else default_thread_count
            ):
                torch.set_num_threads(thread_count)
            with self.loader.memory_manager.lock_device():
                step_engines(self._select_engines(engines), self._scheduler)

    def _select_engines(self, engines: list[Engine]) -> list[Engine]:
        """Return all `engines` if they fit in device memory, else the owner of the time slice."""
        models = {model for engine in engines for model in engine.pair.models}
        if (
            len(engines) == 1
            or sum(model.nbytes for model in models) <= self.loader.memory_manager.capacity
        ):
            return engines
        now = time.monotonic()
        least_recent, *_, most_recent = sorted(
            engines, key=lambda engine: self._slice_start_times.get(engine, -inf)
        )
        if now < self._slice_start_times.get(most_recent, -inf) + _TIME_SLICE_SECONDS:
            return [most_recent]
        self._slice_start_times[least_recent] = now
        return [least_recent]

    def _poll_active_engines(self) -> list[Engine]:
        with _LOCK:
            if _EXITING.is_set():
                self._stop_requests()
            engines = [
                engine for engine in list(self._engines.values()) if engine.has_unfinished_requests
            ]
            if not engines:
                self._thread = None
                TORCH_THREAD_COUNT.release()
            return engines

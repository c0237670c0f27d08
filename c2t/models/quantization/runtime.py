"""ONNX Runtime sessions, configured so that many small graphs add no per-session overhead."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

CPU_THREAD_COUNT = torch.get_num_threads()
"""Read at import, before `EnginePool` sets torch's thread count to 1 for quantized models."""


class OnnxSession:
    """A callable inference session. Takes inputs by name, and ignores undeclared ones."""

    def __init__(self, graph: Path | bytes) -> None:
        self._session = _get_session_factory()(graph)
        self._input_names = [node.name for node in self._session.get_inputs()]
        self._output_names = [node.name for node in self._session.get_outputs()]

    def __call__(self, **arrays: NDArray[Any]) -> list[NDArray[Any]]:
        input_feed = {name: arrays[name] for name in self._input_names}
        return self._session.run(self._output_names, input_feed)  # type: ignore[no-any-return]


@cache
def _get_session_factory() -> Callable[[Path | bytes], Any]:
    """Return a factory of sessions that share one thread pool and have no memory arena."""
    # The variable is read when onnxruntime is imported.
    with _set_default_variable("ORT_DISABLE_TELEMETRY", "1"):
        import onnxruntime  # Imported lazily: the GPU path does not use it.

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_global_thread_pool_sizes(CPU_THREAD_COUNT, 1)
    options = onnxruntime.SessionOptions()
    options.use_per_session_threads = False
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    providers = ["CPUExecutionProvider"]
    return lambda graph: onnxruntime.InferenceSession(graph, options, providers=providers)


@contextmanager
def _set_default_variable(name: str, value: str) -> Iterator[None]:
    """Set the environment variable `name` within the block, unless it is already set."""
    was_set = name in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(name, None)

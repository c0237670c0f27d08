"""Captures and replays a model's transformer layers as one CUDA graph per input shape."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from c2t.models.quantization.architectures import get_architecture_spec

log = logging.getLogger(__name__)

ForwardFunction = Callable[..., Tensor]
_Shapes = tuple[torch.Size, ...]
_MAX_GRAPHS = 128
_MAX_GRAPH_TOKENS = 1024
"""Larger batches run eagerly: they are bound by compute, not by kernel launches."""
_POOL_VALUES_PER_HIDDEN_VALUE = 64
_CUBLAS_WORKSPACE_BYTES = 64_000_000
_MAX_RELATIVE_ERROR = 0.02


def round_up_to_bucket(size: int, minimum: int = 1) -> int:
    """Round `size` up to one of 1, 2, 3, 4, 6, 8, 12, 16…, and to at least `minimum`.

    Bucketing limits the number of distinct tensor shapes across steps.
    """
    power = 1 << (size - 1).bit_length()
    return max(minimum, power * 3 // 4 if size <= power * 3 // 4 else power)


def supports_cuda_graphs(model: Any) -> bool:
    """Return whether `model` is known to need no host synchronization, and has a separable head."""
    return get_architecture_spec(model) is not None


def get_graph_budget_bytes(config: Any, itemsize: int) -> int:
    """Return the GPU memory reserved for the CUDA graphs of one model."""
    hidden_bytes = _MAX_GRAPH_TOKENS * int(config.hidden_size) * itemsize
    return _CUBLAS_WORKSPACE_BYTES + _POOL_VALUES_PER_HIDDEN_VALUE * hidden_bytes


class CUDAGraphRunner:
    """Wraps `forward`, an idempotent function from token ids and other tensors to hidden states.

    The first call with a shape captures a graph. The second call validates the graph against eager
    execution on the new inputs. A shape whose graph fails validation runs eagerly, as do new shapes
    once the memory budget is used. A result is valid only until the next call.
    """

    def __init__(self, forward: ForwardFunction, model: Any) -> None:
        self._forward_eager = forward
        self._device = model.device
        self._pool = torch.cuda.graph_pool_handle()
        # Graphs captured on the same stream share a cuBLAS workspace and cannot replay
        # concurrently.
        self._stream = torch.cuda.Stream(self._device)
        self._functions_by_shapes: dict[_Shapes, ForwardFunction] = {}
        self._has_capture_failed = False
        self.budget_bytes = get_graph_budget_bytes(model.config, model.dtype.itemsize)
        self.reserved_bytes = 0
        self.validated_graph_count = 0

    def __call__(self, *inputs: Tensor) -> Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(self._device):  # Only the current device's kernels are captured.
            if shapes in self._functions_by_shapes:
                return self._functions_by_shapes[shapes](*inputs)
            output = self._forward_eager(*inputs)  # Also serves as the warm-up run before capture.
            if (
                inputs[0].numel() <= _MAX_GRAPH_TOKENS
                and len(self._functions_by_shapes) < _MAX_GRAPHS
                and self.reserved_bytes < self.budget_bytes
                and not self._has_capture_failed
            ):
                self._capture_graph(shapes, [tensor.clone() for tensor in inputs])
            return output

    def _capture_graph(self, shapes: _Shapes, static_inputs: list[Tensor]) -> None:
        graph = torch.cuda.CUDAGraph()
        try:
            with (
                # `torch.cuda.graph` does not restore the current stream if the capture fails.
                torch.cuda.stream(torch.cuda.current_stream()),
                torch.cuda.graph(graph, self._pool, self._stream, "thread_local"),
            ):
                initial_bytes = torch.cuda.memory_reserved()
                output = self._forward_eager(*static_inputs)
                self.reserved_bytes += torch.cuda.memory_reserved() - initial_bytes
        except RuntimeError:
            log.warning("CUDA graph capture failed. New shapes will run eagerly.", exc_info=True)
            self._has_capture_failed = True
            return

        def replay_graph(*inputs: Tensor) -> Tensor:
            for target, source in zip(static_inputs, inputs, strict=True):
                target.copy_(source)
            graph.replay()
            return output

        self._functions_by_shapes[shapes] = partial(
            self._validate_graph, shapes, replay_graph, output
        )

    def _validate_graph(
        self, shapes: _Shapes, replay_graph: ForwardFunction, output: Tensor, *inputs: Tensor
    ) -> Tensor:
        output.fill_(torch.nan)  # Detects an empty graph, which leaves the NaN values.
        replayed = replay_graph(*inputs).float()
        # The eager pass runs last, so that the KV cache retains its values.
        expected = self._forward_eager(*inputs)
        if not expected.isfinite().all():  # The output overflowed, so validate on the next input.
            return expected
        if (replayed - expected).norm() <= _MAX_RELATIVE_ERROR * expected.float().norm():
            self._functions_by_shapes[shapes] = replay_graph
            self.validated_graph_count += 1
        else:
            log.warning("A CUDA graph disagrees with eager execution, and is not used.")
            self._functions_by_shapes[shapes] = self._forward_eager
        return expected

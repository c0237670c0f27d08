"""ONNX-backed modules that replace a model's torch modules after quantization."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

from c2t.models.attention import PackedBatch, to_attention_bias
from c2t.models.quantization.architectures import AttentionShape, get_architecture_spec
from c2t.models.quantization.lazy_weights import UpcastEmbedding
from c2t.models.quantization.runtime import OnnxSession
from c2t.models.quantization.split_kv_attention import SplitKVAttention

LAYERS_DIRECTORY, ATTENTION_FILE, UNQUANTIZED_TENSORS_FILE = (
    "blocks",
    "attention.onnx",
    "rest.safetensors",
)


class QuantizedLinear(nn.Module):
    def __init__(self, graph: Path | bytes) -> None:
        super().__init__()
        self._graph = graph
        self._session: OnnxSession | None = OnnxSession(graph)

    def forward(self, x: Tensor) -> Tensor:
        self._session = self._session or OnnxSession(self._graph)
        return torch.from_numpy(self._session(x=x.numpy())[0])

    def select_outputs(self, output_indices: list[int]) -> "QuantizedLinear":
        """Return this layer restricted to the outputs `output_indices`.

        Releases the full layer's session, which the next `forward` reopens.
        """
        from c2t.models.quantization.graph_builder import slice_linear_outputs

        self._session = None
        return QuantizedLinear(slice_linear_outputs(Path(str(self._graph)), output_indices))


class OnnxLayers(nn.Module):
    """Runs all transformer layers, since per-layer torch overhead would be 1/3 of the latency."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._sessions = [OnnxSession(file) for file in sorted(directory.glob("[0-9]*.onnx"))]


class OnnxEncoderLayers(OnnxLayers):
    def forward(
        self, hidden_states: Tensor, attention_mask: Tensor | None, *_: Any, **__: Any
    ) -> Tensor:
        x, sequence_length = hidden_states.numpy(), hidden_states.shape[1]
        bias = to_attention_bias(
            np.ones((1, 1, sequence_length, sequence_length), bool)
            if attention_mask is None
            else attention_mask.numpy()
        )
        for session in self._sessions:
            [x] = session(x=x, bias=bias)
        return torch.from_numpy(x)


class OnnxDecoderLayers(OnnxLayers):
    CACHE_DTYPE = torch.float16

    def __init__(self, directory: Path, attention_shape: AttentionShape) -> None:
        super().__init__(directory)
        self._attention_session = OnnxSession(directory / ATTENTION_FILE)
        self._attention_shape = attention_shape

    def forward(
        self, hidden_states: Tensor, *_: Any, layout: PackedBatch | None = None, **kwargs: Any
    ) -> Tensor:
        """Run all layers. If `layout` is None, each row is a separate sequence with no KV cache."""
        batch_size, sequence_length = hidden_states.shape[:2]
        if layout:
            requests, kv_cache = layout.requests, kwargs["store"].numpy()
        else:
            token_indices, causal_bias = (
                np.arange(batch_size * sequence_length),
                to_attention_bias(np.tri(sequence_length, dtype=bool)),
            )
            starts = range(0, len(token_indices), sequence_length)
            requests = [
                (row := slice(start, start + sequence_length), token_indices[row], causal_bias)
                for start in starts
            ]
        split_attention = SplitKVAttention(requests, self._attention_shape)
        cos_sin = {
            name: embedding[..., : self._attention_shape.head_dim // 2]
            .expand(batch_size, -1, -1)
            .flatten(0, 1)
            .contiguous()
            .numpy()
            for name, embedding in zip(
                ("cos", "sin"), kwargs.get("position_embeddings", ()), strict=False
            )
        }
        x, *qkv = self._sessions[0](x=hidden_states.flatten(0, 1).numpy(), **cos_sin)
        for layer_index, session in enumerate(self._sessions[1:]):
            q, keys, values = qkv
            if layout:
                kv_cache[layer_index, 0, layout.slots], kv_cache[layer_index, 1, layout.slots] = (
                    keys,
                    values,
                )
                keys, values = kv_cache[layer_index]
            attention_output = split_attention.compute_attention(
                self._attention_session, q, keys, values
            )
            x, *qkv = session(x=x, attended=attention_output, **cos_sin)
        return torch.from_numpy(x).view_as(hidden_states)


def load_quantized_modules(model: Any, directory: Path) -> None:
    """Populate the meta-device `model` from the output of `convert.save_quantized_model`."""
    # Loading a graph briefly needs twice its size in memory, so the largest (LM head) loads first.
    for file in directory.glob("*.onnx"):
        model.set_submodule(file.stem, QuantizedLinear(file))
    if architecture := get_architecture_spec(model):
        layers_directory = directory / LAYERS_DIRECTORY
        layers = (
            OnnxDecoderLayers(layers_directory, AttentionShape.from_config(model.config))
            if architecture.get_layer_modules
            else OnnxEncoderLayers(layers_directory)
        )
        model.set_submodule(architecture.layers_path, nn.ModuleList([layers]))
    for name, tensor in load_file(directory / UNQUANTIZED_TENSORS_FILE).items():
        path, _, attribute = name.rpartition(".")
        module = model.get_submodule(path)
        is_parameter = isinstance(getattr(module, attribute), nn.Parameter)
        setattr(module, attribute, nn.Parameter(tensor, False) if is_parameter else tensor)
    with safe_open(directory / UNQUANTIZED_TENSORS_FILE, "pt") as tensors:
        for path, source in (tensors.metadata() or {}).items():
            file_name, key = json.loads(source)
            model.set_submodule(path, UpcastEmbedding(Path(file_name), key))

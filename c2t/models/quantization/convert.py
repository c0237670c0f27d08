"""Exports a quantized model: fused graphs for supported layers, one per other linear layer."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from onnx import TensorProto
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm import tqdm
from transformers.pytorch_utils import Conv1D

from c2t.models.quantization import modules
from c2t.models.quantization.architectures import (
    AttentionShape,
    DecoderLayerModules,
    get_architecture_spec,
)
from c2t.models.quantization.graph_builder import ActivationStats, OnnxGraphBuilder
from c2t.models.quantization.lazy_weights import LazyLoadedLinear, UpcastEmbedding

ActivationStatsByLayer = Mapping[nn.Module, ActivationStats]


def collect_activation_stats(
    model: nn.Module, calibrate: Callable[[], object]
) -> ActivationStatsByLayer:
    """Return each linear layer's input statistics, recorded while `calibrate` runs `model`."""
    activation_stats: dict[nn.Module, ActivationStats] = {}

    def record_input_stats(layer: nn.Module, args: tuple[Tensor, ...]) -> None:
        activation_stats[layer] = ActivationStats.from_activations(args[0])

    layers = [
        module
        for module in model.modules()
        if isinstance(module, nn.Linear | Conv1D | LazyLoadedLinear)
    ]
    hooks = [layer.register_forward_pre_hook(record_input_stats) for layer in layers]
    calibrate()
    for hook in hooks:
        hook.remove()
    return activation_stats


def save_quantized_model(
    model: Any,
    activation_stats: ActivationStatsByLayer,
    output_directory: Path,
    bits: int,
    lm_head: nn.Module | None = None,
) -> None:
    """Write `model`, quantized to `bits`, to `output_directory`. `lm_head` outputs the logits."""
    converted_modules: set[nn.Module] = set()
    if architecture := get_architecture_spec(model):
        transformer_layers, layers_directory = (
            model.get_submodule(architecture.layers_path),
            output_directory / modules.LAYERS_DIRECTORY,
        )
        layers_directory.mkdir()
        if architecture.get_layer_modules:
            layer_modules = [architecture.get_layer_modules(layer) for layer in transformer_layers]
            _save_decoder(
                layer_modules,
                AttentionShape.from_config(model.config),
                lambda: OnnxGraphBuilder(activation_stats, bits),
                layers_directory,
            )
        else:
            _save_encoder(transformer_layers, activation_stats, layers_directory)
        converted_modules.update(transformer_layers.modules())
    linear_layers = {
        name: module
        for name, module in model.named_modules()
        if module in activation_stats and module not in converted_modules
    }
    for name, layer in (
        linear_layers.items()
        if architecture
        else _iterate_with_progress(list(linear_layers.items()))
    ):
        graph = OnnxGraphBuilder(activation_stats, bits)
        output = graph.add_linear(graph.add_inputs("x")[0], layer, is_lm_head=layer is lm_head)
        graph.save(output_directory / f"{name}.onnx", output)
        converted_modules.add(layer)
    tensors = (*model.named_parameters(remove_duplicate=False), *model.named_buffers())
    unquantized_tensors = {
        name: tensor.clone()
        for name, tensor in tensors
        if model.get_submodule(name.rpartition(".")[0]) not in converted_modules
    }
    embedding_sources = {
        name: json.dumps([str(module.file.resolve()), module.key])
        for name, module in model.named_modules()
        if isinstance(module, UpcastEmbedding)
    }
    save_file(
        unquantized_tensors,
        output_directory / modules.UNQUANTIZED_TENSORS_FILE,
        embedding_sources or None,
    )


def _iterate_with_progress[T](layers: Sequence[T]) -> Iterable[T]:
    """Yield `layers`, with a progress bar if stderr is a terminal and 1 second has elapsed."""
    yield from tqdm(layers, "Converting", unit="layer", delay=1, leave=False, disable=None)


def _save_decoder(
    layers: list[DecoderLayerModules],
    attention_shape: AttentionShape,
    create_graph: Callable[[], OnnxGraphBuilder],
    output_directory: Path,
) -> None:
    """Save one graph per segment between attention calls, because the KV cache is external."""
    _save_attention(create_graph(), attention_shape, output_directory / modules.ATTENTION_FILE)
    adjacent_layers = list(zip([None, *layers], [*layers, None], strict=True))
    for index, (layer_modules, next_layer) in enumerate(_iterate_with_progress(adjacent_layers)):
        graph = create_graph()
        [x] = graph.add_inputs("x")
        if layer_modules:
            x = graph.add_node(
                "Add",
                graph.add_linear(graph.add_inputs("attended")[0], layer_modules.output_proj),
                x,
            )
            x = graph.add_node("Add", _add_mlp(graph, x, layer_modules), x)
        qkv = _add_qkv(graph, x, next_layer, attention_shape) if next_layer else []
        graph.save(output_directory / f"{index:03}.onnx", x, *qkv)


def _add_mlp(graph: OnnxGraphBuilder, x: str, layer_modules: DecoderLayerModules) -> str:
    intermediate = graph.add_linear(x, *layer_modules.up_proj, norm=layer_modules.mlp_norm)
    if len(layer_modules.up_proj) == 1:
        return graph.add_linear(
            graph.add_node("com.microsoft.FastGelu", intermediate), layer_modules.down_proj
        )
    gate, up = graph.add_split(
        intermediate, [layer.out_features for layer in layer_modules.up_proj]
    )
    silu = graph.add_node("com.microsoft.QuickGelu", gate, alpha=1.0)
    return graph.add_linear(graph.add_node("Mul", silu, up), layer_modules.down_proj)


def _add_qkv(
    graph: OnnxGraphBuilder,
    x: str,
    layer_modules: DecoderLayerModules,
    attention_shape: AttentionShape,
) -> list[str]:
    """Return q, k and v, each [tokens, heads, head_dim]. k and v have the KV cache's dtype."""
    widths = [
        count * attention_shape.head_dim
        for count in (
            attention_shape.query_head_count,
            attention_shape.kv_head_count,
            attention_shape.kv_head_count,
        )
    ]
    qkv = graph.add_linear(x, *layer_modules.qkv_proj, norm=layer_modules.attention_norm)
    *qk, v = (
        graph.add_reshape(part, 0, -1, attention_shape.head_dim)
        for part in graph.add_split(qkv, widths)
    )
    qk = [
        graph.add_norm(x, norm) if norm else x
        for x, norm in zip(qk, layer_modules.qk_norms, strict=True)
    ]
    if layer_modules.use_rope:
        position_offset, cos_sin = torch.zeros(1, dtype=torch.int64), graph.add_inputs("cos", "sin")
        rows = [graph.add_reshape(x, 1, -1, width) for x, width in zip(qk, widths, strict=False)]
        rotated = [
            graph.add_node("com.microsoft.RotaryEmbedding", x, position_offset, *cos_sin)
            for x in rows
        ]
        qk = [
            graph.add_reshape(x, -1, width // attention_shape.head_dim, attention_shape.head_dim)
            for x, width in zip(rotated, widths, strict=False)
        ]
    return [qk[0], *(graph.add_node("Cast", x, to=TensorProto.FLOAT16) for x in (qk[1], v))]


def _save_attention(graph: OnnxGraphBuilder, attention_shape: AttentionShape, file: Path) -> None:
    """Save the graph that returns attention over one KV chunk, and its scores' log-sum-exp.

    Query heads that share a KV head (grouped-query attention) become extra rows of that head.
    """
    # q: [tokens, heads, head_dim]. bias: [tokens × group_size, len(kv_indices)].
    q, bias = graph.add_inputs("q", "bias")
    # Each is [slots, KV heads, head_dim].
    kv_cache = graph.add_inputs("keys", "values", dtype=TensorProto.FLOAT16)
    [kv_indices] = graph.add_inputs("seen", dtype=TensorProto.INT64)
    k, v = (
        graph.add_node("Cast", graph.add_node("Gather", x, kv_indices), to=TensorProto.FLOAT)
        for x in kv_cache
    )
    group_size = attention_shape.query_head_count // attention_shape.kv_head_count
    q = graph.add_node(
        "Transpose", graph.add_reshape(q, 0, attention_shape.kv_head_count, -1), perm=[1, 0, 2]
    )
    q, matmul_op = (
        graph.add_reshape(q, 0, -1, attention_shape.head_dim),
        "com.microsoft.FusedMatMul",
    )
    scores = graph.add_node(
        matmul_op, q, k, transBatchB=1, transB=1, alpha=attention_shape.head_dim**-0.5
    )
    scores = graph.add_node("Add", scores, bias)
    weights = graph.add_node("Softmax", scores)
    max_score, max_weight = (graph.add_node("ReduceMax", x, axes=[-1]) for x in (scores, weights))
    log_sum_exp = graph.add_node("Sub", max_score, graph.add_node("Log", max_weight))

    def add_token_major_transpose(x: str, size: int) -> str:
        x = graph.add_node(
            "Transpose", graph.add_reshape(x, 0, -1, group_size * size), perm=[1, 0, 2]
        )
        return graph.add_reshape(x, 0, -1, size)  # [tokens, heads, size]

    attention_output = graph.add_node(matmul_op, weights, v, transBatchB=1)
    graph.save(
        file,
        add_token_major_transpose(attention_output, attention_shape.head_dim),
        add_token_major_transpose(log_sum_exp, 1),
    )


def _save_encoder(
    layers: Any, activation_stats: ActivationStatsByLayer, output_directory: Path
) -> None:
    """Save one graph per layer of a BERT or RoBERTa encoder."""
    for index, layer in enumerate(_iterate_with_progress(layers)):
        graph, self_attention = OnnxGraphBuilder(activation_stats), layer.attention.self
        x, bias = graph.add_inputs("x", "bias")
        qkv = graph.add_linear(x, self_attention.query, self_attention.key, self_attention.value)
        q, k, v = graph.add_split(qkv, [self_attention.all_head_size] * 3)
        head_count = self_attention.num_attention_heads
        attention_output = graph.add_node(
            "com.microsoft.MultiHeadAttention", q, k, v, "", "", bias, num_heads=head_count
        )
        x = _add_residual_and_norm(graph, x, attention_output, layer.attention.output)
        intermediate = graph.add_node(
            "com.microsoft.Gelu", graph.add_linear(x, layer.intermediate.dense)
        )
        graph.save(
            output_directory / f"{index:03}.onnx",
            _add_residual_and_norm(graph, x, intermediate, layer.output),
        )


def _add_residual_and_norm(graph: OnnxGraphBuilder, residual: str, x: str, output: Any) -> str:
    return graph.add_norm(
        graph.add_node("Add", graph.add_linear(x, output.dense), residual), output.LayerNorm
    )

"""Builds ONNX graphs whose linear layers have int8 or int4 weights and 8-bit activations.

A transformer has activation outliers in a few input channels, which ruin naive int8 quantization.
So each channel is mean-centred and its magnitude is migrated into the weights (after SmoothQuant),
and activations are quantized dynamically with a per-token scale.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from c2t.models.quantization.lazy_weights import LazyLoadedLinear

_OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
_INT4_GROUP_SIZE = 32
"""Number of int4 weights that share one scale."""
_ROWS_PER_BLOCK = 256
"""Weight rows quantized per block. Small enough for a block to fit in the CPU cache."""


class ActivationStats(NamedTuple):
    """Per-channel mean and fourth-moment deviation of a linear layer's calibration input."""

    mean: Tensor
    deviation: Tensor

    @classmethod
    def from_activations(cls, x: Tensor) -> "ActivationStats":
        x = x.flatten(0, -2)
        return cls(x.mean(0), (x - x.mean(0)).pow(4).mean(0).pow(0.25))


class OnnxGraphBuilder:
    """Builds one ONNX graph. Values are identified by name; a `Tensor` input becomes a constant."""

    def __init__(
        self, activation_stats: Mapping[nn.Module, ActivationStats], bits: int = 8
    ) -> None:
        self._activation_stats = activation_stats
        self._bits = bits
        empty = helper.make_graph([], "c2t", [], [])
        self._model = helper.make_model(empty, opset_imports=_OPSETS, ir_version=9)
        self._proto = self._model.graph

    def add_inputs(self, *names: str, dtype: int = TensorProto.FLOAT) -> tuple[str, ...]:
        self._proto.input.extend(helper.make_tensor_value_info(name, dtype, None) for name in names)
        return names

    def add_node(self, op_type: str, *inputs: str | Tensor, **attributes: Any) -> str:
        domain, _, op_type = op_type.rpartition(".")
        name = f"{op_type}{len(self._proto.node)}"
        names = [x if isinstance(x, str) else self._add_constant(x) for x in inputs]
        self._proto.node.append(
            helper.make_node(op_type, names, [name], domain=domain, **attributes)
        )
        return name

    def add_reshape(self, x: str, *shape: int) -> str:
        """Add a Reshape node. A 0 in `shape` copies that dimension from `x`."""
        return self.add_node("Reshape", x, torch.tensor(shape))

    def add_split(self, x: str, sizes: Sequence[int]) -> list[str]:
        output_names = [f"{x}.{end}" for end in accumulate(sizes)]
        inputs = [x, self._add_constant(torch.tensor(sizes))]
        self._proto.node.append(helper.make_node("Split", inputs, output_names, axis=-1))
        return output_names

    def add_norm(self, x: str, norm: Any) -> str:
        return self._add_smoothing(
            x, norm, torch.zeros_like(norm.weight), torch.ones_like(norm.weight)
        )

    def add_linear(
        self, x: str, *layers: nn.Module, norm: Any = None, is_lm_head: bool = False
    ) -> str:
        """Add one fused projection that concatenates the outputs of `layers` for input `x`.

        `norm`, if not None, is applied to `x` first.
        """
        # Softmax is invariant to a constant logit shift, so the LM head's mean row is subtracted.
        mean_row = _compute_mean_row(layers) if is_lm_head else 0
        mean, deviation = self._activation_stats[layers[0]]
        biases, squared_norms = [], torch.zeros_like(mean)
        for rows in _iterate_rows(layers):
            biases.append(rows.sub_(mean_row) @ mean)
            squared_norms += rows.square_().sum(0)
        bias = torch.cat(biases) + torch.cat([_get_bias(layer) for layer in layers])
        smoothing_scale = (
            deviation.clamp_min(deviation.median() + 1e-6) / (squared_norms.sqrt() + 1e-6)
        ).sqrt()
        x = self._add_smoothing(x, norm, mean, smoothing_scale)
        row_blocks = (rows.sub_(mean_row).mul_(smoothing_scale) for rows in _iterate_rows(layers))
        if self._bits == 4 and not is_lm_head and len(mean) % _INT4_GROUP_SIZE == 0:
            return self.add_node("Add", self._add_int4_matmul(x, row_blocks), bias)
        return self.add_node(
            "Add", self._add_int8_matmul(x, row_blocks, (len(mean), len(bias))), bias
        )

    def save(self, file: Path, *outputs: str) -> None:
        self._proto.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        file.write_bytes(self._model.SerializeToString())

    def _add_smoothing(self, x: str, norm: Any, mean: Tensor, smoothing_scale: Tensor) -> str:
        """Add (norm(x) − mean) ÷ smoothing_scale, folded into the norm's parameters if possible."""
        if norm is None:
            return self.add_node("Mul", self.add_node("Sub", x, mean), 1 / smoothing_scale)
        gain = norm.weight / smoothing_scale
        if isinstance(norm, nn.LayerNorm):
            shift = (norm.bias - mean) / smoothing_scale
            return self.add_node("LayerNormalization", x, gain, shift, epsilon=norm.eps)
        x = self.add_node("SimplifiedLayerNormalization", x, gain, epsilon=norm.variance_epsilon)
        return self.add_node("Sub", x, mean / smoothing_scale) if mean.any() else x

    def _add_int8_matmul(self, x: str, row_blocks: Iterable[Tensor], shape: tuple[int, int]) -> str:
        quantized_weight, scales, start = torch.empty(shape, dtype=torch.int8), [], 0
        for rows in row_blocks:
            weight_columns = quantized_weight[:, start : start + len(rows)]
            start += len(rows)
            # Without VNNI, x86 sums each pair of adjacent products in int16, which can saturate.
            # Bounding the sum of two adjacent weights by 128 prevents that, and costs half a bit.
            pair_absmax = (rows[:, :-1:2] + rows[:, 1::2]).abs_().amax(1)
            scales.append(torch.maximum(rows.abs().amax(1), pair_absmax).clamp_min(1e-12) / 127)
            weight_columns.copy_(rows.div_(scales[-1][:, None]).round_().to(torch.int8).T)
        activation_scale, zero_point = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)
        token_absmax = self.add_node("ReduceMax", self.add_node("Abs", x), axes=[-1])
        quantized_x = self.add_node(
            "QuantizeLinear", self.add_node("Div", x, token_absmax), activation_scale, zero_point
        )
        op_type = "com.microsoft.MatMulIntegerToFloat"
        return self.add_node(
            "Mul",
            self.add_node(
                op_type,
                quantized_x,
                quantized_weight,
                activation_scale,
                torch.cat(scales),
                zero_point,
            ),
            token_absmax,
        )

    def _add_int4_matmul(self, x: str, row_blocks: Iterable[Tensor]) -> str:
        quantized_blocks = [_quantize_int4(rows) for rows in row_blocks]
        packed, scales = map(torch.cat, zip(*quantized_blocks, strict=True))
        attributes = {
            "N": len(scales),
            "K": scales.shape[1] * _INT4_GROUP_SIZE,
            "block_size": _INT4_GROUP_SIZE,
            "bits": 4,
        }
        return self.add_node(
            "com.microsoft.MatMulNBits", x, packed, scales, accuracy_level=4, **attributes
        )

    def _add_constant(self, tensor: Tensor) -> str:
        name = f"constant{len(self._proto.initializer)}"
        # Filled in place: appending a finished TensorProto would copy the weight once more.
        array = tensor.detach().numpy()
        data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        self._proto.initializer.add(
            name=name, data_type=data_type, dims=array.shape, raw_data=array.tobytes()
        )
        return name


def slice_linear_outputs(file: Path, output_indices: list[int]) -> bytes:
    """Return the int8 linear graph in `file`, restricted to the columns `output_indices`.

    The retained outputs are bitwise identical to those of the full graph.
    """
    model = onnx.load(file)
    *_, matmul_node, _, add_node = model.graph.node
    weight, scales, bias = matmul_node.input[1], matmul_node.input[3], add_node.input[1]
    for constant in model.graph.initializer:
        if constant.name in (weight, scales, bias):
            sliced = numpy_helper.to_array(constant).take(output_indices, -1)
            constant.CopyFrom(numpy_helper.from_array(sliced, constant.name))
    return bytes(model.SerializeToString())


def _quantize_int4(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return `rows` packed two weights per byte, and each group's scale.

    The weight with the largest magnitude in a group maps to −8.
    """
    groups = rows.unflatten(1, (-1, _INT4_GROUP_SIZE))
    minimum, maximum = groups.amin(-1, keepdim=True), groups.amax(-1, keepdim=True)
    signed_absmax = torch.where(maximum > -minimum, maximum, minimum.clamp_max(-1e-12))
    levels = (groups * (-8 / signed_absmax)).round_().clamp_(-8, 7)
    # Least-squares fit of each group's scale.
    scales = (groups * levels).sum(-1) / levels.square().sum(-1).clamp_min(1)
    nibbles = levels.add_(8).to(torch.uint8)
    return nibbles[..., ::2] | nibbles[..., 1::2] << 4, scales


def _iterate_rows(layers: Sequence[Any]) -> Iterator[Tensor]:
    """Yield float32 copies of the layers' [outputs, inputs] weights, in blocks of rows."""
    for layer in layers:
        if isinstance(layer, LazyLoadedLinear):
            for block in layer.read_row_blocks():
                yield from block.split(_ROWS_PER_BLOCK)
        else:
            weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
            yield from (rows.clone() for rows in weight.split(_ROWS_PER_BLOCK))


def _compute_mean_row(layers: Sequence[Any]) -> Tensor:
    sums, counts = zip(*((rows.sum(0), len(rows)) for rows in _iterate_rows(layers)), strict=True)
    return torch.stack(sums).sum(0) / sum(counts)


def _get_bias(layer: Any) -> Tensor:
    return torch.zeros(layer.out_features) if layer.bias is None else layer.bias.float()

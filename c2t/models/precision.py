"""Loads a model in the fastest precision that matches float32, and caches that selection."""

import logging
import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, PreTrainedModel
from transformers.activations import NewGELUActivation

from c2t.errors import SettingsError
from c2t.models.devices.device import move_model
from c2t.models.devices.host_memory import release_free_memory
from c2t.models.download import list_weight_files
from c2t.models.quantization import modules
from c2t.models.quantization.architectures import get_architecture_spec
from c2t.models.quantization.disk_cache import QuantizedModelCache
from c2t.models.quantization.lazy_weights import enable_lazy_loading

log = logging.getLogger(__name__)

MAX_DIVERGENCE = 0.03
_KL_BLOCK_ROWS = 16  # Bounds the temporaries, each of which is [rows, vocabulary].
BITS_BY_PRECISION = {"int8": 8, "int4": 4}
"""Bits per weight of each quantized precision."""


@dataclass(frozen=True)
class WeightPatch:
    """An in-place update of a model's float32 weights. `name` must identify the update uniquely."""

    name: str
    apply: Callable[[PreTrainedModel], None]


@dataclass(frozen=True)
class Checkpoint:
    """A model directory. `calibrate` and `probe` return a model's logits on built-in texts."""

    name: str
    directory: Path
    auto_class: Any
    calibrate: Callable[[PreTrainedModel], Tensor]
    probe: Callable[[PreTrainedModel], Tensor]
    adapter: WeightPatch | None = None

    def build_meta_model(self) -> PreTrainedModel:
        """Return the model on the meta device, without weights."""
        config = AutoConfig.from_pretrained(self.directory, trust_remote_code=False)
        with torch.device("meta"):
            model: PreTrainedModel = self.auto_class.from_config(config, dtype=torch.float32)
        model.eval()
        return model

    def load(self, dtype: torch.dtype | str = torch.float32) -> PreTrainedModel:
        model: PreTrainedModel = self.auto_class.from_pretrained(
            self.directory,
            dtype=dtype,
            trust_remote_code=False,
            weights_only=True,
            use_kernels=False,
        )
        if self.adapter:
            self.adapter.apply(model)
        model.eval().requires_grad_(False)
        return model

    def load_reference_model(self) -> PreTrainedModel:
        """Return the float32 reference model, with lazily loaded weights if supported."""
        files = [
            file for file in list_weight_files(self.directory) if file.suffix == ".safetensors"
        ]
        if self.adapter or not files or not get_architecture_spec(self.build_meta_model()):
            return self.load()
        model = self.load("auto")
        enable_lazy_loading(model, files)
        return model


def compute_kl_divergence(reference_logits: Tensor, logits: Tensor) -> float:
    """Return the mean KL divergence of `logits` from `reference_logits`, in nats."""
    divergences = []
    for blocks in zip(
        reference_logits.split(_KL_BLOCK_ROWS), logits.split(_KL_BLOCK_ROWS), strict=True
    ):
        p, q = (block.float().log_softmax(-1) for block in blocks)
        divergences.append((p.exp() * (p - q)).sum(-1))
    return torch.cat(divergences).mean().item()


@torch.no_grad()
def load_model(
    checkpoint: Checkpoint, device: torch.device, precision: str, cache_directory: Path
) -> tuple[PreTrainedModel, str]:
    """Return the loaded model and its precision. "auto" selects the fastest accurate one."""
    if precision in BITS_BY_PRECISION and device.type != "cpu":
        raise SettingsError(f"C2T_PRECISION: {precision} runs only on the CPU. Use auto.")
    files = [checkpoint.directory / "config.json", *list_weight_files(checkpoint.directory)]
    variant = checkpoint.adapter and checkpoint.adapter.name, _get_hardware_key(device)
    disk_cache = QuantizedModelCache(cache_directory, checkpoint.name, files, variant)
    load_in_precision = partial(_load_in_precision, checkpoint, device, disk_cache)
    if precision != "auto" and precision not in BITS_BY_PRECISION:
        model = load_in_precision(precision)
    else:
        with disk_cache.lock():
            if precision == "auto":
                candidate_precisions = _list_fast_precisions(device)
                select_precision = partial(
                    _select_fastest_precision,
                    checkpoint,
                    candidate_precisions,
                    load_in_precision,
                    disk_cache,
                )
                precision = disk_cache.get_or_select_precision(
                    [*candidate_precisions, "float32"], select_precision
                )
            model = load_in_precision(precision)
    log.info("%s runs in %s on %s.", checkpoint.name, precision, device)
    return model, precision


def _select_fastest_precision(
    checkpoint: Checkpoint,
    candidate_precisions: list[str],
    load_in_precision: Callable[[str], PreTrainedModel],
    disk_cache: QuantizedModelCache,
) -> str:
    log.info("Checking fast precisions for %s. This is done once.", checkpoint.name)
    reference_logits = checkpoint.probe(checkpoint.load_reference_model())
    for precision in candidate_precisions:
        model = load_in_precision(precision)
        try:
            kl_divergence = compute_kl_divergence(reference_logits, checkpoint.probe(model).cpu())
        # Some models access a layer's `weight`, which quantized layers do not have.
        except AttributeError:
            kl_divergence = torch.nan
        del model
        release_free_memory()
        log.info("%s in %s is %.4f nats from float32.", checkpoint.name, precision, kl_divergence)
        # An overflow produces NaN, which also fails this check.
        if kl_divergence <= MAX_DIVERGENCE:
            return precision
        disk_cache.remove(precision)
    return "float32"


def _list_fast_precisions(device: torch.device) -> list[str]:
    if device.type != "cpu":
        return ["float16", "bfloat16"]
    return ["int8", "bfloat16"] if has_fast_bfloat16() else ["int8"]


def has_fast_bfloat16() -> bool:
    """Return whether the CPU has bfloat16 instructions. Emulation is far slower than float32."""
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _get_hardware_key(device: torch.device) -> object:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return device.type, platform.machine(), torch.backends.cpu.get_cpu_capability()


def _load_in_precision(
    checkpoint: Checkpoint, device: torch.device, disk_cache: QuantizedModelCache, precision: str
) -> PreTrainedModel:
    if precision in BITS_BY_PRECISION:
        directory = disk_cache.get_or_create_model(
            precision, partial(_quantize_checkpoint, checkpoint, precision)
        )
        release_free_memory()
        model = checkpoint.build_meta_model()
        modules.load_quantized_modules(model, directory)
        release_free_memory()
    else:
        model = checkpoint.load(getattr(torch, precision))
        move_model(model, device)
    for name, module in list(model.named_modules()):
        # The same GELU formula, in one kernel instead of eight.
        if isinstance(module, NewGELUActivation):
            model.set_submodule(name, nn.GELU(approximate="tanh"))
    if device.type != "cpu":
        fuse_rms_norms(model)
    return model


def fuse_rms_norms(model: PreTrainedModel) -> None:
    """Replace the Llama-style RMSNorm modules of `model`, eight kernels each, with torch's one."""
    if not get_architecture_spec(model):  # Other architectures use variants of the formula.
        return
    for name, module in list(model.named_modules()):
        if type(module).__name__.endswith("RMSNorm"):
            fused = nn.RMSNorm(module.weight.shape, module.variance_epsilon, device="meta")
            fused.weight = module.weight
            model.set_submodule(name, fused)


def _quantize_checkpoint(checkpoint: Checkpoint, precision: str, output_directory: Path) -> None:
    # Imported lazily: only the first load of a model needs it.
    from c2t.models.quantization import convert

    log.info("Converting %s to %s. This is done once.", checkpoint.name, precision)
    model = checkpoint.load_reference_model()
    activation_stats = convert.collect_activation_stats(model, partial(checkpoint.calibrate, model))
    release_free_memory()
    convert.save_quantized_model(
        model,
        activation_stats,
        output_directory,
        BITS_BY_PRECISION[precision],
        model.get_output_embeddings(),
    )

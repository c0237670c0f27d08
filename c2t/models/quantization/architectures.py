"""The architectures whose transformer layers are exported as fused ONNX graphs."""

from collections.abc import Callable
from typing import Any, NamedTuple


class DecoderLayerModules(NamedTuple):
    """The submodules of a pre-norm decoder layer: attention, then an MLP, each with a residual."""

    attention_norm: Any
    qkv_proj: tuple[Any, ...]
    output_proj: Any
    mlp_norm: Any
    up_proj: tuple[Any, ...]
    """One projection followed by GELU, or the gate and up projections of a SwiGLU MLP."""
    down_proj: Any
    use_rope: bool = False
    qk_norms: tuple[Any, Any] = (None, None)


class AttentionShape(NamedTuple):
    query_head_count: int
    kv_head_count: int
    head_dim: int

    @classmethod
    def from_config(cls, config: Any) -> "AttentionShape":
        query_head_count = getattr(config, "num_attention_heads", 1)
        kv_head_count = getattr(config, "num_key_value_heads", None) or query_head_count
        return cls(
            query_head_count,
            kv_head_count,
            getattr(config, "head_dim", None) or config.hidden_size // query_head_count,
        )


class ArchitectureSpec(NamedTuple):
    layers_path: str
    get_layer_modules: Callable[[Any], DecoderLayerModules] | None
    """Returns the submodules of a decoder layer. None for a BERT-style encoder."""


def _get_gpt2_modules(layer: Any) -> DecoderLayerModules:
    attention, mlp = layer.attn, layer.mlp
    return DecoderLayerModules(
        layer.ln_1, (attention.c_attn,), attention.c_proj, layer.ln_2, (mlp.c_fc,), mlp.c_proj
    )


def _get_llama_modules(layer: Any) -> DecoderLayerModules:
    attention, mlp = layer.self_attn, layer.mlp
    return DecoderLayerModules(
        attention_norm=layer.input_layernorm,
        qkv_proj=(attention.q_proj, attention.k_proj, attention.v_proj),
        output_proj=attention.o_proj,
        mlp_norm=layer.post_attention_layernorm,
        up_proj=(mlp.gate_proj, mlp.up_proj),
        down_proj=mlp.down_proj,
        # SmolLM3 omits RoPE in every 4th layer.
        use_rope=bool(getattr(attention, "use_rope", True)),
        qk_norms=(getattr(attention, "q_norm", None), getattr(attention, "k_norm", None)),
    )


def get_architecture_spec(model: Any) -> ArchitectureSpec | None:
    """Return the spec of `model`, or None if its `model_type` or config is unsupported."""
    config: Any = getattr(model, "config", None)
    match getattr(config, "model_type", None):
        case "gpt2" if (
            config.activation_function in ("gelu_new", "gelu_fast", "gelu_pytorch_tanh")
            and config.scale_attn_weights
            and not config.scale_attn_by_inverse_layer_idx
        ):
            return ArchitectureSpec("transformer.h", _get_gpt2_modules)
        case "llama" | "qwen2" | "qwen3" | "smollm3" if config.hidden_act == "silu":
            return ArchitectureSpec("model.layers", _get_llama_modules)
        case "bert" | "roberta" | "xlm-roberta" if (
            config.hidden_act == "gelu" and not config.is_decoder
        ):
            return ArchitectureSpec(f"{model.base_model_prefix}.encoder.layer", None)
    return None

"""Random weights with a real model's shapes, for benchmarks that download no weights."""

import json
from itertools import islice, pairwise, product
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoTokenizer,
    PreTrainedTokenizerFast,
)

from c2t.evaluation import load_builtin_storylines
from c2t.languages import get_language
from c2t.languages.text import WORD
from c2t.models import calibration_data
from c2t.models.download import fetch_without_weights, guard_model_load
from c2t.parsing.storyline import Storyline

_ROBERTA_BASE = {"max_position_embeddings": 514, "type_vocab_size": 1}
_CHAT_MODEL = {"num_hidden_layers": 36, "tie_word_embeddings": True, "dtype": "bfloat16"}
OFFLINE_CONFIGS: dict[str, tuple[str, dict[str, Any]]] = {
    "HuggingFaceTB/SmolLM3-3B": (
        "smollm3",
        _CHAT_MODEL
        | {
            "vocab_size": 128256,
            "hidden_size": 2048,
            "intermediate_size": 11008,
            "num_attention_heads": 16,
            "num_key_value_heads": 4,
        },
    ),
    "Qwen/Qwen3-4B-Instruct-2507": (
        "qwen3",
        _CHAT_MODEL
        | {
            "vocab_size": 151936,
            "hidden_size": 2560,
            "intermediate_size": 9728,
            "num_attention_heads": 32,
            "num_key_value_heads": 8,
            "head_dim": 128,
        },
    ),
    "FacebookAI/xlm-roberta-base": ("xlm-roberta", _ROBERTA_BASE | {"vocab_size": 250002}),
    "FacebookAI/roberta-base": ("roberta", _ROBERTA_BASE | {"vocab_size": 50265}),
    "ai-forever/rugpt3large_based_on_gpt2": (
        "gpt2",
        {"vocab_size": 50257, "n_layer": 24, "n_embd": 1536, "n_head": 16, "n_positions": 2048},
    ),
    "ai-forever/ruRoberta-large": (
        "roberta",
        {
            "vocab_size": 50257,
            "num_hidden_layers": 24,
            "hidden_size": 1024,
            "intermediate_size": 4096,
            "num_attention_heads": 16,
            "max_position_embeddings": 514,
        },
    ),
}
"""Model types and sizes. For any other model, the config and tokenizer are downloaded."""
_CHAT_MODEL_TYPES = {"smollm3", "qwen3"}
_CHAT_TOKENS = ["<|im_start|>", "<|im_end|>"]
_CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_PHRASE_COUNT = 8
_NOISE_LENGTH = 1_000_003
"""Length of the random vector tiled over each weight. Prime, so that no two rows are equal."""


def build_storylines(language: str) -> list[Storyline]:
    """Return storylines of 8 phrases each, because random weights accept a phrase too early."""
    return [
        Storyline(storyline.prompt, (storyline.phrases + next_storyline.phrases)[:_PHRASE_COUNT])
        for storyline, next_storyline in pairwise(load_builtin_storylines(language))
    ]


def save_model_pair(
    model_names: tuple[str, str], language: str, output_directory: Path
) -> tuple[str, str]:
    """Save random models shaped like `model_names` (causal, masked); return their directories."""
    torch.manual_seed(0)
    model_directories = output_directory / "lm", output_directory / "mlm"
    auto_classes: tuple[Any, Any] = AutoModelForCausalLM, AutoModelForMaskedLM
    for name, auto_class, model_directory in zip(
        model_names, auto_classes, model_directories, strict=True
    ):
        with guard_model_load(name):
            if name in OFFLINE_CONFIGS:
                model_type, sizes = OFFLINE_CONFIGS[name]
                config = AutoConfig.for_model(model_type, **sizes)
                tokenizer: Any = PreTrainedTokenizerFast(
                    tokenizer_object=_build_tokenizer(language, config.vocab_size)
                )
                if model_type in _CHAT_MODEL_TYPES:
                    tokenizer.add_tokens(_CHAT_TOKENS, special_tokens=True)
                    tokenizer.chat_template = _CHAT_TEMPLATE
            else:
                directory = fetch_without_weights(name)
                config = AutoConfig.from_pretrained(directory, trust_remote_code=False)
                tokenizer = AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
            config.save_pretrained(model_directory)
            tokenizer.save_pretrained(model_directory)
            with torch.device("meta"):
                meta_model = auto_class.from_config(config)
            _save_weights(meta_model, model_directory)
    return str(model_directories[0]), str(model_directories[1])


def _save_weights(meta_model: torch.nn.Module, output_directory: Path) -> None:
    """Save one shard per tensor, so that the full model is never in memory."""
    noise, weight_map = 0.02 * torch.randn(_NOISE_LENGTH), {}
    for tensor_index, (name, parameter) in enumerate(meta_model.named_parameters()):
        if parameter.dim() == 1:
            weight = torch.full(
                parameter.shape, float(name.endswith("weight")), dtype=parameter.dtype
            )
        else:
            tiled = (
                noise.roll(tensor_index * 1009)
                .to(parameter.dtype)
                .repeat(parameter.numel() // _NOISE_LENGTH + 1)
            )
            weight = tiled[: parameter.numel()].view(parameter.shape)
        weight_map[name] = f"model-{tensor_index:05}.safetensors"
        save_file({name: weight}, output_directory / weight_map[name], {"format": "pt"})
    index = {"metadata": {}, "weight_map": weight_map}
    (output_directory / "model.safetensors.index.json").write_text(json.dumps(index))


def _build_tokenizer(language: str, vocabulary_size: int) -> Tokenizer:
    """Build a tokenizer with one token per word of the built-in texts, padded with pseudowords."""
    pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    texts = [
        *map(str, load_builtin_storylines(language)),
        *calibration_data.CALIBRATION_TEXTS[language],
        *calibration_data.VALIDATION_TEXTS[language],
        repr(get_language(language).prompt_templates),
    ]
    words = [word for text in texts for word in WORD.findall(text)]
    alphabet = get_language(language).request_keywords.alphabet
    pseudowords = islice(map("".join, product(alphabet, repeat=4)), vocabulary_size)
    text = " ".join([*words, *(word.capitalize() for word in words), *pseudowords])
    tokens = dict.fromkeys(
        [
            "<pad>",
            "<s>",
            "</s>",
            "<unk>",
            "<mask>",
            *_CHAT_TOKENS,
            *sorted(pre_tokenizer.alphabet()),
        ]
    )
    for part in (*texts, text):
        tokens |= dict.fromkeys(token for token, _ in pre_tokenizer.pre_tokenize_str(part))
    vocabulary = dict(zip(tokens, range(vocabulary_size), strict=False))
    tokenizer = Tokenizer(models.BPE(vocabulary, [], ignore_merges=True))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizer, decoders.ByteLevel()
    return tokenizer

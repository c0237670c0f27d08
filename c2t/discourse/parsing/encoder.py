"""The frozen multilingual encoder that provides the parser's token embeddings."""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from c2t.models.download import fetch_models, guard_model_load

DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
# Layer 4 has lexical features and layer 8 syntactic ones. Higher layers are not loaded.
LAYERS = (4, 8)
# Sliding window size, and the tokens at each end of a window that serve only as context.
WINDOW_TOKENS, OVERLAP_TOKENS = 510, 40


@dataclass(frozen=True)
class EncodedText:
    text: str
    offsets: list[int]  # offset in `text` of each token's first non-space character
    vectors: Tensor  # [tokens, width]

    def get_token_indices(self, offsets: Sequence[int]) -> list[int]:
        return [min(bisect_left(self.offsets, offset), len(self.offsets) - 1) for offset in offsets]


class Encoder:
    def __init__(self, name: str = DEFAULT_ENCODER, cache_directory: Path | None = None) -> None:
        self.name = name
        self._cache_directory = cache_directory
        (model_directory,) = fetch_models([name])
        with guard_model_load(name):
            self._tokenizer = AutoTokenizer.from_pretrained(model_directory)
            self._model = AutoModel.from_pretrained(
                model_directory,
                num_hidden_layers=max(LAYERS),
                add_pooling_layer=False,
                dtype=torch.float32,
            ).eval()
        self.embedding_size: int = self._model.config.hidden_size * len(LAYERS)

    def __call__(self, text: str) -> EncodedText:
        encoding = self._tokenizer(
            text,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )
        offsets = [start + text[start].isspace() for start, _ in encoding["offset_mapping"]]
        return EncodedText(text, offsets, self._embed_with_cache(encoding["input_ids"]))

    def _embed_with_cache(self, token_ids: list[int]) -> Tensor:
        if self._cache_directory is None:
            return self._embed_tokens(token_ids)
        key = hashlib.sha256(
            repr((self.name, LAYERS, WINDOW_TOKENS, OVERLAP_TOKENS, token_ids)).encode()
        ).hexdigest()
        path = self._cache_directory / f"{key}.safetensors"
        if not path.exists():
            self._cache_directory.mkdir(parents=True, exist_ok=True)
            save_file({"vectors": self._embed_tokens(token_ids)}, path)
        return load_file(path)["vectors"]

    @torch.no_grad()
    def _embed_tokens(self, token_ids: list[int]) -> Tensor:
        chunks, embedded_count = [], 0
        while embedded_count < len(token_ids):
            start = max(0, embedded_count - OVERLAP_TOKENS)
            end = min(len(token_ids), start + WINDOW_TOKENS)
            output_end = end if end == len(token_ids) else end - OVERLAP_TOKENS
            window = [
                self._tokenizer.cls_token_id,
                *token_ids[start:end],
                self._tokenizer.sep_token_id,
            ]
            hidden_states = self._model(
                torch.tensor([window]), output_hidden_states=True
            ).hidden_states
            vectors = torch.cat([hidden_states[layer][0, 1:] for layer in LAYERS], dim=-1)
            chunks.append(vectors[embedded_count - start : output_end - start])
            embedded_count = output_end
        return torch.cat(chunks)

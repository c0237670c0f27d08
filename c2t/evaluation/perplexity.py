"""Perplexity scoring with an independent causal LM that is not used for decoding."""

import math
from statistics import fmean
from typing import NamedTuple

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from c2t.evaluation.metrics import get_phrase_spans
from c2t.models.download import fetch_models, guard_model_load
from c2t.story import Story


class PerplexityResult(NamedTuple):
    perplexity: float
    """Perplexity of the continuation, conditioned on the prompt."""
    phrase_surprisals: list[float]
    """Negative log-likelihood of each matched phrase given the preceding text, in nats."""


class PerplexityScorer:
    def __init__(self, name: str, device: str = "cpu") -> None:
        [model_directory] = fetch_models([name])
        with guard_model_load(name):
            self._tokenizer = AutoTokenizer.from_pretrained(
                model_directory, trust_remote_code=False
            )
            self._model = AutoModelForCausalLM.from_pretrained(
                model_directory, dtype=torch.float32, trust_remote_code=False, use_kernels=False
            )
        torch.nn.Module.to(self._model, device).eval()

    @torch.inference_mode()
    def __call__(self, story: Story) -> PerplexityResult:
        encoded = self._tokenizer(
            story.text,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
        )
        max_context_length = self._model.config.max_position_embeddings
        token_ids = torch.tensor(encoded.input_ids[-max_context_length:], device=self._model.device)
        logits = self._model(input_ids=token_ids[None]).logits[0, :-1]
        losses = torch.nn.functional.cross_entropy(logits, token_ids[1:], reduction="none").tolist()
        end_offsets = [end for _, end in encoded.offset_mapping[-max_context_length:][1:]]

        def get_span_losses(start: int, stop: int) -> list[float]:
            return [
                loss for loss, end in zip(losses, end_offsets, strict=True) if start < end <= stop
            ]

        phrase_surprisals = [
            sum(span_losses)
            for span in get_phrase_spans(story)
            if (span_losses := get_span_losses(*span))
        ]
        return PerplexityResult(
            math.exp(fmean(get_span_losses(len(story.prompt), len(story.text)))), phrase_surprisals
        )

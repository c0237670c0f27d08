"""The baseline: the paper's method on unmodified transformers models with `DynamicCache`.

Only the model runners are replaced. The method and the engine are shared, so the workload is
identical.
"""

from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, DynamicCache

from c2t.models.causal_lm import BASE_CONTEXT_LENGTH, CausalLMRunner, StepResult
from c2t.models.download import fetch_models
from c2t.models.loader import ModelLoader
from c2t.models.masked_lm import FillMaskInput, MaskedLMRunner
from c2t.models.model_pair import ModelPair
from c2t.models.precision import WeightPatch
from c2t.models.prefix_cache import ScheduledRequest
from c2t.models.tokenization.vocabulary import Vocabulary
from c2t.settings import Settings
from c2t.writer import Writer


class _BaselineLoader(ModelLoader):
    def load_pair(self, language: str, adapter: WeightPatch | None = None) -> ModelPair:
        lm_directory, mlm_directory = fetch_models(self.settings.get_model_names(language))
        masked_lm = _BaselineMaskedLM(*self._load_model(AutoModelForMaskedLM, mlm_directory))
        causal_lm = _BaselineCausalLM(*self._load_model(AutoModelForCausalLM, lm_directory))
        return ModelPair.from_models(
            causal_lm, masked_lm, language, (self.settings.precision,) * 2, self.device
        )

    def _load_model(self, auto_class: Any, model_directory: Path) -> tuple[Any, Vocabulary]:
        model = auto_class.from_pretrained(
            model_directory, dtype=getattr(torch, self.settings.precision), use_kernels=False
        )
        return model.to(self.device).eval(), Vocabulary.load(
            model_directory, model.config.vocab_size
        )


class BaselineWriter(Writer):
    """A `Writer` that runs at batch size 1, in `settings.precision`."""

    def _create_loader(self, settings: Settings) -> ModelLoader:
        return _BaselineLoader(settings)


class _BaselineCausalLM(CausalLMRunner):
    def __init__(self, model: Any, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.max_context_length = BASE_CONTEXT_LENGTH
        self.nbytes, self.uses_kv_cache = 0, False
        self._model = model
        self._cache = DynamicCache()
        has_cache_parameter = "cache" in signature(model.forward).parameters
        self._cache_parameter_name = "cache" if has_cache_parameter else "past_key_values"
        self._cached_token_ids: Sequence[int] = ()

    def move_to_device(self, device: torch.device) -> None:
        self._model.to(device)

    def reset_cache(self) -> None:
        self._cached_token_ids = ()

    def forward(
        self, requests: Sequence[ScheduledRequest], lm_head: Any = None
    ) -> tuple[Tensor, list[StepResult]]:
        [(_, [query], _)] = requests
        cached_length = 0
        while cached_length < min(len(self._cached_token_ids), len(query.token_ids) - 1):
            if self._cached_token_ids[cached_length] != query.token_ids[cached_length]:
                break
            cached_length += 1
        if not cached_length:
            self._cache = DynamicCache()
        elif cached_length < len(self._cached_token_ids):
            self._cache.crop(cached_length - len(self._cached_token_ids))
        self._cached_token_ids = query.token_ids
        input_ids = torch.tensor([query.token_ids[cached_length:]], device=self._model.device)
        logits = self._model(
            input_ids, use_cache=True, **{self._cache_parameter_name: self._cache}
        ).logits
        return logits[:, -1].float(), [StepResult(input_ids.numel(), True)]


class _BaselineMaskedLM(MaskedLMRunner):
    def __init__(self, model: Any, vocabulary: Vocabulary) -> None:
        super().__init__(model, vocabulary, whole_text=True)

    def forward(self, inputs: Sequence[FillMaskInput]) -> Tensor:
        [(token_ids, mask_positions)] = map(self.encode, inputs)
        logits: Tensor = self._model(
            input_ids=torch.tensor([token_ids], device=self._device)
        ).logits
        return logits[:, mask_positions].float()

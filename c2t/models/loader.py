"""Loads the models of a `Writer`. A model that several languages share is loaded once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transformers import PreTrainedModel

from c2t.errors import ModelsUnavailable
from c2t.models.causal_lm import HOST_CACHE_BYTES, CausalLMRunner, get_min_cache_bytes
from c2t.models.checkpoints import open_checkpoint
from c2t.models.devices.cuda_graphs import get_graph_budget_bytes, supports_cuda_graphs
from c2t.models.devices.device import choose_device, is_out_of_memory
from c2t.models.devices.host_memory import release_free_memory, select_precision
from c2t.models.devices.memory_manager import DeviceMemoryManager
from c2t.models.download import fetch_models, guard_model_load
from c2t.models.masked_lm import MaskedLMRunner
from c2t.models.model_pair import ModelPair
from c2t.models.precision import Checkpoint, WeightPatch, load_model
from c2t.models.tokenization.vocabulary import Vocabulary
from c2t.settings import Settings

_LARGE_PRESET_BYTES = 12_000_000_000
"""Bytes for the `large` causal LM and both masked LMs at 16 bits, and a full batch's KV cache."""
_SUFFICIENT_CACHE_BYTES = 1_000_000_000
_BYTES_PER_WEIGHT = {"int8": 1.02, "int4": 0.68}
"""Resident bytes per parameter, including scales. The LM head is int8 in both."""
_WORKING_BYTES_PER_CACHE_BYTE = 2
"""The KV cache, plus an equal amount for activations and logits."""


class ModelLoader:
    def __init__(self, settings: Settings) -> None:
        self.device = choose_device(settings.device)
        self.memory_manager = DeviceMemoryManager(self.device)
        self._itemsize = 4 if settings.precision == "float32" else 2
        is_cuda = self.device.type == "cuda"
        if settings.models == "auto":
            fits_large_preset = (
                is_cuda
                and self.memory_manager.capacity >= _LARGE_PRESET_BYTES * self._itemsize // 2
            )
            settings = settings.model_copy(
                update={"models": "large" if fits_large_preset else "standard"}
            )
        self.settings = settings
        self.max_batch_size = settings.batch or (32 if is_cuda else 8)
        self._causal_lms: dict[tuple[str, str | None], tuple[CausalLMRunner, str]] = {}
        self._masked_lms: dict[str, tuple[MaskedLMRunner, str]] = {}

    def load_pair(self, language: str, adapter: WeightPatch | None = None) -> ModelPair:
        lm_name, mlm_name = self.settings.get_model_names(language)
        lm_directory, mlm_directory = fetch_models((lm_name, mlm_name))
        key = lm_name, adapter.name if adapter else None
        with _guard_load(lm_name):
            lm_source = open_checkpoint(
                lm_name, lm_directory, self._get_model_languages(lm_name), adapter=adapter
            )
            lm_bytes, min_cache_bytes = self._estimate_gpu_bytes(lm_source[0])
        with _guard_load(mlm_name):
            mlm_source = open_checkpoint(
                mlm_name, mlm_directory, self._get_model_languages(mlm_name), masked=True
            )
            mlm_bytes, _ = self._estimate_gpu_bytes(mlm_source[0])
        self.memory_manager.check_capacity(
            f"{lm_name} and {mlm_name}", lm_bytes + mlm_bytes + min_cache_bytes
        )
        cache_bytes = max(min_cache_bytes, self._get_cache_budget(lm_bytes + mlm_bytes))
        with self.memory_manager.lock_device():
            with _guard_load(lm_name):
                if key not in self._causal_lms:
                    self.memory_manager.move_to_device([], reserved_bytes=lm_bytes + cache_bytes)
                    precision = self._select_precision(lm_source[0], mlm_source[0])
                    self._causal_lms[key] = self._load_causal_lm(*lm_source, precision, cache_bytes)
                causal_lm, lm_precision = self._causal_lms[key]
                self.memory_manager.move_to_device([causal_lm])
            with _guard_load(mlm_name):
                if mlm_name not in self._masked_lms:
                    self.memory_manager.move_to_device([causal_lm], reserved_bytes=mlm_bytes)
                    self._masked_lms[mlm_name] = self._load_masked_lm(*mlm_source)
                masked_lm, mlm_precision = self._masked_lms[mlm_name]
                self.memory_manager.move_to_device([causal_lm, masked_lm])
            with _guard_load(lm_name):
                precisions = lm_precision, mlm_precision
                pair = ModelPair.from_models(
                    causal_lm, masked_lm, language, precisions, self.device, bool(adapter)
                )
        release_free_memory()
        return pair

    def _select_precision(self, causal_lm: Checkpoint, masked_lm: Checkpoint) -> str:
        """Return the precision setting for `causal_lm`, lowered if the host's RAM requires it."""
        if self.device.type != "cpu":
            return self.settings.precision
        meta_model = causal_lm.build_meta_model()
        other_bytes = (
            masked_lm.build_meta_model().num_parameters()
            + _WORKING_BYTES_PER_CACHE_BYTE
            * min(
                HOST_CACHE_BYTES,
                self.max_batch_size * get_min_cache_bytes(meta_model.config, itemsize=2),
            )
        )
        required_bytes = {
            precision: int(meta_model.num_parameters() * size + other_bytes)
            for precision, size in _BYTES_PER_WEIGHT.items()
        }
        return select_precision(causal_lm.name, self.settings.precision, required_bytes)

    def _estimate_gpu_bytes(self, checkpoint: Checkpoint) -> tuple[int, int]:
        """Return the GPU bytes for the weights and CUDA graphs, and for the minimum KV cache."""
        if self.device.type != "cuda":
            return 0, 0
        model = checkpoint.build_meta_model()
        model_bytes = model.num_parameters() * self._itemsize
        if self._can_use_cuda_graphs(model):
            model_bytes += get_graph_budget_bytes(model.config, self._itemsize)
        return model_bytes, get_min_cache_bytes(model.config, self._itemsize)

    def _can_use_cuda_graphs(self, model: PreTrainedModel) -> bool:
        is_enabled = self.settings.cuda_graphs and self.device.type == "cuda"
        return is_enabled and supports_cuda_graphs(model)

    def _get_cache_budget(self, pair_bytes: int) -> int:
        """Return the KV cache budget in bytes for a model pair whose weights take `pair_bytes`.

        Reserves an equal amount of memory for each other causal LM, if all fit on the GPU together.
        """
        if self.device.type != "cuda":
            return HOST_CACHE_BYTES
        lm_names = {self.settings.get_model_names(code)[0] for code in self.settings.languages}
        bytes_per_lm = self.memory_manager.capacity // len(lm_names) - pair_bytes
        return (
            (
                bytes_per_lm
                if bytes_per_lm >= _SUFFICIENT_CACHE_BYTES
                else self.memory_manager.capacity - pair_bytes
            )
            * 2
            // 3
        )

    def _load_causal_lm(
        self, checkpoint: Checkpoint, vocabulary: Vocabulary, precision: str, cache_bytes: int
    ) -> tuple[CausalLMRunner, str]:
        model, precision = self._load_checkpoint(checkpoint, precision)
        causal_lm = CausalLMRunner(
            model,
            vocabulary,
            chat=_has_chat_template(checkpoint.directory),
            batch=self.max_batch_size,
            cache_tokens=self.settings.cache_tokens,
            cache_bytes=cache_bytes,
            padded=self.device.type != "cpu",
            graphs=self._can_use_cuda_graphs(model),
        )
        return causal_lm, precision

    def _load_masked_lm(
        self, checkpoint: Checkpoint, vocabulary: Vocabulary
    ) -> tuple[MaskedLMRunner, str]:
        # The masked LM is compute-bound, so int4 would reduce accuracy without reducing latency.
        requested_precision = (
            "int8" if self.settings.precision == "int4" else self.settings.precision
        )
        model, precision = self._load_checkpoint(checkpoint, requested_precision)
        whole_text = self.settings.whole_text
        return MaskedLMRunner(
            model, vocabulary, whole_text=whole_text, graphs=self._can_use_cuda_graphs(model)
        ), precision

    def _load_checkpoint(
        self, checkpoint: Checkpoint, precision: str
    ) -> tuple[PreTrainedModel, str]:
        return load_model(checkpoint, self.device, precision, self.settings.data_dir / "models")

    def _get_model_languages(self, name: str) -> list[str]:
        return [
            code for code in self.settings.languages if name in self.settings.get_model_names(code)
        ]


@contextmanager
def _guard_load(name: str) -> Iterator[None]:
    with guard_model_load(name):
        try:
            yield
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            raise ModelsUnavailable(
                f"There is not enough memory to load {name}. Close other programs, serve fewer "
                "C2T_LANGUAGES, or choose smaller models with C2T_MODELS."
            ) from None


def _has_chat_template(model_directory: Path) -> bool:
    config_path = model_directory / "tokenizer_config.json"
    inline_template = config_path.exists() and json.loads(config_path.read_bytes()).get(
        "chat_template"
    )
    return bool(inline_template) or (model_directory / "chat_template.jinja").exists()
